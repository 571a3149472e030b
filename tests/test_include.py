"""`include`: only the listed columns are stored, with the key and the soft delete's."""

import pytest

from harness.story import OPEN, Story

TABLE = ("CREATE TABLE t (id INT PRIMARY KEY, a INT, secret TEXT, gone INT, born DATE);"
         "INSERT INTO t VALUES (1, 10, 'x', 0, '2020-01-01')")


@pytest.fixture
def story(ziptail):
    return Story(ziptail, follows=False)


@pytest.mark.quick
def test_columns_that_come_and_are_renamed(story):
    story.load(TABLE, include=["A"], soft_delete={"column": "gone"})
    story.day(2, "ALTER TABLE t ADD ssn VARCHAR(9) DEFAULT 'z' FIRST, ADD u DOUBLE DEFAULT (1 + 1)",
              "UPDATE t SET ssn = 'y', secret = 'y'")
    story.day(3, "ALTER TABLE t RENAME COLUMN a TO b", "ALTER TABLE t RENAME COLUMN secret TO a",
              "UPDATE t SET b = 11")
    story.assert_history("id b gone", (1, 10, 0, 1, 3), (1, 11, 0, 3, OPEN))
    story.assert_no_rescan()
    story.ziptail.run("verify")
    # With no list, an export shows all that the store holds.
    del story.ziptail.config["tables"][0]["include"]
    printed = story.ziptail.run("export", "--format", "csv").stdout
    assert printed.splitlines()[0] == "id,b,gone,start_date,end_date"


def test_a_copy_swapped_in_keeps_the_list(story):
    story.load(TABLE, include=["a"])
    story.day(2, "CREATE TABLE _t_new LIKE t",
              "ALTER TABLE _t_new RENAME COLUMN a TO b, ADD ssn INT",
              "INSERT INTO _t_new SELECT *, 7 FROM t", "RENAME TABLE t TO _t_old, _t_new TO t")
    story.day(3, "UPDATE t SET b = 11")
    story.assert_history("id b", (1, 10, 1, 3), (1, 11, 3, OPEN))


def test_a_listed_column_that_vanishes_keeps_its_history(story):
    story.load(TABLE, include=["a", "gone"])
    story.day(2, "ALTER TABLE t DROP a")
    story.day(3, "UPDATE t SET gone = 1")
    story.assert_history("id a gone", (1, 10, 0, 1, 3), (1, None, 1, 3, OPEN))
    checked = story.ziptail.run("check")
    assert "the column a, which `include` lists, is gone" in checked.stdout + checked.stderr


def test_the_list_is_set_and_changed_later(story):
    ziptail = story.ziptail
    story.load(TABLE)
    story.day(2, "UPDATE t SET a = 11", "ALTER TABLE t DROP secret")
    story.publish()
    mapping = ziptail.config["tables"][0]
    mapping["include"] = ["a"]
    ziptail.run("export")
    assert list(ziptail.target.columns(ziptail.target_database, "dim_t_zip"))[:-2] == ["id", "a"]
    story.assert_history("id a", (1, 10, 1, 2), (1, 11, 2, OPEN))
    mapping["include"] = []
    story.assert_history("id", (1, 1, OPEN))
    story.sql("UPDATE t SET a = 12")
    story.publish()
    mapping["include"] = ["a"]
    story.publish()
    assert ziptail.rows("dim_t_zip", "a") == [("12",)]
    ziptail.run("verify")


def test_what_other_settings_name_must_be_stored(ziptail):
    ziptail.sql(TABLE)
    ziptail.set_mask_key(b"k")
    mapping = ziptail.map("t", include=["a"])
    for setting, value in [("mask", ["secret"]), ("ignore", ["secret"]),
                           ("first_load", {"start_from": "born"})]:
        mapping[setting] = value
        refused = ziptail.run("check", status=78)
        assert "add it to `include`" in refused.stdout + refused.stderr
        del mapping[setting]
    mapping["mask"] = ["id"]
    ziptail.run("check")


def test_an_import_takes_only_the_listed_columns(ziptail):
    ziptail.sql(f"{TABLE}; CREATE TABLE old (id INT, a INT, secret TEXT, start_date DATE,"
                "end_date DATE); INSERT INTO old VALUES (1, 10, 'y', '2021-01-01', '9999-12-31')")
    ziptail.map("t", include=["a"])
    assert "missing" not in ziptail.run("import", "--from", f"{ziptail.database}.old").stderr
    assert "0 differences" in ziptail.once().stderr
    assert ziptail.rows("dim_t_zip_all") == [("1", "10", "2021-01-01", "9999-12-31")]
