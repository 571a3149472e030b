"""DDL that provably keeps every value costs no rescan, however late it is read."""

import csv
import random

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


def test_a_change_of_values_amid_others_is_still_rescanned(story):
    story.load(TABLE)
    story.day(2, "ALTER TABLE t ADD a INT")
    story.day(3, "UPDATE t SET v = 30")
    story.day(4, "ALTER TABLE t ADD b INT DEFAULT (v + 1)")
    story.assert_history("id v a b", (1, 1, None, None, 1, 3), (1, 30, None, None, 3, 4),
                         (1, 30, None, 31, 4, OPEN))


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


def test_a_foreign_key_that_came_and_went_in_followed_statements_leaves_a_gap(story):
    story.load(f"CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1); {TABLE}")
    story.day(2, "ALTER TABLE t ADD a INT, ADD FOREIGN KEY (v) REFERENCES p (id) ON DELETE CASCADE")
    story.day(3, "DELETE FROM p")
    story.day(4, "ALTER TABLE t DROP FOREIGN KEY t_ibfk_1, ADD b INT")
    story.publish()
    [(first, last)] = story.gaps()
    assert first == date(2) and last >= date(4)
    assert story.ziptail.rows("dim_t_zip") == []


# Each type, then the ones that it widens to, with a value that only just fits.
WIDENINGS = [
    [("TINYINT", "-128"), ("INT", "-2147483648"), ("DECIMAL(20,0)", "99999999999999999999")],
    [("DECIMAL(4,1)", "999.5"), ("DECIMAL(8,3)", "-99999.125")],
    [("VARCHAR(3) CHARSET utf8mb3", "'ééé'"), ("VARCHAR(300) CHARSET utf8mb4", "'a😀 b'"),
     ("TEXT CHARSET utf8mb4", "REPEAT('ü', 400)")],
    [("ENUM('a','b')", "'b'"), ("ENUM('c','b','a')", "'c'")],
    [("SET('a','b')", "'a,b'"), ("SET('a','b','c')", "'a,c'")],
    [("DATE", "'2020-02-29'"), ("DATETIME", "'2020-02-29 01:02:03'"),
     ("DATETIME(3)", "'2020-02-29 01:02:03.456'")],
    [("TIME", "'-01:02:03'"), ("TIME(2)", "'-01:02:03.45'")],
    [("FLOAT", "0.1"), ("DOUBLE", "0.3")],
]


def migrate(chance, columns, name):
    """A clause that keeps every value. `columns` has the types that are left to each column."""
    old = chance.choice(sorted(columns))
    place = chance.choice(["", "FIRST", "AFTER id"])
    types = columns[old]
    what = chance.choice(["add", "drop", "widen", "widen", "widen", "rename"])
    if what == "add" or len(columns) < 3:
        columns[name] = chance.choice(WIDENINGS)
        return f"ADD {name} {columns[name][0][0]} {place}"
    del columns[old]
    if what == "drop":
        return f"DROP {old}"
    new = name if what == "rename" else old
    columns[new] = types[1:] if what == "widen" and len(types) > 1 else types
    return f"CHANGE {old} {new} {columns[new][0][0]} {place}"


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_random_migrations_read_at_the_end_give_each_day_as_it_was(story):
    chance = random.Random(1)
    columns = {f"c{i}": types for i, types in enumerate(WIDENINGS)}

    def write(key):
        values = "".join(f", {name} = {types[0][1] if chance.random() < 0.8 else 'NULL'}"
                         for name, types in columns.items())
        return f"REPLACE t SET id = {key}{values}"

    listed = "".join(f", {name} {types[0][0]}" for name, types in columns.items())
    story.load(";".join([f"CREATE TABLE t (id INT PRIMARY KEY{listed})", *map(write, range(8))]))
    days = {}
    for day in range(2, 16):
        for step in range(3):
            story.day(day, f"ALTER TABLE t {migrate(chance, columns, f'c{day}_{step}')}")
            key = chance.randrange(2, 8)
            delete = f"DELETE FROM t WHERE id = {key}"
            story.day(day, write(key) if chance.random() < 0.8 else delete)
        names = ["id", *columns]
        texts = ", ".join(f"IFNULL(CAST({name} AS CHAR), '')" for name in names)
        days[day] = names, story.sql(f"SELECT {texts} FROM t ORDER BY id")
    story.publish()
    story.assert_no_rescan()
    assert story.gaps() == []
    for day, (names, rows) in days.items():
        printed = story.ziptail.run("as-of", date(day), "--format", "csv").stdout
        found = [tuple(row[name] for name in names) for row in csv.DictReader(printed.splitlines())]
        assert found == rows, day
    story.ziptail.run("verify")
