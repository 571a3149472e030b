"""Runs the benchmarks, and prints their figures as a Markdown table."""

import argparse
import signal
import tempfile
from pathlib import Path
from typing import Optional

import as_of
import beside
import catch_up
import erasing
import large_store
import live
import long_chains
import migrations
import parquet
import publishing
import retention
import shards
import tables
import undoing
import workloads
from measure import Report

PARTS = {"catch-up": catch_up.run, "publishing": publishing.run, "live": live.run,
         "large-store": large_store.run,
         "tables": tables.run, "beside": beside.run, "long-chains": long_chains.run,
         "migrations": migrations.run, "retention": retention.run, "erasing": erasing.run,
         "parquet": parquet.run, "shards": shards.run, "undoing": undoing.run,
         "as-of": as_of.run}


def run(report: Report, parts: list[str]) -> Report:
    for part in parts:
        # Syncing would only slow down the writing of a backlog, which is not measured.
        server = workloads.new_server(syncs=part in ("publishing", "tables", "beside", "erasing"))
        with server, tempfile.TemporaryDirectory() as folder:
            PARTS[part](report, server, Path(folder))
    return report


def print_table(report: Report, scaled: Optional[Report]) -> None:
    print("| work | ziptail | baseline | speed | memory | ten times the rows: time, memory |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (ours, baseline) in report.figures.items():
        cells = [name, f"{ours.seconds:.3f} s", "", "", f"{ours.megabytes:.0f} MB", ""]
        if baseline:
            cells[2:4] = f"{baseline:.2f} s", f"{baseline / ours.seconds:.1f}×"
        if scaled and name in scaled.figures:
            large = scaled.figures[name].ours
            cells[5] = (f"{large.seconds / ours.seconds:.1f}×, "
                        f"{large.megabytes / ours.megabytes:.2f}×")
        print("| " + " | ".join(cells) + " |")
    print()
    for note in report.notes + (scaled.notes if scaled else []):
        print(f"- {note}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3, help="of which the median counts")
    parser.add_argument("--no-scale", action="store_true", help="skip ten times the rows")
    options = parser.parse_args()
    parts = options.parts or list(PARTS)
    if not PARTS.keys() >= set(parts) or options.rows < 10_000 or options.runs < 1:
        parser.error(f"give parts of {', '.join(PARTS)}, at least 10000 rows and one run")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    report = run(Report(options.rows, options.runs, has_baselines=True), parts)
    scaled = None if options.no_scale else run(
        Report(10 * options.rows, options.runs, has_baselines=False),
        [part for part in parts if part in ("catch-up", "publishing", "parquet")])
    print_table(report, scaled)


if __name__ == "__main__":
    main()
