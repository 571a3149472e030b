"""Links that break, logs that vanish, and failover."""

import time

import pytest

from harness.product import set_midnight_in
from harness.sample import (LOADED, NOW, OPEN, assert_open_rows_equal_source, gaps, load_t,
                            map_table, on, operations, versions)
from harness.server import READER

UPDATED = [(1, 1, 1, 2), (1, 5, 2, OPEN), (2, 2, 1, OPEN)]


def update(ziptail):
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(2))


def start_following(ziptail):
    times = ziptail.log().count("caught up")
    ziptail.start(wait=False)
    ziptail.wait_until(lambda: ziptail.log().count("caught up") > times, "it to catch up")


def assert_refused(ziptail, cause):
    before = ziptail.status()["position"]
    message = ziptail.once(status=78).stderr
    assert cause in message and "--resync" in message
    assert ziptail.status()["position"] == before


@pytest.mark.parametrize("kind", ["8.4", "5.7-nogtid", "mariadb"])
def test_a_purge_is_a_gap_only_if_it_takes_what_was_not_read(private_server, make_ziptail, kind):
    server = private_server(kind)
    ziptail = make_ziptail(server)
    load_t(ziptail)
    update(ziptail)
    server.sql("FLUSH BINARY LOGS")
    ziptail.once()
    server.sql("PURGE BINARY LOGS TO %s", server.binlog_position()[0])
    ziptail.once("--resync")
    assert gaps(ziptail) == []

    ziptail.sql("ALTER TABLE t ADD c INT FIRST")
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", "DELETE FROM t WHERE id = 2",
                   "INSERT INTO t VALUES (3, 3, 3, '')", at=on(3))
    server.purge_binlogs()
    assert_refused(ziptail, "purged")
    ziptail.start(wait=False)
    ziptail.wait_for_exit(78)
    assert versions(ziptail) == UPDATED

    assert "has a gap" in ziptail.once("--resync").stderr
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 5, 2, NOW), (1, 6, NOW, OPEN), (2, 2, 1, NOW),
                                 (3, 3, NOW, OPEN)]
    assert gaps(ziptail) == ["the source's binlog was lost"]
    ziptail.sql("UPDATE t SET a = 7 WHERE id = 3")
    ziptail.once()
    assert operations(ziptail, 3) == ["insert by rescan", "update by binlog"]


@pytest.mark.parametrize("kind", ["5.7", "mariadb"])
def test_gtids_carry_it_over_the_purge_of_the_last_file_read(
        private_server, make_ziptail, shared_server, kind):
    ziptail = make_ziptail(private_server(kind))
    ziptail.publish_to(shared_server("8.4"))
    load_t(ziptail)
    ziptail.server.purge_binlogs()
    ziptail.run("verify")
    ziptail.once()
    update(ziptail)
    ziptail.once()
    assert versions(ziptail) == UPDATED and gaps(ziptail) == []


@pytest.mark.parametrize("kind", ["9.6", "mariadb"])
def test_a_reset_is_refused_even_once_the_numbers_are_used_again(
        private_server, make_ziptail, shared_server, kind):
    server = private_server(kind)
    ziptail = make_ziptail(server)
    ziptail.publish_to(shared_server("8.4"))
    load_t(ziptail)
    file, offset = server.binlog_position()
    server.sql("RESET MASTER" if server.mariadb else "RESET BINARY LOGS AND GTIDS")
    assert_refused(ziptail, "reset")
    for a in range(20):
        ziptail.sql(f"UPDATE t SET a = {a + 10}")
    assert server.binlog_position() > (file, offset)
    assert_refused(ziptail, "reset")

    # The first file after a reset has been purged too, so only the GTIDs are left to compare.
    server.purge_binlogs()
    assert_refused(ziptail, "reset")
    ziptail.once("--resync")
    assert_open_rows_equal_source(ziptail)
    assert len(gaps(ziptail)) == 1


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_another_reader_with_the_same_server_id(ziptail, server, make_ziptail):
    ziptail.config["source"]["server_id"] = 4242
    load_t(ziptail)
    start_following(ziptail)
    rival = make_ziptail(server, ziptail.database)
    rival.config["source"]["server_id"] = 4242
    map_table(rival)
    rival.once(status=None)
    ziptail.wait_until(lambda: "server_id 4242" in ziptail.log())
    update(ziptail)
    ziptail.wait_until(lambda: versions(ziptail) == UPDATED)


@pytest.mark.parametrize("server", ["5.7"], indirect=True)
def test_an_event_larger_than_the_sources_packets(ziptail, shared_server):
    size = 4 << 20
    assert ziptail.source.value("SELECT @@max_allowed_packet") == size
    ziptail.publish_to(shared_server("8.4"))
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b LONGBLOB, c LONGBLOB);"
                f"INSERT INTO t VALUES (1, 1, REPEAT('b', {size}), REPEAT('c', {size}))")
    map_table(ziptail)
    ziptail.once()
    update(ziptail)
    ziptail.once()
    assert versions(ziptail) == UPDATED[:2]
    assert_open_rows_equal_source(ziptail)


@pytest.mark.parametrize("kind", ["5.7-nogtid", "mariadb"])
def test_the_daemon_outlasts_a_crash_that_reuses_table_ids(private_server, make_ziptail, kind):
    ziptail = make_ziptail(private_server(kind))
    load_t(ziptail)
    ziptail.sql("CREATE TABLE other LIKE t")
    start_following(ziptail)
    for order in (["t", "other"], ["other", "t"]):
        ziptail.server.kill()
        ziptail.server.start()
        for table in order:
            ziptail.sql(f"INSERT INTO {table} SELECT COUNT(*) + 10, {len(table)}, '' FROM {table}")
    ziptail.wait_until(lambda: versions(ziptail) == [*LOADED, (12, 1, NOW, OPEN),
                                                     (13, 1, NOW, OPEN)])
    ziptail.stop()
    assert gaps(ziptail) == []


@pytest.mark.sanitize
def test_cut_and_killed_links_lose_and_double_nothing(ziptail, server, proxy_for):
    load_t(ziptail)
    proxy = proxy_for(ziptail)
    start_following(ziptail)
    for a in range(2, 4):
        proxy.cut_after(100 * a)
        ziptail.commit(f"UPDATE t SET a = {a} WHERE id = 1", at=on(a))
        ziptail.wait_until(proxy.tripped.is_set)
    ziptail.wait_until(lambda: (1, 3, 3, OPEN) in versions(ziptail))
    for link, in server.sql("SELECT id FROM information_schema.processlist WHERE user = %s AND "
                            "command LIKE 'Binlog Dump%%' ORDER BY id DESC LIMIT 1", READER.user):
        server.sql(f"KILL QUERY {link}")
    ziptail.commit("DELETE FROM t WHERE id = 1", at=on(4))
    ziptail.wait_until(lambda: versions(ziptail) == [*((1, a, a, a + 1) for a in range(1, 4)),
                                                     LOADED[1]])
    ziptail.stop()
    assert len(operations(ziptail, 1)) == 4


def test_a_silent_link_is_replaced_and_completes_no_day(ziptail, proxy_for):
    load_t(ziptail)
    proxy = proxy_for(ziptail)
    day, midnight = set_midnight_in(ziptail, 4)
    start_following(ziptail)
    # One for queries and one that tests privileges come before the stream's.
    ziptail.wait_until(lambda: proxy.accepted >= 4, "a worker to connect after the stream")
    proxy.stall_newest(2)
    ziptail.sql("UPDATE t SET a = 5 WHERE id = 1")
    assert time.time() < midnight
    time.sleep(midnight + 2 - time.time())
    status = ziptail.status()
    assert status["tables"][0]["complete_through"] < str(day) and status["lag_seconds"] > 2
    ziptail.wait_until(lambda: ziptail.state("dim_t_zip")["complete_through"] == day)
    assert_open_rows_equal_source(ziptail)
    assert "reconnecting" in ziptail.log()


def test_a_target_that_is_down_delays_exports_and_nothing_else(ziptail, proxy_for):
    load_t(ziptail)
    proxy = proxy_for(ziptail, "target")
    proxy.stall()
    start_following(ziptail)
    update(ziptail)
    ziptail.wait_until(lambda: len(operations(ziptail, 1)) == 2)
    assert versions(ziptail) == LOADED
    proxy.cut()
    proxy.resume()
    ziptail.wait_until(lambda: versions(ziptail) == UPDATED)


@pytest.fixture
def pair(request, private_server, shared_server, make_ziptail):
    """A ziptail that has loaded t from a primary, and that primary's replica."""
    primary, replica = (private_server(request.param, "--log-slave-updates") for _ in range(2))
    replica.sql("FLUSH BINARY LOGS; FLUSH BINARY LOGS")
    replica.replicate(primary)
    ziptail = make_ziptail(primary)
    ziptail.publish_to(shared_server("8.4"))
    load_t(ziptail)
    replica.catch_up(primary)
    return ziptail, replica


def fail_over(ziptail, replica):
    ziptail.server.kill()
    replica.promote()
    ziptail.server = replica


@pytest.mark.parametrize("pair", ["8.4", "mariadb"], indirect=True)
def test_failover_to_a_replica_that_had_every_transaction(pair, proxy_for):
    ziptail, replica = pair
    proxy = proxy_for(ziptail)
    start_following(ziptail)
    update(ziptail)
    ziptail.wait_until(lambda: versions(ziptail) == UPDATED)
    proxy.stall()
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at=on(3))
    replica.catch_up(ziptail.server)
    fail_over(ziptail, replica)
    ziptail.commit("UPDATE t SET a = 7 WHERE id = 1", at=on(4))
    proxy.redirect(replica.port)
    proxy.resume()
    ziptail.wait_until(lambda: versions(ziptail) == [
        (1, 1, 1, 2), (1, 5, 2, 3), (1, 6, 3, 4), (1, 7, 4, OPEN), (2, 2, 1, OPEN)])
    ziptail.run("verify")
    ziptail.stop()
    ziptail.commit("DELETE FROM t", at=on(5))
    ziptail.once()
    assert operations(ziptail, 1) == ["insert by load", *["update by binlog"] * 3,
                                      "delete by binlog"]
    assert gaps(ziptail) == []


@pytest.mark.parametrize("pair", ["8.4", "mariadb"], indirect=True)
def test_failover_with_a_rescan_due_and_nothing_new_to_read(pair):
    ziptail, replica = pair
    ziptail.commit("ALTER TABLE t ADD c INT DEFAULT 3", at=on(2))
    replica.catch_up(ziptail.server)
    fail_over(ziptail, replica)
    ziptail.config["source"] = replica.address()
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 1, 2, OPEN), (2, 2, 1, 2), (2, 2, 2, OPEN)]
    assert gaps(ziptail) == []
    ziptail.run("verify")


@pytest.mark.parametrize("pair", ["mariadb"], indirect=True)
def test_failover_with_a_rescan_that_has_to_wait_for_the_new_log(pair):
    ziptail, replica = pair
    # The old server's place is then past all of the new one's.
    ziptail.sql("FLUSH BINARY LOGS;" * 5 + "ALTER TABLE t DROP PRIMARY KEY")
    ziptail.once(status=78)
    replica.catch_up(ziptail.server)
    fail_over(ziptail, replica)
    ziptail.config["source"] = replica.address()
    ziptail.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    ziptail.once()
    assert versions(ziptail) == LOADED


@pytest.mark.parametrize("pair", ["mariadb"], indirect=True)
def test_failover_in_a_load_from_the_oldest_binlog(pair):
    ziptail, replica = pair
    ziptail.sql("CREATE TABLE u LIKE t; INSERT INTO u (id) SELECT seq FROM seq_1_to_1000")
    ziptail.map("u", layout="single", first_load={"from": "oldest_binlog"})
    ziptail.config["source"]["scan_rows_per_second"] = 20
    ziptail.start()
    ziptail.wait_until(lambda: any(table["state"] == "loading" and table["loaded_rows"]
                                   for table in ziptail.status()["tables"]))
    ziptail.kill()
    replica.catch_up(ziptail.server)
    fail_over(ziptail, replica)
    ziptail.config["source"] = replica.address()
    ziptail.once()
    assert_open_rows_equal_source(ziptail, "u")
    assert operations(ziptail, 1, "u") == ["insert by binlog"]


@pytest.mark.parametrize("pair", ["mariadb"], indirect=True)
def test_exports_to_a_replica_complete_no_day_even_if_it_is_stopped(pair, make_ziptail):
    writer, replica = pair
    ziptail = make_ziptail(replica, writer.database)
    map_table(ziptail)
    ziptail.once()
    update(writer)
    replica.catch_up(writer.server)
    ziptail.once()
    replica.sql("STOP SLAVE")
    ziptail.once()
    assert str(ziptail.state("dim_t_zip")["complete_through"]) == "2024-01-01"
    # As one of two primaries, or one that was promoted and not reset.
    ziptail.commit("DELETE FROM t", at=on(5))
    ziptail.once()
    assert str(ziptail.state("dim_t_zip")["complete_through"]) == "2024-01-04"


@pytest.mark.parametrize("pair", ["8.4", "mariadb"], indirect=True)
def test_failover_to_a_replica_that_was_behind(pair):
    ziptail, replica = pair
    replica.promote()
    update(ziptail)
    ziptail.once()
    fail_over(ziptail, replica)
    ziptail.config["source"] = replica.address()
    assert_refused(ziptail, "lacks transactions")
    # MariaDB now gives the lost transaction's number to another.
    for a in (6, 7, 8):
        ziptail.sql(f"UPDATE t SET a = {a} WHERE id = 2")
        assert_refused(ziptail, "lacks transactions")
    ziptail.once("--resync")
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 5, 2, NOW), (1, 1, NOW, OPEN), (2, 2, 1, NOW),
                                 (2, 8, NOW, OPEN)]
    assert len(gaps(ziptail)) == 1
    ziptail.run("verify")


@pytest.mark.parametrize("pair", ["5.7-nogtid"], indirect=True)
def test_failover_without_gtids_is_refused(pair):
    ziptail, replica = pair
    fail_over(ziptail, replica)
    ziptail.config["source"] = replica.address()
    assert_refused(ziptail, "without GTIDs")
    ziptail.once("--resync")
    assert versions(ziptail) == LOADED and len(gaps(ziptail)) == 1


@pytest.mark.parametrize("pair", ["5.7-nogtid"], indirect=True)
def test_failover_by_gtids_that_were_switched_on_later(pair):
    ziptail, replica = pair
    servers = (ziptail.server, replica)
    for setting in ("enforce_gtid_consistency = ON", "gtid_mode = OFF_PERMISSIVE",
                    "gtid_mode = ON_PERMISSIVE", "gtid_mode = ON"):
        for server in servers:
            server.sql(f"SET GLOBAL {setting}")
        replica.catch_up(ziptail.server)
    update(ziptail)
    ziptail.once()
    ziptail.commit("DELETE FROM t WHERE id = 2", at=on(3))
    replica.catch_up(ziptail.server)
    fail_over(ziptail, replica)
    ziptail.config["source"] = replica.address()
    ziptail.once()
    assert versions(ziptail) == [*UPDATED[:2], (2, 2, 1, 3)]
    assert operations(ziptail, 1) == ["insert by load", "update by binlog"]


def test_a_primary_that_is_demoted_and_logs_nothing_more(private_server, make_ziptail):
    old, new = private_server("5.7"), private_server("5.7")
    new.replicate(old)
    ziptail = make_ziptail(old)
    load_t(ziptail)
    new.catch_up(old)
    new.promote()
    start_following(ziptail)
    old.replicate(new)
    ziptail.wait_for_exit(78)
    assert "log_slave_updates" in ziptail.log()

    # Its log goes on without a break, but lacks what it applied meanwhile.
    new.sql(f"DELETE FROM {ziptail.database}.t WHERE id = 1")
    old.catch_up(new)
    old.promote()
    assert_refused(ziptail, "not in its binlog")
    ziptail.once("--resync")
    assert versions(ziptail) == [(1, 1, 1, NOW), LOADED[1]]
