"""Plays rounds of faults until there have been enough, and prints how many hit each phase."""

import argparse
import itertools
import shutil
import signal
import sys
import tempfile
import time
import traceback
from contextlib import closing
from pathlib import Path

from harness.erasing import Erasures
from harness.faults import ERASURE, Round, Tally
from harness.product import Ziptail
from harness.server import Server

# Source and target. A round's number picks its pair.
PAIRS = [("8.4", "8.0"), ("mariadb", "5.7"), ("5.7-nogtid", "mariadb"), ("9.6", "8.4"),
         ("8.0-nogtid", "9.6")]
FAULTS_PER_SCENE = 7
POWER_CUTS_PER_SCENE = 2
SILENCE_EVERY = 3


def play(seed: int, tally: Tally, folder: Path) -> None:
    source_kind, target_kind = PAIRS[seed % len(PAIRS)]
    print(f"seed {seed}: {source_kind} to {target_kind}", end="", flush=True)
    started = time.monotonic()
    dear = ["source restart", "target restart"] * 2 + ["silence"] * (seed % SILENCE_EVERY == 2)
    with Server(source_kind) as source, Server(target_kind) as target:
        with closing(Ziptail(source, folder)) as ziptail:
            ziptail.publish_to(target)
            Round(ziptail, str(seed), tally).play(FAULTS_PER_SCENE, dear, POWER_CUTS_PER_SCENE)
        for with_daemon in False, True:
            with closing(Ziptail(source, folder / f"erasures-{with_daemon}")) as ziptail:
                ziptail.publish_to(target)
                erasures = Erasures(ziptail, str(seed))
                erasures.play(FAULTS_PER_SCENE, with_daemon)
                tally.faults.update({(ERASURE, fault): count
                                     for fault, count in erasures.faults.items()})
    print(f", {time.monotonic() - started:.0f} s; {tally.faults.total()} faults so far", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--faults", type=int, default=1000, help="at least so many (1000)")
    parser.add_argument("--seed", type=int, default=0, help="of the first round (0)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    tally = Tally()
    seeds = itertools.count(options.seed)
    status = 0
    while status == 0 and tally.faults.total() < options.faults:
        folder = Path(tempfile.mkdtemp(prefix="ziptail-soak-"))
        try:
            play(next(seeds), tally, folder)
            shutil.rmtree(folder)
        except AssertionError:
            print(f"\n{traceback.format_exc()}The store and the daemon's log are in {folder}")
            status = 1
    print(tally.table())
    print(", ".join(f"{count} {what}" for what, count in tally.checked.items()))
    return status


if __name__ == "__main__":
    sys.exit(main())
