"""A round of faults: a new table, store and target, faults aimed at each phase, and the reckoning.

The seed fixes the transactions, and the order and kinds of the faults, but not the timing.
"""

import random
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from functools import partial
from typing import Callable, Iterable, Optional

from harness import bank
from harness.model import Model
from harness.phases import Observer
from harness.process import wait_until
from harness.product import Ziptail
from harness.proxy import Proxy

# The phases that faults are aimed at and counted under, and how each shows to the observer.
PHASES = {"load": "scan", "live": "live", "backlog": "backlog", "sorted files": "files",
          "huge transaction": "files", "rescan": "scan", "export": "export", "rebuild": "rebuild"}
# For a fault that came just after the phase that it was aimed at.
MISSED = "other"
FAULTS = ("kill", "kill at write", "stop", "cut", "stall", "silence", "source restart",
          "target restart")
CHEAP_FAULTS = {"kill": 12, "kill at write": 6, "stop": 1, "cut": 4, "stall": 2}

MASK_KEY = b"a key for the notes, which are too large to publish"
# The large teller has 3.6 MB, and the store writes sorted files from 2 MB on. It holds 80 MB in
# memory, and writes a larger transaction ahead of its commit.
LARGE_ACCOUNTS, LARGE_NOTE, HUGE_TIMES = 600, 6000, 26
# So that a load takes 3 s, which is past its first bookmark, and a rescan a moment.
LOAD_RATE, RESCAN_RATE = 400, 10_000


class Tally:
    def __init__(self) -> None:
        self.faults: Counter[tuple[str, str]] = Counter()  # by phase and kind
        self.checked: Counter[str] = Counter()

    def table(self) -> str:
        """In Markdown."""
        rows: list[list[object]] = [["phase", *FAULTS, "all"], ["---"] * (len(FAULTS) + 2)]
        for name, phases in [*((phase, [phase]) for phase in [*PHASES, MISSED]),
                             ("all", [*PHASES, MISSED])]:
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
        self._threads: list[Future[None]] = []
        self._link_faults = 0  # since the daemon started
        self._rebuilds = 0

    def play(self, faults_per_scene: int, dear_faults: Iterable[str]) -> None:
        """Each of `dear_faults` comes once, as the first of a scene. A failed check raises."""
        scenes = [self._live, self._backlog, self._sorted_files, self._huge_transaction,
                  self._rescan, self._export, self._rebuild]
        self._random.shuffle(scenes)
        scenes.insert(0, self._load)
        plans = [self._random.choices(list(CHEAP_FAULTS), list(CHEAP_FAULTS.values()),
                                      k=faults_per_scene) for _ in scenes]
        for fault in dear_faults:
            self._random.choice(plans).insert(0, fault)
        with ExitStack() as stack:
            self._set_up(stack)
            for scene, plan in zip(scenes, plans):
                scene(plan)
            self._tellers_done.set()
            for thread in self._threads[len(self._auditors):]:
                thread.result()
            self._wait(lambda: all(map(self._is_published, self._tellers)), "the last commits")
            self._ziptail.stop()
            self._reckon()

    def _set_up(self, stack: ExitStack) -> None:
        ziptail = self._ziptail
        ziptail.sql(bank.TABLE)
        ziptail.set_mask_key(MASK_KEY)
        shared = {"mask": ["note"], "end_column": "valid_to", "first_load": {"day": bank.LOAD_DAY}}
        ziptail.map("account", target="by_commit", layout="single", grain="instant", **shared)
        ziptail.map("account", target="by_day", **shared)
        self._observer = Observer(ziptail, stack)

        sizes = [(150, 20, timedelta(minutes=1))] * 3 + [
            (20, 20, timedelta(hours=1)), (LARGE_ACCOUNTS, LARGE_NOTE, timedelta(hours=1))]
        self._tellers = [
            stack.enter_context(closing(
                bank.Teller(ziptail.server, ziptail.database, number, self._seed, *size)))
            for number, size in enumerate(sizes, 1)]
        *busy, self._unclear, self._large = self._tellers
        self._auditors = [
            stack.enter_context(closing(
                bank.Auditor(ziptail.target_server, ziptail.target_database, table)))
            for table in ("by_commit", "by_day_all")]

        pool = stack.enter_context(ThreadPoolExecutor(len(busy) + len(self._auditors)))
        stack.callback(self._auditors_done.set)
        stack.callback(self._tellers_done.set)
        self._threads += [pool.submit(self._keep_auditing, each) for each in self._auditors]
        self._threads += [pool.submit(self._keep_serving, each) for each in busy]

    def _keep_serving(self, teller: bank.Teller) -> None:
        while not self._tellers_done.wait(0.03):
            # One that was prepared before the first load would bring a rescan of its own.
            if teller.number == 1 and teller.serial % 3 == 0 and self._is_loaded():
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
            self._aim("load", fault, self._is_loaded, 2.3 if number == len(faults) - 1 else 0.0)
        source["scan_rows_per_second"] = RESCAN_RATE
        self._restart()
        self._wait(self._is_loaded, "the first load")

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
        self._repeat("rescan", faults, self._unclear, self._unclear.serve_unclearly)

    def _export(self, faults: list[str]) -> None:
        for fault in faults:
            self._aim("export", fault)

    def _rebuild(self, faults: list[str]) -> None:
        for fault in faults:
            self._rebuilds += 1
            mapping = self._random.choice(self._ziptail.config["tables"])
            mapping["open_end"] = f"{9999 - self._rebuilds}-12-31"
            done = f"rebuilt {mapping['target']}:"
            self._restart()
            before = self._ziptail.log().count(done)
            self._aim("rebuild", fault, lambda: self._ziptail.log().count(done) > before)

    def _repeat(self, phase: str, faults: list[str], teller: bank.Teller,
                cause: Callable[[], None]) -> None:
        """Strikes while one commit is being stored, and makes another once it is published."""
        is_over = partial(self._is_published, teller)
        self._wait(is_over, "the last scene to end")
        for fault in faults:
            while True:
                if is_over():
                    teller.reconnect()
                    cause()
                if self._aim(phase, fault, is_over):
                    break
        self._wait(is_over, f"the {phase} to end")

    # Faults

    def _aim(self, phase: str, fault: str, is_over: Optional[Callable[[], bool]] = None,
             delay: float = 0.0) -> bool:
        """False if the phase was over before it showed."""
        observer = self._observer
        is_on = partial(observer.is_in, PHASES[phase])
        # Each lost link doubles the daemon's pause before it reconnects.
        if self._link_faults >= 2 and phase not in ("backlog", "rebuild"):
            self._restart()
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

    def _strike(self, fault: str, link: Proxy) -> None:
        ziptail, observer = self._ziptail, self._observer
        if fault in ("kill", "stop"):
            self._restart(end=ziptail.kill if fault == "kill" else ziptail.stop)
        elif fault == "kill at write":
            self._restart(end=partial(ziptail.kill_at_write, self._jitter.randint(1, 6)))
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
        meanwhile()
        self._ziptail.start(wait=False)

    def _wait(self, condition: Callable[[], object], what: str) -> object:
        """Polls fast enough to see a phase of a few milliseconds."""
        def attempt() -> object:
            if not (result := condition()):
                for thread in self._threads:
                    if thread.done():
                        thread.result()
                assert self._ziptail.running, f"the daemon ended by itself, before {what}"
            return result

        return wait_until(attempt, what, longest_pause=0.003)

    def _is_loaded(self) -> bool:
        return all(auditor.serials for auditor in self._auditors)

    def _is_published(self, teller: bank.Teller) -> bool:
        return all(each.serials.get(teller.number) == teller.serial for each in self._auditors)

    # The reckoning

    def _reckon(self) -> None:
        ziptail = self._ziptail
        history = bank.history_of({teller: self._check_till(teller) for teller in self._tellers})
        assert sorted(ziptail.sql("SELECT * FROM account")) == sorted(history.current.values())
        ziptail.once()  # the last rebuild may be outstanding
        for mapping in ziptail.config["tables"]:
            Model(history, mapping, MASK_KEY).assert_published(ziptail)
        assert ziptail.status()["gaps"] == []
        ziptail.run("verify")
        self._auditors_done.set()
        for thread in self._threads:
            thread.result()
        self._tally.checked.update({
            "transactions": sum(teller.serial for teller in self._tellers),
            "changes of a row": sum(map(len, history.commits.values())),
            "reads of the target": sum(auditor.audits for auditor in self._auditors),
            "resumed loads": ziptail.log().count("resuming the load")})

    def _check_till(self, teller: bank.Teller) -> int:
        """Its chain has each commit once. Returns the serial that the first load saw.

        Zipper rows would not show a commit that was stored twice: the copy takes the time of the
        key's last operation, and of equal times only the last counts.
        """
        load, *later = self._ziptail.history("--table", "by_commit", str(teller.till))
        first: int = load["changed"]["serial"]["new"]
        stored = [(each["changed"]["serial"]["new"], datetime.fromisoformat(each["time"]))
                  for each in later]
        made = [(serial, teller.time_of(serial)) for serial in range(first + 1, teller.serial + 1)]
        assert stored == made, (
            f"the history of teller {teller.number} is not what it committed: {len(stored)} "
            f"operations for {len(made)} commits; the first wrong one is "
            f"{next((have for have, want in zip(stored, made) if have != want), 'at the end')}")
        return first
