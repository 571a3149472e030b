"""Faults while a table's columns and key change under its teller."""

from datetime import date, datetime, timedelta
from itertools import count
from typing import Any, Iterator, NamedTuple

from harness import bank
from harness.books import going_on
from harness.model import History
from harness.stage import Scene, Stage

INTEGERS = {1: "TINYINT", 2: "SMALLINT", 3: "MEDIUMINT", 4: "INT", 8: "BIGINT"}
FAULTS_PER_CHECK = 5


class Column(NamedTuple):
    name: str
    is_text: bool
    size: int  # in bytes
    added_at: datetime = datetime.min

    def definition(self) -> str:
        return f"{self.name} {f'VARCHAR({self.size})' if self.is_text else INTEGERS[self.size]}"


class Migrator(bank.Teller):
    """Its table's only teller. An account's `more` goes by each column's first name.

    Every transaction changes `serial`, so the key (id, serial) splits each chain at each operation,
    and yet gives the same zipper rows as (id).
    """

    def _prepare(self) -> None:
        self.has_wide_key = False
        self._columns: dict[str, Column] = {}  # dropped ones too
        self._dropped_at: dict[str, datetime] = {}
        self._defaults: list[bank.Commit] = []
        self._altered_at = datetime.min
        self._names = (f"c{number}" for number in count())

    def migrate(self, may_drop: bool) -> None:
        live = self._live()
        kind = self._random.choice(["add"] * (len(live) < 4) + ["rename", "widen"] * bool(live)
                                   + ["drop"] * (may_drop and len(live) > 1))
        if kind == "add":
            self._add()
            return
        first = self._random.choice(live)
        old = self._columns[first]
        if kind == "drop":
            self._dropped_at[first] = self._alter(f"DROP {old.name}")
            self._accounts = {id: account.without(first) for id, account in self._accounts.items()}
            return
        new = (old._replace(size=old.size + 1 if old.size < 4 else 8)
               if kind == "widen" and old.size < 8 else old._replace(name=next(self._names)))
        self._alter(f"CHANGE {old.name} {new.definition()}")
        self._columns[first] = new

    def change_key(self) -> None:
        self.has_wide_key = not self.has_wide_key
        self._alter(f"DROP PRIMARY KEY, ADD PRIMARY KEY (id{', serial' * self.has_wide_key})")

    def history(self, loaded_at: dict[bank.Teller, int], mapping: dict[str, Any]) -> History:
        first = loaded_at[self]
        commits = sorted([*self.commits_after(first), *self._defaults], key=lambda each: each[0])
        if mapping.get("grain") != "instant":
            commits = list(self._less_undone(commits))
        history = bank.replay(self.accounts_at(first), commits, list(self._columns))
        history.columns = [*bank.COLUMNS, *(each.name for each in self._columns.values())]
        return history

    def _less_undone(self, commits: list[bank.Commit]) -> Iterator[bank.Commit]:
        """A column that comes and goes within a day opens no version by itself."""
        undone = {self._columns[name].added_at for name, at in self._dropped_at.items()
                  if at.date() == self._columns[name].added_at.date()}
        changed_on: dict[int, date] = {}
        for at, changes in commits:
            kept = {id: account for id, account in changes.items()
                    if at not in undone or changed_on.get(id) == at.date()}
            changed_on.update(dict.fromkeys(kept, at.date()))
            yield at, kept

    def _vary(self, account: bank.Account) -> bank.Account:
        return account.having(**{first: self._value(self._columns[first]) for first in self._live()
                                 if self._random.random() < 0.5})

    def _more_cells(self, account: bank.Account) -> dict[str, Any]:
        return {self._columns[first].name: account.more.get(first) for first in self._live()}

    def _live(self) -> list[str]:
        return [first for first in self._columns if first not in self._dropped_at]

    def _value(self, column: Column) -> Any:
        """One that needs all of the column's size, or NULL."""
        if self._random.random() < 0.2:
            return None
        if column.is_text:
            return self._random.randbytes(column.size).hex()[:column.size]
        return self._random.getrandbits(8 * column.size) - (1 << 8 * column.size - 1)

    def _add(self) -> None:
        column = Column(next(self._names), self._random.random() < 0.4, 1)
        default = self._value(column)
        at = self._alter(f"ADD {column.definition()} DEFAULT {bank.literal(default)}")
        self._columns[column.name] = column._replace(added_at=at)
        if default is not None:
            self._accounts = {id: account.having(**{column.name: default})
                              for id, account in self._accounts.items()}
            self._defaults.append((at, dict(self._accounts)))

    def _alter(self, clauses: str) -> datetime:
        """It is dated between two commits, and that time is returned."""
        self._altered_at = max(self._altered_at, self.time_of(self.serial)) + timedelta(seconds=1)
        self.reconnect()
        self._session.commit(f"ALTER TABLE {self.table} {clauses}", at=self._altered_at)
        return self._altered_at


class Migrations(Stage):
    def _set_up(self) -> tuple[list[Scene], list[Scene], list[Scene]]:
        books = self._books
        for table in "loan", "branch":
            self._ziptail.sql(f"CREATE TABLE {table} {bank.DEFINITION}")
            books.map(table, table, layout="single", grain="instant")
        books.map("loan", "loan_days")
        self._teller = books.hire(Migrator, "loan", 60, 20, timedelta(minutes=15))
        self._book = books.open("loan", ["loan", "loan_days_all"], [self._teller])
        # The main stream must have a table left while the other is refiled.
        books.open("branch", ["branch"],
                   [books.hire(bank.Teller, "branch", 20, 20, timedelta(minutes=1))])
        self._start_from_rest(self._book)
        scenes: list[Scene] = [self._migration, self._target_migration, self._refile]
        self._random.shuffle(scenes)
        return scenes, scenes, []

    def _migration(self, faults: list[str]) -> None:
        for fault in self._with_checks(faults):
            with self._ambush("migration", fault, self._book), self._teller.desk:
                self._teller.migrate(may_drop=True)

    def _target_migration(self, faults: list[str]) -> None:
        left = list(faults)
        while left:
            self._observer.close_gate("migration")
            with self._teller.desk:
                self._teller.migrate(may_drop=False)
            self._waylay("target migration", left, going_on([self._book]))
            self._check_now(self._book)

    def _refile(self, faults: list[str]) -> None:
        """The key changes again while the last refile may be unfinished."""
        for fault in self._with_checks(faults):
            self._striker.shorten_pause()
            self._await_stream()
            has_begun = self._observer.will_log(b"refiling")
            with self._teller.desk:
                self._teller.change_key()
            self._wait(has_begun, "the refile")
            self._striker.strike_soon("refile", fault, 0.01, most_writes=3)
        if self._teller.has_wide_key:  # the reckoning asks for the till by its id
            with self._teller.desk:
                self._teller.change_key()
            self._wait(self._all_going_on(), "the last refile")

    def _with_checks(self, faults: list[str]) -> Iterator[str]:
        for start in range(0, len(faults), FAULTS_PER_CHECK):
            yield from faults[start:start + FAULTS_PER_CHECK]
            self._check_now(self._book)
