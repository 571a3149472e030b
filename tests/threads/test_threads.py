"""Keeps all of ziptail's threads busy at once, for ThreadSanitizer: see scripts/test-threads."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from harness.watching import Metrics

# Enough for sorted files, and for the workers of a rebuild and of a file export.
ROWS = """
CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(200));
SET cte_max_recursion_depth = 30000;
INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
SELECT i, 0, SHA2(i, 512) FROM n"""


@contextmanager
def watched_daemon(ziptail, statements):
    """Runs it while the statements are repeated, and systemd, a scraper and `status` look on."""
    metrics = Metrics(ziptail)
    ziptail.environment.update(NOTIFY_SOCKET=str(ziptail.folder / "notify"), WATCHDOG_USEC="400000")
    is_done = threading.Event()

    def repeat(pause, step):
        while not is_done.wait(pause):
            step()

    with (closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) as systemd,
          ziptail.server.session(ziptail.database) as writer, ThreadPoolExecutor(4) as pool):
        systemd.bind(ziptail.environment["NOTIFY_SOCKET"])
        systemd.settimeout(10)
        ziptail.start(wait=False)
        ziptail.wait_until(metrics.answers, "the metrics")
        threads = [pool.submit(repeat, *each) for each in (
            (0.05, lambda: writer.sql(statements)),
            (0.02, lambda: (metrics.series(), metrics.get("/healthz"))),
            (0.02, lambda: systemd.recv(4096)),
            # Not ziptail.status(), which would write the configuration while the test edits it.
            (1, lambda: ziptail.run_bare("status", "-c", ziptail.config_path)))]
        try:
            yield
        finally:
            is_done.set()
        for thread in threads:
            thread.result()
    ziptail.stop()


def test_the_daemon_with_every_reader_beside_it(ziptail):
    ziptail.sql(ROWS)
    ziptail.map("t", first_load={"day": "2024-01-01"})
    with watched_daemon(ziptail, "UPDATE t SET a = a + 1 WHERE id = 1"):
        ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the first export")

        ziptail.sql("UPDATE t SET a = a + 1")
        ziptail.run("export", "--full")
        ziptail.run("export", "--format", "csv", "--output", "all.csv.gz")
        ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", "folder")
        ziptail.run("as-of", "2024-01-01", "--format", "tsv")
        ziptail.run("backup", "copy")
        ziptail.sql("ALTER TABLE t ADD c INT DEFAULT 7, ADD d INT DEFAULT (id)")
        ziptail.wait_until(lambda: ziptail.target.value("SELECT MIN(c) FROM dim_t_zip") == 7)
        ziptail.sql("SET sql_log_bin = 0; UPDATE t SET a = -1 WHERE id = 2; SET sql_log_bin = 1")
        ziptail.run("verify", status=1)
        ziptail.run("verify", "--repair")
    ziptail.once()
    ziptail.assert_mirrors("t")


def test_workers_holds_reloads_and_exports_at_once(ziptail, proxy_for):
    names = [f"t{number}" for number in range(8)]
    for name in names:
        ziptail.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b INT);"
                    f"INSERT INTO {name} VALUES " +
                    ", ".join(f"({id}, 0, 0)" for id in range(1500 if name == "t0" else 20)))
    mappings = {name: ziptail.map(name) for name in names[:6]}
    # Which makes t0 large, and its scans long enough for a reload to come between.
    ziptail.config["source"]["scan_rows_per_second"] = 1000
    proxy = proxy_for(ziptail)

    def wait_for(state, *tables):
        ziptail.wait_until(lambda: {f"dim_{name}_zip" for name in tables} <= {
            each["target"] for each in ziptail.status()["tables"] if each["state"] == state}, state)

    writes = [f"UPDATE {name} SET a = a + 1 WHERE id = 1" for name in names]
    with watched_daemon(ziptail, ";".join([
            *writes, "XA START 'x'", *writes[1:3], "XA END 'x'", "XA PREPARE 'x'",
            "XA COMMIT 'x'"])):
        wait_for("following", *names[1:6])
        for turn, added in enumerate(names[6:]):
            ziptail.sql("ALTER TABLE t1 DROP PRIMARY KEY; ALTER TABLE t2 DROP PRIMARY KEY;"
                        + "".join(f"ALTER TABLE {name} ADD c{turn} INT DEFAULT (id);"
                                  for name in ("t0", "t3", "t4")))
            ziptail.map(added)
            ziptail.config["tables"].remove(mappings["t5"])
            mappings["t0"]["exclude"] = [] if turn else ["b"]  # cancels its scan
            mappings["t3"]["open_end"] = f"{9000 + turn}-12-31"
            ziptail.reload()
            wait_for("held", "t1", "t2")
            if turn:
                proxy.cut()
            ziptail.sql("ALTER TABLE t1 ADD PRIMARY KEY (id); ALTER TABLE t2 ADD PRIMARY KEY (id)")
            ziptail.config["tables"].append(mappings["t5"])
            ziptail.config["export"]["every"] = f"{2 - turn}s"
            ziptail.reload()
            ziptail.run("verify", "--repair", "--table", added, status=None)
            wait_for("following", *names[:6], added)
        ziptail.sql("ALTER TABLE t0 ADD last INT DEFAULT (id)")
        wait_for("rescanning", "t0")  # the stop finds a worker busy
    ziptail.once()
    for name in names:
        ziptail.assert_mirrors(name)
