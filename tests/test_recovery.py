"""Backups, damaged stores, full disks, and stopping."""

import os
import resource
import shutil
import stat
import subprocess
import time
from pathlib import Path

import pytest

from harness.process import spawn, wait_until
from harness.sample import (OPEN, assert_open_rows_equal_source, create_t, fill_t, gaps, load_t,
                            map_table, on, operations, versions)

# Far more than a stop takes, and less than any timeout that it might be waiting out.
PROMPTLY = 5


def set_a(ziptail, a):
    ziptail.commit(f"UPDATE t SET a = {a} WHERE id = 1", at=on(a))


def versions_through(a):
    return [*((1, n, n, n + 1) for n in range(1, a)), (1, a, a, OPEN), (2, 2, 1, OPEN)]


@pytest.mark.sanitize
def test_a_backup_of_a_running_daemon_restores_and_replays(ziptail):
    load_t(ziptail)
    ziptail.start()
    set_a(ziptail, 2)
    ziptail.wait_until(lambda: versions(ziptail) == versions_through(2))
    ziptail.run("backup", "backup")
    set_a(ziptail, 3)
    ziptail.wait_until(lambda: versions(ziptail) == versions_through(3))
    ziptail.run("restore", "backup", status=1)
    ziptail.kill()
    assert "holds a store" in ziptail.run("restore", "backup", status=1).stderr
    assert "not empty" in ziptail.run("backup", "backup", status=1).stderr

    shutil.rmtree(ziptail.store)
    ziptail.run("restore", "backup")
    assert len(operations(ziptail, 1)) == 2
    # Until it has replayed, the target holds history that the store lacks.
    ziptail.run("export", status=78)
    assert versions(ziptail) == versions_through(3)
    set_a(ziptail, 4)
    assert "rebuilt" in ziptail.once().stderr
    assert versions(ziptail) == versions_through(4)
    assert len(operations(ziptail, 1)) == 4 and gaps(ziptail) == []


def test_a_backup_older_than_the_log_does_not_overwrite_the_target(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("5.7"))
    load_t(ziptail)
    ziptail.run("backup", "backup")
    set_a(ziptail, 2)
    set_a(ziptail, 3)
    ziptail.once()
    ziptail.server.purge_binlogs()
    shutil.rmtree(ziptail.store)
    ziptail.run("restore", "backup")
    assert "--resync" in ziptail.once(status=78).stderr
    assert "--force" in ziptail.once("--resync", status=78).stderr
    assert versions(ziptail) == versions_through(3)
    ziptail.run("export", "--full", "--force")
    assert_open_rows_equal_source(ziptail)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def flip_a_byte(data):
    path = max(data.glob("*.sst"), key=lambda path: path.stat().st_size)
    damaged = bytearray(path.read_bytes())
    damaged[20] ^= 0xFF
    path.write_bytes(damaged)


def raise_the_format(data):
    path = data / "ZIPTAIL"
    path.write_text(path.read_text().replace("format ", "format 9"))


DAMAGE = {
    "a flipped byte": (flip_a_byte, "damaged"),
    "a missing file": (lambda data: min(data.glob("*.sst")).unlink(), "damaged"),
    "a manifest cut short": (lambda data: os.truncate(max(data.glob("MANIFEST-*")), 60), "damaged"),
    "a newer format": (raise_the_format, "newer"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_or_newer_store_or_backup_is_refused_and_left_alone(ziptail, kind):
    damage, word = DAMAGE[kind]
    load_t(ziptail)
    ziptail.run("backup", "backup")
    damage(ziptail.store / "rocksdb")
    tables = {path: data for path, data in contents(ziptail.store).items() if path.suffix == ".sst"}
    for command in (["export", "--format", "csv"], ["verify"], ["backup", "second"]):
        assert word in ziptail.run(*command, status=78).stderr
    ziptail.run("export", "--full", status=78)
    if damage is not flip_a_byte:  # which capture, writing blindly, may not come across
        assert word in ziptail.once(status=78).stderr
    assert tables.items() <= contents(ziptail.store).items()
    assert versions(ziptail) == versions_through(1)

    shutil.rmtree(ziptail.store)
    damage(ziptail.folder / "backup" / "rocksdb")
    assert word in ziptail.run("restore", "backup", status=78).stderr
    assert not (ziptail.store / "rocksdb").exists()


def test_the_store_its_socket_and_backups_are_private(ziptail):
    before = os.umask(0)
    try:
        ziptail.store.mkdir()
        load_t(ziptail)
        ziptail.start()
        ziptail.run("backup", "backup")
    finally:
        os.umask(before)
    backup = ziptail.folder / "backup"
    modes = {path: path.stat().st_mode for folder in (ziptail.store, backup)
             for path in (folder, *folder.iterdir(), *(folder / "rocksdb").glob("[A-Z]*"))}
    modes |= {path: path.stat().st_mode for path in backup.rglob("*")}
    assert any(map(stat.S_ISSOCK, modes.values()))
    assert [path for path, mode in modes.items() if mode & 0o077] == []


@pytest.fixture
def small_disk(tmp_path):
    """A disk of 8 MB that ends with the test, or None where the kernel lets us mount none."""
    folder = tmp_path / "disk"
    folder.mkdir()
    holder = spawn(["unshare", "--map-root-user", "--mount", "sh", "-c",
                    'mount -t tmpfs -o size=8m disk "$0" && echo && exec cat', folder],
                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with holder:
        yield Path(f"/proc/{holder.pid}/root{folder}") if holder.stdout.readline() else None


class Room:
    """Takes away the room on the store's disk; with no disk of its own, by a limit on files."""

    def __init__(self, ziptail, disk):
        self.ziptail, self.disk = ziptail, disk
        if disk:
            ziptail.config["store"]["path"] = str(disk / "store")

    def take(self):
        if not self.disk:
            return self._limit_files(4096)
        with pytest.raises(OSError), open(self.disk / "ballast", "wb", buffering=0) as ballast:
            while ballast.write(bytes(4096)):
                pass

    def give(self):
        if not self.disk:
            return self._limit_files(resource.RLIM_INFINITY)
        (self.disk / "ballast").unlink()

    def _limit_files(self, size):
        resource.prlimit(self.ziptail.daemon.pid, resource.RLIMIT_FSIZE,
                         (size, resource.RLIM_INFINITY))


@pytest.mark.parametrize("limit", ["disk", "file size"])
def test_a_full_disk_stops_capture_until_there_is_room(ziptail, small_disk, limit):
    room = Room(ziptail, small_disk if limit == "disk" else None)
    load_t(ziptail)
    ziptail.start()
    set_a(ziptail, 2)
    ziptail.wait_until(lambda: versions(ziptail) == versions_through(2))
    room.take()
    assert ziptail.status()["running"] is True
    set_a(ziptail, 3)
    ziptail.sql("INSERT INTO t VALUES (3, 3, '')")
    fill_t(ziptail, 20_000)
    ziptail.wait_until(lambda: ziptail.status()["disk_full"])
    status = ziptail.status()
    assert status["running"] is True and status["position"]
    assert "disk is full" in ziptail.run("status").stdout
    assert "when there is room" in ziptail.log()
    assert "running" in ziptail.once(status=1).stderr

    room.give()
    ziptail.eventually(lambda: assert_open_rows_equal_source(ziptail))
    assert ziptail.status()["disk_full"] is False
    ziptail.stop()
    assert versions(ziptail)[:4] == versions_through(3)
    assert len(operations(ziptail, 1)) == 3 and gaps(ziptail) == []


def assert_stops_promptly(ziptail):
    started = time.monotonic()
    ziptail.stop()
    assert time.monotonic() - started < PROMPTLY


def is_under_way(table, state):
    return table["state"] == state and table["loaded_rows"] > 0


@pytest.mark.sanitize
def test_sigterm_in_a_load_and_in_a_rescan(ziptail):
    create_t(ziptail)
    fill_t(ziptail, 1000)
    map_table(ziptail)
    for state in ("loading", "rescanning"):
        ziptail.config["source"]["scan_rows_per_second"] = 10
        ziptail.start()
        ziptail.wait_until(lambda: is_under_way(ziptail.status()["tables"][0], state))
        assert_stops_promptly(ziptail)
        assert ziptail.status()["tables"][0]["state"] == state
        del ziptail.config["source"]["scan_rows_per_second"]
        ziptail.once()
        assert_open_rows_equal_source(ziptail)
        ziptail.sql(f"ALTER TABLE t ADD {state} INT DEFAULT (id)")
    assert gaps(ziptail) == []


@pytest.mark.parametrize("side", ["source", "target"])
@pytest.mark.parametrize("phase", ["connecting", "connected"])
def test_sigterm_while_a_server_does_not_answer(ziptail, proxy_for, side, phase):
    load_t(ziptail)
    proxy = proxy_for(ziptail, side)
    if phase == "connected":
        ziptail.start(wait=False)
        set_a(ziptail, 2)
        ziptail.wait_until(lambda: versions(ziptail) == versions_through(2))
        proxy.stall_after(1)
        ziptail.wait_until(proxy.tripped.is_set)
    else:
        proxy.stall()
        ziptail.start(wait=False)
        ziptail.wait_until(lambda: proxy.accepted)
    assert_stops_promptly(ziptail)


def test_sigterm_while_an_export_waits_for_a_lock(ziptail, server):
    load_t(ziptail)
    ziptail.start()
    with server.session(ziptail.target_database) as reader:
        reader.sql("BEGIN; SELECT * FROM dim_t_zip FOR UPDATE")
        set_a(ziptail, 2)
        wait_until(lambda: server.sql("SELECT 1 FROM information_schema.processlist WHERE time > 0 "
                                      "AND user <> 'root' AND info LIKE '%dim_t_zip%'"))
        assert_stops_promptly(ziptail)
    assert versions(ziptail) == versions_through(1)
    ziptail.once()
    assert versions(ziptail) == versions_through(2)
