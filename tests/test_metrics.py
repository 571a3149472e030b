"""/metrics, /healthz and the alert rules."""

import math
import re
import resource
import socket
import subprocess
import time
from datetime import datetime

import pytest

from harness.process import free_port, spawn
from harness.product import ROOT, today
from harness.proxy import Proxy
from harness.server import CACHE
from harness.session import TZINFO
from harness.watching import Metrics

pytestmark = pytest.mark.any_server

PROMTOOL = CACHE / "prometheus" / "usr" / "bin" / "promtool"
TABLE = "dim_t_zip"


def promtool(*arguments, text=None):
    done = subprocess.run([PROMTOOL, *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def metrics(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1)")
    ziptail.map("t", first_load={"day": "2024-01-01"})
    return Metrics(ziptail)


def start(ziptail, metrics):
    ziptail.start(wait=False)
    ziptail.wait_until(metrics.answers, "the metrics")


def test_the_alert_rules():
    promtool("test", "rules", ROOT / "conf" / "alerts_test.yml")
    rules = (ROOT / "conf" / "alerts.yml").read_text()
    tests = (ROOT / "conf" / "alerts_test.yml").read_text()
    assert set(re.findall(r"alert: (\w+)", rules)) == set(re.findall(r'alertname="(\w+)', tests))


@pytest.mark.sanitize
def test_every_series_is_there_before_the_source_is(ziptail, metrics):
    ziptail.map("t", **ziptail.config["tables"][0], target='a "quoted\\ 表')
    ziptail.config["source"]["port"] = free_port()
    start(ziptail, metrics)
    promtool("check", "metrics", text=metrics.get("/metrics")[1])
    series = metrics.series()
    names = {"ziptail_" + name.partition("{")[0] for name in series}
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    assert names == set(re.findall(r"^\| `(ziptail_\w+)", manual, re.M))
    assert names >= set(re.findall(r"ziptail_\w+", (ROOT / "conf" / "alerts.yml").read_text()))
    assert series[r'scan_pending{table="a \"quoted\\ 表"}'] == 1
    assert series["source_connected"] == 0 and math.isnan(series["binlog_headroom_seconds"])
    ziptail.wait_until(lambda: metrics.get("/healthz") == (503, "reconnecting to the source\n"))
    assert metrics.get("/")[0] == 404
    assert metrics.get("/metrics", "POST")[0] == 405
    ziptail.stop()


def test_commits_exports_and_pins(ziptail, metrics):
    began = time.time()
    start(ziptail, metrics)
    ziptail.wait_until(lambda: ziptail.rows(TABLE))
    midnight = datetime.fromisoformat(today()).replace(tzinfo=TZINFO).timestamp()
    ziptail.wait_until(
        lambda: metrics.value("complete_through_timestamp_seconds", TABLE) >= midnight)
    assert metrics.value("complete_through_timestamp_seconds", TABLE) <= time.time()
    assert metrics.get("/healthz") == (200, "ok\n")
    ziptail.sql("INSERT INTO t VALUES (2, 2), (3, 3)")
    ziptail.commit("DELETE FROM t WHERE id = 1", at="2024-01-02 10:00")
    ziptail.wait_until(lambda: metrics.value("operations_total") == 3)
    ziptail.wait_until(lambda: metrics.value("late_commits_total") == 1)
    assert [metrics.value(name, TABLE) for name in ("scan_pending", "gaps", "pinned")] == [0, 0, 0]
    assert 0 < metrics.value("store_bytes") < metrics.value("store_free_bytes")

    ziptail.run("rollback", "--to", "2024-01-01")
    ziptail.wait_until(lambda: metrics.value("pinned", TABLE) == 1)
    assert began < metrics.value("last_export_timestamp_seconds", TABLE) <= time.time()
    ziptail.run("rollback", "--undo")
    ziptail.wait_until(lambda: metrics.value("pinned", TABLE) == 0)
    assert metrics.value("export_failures_total") == 0


def test_a_target_that_is_down_and_then_a_source(ziptail, metrics, server, set_global):
    set_global(server, binlog_expire_logs_seconds=90_000)
    ziptail.config["target"]["port"] = free_port()
    with Proxy(server.port) as proxy:
        ziptail.config["source"]["port"] = proxy.port
        start(ziptail, metrics)
        ziptail.wait_until(lambda: metrics.value("export_failures_total") > 0)
        assert metrics.value("last_export_timestamp_seconds", TABLE) == 0
        assert metrics.get("/healthz")[0] == 200
    ziptail.wait_until(lambda: metrics.value("source_connected") == 0)
    before = metrics.series()
    ziptail.wait_until(lambda: metrics.value("lag_seconds") > before["lag_seconds"] + 0.3)
    assert metrics.value("binlog_headroom_seconds") < before["binlog_headroom_seconds"] - 0.2


def test_gaps_are_counted(ziptail, metrics):
    ziptail.once()
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY)")
    mapping = ziptail.config["tables"].pop()
    ziptail.map("u")
    ziptail.once()
    ziptail.config["tables"].append(mapping)
    start(ziptail, metrics)
    ziptail.wait_until(lambda: metrics.value("gaps", TABLE) == 1)
    assert metrics.value("gaps", "dim_u_zip") == 0


def test_gaps_are_unknown_while_the_store_cannot_be_opened(ziptail, metrics):
    ziptail.once()
    ziptail.daemon = spawn(["prlimit", "--fsize=10:unlimited", *ziptail.command("run")],
                           stderr=subprocess.DEVNULL, env=ziptail.environment)
    ziptail.wait_until(metrics.answers, "the metrics")
    assert math.isnan(metrics.value("gaps", TABLE))
    resource.prlimit(ziptail.daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    ziptail.wait_until(lambda: metrics.value("gaps", TABLE) == 0)


def test_a_late_commit_to_two_tables_and_a_dropped_table(ziptail, metrics):
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY)")
    ziptail.map("u", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.commit("DELETE FROM t", "INSERT INTO u VALUES (1)", at="2024-01-02 10:00")
    ziptail.sql("DROP TABLE u")
    start(ziptail, metrics)
    ziptail.wait_until(lambda: "caught up" in ziptail.log())
    assert metrics.value("late_commits_total") == 1
    assert [metrics.value("dropped", table) for table in (TABLE, "dim_u_zip")] == [0, 1]
    assert re.search("warning: .* was dropped", ziptail.log())
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY)")
    ziptail.wait_until(lambda: metrics.value("dropped", "dim_u_zip") == 0)


@pytest.mark.parametrize("server, settings, seconds", [
    ("8.4", {"binlog_expire_logs_seconds": 90_000}, 90_000),
    ("8.4", {"binlog_expire_logs_auto_purge": 0}, math.inf),
    ("5.7", {"expire_logs_days": 2}, 172_800),
    ("mariadb", {"binlog_expire_logs_seconds": 90_000}, 90_000),
    ("mariadb", {"binlog_expire_logs_seconds": 0}, math.inf)], indirect=["server"])
def test_headroom_follows_the_retention(ziptail, metrics, server, set_global, settings, seconds):
    set_global(server, **settings)
    start(ziptail, metrics)
    ziptail.wait_until(lambda: metrics.value("source_connected"))
    assert seconds - 600 <= metrics.value("binlog_headroom_seconds") <= seconds


def test_a_port_in_use_and_a_second_daemon(ziptail, metrics):
    with socket.create_server(("127.0.0.1", metrics.port)):
        assert "in use; check metrics.listen" in ziptail.run("run", status=78).stderr
        ziptail.once()
    start(ziptail, metrics)
    assert "another ziptail is running" in ziptail.run("run", status=1).stderr
