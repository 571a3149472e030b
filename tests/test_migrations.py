"""No DDL costs a version, however late it is read, and most costs no rescan."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.server import KINDS
from harness.story import OPEN, date

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1)"


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_versions_between_two_alters_are_kept(story):
    story.load(TABLE)
    story.day(2, "ALTER TABLE t ADD a INT")
    story.day(3, "UPDATE t SET v = 30")
    story.day(4, "UPDATE t SET v = 40")
    story.day(5, "ALTER TABLE t ADD b INT")
    story.assert_history("id v a b", (1, 1, None, None, 1, 3), (1, 30, None, None, 3, 4),
                         (1, 40, None, None, 4, OPEN))
    story.assert_no_rescan()


@pytest.mark.sanitize
def test_a_migration_under_the_daemon_loses_no_commit(ziptail):
    ziptail.sql(TABLE)
    ziptail.map("t", soft_delete={"column": "v", "value": -1})
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the first export")
    name = "v"
    for change in ("ADD a VARCHAR(9) FIRST", "CREATE INDEX i ON t (a)", "MODIFY v BIGINT",
                   "MODIFY a VARCHAR(900) COMMENT 'c'", "RENAME COLUMN v TO w", "DROP a"):
        if "900" in change:
            ziptail.sql("DROP INDEX i ON t")
        ziptail.sql(change if "INDEX" in change else f"ALTER TABLE t {change}")
        name = "w" if "TO w" in change else name
        for _ in range(5):
            ziptail.sql(f"UPDATE t SET {name} = {name} + 1")
    ziptail.sql("UPDATE t SET w = -1")
    ziptail.wait_until(lambda: len(ziptail.history("1")) == 32, "every commit")
    ziptail.stop()
    assert "rescan" not in ziptail.log() + ziptail.once().stderr
    assert ziptail.status()["gaps"] == [] and ziptail.rows("dim_t_zip") == []
    ziptail.run("verify")


@pytest.mark.sanitize
def test_rescans_that_overtake_each_other_lose_no_commit(ziptail):
    ziptail.sql(f"{TABLE}, " + ", ".join(f"({key}, 0)" for key in range(2, 300)))
    ziptail.map("t")
    ziptail.config["source"]["scan_rows_per_second"] = 1000
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the first export")
    stop = threading.Event()

    def write():
        with ziptail.server.session(ziptail.database) as session:
            while not stop.wait(0.02):
                session.sql("UPDATE t SET v = v + 1 WHERE id = 1")

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            for change in ("ADD a INT DEFAULT (id + 1)", "ADD b INT DEFAULT 7 FIRST", "DROP b",
                           "ADD c INT DEFAULT (-id)", "MODIFY v BIGINT"):
                ziptail.sql(f"ALTER TABLE t {change}")
                stop.wait(0.1)
        finally:
            stop.set()
        writer.result()
    ziptail.eventually(lambda: ziptail.assert_mirrors("t", columns=["id", "v", "a", "c"]))
    seen = [each["changed"]["v"]["new"] for each in ziptail.history("1") if "v" in each["changed"]]
    assert seen == list(range(1, ziptail.source.value("SELECT v FROM t WHERE id = 1") + 1))
    assert [list(each["changed"]) for each in ziptail.history("2")[1:]] == [["a"], ["b"], ["c"]]
    assert ziptail.status()["gaps"] == []


def test_a_change_of_values_amid_others_is_still_rescanned(story):
    story.load(TABLE)
    story.day(2, "ALTER TABLE t ADD a INT")
    story.day(3, "UPDATE t SET v = 30")
    story.day(4, "ALTER TABLE t ADD b INT DEFAULT (v + 1)")
    story.assert_history("id v a b", (1, 1, None, None, 1, 3), (1, 30, None, None, 3, 4),
                         (1, 30, None, 31, 4, OPEN))


@pytest.mark.sanitize
def test_a_constant_default_opens_versions_or_is_backfilled_with_no_scan(story):
    story.load(f"{TABLE}, (2, 2), (3, 3); ALTER TABLE t ADD s VARCHAR(9) CHARSET gbk DEFAULT '中'",
               changes="ods")
    mapping = story.ziptail.config["tables"][0]
    story.day(2, "DELETE FROM t WHERE id = 3", "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4")
    story.publish()
    story.day(3, "ALTER TABLE t ADD a CHAR(2) NOT NULL DEFAULT 'é'")
    story.publish()
    story.day(4, "UPDATE t SET v = 40 WHERE id = 1")
    story.day(5, "ALTER TABLE t ADD b INT NOT NULL", "UPDATE t SET b = 1 WHERE id = 1")
    story.publish()

    def published(table):
        return [tuple(value and value.removeprefix("2024-01-0") for value in row)
                for row in story.ziptail.rows(table)]

    def expected(*rows):
        return [tuple(None if word == "-" else word for word in row.split()) for row in rows]

    end = date(OPEN)
    versions = expected(
        "1 1 中 - - 1 3", "1 1 中 é - 3 4", "1 40 中 é - 4 5", f"1 40 中 é 1 5 {end}",
        "2 2 中 - - 1 3", "2 2 中 é - 3 5", f"2 2 中 é 0 5 {end}", "3 3 中 - - 1 2")
    assert set(published("dim_t_zip_all")) == set(versions)
    assert len(published("ods_20240103")) == 2
    exported = story.ziptail.run("export", "--format", "tsv", "--part", "expired", "--day", date(3))
    assert exported.stdout.count("中") == 2
    mapping["added_columns"] = "backfill"
    story.publish()
    assert set(published("dim_t_zip_all")) == set(expected(
        "1 1 中 é 0 1 4", "1 40 中 é 0 4 5", f"1 40 中 é 1 5 {end}", f"2 2 中 é 0 1 {end}",
        "3 3 中 é 0 1 2"))
    assert "ods_20240103" not in story.ziptail.target_tables() and story.operations(2) == []
    story.ziptail.run("verify")
    mapping["added_columns"] = "version"
    story.publish()
    assert set(published("dim_t_zip_all")) == set(versions)
    story.assert_no_rescan()


def test_a_default_in_the_middle_of_a_long_chain(story):
    story.load(TABLE)
    for day, change in enumerate(["ADD a INT DEFAULT 7", "ADD b INT DEFAULT 8", "DROP a"], 2):
        story.day(day, *["UPDATE t SET v = v + 1"] * 127, f"ALTER TABLE t {change}")
        story.publish()
        story.day(day, "UPDATE t SET v = v + 1")
        story.publish()
    story.assert_history("id v a b", (1, 1, None, None, 1, 2), (1, 129, 7, None, 2, 3),
                         (1, 257, 7, 8, 3, 4), (1, 385, None, 8, 4, OPEN))


PARTITIONED = ("CREATE TABLE t (id INT PRIMARY KEY, v INT) PARTITION BY RANGE (id)"
               "(PARTITION p VALUES LESS THAN (10), PARTITION q VALUES LESS THAN (20),"
               "PARTITION r VALUES LESS THAN (30)); INSERT INTO t VALUES (1, 1)")


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_versions_between_two_empty_partitions_are_kept(story):
    story.load(PARTITIONED)
    story.day(2, "ALTER TABLE t TRUNCATE PARTITION q")
    story.day(3, "UPDATE t SET v = 30")
    story.day(4, "UPDATE t SET v = 40")
    story.day(5, "ALTER TABLE t DROP PARTITION r")
    story.assert_history("id v", (1, 1, 1, 3), (1, 30, 3, 4), (1, 40, 4, OPEN))


def test_a_row_that_either_of_two_statements_may_have_removed_is_a_gap(story):
    story.load(f"{PARTITIONED}, (11, 1), (12, 1)")
    story.day(2, "ALTER TABLE t TRUNCATE PARTITION q")
    story.day(3, "UPDATE t SET v = 30", "INSERT INTO t VALUES (12, 3)")
    story.day(4, "ALTER TABLE t DROP PARTITION r")
    story.day(5, "ALTER TABLE t ADD a INT")
    story.assert_history("id v a", (1, 1, None, 1, 3), (1, 30, None, 3, OPEN), (11, 1, None, 1, 4),
                         (12, 1, None, 1, 2), (12, 3, None, 3, OPEN), gaps=1)
    assert story.gaps() == [(date(2), date(4))]


@pytest.mark.sanitize
def test_each_rescan_sees_past_the_statements_after_it(story):
    story.load("CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(4,2), s CHAR(1) CHARSET latin1,"
               "x INT); INSERT INTO t VALUES (1, 1.26, 'é', 1), (2, 2.26, 'é', 2)")
    story.day(2, "ALTER TABLE t ADD g INT DEFAULT (id * 2)")
    story.day(3, "ALTER TABLE t DROP x, CHANGE g h BIGINT, MODIFY s CHAR(1) CHARSET utf8mb4",
              "UPDATE t SET h = 9 WHERE id = 1")
    story.day(4, "ALTER TABLE t MODIFY d DECIMAL(4,1)")
    story.day(5, "ALTER TABLE t ADD c INT DEFAULT 5", "DELETE FROM t WHERE id = 1")
    story.assert_history(
        "id d s x h c", (1, "1.26", "é", 1, None, None, 1, 2), (1, "1.26", "é", 1, 2, None, 2, 3),
        (1, "1.26", "é", None, 9, None, 3, 4), (1, "1.30", "é", None, 9, None, 4, 5),
        (2, "2.26", "é", 2, None, None, 1, 2), (2, "2.26", "é", 2, 4, None, 2, 4),
        (2, "2.30", "é", None, 4, None, 4, 5), (2, "2.30", "é", None, 4, 5, 5, OPEN))
    story.ziptail.run("verify")


def swap(change, columns, copied, copy="_t_gho"):
    return [f"CREATE TABLE {copy} LIKE t", f"ALTER TABLE {copy} {change}",
            f"INSERT INTO {copy} ({columns}) SELECT {copied} FROM t",
            f"RENAME TABLE t TO _t_del, {copy} TO t", "DROP TABLE _t_del"]


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_copies_are_followed_with_their_renamed_columns(story):
    story.load(f"{TABLE}; ALTER TABLE t ADD secret INT DEFAULT 3", exclude=["secret"])
    story.day(2, *swap("CHANGE v w INT, CHANGE secret hush INT, ADD a INT DEFAULT 7",
                       "id, w, hush", "id, v, secret"))
    story.day(3, "UPDATE t SET w = 30")
    story.day(4, *swap("CHANGE w x BIGINT FIRST", "id, x, a", "id, w, a"))
    story.day(5, "UPDATE t SET x = 50")
    story.assert_history("x id a", (1, 1, None, 1, 2), (1, 1, 7, 2, 3), (30, 1, 7, 3, 5),
                         (50, 1, 7, 5, OPEN))


def test_copies_that_may_hold_anything_leave_a_gap_but_keep_the_row_events(story):
    story.load(f"{TABLE}, (2, 2)")
    story.day(2, *swap("ADD a INT", "id, v", "id, -v", copy="staging"))
    story.day(3, "UPDATE t SET v = 30 WHERE id = 1")
    story.day(4, *swap("ADD b INT", "id, v", "id, ABS(v)", copy="staging"))
    story.assert_history("id v a b", (1, 1, None, None, 1, 3), (1, 30, None, None, 3, OPEN),
                         (2, 2, None, None, 1, OPEN), gaps=1)


def test_a_definition_that_the_catalog_denies_is_a_fault_and_a_gap(story):
    story.load(TABLE)
    story.day(2, "ALTER TABLE t ADD a INT")
    story.sql("SET sql_log_bin = 0; ALTER TABLE t MODIFY a INT UNSIGNED; SET sql_log_bin = 1")
    story.day(3, "UPDATE t SET a = 4000000000")
    story.publish()
    assert "is not as its DDL should have left it" in story.log()
    assert [first for first, _ in story.gaps()] == [date(2)]
    story.ziptail.assert_mirrors("t")


def test_a_setting_that_changed_meanwhile_still_gets_its_rescan(story):
    story.load(TABLE, exclude=["v"])
    del story.ziptail.config["tables"][0]["exclude"]
    story.day(2, "ALTER TABLE t ADD a INT")
    story.assert_history("id v a", (1, None, None, 1, 2), (1, 1, None, 2, OPEN))


def test_a_key_index_that_is_replaced_later_is_no_misreading(story):
    story.load("CREATE TABLE t (id INT NOT NULL, v INT, UNIQUE u (id));"
               "INSERT INTO t VALUES (1, 1)", key=["id"])
    story.day(2, "ALTER TABLE t ADD a INT", "DROP INDEX u ON t", "CREATE UNIQUE INDEX w ON t (id)")
    story.assert_history("id v a", (1, 1, None, 1, OPEN))
    assert "is not as its DDL" not in story.log()


def test_a_foreign_key_that_came_and_went_in_followed_statements_leaves_no_gap(story):
    story.load(f"CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1); {TABLE}")
    story.day(2, "ALTER TABLE t ADD a INT, ADD FOREIGN KEY (v) REFERENCES p (id) ON DELETE CASCADE")
    story.day(3, "DELETE FROM p")
    story.day(4, "ALTER TABLE t DROP FOREIGN KEY t_ibfk_1, ADD b INT")
    story.assert_history("id v a b", (1, 1, None, None, 1, 3))
    story.assert_no_rescan()
