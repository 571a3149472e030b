"""The main play of faults: a scene for each phase of the daemon, and for each state of a table."""

import itertools
import signal
import subprocess
from datetime import timedelta
from functools import partial
from typing import Callable

from harness import bank
from harness.books import Book, going_on
from harness.process import TIMEOUT, spawn
from harness.product import retain_from
from harness.server import READER
from harness.stage import Scene, Stage

# The large teller has 3.6 MB, and the store writes sorted files from 2 MB on. It holds 80 MB in
# memory, and writes a larger transaction ahead of its commit.
LARGE_ACCOUNTS, LARGE_NOTE, HUGE_TIMES = 600, 6000, 26
# So that a load takes 3 s, which is past its first bookmark, and a rescan a moment.
LOAD_RATE, RESCAN_RATE = 400, 10_000

# Its grants are by table, so that one can be revoked.
ACCOUNT = READER._replace(user="ziptail_by_table",
                          privileges="REPLICATION SLAVE, REPLICATION CLIENT")


class Phases(Stage):
    def _set_up(self) -> tuple[list[Scene], list[Scene], list[Scene]]:
        ziptail, books = self._ziptail, self._books
        self._open_ends = (f"{year}-12-31" for year in itertools.count(9998, -1))
        self._unclear: dict[str, bank.Teller] = {}  # by book; each brings a rescan on demand
        ziptail.server.create_account(ACCOUNT)
        ziptail.config["source"].update(user=ACCOUNT.user)
        books.map("account", "by_commit", mask=["note"], layout="single", grain="instant")
        books.map("account", "by_day", mask=["note"])
        self._account = self._open_book("account", ["by_commit", "by_day_all"], [150] * 3)
        self._large = books.hire(bank.Teller, "account", LARGE_ACCOUNTS, LARGE_NOTE,
                                 timedelta(hours=1))
        self._account.tellers.append(self._large)
        self._open_branch()

        scenes: list[Scene] = [
            self._live, self._backlog, self._sorted_files, self._huge_transaction, self._rescan,
            self._export, self._rebuild, self._reload, self._added_table, self._lost_key,
            self._lost_grant, self._rescan_apart]
        self._random.shuffle(scenes)
        again: list[Scene] = [self._live, self._sorted_files, self._rescan, self._export,
                              self._rebuild, self._added_table, self._rescan_apart]
        # The mappings of a pruned table must not change.
        return [self._load, *scenes], again, [self._prune]

    def _open_branch(self) -> Book:
        """A small table, whose mapping the daemon has yet to read."""
        name = f"branch_{len(self._books.all)}"
        self._books.map(name, name, layout="single", grain="instant")
        return self._open_book(name, [name], [60])

    def _open_book(self, name: str, published: list[str], busy_sizes: list[int],
                   step: timedelta = timedelta(minutes=1)) -> Book:
        books = self._books
        self._ziptail.sql(f"CREATE TABLE {name} {bank.DEFINITION}")
        self._grant(f"GRANT SELECT ON {name} TO")
        busy = [books.hire(bank.Teller, name, size, 20, step) for size in busy_sizes]
        self._unclear[name] = books.hire(bank.Teller, name, 20, 20, timedelta(hours=1))
        book = books.open(name, published, busy)
        book.tellers.append(self._unclear[name])
        return book

    def _grant(self, statement: str) -> None:
        # Or MySQL 5.7, killed now, would find its table of grants damaged.
        self._ziptail.sql(f"{statement} {ACCOUNT.user}; FLUSH LOCAL TABLES mysql.tables_priv")

    def _load(self, faults: list[str]) -> None:
        source = self._ziptail.config["source"]
        source["scan_rows_per_second"] = LOAD_RATE
        self._ziptail.start(wait=False)
        for number, fault in enumerate(faults, 1):
            # The last but one leaves a load to resume.
            self._striker.aim("load", fault, self._account.is_loaded,
                              2.3 if number == len(faults) - 1 else 0.0)
        source["scan_rows_per_second"] = RESCAN_RATE
        self._striker.restart()
        self._wait(self._all_going_on(), "the first loads")

    def _live(self, faults: list[str]) -> None:
        for fault in faults:
            self._striker.aim("live", fault)

    def _backlog(self, faults: list[str]) -> None:
        for fault in faults:
            self._large.reconnect()
            self._striker.restart(partial(self._large.pay_interest, 2))
            self._striker.aim("backlog", fault, partial(self._observer.is_in, "live"))

    def _sorted_files(self, faults: list[str]) -> None:
        self._repeat("sorted files", faults, self._large, partial(self._large.pay_interest, 1))

    def _huge_transaction(self, faults: list[str]) -> None:
        self._repeat("huge transaction", faults[:len(faults) // 2], self._large,
                     partial(self._large.pay_interest, HUGE_TIMES))

    def _rescan(self, faults: list[str]) -> None:
        teller = self._unclear["account"]
        self._repeat("rescan", faults, teller, teller.serve_unclearly)

    def _export(self, faults: list[str]) -> None:
        self._observer.close_gate("export")
        self._waylay("export", list(faults))

    def _rebuild(self, faults: list[str]) -> None:
        for fault in faults:
            mapping = self._random.choice(self._books.mappings_of(self._account))
            mapping["open_end"] = next(self._open_ends)
            done = f"rebuilt {mapping['target']}:"
            self._striker.restart()
            self._striker.aim("rebuild", fault, self._observer.will_log(done.encode()))

    def _reload(self, faults: list[str]) -> None:
        for fault in faults:
            book = self._random.choice(self._books.all)
            mapping = self._random.choice(self._books.mappings_of(book))
            change = self._random.choice(["open_end", "ignore", "another"])
            if change == "open_end":
                mapping["open_end"] = next(self._open_ends)
            elif change == "ignore":
                mapping["ignore"] = [] if mapping.get("ignore") else ["balance"]
            else:
                self._books.map(self._books.all[1].name,
                                f"copy_{len(self._ziptail.config['tables'])}", layout="single")
            self._hang_up()
            self._striker.strike_soon("reload", fault, 0.05)

    def _added_table(self, faults: list[str]) -> None:
        self._close_gate()
        self._open_branch()
        self._hang_up()
        self._escort("added table", faults)
        self._wait(self._all_going_on(), "what was prepared before the load")

    def _lost_key(self, faults: list[str]) -> None:
        book = self._random.choice(self._books.all[1:])
        alter = f"ALTER TABLE {book.name}"
        self._ziptail.sql(f"{alter} DROP PRIMARY KEY")
        self._hold(book, faults, lambda: self._ziptail.sql(f"{alter} ADD PRIMARY KEY (id)"))

    def _lost_grant(self, faults: list[str]) -> None:
        book = self._random.choice(self._books.all)
        self._grant(f"REVOKE SELECT ON {book.name} FROM")
        self._hang_up()
        self._hold(book, faults, partial(self._grant, f"GRANT SELECT ON {book.name} TO"))

    def _rescan_apart(self, faults: list[str]) -> None:
        teller = self._unclear[self._random.choice(self._books.all[1:]).name]
        self._close_gate()
        teller.reconnect()
        teller.serve_unclearly()
        self._escort("rescan apart", faults)

    def _prune(self, faults: list[str]) -> None:
        """Each takes the days that have passed since the last, and a kill may hit the command too.
        """
        ziptail = self._ziptail
        self._books.map("ledger", "ledger", layout="single", grain="instant")
        self._books.map("ledger", "ledger_days", ignore=["balance", "serial"],
                        changes="ledger_ods")
        book = self._open_book("ledger", ["ledger", "ledger_days_all"], [60], timedelta(hours=2))
        self._hang_up()
        self._wait(self._all_going_on(), "the ledger's load")
        self._books.note_load(book)

        def shorten_retain() -> None:
            day = book.busy.time_of(book.busy.serial).date()
            self._wait(going_on([book]), "the days before the horizon")
            for mapping in self._books.mappings_of(book):
                mapping["retain"] = retain_from(day)

        for fault in faults:
            self._striker.shorten_pause()
            shorten_retain()
            has_begun = self._observer.will_log(b"pruning")
            command = spawn(ziptail.command("prune", "--yes"), stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL, env=ziptail.environment)
            self._wait(lambda: has_begun() or command.poll() is not None, "the prune")
            if fault == "kill" and self._striker.jitter.random() < 0.5:
                command.kill()
            self._striker.strike_soon("prune", fault, 0.05)
            assert command.wait(TIMEOUT) in (0, 1, -signal.SIGKILL)
        shorten_retain()
        ziptail.run("prune", "--yes")

    def _hold(self, book: Book, faults: list[str], mend: Callable[[], object]) -> None:
        """Strikes as the table comes to be held, sees the others go on, and brings it back."""
        target = self._books.mappings_of(book)[0]["target"]
        count = (len(faults) + 2) // 4
        for fault in faults[:count]:
            self._await_stream()
            self._striker.strike_soon("hold", fault, 0.1)
        others_went_on = going_on([each for each in self._books.all if each is not book])
        self._wait(lambda: target in (self._observer.tables_with("table_problem") or ())
                   and others_went_on(), "the others to go on beside a held table")
        self._wait(lambda: self._ziptail.table_status(target)["state"] == "held", "the hold")
        self._close_gate()
        mend()
        self._hang_up()  # or it is looked at some seconds later
        self._escort("mend", faults[count:])

    def _repeat(self, phase: str, faults: list[str], teller: bank.Teller,
                cause: Callable[[], None]) -> None:
        """Strikes while one commit is being stored, and makes another once it is published."""
        def is_over() -> bool:
            # A statement logged as text has every table rescanned, and a second would make a gap.
            return self._account.shows(teller, teller.serial) and went_on()

        went_on = going_on([])
        for fault in faults:
            while True:
                if is_over():
                    teller.reconnect()
                    cause()
                    went_on = going_on(self._books.all if phase == "rescan" else [])
                if self._striker.aim(phase, fault, is_over):
                    break
        self._wait(is_over, f"the {phase} to end")
