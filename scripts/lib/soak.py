"""Plays rounds of faults until there have been enough, and prints how many hit each phase."""

import argparse
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from contextlib import closing, contextmanager
from multiprocessing.connection import wait
from pathlib import Path
from typing import Iterator, Optional

from harness.cascading import Cascades
from harness.erasing import Erasures
from harness.faults import ERASURE, Tally
from harness.migrating import Migrations
from harness.product import Ziptail
from harness.scenes import Phases
from harness.server import Server
from harness.sharding import Shards
from harness.stage import Stage

# Source and target. A round's number picks its pair.
PAIRS = [("8.4", "8.0"), ("mariadb", "5.7"), ("5.7-nogtid", "mariadb"), ("9.6", "8.4"),
         ("8.0-nogtid", "9.6")]
SPECIAL_PLAYS: list[type[Stage]] = [Migrations, Cascades, Shards]
RESTARTS = ["source restart", "target restart"]
SILENCE_EVERY = 3
# About so many. It tells how many rounds to begin.
FAULTS_PER_ROUND = 240


def play(seed: int, folder: Path) -> Tally:
    source_kind, target_kind = PAIRS[seed % len(PAIRS)]
    tally = Tally()
    with Server(source_kind) as source, Server(target_kind) as target:
        @contextmanager
        def new_ziptail(name: str) -> Iterator[Ziptail]:
            with closing(Ziptail(source, folder / name)) as ziptail:
                ziptail.publish_to(target)
                yield ziptail
            ziptail.drop_databases()
            shutil.rmtree(ziptail.folder)

        with new_ziptail("phases") as ziptail:
            dear = RESTARTS * 2 + ["silence"] * (seed % SILENCE_EVERY == 2)
            Phases(ziptail, str(seed), tally).play(8, dear, power_cuts=2)
        for turn, kind in enumerate(SPECIAL_PLAYS, seed):
            with new_ziptail(kind.__name__.lower()) as ziptail:
                kind(ziptail, str(seed), tally).play(10, [RESTARTS[turn % 2]], power_cuts=3)
        for with_daemon in False, True:
            with new_ziptail("erasures") as ziptail:
                erasures = Erasures(ziptail, str(seed))
                erasures.play(7, with_daemon)
                tally.faults.update({(ERASURE, fault): count
                                     for fault, count in erasures.faults.items()})
    return tally


class Round:
    """Plays in a process of its own, since its threads keep one interpreter busy."""

    def __init__(self, seed: int):
        self._seed, self._started = seed, time.monotonic()
        self._folder = Path(tempfile.mkdtemp(prefix=f"ziptail-soak-{seed}-"))
        self._outcome, self._report = multiprocessing.Pipe(duplex=False)
        self._process = multiprocessing.get_context("fork").Process(target=self._play)
        self._process.start()
        self._report.close()

    def fileno(self) -> int:
        return self._outcome.fileno()

    def finish(self) -> Optional[Tally]:
        """Prints how it went. None if it failed, and then its folder stays."""
        try:
            outcome = self._outcome.recv()
        except EOFError:
            outcome = "its process died\n"
        self._process.join()
        title = (f"seed {self._seed}, {' to '.join(PAIRS[self._seed % len(PAIRS)])}, "
                 f"{time.monotonic() - self._started:.0f} s")
        if not isinstance(outcome, Tally):
            print(f"{title}: FAILED\n{outcome}The store and the daemon's log are in {self._folder}")
            return None
        print(f"{title}: {outcome.faults.total()} faults")
        self._folder.rmdir()
        return outcome

    def call_off(self) -> None:
        self._process.terminate()
        self._process.join()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _play(self) -> None:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C comes by way of call_off
        try:
            self._report.send(play(self._seed, self._folder))
        except Exception:
            self._report.send(traceback.format_exc())
        except KeyboardInterrupt:
            pass


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--faults", type=int, default=1000, help="at least so many (1000)")
    parser.add_argument("--seed", type=int, default=0, help="of the first round (0)")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)) + 1,
                        help="rounds at a time (one more than there are cores)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    tally, started = Tally(), time.monotonic()
    running: list[Round] = []
    passed = failed = 0
    try:
        while True:
            while len(running) < options.jobs and (
                    tally.faults.total() + (len(running) + failed) * FAULTS_PER_ROUND
                    < options.faults):
                running.append(Round(options.seed + passed + failed + len(running)))
            if not running:
                break
            ready = wait([each.fileno() for each in running])
            ended = next(each for each in running if each.fileno() in ready)
            if outcome := ended.finish():
                tally.add(outcome)
                passed += 1
            else:
                failed += 1
            running.remove(ended)
            sys.stdout.flush()
    except KeyboardInterrupt:
        for each in running:
            each.call_off()
    print(tally.table())
    print(f"{passed} rounds passed, {failed} failed and {len(running)} were called off, in "
          f"{time.monotonic() - started:.0f} s. Only the first count:",
          ", ".join(f"{count} {what}" for what, count in tally.checked.items()))
    return 1 if failed or running else 0


if __name__ == "__main__":
    sys.exit(main())
