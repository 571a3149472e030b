"""Traffic whose every commit is known without the binlog, and which shows a half transaction.

Each teller owns a range of accounts. The first is its till, which every transaction of the teller
updates: `serial` counts them, and `balance` brings the range's sum back to 0.
"""

import random
import threading
from datetime import datetime, timedelta
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Optional, Sequence

import pymysql

from harness.compare import assert_same_rows
from harness.model import History
from harness.process import wait_until
from harness.server import Server
from harness.session import Row, Session

COLUMNS = ("id", "teller", "balance", "serial", "note")
DEFINITION = ("(id INT PRIMARY KEY, teller INT NOT NULL, balance BIGINT NOT NULL, "
              "serial INT NOT NULL, note VARCHAR(8000) CHARACTER SET ascii NOT NULL)")
LOAD_DAY = "2024-01-01"
FIRST_COMMIT = datetime(2024, 1, 2, 20)
IDS_PER_TELLER = 1_000_000

# The server is shutting down, has interrupted the query or its sort, cannot be reached, or went
# away.
_SERVER_IS_DOWN = (1028, 1053, 1317, 2003, 2006, 2013)


def is_outage(error: Exception) -> bool:
    return isinstance(error, pymysql.OperationalError) and error.args[0] in _SERVER_IS_DOWN


def connect(server: Server, database: Optional[str]) -> Session:
    """Waits out a restart."""
    def attempt() -> Optional[Session]:
        try:
            return server.session(database)
        except pymysql.OperationalError as error:
            if not is_outage(error):
                raise
            return None

    return wait_until(attempt, "the server to come back")


def literal(value: Any) -> str:
    """For NULL, numbers and plain text."""
    return "NULL" if value is None else repr(value)


class Account(NamedTuple):
    id: int
    teller: int
    balance: int
    serial: int
    note: str
    more: Mapping[str, Any] = {}  # for the subclasses of Teller

    def having(self, **more: Any) -> "Account":
        return self._replace(more={**self.more, **more})

    def without(self, *names: str) -> "Account":
        return self._replace(more={name: self.more[name] for name in self.more.keys() - names})


Changes = dict[int, Optional[Account]]  # by id; None if it is gone
Commit = tuple[datetime, Changes]


class Teller:
    """For one thread at a time, but for `serial` and `time_of`. They take turns by `desk`."""

    def __init__(self, server: Server, database: str, table: str, number: int, seed: str,
                 accounts: int, note_size: int, step: timedelta):
        self.table, self.number = table, number
        self.till = number * IDS_PER_TELLER
        self._server, self._database, self._step = server, database, step
        self._random = random.Random(f"{seed} {number}")
        self._session = server.session(database)
        self.desk = threading.Lock()
        self._prepare()
        self._next_id = self.till + accounts + 1
        self._accounts = {
            id: Account(id, number, 0, 0, self._random.randbytes(note_size // 2).hex())
            for id in range(self.till + 1, self._next_id)}
        self._accounts[self.till] = Account(self.till, number, 0, 0, "till")
        self._session.sql(self._insert(list(self._accounts.values())))
        # What each commit did, by its serial.
        self.journal: list[Changes] = [dict(self._accounts)]

    def close(self) -> None:
        self._session.close()

    @property
    def serial(self) -> int:
        return len(self.journal) - 1

    def time_of(self, serial: int) -> datetime:
        return FIRST_COMMIT + serial * self._step

    def accounts_at(self, serial: int) -> list[Account]:
        accounts: Changes = {}
        for changes in self.journal[:serial + 1]:
            accounts.update(changes)
        return list(filter(None, accounts.values()))

    def commits_after(self, first: int) -> Iterator[Commit]:
        return ((self.time_of(serial), self.journal[serial])
                for serial in range(first + 1, self.serial + 1))

    def history(self, loaded_at: dict["Teller", int], mapping: dict[str, Any]) -> History:
        """Its table's, as that mapping sees it, if the first load saw each teller at that serial.
        """
        return history_of(loaded_at)

    def serve(self) -> None:
        """A small transaction, now and then with work that is rolled back."""
        statements, changes = self._plan_small()
        if self._random.random() < 0.1:
            statements += ["SAVEPOINT s", f"DELETE FROM {self.table} WHERE id = {self.till}",
                           "ROLLBACK TO s"]
        self._commit(statements, changes)

    def serve_in_two_phases(self, pause: threading.Event) -> None:
        """An XA transaction, prepared for a moment unless `pause` is set. Needs a steady server."""
        statements, changes = self._plan_small()
        xid = f"'{self._database}-{self.number}'"
        self._session.sql(";".join([f"XA START {xid}", *statements, self._balance_till(changes),
                                    f"XA END {xid}", f"XA PREPARE {xid}"]))
        pause.wait(0.1)
        if self._random.random() < 0.3:
            self._session.sql(f"XA ROLLBACK {xid}")
        else:
            self._session.commit(f"XA COMMIT {xid}", at=self.time_of(self.serial + 1))
            self._record(changes)
        # Or MySQL 5.7 and MariaDB, killed now, would come back with it prepared again.
        self._session.sql("FLUSH LOCAL ENGINE LOGS")

    def serve_unclearly(self) -> None:
        """A transaction that the log has without full rows, and that so brings a rescan."""
        statements, changes = self._plan_small()
        if self._random.random() < 0.5:
            self._session.sql("SET binlog_format = STATEMENT")
        else:
            statements.append("SET binlog_row_image = MINIMAL")
        self._commit(statements, changes)
        self._session.sql("SET binlog_format = ROW, binlog_row_image = FULL")

    def pay_interest(self, times: int) -> None:
        """One transaction that updates all the accounts, so many times."""
        serial = self.serial + 1
        update = (f"UPDATE {self.table} SET balance = balance + 1, serial = {serial} "
                  f"WHERE id > {self.till} AND id < {self.till + IDS_PER_TELLER}")
        self._commit([update] * times, {
            id: account._replace(balance=account.balance + times, serial=serial)
            for id, account in self._accounts.items() if id != self.till})

    def reconnect(self) -> None:
        self._session.close()
        self._session = connect(self._server, self._database)

    def assert_journal_is_true(self) -> None:
        """The source holds the accounts that its commits should have left."""
        self.reconnect()
        accounts = self._accounts.values()
        for table in set(map(self._table_of, accounts)):
            assert_same_rows(
                self._session.sql(f"SELECT * FROM {table} WHERE teller = {self.number}"),
                [self._row(each) for each in accounts if self._table_of(each) == table],
                f"the accounts of teller {self.number} in the source's {table}")

    # What a subclass can change.

    def _prepare(self) -> None:
        """Comes before the first accounts are made."""

    def _vary(self, account: Account) -> Account:
        """Sets the `more` of one that a transaction changes."""
        return account

    def _more_cells(self, account: Account) -> dict[str, Any]:
        """The values of further columns, by their present names."""
        return {}

    def _table_of(self, account: Account) -> str:
        return self.table

    def _plan_small(self) -> tuple[list[str], Changes]:
        statements: list[str] = []
        changes: Changes = {}
        ids = [id for id in self._accounts if id != self.till]
        for id in self._random.sample(ids, self._random.randint(1, 4)):
            old = self._accounts[id]
            new = self._vary(old._replace(balance=old.balance + self._random.randint(1, 999),
                                          serial=self.serial + 1))
            kind, = self._random.choices(["update", "move", "replace"], [8, 1, 1])
            if kind != "update":
                new = new._replace(id=self._take_id())
            table = self._table_of(old)
            if kind == "replace" or self._table_of(new) != table:
                statements += [f"DELETE FROM {table} WHERE id = {id}", self._insert([new])]
            else:
                cells = {"id": new.id, "serial": new.serial, "balance": new.balance,
                         **self._more_cells(new)}
                pairs = ", ".join(f"{name} = {literal(value)}" for name, value in cells.items())
                statements.append(f"UPDATE {table} SET {pairs} WHERE id = {id}")
            changes[id] = None
            changes[new.id] = new
        return statements, changes

    def _take_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def _balance_till(self, changes: Changes) -> str:
        """Adds the till to the changes, and returns its statement."""
        after = self._accounts | changes
        del after[self.till]
        balance, serial = -sum(each.balance for each in after.values() if each), self.serial + 1
        changes[self.till] = self._accounts[self.till]._replace(balance=balance, serial=serial)
        return (f"UPDATE {self.table} SET balance = {balance}, serial = {serial} "
                f"WHERE id = {self.till}")

    def _commit(self, statements: list[str], changes: Changes) -> None:
        """If the server goes down meanwhile, the till tells whether it has happened."""
        serial = self.serial + 1
        statements = [*statements, self._balance_till(changes)]
        try:
            with self._session.dated(self.time_of(serial)):
                self._session.sql(";".join(["BEGIN", *statements, "COMMIT"]))
        except pymysql.OperationalError as error:
            if not is_outage(error):
                raise
            if wait_until(self._read_till_anew, "the till") != [(serial,)]:
                return
        self._record(changes)

    def _read_till_anew(self) -> list[Row]:
        try:
            self.reconnect()
            return self._session.sql(
                f"SELECT serial FROM {self.table} WHERE id = {self.till} FOR UPDATE")
        except pymysql.OperationalError as error:
            if not is_outage(error):
                raise
            return []

    def _record(self, changes: Changes) -> None:
        after = self._accounts | changes
        self._accounts = {id: account for id, account in after.items() if account}
        self.journal.append(changes)

    def _row(self, account: Account) -> Row:
        return (*account[:len(COLUMNS)], *self._more_cells(account).values())

    def _insert(self, accounts: list[Account]) -> str:
        """They are of one table."""
        values = ", ".join(f"({', '.join(map(literal, self._row(each)))})" for each in accounts)
        return f"INSERT INTO {self._table_of(accounts[0])} VALUES {values}"


def replay(loaded: Iterable[Account], commits: Iterable[Commit], more: Sequence[str] = (),
           key: Sequence[str] = ("id",)) -> History:
    """With a further column for each name in `more`."""
    def row_of(account: Account) -> Row:
        return (*account[:len(COLUMNS)], *map(account.more.get, more))

    history = History([*COLUMNS, *more], key, map(row_of, loaded))
    keys = {row[0]: each for each, row in history.loaded.items()}  # by id
    for at, changes in commits:
        for id, account in changes.items():
            old, row = keys.pop(id, None), row_of(account) if account else None
            if row:
                keys[id] = history.key_of(row)
                history.change(at, keys[id], row)
            if old and old != keys.get(id):
                history.change(at, old, None)
    return history


def history_of(loaded_at: dict[Teller, int]) -> History:
    """The table's history after a first load that saw each teller at that serial."""
    return replay(
        [each for teller, serial in loaded_at.items() for each in teller.accounts_at(serial)],
        [each for teller, serial in loaded_at.items() for each in teller.commits_after(serial)])


class Auditor:
    """Reads a published table or view: it must hold whole transactions, and never go back."""

    def __init__(self, server: Server, database: str, table: str):
        self.audits = 0
        self.serials: dict[int, int] = {}  # by teller, as last seen
        self._server, self._database, self._table = server, database, table
        self._session = server.session()

    def close(self) -> None:
        self._session.close()

    def audit(self) -> None:
        try:
            rows = self._session.sql(
                f"SELECT teller, SUM(balance), MAX(serial), COUNT(*) - COUNT(DISTINCT id) "
                f"FROM {self._database}.{self._table} WHERE valid_to > '9000-01-01' "
                "GROUP BY teller")
        except pymysql.MySQLError as error:
            if is_outage(error):
                self._session.close()
                self._session = connect(self._server, None)
            elif self.serials:
                raise AssertionError(f"{self._table} cannot be read: {error}") from None
            return
        for teller, total, _, doubled in rows:
            assert total == 0 and doubled == 0, (
                f"{self._table} shows part of a transaction: the accounts of teller {teller} add "
                f"up to {total}, and {doubled} are open twice")
        serials = {teller: serial for teller, _, serial, _ in rows}
        assert all(serials.get(teller, -1) >= serial for teller, serial in self.serials.items()), (
            f"{self._table} went back from the commits {self.serials} to {serials}")
        self.serials = serials
        self.audits += bool(rows)
