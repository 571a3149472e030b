"""What all plays of faults share: a watched daemon, its books, and ways to get at a short phase.

The seed fixes the transactions, and the order and kinds of the faults, but not the timing.
"""

import random
import signal
import time
from abc import ABC, abstractmethod
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Callable, Iterable, Iterator, Optional

from harness.books import Book, Books, going_on
from harness.faults import CHEAP_FAULTS, Striker, Tally
from harness.phases import Observer
from harness.product import Ziptail

# Brings its phase about, and strikes these faults when the daemon is in it.
Scene = Callable[[list[str]], None]

# The main stream stands still for a catch-up's first leg, but only so long.
STANDSTILL = 0.25


class Stage(ABC):
    """`ziptail` is new, and publishes to another server than its source."""

    def __init__(self, ziptail: Ziptail, seed: str, tally: Tally):
        self._ziptail, self._seed, self._tally = ziptail, seed, tally
        self._random = random.Random(seed)

    def play(self, faults_per_scene: int, dear_faults: Iterable[str] = (),
             power_cuts: int = 0) -> None:
        """Each of `dear_faults` comes once, as the first of a scene. Some scenes come again, with
        `power_cuts` each. A failed check raises."""
        ziptail = self._ziptail
        with ExitStack() as stack:
            self._observer = Observer(ziptail, stack)
            self._books = Books(ziptail, self._seed, stack)
            self._striker = Striker(ziptail, self._observer, self._seed, self._tally,
                                    self._books.source_is_steady, self._books.check_threads)
            self._wait = self._striker.wait
            scenes, again, last = self._set_up()
            plans = [self._random.choices(list(CHEAP_FAULTS), list(CHEAP_FAULTS.values()),
                                          k=faults_per_scene) for _ in scenes + last]
            for fault in dear_faults:
                self._random.choice(plans).insert(0, fault)
            for scene in scenes:
                scene(plans.pop())
            if power_cuts:
                with self._striker.cutting_power():
                    for scene in again:
                        scene(["power cut"] * power_cuts)
            for scene in last:
                scene(plans.pop())
            self._books.stop_serving()
            self._wait(self._books.show_all, "the last commits")
            ziptail.stop()
            self._tally.checked.update(self._books.reckon())

    @abstractmethod
    def _set_up(self) -> tuple[list[Scene], list[Scene], list[Scene]]:
        """Opens books. Returns the scenes, those for power cuts, and any that must come last."""

    def _start_from_rest(self, book: Book) -> None:
        """A first load without faults, for which the book's teller pauses."""
        with book.busy.desk:
            self._ziptail.start(wait=False)
            self._wait(book.is_loaded, "the first load")
        self._wait(self._all_going_on(), "the first commits")
        self._books.note_load(book)

    def _check_now(self, book: Book) -> None:
        """Holds the target against the journal of a book's only teller, before a rebuild can mend
        what is wrong."""
        teller = book.busy
        # The view can show a rebuild's rows before the tables do, so wait for a further export.
        self._wait(going_on([book]), "an export")
        with teller.desk:
            teller.reconnect()
            teller.serve()
            self._wait(partial(book.shows, teller, teller.serial), "the last commit")
            self._books.assert_published(book)
        self._tally.checked["checks on the way"] += 1

    def _all_going_on(self) -> Callable[[], bool]:
        """As going_on, with no scan left to come: an XA commit can bring a new table one."""
        went_on = going_on(self._books.all)
        return lambda: went_on() and self._observer.tables_with("scan_pending") == set()

    def _await_stream(self) -> None:
        self._wait(partial(self._observer.is_in, "stream"), "the daemon to be up")

    def _close_gate(self) -> None:
        """Not during a login, whose test of the privileges would wait there too."""
        self._await_stream()
        self._observer.close_gate("workers")

    def _hang_up(self) -> None:
        """A reload, whose end is not waited for."""
        self._await_stream()
        self._ziptail.write_config()
        assert self._ziptail.daemon is not None
        self._ziptail.daemon.send_signal(signal.SIGHUP)

    @contextmanager
    def _ambush(self, phase: str, fault: str, book: Book) -> Iterator[None]:
        """Keeps what is done inside from the daemon, with the book's next commits, and strikes as
        they arrive."""
        self._striker.shorten_pause()
        self._wait(partial(self._observer.is_in, "live"), "the daemon to catch up")
        self._observer.source.stall()
        yield
        goal = book.busy.serial + 2
        self._wait(lambda: book.busy.serial >= goal, "the next commits")
        self._observer.source.resume()
        self._striker.strike_soon(phase, fault, 0.015, most_writes=3)

    def _waylay(self, phase: str, left: list[str],
                is_over: Callable[[], bool] = lambda: False) -> None:
        """Strikes at some of the target's steps through the closed gate, until they are over or no
        fault is left."""
        observer = self._observer
        while left and self._wait(lambda: "step" if observer.next_step() else is_over(),
                                  f"a step of the {phase}") == "step":
            observer.let_pass()
            if self._striker.jitter.random() < 0.25:
                self._striker.strike_soon(phase, left.pop(0), 0.005, most_writes=1,
                                          link=observer.target)
        observer.open_gate()

    def _escort(self, survey: str, faults: list[str], counts_as: Optional[str] = None) -> None:
        """Strikes at a table's steps through the closed gate: its survey, catch-up and rejoining.

        Once it has rejoined, the faults that are left are dropped.
        """
        observer, striker, is_over = self._observer, self._striker, self._all_going_on()
        third = max(len(faults) // 3, 1)
        struck: Counter[str] = Counter()
        while struck.total() < len(faults):
            striker.shorten_pause()
            self._wait(lambda: observer.next_step() or is_over(), f"a step after the {survey}")
            step = observer.next_step()
            if not step:
                break
            phase = None
            if not step.is_catch_up:
                # Any step of it may be hit, and the first always is.
                if struck[survey] < third and (not struck or striker.jitter.random() < 0.4):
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
                striker.strike_soon(counts_as or phase, faults[struck.total()], 0.01, most_writes=3)
                struck[phase] += 1
        observer.open_gate()
        self._wait(is_over, f"the {survey} to end")
