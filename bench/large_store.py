"""A store ten times as large as the 128 MB that ziptail may take."""

import shutil
from pathlib import Path

import workloads
from catch_up import size_of
from harness.server import Server
from measure import Cost, Report, timed
from workloads import STRIDE, TRANSACTION_ROWS

ROW_BYTES = 1024


def run(report: Report, server: Server, folder: Path) -> None:
    """Random bytes do not compress. A quarter of the rows then change, in scattered order."""
    ziptail = workloads.new_shop(server, folder)
    rows = report.rows * 11 // 10
    ziptail.sql(f"CREATE TABLE large (id INT PRIMARY KEY, bytes VARBINARY({ROW_BYTES}))")
    ziptail.config["tables"].clear()
    ziptail.map("large")
    ziptail.once()
    before = shutil.copytree(ziptail.store, folder / "before")
    for first in range(0, rows, TRANSACTION_ROWS):
        ziptail.sql(f"INSERT INTO large SELECT n + {first}, RANDOM_BYTES({ROW_BYTES}) FROM numbers "
                    f"WHERE n + {first} < {rows}")
    for first in range(0, rows // 4, TRANSACTION_ROWS):
        ziptail.sql(f"UPDATE numbers STRAIGHT_JOIN large ON id = (n + {first}) * {STRIDE} % {rows} "
                    f"SET bytes = RANDOM_BYTES({ROW_BYTES}) WHERE n + {first} < {rows // 4}")

    def catch_up() -> Cost:
        shutil.rmtree(ziptail.store)
        shutil.copytree(before, ziptail.store)
        return timed(ziptail.command("run", "--once"))

    def measure(name: str, *arguments: str) -> None:
        report.measure(f"large store: {name}", lambda: timed(ziptail.command(*arguments)))

    report.measure("large store: catch-up", catch_up)
    report.notes.append(f"the large store has {size_of(ziptail.store) / 2 ** 20:,.0f} MB")
    workloads.assert_stored(ziptail)
    measure("export --format tsv", "export", "--format", "tsv")
    measure("export --format parquet", "export", "--format", "parquet", "--output", "/dev/null")
    measure("history of one key", "history", "1")
    measure("verify", "verify")
    ziptail.drop_databases()
