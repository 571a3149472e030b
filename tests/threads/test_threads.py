"""Keeps all of ziptail's threads busy at once, for ThreadSanitizer: see scripts/test-threads."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from harness.watching import Metrics

# Enough for sorted files, and for the workers of a rebuild and of a file export.
ROWS = """
CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(200));
SET cte_max_recursion_depth = 30000;
INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
SELECT i, 0, SHA2(i, 512) FROM n"""


def test_the_daemon_with_every_reader_beside_it(ziptail):
    ziptail.sql(ROWS)
    ziptail.map("t", first_load={"day": "2024-01-01"})
    metrics = Metrics(ziptail)
    ziptail.environment.update(NOTIFY_SOCKET=str(ziptail.folder / "notify"), WATCHDOG_USEC="400000")
    is_done = threading.Event()

    def repeat(step):
        while not is_done.wait(0.02):
            step()

    with ExitStack() as stack:
        systemd = stack.enter_context(closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)))
        systemd.bind(ziptail.environment["NOTIFY_SOCKET"])
        systemd.settimeout(10)
        writer = stack.enter_context(ziptail.server.session(ziptail.database))
        ziptail.start(wait=False)
        ziptail.wait_until(metrics.answers, "the metrics")
        pool = stack.enter_context(ThreadPoolExecutor(4))
        stack.callback(is_done.set)
        threads = [pool.submit(repeat, step) for step in (
            lambda: writer.sql("UPDATE t SET a = a + 1 WHERE id = 1"),
            lambda: (metrics.series(), metrics.get("/healthz")),
            lambda: systemd.recv(4096),
            ziptail.status)]
        ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the first export")

        ziptail.sql("UPDATE t SET a = a + 1")
        ziptail.run("export", "--full")
        ziptail.run("export", "--format", "csv", "--output", "all.csv.gz")
        ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", "folder")
        ziptail.run("as-of", "2024-01-01", "--format", "tsv")
        ziptail.run("backup", "copy")
        ziptail.sql("ALTER TABLE t ADD c INT DEFAULT 7")
        ziptail.wait_until(lambda: ziptail.target.value("SELECT MIN(c) FROM dim_t_zip") == 7)
        ziptail.sql("SET sql_log_bin = 0; UPDATE t SET a = -1 WHERE id = 2; SET sql_log_bin = 1")
        ziptail.run("verify", status=1)
        ziptail.run("verify", "--repair")
        is_done.set()
        for thread in threads:
            thread.result()
    ziptail.stop()
    ziptail.once()
    ziptail.assert_mirrors("t")
