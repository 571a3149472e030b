"""`as-of` on the same rows, with a short history and with ten times the days."""

from datetime import date, timedelta
from pathlib import Path

import workloads
from harness.product import Ziptail
from harness.server import Server
from measure import Cost, Report, timed

DAYS = 30
BUSY_KEYS = 100
BUSY_CHANGES = 10


def day_text(number: int) -> str:
    return (date.fromisoformat(workloads.LOAD_DAY) + timedelta(number)).isoformat()


def play_day(ziptail: Ziptail, number: int) -> None:
    """A tenth of the keys change, and a few change again and again."""
    changes = [f"uid % 10 = {number % 10}", *[f"uid <= {BUSY_KEYS}"] * BUSY_CHANGES]
    for minute, rows in enumerate(changes):
        ziptail.commit(f"UPDATE mall_user SET remark = LEFT(MD5(CONCAT_WS(' ', uid, {number}, "
                       f"{minute})), 8) WHERE {rows}", at=f"{day_text(number)} 12:{minute:02}")


def measure_day(report: Report, ziptail: Ziptail, number: int, days: int, expected: bytes) -> None:
    out = ziptail.folder / "as-of"
    costs = []

    def as_of() -> Cost:
        costs.append(timed(ziptail.command("as-of", "--format", "tsv", day_text(number)),
                           stdout=out))
        assert out.read_bytes() == expected
        return costs[-1]

    name = f"as-of day {number} of {days}"
    report.measure(name, as_of)
    report.notes.append(f"{name}: {costs[0].cpu_seconds:.2f} s of CPU at first, and "
                        f"{costs[-1].cpu_seconds:.2f} s at last")


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    workloads.insert(ziptail, 0, report.rows // 10)
    timed(ziptail.command("run", "--once"))
    printed = {}
    for number in range(1, 10 * DAYS + 1):
        play_day(ziptail, number)
        if number in (DAYS, 10 * DAYS):
            timed(ziptail.command("run", "--once"))
            timed(workloads.print_table(ziptail), stdout=folder / "printed")
            printed[number] = (folder / "printed").read_bytes()
            for day, expected in printed.items():
                measure_day(report, ziptail, day, number, expected)
    ziptail.drop_databases()
