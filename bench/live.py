"""The daemon when it keeps up, and when there is nothing to do."""

import bisect
import os
import re
import statistics
import time
import urllib.request
from pathlib import Path

import workloads
from harness import process
from harness.product import Ziptail
from harness.server import Server
from measure import Report

RATE = 2000
SECONDS = 10
KEYS = 100_000

# Paced on the server, so that the client's two cores are left to ziptail and the sampler.
PACED_UPDATES = f"""
    CREATE PROCEDURE paced()
    BEGIN
      DECLARE i INT DEFAULT 0;
      DECLARE started DOUBLE DEFAULT UNIX_TIMESTAMP(SYSDATE(6));
      WHILE i < {RATE * SECONDS} DO
        DO SLEEP(GREATEST(0, started + i / {RATE} - UNIX_TIMESTAMP(SYSDATE(6))));
        UPDATE mall_user SET remark = UNIX_TIMESTAMP(SYSDATE(6)) WHERE uid = i + 1;
        SET i = i + 1;
      END WHILE;
    END"""


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def stored_operations(port: int) -> int:
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        counts = re.findall(rb"^ziptail_operations_total\S* (\d+)", reply.read(), re.MULTILINE)
    return sum(map(int, counts))


def measure_delays(ziptail: Ziptail, port: int) -> list[float]:
    """From just before each UPDATE to the first scrape that counts it: an upper bound."""
    before = stored_operations(port)
    counts, times = [0], [0.0]
    writer = process.spawn([ziptail.server.program("mysql"), "--no-defaults", "--user=root",
                            f"--socket={ziptail.server.socket}", ziptail.database,
                            "--execute", "CALL paced()"])
    deadline = time.monotonic() + 3 * SECONDS
    while counts[-1] < RATE * SECONDS:
        assert not writer.poll() and ziptail.running and time.monotonic() < deadline
        counts.append(stored_operations(port) - before)
        times.append(time.time())
        time.sleep(0.001)
    writer.wait()
    begun = [float(stamp) for stamp, in ziptail.sql(
        f"SELECT remark FROM mall_user WHERE uid <= {RATE * SECONDS} ORDER BY uid")]
    assert begun[-1] - begun[0] < 1.05 * SECONDS, "the source could not keep the pace"
    return [times[bisect.bisect_left(counts, n)] - at for n, at in enumerate(begun, 1)]


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    port = process.free_port()
    ziptail.sql(PACED_UPDATES)
    workloads.insert(ziptail, 0, KEYS)
    ziptail.once()
    ziptail.config["metrics"] = {"listen": f"127.0.0.1:{port}"}
    ziptail.start()
    ziptail.wait_until(lambda: "caught up" in ziptail.log())
    assert ziptail.daemon

    used = cpu_seconds(ziptail.daemon.pid)
    time.sleep(SECONDS)
    idle = (cpu_seconds(ziptail.daemon.pid) - used) / SECONDS
    report.notes.append(f"idle CPU: {idle:.2%} of one of {os.cpu_count()} cores")

    centiles = statistics.quantiles(measure_delays(ziptail, port), n=100)
    report.notes.append(f"commit to store at {RATE:,} transactions a second: median "
                        f"{centiles[49] * 1000:.1f} ms, p99 {centiles[98] * 1000:.1f} ms")
    ziptail.stop()
    workloads.assert_stored(ziptail)
    ziptail.drop_databases()
