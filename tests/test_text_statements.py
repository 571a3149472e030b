"""Writes that are logged as text: which tables they cost a rescan, and how often."""

import re
import subprocess
import time

import pytest

from harness import process
from harness.sample import (LOADED, NOW, OPEN, assert_open_rows_equal_source, create_t, fill_t,
                            gaps, load_t, map_table, on, versions)

MYSQL = ["5.7", "8.0", "8.4", "9.6"]


@pytest.fixture
def make_database(server):
    names = []

    def make(name):
        names.append(name)
        server.sql(f"CREATE DATABASE {name}")
        return name

    yield make
    server.sql("SET foreign_key_checks = 0;" + "".join(f"DROP DATABASE {each};" for each in names)
               + "SET foreign_key_checks = 1")


def as_text(ziptail, *statements, at=None, server=None):
    with (server or ziptail.server).session(ziptail.database) as session:
        session.sql("SET binlog_format = STATEMENT")
        session.commit(*statements, at=at)


def suspended(log):
    return sorted(re.findall(r"\.(\w+) needs a rescan", log))


def settle(ziptail, value):
    """Waits until the daemon has published a row that is written now."""
    ziptail.sql(f"REPLACE INTO t (id, a) VALUES (0, {value})")
    ziptail.wait_until(lambda: (0, value, NOW, OPEN) in versions(ziptail))


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_the_heartbeat_of_rds_spoils_no_rescan(ziptail, server):
    load_t(ziptail)
    server.sql("CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT)")
    try:
        ziptail.commit("ALTER TABLE t MODIFY a SMALLINT", at=on(2))
        ziptail.commit("UPDATE t SET a = 30 WHERE id = 1", at=on(3))
        ziptail.commit("UPDATE t SET a = 40 WHERE id = 1", at=on(4))
        for day in (5, 6):
            as_text(ziptail, f"INSERT INTO mysql.rds_heartbeat2(id, value) values (1,{day}) "
                             f"ON DUPLICATE KEY UPDATE value = {day}", at=on(day))
            assert "as text" not in ziptail.once().stderr
    finally:
        server.sql("DROP TABLE mysql.rds_heartbeat2")
    assert versions(ziptail) == [(1, 1, 1, 3), (1, 30, 3, 4), (1, 40, 4, OPEN), (2, 2, 1, OPEN)]
    assert gaps(ziptail) == []


@pytest.mark.parametrize("server", MYSQL, indirect=True)
@pytest.mark.quick
def test_only_the_databases_that_a_statement_opened_are_rescanned(ziptail, make_database):
    shop = ziptail.database
    ops, crm = make_database("text_ops"), make_database("text_crm")
    create_t(ziptail)
    ziptail.sql(f"""
        CREATE TABLE {crm}.u (id INT PRIMARY KEY);
        CREATE TABLE {ops}.plain (n INT);
        CREATE TABLE {ops}.calls (n INT);
        CREATE TABLE {ops}.fires (n INT);
        CREATE TRIGGER {ops}.pass_on AFTER INSERT ON {ops}.fires FOR EACH ROW
            UPDATE {shop}.t SET a = NEW.n WHERE id = 1;
        CREATE VIEW {ops}.v AS SELECT * FROM {shop}.t;
        CREATE FUNCTION {ops}.f (n INT) RETURNS INT DETERMINISTIC BEGIN
            INSERT INTO {ops}.fires VALUES (n); INSERT INTO {ops}.calls VALUES (n); RETURN n; END
        """)
    map_table(ziptail)
    ziptail.config["tables"].append({"source": f"{crm}.u"})
    ziptail.once()
    as_text(ziptail, f"INSERT INTO {ops}.plain VALUES (1)", f"DELETE FROM {ops}.plain")
    assert "rescan" not in ziptail.once().stderr
    for day, statement in enumerate([
            f"INSERT INTO {ops}.fires VALUES (2)", f"UPDATE {ops}.v SET a = 3 WHERE id = 1",
            f"DO {ops}.f(4)", f"INSERT INTO {ops}.plain VALUES ({ops}.f(5))"], 2):
        as_text(ziptail, statement, at=on(day))
        log = ziptail.once().stderr
        assert suspended(log) == ["t"], statement
    assert f"{ops}.plain" in log and "source.ignore_statements_on" in log
    assert versions(ziptail) == [*((1, a, a, a + 1) for a in range(1, 5)), (1, 5, 5, OPEN),
                                 (2, 2, 1, OPEN)]
    assert gaps(ziptail) == []


@pytest.mark.parametrize("server", ["5.7", "9.6"], indirect=True)
def test_a_cascade_from_another_database_is_never_passed_over(ziptail, make_database):
    ops = make_database("text_ops")
    create_t(ziptail)
    ziptail.sql(f"""
        CREATE TABLE {ops}.parent (id INT PRIMARY KEY); INSERT INTO {ops}.parent VALUES (1), (2);
        CREATE TABLE {ops}.fires (n INT);
        CREATE TRIGGER {ops}.pass_on AFTER INSERT ON {ops}.fires FOR EACH ROW
            DELETE FROM {ops}.parent WHERE id = NEW.n;
        ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES {ops}.parent (id) ON DELETE CASCADE""")
    map_table(ziptail)
    ziptail.config["source"]["ignore_statements_on"] = [f"{ops}.parent"]
    ziptail.once()
    as_text(ziptail, f"INSERT INTO {ops}.fires VALUES (1)", at=on(2))
    ziptail.once()
    as_text(ziptail, f"DELETE FROM {ops}.parent", at=on(3))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (2, 2, 1, 3)]


def test_more_databases_than_the_log_lists(ziptail, make_database):
    names = [make_database(f"text_{i}") for i in range(17)]
    ziptail.sql(";".join(f"CREATE TABLE {name}.x (n INT)" for name in names))
    load_t(ziptail)
    for count, tables in [(16, []), (17, ["t"])]:
        joined = ", ".join(f"{name}.x" for name in names[1:count])
        as_text(ziptail, f"INSERT INTO {names[0]}.x SELECT COUNT(*) FROM {joined}")
        assert suspended(ziptail.once().stderr) == tables


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_the_setting_covers_only_unmapped_targets(ziptail, make_database):
    make_database("percona")
    ziptail.sql("CREATE TABLE percona.hb (n INT); CREATE TABLE beat_1 (n INT);"
                "CREATE TABLE `a*` (n INT); CREATE TABLE ab (n INT); INSERT INTO beat_1 VALUES (1)")
    load_t(ziptail)
    shop = ziptail.database
    for patterns, statement, tables in [
            (None, "INSERT INTO percona.hb SELECT MAX(a) FROM t", []),
            ([], "INSERT INTO percona.hb SELECT MAX(a) FROM t", ["t"]),
            ([f"{shop}.beat_?"], "UPDATE beat_1 b JOIN t ON t.id = 1 SET b.n = t.a + 1", []),
            ([f"{shop}.beat_?"], "UPDATE beat_1 b JOIN t ON t.id = 1 SET a = 7", ["t"]),
            ([f"{shop}.`a*`"], "INSERT INTO `a*` VALUES (1)", []),
            ([f"{shop}.`a*`"], "INSERT INTO ab VALUES (1)", ["t"]),
            (["*.*"], "DELETE FROM t WHERE id = 2", ["t"])]:
        ziptail.config["source"]["ignore_statements_on"] = patterns
        as_text(ziptail, statement)
        assert suspended(ziptail.once().stderr) == tables, statement
    assert_open_rows_equal_source(ziptail)
    for wrong in ("percona", "a.b.c", "a.`b", ".b"):
        ziptail.config["source"]["ignore_statements_on"] = [wrong]
        assert "takes a list of database.table" in ziptail.once(status=78).stderr


def test_a_restart_that_empties_an_unmapped_memory_table(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("5.7-nogtid"))
    ziptail.sql("CREATE TABLE cache (n INT) ENGINE = MEMORY")
    load_t(ziptail)
    ziptail.sql("CREATE TRIGGER pass_on AFTER DELETE ON cache FOR EACH ROW DELETE FROM t")
    ziptail.server.restart()
    ziptail.sql("INSERT INTO cache VALUES (1)")
    assert "rescan" not in ziptail.once().stderr
    assert versions(ziptail) == LOADED
    # The very same words from a client fire the trigger.
    as_text(ziptail, f"DELETE FROM `{ziptail.database}`.`cache`", at=on(2))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (2, 2, 1, 2)]
    assert gaps(ziptail) == []


def test_a_replica_lists_what_its_own_triggers_reach(private_server, make_ziptail):
    primary, replica = private_server(), private_server()
    ziptail = make_ziptail(replica)
    load_t(ziptail)
    replica.replicate(primary)

    def relay(statements):
        replica.sql("STOP REPLICA; SET GLOBAL binlog_format = MIXED; START REPLICA")
        primary.sql(f"SET binlog_format = STATEMENT; {statements}")
        replica.catch_up(primary)
        replica.sql("STOP REPLICA; SET GLOBAL binlog_format = ROW")
        return suspended(ziptail.once().stderr)

    assert relay("CREATE DATABASE ops; CREATE TABLE ops.x (n INT);"
                 "INSERT INTO ops.x VALUES (1)") == []
    replica.sql("CREATE TRIGGER ops.pass_on AFTER INSERT ON ops.x FOR EACH ROW "
                f"UPDATE {ziptail.database}.t SET a = NEW.n")
    assert relay("INSERT INTO ops.x VALUES (9)") == ["t"]
    assert_open_rows_equal_source(ziptail)


# Debian's pt-heartbeat needs SHOW MASTER STATUS, which 8.4 has dropped.
@pytest.mark.parametrize("server", ["8.0", "mariadb"], indirect=True)
def test_perconas_heartbeat_and_checksums_cost_nothing(ziptail, server, make_database):
    make_database("percona")
    create_t(ziptail)
    fill_t(ziptail, 3000)
    map_table(ziptail)
    ziptail.once()
    ziptail.start()
    login = ["--no-version-check", f"S={server.socket},u=root"]
    tools = [process.spawn(command + login, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
             for command in (
        ["pt-heartbeat", "--update", "--replace", "--create-table", "--database=percona",
         "--interval=0.2", "--run-time=2", "--set-vars=binlog_format=STATEMENT"],
        ["pt-table-checksum", f"--databases={ziptail.database}", "--chunk-size=500",
         "--recursion-method=none", "--no-check-binlog-format"])]
    for tool in tools:
        printed, _ = tool.communicate(timeout=process.TIMEOUT)
        assert tool.returncode == 0, printed.decode()
    settle(ziptail, 1)
    ziptail.stop()
    name, _ = server.binlog_position()
    logged = [event[5] for event in server.sql("SHOW BINLOG EVENTS IN %s", name)]
    for table in ("heartbeat", "checksums"):
        assert sum(f"REPLACE INTO `percona`.`{table}`" in each for each in logged) > 1, table
    assert "rescan" not in ziptail.log()
    assert gaps(ziptail) == []


def test_a_stream_of_statements_is_rate_limited_until_a_reload_ignores_it(ziptail):
    ziptail.sql("CREATE TABLE beat (n INT)")
    load_t(ziptail)
    ziptail.start()
    settle(ziptail, 0)
    started = time.monotonic()
    for n in range(1, 21):
        as_text(ziptail, f"INSERT INTO beat VALUES ({n})")
        ziptail.sql(f"UPDATE t SET a = {100 + n} WHERE id = 1")
        time.sleep(0.2)
    # A slow machine is allowed the rescans that fall due meanwhile.
    assert ziptail.log().count("rescanned") <= 2 + (time.monotonic() - started) // 10
    settle(ziptail, 1)
    assert_open_rows_equal_source(ziptail)
    assert [each["origin"] for each in ziptail.history("1")] == ["load"] + ["binlog"] * 20

    ziptail.config["source"]["ignore_statements_on"] = [f"{ziptail.database}.beat"]
    ziptail.reload()
    settle(ziptail, 2)
    before = suspended(ziptail.log())
    as_text(ziptail, "INSERT INTO beat VALUES (0)")
    settle(ziptail, 3)
    ziptail.stop()
    assert suspended(ziptail.log()) == before


def test_a_long_rest_is_spent_in_the_stream_through_ddl(ziptail):
    create_t(ziptail)
    fill_t(ziptail, 1000)
    map_table(ziptail)
    ziptail.once()
    ziptail.config["source"]["scan_rows_per_second"] = 180
    ziptail.start()
    as_text(ziptail, "UPDATE t SET a = 5 WHERE id = 1", at=on(2))
    ziptail.wait_until(lambda: "rescanned" in ziptail.log())
    as_text(ziptail, "UPDATE t SET a = 6 WHERE id = 1", at=on(3))
    ziptail.commit("UPDATE t SET a = 7 WHERE id = 2", at=on(4))
    ziptail.wait_until(lambda: (2, 7, 4, OPEN) in versions(ziptail))
    assert ziptail.log().count("rescanned") == 1
    ziptail.commit("ALTER TABLE t MODIFY a SMALLINT", at=on(5))
    ziptail.commit("UPDATE t SET a = 8 WHERE id = 2", at=on(6))
    ziptail.wait_until(lambda: (2, 8, 6, OPEN) in versions(ziptail))
    ziptail.stop()
    assert ziptail.log().count("rescanned") == 1
    del ziptail.config["source"]["scan_rows_per_second"]
    ziptail.once()
    assert versions(ziptail)[:6] == [(1, 1, 1, 2), (1, 5, 2, NOW), (1, 6, NOW, OPEN),
                                     (2, 2, 1, 4), (2, 7, 4, 6), (2, 8, 6, OPEN)]
    assert gaps(ziptail) == ["a statement that was logged as text, not as rows"]
