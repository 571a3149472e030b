"""ziptail under a service manager: its units, its notifications and its log."""

import os
import re
import resource
import shutil
import socket
import subprocess
import time

import pytest

from harness.process import TIMEOUT, free_port, spawn
from harness.product import BINARY, ROOT
from harness.proxy import Proxy
from harness.server import READER
from harness.watching import Metrics

pytestmark = pytest.mark.any_server

PING = "WATCHDOG=1"


class Manager:
    """The listening end of NOTIFY_SOCKET, with a watchdog of 0.4 s."""

    def __init__(self, ziptail):
        self.heard = []
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(ziptail.folder / "notify"))
        ziptail.environment.update(NOTIFY_SOCKET=self.socket.getsockname(), WATCHDOG_USEC="400000")

    def listen(self, timeout):
        """The lines of the next message, or none."""
        self.socket.settimeout(timeout)
        try:
            lines = self.socket.recv(4096).decode().splitlines()
        except (TimeoutError, BlockingIOError):
            return []
        self.heard += lines
        return lines

    def expect(self, start):
        deadline = time.monotonic() + TIMEOUT
        while not any(line.startswith(start) for line in self.listen(1)):
            assert time.monotonic() < deadline, f"no {start} in {set(self.heard)}"

    def expect_pings(self):
        """For two and a half of the watchdog's periods from now."""
        while self.listen(0):
            pass
        for _ in range(10):
            self.expect(PING)


@pytest.fixture
def manager(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    ziptail.map("t")
    made = Manager(ziptail)
    with made.socket:
        yield made


@pytest.mark.sanitize
def test_ready_status_watchdog_and_stop(ziptail, manager):
    credentials = ziptail.folder / "credentials"
    credentials.mkdir()
    (credentials / "password").write_text(ziptail.config["source"].pop("password"))
    ziptail.config["source"]["password_file"] = "${CREDENTIALS_DIRECTORY}/password"
    ziptail.environment["CREDENTIALS_DIRECTORY"] = str(credentials)
    metrics = Metrics(ziptail)
    ziptail.start(wait=False)
    manager.expect("READY=1")
    assert metrics.value("source_connected") == 1
    manager.expect_pings()
    if "STATUS=following" not in manager.heard:
        manager.expect("STATUS=following")
    ziptail.daemon.terminate()
    manager.expect("STOPPING=1")
    manager.expect("STATUS=stopped")
    ziptail.wait_for_exit(0)
    assert manager.heard.count("READY=1") == 1


def test_a_bad_configuration_stays_as_the_status(ziptail, manager):
    ziptail.config["time_zone"] = "Nowhere/At_all"
    ziptail.run("run", status=78)
    manager.expect(f"STATUS={ziptail.config_path}:")
    assert "Nowhere/At_all" in manager.heard[-1] and "READY=1" not in manager.heard


def test_a_wrong_password_fails_the_start_and_stays_as_the_status(ziptail, manager):
    ziptail.config["source"]["password"] = "wrong"
    ziptail.start(wait=False)
    manager.expect("STATUS=cannot connect to the source: Access denied")
    ziptail.wait_for_exit(78)
    assert "READY=1" not in manager.heard


@pytest.mark.parametrize("kind", ["8.4", "5.7-nogtid", "mariadb"])
def test_a_purged_log_fails_the_start(private_server, make_ziptail, kind):
    ziptail = make_ziptail(private_server(kind))
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t")
    ziptail.once()
    ziptail.sql("INSERT INTO t VALUES (1)")
    ziptail.server.purge_binlogs()
    manager = Manager(ziptail)
    with manager.socket:
        ziptail.start(wait=False)
        manager.expect("STATUS=the source")
    ziptail.wait_for_exit(78)
    assert not {"READY=1", "STATUS=following"} & set(manager.heard)


def test_a_source_that_is_down_is_waited_for(ziptail, manager):
    ziptail.config["source"]["port"] = free_port()
    ziptail.start(wait=False)
    manager.expect("READY=1")
    assert "STATUS=reconnecting to the source" in manager.heard
    manager.expect_pings()
    ziptail.stop()


def test_a_silent_source_does_not_trip_the_watchdog(ziptail, manager, server):
    with Proxy(server.port) as proxy:
        ziptail.config["source"]["port"] = proxy.port
        proxy.stall()
        ziptail.start(wait=False)
        manager.expect_pings()
        proxy.resume()
        ziptail.wait_until(lambda: manager.listen(0.1) and "STATUS=following" in manager.heard)
        proxy.stall()
        manager.expect_pings()
        manager.expect_pings()
        ziptail.stop()


def test_a_long_scan_does_not_trip_the_watchdog(ziptail, manager):
    ziptail.sql("INSERT INTO t VALUES " + ", ".join(f"({n})" for n in range(2, 500)))
    ziptail.config["source"]["scan_rows_per_second"] = 1
    ziptail.start(wait=False)
    manager.expect("READY=1")
    manager.expect_pings()
    manager.expect_pings()
    assert "STATUS=loading or rescanning" in manager.heard
    assert "STATUS=following" not in manager.heard
    ziptail.stop()


def test_a_full_disk_does_not_trip_the_watchdog(ziptail, manager):
    metrics = Metrics(ziptail)
    ziptail.start(wait=False)
    manager.expect("STATUS=following")
    _, hard = resource.prlimit(ziptail.daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(ziptail.daemon.pid, resource.RLIMIT_FSIZE, (0, hard))
    manager.expect("STATUS=waiting for room")
    manager.expect_pings()
    assert metrics.get("/healthz") == (503, "waiting for room on the store's disk\n")
    resource.prlimit(ziptail.daemon.pid, resource.RLIMIT_FSIZE, (hard, hard))
    manager.expect("STATUS=following")
    ziptail.stop()


def test_a_stuck_capture_thread_trips_the_watchdog(ziptail, manager):
    """It blocks on its first warning, in a pipe that is full."""
    ziptail.config["source"]["port"] = free_port()
    metrics = Metrics(ziptail)
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb", 0) as log, open(writer, "wb", 0) as pipe:
        while pipe.write(b"\n" * 4096):
            pass
        os.set_blocking(writer, True)
        ziptail.daemon = spawn(ziptail.command("run"), stderr=pipe, env=ziptail.environment)
        manager.expect(PING)
        ziptail.wait_until(metrics.answers, "the other threads to run")
        ziptail.wait_until(lambda: not manager.listen(1), "the pings to end")
        assert metrics.answers()
        log.read()
        manager.expect_pings()
        ziptail.stop()


@pytest.mark.parametrize("is_journal", [True, False])
def test_the_journal_gets_priorities(ziptail, is_journal):
    ziptail.map("missing")
    ziptail.log_path.touch()
    stream = (ziptail.log_path if is_journal else ziptail.folder).stat()
    ziptail.environment["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
    ziptail.start(wait=False)
    ziptail.wait_for_exit(78)
    assert ziptail.log().startswith("<3>error: " if is_journal else "ziptail: error: ")
    assert READER.password not in ziptail.log()


@pytest.mark.parametrize("name", ["ziptail.service", "ziptail@shop.service"])
def test_the_units_are_valid_and_sandboxed(tmp_path, name):
    shutil.copy(ROOT / "systemd" / "ziptail.service", tmp_path)
    shutil.copy(BINARY.parent / "systemd" / "ziptail@.service", tmp_path)
    for unit in tmp_path.iterdir():
        unit.write_text(unit.read_text().replace("ExecStart=ziptail ", f"ExecStart={BINARY} "))

    def analyze(*arguments):
        return subprocess.run(["systemd-analyze", *arguments, tmp_path / name], text=True,
                              check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    assert analyze("verify", "--man=no") == ""
    assert float(re.search(r"exposure level for \S+: ([\d.]+)",
                           analyze("security", "--offline=yes"))[1]) < 2.5


def test_instances_share_no_file():
    template = (BINARY.parent / "systemd" / "ziptail@.service").read_text()
    for key in ("ExecStart", "LoadCredential", "StateDirectory"):
        assert re.search(f"^{key}=.*%i", template, re.M), key
