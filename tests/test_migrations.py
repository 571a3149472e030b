"""DDL that provably keeps every value costs no rescan, however late it is read."""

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
