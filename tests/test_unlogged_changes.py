"""Changes for which the log has no row events."""

import pytest

from harness.logins import grant_only
from harness.sample import (LOADED, NOW, OPEN, assert_open_rows_equal_source, create_t, gaps,
                            load_t, map_table, on, operations, versions)

FAMILIES = ["5.7", "8.4", "9.6", "mariadb"]


def commit_as_text(ziptail, *statements, at):
    with ziptail.server.session(ziptail.database) as session:
        session.sql("SET binlog_format = STATEMENT")
        session.commit(*statements, at=at)


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_partition_ddl_is_dated_at_the_statement(ziptail):
    ziptail.sql("CREATE TABLE x (id INT PRIMARY KEY, a INT, b TEXT); INSERT INTO x (id, a) "
                "VALUES (3, 3)")
    map_table(ziptail, "x")
    load_t(ziptail, "PARTITION BY LIST (id) (PARTITION p1 VALUES IN (1), "
                    "PARTITION p2 VALUES IN (2, 3), PARTITION p4 VALUES IN (4))")
    for day, change in enumerate(["DROP PARTITION p1", "EXCHANGE PARTITION p2 WITH TABLE x",
                                  "TRUNCATE PARTITION p2"], 2):
        ziptail.commit(f"ALTER TABLE t {change}", at=on(day))
        ziptail.commit(f"REPLACE INTO t (id, a) VALUES (4, {day})", at=on(day + 1))
        ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (2, 2, 1, 3), (3, 3, 3, 4),
                                 (4, 2, 3, 4), (4, 3, 4, 5), (4, 4, 5, OPEN)]
    assert versions(ziptail, "x") == [(2, 2, 3, OPEN), (3, 3, 1, 3)]
    assert gaps(ziptail) == []


def load_family(ziptail):
    """In both tables `a` is the foreign key."""
    ziptail.sql("""
        CREATE TABLE parent (id INT PRIMARY KEY);
        CREATE TABLE child (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES parent (id)
                            ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE grandchild (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES child (id)
                                 ON DELETE SET NULL);
        INSERT INTO parent VALUES (1), (2), (3);
        INSERT INTO child VALUES (1, 1), (2, 2), (3, 3);
        INSERT INTO grandchild VALUES (1, 1), (2, 2)""")
    map_table(ziptail, "child")
    map_table(ziptail, "grandchild")
    ziptail.once()


def assert_family_followed(ziptail):
    assert_open_rows_equal_source(ziptail, "child")
    assert_open_rows_equal_source(ziptail, "grandchild")


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_cascades_reach_the_same_open_rows_on_every_server(ziptail, server):
    load_family(ziptail)
    checked = ziptail.run("check")
    assert "parent" not in checked.stdout + checked.stderr
    ziptail.commit("DELETE FROM parent WHERE id = 1", "UPDATE parent SET id = 7 WHERE id = 2",
                   at=on(2))
    assert "rescan" not in ziptail.once().stderr
    assert versions(ziptail, "child") == [(1, 1, 1, 2), (2, 2, 1, 2), (2, 7, 2, OPEN),
                                          (3, 3, 1, OPEN)]
    assert versions(ziptail, "grandchild") == [(1, 1, 1, 2), (1, None, 2, OPEN), (2, 2, 1, OPEN)]
    origin = "binlog" if server.kind == "9.6" else "cascade"
    assert operations(ziptail, 1, "grandchild") == ["insert by load", f"update by {origin}"]
    assert gaps(ziptail) == []

    ziptail.sql("SET foreign_key_checks = 0; DELETE FROM parent; SET foreign_key_checks = 1")
    assert "rescan" not in ziptail.once().stderr
    assert (3, 3, 1, OPEN) in versions(ziptail, "child")
    assert_family_followed(ziptail)


def test_a_cascade_is_not_dated_at_an_earlier_statement_that_is_read_with_it(ziptail):
    load_family(ziptail)
    ziptail.commit("ALTER TABLE child ADD c INT DEFAULT (3 + 4)", at=on(2))
    ziptail.commit("DELETE FROM parent WHERE id = 3", "UPDATE parent SET id = 5 WHERE id = 2",
                   at=on(5))
    ziptail.once()
    assert versions(ziptail, "child") == [(1, 1, 1, 2), (1, 1, 2, OPEN), (2, 2, 1, NOW),
                                          (2, 5, NOW, OPEN), (3, 3, 1, NOW)]
    assert gaps(ziptail) == ["changes that foreign keys cascaded"]
    assert_family_followed(ziptail)


def test_cascades_that_mysql_9_is_told_not_to_log(private_server, make_ziptail):
    server = private_server("9.6", "--innodb-native-foreign-keys=ON")
    ziptail = make_ziptail(server)
    load_family(ziptail)
    ziptail.sql("DELETE FROM parent WHERE id = 1")
    ziptail.once()
    assert_family_followed(ziptail)

    # The setting that counts is the one under which the log was written.
    ziptail.sql("DELETE FROM parent WHERE id = 2")
    server.options.clear()
    server.restart()
    ziptail.once()
    assert_family_followed(ziptail)


def test_a_table_that_cascades_into_itself(ziptail):
    create_t(ziptail)
    ziptail.sql("INSERT INTO t VALUES (3, 2, ''), (4, 3, '');"
                "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t (id) ON DELETE CASCADE")
    map_table(ziptail)
    ziptail.once()
    ziptail.commit("DELETE FROM t WHERE id = 3", at=on(2))
    ziptail.once()
    assert versions(ziptail) == [*LOADED, (3, 2, 1, 2), (4, 3, 1, 2)]


@pytest.mark.sanitize
def test_the_daemon_follows_a_cascade_from_a_foreign_key_added_later(ziptail):
    ziptail.sql("CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2)")
    load_t(ziptail)
    ziptail.start()
    ziptail.wait_until(lambda: "caught up" in ziptail.log())
    ziptail.sql("ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES parent (id) ON DELETE CASCADE;"
                "DELETE FROM parent WHERE id = 1")
    ziptail.wait_until(lambda: versions(ziptail) == [(1, 1, 1, NOW), (2, 2, 1, OPEN)])
    ziptail.stop()


def test_a_cascade_from_a_foreign_key_that_has_been_dropped_since(ziptail):
    load_family(ziptail)
    ziptail.sql("DELETE FROM parent WHERE id = 1; SET foreign_key_checks = 0; DROP TABLE parent")
    ziptail.once()
    assert_family_followed(ziptail)
    ziptail.sql("SET foreign_key_checks = 1; DELETE FROM child WHERE id = 2;"
                "ALTER TABLE grandchild DROP FOREIGN KEY grandchild_ibfk_1")
    ziptail.once()
    assert_family_followed(ziptail)


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_check_says_which_foreign_keys_it_cannot_see(ziptail, server):
    load_family(ziptail)
    grant_only(ziptail, "child")
    del ziptail.config["tables"][1]
    checked = ziptail.run("check")
    assert any("parent" in line and "SELECT" in line
               for line in (checked.stdout + checked.stderr).splitlines())
    ziptail.sql("DELETE FROM parent WHERE id = 1")
    ziptail.once()
    assert_open_rows_equal_source(ziptail, "child")


@pytest.mark.parametrize("server", ["5.7-nogtid", "8.4", "mariadb"], indirect=True)
def test_statements_logged_as_text_are_rescanned_whatever_they_name(ziptail, server):
    ziptail.sql("""
        CREATE TABLE other (n INT);
        CREATE TRIGGER pass_on AFTER INSERT ON other FOR EACH ROW
            UPDATE t SET a = NEW.n WHERE id = 1;
        CREATE FUNCTION set_a (n INT) RETURNS INT DETERMINISTIC
            BEGIN UPDATE t SET a = n WHERE id = 1; RETURN n; END""")
    load_t(ziptail)
    ziptail.sql("CREATE VIEW v AS SELECT * FROM t")
    (server.folder / "four.txt").write_text("4\n")
    statements = ["UPDATE v SET a = 2 WHERE id = 1", "INSERT INTO other VALUES (3)",
                  f"LOAD DATA INFILE '{server.folder}/four.txt' INTO TABLE other", "DO set_a(5)",
                  # MySQL refuses the first.
                  "CREATE TABLE made SELECT set_a(6) AS n" if server.mariadb else "SELECT set_a(6)"]
    for day, statement in enumerate(statements, 2):
        commit_as_text(ziptail, statement, at=on(day))
        ziptail.once()
    assert versions(ziptail) == [*((1, a, a, a + 1) for a in range(1, 6)), (1, 6, 6, OPEN),
                                 (2, 2, 1, OPEN)]
    assert gaps(ziptail) == []


def test_rows_written_after_such_a_statement_keep_their_own_days(ziptail):
    load_t(ziptail)
    commit_as_text(ziptail, "UPDATE t SET a = 5 WHERE id = 1", at=on(2))
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", "DELETE FROM t WHERE id = 2", at=on(3))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 5, 2, 3), (1, 6, 3, OPEN), (2, 2, 1, 3)]
    assert operations(ziptail, 1) == ["insert by load", "update by rescan", "update by binlog"]


def test_two_such_statements_that_cannot_be_told_apart_are_a_gap(ziptail):
    load_t(ziptail)
    commit_as_text(ziptail, "UPDATE t SET a = 5 WHERE id = 1", at=on(2))
    commit_as_text(ziptail, "DELETE FROM t WHERE id = 2", at=on(4))
    assert "has a gap" in ziptail.once().stderr
    assert versions(ziptail) == [(1, 1, 1, 4), (1, 5, 4, OPEN), (2, 2, 1, 4)]
    gap, = ziptail.status()["gaps"]
    assert gap["from"].startswith("2024-01-02") and gap["to"].startswith("2024-01-04")


def test_such_statements_during_a_rescan_for_a_cascade_are_a_gap_too(ziptail, server):
    ziptail.sql("CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2), (3)")
    create_t(ziptail)
    ziptail.sql("ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES parent (id) ON DELETE CASCADE;"
                "CREATE TABLE root (id INT PRIMARY KEY); INSERT INTO root SELECT * FROM parent;"
                "ALTER TABLE parent ADD FOREIGN KEY (id) REFERENCES root (id) ON DELETE CASCADE")
    map_table(ziptail)
    ziptail.once()
    ziptail.sql("DELETE FROM root WHERE id = 3")
    with server.session(ziptail.database) as session:
        # The rescan reads the definition, which this lock allows, and then waits to read rows.
        session.sql("SET binlog_format = STATEMENT; LOCK TABLES t WRITE, parent WRITE")
        ziptail.start_once_until_locked()
        session.commit("UPDATE t SET a = 2 WHERE id = 1", at=on(2))
        session.commit("DELETE FROM t WHERE id = 2", at=on(4))
    ziptail.wait_for_exit()
    assert (2, 2, 1, 2) not in versions(ziptail)
    assert_open_rows_equal_source(ziptail)
    assert "a statement that was logged as text, not as rows" in gaps(ziptail)


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_rows_that_alter_ignore_removes_are_closed(ziptail):
    load_t(ziptail)
    ziptail.commit("INSERT INTO t VALUES (3, 1, 'a duplicate')", at=on(2))
    ziptail.commit("ALTER IGNORE TABLE t ADD UNIQUE (a)", at=on(3))
    ziptail.once()
    assert versions(ziptail) == [*LOADED, (3, 1, 2, 3)]


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_drop_database_closes_every_chain(ziptail):
    load_t(ziptail)
    ziptail.commit(f"DROP DATABASE {ziptail.database}", at=on(2))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (2, 2, 1, 2)]


@pytest.mark.parametrize("kind", ["5.7", "8.4", "mariadb"])
def test_a_restart_empties_a_memory_table(private_server, make_ziptail, kind):
    ziptail = make_ziptail(private_server(kind))
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT) ENGINE = MEMORY;"
                "INSERT INTO t VALUES (1, 1), (2, 2)")
    map_table(ziptail)
    ziptail.once()
    ziptail.server.restart()
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, NOW), (2, 2, 1, NOW)]


def test_a_binlog_filter_is_reported_and_verify_finds_what_it_hid(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("8.4", "--binlog-ignore-db=other"))
    create_t(ziptail)
    map_table(ziptail)
    checked = ziptail.run("check")
    assert "binlog-ignore-db=other" in checked.stdout + checked.stderr
    ziptail.once()
    ziptail.server.sql(f"CREATE DATABASE other; USE other; TRUNCATE {ziptail.database}.t")
    ziptail.once()
    assert versions(ziptail) == LOADED
    assert ziptail.run("verify", status=1).stdout.count("is live in the store alone") == 2
