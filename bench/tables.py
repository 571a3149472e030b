"""Many tables, and a burst of changes to one. The number of rows asked for plays no part."""

import os
import shutil
import statistics
import time
from pathlib import Path
from typing import Callable

import workloads
from harness.product import Ziptail
from harness.server import Server
from measure import Cost, Report, peak_megabytes, timed

ROWS = 100
IDLE_ROUNDS = 10
BURST_ROWS = 11_000  # of 5 KB
TIMEOUT = 1800


def new_tables(server: Server, folder: Path, count: int) -> Ziptail:
    ziptail = workloads.new_shop(server, folder)
    workloads.insert(ziptail, 0, ROWS)
    ziptail.config["tables"].clear()
    for number in range(count):
        ziptail.sql(f"CREATE TABLE t{number} LIKE mall_user;"
                    f"INSERT INTO t{number} SELECT * FROM mall_user")
        ziptail.map(f"t{number}", first_load={"day": workloads.LOAD_DAY})
    ziptail.publish_to(server)
    return ziptail


def start_afresh(ziptail: Ziptail) -> None:
    shutil.rmtree(ziptail.store, ignore_errors=True)
    ziptail.server.sql(f"DROP DATABASE IF EXISTS {ziptail.target_database}")


def read_counts(server: Server) -> list[int]:
    """Connections, statements and bytes of binlog."""
    status = {name: value for name, value in server.sql("SHOW GLOBAL STATUS")}
    return [int(status["Connections"]), int(status["Questions"]), server.binlog_position()[1]]


def measure(report: Report, server: Server, name: str, prepare: Callable[[], object],
            work: Callable[[], Cost]) -> None:
    """Adds a note of what the time leaves out."""
    runs = []

    def run_once() -> Cost:
        prepare()
        first, before = read_counts(server), read_counts(server)
        cost = work()
        # Less what the counting itself takes.
        runs.append([cost.cpu_seconds, *(
            c - 2 * b + a for a, b, c in zip(first, before, read_counts(server)))])
        return cost

    report.measure(name, run_once)
    cpu, connections, statements, binlog = map(statistics.median, zip(*runs))
    report.notes.append(f"{name}: {cpu:.2f} s of CPU, {connections:.0f} connections, "
                        f"{statements:,.0f} statements, {binlog:,.0f} bytes of binlog")


def export(ziptail: Ziptail, outcome: str, *words: str) -> Cost:
    """Every mapping must have that outcome."""
    cost = timed(ziptail.command(*words))
    assert cost.log.count(outcome) == len(ziptail.config["tables"]), cost.log
    return cost


def measure_idle(report: Report, ziptail: Ziptail) -> None:
    name = f"export with no change, {len(ziptail.config['tables']):,} tables"
    measure(report, ziptail.server, name, lambda: None,
            lambda: export(ziptail, ": 0 rows written, 0 removed", "export"))


def measure_first_export(report: Report, ziptail: Ziptail) -> None:
    tables = f"{len(ziptail.config['tables'])} tables of {ROWS} rows"
    server, rebuilt = ziptail.server, f": {ROWS} rows\n"
    measure(report, server, f"first load and export, {tables}", lambda: start_afresh(ziptail),
            lambda: timed(ziptail.command("run", "--once")))
    assert ziptail.target.value("SELECT COUNT(exported_at) FROM ziptail_state") == len(
        ziptail.config["tables"])
    measure(report, server, f"first export alone, {tables}",
            lambda: server.sql(f"DROP DATABASE {ziptail.target_database}"),
            lambda: export(ziptail, rebuilt, "export"))


def daemon_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_daemon(report: Report, ziptail: Ziptail) -> None:
    """From nothing: loads and exports, idle rounds, and then a change to every table."""
    count = len(ziptail.config["tables"])
    ziptail.config["export"]["every"] = "2s"
    ziptail.start(wait=False)
    assert ziptail.daemon is not None
    pid = ziptail.daemon.pid

    def wait_for(query: str, value: int) -> None:
        ziptail.wait_until(lambda: bool(ziptail.target.value(query) == value), query, TIMEOUT)

    try:
        wait_for("SELECT COUNT(exported_at) FROM ziptail_state", count)
        time.sleep(4)
        before = daemon_cpu_seconds(pid)
        time.sleep(2 * IDLE_ROUNDS)
        idle = (daemon_cpu_seconds(pid) - before) / IDLE_ROUNDS
        for number in range(count):
            ziptail.sql(f"UPDATE t{number} SET remark = 'changed'")
        for number in range(count):
            wait_for(f"SELECT SUM(remark = 'changed') FROM dim_t{number}_zip", ROWS)
        peak = peak_megabytes(ziptail)
        ziptail.stop()
    finally:
        ziptail.close()
    report.notes.append(f"the daemon with {count:,} tables: {idle:.2f} s of CPU for each idle "
                        f"round, and a peak of {peak:.0f} MB")


def measure_burst(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    workloads.insert(ziptail, 0, BURST_ROWS)
    ziptail.sql("CREATE TABLE wide (id INT PRIMARY KEY, body TEXT) SELECT uid id FROM mall_user")
    ziptail.config["tables"].clear()
    ziptail.map("wide", first_load={"day": workloads.LOAD_DAY})

    def burst() -> None:
        body = ", ".join(["HEX(RANDOM_BYTES(500))"] * 5)
        ziptail.sql(f"UPDATE wide SET body = CONCAT({body})")
        ziptail.config.pop("target", None)
        ziptail.once()
        ziptail.publish_to(server)

    burst()
    ziptail.run("export")
    measure(report, server, "export after a burst of 55 MB", burst,
            lambda: export(ziptail, f"written, {BURST_ROWS} removed", "export"))
    ziptail.assert_mirrors("wide")
    ziptail.drop_databases()


def run(report: Report, server: Server, folder: Path) -> None:
    for count in (30, 300, 1000):
        ziptail = new_tables(server, folder / str(count), count)
        if count == 1000:
            measure_daemon(report, ziptail)
        else:
            measure_first_export(report, ziptail)
        measure_idle(report, ziptail)
        ziptail.drop_databases()
    measure_burst(report, server, folder / "burst")
