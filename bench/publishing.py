"""The first load, and from the store to tables and files."""

import filecmp
import itertools
import shutil
import subprocess
from pathlib import Path
from typing import Optional

import workloads
from harness.product import Ziptail
from harness.server import WRITER, Server
from measure import Cost, Report, timed
from workloads import COLUMNS

INSERT_ROWS = 10_000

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


def assert_published(ziptail: Ziptail, table: str = "dim_mall_user_zip") -> None:
    digest = f"SELECT COUNT(*), BIT_XOR(CRC32(CONCAT_WS('|', {COLUMNS}))) FROM"
    assert (ziptail.target.sql(f"{digest} {table} WHERE end_date = '9999-12-31'")
            == ziptail.sql(f"{digest} mall_user"))


def measure_load(report: Report, ziptail: Ziptail) -> None:
    def load() -> Cost:
        shutil.rmtree(ziptail.store, ignore_errors=True)
        return timed(ziptail.command("run", "--once"))

    report.measure("first load", load, lambda: timed(workloads.print_table(ziptail)))
    workloads.verify(ziptail)


def measure_file(report: Report, ziptail: Ziptail, tsv: Path) -> None:
    printed, cut = ziptail.folder / "printed", ziptail.folder / "cut"
    report.measure("export --format tsv",
                   lambda: timed(ziptail.command("export", "--format", "tsv"), stdout=tsv),
                   lambda: timed(workloads.print_table(ziptail), stdout=printed))
    timed(workloads.print_table(ziptail), stdout=printed)
    with cut.open("wb") as out:
        subprocess.run(["cut", "-f1-7", tsv], stdout=out, check=True)
    assert filecmp.cmp(printed, cut, shallow=False)
    printed.unlink()
    cut.unlink()


def write_inserts(tsv: Path, script: Path) -> None:
    with tsv.open() as lines, script.open("w") as out:
        while batch := list(itertools.islice(lines, INSERT_ROWS)):
            values = ",".join("('" + line[:-1].replace("\t", "','") + "')" for line in batch)
            out.write(f"INSERT INTO copy VALUES {values};\n")


def measure_rebuild(report: Report, ziptail: Ziptail, tsv: Path) -> None:
    script = ziptail.folder / "inserts.sql"
    zone = "--init-command=SET time_zone = '+08:00'"

    def rebuild() -> Cost:
        cost = timed(ziptail.command("export", "--full"))
        assert_published(ziptail)
        return cost

    def fill_copy(*arguments: str, stdin: Optional[Path] = None) -> Cost:
        ziptail.target.sql("CREATE TABLE copy LIKE dim_mall_user_zip")
        cost = in_target(ziptail, zone, *arguments, stdin=stdin)
        assert_published(ziptail, "copy")
        ziptail.target.sql("DROP TABLE copy")
        return cost

    report.measure("export --full", rebuild, lambda: fill_copy(
        "--execute", f"LOAD DATA LOCAL INFILE '{tsv}' INTO TABLE copy CHARACTER SET utf8mb4"))
    if report.has_baselines:
        write_inserts(tsv, script)
    ziptail.server.sql("SET GLOBAL local_infile = 0")
    report.measure("export --full, local_infile off", rebuild, lambda: fill_copy(stdin=script))
    ziptail.server.sql("SET GLOBAL local_infile = 1")


def measure_increment(report: Report, ziptail: Ziptail) -> None:
    share = report.rows // 100
    rounds = itertools.count()
    source = f"{ziptail.database}.mall_user"
    if report.has_baselines:
        ziptail.target.sql("CREATE TABLE nightly (PRIMARY KEY (uid, start_date)) "
                           "SELECT * FROM dim_mall_user_zip")

    def increment() -> Cost:
        target = ziptail.config.pop("target")
        workloads.update(ziptail, report.rows, next(rounds) * share, share)
        ziptail.once()
        ziptail.config["target"] = target
        cost = timed(ziptail.command("export"))
        assert_published(ziptail)
        return cost

    def rewrite() -> Cost:
        ziptail.target.sql(f"""
            CREATE TABLE changed (PRIMARY KEY (uid)) SELECT s.* FROM {source} s
            JOIN nightly z ON z.uid = s.uid AND z.end_date = '9999-12-31'
            WHERE z.remark <> s.remark""")
        cost = in_target(ziptail, "--execute", NIGHTLY_REWRITE)
        assert_published(ziptail, "nightly")
        ziptail.target.sql("DROP TABLE changed, last_night")
        return cost

    report.measure("export after 1% changed", increment, rewrite)


def measure_small_jobs(report: Report, ziptail: Ziptail) -> None:
    history = ziptail.folder / "history"

    def quickest_of_five(name: str, *arguments: str) -> Cost:
        return min(timed(ziptail.command(name, *arguments), stdout=history) for _ in range(5))

    report.measure("export with no change", lambda: quickest_of_five("export"))
    report.measure("history of one key", lambda: quickest_of_five("history", "1"))
    assert "loginName1" in history.read_text()


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    tsv = folder / "rows.tsv"
    workloads.insert(ziptail, 0, report.rows)
    measure_load(report, ziptail)
    measure_file(report, ziptail, tsv)
    ziptail.publish_to(server)
    measure_rebuild(report, ziptail, tsv)
    measure_increment(report, ziptail)
    measure_small_jobs(report, ziptail)
    ziptail.drop_databases()
