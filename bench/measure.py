"""Timing whole processes, and collecting the figures."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, NamedTuple, Optional, Sequence

from harness.product import Word, Ziptail


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    log: str = ""
    cpu_seconds: float = 0


def timed(command: Sequence[Word], stdin: Optional[Path] = None,
          stdout: Optional[Path] = None) -> Cost:
    """Runs a command to its end, which must be a success."""
    with tempfile.NamedTemporaryFile("r") as peak, open(stdin or "/dev/null", "rb") as source, \
            open(stdout or "/dev/null", "wb") as sink:
        started = time.perf_counter()
        # A child of ours would start its peak from our own size.
        done = subprocess.run(["time", "-f", "%M %U %S", "-o", peak.name, *map(str, command)],
                              stdin=source, stdout=sink, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - started
        log = done.stderr.decode(errors="replace")
        assert done.returncode == 0, f"{command}: {log}"
        kilobytes, user, system = map(float, peak.read().split())
        return Cost(seconds, kilobytes / 1024, log, user + system)


def peak_megabytes(ziptail: Ziptail) -> float:
    """Of its running daemon."""
    assert ziptail.daemon is not None
    peak, = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{ziptail.daemon.pid}/status").read_text())
    return int(peak) / 1024


class Figure(NamedTuple):
    ours: Cost
    baseline: Optional[float]


@dataclass
class Report:
    """The figures for one number of rows."""
    rows: int
    runs: int
    has_baselines: bool
    figures: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def measure(self, name: str, ours: Callable[[], Cost],
                baseline: Optional[Callable[[], Cost]] = None) -> Figure:
        """The two take turns. Keeps the median times, and our highest peak."""
        print(f"{name}, {self.rows:,} rows: ", end="", file=sys.stderr, flush=True)
        costs, baselines = [], []
        for _ in range(self.runs):
            costs.append(ours())
            if baseline and self.has_baselines:
                baselines.append(baseline().seconds)
        figure = self.figures[name] = Figure(
            Cost(statistics.median(cost.seconds for cost in costs),
                 max(cost.megabytes for cost in costs)),
            statistics.median(baselines) if baselines else None)
        print(f"{figure.ours.seconds:.3f} s, {figure.ours.megabytes:.0f} MB", file=sys.stderr)
        return figure
