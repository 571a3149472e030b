"""A TSV export beside the client's printing of the source table, which it must equal."""

import subprocess
from pathlib import Path

import workloads
from harness.product import Ziptail
from measure import Cost, Report, timed


def measure_tsv(report: Report, ziptail: Ziptail, name: str, tsv: Path, *options: str) -> None:
    printed, cut = ziptail.folder / "printed", ziptail.folder / "cut"

    def print_source() -> Cost:
        return timed(workloads.print_table(ziptail), stdout=printed)

    def export() -> Cost:
        cost = timed(ziptail.command("export", "--format", "tsv", *options), stdout=tsv)
        with cut.open("wb") as out:
            subprocess.run(["cut", "-f1-7", tsv], stdout=out, check=True)
        subprocess.run(["cmp", printed, cut], check=True)
        cut.unlink()
        return cost

    print_source()
    report.measure(name, export, print_source)
    printed.unlink()
