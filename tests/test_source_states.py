"""Sources that withhold their log, write what ziptail does not know, or have been replicas."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from harness.process import wait_until
from harness.sample import OPEN, create_t, gaps, load_t, map_table, on, operations, versions
from harness.server import CACHE, READER
from test_log_formats import TYPE_AT, edited_event

UPDATED = [(1, 1, 1, 2), (1, 5, 2, OPEN), (2, 2, 1, OPEN)]
FLAGS_AT, IGNORABLE = 17, 0x80
GTID_MODES = ["OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"]


def update(ziptail):
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(2))


def assert_has_remedy(ziptail, remedy):
    """Even --resync gives up nothing."""
    for result in ziptail.run("check", status=78), ziptail.once("--resync", status=78):
        assert remedy in result.stdout + result.stderr
        assert "--resync" not in result.stdout + result.stderr


@pytest.mark.quick
def test_ignorable_events_are_passed_over_with_one_warning(story):
    def make_unknown(event):
        event[TYPE_AT] = 100
        event[FLAGS_AT] |= IGNORABLE

    story.load()
    story.sql("SET binlog_rows_query_log_events = ON")
    story.day(2, "DELETE FROM t WHERE id = 1")
    with edited_event(story, "Rows_query", make_unknown, True):
        story.day(3, "DELETE FROM t WHERE id = 2")
        with edited_event(story, "Rows_query", make_unknown, True):
            assert story.ziptail.once().stderr.count("unknown type 100") == 1
    story.assert_history("id a b", (1, 10, "x", 1, 2), (2, 20, "y", 1, 3))
    story.assert_no_rescan()


def step_gtid_mode(server, goal):
    at = GTID_MODES.index(server.sql("SELECT @@gtid_mode")[0][0])
    while GTID_MODES[at] != goal:
        at += 1 if GTID_MODES.index(goal) > at else -1
        server.sql(f"SET GLOBAL gtid_mode = {GTID_MODES[at]}")


@pytest.mark.parametrize("kind", ["8.4-nogtid", "5.7-nogtid"])
def test_gtid_mode_switched_while_behind(private_server, shared_server, make_ziptail, kind):
    server = private_server(kind, "--enforce-gtid-consistency=ON")
    ziptail = make_ziptail(server)
    ziptail.publish_to(shared_server())
    load_t(ziptail)
    update(ziptail)
    step_gtid_mode(server, "ON")
    assert_has_remedy(ziptail, "gtid_mode = ON_PERMISSIVE")
    step_gtid_mode(server, "ON_PERMISSIVE")
    ziptail.once()
    step_gtid_mode(server, "ON")
    ziptail.once()

    # With its last file purged, only a dump by GTIDs can go on.
    step_gtid_mode(server, "ON_PERMISSIVE")
    server.purge_binlogs()
    assert_has_remedy(ziptail, "gtid_mode = ON")
    step_gtid_mode(server, "ON")
    ziptail.once()

    ziptail.commit("DELETE FROM t WHERE id = 2", at=on(3))
    step_gtid_mode(server, "OFF")
    assert_has_remedy(ziptail, "gtid_mode = OFF_PERMISSIVE")
    step_gtid_mode(server, "OFF_PERMISSIVE")
    ziptail.once()
    assert versions(ziptail) == [*UPDATED[:2], (2, 2, 1, 3)] and gaps(ziptail) == []


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_a_file_that_the_source_cannot_open_is_no_reset(ziptail, server):
    load_t(ziptail)
    paths = []
    for change in update, lambda _: None:
        change(ziptail)
        paths.append(server.data / server.binlog_position()[0])
        server.sql("FLUSH BINARY LOGS")
    for path, advice in zip(paths, ["put the file back", "restore the file"]):
        aside = path.rename(path.with_name("aside"))
        try:
            message = ziptail.once(status=78).stderr
        finally:
            aside.rename(path)
        assert advice in message and "reset" not in message
    ziptail.once()
    assert versions(ziptail) == UPDATED and gaps(ziptail) == []


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_a_replica_that_is_behind_the_store_is_waited_for(ziptail, server, private_server):
    replica = private_server(server.kind, "--log-slave-updates", "--read-only")
    replica.replicate(server)
    if not server.mariadb:
        replica.sql("SET GLOBAL gtid_purged = %s", server.sql("SELECT @@gtid_executed")[0][0])
    del ziptail.config["target"]
    replica.sql(f"SET sql_log_bin = 0; CREATE DATABASE {ziptail.database}")
    load_t(ziptail)
    replica.catch_up(server)
    word = "SLAVE" if server.mariadb else "REPLICA"
    replica.sql(f"STOP {word}")
    update(ziptail)
    ziptail.once()
    ziptail.config["source"] = replica.address()
    assert_has_remedy(ziptail, "once it has caught up")
    replica.sql(f"START {word}")
    replica.catch_up(server)
    ziptail.once()
    assert operations(ziptail, 1) == ["insert by load", "update by binlog"]
    assert gaps(ziptail) == []


def completes_idle_days(ziptail):
    """Of a new store, since a complete day stays so."""
    ziptail.config["store"]["path"] += "-next"
    ziptail.once()
    through = ziptail.status()["tables"][0]["complete_through"]
    return through is not None and date.fromisoformat(through) > date(2024, 2, 1)


def warnings(ziptail):
    return "".join(re.findall("warning: .*", ziptail.run("check").stdout))


@pytest.fixture
def on_replica(server, private_server, make_ziptail):
    def make(*options):
        replica = private_server(server.kind, *options)
        replica.replicate(server)
        writer = make_ziptail(server)
        create_t(writer)
        replica.catch_up(server)
        ziptail = make_ziptail(replica, writer.database)
        del ziptail.config["target"]
        map_table(ziptail)
        return ziptail

    return make


@pytest.mark.parametrize("server, grant", [("8.4", None), ("5.7", None),
                                           ("mariadb", "SLAVE MONITOR")], indirect=["server"])
def test_a_channel_makes_a_replica_until_it_is_removed(on_replica, server, grant):
    ziptail = on_replica("--log-slave-updates")
    replica, word = ziptail.server, "REPLICA" if server.kind == "8.4" else "SLAVE"
    if grant:
        replica.sql(f"SET sql_log_bin = 0; GRANT {grant} ON *.* TO {READER.user}")
    assert warnings(ziptail) == ""
    replica.sql(f"STOP {word}; RESET {word}")
    assert f"RESET {word} ALL" in warnings(ziptail)
    assert not completes_idle_days(ziptail)
    replica.promote()
    assert warnings(ziptail) == ""
    assert completes_idle_days(ziptail)


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_a_promoted_mariadb_that_hides_its_channels(on_replica):
    ziptail = on_replica("--read-only")
    replica = ziptail.server
    for statement in "STOP SLAVE", "RESET SLAVE ALL":
        replica.sql(statement)
        assert "log_slave_updates" in ziptail.run("check", status=78).stdout
    replica.sql("SET GLOBAL read_only = OFF")
    assert "counts as promoted" in warnings(ziptail)
    assert completes_idle_days(ziptail)


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_a_reset_from_before_it_replicated_does_not_promote_a_mariadb(on_replica):
    ziptail = on_replica("--log-slave-updates")
    ziptail.server.sql("RESET QUERY CACHE")
    ziptail.start()
    ziptail.wait_until(lambda: "caught up" in ziptail.log())

    def probes():
        return int(ziptail.server.sql("SHOW GLOBAL STATUS LIKE 'Com_show_binlog_status'")[0][1])

    ziptail.server.sql("STOP SLAVE")
    before = probes()
    ziptail.wait_until(lambda: probes() > before + 2)
    ziptail.stop()
    assert ziptail.status()["tables"][0]["complete_through"] is None


def test_unordered_commits_must_all_finish_before_a_scan(private_server, make_ziptail):
    server = private_server("5.7-nogtid", f"--plugin-dir={CACHE}/mysql-5.7/lib/plugin",
                            "--plugin-load=semisync_master.so", "--binlog-order-commits=OFF")
    ziptail = make_ziptail(server)
    del ziptail.config["target"]
    create_t(ziptail)
    map_table(ziptail)
    assert "binlog_order_commits" in warnings(ziptail)
    server.sql("SET GLOBAL rpl_semi_sync_master_timeout = 600000, "
               "GLOBAL rpl_semi_sync_master_enabled = 1")
    end = server.binlog_position()
    with ThreadPoolExecutor(1) as pool:
        inserting = pool.submit(server.sql, f"INSERT INTO {ziptail.database}.t (id) VALUES (3)")
        try:
            wait_until(lambda: server.binlog_position() != end, "the insert to be logged")
            ziptail.start()
            time.sleep(1)
            assert "loaded" not in ziptail.log()
        finally:
            server.sql("SET GLOBAL rpl_semi_sync_master_enabled = 0")
        inserting.result()
    ziptail.wait_until(lambda: "caught up" in ziptail.log())
    ziptail.stop()
    assert len(operations(ziptail, 3)) == 1
