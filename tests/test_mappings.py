"""What each setting of a mapping publishes, by example. test_property.py mixes them at random."""

import hmac

import pytest

LOAD = {"day": "2024-01-01"}
OPEN = "9999-12-31"


def play(ziptail, *commits):
    """Loads, then commits each (time, statement, ...), and exports after each."""
    ziptail.once()
    for at, *statements in commits:
        ziptail.commit(*statements, at=at)
        ziptail.once()


@pytest.fixture
def users(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(40), n INT);"
                "INSERT INTO t VALUES (1, 'ann', 0)")


def test_a_day_shows_only_its_result(ziptail, users):
    ziptail.map("t", first_load=LOAD, changes="ods")
    play(ziptail,
         ("2024-01-02 01:00", "UPDATE t SET name = 'bob'"),
         ("2024-01-02 02:00", "UPDATE t SET name = 'ann'", "INSERT INTO t VALUES (2, 'cy', 0)"),
         ("2024-01-02 03:00", "DELETE FROM t WHERE id = 2"),
         ("2024-01-03 00:00", "UPDATE t SET name = 'dee'"),
         ("2024-01-03 23:59:59.999999", "UPDATE t SET name = 'ANN'"))
    assert ziptail.rows("dim_t_zip") == [("1", "ANN", "0", "2024-01-03", OPEN)]
    assert ziptail.rows("dim_t_zip_expire_20240103") == [
        ("1", "ann", "0", "2024-01-01", "2024-01-03")]
    assert len(ziptail.rows("dim_t_zip_all")) == 2
    assert ziptail.rows("ods_20240103") == [("1", "ANN", "0", "update")]
    assert "ods_20240102" not in ziptail.target_tables() or ziptail.rows("ods_20240102") == []


def test_a_chain_never_runs_backwards(ziptail, users):
    ziptail.map("t", first_load=LOAD)
    play(ziptail, ("2024-01-05", "UPDATE t SET n = 1"), ("2024-01-03", "UPDATE t SET n = 2"))
    assert ziptail.rows("dim_t_zip_all", "n, start_date, end_date") == [
        ("0", "2024-01-01", "2024-01-05"), ("2", "2024-01-05", OPEN)]


@pytest.mark.parametrize("keep, expected", [
    ("last_live", [("ann", "2024-01-01", "2024-01-03")]),
    ("deleted", [("gone", "2024-01-01", "2024-01-03")]),
    ("both", [("ann", "2024-01-01", "2024-01-03"), ("gone", "2024-01-03", "2024-01-03")])])
def test_soft_deletes(ziptail, users, keep, expected):
    ziptail.map("t", first_load=LOAD, changes="ods", soft_delete={"column": "N", "keep": keep})
    play(ziptail,
         ("2024-01-03", "UPDATE t SET n = 7, name = 'gone'"),
         ("2024-01-04", "UPDATE t SET name = 'still gone'", "INSERT INTO t VALUES (2, 'never', 1)"),
         ("2024-01-05", "UPDATE t SET n = NULL, name = 'back' WHERE id = 1"))
    assert ziptail.rows("dim_t_zip_all", "name, start_date, end_date") == sorted(
        [*expected, ("back", "2024-01-05", OPEN)])
    assert ziptail.rows("ods_20240103") == [("1", "gone", "7", "delete")]
    assert ziptail.rows("ods_20240105") == [("1", "back", None, "insert")]


@pytest.mark.parametrize("kind, value, live, deleted", [
    ("DATETIME", None, ["NULL", "'0000-00-00'"], ["'2024-01-01'"]),
    ("TIMESTAMP NULL", None, ["NULL", "'0000-00-00'"], ["'2024-01-01'"]),
    ("DATE", None, ["NULL", "'0000-00-00'"], ["'2024-01-01'"]),
    ("BIGINT UNSIGNED", None, ["NULL", "0"], ["1", "1700000000"]),
    ("DECIMAL(4,2)", None, ["0"], ["0.01"]),
    ("BIT(1)", None, ["0"], ["1"]),
    ("CHAR(1)", None, ["'0'"], ["'1'"]),
    ("BIT(1)", 1, ["0", "NULL"], ["1"]),
    ("BOOL", True, ["0"], ["1"]),
    ("TINYINT", 0, ["1", "NULL"], ["0"]),
    ("TINYINT", -1, ["0", "1"], ["-1"]),
    ("ENUM('on', 'off')", "off", ["'on'"], ["'off'"]),
    ("VARCHAR(4) CHARSET gbk", "删除", ["'正常'", "''"], ["'删除'"])])
def test_what_marks_a_row_deleted(ziptail, kind, value, live, deleted):
    def insert(first):
        return "INSERT INTO t VALUES " + ", ".join(
            f"({key}, {flag})" for key, flag in enumerate(live + deleted, first))

    ziptail.sql(f"SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, flag {kind}); {insert(0)}")
    ziptail.map("t", first_load=LOAD,
                soft_delete={"column": "flag", **({} if value is None else {"value": value})})
    play(ziptail, ("2024-01-02", insert(10)))
    assert ziptail.rows("dim_t_zip_all", "id") == sorted(
        (str(first + key),) for first in (0, 10) for key in range(len(live)))


def test_an_ignored_column_opens_no_version_and_shows_its_last_value(ziptail, users):
    ziptail.map("t", first_load=LOAD, ignore=["n"], changes="ods")
    play(ziptail, ("2024-01-02", "UPDATE t SET n = 1"))
    assert ziptail.rows("dim_t_zip_all") == [("1", "ann", "1", "2024-01-01", OPEN)]
    assert ziptail.rows("ods_20240102") == [("1", "ann", "1", "update")]
    play(ziptail, ("2024-01-03 09:00", "UPDATE t SET n = 2"),
         ("2024-01-03 10:00", "UPDATE t SET name = 'bob'"))
    assert ziptail.rows("dim_t_zip_all") == [("1", "ann", "1", "2024-01-01", "2024-01-03"),
                                             ("1", "bob", "2", "2024-01-03", OPEN)]


def test_an_excluded_column_is_neither_stored_nor_published(ziptail, users):
    mapping = ziptail.map("t", first_load=LOAD, exclude=["NAME"], changes="ods")
    play(ziptail, ("2024-01-02", "UPDATE t SET name = 'bob'"), ("2024-01-03", "UPDATE t SET n = 1"))
    assert ziptail.rows("dim_t_zip_all") == [("1", "0", "2024-01-01", "2024-01-03"),
                                             ("1", "1", "2024-01-03", OPEN)]
    assert ziptail.rows("ods_20240103") == [("1", "1", "update")]
    del mapping["exclude"]
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all", "name, n") == [(None, "0"), (None, "1"), ("bob", "1")]


@pytest.mark.sanitize
def test_a_masked_column_is_the_hmac_of_its_utf8_text(ziptail):
    def masked(text):
        return hmac.new(b"secret", text.encode(), "sha256").hexdigest()

    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) CHARSET gbk, phone BIGINT);"
                "INSERT INTO t VALUES (1, '拉链', 13551111111), (2, '', NULL)")
    ziptail.set_mask_key(b"secret\n")
    ziptail.map("t", first_load=LOAD, mask=["name", "phone"], changes="ods")
    ziptail.once()
    expected = [("1", masked("拉链"), masked("13551111111")), ("2", masked(""), None)]
    for table in ("dim_t_zip", "ods_20240101"):
        assert ziptail.rows(table, "id, name, phone") == expected
    assert ziptail.target.columns(ziptail.target_database, "dim_t_zip")["phone"] == "char"
    for words in (["export"], ["as-of", "2024-01-01"], ["history", "1"]):
        printed = ziptail.run(*words, "--format", "jsonl").stdout
        assert masked("13551111111") in printed and "13551111111" not in printed


def test_a_daily_and_an_instant_table_share_their_chains(ziptail, users):
    ziptail.map("t", first_load=LOAD)
    play(ziptail, ("2024-01-02 07:00:00.25", "UPDATE t SET n = 1"),
         ("2024-01-02 09:00", "UPDATE t SET n = 2"))
    ziptail.map("t", first_load=LOAD, target="exact", layout="single", grain="instant")
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all", "n") == [("0",), ("2",)]
    assert ziptail.rows("exact", "n, start_utc, end_utc") == [
        ("0", "2023-12-31 16:00:00", "2024-01-01 23:00:00.250000"),
        ("1", "2024-01-01 23:00:00.250000", "2024-01-02 01:00:00"),
        ("2", "2024-01-02 01:00:00", "9999-12-31 00:00:00")]


def test_tables_of_one_name_in_two_databases(ziptail, server, users, make_ziptail):
    neighbour = make_ziptail(server)
    neighbour.sql("CREATE TABLE t (code CHAR(1) PRIMARY KEY); INSERT INTO t VALUES ('x')")
    ziptail.map("t", first_load=LOAD)
    ziptail.config["tables"].append(neighbour.map("t", first_load=LOAD, target="codes"))
    play(ziptail, ("2024-01-02", f"UPDATE t, {neighbour.database}.t c SET n = 5, code = 'y'"))
    assert ziptail.rows("dim_t_zip") == [("1", "ann", "5", "2024-01-02", OPEN)]
    assert ziptail.rows("codes_all") == [("x", "2024-01-01", "2024-01-02"),
                                         ("y", "2024-01-02", OPEN)]


@pytest.mark.sanitize
def test_a_composite_key_that_is_not_the_primary_key(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(4) NOT NULL, b VARCHAR(4) NOT NULL,"
                "UNIQUE (b, a)); INSERT INTO t VALUES (1, 'a', 'bc'), (2, 'ab', 'c')")
    ziptail.map("t", first_load=LOAD, key=["a", "b"], changes="ods")
    play(ziptail, ("2024-01-02", "UPDATE t SET id = 3 WHERE id = 1",
                   "UPDATE t SET b = 'd' WHERE id = 2"))
    assert ziptail.rows("ods_20240102") == [
        ("2", "ab", "c", "delete"), ("2", "ab", "d", "insert"), ("3", "a", "bc", "update")]
    assert {each["origin"] for each in ziptail.history("a", "bc")} == {"load", "binlog"}
    assert ziptail.target.sql(
        "SELECT column_name FROM information_schema.statistics WHERE table_schema = DATABASE() "
        "AND table_name = 'dim_t_zip_expire_20240102' ORDER BY seq_in_index"
    ) == [("b",), ("a",), ("start_date",)]
