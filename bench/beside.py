"""How stale a small, busy table gets while another one is in trouble. `export.every` is 2 s."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Callable

import workloads
from harness.product import Ziptail
from harness.server import Server
from measure import Report, peak_megabytes

LARGE_ROWS = 500_000
WIDE_ROWS = 11_000  # of 5 KB
ROWS_EACH_SECOND = 1600
STREAM_SECONDS = 30
LOCK_SECONDS = 15
TIMEOUT = 1800


def staleness_during(ziptail: Ziptail, work: Callable[[], object]) -> float:
    """The greatest age, in seconds, of the published row of a table that changes all the time."""
    is_done = threading.Event()

    def watch() -> float:
        worst = 0.0
        with ziptail.server.session(ziptail.database) as session:
            while not is_done.wait(0.05):
                session.sql("UPDATE small SET at = %s", time.time())
                seen = session.value(f"SELECT at FROM {ziptail.target_database}.dim_small_zip")
                worst = max(worst, time.time() - seen)
        return worst

    ziptail.sql("UPDATE small SET at = %s", began := time.time())
    ziptail.wait_until(lambda: bool(ziptail.target.value("SELECT at FROM dim_small_zip") == began))
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            work()
        finally:
            is_done.set()
        return watching.result()


def wait_for_log(ziptail: Ziptail, words: str, count: int) -> None:
    ziptail.wait_until(lambda: ziptail.log().count(words) >= count, words, TIMEOUT)


def load(ziptail: Ziptail, mapping: object) -> None:
    ziptail.config["tables"].append(mapping)
    ziptail.reload()
    wait_for_log(ziptail, "rebuilt dim_mall_user_zip", 1)


def add_column(ziptail: Ziptail) -> None:
    ziptail.sql("ALTER TABLE mall_user ADD added INT DEFAULT (LENGTH(login_name))")
    query = f"SELECT * FROM dim_mall_user_zip WHERE uid = {LARGE_ROWS}"
    ziptail.wait_until(lambda: ziptail.target.sql(query)[0][7:8] == (15,), query, TIMEOUT)


def lock(ziptail: Ziptail) -> None:
    with ziptail.server.session(ziptail.target_database) as locker:
        locker.sql("LOCK TABLES dim_mall_user_zip READ")
        ziptail.sql("UPDATE mall_user SET remark = 'locked out' WHERE uid = 1")
        time.sleep(LOCK_SECONDS)
        assert ziptail.table_status("dim_mall_user_zip")["problem"]


def stream_and_burst(ziptail: Ziptail) -> None:
    update = f"UPDATE wide SET body = CONCAT({', '.join(['HEX(RANDOM_BYTES(500))'] * 5)})"
    began = time.monotonic()
    for second in range(STREAM_SECONDS):
        first = second * ROWS_EACH_SECOND % (WIDE_ROWS - ROWS_EACH_SECOND)
        ziptail.sql(f"{update} WHERE id > {first} AND id <= {first + ROWS_EACH_SECOND}")
        if second == STREAM_SECONDS // 3:
            ziptail.sql(update)
        time.sleep(max(began + second + 1 - time.monotonic(), 0))
    ziptail.eventually(lambda: ziptail.assert_mirrors("wide"), TIMEOUT)


def run(report: Report, server: Server, folder: Path) -> None:
    with closing(workloads.new_shop(server, folder)) as ziptail:
        workloads.insert(ziptail, 0, LARGE_ROWS)
        ziptail.sql("CREATE TABLE small (id INT PRIMARY KEY, at DOUBLE) SELECT 1 id;"
                    "CREATE TABLE wide (id INT PRIMARY KEY, body TEXT) "
                    f"SELECT uid id FROM mall_user LIMIT {WIDE_ROWS}")
        large = ziptail.config["tables"].pop()
        ziptail.map("small")
        ziptail.map("wide")
        ziptail.publish_to(server)
        ziptail.config["export"]["every"] = "2s"
        ziptail.start()
        wait_for_log(ziptail, "rebuilt", 2)
        troubles: dict[str, Callable[[], object]] = {
            f"the first load and export of {LARGE_ROWS:,} rows": lambda: load(ziptail, large),
            "their rescan and export after ADD COLUMN": lambda: add_column(ziptail),
            "LOCK TABLES on their published table": lambda: lock(ziptail),
            "8 MB/s of updates and a burst of 55 MB": lambda: stream_and_burst(ziptail)}
        for name, trouble in troubles.items():
            report.notes.append(f"beside {name}, a small table is at most "
                                f"{staleness_during(ziptail, trouble):.1f} s stale")
        report.notes.append(f"the updates and the burst took "
                            f"{ziptail.log().count('rebuilt dim_wide_zip') - 1} rebuilds, and the "
                            f"daemon peaked at {peak_megabytes(ziptail):.0f} MB")
        ziptail.stop()
        ziptail.run("verify", timeout=TIMEOUT)
