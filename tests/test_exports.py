"""Exports of many tables: what they cost, and that one's trouble delays no other."""

import re
from contextlib import ExitStack, contextmanager, suppress

import pymysql
import pytest

from harness.server import WRITER, Account
from harness.watching import Metrics

FAMILIES = ["5.7", "8.4", "mariadb"]


def make_tables(ziptail, count, **settings):
    names = [f"t{number}" for number in range(count)]
    for name in names:
        ziptail.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, note VARCHAR(9));"
                    f"INSERT INTO {name} VALUES (1, 0, ''), (2, 0, '')")
        ziptail.map(name, first_load={"day": "2024-01-01"}, **settings)
    return names


def make_wide_table(ziptail, name, rows, size):
    """With a power of two of rows, each of about `size` bytes."""
    ziptail.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, pad TEXT);"
                f"INSERT INTO {name} VALUES (0, 0, '')")
    for step in range(rows.bit_length() - 1):
        ziptail.sql(f"INSERT INTO {name} SELECT id + {1 << step}, a, pad FROM {name}")
    ziptail.sql(f"UPDATE {name} SET pad = REPEAT(SHA1(id), {size // 40})")
    ziptail.map(name, first_load={"day": "2024-01-01"})


def capture_only(ziptail):
    target = ziptail.config.pop("target")
    ziptail.once()
    ziptail.config["target"] = target


@contextmanager
def counting(server):
    """Fills a dict with what the server has done for others meanwhile."""
    with server.session() as session:
        def read():
            counts = {name: int(value) for name, value in session.sql(
                "SHOW GLOBAL STATUS WHERE variable_name IN "
                "('Questions', 'Connections', 'Handler_read_next', 'Handler_read_key')")}
            return {**counts, "binlog": session.sql("SHOW BINARY LOGS")[-1][1]}

        counts, first, before = {}, read(), read()
        yield counts
        counts.update({name: value - 2 * before[name] + first[name]
                       for name, value in read().items()})


def stamps(ziptail):
    return dict(ziptail.target.sql("SELECT target_table, exported_at FROM ziptail_state"))


def wait_for(ziptail, name, value):
    ziptail.wait_until(lambda: ziptail.target.value(f"SELECT MIN(a) FROM dim_{name}_zip") == value,
                       f"a = {value} in {name}", timeout=30)


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_an_export_costs_nothing_for_a_table_that_has_not_changed(ziptail, server):
    account = Account("stamper", WRITER.password, WRITER.privileges + {
        "5.7": "", "8.4": ", SESSION_VARIABLES_ADMIN", "mariadb": ", BINLOG ADMIN"}[server.kind])
    server.create_account(account)
    ziptail.config["target"].update(server.address(account))
    names = make_tables(ziptail, 24)
    capture_only(ziptail)
    with counting(server) as first:
        ziptail.run("export")
    assert first["Connections"] <= 3

    ziptail.commit("UPDATE t3 SET a = 1", at="2024-01-02")
    capture_only(ziptail)
    with counting(server) as one_changed:
        assert "exported dim_t3_zip: 4 rows written" in ziptail.run("export").stderr
    assert one_changed["Questions"] < 45

    before = stamps(ziptail)
    with counting(server) as idle:
        ziptail.run("export")
    assert idle["Questions"] < 20 and idle["Connections"] == 1
    assert idle["binlog"] < 700 + 60 * len(names)
    assert all(stamp > before[name] for name, stamp in stamps(ziptail).items())

    ziptail.target.sql("DROP TABLE dim_t1_zip, dim_t3_zip_expire_20240102;"
                       "DROP VIEW dim_t2_zip_all")
    assert sorted(re.findall(r"rebuilt (\w+)", ziptail.run("export").stderr)) == [
        "dim_t1_zip", "dim_t2_zip", "dim_t3_zip"]


def test_an_increment_does_not_list_the_targets_tables(ziptail, server):
    """The command lists the tables once, and the views once."""
    names = make_tables(ziptail, 6)
    ziptail.once()

    def rows_read(value):
        ziptail.commit(*(f"UPDATE {name} SET a = {value}" for name in names), at="2024-01-01 10:00")
        capture_only(ziptail)
        with counting(server) as counts:
            assert ziptail.run("export").stderr.count("2 rows written") == len(names)
        return counts["Handler_read_next"]

    alone = rows_read(1)
    for number in range(100):
        ziptail.target.sql(f"CREATE VIEW other{number} AS SELECT 1")
    assert rows_read(2) < alone + 300


def test_a_new_day_is_published_for_tables_that_have_not_changed(ziptail, server):
    names = make_tables(ziptail, 12, interval="closed")
    ziptail.once()
    days = "SELECT DISTINCT complete_through, expired_through FROM ziptail_state"
    (complete, expired), = ziptail.target.sql(days)
    ziptail.target.sql("UPDATE ziptail_state SET complete_through = '2024-01-05', "
                       "expired_through = '2024-01-04'")
    with counting(server) as counts:
        ziptail.run("export")
    assert ziptail.target.sql(days) == [(complete, expired)] and counts["Questions"] < 20
    assert len(stamps(ziptail)) == len(names)


@pytest.mark.sanitize
def test_blocked_tables_delay_no_other_and_the_log_names_the_holder(private_server, make_ziptail):
    """More of them than there are workers of any kind, blocked in each way."""
    server = private_server("8.4", "--performance-schema=ON")
    ziptail = make_ziptail(server)
    free, dropped, by_state, *blocked = make_tables(ziptail, 10)
    ziptail.once()
    ziptail.start()
    with ExitStack() as stack:
        locker, reader = (stack.enter_context(server.session(ziptail.target_database))
                          for _ in range(2))
        holder = locker.value("SELECT CONNECTION_ID()")
        locker.sql("LOCK TABLES " + ", ".join(f"dim_{name}_zip READ" for name in blocked))
        reader.sql("BEGIN; SELECT * FROM ziptail_state "
                   f"WHERE target_table = 'dim_{by_state}_zip' FOR SHARE")
        for name in blocked[:3]:
            ziptail.sql(f"ALTER TABLE {name} ADD b INT")
        for name in blocked:
            ziptail.sql(f"UPDATE {name} SET a = 1")
        ziptail.wait_until(lambda: all(f"dim_{name}_zip is blocked" in ziptail.log()
                                       for name in [by_state, *blocked]), "the causes")

        before = stamps(ziptail)
        ziptail.sql(f"UPDATE {free} SET a = 1")
        wait_for(ziptail, free, 1)
        ziptail.target.sql(f"DROP TABLE dim_{dropped}_zip")
        wait_for(ziptail, dropped, 0)
        assert [name for name, stamp in stamps(ziptail).items() if stamp != before[name]] == [
            f"dim_{free}_zip", f"dim_{dropped}_zip"]
        assert ziptail.log().count(" is blocked") == 1 + len(blocked)
        assert (f"connection {holder} of root@localhost holds a lock (SHARED_READ_ONLY) on "
                f"dim_{blocked[-1]}_zip") in ziptail.log()
    ziptail.wait_until(lambda: ziptail.log().count("exports work again") == 1 + len(blocked), "all")
    ziptail.run("verify")
    assert set(re.findall(r"rebuilt dim_(\w+)_zip", ziptail.log())) == {dropped}
    for name in blocked:
        ziptail.assert_mirrors(name)


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_a_lock_on_one_state_does_not_keep_the_others_from_their_stamps(ziptail, server):
    make_tables(ziptail, 3)
    ziptail.once()
    with server.session(ziptail.target_database) as reader:
        reader.sql("BEGIN; SELECT * FROM ziptail_state "
                   "WHERE target_table = 'dim_t1_zip' FOR UPDATE")
        ziptail.config["tables"].pop(1)
        with counting(server) as counts:
            ziptail.run("export")
    assert counts["Questions"] < 20


@pytest.mark.sanitize
def test_large_rebuilds_take_turns(ziptail):
    for number in range(4):
        make_wide_table(ziptail, f"w{number}", 1024, 5000)
    make_tables(ziptail, 1)
    rebuilt = re.findall(r"rebuilt (\w+)", ziptail.once().stderr)
    assert len(rebuilt) == 5 and len(ziptail.target_tables()) == 11
    ziptail.run("verify")


def test_an_increment_of_any_size_is_one_transaction(ziptail, server):
    make_wide_table(ziptail, "t", 4096, 7000)
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 1", at="2024-01-02")
    capture_only(ziptail)
    name, offset = server.binlog_position()
    assert "8192 rows written, 4096 removed" in ziptail.run("export").stderr
    events = [event[2] for event in server.sql(f"SHOW BINLOG EVENTS IN '{name}' FROM {offset}")]
    assert events[events.index("Delete_rows"):].count("Xid") == 1
    ziptail.run("verify")


@pytest.mark.sanitize
def test_an_increment_of_more_keys_than_are_held_at_once(ziptail):
    ziptail.sql("CREATE TABLE t (k VARBINARY(1000) PRIMARY KEY, a INT)")
    ziptail.map("t", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.sql("INSERT INTO t VALUES (RANDOM_BYTES(1000), 0)")
    for _ in range(13):
        ziptail.sql("INSERT INTO t SELECT RANDOM_BYTES(1000), 0 FROM t")
    assert "exported dim_t_zip: 8192 rows written" in ziptail.once().stderr
    ziptail.assert_mirrors("t")


@pytest.mark.parametrize("server, local_infile", [
    ("5.7", 0), ("8.4", 0), ("8.4", 1), ("mariadb", 1)], indirect=["server"])
def test_an_increment_past_the_binlog_cache_goes_on_as_a_rebuild(ziptail, server, set_global,
                                                                 local_infile):
    make_wide_table(ziptail, "t", 512, 1000)
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 1", at="2024-01-02")
    capture_only(ziptail)
    set_global(server, max_binlog_cache_size=256 << 10, local_infile=local_infile)
    assert "pass the target's max_binlog_cache_size" in ziptail.run("export").stderr
    ziptail.run("verify")


def test_one_connection_is_enough(ziptail, server):
    account = Account("scarce", WRITER.password, WRITER.privileges)
    server.create_account(account)
    server.sql("SET sql_log_bin = 0; ALTER USER scarce WITH MAX_USER_CONNECTIONS 1")
    ziptail.config["target"].update(server.address(account))
    make_tables(ziptail, 4)
    assert ziptail.once().stderr.count("rebuilt") == 4


def test_a_target_that_is_down_is_logged_once_for_all_tables(ziptail, proxy_for):
    make_tables(ziptail, 3)
    metrics = Metrics(ziptail)
    proxy = proxy_for(ziptail, "target")
    proxy.redirect(1)
    ziptail.start()
    ziptail.wait_until(lambda: metrics.value("export_failures_total") >= 3, "three rounds")
    proxy.redirect(ziptail.server.port)
    wait_for(ziptail, "t2", 0)
    assert ziptail.log().count("cannot export") == 1


def do_at_next_commit(ziptail, proxy_for, fault):
    """Starts the daemon, and sets the fault off when an increment holds all its locks."""
    make_tables(ziptail, 1)
    ziptail.once()
    proxy = proxy_for(ziptail, "target")
    ziptail.config["target"]["tls"] = {"mode": "disabled"}

    def tap(request):
        if request.endswith(b"COMMIT"):
            proxy.tap = lambda _: None
            fault(proxy)

    proxy.tap = tap
    ziptail.start()
    ziptail.commit("UPDATE t0 SET a = 1", at="2024-01-01 10:00")


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_exports_go_on_after_a_cut_that_the_target_does_not_notice(ziptail, proxy_for):
    do_at_next_commit(ziptail, proxy_for, lambda proxy: proxy.cut_one_side())
    wait_for(ziptail, "t0", 1)
    assert re.search(rf"ended connection \d+ of {WRITER.user}@127.0.0.1:\d+", ziptail.log())


def test_exports_go_on_after_a_link_falls_silent(private_server, make_ziptail, proxy_for):
    """The test stands in for the server's timeout, which it only reads."""
    server = private_server("8.4", "--performance-schema=ON")
    ziptail = make_ziptail(server)
    do_at_next_commit(ziptail, proxy_for, lambda proxy: proxy.stall_open())
    (holder, timeout), = ziptail.wait_until(lambda: server.sql(
        "SELECT processlist_id, variable_value FROM performance_schema.threads "
        "JOIN performance_schema.variables_by_thread USING (thread_id) "
        "JOIN performance_schema.metadata_locks ON owner_thread_id = thread_id WHERE "
        "variable_name = 'wait_timeout' AND object_name = 'dim_t0_zip' "
        "AND lock_type = 'SHARED_WRITE' AND processlist_command = 'Sleep' AND processlist_time > 1 "
        "LIMIT 1"), "the increment")
    assert int(timeout) <= 120
    for each, in server.sql("SELECT id FROM information_schema.processlist WHERE user = %s "
                            "ORDER BY id", WRITER.user):
        with suppress(pymysql.MySQLError):  # it has ended by itself
            server.sql(f"KILL {each}")
    wait_for(ziptail, "t0", 1)
    assert f"our connection {holder}," in ziptail.log()
