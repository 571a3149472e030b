"""`rollback`. The worked case and the property test hold its rows to others' too."""

import pytest

from harness.product import today

pytestmark = pytest.mark.any_server

OPEN = "9999-12-31"


@pytest.fixture
def mapping(ziptail):
    """Row 1 has a new `a` on each of three days; row 2 lives on the second only."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1)")
    mapping = ziptail.map("t", changes="ods", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 2", "INSERT INTO t VALUES (2, 2)", at="2024-01-02 10:00")
    ziptail.commit("UPDATE t SET a = 3", "DELETE FROM t WHERE id = 2", at="2024-01-03 10:00")
    ziptail.once()
    return mapping


AT_THE_SECOND = [("1", "1", "2024-01-01", "2024-01-02"), ("1", "2", "2024-01-02", OPEN),
                 ("2", "2", "2024-01-02", OPEN)]


@pytest.mark.quick
def test_a_pin_takes_back_later_tables_and_undo_returns_them(ziptail, mapping):
    def everything():
        return {name: ziptail.rows(name) for name in ziptail.target_tables()
                if name != "ziptail_state"}

    before = everything()
    files = ziptail.run("export", "--format", "tsv").stdout
    ziptail.run("rollback", "--to", "2024/1/2")
    assert ziptail.rows("dim_t_zip_all") == AT_THE_SECOND
    assert list(everything()) == ["dim_t_zip", "dim_t_zip_all", "dim_t_zip_expire_20240102",
                                  "ods_20240101", "ods_20240102"]
    state = ziptail.state("dim_t_zip")
    assert str(state["pinned_to"]) == str(state["complete_through"]) == "2024-01-02"
    assert ziptail.run("export", "--format", "tsv").stdout == files
    assert "2024-01-02" in ziptail.run("status").stdout
    ziptail.run("verify")
    ziptail.run("rollback", "--undo")
    assert everything() == before
    assert ziptail.state("dim_t_zip")["pinned_to"] is None


def test_a_pin_holds_through_the_daemon_rebuilds_and_schema_changes(ziptail, mapping):
    ziptail.start()
    ziptail.run("rollback", "--to", "2024-01-02")
    ziptail.sql("ALTER TABLE t ADD b INT DEFAULT 7; UPDATE t SET a = 4")
    ziptail.wait_until(lambda: "1\t4\t7" in ziptail.run("export", "--format", "tsv").stdout)
    for words in ([], ["--full"]):
        ziptail.run("export", *words)
        assert ziptail.rows("dim_t_zip_all") == AT_THE_SECOND
    ziptail.run("rollback", "--undo")
    ziptail.assert_mirrors("t")
    ziptail.sql("UPDATE t SET a = 5")
    ziptail.eventually(lambda: ziptail.assert_mirrors("t"))


def test_only_the_named_mapping_is_pinned(ziptail, mapping):
    ziptail.map("t", target="other", first_load=mapping["first_load"])
    ziptail.once()
    assert "--table" in ziptail.run("rollback", "--to", "2024-01-02", status=2).stderr
    ziptail.run("rollback", "--table", "other", "--to", "2024-01-02")
    assert ziptail.rows("other_all") == AT_THE_SECOND
    ziptail.assert_mirrors("t")


def test_days_outside_the_history_and_wrong_usage(ziptail, mapping):
    assert today() in ziptail.run("rollback", "--to", "today", status=75).stderr
    for words in ([], ["--undo", "--to", "2024-01-02"], ["--to", "01/02/2024"]):
        ziptail.run("rollback", *words, status=2)
    ziptail.run("rollback", "--undo")
    ziptail.assert_mirrors("t")
    assert "began on 2024-01-01" in ziptail.run("rollback", "--to", "2023-12-31").stderr
    assert ziptail.rows("dim_t_zip_all") == []
    del ziptail.config["target"]
    assert "target" in ziptail.run("rollback", "--undo", status=78).stderr
