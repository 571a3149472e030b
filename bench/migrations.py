"""What an instant ADD COLUMN costs. The number of rows asked for plays no part."""

from datetime import date, timedelta
from pathlib import Path

import workloads
from harness.product import Ziptail
from harness.server import Server
from measure import Cost, Report, timed


def count_rows(server: Server) -> list[int]:
    """Those that InnoDB has read and written outside its dictionary, ziptail_state's included."""
    status = {name: value for name, value in server.sql("SHOW GLOBAL STATUS LIKE 'Innodb_rows_%'")}
    return [int(status["Innodb_rows_read"]),
            int(status["Innodb_rows_inserted"]) + int(status["Innodb_rows_updated"])]


def measure_addition(report: Report, ziptail: Ziptail, name: str) -> None:
    counts: list[list[int]] = []

    def add_column() -> Cost:
        ziptail.sql(f"ALTER TABLE mall_user ADD added{len(counts)} INT")
        before = count_rows(ziptail.server)
        cost = timed(ziptail.command("run", "--once"))
        counts.append([b - a for a, b in zip(before, count_rows(ziptail.server))])
        return cost

    ziptail.publish_to(ziptail.server)
    timed(ziptail.command("run", "--once"))
    report.measure(name, add_column)
    read, written = map(max, zip(*counts))
    report.notes.append(f"{name}: the server read {read:,} rows and wrote {written:,}")
    ziptail.run("verify", timeout=600)
    ziptail.drop_databases()


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder / "large")
    workloads.insert(ziptail, 0, 500_000)
    measure_addition(report, ziptail, "ADD COLUMN on 500,000 rows")

    ziptail = workloads.new_shop(server, folder / "old")
    workloads.insert(ziptail, 0, 2000)
    ziptail.once()
    for number in range(1, 401):
        day = date.fromisoformat(workloads.LOAD_DAY) + timedelta(number)
        ziptail.commit(f"UPDATE mall_user SET remark = '{day}' WHERE uid % 20 = {number % 20}",
                       at=f"{day} 12:00")
    measure_addition(report, ziptail, "ADD COLUMN on 2,000 rows with 400 days")
