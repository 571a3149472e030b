"""Columns that come, go, move and change type, while the daemon follows and while it is stopped."""

import pymysql
import pytest

from harness.server import KINDS
from harness.story import OPEN, date

NUMBERS = ("CREATE TABLE t (id INT PRIMARY KEY, a INT, c INT);"
           "INSERT INTO t VALUES (1, 10, 100), (2, 20, 200)")


def sanitized(kinds):
    return [pytest.param(kind, marks=[pytest.mark.sanitize] * (kind == "8.4")) for kind in kinds]


@pytest.mark.parametrize("server", sanitized(KINDS), indirect=True)
def test_an_added_column_opens_a_version_where_it_is_not_null(each_way):
    each_way.load(NUMBERS)
    each_way.day(2, "UPDATE t SET a = 11 WHERE id = 1")
    each_way.publish()
    each_way.day(3, "ALTER TABLE t ADD d INT DEFAULT 7 AFTER id, ADD e INT",
                 "ALTER TABLE t ALTER d SET DEFAULT 8")
    each_way.day(4, "UPDATE t SET d = 9 WHERE id = 1", "INSERT INTO t (id) VALUES (3)")
    each_way.assert_history(
        "id d a c e", (1, None, 10, 100, None, 1, 2), (1, None, 11, 100, None, 2, 3),
        (1, 7, 11, 100, None, 3, 4), (1, 9, 11, 100, None, 4, OPEN),
        (2, None, 20, 200, None, 1, 3), (2, 7, 20, 200, None, 3, OPEN),
        (3, 8, None, None, None, 4, OPEN))
    assert each_way.operations(1) == [("update", "binlog"), ("update", "rescan"),
                                      ("update", "binlog")]


@pytest.mark.parametrize("definition, opens", [
    ("INT", False), ("INT DEFAULT 7, ALGORITHM = INSTANT", True), ("INT NOT NULL", True),
    ("DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6)", True), ("INT AUTO_INCREMENT UNIQUE", True),
    ("INT AS (a + 1) VIRTUAL", True), ("INT DEFAULT 7 INVISIBLE", True)])
def test_an_added_column_has_the_values_that_the_rows_really_got(story, definition, opens):
    story.load(NUMBERS)
    story.day(2, f"ALTER TABLE t ADD d {definition}")
    now = story.sql("SELECT id, a, c, d FROM t")
    story.assert_history("id a c d", *[(*row, 1 + opens, OPEN) for row in now],
                         *[(*row[:3], None, 1, 2) for row in now if opens])


def test_a_dropped_column_opens_no_version_and_is_null_in_later_ones(each_way):
    each_way.load(NUMBERS)
    each_way.day(2, "UPDATE t SET a = 11 WHERE id = 1")
    each_way.publish()
    each_way.day(3, "ALTER TABLE t DROP a")
    each_way.day(4, "UPDATE t SET c = 101 WHERE id = 1")
    each_way.assert_history("id a c", (1, 10, 100, 1, 2), (1, 11, 100, 2, 4),
                            (1, None, 101, 4, OPEN), (2, 20, 200, 1, OPEN))
    assert each_way.operations(2) == []


@pytest.mark.parametrize("there_and_back", [
    [], ["UPDATE t SET c = -c", "UPDATE t SET c = -c"],
    ["BEGIN; UPDATE t SET c = -c; UPDATE t SET c = -c; COMMIT"]], ids=["idle", "day", "commit"])
def test_a_column_that_comes_back_empty_does_not_show_its_old_values(story, there_and_back):
    story.load(NUMBERS)
    story.day(2, "ALTER TABLE t DROP a")
    story.day(3, *there_and_back)
    story.publish()
    story.day(4, "ALTER TABLE t ADD a INT AFTER id")
    story.assert_history("id a c", (1, 10, 100, 1, 4), (1, None, 100, 4, OPEN),
                         (2, 20, 200, 1, 4), (2, None, 200, 4, OPEN))
    story.ziptail.run("verify")


def test_a_dropped_columns_name_goes_to_another(story):
    story.load(NUMBERS)
    story.day(2, "ALTER TABLE t DROP a, CHANGE c a INT")
    story.assert_history("id a_dropped a", (1, 10, 100, 1, OPEN), (2, 20, 200, 1, OPEN))


@pytest.mark.parametrize("server, change", [
    ("8.4", "RENAME COLUMN a TO c, RENAME COLUMN c TO a"),
    ("5.7", "CHANGE a c INT, CHANGE C a INT"),
    ("mariadb", "CHANGE COLUMN IF EXISTS a c INT, RENAME COLUMN c TO a")], indirect=["server"])
def test_two_columns_swap_their_names(each_way, change):
    each_way.load(NUMBERS)
    each_way.day(2, "UPDATE t SET a = 11 WHERE id = 1")
    each_way.publish()
    each_way.day(3, f"ALTER TABLE t {change}")
    each_way.day(4, "UPDATE t SET a = 101 WHERE id = 1")
    each_way.assert_history("id c a", (1, 10, 100, 1, 2), (1, 11, 100, 2, 4), (1, 11, 101, 4, OPEN),
                            (2, 20, 200, 1, OPEN))


def test_a_renamed_and_moved_key_and_column(each_way):
    each_way.load(NUMBERS)
    each_way.day(2, "UPDATE t SET a = 11 WHERE id = 1")
    each_way.publish()
    each_way.day(3, "ALTER TABLE t CHANGE c z INT FIRST, CHANGE id uid INT AFTER a")
    each_way.day(4, "DELETE FROM t WHERE uid = 2")
    each_way.assert_history("z a uid", (100, 10, 1, 1, 2), (100, 11, 1, 2, OPEN),
                            (200, 20, 2, 1, 4))


def test_renames_in_a_row_are_all_followed(story):
    story.load(NUMBERS)
    story.day(2, "ALTER TABLE t RENAME COLUMN a TO x", "ALTER TABLE t RENAME COLUMN c TO a",
              "ALTER TABLE t RENAME COLUMN x TO c")
    story.assert_history("id c a", (1, 10, 100, 1, OPEN), (2, 20, 200, 1, OPEN))


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_rows_written_while_two_columns_had_changed_places(each_way):
    each_way.load("CREATE TABLE t (id INT PRIMARY KEY, a INT, c INT)")
    each_way.day(2, "ALTER TABLE t MODIFY a INT AFTER c")
    each_way.day(3, "INSERT INTO t (id, a, c) VALUES (1, 10, 100)")
    each_way.day(4, "ALTER TABLE t MODIFY c INT AFTER a")
    each_way.day(5, "INSERT INTO t (id, a, c) VALUES (2, 20, 200)")
    each_way.assert_history("id a c", (1, 10, 100, 3, OPEN), (2, 20, 200, 5, OPEN))


def test_a_retyped_column_opens_a_version_only_where_its_value_changed(each_way):
    each_way.load("CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(5,2), e ENUM('a', 'b'));"
                  "INSERT INTO t VALUES (1, 1.26, 'a'), (2, 1.5, 'a'), (3, 1.5, 'a')")
    each_way.day(2, "ALTER TABLE t MODIFY d DECIMAL(5,1), MODIFY e ENUM('b', 'a')")
    each_way.day(3, "UPDATE t SET e = 'b' WHERE id = 3")
    each_way.assert_history("id d e", (1, "1.26", "a", 1, 2), (1, "1.30", "a", 2, OPEN),
                            (2, "1.50", "a", 1, OPEN), (3, "1.50", "a", 1, 3),
                            (3, "1.50", "b", 3, OPEN))


@pytest.mark.parametrize("server", ["5.7", "mariadb"], indirect=True)
def test_changes_that_leave_the_table_map_as_it_was(story):
    """Without row metadata, neither a sign nor a character set nor a label shows in the log."""
    story.load("CREATE TABLE t (id INT PRIMARY KEY, n INT, v VARCHAR(8) CHARSET latin1,"
               "e ENUM('a', 'b'))")
    story.day(2, "INSERT INTO t VALUES (1, -1, 'é', 'a')")
    story.day(3, "DELETE FROM t", "ALTER TABLE t MODIFY n INT UNSIGNED,"
              "MODIFY v VARCHAR(8) CHARSET cp1251, MODIFY e ENUM('c', 'd')")
    story.day(4, "INSERT INTO t VALUES (1, 4294967295, 'й', 'c')")
    story.assert_history("id n v e", (1, -1, "é", "a", 2, 3), (1, 4294967295, "й", "c", 4, OPEN))


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_bytes_that_become_a_uuid(story):
    text = "123e4567-e89b-12d3-a456-426614174000"
    story.load("CREATE TABLE t (id INT PRIMARY KEY, u BINARY(16));"
               f"INSERT INTO t VALUES (1, X'{text.replace('-', '')}')")
    story.day(2, "ALTER TABLE t MODIFY u UUID")
    story.day(3, f"INSERT INTO t VALUES (2, '{text}')")
    story.publish()
    story.ziptail.assert_mirrors("t")


@pytest.mark.parametrize("before, after, old, new", [
    ("INT", "BIGINT", 1, 2 ** 40), ("INT", "INT UNSIGNED", 1, 2 ** 31),
    ("CHAR(2) CHARSET utf8mb3", "VARCHAR(9) CHARSET utf8mb4", "é", "é😀é")])
def test_a_key_may_widen(story, before, after, old, new):
    story.load(f"CREATE TABLE t (k {before} PRIMARY KEY, a INT); INSERT INTO t VALUES ('{old}', 1)")
    story.day(2, f"ALTER TABLE t MODIFY k {after}")
    story.day(3, "UPDATE t SET a = 2", f"INSERT INTO t VALUES ('{new}', 1)")
    story.assert_history("k a", (old, 1, 1, 3), (old, 2, 3, OPEN), (new, 1, 3, OPEN))


def test_a_table_without_a_key_is_held_until_it_has_one(each_way):
    cause = "no primary key"
    ziptail = each_way.ziptail
    each_way.load(NUMBERS)
    each_way.day(2, "UPDATE t SET c = 101 WHERE id = 1")
    ziptail.commit("ALTER TABLE t DROP PRIMARY KEY", at=date(3))
    if each_way.follows:
        ziptail.wait_for_exit(78)
        assert cause in ziptail.log()
        each_way.follows = False
    message = ziptail.once(status=78).stderr
    assert cause in message and f"{ziptail.database}.t" in message
    each_way.day(4, "DELETE FROM t WHERE id = 2", "ALTER TABLE t ADD PRIMARY KEY (id)")
    each_way.assert_history("id a c", (1, 10, 100, 1, 2), (1, 10, 101, 2, OPEN), (2, 20, 200, 1, 4))


@pytest.mark.parametrize("server", KINDS, indirect=True)
@pytest.mark.parametrize("image", ["FULL", "MINIMAL"])
def test_generated_columns_are_published_as_plain_ones(story, image):
    story.load("CREATE TABLE t (id INT PRIMARY KEY, a INT, n INT, v INT AS (a + 1) VIRTUAL,"
               "w TEXT AS (REPEAT('w', a)) VIRTUAL, s INT AS (a * 2) STORED);"
               "INSERT INTO t (id, a, n) VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0)")
    story.sql(f"SET binlog_row_image = {image}")
    story.day(2, "BEGIN; UPDATE t SET a = 4 WHERE id = 1; UPDATE t SET n = 1 WHERE id = 2;"
                 "DELETE FROM t WHERE id = 3; INSERT INTO t (id, a, n) VALUES (4, 1, 0); COMMIT")
    story.assert_history(
        "id a n v w s", (1, 1, 0, 2, "w", 2, 1, 2), (1, 4, 0, 5, "wwww", 8, 2, OPEN),
        (2, 2, 0, 3, "ww", 4, 1, 2), (2, 2, 1, 3, "ww", 4, 2, OPEN), (3, 3, 0, 4, "www", 6, 1, 2),
        (4, 1, 0, 2, "w", 2, 2, OPEN))
    assert story.ziptail.target.sql(
        "SELECT DISTINCT extra FROM information_schema.columns WHERE table_schema = DATABASE() "
        "AND table_name = 'dim_t_zip'") == [("",)]


@pytest.mark.parametrize("server, index", [
    ("mariadb", "UNIQUE (b)"), ("8.0", "INDEX ((a + 1))"), ("8.4", "INDEX ((a + 1))"),
    ("9.6", "UNIQUE ((a + 1))"), ("8.4", "FULLTEXT (b)")], indirect=["server"])
def test_an_index_with_a_hidden_column_adds_none_to_history(story, index):
    story.load()
    story.day(2, f"ALTER TABLE t ADD {index}", "UPDATE t SET a = 11 WHERE id = 1")
    story.assert_history("id a b", (1, 10, "x", 1, 2), (1, 11, "x", 2, OPEN), (2, 20, "y", 1, OPEN))
    story.assert_no_rescan()


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_system_versioning_is_refused(story):
    story.load(NUMBERS)
    story.sql("ALTER TABLE t ADD SYSTEM VERSIONING; UPDATE t SET a = 0; DELETE FROM t WHERE id = 2")
    assert "SYSTEM VERSIONING" in story.ziptail.once(status=78).stderr
    assert "SYSTEM VERSIONING" in story.ziptail.run("check", status=78).stdout
    assert story.operations(1) == story.operations(2) == []


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_the_old_temporal_format(story, server, set_global):
    set_global(server, mysql56_temporal_format=0)
    story.load("CREATE TABLE t (id INT PRIMARY KEY, d0 DATETIME, d3 DATETIME(3), d6 DATETIME(6),"
               "t0 TIME, t2 TIME(2), t6 TIME(6), s0 TIMESTAMP NULL, s5 TIMESTAMP(5) NULL)")
    assert "mariadb-5.3" in story.sql("SHOW CREATE TABLE t")[0][1]
    for key, (when, time) in enumerate([("2024-02-29 23:59:58.123456", "-838:59:58.999999"),
                                        ("0000-00-00 00:00:00", "01:02:03.040506")]):
        story.sql("INSERT INTO t VALUES (%s" + ", %s" * 8 + ")", key, *[when] * 3, *[time] * 3,
                  *[when] * 2)
    story.publish()
    story.ziptail.assert_mirrors("t")
    story.assert_no_rescan()


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_an_alter_in_two_phases_counts_once_or_not_at_all(each_way):
    each_way.load(f"{NUMBERS}, (3, 10, 300); SET binlog_alter_two_phase = 1")
    swap = "ALTER TABLE t CHANGE a c INT, CHANGE c a INT, ALGORITHM = COPY"
    rows = [(1, 10, 100, 1, OPEN), (2, 20, 200, 1, OPEN), (3, 10, 300, 1, OPEN)]
    with pytest.raises(pymysql.IntegrityError):
        each_way.sql(f"{swap}, ADD UNIQUE (c)")
    each_way.assert_history("id a c", *rows)
    each_way.assert_no_rescan()
    each_way.day(2, swap)
    each_way.assert_history("id c a", *rows)
