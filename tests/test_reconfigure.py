"""Changing the configuration of a store that has history."""

from datetime import date

import pytest

from harness.product import today

pytestmark = pytest.mark.any_server

OPEN = "9999-12-31"


@pytest.fixture
def mapping(ziptail):
    """Not run yet, so that a test can add settings before it calls begin()."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, code INT NOT NULL UNIQUE, a INT, gone INT);"
                "INSERT INTO t VALUES (1, 10, 1, 0), (2, 20, 1, 2)")
    ziptail.set_mask_key(b"secret")
    return ziptail.map("t", first_load={"day": "2024-01-01"})


def begin(ziptail):
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 2 WHERE id = 1", at="2024-01-03 07:00")
    ziptail.once()


def periods(ziptail, columns="id, a", table="dim_t_zip_all"):
    """Dates of the test's own run read "now", whether or not it passes midnight."""
    def shown(day):
        age = date.fromisoformat(today()) - date.fromisoformat(day)
        return "now" if age.days in (0, 1) else day

    return [(*values, shown(start), shown(end))
            for *values, start, end in ziptail.rows(table, f"{columns}, start_date, end_date")]


def columns(ziptail):
    return list(ziptail.target.columns(ziptail.target_database, "dim_t_zip"))[:-2]


BEGUN = [("1", "1", "2024-01-01", "2024-01-03"), ("1", "2", "2024-01-03", OPEN),
         ("2", "1", "2024-01-01", OPEN)]


@pytest.mark.sanitize
def test_export_rebuilds_the_whole_history_the_new_way(ziptail, mapping):
    begin(ziptail)
    mapping.update(layout="single", interval="closed", open_end="2999-01-01")
    ziptail.run("export")
    assert ziptail.target_tables() == ["dim_t_zip", "ziptail_state"]
    assert periods(ziptail, table="dim_t_zip") == [
        ("1", "1", "2024-01-01", "2024-01-02"), ("1", "2", "2024-01-03", "2999-01-01"),
        ("2", "1", "2024-01-01", "2999-01-01")]
    mapping.update(layout="daily", interval="half_open", open_end=OPEN, ignore=["a"])
    ziptail.run("export")
    assert periods(ziptail) == [("1", "2", "2024-01-01", OPEN), ("2", "1", "2024-01-01", OPEN)]
    del mapping["ignore"]
    ziptail.run("export")
    assert periods(ziptail) == BEGUN


def test_a_new_time_zone_moves_commits_but_not_the_loads_day(ziptail, mapping):
    begin(ziptail)
    ziptail.config["time_zone"] = "America/New_York"
    ziptail.once()
    assert periods(ziptail) == [("1", "1", "2024-01-01", "2024-01-02"),
                                ("1", "2", "2024-01-02", OPEN), ("2", "1", "2024-01-01", OPEN)]


def test_a_new_mask_key_masks_the_whole_history_anew(ziptail, mapping):
    mapping["mask"] = ["a"]
    begin(ziptail)
    before = set(ziptail.rows("dim_t_zip_all", "a"))
    ziptail.set_mask_key(b"another secret")
    ziptail.run("export")
    after = set(ziptail.rows("dim_t_zip_all", "a"))
    assert len(before) == len(after) == 2 and not before & after


def test_first_load_is_ignored_once_the_table_is_loaded(ziptail, mapping):
    begin(ziptail)
    mapping["first_load"] = {"day": "2023-06-01", "from": "oldest_binlog"}
    ziptail.once()
    assert periods(ziptail) == BEGUN


@pytest.mark.sanitize
def test_a_table_added_later_gets_its_own_first_load(ziptail, mapping):
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY, a INT); INSERT INTO u VALUES (1, 1)")
    begin(ziptail)
    ziptail.commit("UPDATE u SET a = 2", "UPDATE t SET a = 3 WHERE id = 2", at="2024-01-04")
    ziptail.commit("UPDATE u SET a = 3", at="2024-01-05")
    ziptail.map("u", first_load={"day": "2024-01-06"})
    ziptail.once()
    ziptail.commit("UPDATE u SET a = 4", at="2024-01-07")
    ziptail.once()
    assert periods(ziptail, table="dim_u_zip_all") == [("1", "3", "2024-01-06", "2024-01-07"),
                                                       ("1", "4", "2024-01-07", OPEN)]
    assert periods(ziptail) == [*BEGUN[:2], ("2", "1", "2024-01-01", "2024-01-04"),
                                ("2", "3", "2024-01-04", OPEN)]
    assert ziptail.status()["gaps"] == []


@pytest.mark.sanitize
def test_a_mapping_removed_keeps_its_history_and_is_rescanned_when_put_back(ziptail, mapping):
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY)")
    ziptail.map("u")
    begin(ziptail)
    ziptail.config["tables"].remove(mapping)
    ziptail.commit("DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (3, 30, 1, 0)",
                   at="2024-01-04")
    ziptail.once()
    assert periods(ziptail) == BEGUN
    ziptail.config["tables"].append(mapping)
    ziptail.once()
    assert periods(ziptail) == [*BEGUN[:2], ("2", "1", "2024-01-01", "now"),
                                ("3", "1", "now", OPEN)]
    assert [each["origin"] for each in ziptail.history("3", "--table", "t")] == ["rescan"]
    assert len(ziptail.status()["gaps"]) == 1


def test_a_changed_key_and_its_return_lose_nothing(ziptail, mapping):
    begin(ziptail)
    mapping["key"] = ["code"]
    ziptail.commit("UPDATE t SET a = 3 WHERE id = 2", at="2024-01-04")
    ziptail.run("check")
    ziptail.once()
    refiled = periods(ziptail)
    mapping["key"] = ["ID"]
    ziptail.once()
    assert periods(ziptail) == refiled and refiled[-1] == ("2", "3", "2024-01-04", OPEN)


def test_mappings_of_one_table_must_agree_on_what_is_stored(ziptail, mapping):
    begin(ziptail)
    ziptail.map("t", target="second", first_load=mapping["first_load"], exclude=["a"])
    assert "exclude" in ziptail.once(status=78).stderr


@pytest.mark.parametrize("before, after, expected", [
    (None, {"column": "gone"}, [("2", "1", "2024-01-01", "now")]),
    ({"column": "gone"}, None, [("2", "1", "now", OPEN)]),
    ({"column": "gone", "value": 1}, {"column": "gone", "value": 2},
     [("2", "1", "2024-01-01", "now")])], ids=["added", "removed", "another value"])
def test_a_changed_soft_delete_holds_from_then_on(ziptail, mapping, before, after, expected):
    if before:
        mapping["soft_delete"] = before
    begin(ziptail)
    mapping.pop("soft_delete", None)
    if after:
        mapping["soft_delete"] = after
    ziptail.once()
    assert periods(ziptail) == BEGUN[:2] + expected
    assert ziptail.history("2")[-1]["origin"] == "rescan"


@pytest.mark.sanitize
def test_a_column_excluded_later_leaves_all_published_history(ziptail, mapping):
    mapping["changes"] = "ods"
    begin(ziptail)
    mapping["exclude"] = ["a"]
    ziptail.commit("UPDATE t SET a = 77777", at="2024-01-04")
    ziptail.once()
    assert columns(ziptail) == ["id", "code", "gone"]
    assert periods(ziptail, "id") == [("1", "2024-01-01", OPEN), ("2", "2024-01-01", OPEN)]
    for name in ziptail.target_tables():
        assert "a" not in ziptail.target.columns(ziptail.target_database, name)
    for words in (["export"], ["export", "--through", "2024-01-02"], ["as-of", "2024-01-02"],
                  ["history", "1"]):
        assert '"a"' not in ziptail.run(*words, "--format", "jsonl").stdout


def test_a_column_no_longer_excluded_acts_like_an_added_one(ziptail, mapping):
    ziptail.sql("UPDATE t SET a = NULL WHERE id = 2")
    mapping["exclude"] = ["a"]
    begin(ziptail)
    del mapping["exclude"]
    ziptail.once()
    assert columns(ziptail) == ["id", "code", "a", "gone"]
    assert periods(ziptail) == [("1", None, "2024-01-01", "now"), ("1", "2", "now", OPEN),
                                ("2", None, "2024-01-01", OPEN)]


@pytest.mark.parametrize("update_configuration", [False, True], ids=["old names", "new names"])
def test_listed_columns_are_followed_through_renames(ziptail, update_configuration):
    def listing(suffix):
        return {"key": [f"code{suffix}"], "ignore": [f"seen{suffix}"], "mask": [f"phone{suffix}"],
                "exclude": [f"secret{suffix}"], "soft_delete": {"column": f"gone{suffix}"}}

    names = ["code", "seen", "phone", "secret", "gone"]
    ziptail.sql(f"CREATE TABLE t ({', '.join(f'{name} INT NOT NULL' for name in names)},"
                "UNIQUE (code)); INSERT INTO t VALUES (1, 0, 555, 0, 0), (2, 0, 555, 0, 0)")
    ziptail.set_mask_key(b"secret")
    mapping = ziptail.map("t", first_load={"day": "2024-01-01"}, **listing(""))
    ziptail.once()
    masked = ziptail.target.value("SELECT phone FROM dim_t_zip")
    ziptail.commit("ALTER TABLE t " + ", ".join(f"RENAME COLUMN {n} TO {n}2" for n in names),
                   at="2024-01-02")
    ziptail.commit("UPDATE t SET seen2 = 1, secret2 = 1", at="2024-01-03")
    if update_configuration:
        mapping.update(listing("2"))
    ziptail.once()
    ziptail.commit("UPDATE t SET gone2 = 1 WHERE code2 = 2", at="2024-01-04")
    ziptail.run("check")
    ziptail.once()
    assert columns(ziptail) == ["code2", "seen2", "phone2", "gone2"]
    assert ziptail.rows("dim_t_zip_all") == [("1", "1", masked, "0", "2024-01-01", OPEN),
                                             ("2", "1", masked, "0", "2024-01-01", "2024-01-04")]


@pytest.mark.parametrize("setting", ["exclude", "mask"])
def test_a_hidden_column_that_vanishes_stops_ziptail(ziptail, mapping, setting):
    """A copy that is swapped in may hold the same secrets under a name that is not listed."""
    mapping[setting] = ["a"]
    begin(ziptail)
    ziptail.sql("CREATE TABLE model LIKE t; CREATE TABLE copy LIKE model;"
                "ALTER TABLE copy RENAME COLUMN a TO b;"
                "INSERT INTO copy SELECT * FROM t; RENAME TABLE t TO old, copy TO t")
    for _ in range(2):
        assert setting in ziptail.once(status=78).stderr
    assert "b" not in columns(ziptail)
    mapping.update({"exclude": ["a"], setting: ["b"]})
    ziptail.once()
    assert ("b" in columns(ziptail)) == (setting == "mask")
    assert not {"1", "2"} & {value for row in ziptail.rows("dim_t_zip_all") for value in row[2:-3]}


@pytest.mark.parametrize("setting", ["exclude", "mask"])
def test_the_history_of_a_dropped_column_can_be_hidden(ziptail, mapping, setting):
    begin(ziptail)
    ziptail.commit("ALTER TABLE t DROP a", at="2024-01-04")
    ziptail.once()
    mapping[setting] = ["a"]
    ziptail.once()
    assert ("a" in columns(ziptail)) == (setting == "mask")
    assert not {"1", "2"} & {value for row in ziptail.rows("dim_t_zip_all") for value in row[2:-3]}


def test_a_key_changed_to_a_new_column_is_refused(ziptail, mapping):
    begin(ziptail)
    ziptail.sql("ALTER TABLE t ADD serial_number INT AUTO_INCREMENT UNIQUE")
    mapping["key"] = ["serial_number"]
    assert "history is stored by [id]" in ziptail.once(status=78).stderr
