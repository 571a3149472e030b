"""The first load, and from the store to tables and files."""

import itertools
import re
import shutil
from datetime import date, timedelta
from pathlib import Path
from typing import Optional

import workloads
from harness.product import Ziptail
from harness.server import WRITER, Server
from measure import Cost, Report, timed
from text_files import measure_tsv
from workloads import COLUMNS

INSERT_ROWS = 10_000
EXPIRED_DAYS = 40

# The usual recipe: close the changed rows, add the new ones, and swap the table.
NIGHTLY_REWRITE = f"""
    CREATE TABLE next LIKE nightly;
    INSERT INTO next
      SELECT {', '.join(f'z.{column}' for column in COLUMNS.split(', '))}, z.start_date,
             IF(c.uid IS NOT NULL AND z.end_date = '9999-12-31', CURDATE(), z.end_date)
      FROM nightly z LEFT JOIN changed c ON c.uid = z.uid
      UNION ALL SELECT {COLUMNS}, CURDATE(), '9999-12-31' FROM changed;
    RENAME TABLE nightly TO last_night, next TO nightly"""


def in_target(ziptail: Ziptail, *arguments: str, stdin: Optional[Path] = None) -> Cost:
    return timed(workloads.client(
        ziptail.server, "mysql", "--local-infile", "--default-character-set=utf8mb4",
        ziptail.target_database, *arguments, account=WRITER), stdin=stdin)


def assert_published(ziptail: Ziptail, table: str = "dim_mall_user_zip_all", changed: int = 0,
                     expired: int = 0) -> None:
    """`changed` rows have had a new version since the first load."""
    digest = f"COUNT(*), SUM(CRC32(CONCAT_WS('|', {COLUMNS})))"
    (*source, total), = ziptail.sql(f"SELECT {digest}, COUNT(*) FROM mall_user")
    published = ziptail.target.sql(f"""
        SELECT {digest}, SUM(start_date = '{workloads.LOAD_DAY}') FROM {table}
        WHERE end_date = '9999-12-31'""")
    assert published == [(*source, total - changed)]
    assert ziptail.target.value(f"SELECT COUNT(*) FROM {table}") == total + changed + expired


def measure_load(report: Report, ziptail: Ziptail) -> None:
    def load() -> Cost:
        shutil.rmtree(ziptail.store, ignore_errors=True)
        cost = timed(ziptail.command("run", "--once"))
        workloads.assert_stored(ziptail)
        return cost

    report.measure("first load", load, lambda: timed(workloads.print_table(ziptail)))


def write_inserts(tsv: Path, script: Path) -> None:
    with tsv.open() as lines, script.open("w") as out:
        while batch := list(itertools.islice(lines, INSERT_ROWS)):
            values = ",".join("('" + line[:-1].replace("\t", "','") + "')" for line in batch)
            out.write(f"INSERT INTO copy VALUES {values};\n")


def add_expired_days(ziptail: Ziptail) -> None:
    """Each has one row, which lived for a day."""
    target = ziptail.config.pop("target")
    day = date.fromisoformat(workloads.LOAD_DAY)
    for _ in range(EXPIRED_DAYS):
        for statement in ("INSERT INTO mall_user (uid, login_name) VALUES (1 << 40, 'brief')",
                          "DELETE FROM mall_user WHERE uid = 1 << 40"):
            day += timedelta(days=1)
            ziptail.commit(statement, at=day.isoformat())
    ziptail.once()
    ziptail.config["target"] = target


def measure_rebuild(report: Report, ziptail: Ziptail, tsv: Path) -> None:
    script = ziptail.folder / "inserts.sql"
    zone = "--init-command=SET time_zone = '+08:00'"

    def rebuild(expired: int = 0) -> Cost:
        cost = timed(ziptail.command("export", "--full"))
        assert f"rebuilt dim_mall_user_zip: {report.rows + expired} rows" in cost.log
        assert_published(ziptail, expired=expired)
        return cost

    def fill_copy(*arguments: str, stdin: Optional[Path] = None) -> Cost:
        ziptail.target.sql("CREATE TABLE copy LIKE dim_mall_user_zip")
        cost = in_target(ziptail, zone, *arguments, stdin=stdin)
        assert_published(ziptail, "copy")
        ziptail.target.sql("DROP TABLE copy")
        return cost

    def load_data() -> Cost:
        return fill_copy(
            "--execute", f"LOAD DATA LOCAL INFILE '{tsv}' INTO TABLE copy CHARACTER SET utf8mb4")

    report.measure("export --full", rebuild, load_data)
    if report.has_baselines:
        write_inserts(tsv, script)
    ziptail.server.sql("SET GLOBAL local_infile = 0")
    report.measure("export --full, local_infile off", rebuild, lambda: fill_copy(stdin=script))
    ziptail.server.sql("SET GLOBAL local_infile = 1")
    add_expired_days(ziptail)
    if report.has_baselines:
        report.measure(f"export --full, {EXPIRED_DAYS} expired tables",
                       lambda: rebuild(EXPIRED_DAYS), load_data)
    else:
        timed(ziptail.command("export"))


def measure_increment(report: Report, ziptail: Ziptail) -> None:
    share = report.rows // 100
    changed = 0
    source = f"{ziptail.database}.mall_user"
    if report.has_baselines:
        ziptail.target.sql("CREATE TABLE nightly (PRIMARY KEY (uid, start_date)) "
                           "SELECT * FROM dim_mall_user_zip")

    def increment() -> Cost:
        nonlocal changed
        target = ziptail.config.pop("target")
        workloads.update(ziptail, report.rows, changed, share)
        changed += share
        ziptail.once()
        ziptail.config["target"] = target
        cost = timed(ziptail.command("export"))
        assert f"{2 * share} rows written, {share} removed" in cost.log
        assert_published(ziptail, changed=changed, expired=EXPIRED_DAYS)
        return cost

    def rewrite() -> Cost:
        ziptail.target.sql(f"""
            CREATE TABLE changed (PRIMARY KEY (uid)) SELECT s.* FROM {source} s
            JOIN nightly z ON z.uid = s.uid AND z.end_date = '9999-12-31'
            WHERE z.remark <> s.remark""")
        cost = in_target(ziptail, "--execute", NIGHTLY_REWRITE)
        assert_published(ziptail, "nightly", changed)
        ziptail.target.sql("DROP TABLE changed, last_night")
        return cost

    report.measure("export after 1% changed", increment, rewrite)


def measure_small_jobs(report: Report, ziptail: Ziptail) -> None:
    history = ziptail.folder / "history"

    def quickest_of_five(name: str, *arguments: str) -> Cost:
        return min(timed(ziptail.command(name, *arguments), stdout=history) for _ in range(5))

    report.measure("export with no change", lambda: quickest_of_five("export"))
    ziptail.run("verify", timeout=3600)
    report.measure("history of one key", lambda: quickest_of_five("history", "1"))
    assert re.search(r"\bloginName1\b", history.read_text())


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    tsv = folder / "rows.tsv"
    workloads.insert(ziptail, 0, report.rows)
    measure_load(report, ziptail)
    measure_tsv(report, ziptail, "export --format tsv", tsv)
    ziptail.publish_to(server)
    measure_rebuild(report, ziptail, tsv)
    measure_increment(report, ziptail)
    measure_small_jobs(report, ziptail)
    ziptail.drop_databases()
