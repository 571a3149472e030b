"""Erasing 1,000 keys of ten times the rows asked for, while the daemon captures that very table."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workloads
from harness.product import Ziptail
from harness.server import Server
from measure import Cost, Report, peak_megabytes, timed

KEYS = 1000
TIMEOUT = 3600


def worst_lag(ziptail: Ziptail, is_done: threading.Event) -> float:
    """The longest that a write to the table takes to show in `history`, in seconds."""
    worst = 0.0
    with ziptail.server.session(ziptail.database) as session:
        while not is_done.wait(1):
            began = time.monotonic()
            session.sql("UPDATE mall_user SET remark = %s WHERE uid = 1", str(began))
            while str(began) not in ziptail.run("history", "1", "--format", "csv",
                                                status=None).stdout:
                time.sleep(0.2)
            worst = max(worst, time.monotonic() - began)
    return worst


def run(report: Report, server: Server, folder: Path) -> None:
    rows = 10 * report.rows
    ziptail = workloads.new_shop(server, folder)
    ziptail.publish_to(server)
    workloads.insert(ziptail, 0, rows)
    timed(ziptail.command("run", "--once"))
    workloads.update(ziptail, rows, 0, rows // 100)
    timed(ziptail.command("run", "--once"))
    ziptail.start()
    lags: list[float] = []

    def erase() -> Cost:
        keys = [str(2 + len(lags) + i * (rows // KEYS)) for i in range(KEYS)]
        (folder / "keys.csv").write_text("\n".join(keys))
        ziptail.sql(f"DELETE FROM mall_user WHERE uid IN ({', '.join(keys)})")
        is_done = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            watching = pool.submit(worst_lag, ziptail, is_done)
            try:
                cost = timed(ziptail.command("erase", "--keys-from", folder / "keys.csv", "--yes"))
            finally:
                is_done.set()
            lags.append(watching.result())
        assert ziptail.target.value(
            f"SELECT COUNT(*) FROM dim_mall_user_zip_all WHERE uid IN ({', '.join(keys)})") == 0
        return cost

    name = f"erase {KEYS:,} keys of {rows:,}"
    report.measure(name, erase)
    report.notes.append(f"{name}: the daemon's peak was {peak_megabytes(ziptail):.0f} MB, and a "
                        f"write to the table was stored within {max(lags):.1f} s")
    ziptail.stop()
    ziptail.run("verify", timeout=TIMEOUT)
