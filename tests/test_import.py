"""`import` and `forget`."""

import json

import pytest

from harness.product import CASES

USERHIS = [tuple(line.split("\t"))
           for line in (CASES / "userinfo" / "expected" / "userhis.tsv").read_text().splitlines()]
OPEN = "9999-12-31"


def fill(ziptail, definition, rows):
    """Makes the table `old` on the source's server, which is the target's too."""
    ziptail.sql(f"CREATE TABLE old ({definition})")
    for row in rows:
        ziptail.sql(f"INSERT INTO old VALUES ({', '.join(['%s'] * len(row))})", *row)
    return f"{ziptail.database}.old"


def origins(ziptail, key):
    lines = ziptail.run("history", key, "--format", "jsonl").stdout.splitlines()
    return [json.loads(line)["origin"] for line in lines]


@pytest.fixture
def userinfo(prepare):
    ziptail = prepare("userinfo")
    ziptail.server.run_script(CASES / "userinfo" / "after.sql")
    return ziptail


def assert_is_userhis(ziptail):
    assert "0 differences" in ziptail.once().stderr
    assert ziptail.rows("userhis") == sorted(USERHIS)
    assert origins(ziptail, "005") == ["import"] * 3


@pytest.fixture
def plain(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 3)")
    ziptail.map("t", layout="single")
    return ziptail


PLAIN = "id INT, a INT, start_date DATE, end_date DATE"


@pytest.mark.sanitize
def test_a_zipper_table_of_strings_gives_what_streaming_did(userinfo):
    rows = [(key, mobile, day.replace("-0", "/").replace("-", "/"), start.replace("-", ""), end)
            for key, mobile, day, start, end in reversed(USERHIS)]
    old = fill(userinfo, "USERID TEXT, mobile BIGINT, regdate TEXT, start_date INT, end_date TEXT",
               rows)
    report = userinfo.run("import", "--from", old).stdout
    assert "imported 15 rows: 8 keys, 8 of them open" in report
    assert_is_userhis(userinfo)


def test_daily_increments_give_what_streaming_did(userinfo):
    old = fill(userinfo, "userid VARCHAR(8), mobile VARCHAR(16), regdate DATE, dt CHAR(10)",
               [row[:4] for row in USERHIS])
    userinfo.run("import", "--from", old, "--day-column", "dt")
    assert_is_userhis(userinfo)


@pytest.mark.parametrize("settings", [
    {}, {"interval": "closed"}, {"grain": "instant", "instant_offset": "-03:00"},
    {"soft_delete": {"column": "gone", "keep": "both"}},
    {"soft_delete": {"column": "gone", "keep": "deleted"}}], ids=str)
def test_a_view_over_open_and_expired_tables_comes_back_equal(ziptail, make_ziptail, settings):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a ENUM('x', 'y'), gone BOOL DEFAULT 0);"
                "INSERT INTO t (id, a) VALUES (1, 'x'), (2, 'x'), (3, NULL)")
    ziptail.map("t", first_load={"day": "2024-01-01"}, **settings)
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 'y' WHERE id = 1", at="2024-01-02 01:00:00.5")
    ziptail.commit("DELETE FROM t WHERE id = 2", at="2024-01-03 10:00")
    ziptail.commit("UPDATE t SET gone = 1, a = 'y' WHERE id = 3", at="2024-01-04 10:00")
    ziptail.commit("INSERT INTO t (id, a) VALUES (2, 'x')", at="2024-01-06 10:00")
    ziptail.once()

    heir = make_ziptail(ziptail.server, ziptail.database)
    heir.map("t", **settings)
    heir.run("import", "--from", f"{ziptail.target_database}.dim_t_zip_all")
    assert "0 differences" in heir.once().stderr
    assert heir.rows("dim_t_zip_all") == ziptail.rows("dim_t_zip_all")
    assert heir.target_tables() == ziptail.target_tables()


def test_the_next_run_joins_the_history_to_the_live_table(plain):
    old = fill(plain, PLAIN, [(1, 1, "2020-01-01", OPEN), (2, 2, "2020-01-02", None)])
    plain.run("import", "--from", old)
    plain.once()
    today = str(plain.source.value("SELECT CURDATE()"))
    assert plain.rows("dim_t_zip") == [("1", "1", "2020-01-01", today), ("1", "3", today, OPEN),
                                       ("2", "2", "2020-01-02", today)]
    assert origins(plain, "1") == ["import", "rescan"]
    gap, = plain.status()["gaps"]
    assert gap["from"].startswith("2020-01-03")


def test_increments_may_delete(plain):
    old = fill(plain, "id INT, a INT, change_type TEXT, dt DATE", [
        (1, 1, "insert", "2020-01-01"), (1, 1, "DELETE", "2020-01-03"),
        (1, 3, "insert", "2020-01-05"), (1, 3, "insert", "2020-01-05")])
    plain.run("import", "--from", old, "--day-column", "dt")
    plain.once()
    assert plain.rows("dim_t_zip") == [("1", "1", "2020-01-01", "2020-01-03"),
                                       ("1", "3", "2020-01-05", OPEN)]


def test_overlaps_are_refused_by_key_or_trimmed(plain):
    old = fill(plain, PLAIN, [(0, 0, "2020-01-01", "2020-01-02"), (1, 1, "2020-01-01", OPEN),
                              (1, 2, "2020-01-03", "2020-01-09"), (1, 3, "2020-01-05", OPEN)])
    refusal = plain.run("import", "--from", old, status=78).stderr
    assert "id=1 on 2020-01-03" in refusal and "id=0" not in refusal and "trim" in refusal
    assert plain.status()["tables"][0]["state"] == "waiting"
    assert "2 rows end early" in plain.run("import", "--from", old, "--on-overlap", "trim").stdout
    plain.once()
    assert plain.rows("dim_t_zip") == [
        ("0", "0", "2020-01-01", "2020-01-02"), ("1", "1", "2020-01-01", "2020-01-03"),
        ("1", "2", "2020-01-03", "2020-01-05"), ("1", "3", "2020-01-05", OPEN)]


def test_two_rows_for_the_same_time_cannot_be_trimmed(plain):
    old = fill(plain, PLAIN, [(1, 1, "2020-01-01", OPEN), (1, 2, "2020-01-01", OPEN)])
    result = plain.run("import", "--from", old, "--on-overlap", "trim", status=78)
    assert "id=1" in result.stderr and "very same time" in result.stderr


def test_interval_open_end_and_column_names_can_differ_from_the_mappings(plain):
    old = fill(plain, "id INT, since DATETIME, until DATETIME, note TEXT", [
        (1, "2020-01-01", "2020-01-02 23:59:59", ""), (1, "2020-01-05", "2099-12-31", "")])
    options = ["--from", old, "--start-column", "since", "--end-column", "until",
               "--interval", "closed"]
    assert "--open-end" in plain.run("import", *options, status=78).stderr
    result = plain.run("import", *options, "--open-end", "2099/12/31")
    assert "missing the column a" in result.stderr and "column note" in result.stderr
    plain.run("export")
    assert plain.rows("dim_t_zip") == [("1", None, "2020-01-01", "2020-01-03"),
                                       ("1", None, "2020-01-05", OPEN)]


@pytest.mark.parametrize("column, good, stored, bad", [
    ("TINYINT", " -128.0 ", "-128", "128"),
    ("INT UNSIGNED", "", None, "-1"),
    ("DECIMAL(4,2)", "1.5", "1.50", "1.234"),
    ("CHAR(2) CHARSET gbk", "拉链  ", "拉链", "😀"),
    ("VARCHAR(2)", "😀 ", "😀 ", "abc"),
    ("DATE", "20200102", "2020-01-02", "01/02/2020"),
    ("DATETIME", "2020/1/2T03:04", "2020-01-02 03:04:00", "2020-01-02 03:04:05.6"),
    ("TIMESTAMP NULL", "20200102030405", "2020-01-02 03:04:05", "1900-01-01"),
    ("ENUM('a', 'b')", "b", "b", "c"),
    ("JSON", '{"b":1,"a":[2]}', '{"a": [2], "b": 1}', "{"),
])
def test_values_are_converted_exactly_or_refused(ziptail, column, good, stored, bad):
    ziptail.sql(f"CREATE TABLE t (id INT PRIMARY KEY, a {column})")
    ziptail.map("t", layout="single")
    old = fill(ziptail, "id TEXT, a TEXT, start_date TEXT, end_date TEXT",
               [("1", good, "2020-01-01", "2020-01-02"), ("2", bad, "2020-01-01", "2020-01-02")])
    assert f"id=2 has a={bad}" in ziptail.run("import", "--from", old, status=78).stderr
    ziptail.sql("DELETE FROM old WHERE id = '2'")
    ziptail.run("import", "--from", old)
    ziptail.run("export")
    assert ziptail.rows("dim_t_zip", "a") == [(stored,)]


@pytest.mark.parametrize("definition, row, message", [
    ("a INT, start_date DATE, end_date DATE", (1, "2020-01-01", OPEN), "lacks the key column id"),
    ("id INT, a INT, end_date DATE", (1, 1, OPEN), "--start-column"),
    (PLAIN, (None, 1, "2020-01-01", OPEN), "id=NULL"),
    (PLAIN, (1, 1, None, OPEN), "no date"),
    (PLAIN, (1, 1, "2020-01-05", "2020-01-01"), "before its start"),
    (PLAIN, (1, 1, "2999-01-01", OPEN), "in the future"),
    (PLAIN, (1, 1, "2020-01-01", "2020-01-01"), "no history"),
])
def test_a_table_that_cannot_be_history_is_refused(plain, definition, row, message):
    old = fill(plain, definition, [row])
    assert message in plain.run("import", "--from", old, status=78).stderr


def test_published_masks_are_not_masked_again(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, mail TEXT); INSERT INTO t VALUES (1, 'a@b')")
    ziptail.set_mask_key(b"secret")
    ziptail.map("t", mask=["MAIL"])
    ziptail.once()
    ziptail.run("forget", "--yes")
    assert "mail holds masks" in ziptail.run("import", "--from", "dim_t_zip_all", status=78).stderr


def test_a_dry_run_stores_nothing(plain):
    old = fill(plain, PLAIN, [(1, 3, "2020-01-01", OPEN)])
    assert "would import 1 rows" in plain.run("import", "--from", old, "--dry-run").stdout
    assert not (plain.folder / plain.config["store"]["path"]).exists()
    plain.once()
    assert origins(plain, "1") == ["load"]


def test_forget_makes_way_for_an_import_and_leaves_the_rest(plain):
    plain.sql("CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (7)")
    plain.map("u")
    old = fill(plain, PLAIN, [(1, 3, "2020-01-01", OPEN)])
    plain.start()
    plain.wait_until(lambda: plain.rows("dim_u_zip"), "the first export")
    published = plain.rows("dim_t_zip")
    assert plain.run("forget", "--table", "t", "--yes", status=None).status != 0
    plain.stop()
    assert "forget" in plain.run("import", "--table", "t", "--from", old, status=78).stderr
    assert "--yes" in plain.run("forget", "--table", "t", status=2).stderr
    plain.run("forget", "--yes", status=2)
    plain.run("forget", "--table", "t", "--yes")
    plain.run("import", "--table", "t", "--from", old)
    assert "--force" in plain.once(status=78).stderr
    assert plain.rows("dim_t_zip") == published
    plain.run("export", "--table", "t", "--full", "--force")
    assert plain.rows("dim_t_zip") == [("1", "3", "2020-01-01", OPEN)]
    plain.assert_mirrors("u")


def test_a_table_that_is_no_longer_mapped_can_be_forgotten(plain):
    plain.sql("CREATE TABLE u (id INT PRIMARY KEY)")
    del plain.config["target"]
    plain.once()
    mapping = plain.config["tables"].pop()
    plain.map("u")
    plain.run("forget", "--table", f"{plain.database}.t", "--yes")
    plain.config["tables"] = [mapping]
    plain.sql("UPDATE t SET a = 4")
    plain.once()
    assert origins(plain, "1") == ["load"]
