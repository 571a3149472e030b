"""Parquet beside DuckDB's conversion of our TSV, and its memory on a wide table with many days."""

from datetime import date, timedelta
from pathlib import Path

import workloads
from harness.product import Ziptail
from harness.server import Server
from harness.warehouse import DUCKDB, duckdb
from measure import Cost, Report, timed

# The types that are quickest for DuckDB. Ours has a DECIMAL(20,0) for uid.
TYPES = {"uid": "UBIGINT", "login_name": "VARCHAR", "nick_name": "VARCHAR", "remark": "VARCHAR",
         "create_time": "TIMESTAMP", "update_time": "TIMESTAMP", "is_del": "INTEGER",
         "start_date": "DATE", "end_date": "DATE"}
WIDE_COLUMNS = 200
WIDE_DAYS = 400


def digest(path: Path, zone_hours: int) -> object:
    times = (f"epoch_us({name}) + {zone_hours * 3600_000_000}"
             for name in ("create_time", "update_time"))
    others = (name for name, kind in TYPES.items() if kind != "TIMESTAMP")
    return duckdb(f"SELECT COUNT(*), BIT_XOR(hash(CONCAT_WS('|', {', '.join([*others, *times])}))) "
                  f"FROM '{path}'")


def measure_file(report: Report, ziptail: Ziptail) -> None:
    tsv, ours, theirs = (ziptail.folder / name for name in ("t.tsv", "t.parquet", "duck.parquet"))
    workloads.insert(ziptail, 0, report.rows)
    timed(ziptail.command("run", "--once"))
    timed(ziptail.command("export", "--format", "tsv", "--output", tsv))

    def convert() -> Cost:
        return timed([*DUCKDB, "-c", f"""
            COPY (FROM read_csv('{tsv}', columns = {TYPES}, delim = '\t', header = false,
                                quote = '', nullstr = '\\N', auto_detect = false))
            TO '{theirs}' (FORMAT parquet, COMPRESSION zstd)"""])

    figure = report.measure("export --format parquet", lambda: timed(
        ziptail.command("export", "--format", "parquet", "--output", ours)), convert)
    # The run on ten times the rows has no baselines, and this one is wanted there too.
    seconds = figure.baseline or min(convert().seconds for _ in range(report.runs))
    assert digest(ours, 8) == digest(theirs, 0)
    size, their_size = ours.stat().st_size, theirs.stat().st_size
    report.notes.append(
        f"Parquet of {report.rows:,} rows: {figure.ours.seconds:.2f} s, DuckDB {seconds:.2f} s; "
        f"a file of {size / 2 ** 20:.1f} MB, {size / their_size:.2f} of DuckDB's")


def measure_wide_folder(report: Report, ziptail: Ziptail) -> None:
    """Rows of 6 KB. Half stay open, and the rest end on one of the days, most on the last."""
    count = min(report.rows // 20, 5 * workloads.TRANSACTION_ROWS)
    columns = range(WIDE_COLUMNS)
    ziptail.sql(f"CREATE TABLE wide (id INT PRIMARY KEY, "
                f"{', '.join(f'c{number} BINARY(32)' for number in columns)})")
    for first in range(0, count, workloads.TRANSACTION_ROWS):
        ziptail.sql(f"INSERT INTO wide SELECT n + {first}, "
                    f"{', '.join('RANDOM_BYTES(32)' for _ in columns)} "
                    f"FROM numbers WHERE n + {first} < {count}")
    ziptail.map("wide", first_load={"day": workloads.LOAD_DAY})
    timed(ziptail.command("run", "--once"))
    for number in range(1, WIDE_DAYS + 1):
        day = date.fromisoformat(workloads.LOAD_DAY) + timedelta(days=number)
        ids = range(2 * number, count, 3 * WIDE_DAYS) if number < WIDE_DAYS else range(0, count, 2)
        ziptail.commit(f"DELETE FROM wide WHERE id IN ({', '.join(map(str, [-1, *ids]))})",
                       at=day.isoformat())
    timed(ziptail.command("run", "--once"))
    lake = ziptail.folder / "lake"
    report.measure(f"the same, {WIDE_COLUMNS} columns in {WIDE_DAYS} partitions", lambda: timed(
        ziptail.command("export", "--table", "wide", "--format", "parquet", "--partitioned",
                        "--output", lake)))
    assert duckdb(f"SELECT COUNT(DISTINCT id) FROM '{lake}/*/*.parquet'") == [(count,)]


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    measure_file(report, ziptail)
    if report.has_baselines:
        measure_wide_folder(report, ziptail)
    ziptail.drop_databases()
