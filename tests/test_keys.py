"""Changes of keys, and row events that hold only a part of a row."""

import pytest

from harness.story import OPEN

FAMILIES = ["8.4", "mariadb"]
UNIQUE = ("CREATE TABLE t (id INT PRIMARY KEY, u INT NOT NULL UNIQUE, a INT);"
          "INSERT INTO t VALUES (1, 10, 0), (2, 20, 0), (3, 30, 0)")
DOCUMENT = ("CREATE TABLE t (id INT PRIMARY KEY, a INT, j JSON);"
            """INSERT INTO t VALUES (1, 1, '{"b": [1, 2], "c": 1, "rest": "stays as it is"}')""")


@pytest.mark.sanitize
def test_keys_that_move_onto_each_other(story):
    story.load()
    story.day(2, "UPDATE t SET id = id + 1 ORDER BY id DESC")
    story.assert_history("id a b", (1, 10, "x", 1, 2), (2, 20, "y", 1, 2),
                         (2, 10, "x", 2, OPEN), (3, 20, "y", 2, OPEN))
    assert [story.operations(key) for key in (1, 2, 3)] == [
        [("delete", "binlog")], [("update", "binlog")], [("insert", "binlog")]]


def test_a_swap_through_a_third_key_leaves_nothing_on_it(story):
    story.load()
    story.day(2, "BEGIN; UPDATE t SET id = 9 WHERE id = 1; UPDATE t SET id = 1 WHERE id = 2;"
                 "UPDATE t SET id = 2 WHERE id = 9; COMMIT")
    story.assert_history("id a b", (1, 10, "x", 1, 2), (2, 20, "y", 1, 2),
                         (1, 20, "y", 2, OPEN), (2, 10, "x", 2, OPEN))
    assert story.ziptail.run("history", "9", "--format", "jsonl", status=None).stdout == ""


def test_replace_closes_each_key_that_it_displaces(story):
    story.load(UNIQUE)
    story.day(2, "REPLACE INTO t VALUES (4, 10, 1)")
    story.day(3, "REPLACE INTO t VALUES (2, 30, 1)")
    story.assert_history("id u a", (1, 10, 0, 1, 2), (4, 10, 1, 2, OPEN),
                         (2, 20, 0, 1, 3), (3, 30, 0, 1, 3), (2, 30, 1, 3, OPEN))


def test_replace_by_an_identical_row_is_no_operation(story):
    story.load(UNIQUE)
    story.day(2, "REPLACE INTO t VALUES (1, 10, 0)")
    story.publish()
    assert story.operations(1) == []


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_a_moved_key_keeps_the_values_that_its_event_lacks(story, image):
    story.load("CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT, j JSON);"
               "INSERT INTO t VALUES (1, 10, 'x', '[1]')")
    story.sql(f"SET binlog_row_image = {image}")
    story.day(2, "UPDATE t SET id = 9")
    story.assert_history("id a b j", (1, 10, "x", "[1]", 1, 2), (9, 10, "x", "[1]", 2, OPEN))


@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_an_insert_that_lacks_columns_gets_the_defaults_of_then(story, image):
    story.load("CREATE TABLE t (id INT PRIMARY KEY, a INT DEFAULT 7, b TEXT DEFAULT ('old'))")
    story.sql(f"SET binlog_row_image = {image}")
    story.day(2, "INSERT INTO t (id) VALUES (3)")
    story.sql("SET binlog_row_image = FULL")
    story.day(3, "ALTER TABLE t ALTER a SET DEFAULT 8", "UPDATE t SET b = 'new'")
    story.assert_history("id a b", (3, 7, "old", 2, 3), (3, 7, "new", 3, OPEN))


def test_minimal_images_that_lack_the_configured_key(each_way):
    each_way.load(UNIQUE, key=["u"])
    each_way.sql("SET binlog_row_image = MINIMAL")
    each_way.day(2, "UPDATE t SET a = 1 WHERE id = 1")
    each_way.publish()
    each_way.day(3, "DELETE FROM t WHERE id = 2")
    each_way.assert_history("id u a", (1, 10, 0, 1, 2), (1, 10, 1, 2, OPEN), (2, 20, 0, 1, 3),
                            (3, 30, 0, 1, OPEN))


@pytest.mark.parametrize("server", ["8.0", pytest.param("8.4", marks=pytest.mark.sanitize), "9.6"],
                         indirect=True)
@pytest.mark.parametrize("image, origin", [("FULL", "binlog"), ("MINIMAL", "rescan")])
def test_a_partial_json_update_gives_the_whole_document(story, image, origin):
    story.load(DOCUMENT)
    story.sql(f"SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = {image}")
    story.day(2, "UPDATE t SET j = JSON_REMOVE(JSON_SET(j, '$.c', 2), '$.b[0]'), a = 2")
    assert "Update_rows_partial" in story.logged_events()
    story.assert_history("id a j", (1, 1, '{"b": [1, 2], "c": 1, "rest": "stays as it is"}', 1, 2),
                         (1, 2, '{"b": [2], "c": 2, "rest": "stays as it is"}', 2, OPEN))
    assert story.operations(1) == [("update", origin)]


@pytest.mark.parametrize("other", ["ABC", "abc "])
def test_keys_that_are_equal_only_in_their_collation_are_two_chains(story, other):
    story.load("CREATE TABLE t (k VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY);"
               "INSERT INTO t VALUES ('abc')")
    story.day(2, f"UPDATE t SET k = '{other}'")
    story.assert_history("k", ("abc", 1, 2), (other, 2, OPEN))
    assert story.operations("abc") == [("delete", "binlog")]
    assert story.operations(other) == [("insert", "binlog")]


@pytest.mark.parametrize("server", ["8.0", "8.4", "9.6"], indirect=True)
def test_a_generated_key_that_the_catalog_hides(story, server, set_global):
    set_global(server, show_gipk_in_create_table_and_information_schema=0)
    story.load("SET sql_generate_invisible_primary_key = 1; CREATE TABLE t (a INT);"
               "INSERT INTO t VALUES (5), (5)")
    story.day(2, "UPDATE t SET a = 6 LIMIT 1")
    story.assert_history("my_row_id a", (1, 5, 1, 2), (1, 6, 2, OPEN), (2, 5, 1, OPEN))
    story.assert_no_rescan()


def test_a_key_whose_index_is_invisible_is_still_scanned(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, u INT NOT NULL, UNIQUE (u) INVISIBLE);"
                "INSERT INTO t VALUES (1, 2), (2, 1)")
    ziptail.map("t", key=["u"])
    ziptail.once()
    assert ziptail.rows("dim_t_zip", "u, id") == [("1", "2"), ("2", "1")]
