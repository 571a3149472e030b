"""Tables that are emptied, dropped, made again or swapped, and how such statements are spelled."""

import pytest

from harness.server import KINDS
from harness.story import OPEN, STANDARD, Story, date

CLOSED = [(1, 10, "x", 1, 2), (2, 20, "y", 1, 2)]
OTHER = "CREATE TABLE u LIKE t; INSERT INTO u VALUES (1, 10, 'x'), (3, 30, 'z')"


@pytest.mark.parametrize("server", ["5.7", pytest.param("8.4", marks=pytest.mark.sanitize),
                                    "mariadb"], indirect=True)
def test_truncate_closes_every_chain(each_way):
    each_way.load()
    each_way.day(2, "INSERT INTO t VALUES (3, 30, 'z')")
    each_way.day(3, "TRUNCATE t")
    each_way.day(4, "INSERT INTO t VALUES (1, 10, 'x')")
    each_way.assert_history("id a b", (1, 10, "x", 1, 3), (2, 20, "y", 1, 3), (3, 30, "z", 2, 3),
                            (1, 10, "x", 4, OPEN))
    each_way.assert_no_rescan()


@pytest.mark.parametrize("drop", ["DROP TABLE IF EXISTS missing, t", "DROP DATABASE {0}"])
def test_a_table_that_is_dropped_and_made_again(each_way, drop):
    database = each_way.ziptail.database
    each_way.load()
    each_way.day(2, drop.format(database))
    each_way.assert_history("id a b", *CLOSED)
    assert each_way.ziptail.status()["tables"][0]["state"] == "dropped"
    each_way.sql(f"CREATE DATABASE IF NOT EXISTS {database}; USE {database}")
    each_way.day(3, "CREATE TABLE IF NOT EXISTS t (id BIGINT PRIMARY KEY, c INT, a INT)")
    each_way.day(4, "INSERT INTO t VALUES (1, 5, 10)")
    each_way.assert_history("id c a b", (1, None, 10, "x", 1, 2), (2, None, 20, "y", 1, 2),
                            (1, 5, 10, None, 4, OPEN))


def test_a_drop_and_a_create_that_ziptail_reads_together(story):
    story.load()
    story.day(2, "DROP TABLE t")
    story.day(3, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT)")
    story.day(4, "INSERT INTO t VALUES (1, 10, 'x')")
    story.assert_history("id a b", *CLOSED, (1, 10, "x", 4, OPEN))


@pytest.mark.parametrize("server", ["5.7-nogtid", "8.4", "mariadb"], indirect=True)
def test_create_table_select(each_way, server):
    each_way.load(f"{STANDARD}; {OTHER}")
    if server.mariadb:
        each_way.day(2, "CREATE OR REPLACE TABLE t (PRIMARY KEY (id)) SELECT * FROM u")
    else:
        each_way.day(2, "DROP TABLE t", "CREATE TABLE t (PRIMARY KEY (id)) SELECT * FROM u")
    each_way.day(3, "DELETE FROM t WHERE id = 3")
    each_way.assert_history("id a b", (1, 10, "x", 1, OPEN), (2, 20, "y", 1, 2), (3, 30, "z", 2, 3))


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_history_follows_the_name_through_a_swap(each_way):
    each_way.load(f"{STANDARD}; {OTHER}")
    each_way.day(2, "RENAME TABLE t TO x, u TO t, x TO u")
    each_way.day(3, "UPDATE t SET a = 31 WHERE id = 3", "DELETE FROM u")
    each_way.assert_history("id a b", (1, 10, "x", 1, OPEN), (2, 20, "y", 1, 2), (3, 30, "z", 2, 3),
                            (3, 31, "z", 3, OPEN))
    assert each_way.operations(1) == []


def test_a_table_that_goes_to_another_database_and_back(each_way, server, make_ziptail):
    away = f"{make_ziptail(server).database}.t"
    each_way.load()
    each_way.day(2, f"ALTER TABLE t RENAME TO {away}")
    each_way.day(3, f"UPDATE {away} SET a = 11 WHERE id = 1")
    each_way.day(4, f"ALTER TABLE {away} RENAME TO t")
    each_way.assert_history("id a b", *CLOSED, (1, 11, "x", 4, OPEN), (2, 20, "y", 4, OPEN))


def test_a_truncate_among_changes_that_are_known_only_by_their_result(story):
    story.load()
    story.day(2, "ALTER TABLE t ADD c INT DEFAULT (NULLIF(1, 1))", "INSERT INTO t (id) VALUES (3)")
    story.day(3, "TRUNCATE t")
    story.day(4, "INSERT INTO t VALUES (1, 10, 'x', NULL)")
    story.day(5, "ALTER TABLE t MODIFY c BIGINT")
    story.assert_history("id a b c", (1, 10, "x", None, 1, 3), (2, 20, "y", None, 1, 3),
                         (3, None, None, None, 2, 3), (1, 10, "x", None, 4, OPEN), gaps=1)
    assert story.gaps() == [(date(2), date(3))]


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_statements_however_they_are_spelled(story):
    ziptail = story.ziptail
    database = ziptail.database
    # In GBK, the second bytes of these are a backtick and a backslash.
    tick, slash = b"\x81\x60".decode("gbk"), b"\x81\x5c".decode("gbk")
    spellings = {
        "a": ("", f"/* c */ truncate /*x*/ {database} . a"),
        "b": ("", "/*!50100 ALTER TABLE b ADD c INT DEFAULT 1 */"),
        "c": ("SET sql_mode = ANSI_QUOTES", 'TRUNCATE TABLE "c"'),
        "d": ("USE mysql", f"# it's\n\tAlTeR -- \"\nTABLE`{database}`.`d`ADD`c`INT DEFAULT 1"),
        "e`e": ("", "TRUNCATE `e``e`"),
        "f": ("SET sql_mode = NO_BACKSLASH_ESCAPES",
              "ALTER TABLE f COMMENT 'a\\', ADD c INT DEFAULT 1"),
        "g": ("", "ALTER TABLE g COMMENT 'a\\', b', ADD c INT DEFAULT 1"),
        "1h": ("", f"TRUNCATE {database}.1h"),
        tick: ("SET NAMES gbk", f"TRUNCATE `{tick}`"),
        slash: ("SET NAMES gbk", f"ALTER TABLE {slash} COMMENT '{slash}', ADD c INT DEFAULT 1"),
    }
    for index, name in enumerate(spellings):
        quoted = name.replace("`", "``")
        story.sql(f"CREATE TABLE `{quoted}` (id INT PRIMARY KEY); INSERT `{quoted}` VALUES (1)")
        ziptail.map(name, target=f"t{index}", layout="single", first_load={"day": date(1)})
    story.begin()
    for setting, statement in spellings.values():
        with ziptail.server.session(database) as session:
            session.sql(setting or "DO 0")
            with session.dated(date(2)):
                session.sql(statement.encode("gbk"))
    story.publish()
    for index, name in enumerate(spellings):
        assert ziptail.rows(f"t{index}", "end_date")[0] == (date(2),), name
        ziptail.assert_mirrors(name, f"t{index}", f"end_date = '{date(OPEN)}'")
    assert "logged as text" not in story.log()


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_a_new_index_that_zeroes_invalid_dates(story):
    story.load("CREATE TABLE t (id INT PRIMARY KEY, d DATE); SET sql_mode = ALLOW_INVALID_DATES;"
               "INSERT INTO t VALUES (1, '2023-02-31'), (2, '2023-02-28')")
    story.sql("SET sql_mode = DEFAULT")
    story.day(2, "CREATE INDEX i ON t (d)")
    story.publish()
    story.assert_no_rescan()
    story.sql("SET sql_mode = NO_ZERO_IN_DATE")
    story.day(3, "ALTER TABLE t ADD INDEX (id, d), ALGORITHM = COPY")
    # MySQL copies the rows of a UNION too.
    story.ziptail.target.sql("SET sql_mode = ALLOW_INVALID_DATES")
    story.assert_history("id d", (1, "2023-02-31", 1, 3), (1, "0000-00-00", 3, OPEN),
                         (2, "2023-02-28", 1, OPEN))


def test_a_tablespace_that_is_discarded_and_imported(each_way, server):
    each_way.load(f"{STANDARD}; {OTHER}")
    folder = server.data / each_way.ziptail.database
    each_way.sql("FLUSH TABLES u FOR EXPORT")
    files = {suffix: (folder / f"u.{suffix}").read_bytes() for suffix in ("ibd", "cfg")}
    each_way.sql("UNLOCK TABLES")
    each_way.ziptail.commit("ALTER TABLE t DISCARD TABLESPACE", at=date(2))
    if each_way.follows:
        each_way.ziptail.wait_until(lambda: "discarded" in each_way.log(), "the rescan to wait")
    for suffix, content in files.items():
        (folder / f"t.{suffix}").write_bytes(content)
    each_way.day(2, "ALTER TABLE t IMPORT TABLESPACE")
    each_way.assert_history("id a b", (1, 10, "x", 1, OPEN), (2, 20, "y", 1, 2),
                            (3, 30, "z", 2, OPEN), gaps=1)


def test_names_in_any_letter_case_where_the_server_folds_them(private_server, make_ziptail):
    story = Story(make_ziptail(private_server("mariadb", "--lower-case-table-names=1")), False)
    story.load()
    story.day(2, f"TRUNCATE {story.ziptail.database.upper()}.T")
    story.day(3, "ALTER TABLE T CHANGE A z INT", "INSERT INTO T VALUES (1, 1, 'x')")
    story.assert_history("id z b", *CLOSED, (1, 1, "x", 3, OPEN))
    story.ziptail.map("T", target="capital")
    assert "T is mapped in two letter cases" in story.ziptail.once(status=78).stderr


ELSEWHERE = """
    CREATE TABLE u (t INT PRIMARY KEY, `ALTER TABLE t` TEXT) COMMENT 'DROP TABLE t'
    CREATE TABLE tt LIKE t
    CREATE TABLE T (id INT)
    CREATE TABLE IF NOT EXISTS t (id INT)
    ALTER TABLE u ADD c INT /* , RENAME TO t */, ADD FOREIGN KEY (c) REFERENCES t (id)
    ALTER TABLE tt PARTITION BY RANGE (id) (PARTITION t VALUES LESS THAN (5), PARTITION p \
        VALUES LESS THAN (9))
    ALTER TABLE tt TRUNCATE PARTITION t
    ALTER TABLE tt ANALYZE PARTITION t
    ALTER TABLE tt DROP PARTITION t
    CREATE INDEX t ON u (t)
    DROP INDEX t ON u
    RENAME TABLE tt TO `t x`, T TO `.t`
    /*!40000 ALTER TABLE u DISABLE KEYS */
    TRUNCATE u
    ANALYZE TABLE t, u
    OPTIMIZE TABLE u
    REPAIR TABLE u
    CREATE ALGORITHM = MERGE DEFINER = CURRENT_USER SQL SECURITY INVOKER VIEW v AS SELECT * FROM t
    ALTER VIEW v AS SELECT id FROM t
    CREATE TRIGGER g AFTER INSERT ON u FOR EACH ROW DELETE FROM t
    CREATE PROCEDURE p() BEGIN TRUNCATE t; DROP TABLE t; END
    CREATE FUNCTION t() RETURNS INT DETERMINISTIC RETURN (SELECT COUNT(*) FROM t)
    CREATE EVENT e ON SCHEDULE EVERY 1 YEAR DISABLE DO TRUNCATE t
    ALTER EVENT e RENAME TO t
    DROP TRIGGER g
    DROP EVENT t
    DROP FUNCTION t
    DROP VIEW v
    CREATE USER {name} IDENTIFIED BY 'DROP TABLE t'
    GRANT SELECT ON t TO {name}
    SET PASSWORD FOR {name} = {password}
    REVOKE ALL ON t FROM {name}
    RENAME USER {name} TO {name}_2
    DROP USER {name}_2
    ALTER DATABASE {name} CHARACTER SET latin1
    CREATE DATABASE {name}_2
    CREATE TABLE {name}_2.t (id INT)
    DROP DATABASE {name}_2
    FLUSH PRIVILEGES
    CREATE TABLE w (id INT)
"""
ONLY_ON_MYSQL_8 = """
    CREATE TABLE s AS SELECT * FROM t
    ANALYZE TABLE t UPDATE HISTOGRAM ON a
    ALTER TABLE w ADD CHECK (id > 0) NOT ENFORCED, ADD j JSON DEFAULT (JSON_ARRAY('t')) INVISIBLE
    CREATE ROLE {name}
    SET DEFAULT ROLE NONE TO {name}
    DROP ROLE {name}
"""
ONLY_ON_MARIADB = """
    CREATE OR REPLACE TABLE s AS SELECT * FROM t
    SET STATEMENT lock_wait_timeout = 9 FOR ALTER ONLINE TABLE IF EXISTS w WAIT 5 ADD c INT
    ALTER TABLE w ADD SYSTEM VERSIONING
    CREATE SEQUENCE q
    ALTER SEQUENCE q RESTART 5
    SELECT NEXTVAL(q)
    RENAME TABLE IF EXISTS w NOWAIT TO ww
    EXECUTE IMMEDIATE 'DROP SEQUENCE q'
    CREATE ROLE {name}
    DROP ROLE {name}
"""
COSMETIC = """
    CREATE INDEX i ON t (a)
    ALTER TABLE t DROP INDEX i, ADD UNIQUE u (a), COMMENT 'ADD c INT', ALTER a SET DEFAULT 5
    ALTER TABLE t ENGINE = InnoDB, AUTO_INCREMENT = 9, DEFAULT CHARSET = latin1
    OPTIMIZE TABLE t
"""


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_ddl_that_leaves_the_mapped_rows_alone_costs_no_rescan(story, server):
    story.load()
    extra = ONLY_ON_MARIADB if server.mariadb else ONLY_ON_MYSQL_8 * (server.kind != "5.7")
    password = "PASSWORD('t')" if server.mariadb else "'t'"
    for line in (ELSEWHERE + extra + COSMETIC).splitlines():
        story.sql(line.format(name=story.ziptail.database, password=password).strip() or "DO 0")
    story.day(2, "DELETE FROM t")
    story.assert_history("id a b", *CLOSED)
    story.assert_no_rescan()
