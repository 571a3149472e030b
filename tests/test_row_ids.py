"""id_column, current_column and open_end: null."""

import json
from datetime import date

import pytest

from harness.model import row_id
from test_target_migration import Watch, assert_as_new

SETTINGS = {"id_column": "scd_id", "current_column": "is_current", "open_end": None,
            "first_load": {"day": "2024-01-01"}}
FIRST, SECOND = date(2024, 1, 1), date(2024, 1, 2)


def changed_once(ziptail, **settings):
    ziptail.sql("CREATE TABLE t (k VARCHAR(8) CHARSET latin1, n INT, a INT, PRIMARY KEY (k, n));"
                "INSERT INTO t VALUES ('é', -1, 1)")
    mapping = ziptail.map("t", **{**SETTINGS, **settings})
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 2", at="2024-01-02 10:00")
    ziptail.once()
    return mapping


ROWS = [("é", "-1", "1", "2024-01-01", "2024-01-02", row_id("é", -1, FIRST), "0"),
        ("é", "-1", "2", "2024-01-02", None, row_id("é", -1, SECOND), "1")]


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
@pytest.mark.quick
def test_every_output_has_the_same_ids(ziptail):
    changed_once(ziptail, changes="ods")
    assert ziptail.rows("dim_t_zip_all") == ROWS
    assert list(ziptail.target.columns(ziptail.target_database, "ods_20240102")) == [
        "k", "n", "a", "change_type"]
    assert ziptail.target.sql(
        "SELECT LEFT(SHA2(CONCAT('2:é2:-126:', CAST(start_date AS DATETIME(6))), 256), 32)"
        " FROM dim_t_zip") == [(ROWS[1][5],)]
    ziptail.run("verify")

    ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", "lake")
    row = json.loads((ziptail.folder / "lake/dt=9999-12-31/part-00000.jsonl").read_text())
    assert list(row.items())[-3:] == [("end_date", None), ("scd_id", ROWS[1][5]), ("is_current", 1)]
    assert "`scd_id` STRING,\n  `is_current` INT" in (
        ziptail.folder / "lake/_create_table.sql").read_text()

    ziptail.run("rollback", "--to", "2024-01-01")
    assert ziptail.rows("dim_t_zip_all") == [(*ROWS[0][:4], None, ROWS[0][5], "1")]
    ziptail.run("verify")


def test_ids_outlast_migrations(ziptail, proxy_for):
    changed_once(ziptail)
    watch = Watch(ziptail, proxy_for)
    for change, way in (("ADD b INT", "in place"), ("MODIFY n BIGINT", "copied")):
        ziptail.sql(f"ALTER TABLE t {change}")
        assert watch.publish() == (way, 0)
        assert ziptail.rows("dim_t_zip_all", "scd_id, is_current") == sorted(r[5:] for r in ROWS)
        assert_as_new(ziptail)


def test_the_settings_can_change_and_indexes_follow(ziptail):
    mapping = changed_once(ziptail, layout="single")
    ziptail.target.sql("ALTER TABLE dim_t_zip ADD INDEX mine (scd_id, end_date, is_current)")
    revision = ziptail.state("dim_t_zip")["revision"]
    mapping.update(id_column="sk", current_column="now", end_column="until", open_end="2999-01-01")
    ziptail.once()
    assert ziptail.rows("dim_t_zip") == [ROWS[0], (*ROWS[1][:4], "2999-01-01", *ROWS[1][5:])]
    assert "(`sk`,`until`,`now`)" in ziptail.target.sql("SHOW CREATE TABLE dim_t_zip")[0][1]
    assert ziptail.state("dim_t_zip")["revision"] > revision


def test_a_published_table_can_be_imported_again(ziptail, make_ziptail):
    changed_once(ziptail, layout="single")
    heir = make_ziptail(ziptail.server, ziptail.database)
    heir.map("t", layout="single", **SETTINGS)
    heir.run("import", "--from", f"{ziptail.target_database}.dim_t_zip")
    heir.once()
    assert heir.rows("dim_t_zip") == ROWS


@pytest.mark.parametrize("settings, message", [
    ({"id_column": "A"}, "set another `id_column`"),
    ({"current_column": "end_date"}, "'end_column' and 'current_column' are both"),
])
def test_a_name_that_is_taken_is_refused(ziptail, settings, message):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    ziptail.map("t", **settings)
    result = ziptail.run("check", status=78)
    assert message in result.stdout + result.stderr
