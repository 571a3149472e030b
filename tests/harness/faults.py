"""A round of faults: new tables, store and target, faults aimed at each phase, and the reckoning.

The seed fixes the transactions, and the order and kinds of the faults, but not the timing.
"""

import itertools
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Callable, Iterable, NamedTuple, Optional

from harness import bank
from harness.model import Model
from harness.phases import Observer
from harness.power import Disk
from harness.process import TIMEOUT, spawn, wait_until
from harness.product import Ziptail, retain_from
from harness.proxy import Proxy
from harness.server import READER

# The phases that faults are aimed at and counted under, and how each shows to the observer.
PHASES = {"load": "scan", "live": "live", "backlog": "backlog", "sorted files": "files",
          "huge transaction": "files", "rescan": "scan", "export": "export", "rebuild": "rebuild"}
# And those that a scene knows by what it has just done, or by the step at the observer's gate.
TABLE_PHASES = ("reload", "added table", "hold", "mend", "rescan apart", "catch-up", "rejoin",
                "prune")
# That of harness.erasing.
ERASURE = "erasure"
# For a fault that came just after the phase that it was aimed at.
MISSED = "other"
FAULTS = ("kill", "kill at write", "stop", "cut", "stall", "silence", "source restart",
          "target restart", "power cut")
CHEAP_FAULTS = {"kill": 12, "kill at write": 6, "stop": 1, "cut": 4, "stall": 2}

MASK_KEY = b"a key for the notes, which are too large to publish"
# The large teller has 3.6 MB, and the store writes sorted files from 2 MB on. It holds 80 MB in
# memory, and writes a larger transaction ahead of its commit.
LARGE_ACCOUNTS, LARGE_NOTE, HUGE_TIMES = 600, 6000, 26
# So that a load takes 3 s, which is past its first bookmark, and a rescan a moment.
LOAD_RATE, RESCAN_RATE = 400, 10_000

# The main stream stands still for a catch-up's first leg, but only so long.
STANDSTILL = 0.25

# Its grants are by table, so that one can be revoked.
ACCOUNT = READER._replace(user="ziptail_by_table",
                          privileges="REPLICATION SLAVE, REPLICATION CLIENT")


class Book(NamedTuple):
    """A source table, with those who write it and those who read what is published of it."""
    name: str
    busy: bank.Teller  # one that never rests, and uses XA
    unclear: bank.Teller  # brings a rescan on demand
    tellers: list[bank.Teller]
    auditors: list[bank.Auditor]

    def is_loaded(self) -> bool:
        return all(auditor.serials for auditor in self.auditors)

    def shows(self, teller: bank.Teller, serial: int) -> bool:
        return all(each.serials.get(teller.number, -1) >= serial for each in self.auditors)


class Tally:
    def __init__(self) -> None:
        self.faults: Counter[tuple[str, str]] = Counter()  # by phase and kind
        self.checked: Counter[str] = Counter()

    def table(self) -> str:
        """In Markdown."""
        rows: list[list[object]] = [["phase", *FAULTS, "all"], ["---"] * (len(FAULTS) + 2)]
        every = [*PHASES, *TABLE_PHASES, ERASURE, MISSED]
        for name, phases in [*((phase, [phase]) for phase in every), ("all", every)]:
            counts = [sum(self.faults[phase, fault] for phase in phases) for fault in FAULTS]
            rows.append([name, *counts, sum(counts)])
        return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


class Round:
    """`ziptail` is new, and publishes to another server than its source."""

    def __init__(self, ziptail: Ziptail, seed: str, tally: Tally):
        self._ziptail, self._seed, self._tally = ziptail, seed, tally
        self._random = random.Random(seed)
        self._jitter = random.Random(f"{seed} jitter")
        self._tellers_done, self._auditors_done = threading.Event(), threading.Event()
        # Held to restart the source and during XA, which not every server keeps over a crash.
        self._source_is_steady = threading.Lock()
        self._serving: list[Future[None]] = []
        self._auditing: list[Future[None]] = []
        self._books: list[Book] = []  # the first is the large one
        self._loaded_at: dict[bank.Teller, int] = {}  # the serial, where the load is pruned
        self._disk: Optional[Disk] = None  # while each end of the daemon is a power cut
        self._link_faults = 0  # since the daemon started
        self._teller_numbers = itertools.count(1)
        self._open_ends = (f"{year}-12-31" for year in itertools.count(9998, -1))

    def play(self, faults_per_scene: int, dear_faults: Iterable[str], power_cuts: int = 0) -> None:
        """Each of `dear_faults` comes once, as the first of a scene. Some scenes come again, with
        `power_cuts` each. A failed check raises."""
        scenes = [self._live, self._backlog, self._sorted_files, self._huge_transaction,
                  self._rescan, self._export, self._rebuild, self._reload, self._added_table,
                  self._lost_key, self._lost_grant, self._rescan_apart]
        self._random.shuffle(scenes)
        scenes.insert(0, self._load)
        scenes.append(self._prune)  # last, since its table's mappings must not change
        plans = [self._random.choices(list(CHEAP_FAULTS), list(CHEAP_FAULTS.values()),
                                      k=faults_per_scene) for _ in scenes]
        for fault in dear_faults:
            self._random.choice(plans).insert(0, fault)
        if power_cuts:
            scenes.insert(-1, self._power_cuts)
            plans.insert(-1, ["power cut"] * power_cuts)
        with ExitStack() as self._stack:
            self._set_up()
            for scene, plan in zip(scenes, plans):
                scene(plan)
            self._tellers_done.set()
            for thread in self._serving:
                thread.result()
            self._wait(lambda: all(book.shows(teller, teller.serial) for book in self._books
                                   for teller in book.tellers), "the last commits")
            self._ziptail.stop()
            self._reckon()

    def _set_up(self) -> None:
        ziptail = self._ziptail
        ziptail.set_mask_key(MASK_KEY)
        ziptail.server.create_account(ACCOUNT)
        ziptail.config["source"].update(ziptail.server.address(ACCOUNT))
        self._observer = Observer(ziptail, self._stack)
        self._map("account", "by_commit", mask=["note"], layout="single", grain="instant")
        self._map("account", "by_day", mask=["note"])
        self._account = self._open_book("account", ["by_commit", "by_day_all"], [150] * 3)
        self._large = self._hire("account", LARGE_ACCOUNTS, LARGE_NOTE, timedelta(hours=1))
        self._account.tellers.append(self._large)
        self._open_branch()

    def _map(self, table: str, target: str, **settings: Any) -> None:
        self._ziptail.map(table, target=target, end_column="valid_to",
                          first_load={"day": bank.LOAD_DAY}, **settings)

    def _open_branch(self) -> Book:
        """A small table, whose mapping the daemon has yet to read."""
        name = f"branch_{len(self._books)}"
        self._map(name, name, layout="single", grain="instant")
        return self._open_book(name, [name], [60])

    def _open_book(self, name: str, published: list[str], busy_sizes: list[int],
                   step: timedelta = timedelta(minutes=1)) -> Book:
        ziptail = self._ziptail
        ziptail.sql(f"CREATE TABLE {name} {bank.DEFINITION}")
        self._grant(f"GRANT SELECT ON {name} TO")
        busy = [self._hire(name, size, 20, step) for size in busy_sizes]
        unclear = self._hire(name, 20, 20, timedelta(hours=1))
        book = Book(name, busy[0], unclear, [*busy, unclear], [
            self._stack.enter_context(closing(
                bank.Auditor(ziptail.target_server, ziptail.target_database, table)))
            for table in published])
        self._books.append(book)

        pool = self._stack.enter_context(ThreadPoolExecutor(len(busy) + len(published)))
        self._stack.callback(self._auditors_done.set)
        self._stack.callback(self._tellers_done.set)
        self._auditing += [pool.submit(self._keep_auditing, each) for each in book.auditors]
        self._serving += [pool.submit(self._keep_serving, book, each) for each in busy]
        return book

    def _hire(self, table: str, accounts: int, note_size: int, step: timedelta) -> bank.Teller:
        return self._stack.enter_context(closing(bank.Teller(
            self._ziptail.server, self._ziptail.database, table, next(self._teller_numbers),
            self._seed, accounts, note_size, step)))

    def _grant(self, statement: str) -> None:
        # Or MySQL 5.7, killed now, would find its table of grants damaged.
        self._ziptail.sql(f"{statement} {ACCOUNT.user}; FLUSH LOCAL TABLES mysql.tables_priv")

    def _keep_serving(self, book: Book, teller: bank.Teller) -> None:
        while not self._tellers_done.wait(0.03):
            # One that was prepared before the first load would bring a rescan of its own.
            if teller is book.busy and teller.serial % 4 == 0 and self._books[0].is_loaded():
                with self._source_is_steady:
                    teller.reconnect()
                    teller.serve_in_two_phases(self._tellers_done)
            teller.serve()

    def _keep_auditing(self, auditor: bank.Auditor) -> None:
        while not self._auditors_done.wait(0.04):
            auditor.audit()

    # The scenes. Each brings its phase about, and strikes when the daemon is in it.

    def _load(self, faults: list[str]) -> None:
        source = self._ziptail.config["source"]
        source["scan_rows_per_second"] = LOAD_RATE
        self._ziptail.start(wait=False)
        for number, fault in enumerate(faults, 1):
            # The last but one leaves a load to resume.
            self._aim("load", fault, self._account.is_loaded,
                      2.3 if number == len(faults) - 1 else 0.0)
        source["scan_rows_per_second"] = RESCAN_RATE
        self._restart()
        self._wait(self._all_going_on(), "the first loads")

    def _live(self, faults: list[str]) -> None:
        for fault in faults:
            self._aim("live", fault)

    def _backlog(self, faults: list[str]) -> None:
        for fault in faults:
            self._restart(partial(self._large.pay_interest, 2))
            self._aim("backlog", fault, partial(self._observer.is_in, "live"))

    def _sorted_files(self, faults: list[str]) -> None:
        self._repeat("sorted files", faults, self._large, partial(self._large.pay_interest, 1))

    def _huge_transaction(self, faults: list[str]) -> None:
        self._repeat("huge transaction", faults[:(len(faults) + 1) // 2], self._large,
                     partial(self._large.pay_interest, HUGE_TIMES))

    def _rescan(self, faults: list[str]) -> None:
        self._repeat("rescan", faults, self._account.unclear,
                     self._account.unclear.serve_unclearly)

    def _export(self, faults: list[str]) -> None:
        for fault in faults:
            self._aim("export", fault)

    def _rebuild(self, faults: list[str]) -> None:
        for fault in faults:
            mapping = self._random.choice(self._mappings_of(self._account))
            mapping["open_end"] = next(self._open_ends)
            done = f"rebuilt {mapping['target']}:"
            self._restart()
            before = self._ziptail.log().count(done)
            self._aim("rebuild", fault, lambda: self._ziptail.log().count(done) > before)

    def _reload(self, faults: list[str]) -> None:
        for fault in faults:
            book = self._random.choice(self._books)
            mapping = self._random.choice(self._mappings_of(book))
            change = self._random.choice(["open_end", "ignore", "another"])
            if change == "open_end":
                mapping["open_end"] = next(self._open_ends)
            elif change == "ignore":
                mapping["ignore"] = [] if mapping.get("ignore") else ["balance"]
            else:
                self._map(self._books[1].name, f"copy_{len(self._ziptail.config['tables'])}",
                          layout="single")
            self._hang_up()
            self._strike_soon("reload", fault, 0.05)

    def _added_table(self, faults: list[str]) -> None:
        self._close_gate()
        self._open_branch()
        self._hang_up()
        self._escort("added table", faults)
        self._wait(self._all_going_on(), "what was prepared before the load")

    def _lost_key(self, faults: list[str]) -> None:
        book = self._random.choice(self._books[1:])
        alter = f"ALTER TABLE {book.name}"
        self._ziptail.sql(f"{alter} DROP PRIMARY KEY")
        self._hold(book, faults, lambda: self._ziptail.sql(f"{alter} ADD PRIMARY KEY (id)"))

    def _lost_grant(self, faults: list[str]) -> None:
        book = self._random.choice(self._books)
        self._grant(f"REVOKE SELECT ON {book.name} FROM")
        self._hang_up()
        self._hold(book, faults, partial(self._grant, f"GRANT SELECT ON {book.name} TO"))

    def _rescan_apart(self, faults: list[str]) -> None:
        teller = self._random.choice(self._books[1:]).unclear
        self._close_gate()
        teller.reconnect()
        teller.serve_unclearly()
        self._escort("rescan apart", faults)

    def _power_cuts(self, faults: list[str]) -> None:
        """Apart from the other faults, since a kill can fall between a change and its record."""
        def watch() -> None:
            self._disk = Disk(self._ziptail, self._ziptail.store, self._seed)

        def stop_watching() -> None:
            assert self._disk is not None
            self._disk.close()
            self._disk = None

        self._restart(watch)
        for scene in (self._live, self._sorted_files, self._rescan, self._export, self._rebuild,
                      self._added_table, self._rescan_apart):
            scene(faults)
        self._restart(stop_watching)

    def _prune(self, faults: list[str]) -> None:
        """Each takes the days that have passed since the last, and a kill may hit the command too.
        """
        ziptail = self._ziptail
        self._map("ledger", "ledger", layout="single", grain="instant")
        self._map("ledger", "ledger_days", ignore=["balance", "serial"], changes="ledger_ods")
        book = self._open_book("ledger", ["ledger", "ledger_days_all"], [60], timedelta(hours=2))
        self._hang_up()
        self._wait(self._all_going_on(), "the ledger's load")
        self._loaded_at = {each: self._read_till(book, each)[0][0] for each in book.tellers}

        def shorten_retain() -> None:
            day = book.busy.time_of(book.busy.serial).date()
            self._wait(self._going_on([book]), "the days before the horizon")
            for mapping in self._mappings_of(book):
                mapping["retain"] = retain_from(day)

        for fault in faults:
            self._shorten_pause()
            shorten_retain()
            before = ziptail.log().count("pruning")
            command = spawn(ziptail.command("prune", "--yes"), stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL, env=ziptail.environment)
            self._wait(lambda: ziptail.log().count("pruning") > before
                       or command.poll() is not None, "the prune")
            if fault == "kill" and self._jitter.random() < 0.5:
                command.kill()
            self._strike_soon("prune", fault, 0.05)
            assert command.wait(TIMEOUT) in (0, 1, -signal.SIGKILL)
        shorten_retain()
        ziptail.run("prune", "--yes")

    def _hold(self, book: Book, faults: list[str], mend: Callable[[], object]) -> None:
        """Strikes as the table comes to be held, sees the others go on, and brings it back."""
        target = self._mappings_of(book)[0]["target"]
        count = (len(faults) + 2) // 4
        for fault in faults[:count]:
            self._wait(partial(self._observer.is_in, "stream"), "the stream")
            self._strike_soon("hold", fault, 0.1)
        others_went_on = self._going_on([each for each in self._books if each is not book])
        self._wait(lambda: target in (self._observer.tables_with("table_problem") or ())
                   and others_went_on(), "the others to go on beside a held table")
        self._wait(lambda: self._ziptail.table_status(target)["state"] == "held", "the hold")
        self._close_gate()
        mend()
        self._hang_up()  # or it is looked at some seconds later
        self._escort("mend", faults[count:])

    def _escort(self, survey: str, faults: list[str]) -> None:
        """Strikes at a table's steps through the closed gate: its survey, catch-up and rejoining.

        Once it has rejoined, the faults that are left are dropped.
        """
        observer, is_over = self._observer, self._all_going_on()
        third = max(len(faults) // 3, 1)
        struck: Counter[str] = Counter()
        while struck.total() < len(faults):
            self._shorten_pause()
            self._wait(lambda: observer.next_step() or is_over(), f"a step after the {survey}")
            step = observer.next_step()
            if not step:
                break
            phase = None
            if not step.is_catch_up:
                # Any step of it may be hit, and the first always is.
                if struck[survey] < third and (not struck or self._jitter.random() < 0.4):
                    phase = survey
            elif struck["catch-up"] < third:
                phase = "catch-up"
                time.sleep(max(step.since + STANDSTILL - time.monotonic(), 0))
            elif time.monotonic() < step.since + STANDSTILL / 2:
                phase = "rejoin"
            else:
                time.sleep(STANDSTILL)  # so that it comes back short, and has another leg
            observer.let_pass()
            if phase:
                self._strike_soon(phase, faults[struck.total()], 0.01, most_writes=3)
                struck[phase] += 1
        observer.open_gate()
        self._wait(is_over, f"the {survey} to end")

    def _repeat(self, phase: str, faults: list[str], teller: bank.Teller,
                cause: Callable[[], None]) -> None:
        """Strikes while one commit is being stored, and makes another once it is published."""
        def is_over() -> bool:
            # A statement logged as text has every table rescanned, and a second would make a gap.
            return self._account.shows(teller, teller.serial) and went_on()

        went_on = self._going_on([])
        for fault in faults:
            while True:
                if is_over():
                    teller.reconnect()
                    cause()
                    went_on = self._going_on(self._books if phase == "rescan" else [])
                if self._aim(phase, fault, is_over):
                    break
        self._wait(is_over, f"the {phase} to end")

    def _close_gate(self) -> None:
        """Not during a login, whose test of the privileges would wait there too."""
        self._wait(partial(self._observer.is_in, "stream"), "the daemon to be up")
        self._observer.close_gate()

    def _hang_up(self) -> None:
        """A reload, whose end is not waited for."""
        self._wait(partial(self._observer.is_in, "stream"), "the daemon to be up")
        self._ziptail.write_config()
        assert self._ziptail.daemon is not None
        self._ziptail.daemon.send_signal(signal.SIGHUP)

    # Faults

    def _aim(self, phase: str, fault: str, is_over: Optional[Callable[[], bool]] = None,
             delay: float = 0.0) -> bool:
        """False if the phase was over before it showed."""
        observer = self._observer
        is_on = partial(observer.is_in, PHASES[phase])
        if phase not in ("backlog", "rebuild"):
            self._shorten_pause()
        if self._wait(lambda: "on" if is_on() else is_over and is_over(), phase) != "on":
            return False
        if phase in ("export", "rebuild"):
            # Steps take very unequal times, and each should be hit.
            last = observer.target_requests + self._jitter.randrange(4 if phase == "export" else 30)
            self._wait(lambda: observer.target_requests >= last or not is_on(), "the next step")
        longest = {"load": 0.3, "rescan": 0.2, "live": 0.2, "backlog": 0.02}.get(phase, 0.005)
        time.sleep(delay + longest * self._jitter.random() ** 2)
        self._tally.faults[phase if is_on() else MISSED, fault] += 1
        self._strike(fault, observer.target if phase in ("export", "rebuild") else observer.source)
        return True

    def _strike_soon(self, phase: str, fault: str, longest: float, most_writes: int = 6) -> None:
        if fault != "kill at write":
            time.sleep(longest * self._jitter.random() ** 2)
        self._tally.faults[phase, fault] += 1
        self._strike(fault, self._observer.source, most_writes)

    def _shorten_pause(self) -> None:
        """Each lost link doubles the daemon's pause before it reconnects."""
        if self._link_faults >= 2:
            self._restart()

    def _strike(self, fault: str, link: Proxy, most_writes: int = 6) -> None:
        ziptail, observer = self._ziptail, self._observer
        if fault in ("kill", "stop", "power cut"):
            self._restart(end=ziptail.stop if fault == "stop" else ziptail.kill)
        elif fault == "kill at write":
            self._restart(end=partial(ziptail.kill_at_write, self._jitter.randint(1, most_writes)))
        elif fault == "stall":
            link.stall()
            time.sleep(self._jitter.uniform(0.05, 0.4))
            link.resume()
        elif fault == "silence":
            link.stall()
            time.sleep(12)  # the stream gives up after 10 s
            self._cut(link)
            link.resume()
        elif fault == "cut":
            self._cut(link)
        elif fault == "source restart":
            with self._source_is_steady:
                self._jitter.choice([ziptail.server.kill, ziptail.server.stop])()
                observer.forget_source()
                ziptail.server.start()
            self._large.reconnect()
        else:
            self._jitter.choice([ziptail.target_server.kill, ziptail.target_server.stop])()
            observer.forget_target()
            ziptail.target_server.start()

    def _cut(self, link: Proxy) -> None:
        link.cut()
        if link is self._observer.source:
            self._link_faults += 1
            self._observer.forget_source()
        else:
            self._observer.forget_target()

    def _restart(self, meanwhile: Callable[[], None] = lambda: None,
                 end: Optional[Callable[[], None]] = None) -> None:
        (end or self._ziptail.kill)()
        self._cut(self._observer.source)
        self._cut(self._observer.target)
        self._link_faults = 0
        if self._disk:
            self._disk.cut()
        meanwhile()
        self._ziptail.start(wait=False)

    def _wait(self, condition: Callable[[], object], what: str) -> object:
        """Polls fast enough to see a phase of a few milliseconds."""
        def attempt() -> object:
            if not (result := condition()):
                for thread in self._serving + self._auditing:
                    if thread.done():
                        thread.result()
                assert self._ziptail.running, f"the daemon ended by itself, before {what}"
            return result

        return wait_until(attempt, what, longest_pause=0.003)

    def _mappings_of(self, book: Book) -> list[dict[str, Any]]:
        return [mapping for mapping in self._ziptail.config["tables"]
                if mapping["source"].endswith(f".{book.name}")]

    def _going_on(self, books: list[Book]) -> Callable[[], bool]:
        """Whether each has published a transaction that begins after this call."""
        goals = [(book, book.busy.serial + 2) for book in books]
        return lambda: all(book.shows(book.busy, serial) for book, serial in goals)

    def _all_going_on(self) -> Callable[[], bool]:
        """The same of all, with no scan left to come: an XA commit can bring a new table one."""
        went_on = self._going_on(self._books)
        return lambda: went_on() and self._observer.tables_with("scan_pending") == set()

    # The reckoning

    def _reckon(self) -> None:
        ziptail = self._ziptail
        histories = [bank.history_of({each: self._check_till(book, each) for each in book.tellers})
                     for book in self._books]
        ziptail.once()  # the last rebuild may be outstanding
        for book, history in zip(self._books, histories):
            assert sorted(ziptail.sql(f"SELECT * FROM {book.name}")) == sorted(
                history.current.values())
            for mapping in self._mappings_of(book):
                model = Model(history, mapping, MASK_KEY)
                model.retained_from = ziptail.retained_from(model.target)
                model.assert_published(ziptail)
        assert ziptail.status()["gaps"] == []
        ziptail.run("verify")
        self._auditors_done.set()
        for thread in self._auditing:
            thread.result()
        self._tally.checked.update({
            "transactions": sum(teller.serial for book in self._books for teller in book.tellers),
            "changes of a row": sum(len(commits) for history in histories
                                    for commits in history.commits.values()),
            "reads of the target": sum(each.audits for book in self._books
                                       for each in book.auditors),
            "resumed loads": ziptail.log().count("resuming the load")})

    def _check_till(self, book: Book, teller: bank.Teller) -> int:
        """Its chain has each commit once. Returns the serial that the first load saw.

        Zipper rows would not show a commit that was stored twice: the copy takes the time of the
        key's last operation, and of equal times only the last counts.
        """
        (first, _), *stored = self._read_till(book, teller)
        made = [(serial, teller.time_of(serial)) for serial in range(first + 1, teller.serial + 1)]
        assert stored == made, (
            f"the history of teller {teller.number} in {book.name} is not what it committed: "
            f"{len(stored)} operations for {len(made)} commits; the first wrong one is "
            f"{next((have for have, want in zip(stored, made) if have != want), 'at the end')}")
        return self._loaded_at.get(teller, first)

    def _read_till(self, book: Book, teller: bank.Teller) -> list[tuple[int, datetime]]:
        """The serial and time of each operation in its chain."""
        target = self._mappings_of(book)[0]["target"]
        return [(each["changed"]["serial"]["new"], datetime.fromisoformat(each["time"]))
                for each in self._ziptail.history("--table", target, str(teller.till))]
