"""The kinds of faults: how each is aimed, struck and counted."""

import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from typing import Callable, Iterator, Optional

from harness.phases import Observer
from harness.power import Disk
from harness.process import wait_until
from harness.product import Ziptail
from harness.proxy import Proxy

# The phases that faults are aimed at and counted under, and how each shows to the observer.
PHASES = {"load": "scan", "live": "live", "backlog": "backlog", "sorted files": "files",
          "huge transaction": "files", "rescan": "scan", "rebuild": "rebuild"}
# And those that a scene knows by what it has just done, or by the step at the observer's gate.
TABLE_PHASES = ("export", "reload", "added table", "hold", "mend", "rescan apart", "catch-up",
                "rejoin", "prune")
# Those of harness.migrating, cascading and sharding.
SPECIAL_PHASES = ("migration", "target migration", "refile", "cascade", "shards")
# That of harness.erasing.
ERASURE = "erasure"
# For a fault that came just after the phase that it was aimed at.
MISSED = "other"
FAULTS = ("kill", "kill at write", "stop", "cut", "stall", "silence", "source restart",
          "target restart", "power cut")
CHEAP_FAULTS = {"kill": 12, "kill at write": 6, "stop": 1, "cut": 4, "stall": 2}


class Tally:
    def __init__(self) -> None:
        self.faults: Counter[tuple[str, str]] = Counter()  # by phase and kind
        self.checked: Counter[str] = Counter()

    def add(self, other: "Tally") -> None:
        self.faults.update(other.faults)
        self.checked.update(other.checked)

    def table(self) -> str:
        """In Markdown."""
        rows: list[list[object]] = [["phase", *FAULTS, "all"],
                                    ["---", *["--:"] * (len(FAULTS) + 1)]]
        every = [*PHASES, *TABLE_PHASES, *SPECIAL_PHASES, ERASURE, MISSED]
        for name, phases in [*((phase, [phase]) for phase in every), ("all", every)]:
            counts = [sum(self.faults[phase, fault] for phase in phases) for fault in FAULTS]
            rows.append([name, *counts, sum(counts)])
        return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


class Striker:
    """After each fault, the servers are up and the daemon has been started."""

    def __init__(self, ziptail: Ziptail, observer: Observer, seed: str, tally: Tally,
                 source_is_steady: threading.Lock, check_health: Callable[[], None]):
        """`source_is_steady` is taken to restart the source. `check_health` can end any wait."""
        self._ziptail, self._observer, self._seed, self._tally = ziptail, observer, seed, tally
        self._source_is_steady, self._check_health = source_is_steady, check_health
        self.jitter = random.Random(f"{seed} jitter")
        self._disk: Optional[Disk] = None  # while each end of the daemon is a power cut
        self._link_faults = 0  # since the daemon started

    def aim(self, phase: str, fault: str, is_over: Optional[Callable[[], bool]] = None,
            delay: float = 0.0) -> bool:
        """Strikes once the phase shows. False if it was over before that."""
        observer = self._observer
        is_on = partial(observer.is_in, PHASES[phase])
        if phase not in ("backlog", "rebuild"):
            self.shorten_pause()
        if self.wait(lambda: "on" if is_on() else is_over and is_over(), phase) != "on":
            return False
        if phase == "rebuild":
            # Steps take very unequal times, and each should be hit.
            last = observer.target_requests + self.jitter.randrange(30)
            self.wait(lambda: observer.target_requests >= last or not is_on(), "the next step")
        longest = {"load": 0.3, "rescan": 0.2, "live": 0.2, "backlog": 0.02}.get(phase, 0.005)
        time.sleep(delay + longest * self.jitter.random() ** 2)
        self._tally.faults[phase if is_on() else MISSED, fault] += 1
        self._strike(fault, observer.target if phase == "rebuild" else observer.source)
        return True

    def strike_soon(self, phase: str, fault: str, longest: float, most_writes: int = 6,
                    link: Optional[Proxy] = None) -> None:
        """For a phase that has just begun. The link is the source's, if none is given."""
        if fault != "kill at write":
            time.sleep(longest * self.jitter.random() ** 2)
        self._tally.faults[phase, fault] += 1
        self._strike(fault, link or self._observer.source, most_writes)

    @contextmanager
    def cutting_power(self) -> Iterator[None]:
        """For "power cut" alone, since another kill can fall between a change and its record."""
        def watch() -> None:
            self._disk = Disk(self._ziptail, self._ziptail.store, self._seed)

        def stop_watching() -> None:
            assert self._disk is not None
            self._disk.close()
            self._disk = None

        self.restart(watch)
        yield
        self.restart(stop_watching)

    def shorten_pause(self) -> None:
        """Each lost link doubles the daemon's pause before it reconnects."""
        if self._link_faults >= 2:
            self.restart()

    def restart(self, meanwhile: Callable[[], None] = lambda: None,
                end: Optional[Callable[[], None]] = None) -> None:
        (end or self._ziptail.kill)()
        self._cut(self._observer.source)
        self._cut(self._observer.target)
        self._link_faults = 0
        if self._disk:
            self._disk.cut()
        meanwhile()
        self._ziptail.start(wait=False)

    def wait(self, condition: Callable[[], object], what: str) -> object:
        """Polls fast enough to see a phase of a few milliseconds."""
        def attempt() -> object:
            if not (result := condition()):
                self._check_health()
                assert self._ziptail.running, f"the daemon ended by itself, before {what}"
            return result

        return wait_until(attempt, what, longest_pause=0.003)

    def _strike(self, fault: str, link: Proxy, most_writes: int = 6) -> None:
        ziptail, observer = self._ziptail, self._observer
        if fault in ("kill", "stop", "power cut"):
            self.restart(end=ziptail.stop if fault == "stop" else ziptail.kill)
        elif fault == "kill at write":
            self.restart(end=partial(ziptail.kill_at_write, self.jitter.randint(1, most_writes)))
        elif fault == "stall":
            link.stall()
            time.sleep(self.jitter.uniform(0.05, 0.4))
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
                self.jitter.choice([ziptail.server.kill, ziptail.server.stop])()
                observer.forget_source()
                ziptail.server.start()
        else:
            self.jitter.choice([ziptail.target_server.kill, ziptail.target_server.stop])()
            observer.forget_target()
            ziptail.target_server.start()

    def _cut(self, link: Proxy) -> None:
        link.cut()
        if link is self._observer.source:
            self._link_faults += 1
            self._observer.forget_source()
        else:
            self._observer.forget_target()
