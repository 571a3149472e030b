"""`as-of` and `history`. The worked cases and the property test hold their rows to others' too."""

import hashlib
import hmac
import json
from datetime import datetime

import pytest

from harness.product import CASES
from harness.session import TZINFO


@pytest.fixture
def mapping(ziptail):
    """Row 1 has `a` = 'x' from the first load on, then 'y' from 10:30:00.25 on 2024-02-03."""
    del ziptail.config["target"]
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a TEXT, gone INT NOT NULL DEFAULT 0);"
                "INSERT INTO t (id, a) VALUES (1, 'x')")
    mapping = ziptail.map("t", soft_delete={"column": "gone"}, first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 'y'", at="2024-02-03 10:30:00.250")
    ziptail.once()
    return mapping


def as_of(ziptail, *words, **options):
    return ziptail.run("as-of", "--format", "tsv", *words, **options)


def history(ziptail, *words):
    lines = ziptail.run("history", "--format", "jsonl", *words).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.sanitize
def test_times_are_taken_as_people_type_them(ziptail, mapping):
    spellings = {
        "x": ["2024-02-02", "20240202", "2024-02-03 10:30", "2024/2/3 9:30:00",
              "2024-02-03 10:30:00.249999999", "2024-02-03T02:30:00Z", "2024-02-03T11:30+09"],
        "y": ["2024/2/3", "yesterday", "2024-02-03 10:30:00.25", "2024-02-03t02:30:01z",
              "2024-02-02T21:30:01-05:00", "20240203T103001+0800", "2024-02-03 08:01 +05:30"]}
    for value, texts in spellings.items():
        for text in texts:
            assert as_of(ziptail, text)[1:3] == (f"1\t{value}\t0\n", ""), text
    assert as_of(ziptail, "2024-02-03", "10:30:00").stdout == "1\tx\t0\n"
    for text, cause in [("02/03/2024", "year first"), ("02/03/2024 10:30", "year first"),
                        ("2024-02-30", "calendar"), ("2024-02-03 25:00", "a day and a time"),
                        ("2024-02-03 10:30 PM", "a day and a time"), ("10:30", "a day and a time"),
                        ("2024-02-03T10:30+25:00", "a day and a time"), ("", "year first")]:
        assert cause in as_of(ziptail, text, status=2).stderr, text


def test_a_skipped_or_repeated_hour_needs_an_offset(ziptail, mapping):
    ziptail.config["time_zone"] = "America/New_York"
    ziptail.commit("UPDATE t SET a = 'z'", at="2024-11-03T06:00:00+00:00")
    ziptail.once()
    assert "skipped" in as_of(ziptail, "2024-03-10 02:30", status=2).stderr
    message = as_of(ziptail, "2024-11-03 01:30", status=2).stderr
    for offer, value in [("2024-11-03T01:30:00-0400", "y"), ("2024-11-03T01:30:00-0500", "z")]:
        assert offer in message
        assert as_of(ziptail, offer).stdout == f"1\t{value}\t0\n"
    assert as_of(ziptail, "2024-11-03 02:00").stdout == "1\tz\t0\n"


def test_as_of_has_the_columns_and_the_live_rows_of_then(ziptail, mapping):
    mapping["ignore"] = ["a"]
    for day, statement in enumerate([
            "ALTER TABLE t ADD c INT DEFAULT 7 FIRST", "ALTER TABLE t RENAME COLUMN a TO b",
            "ALTER TABLE t DROP c", "UPDATE t SET gone = 1"], start=1):
        ziptail.commit(statement, at=f"2024-03-0{day} 12:00")
        ziptail.once()
    for day, expected in [("01-01", "id,a,gone 1,x,0"), ("02-29", "id,a,gone 1,y,0"),
                          ("03-01", "c,id,a,gone 7,1,y,0"), ("03-02", "c,id,b,gone 7,1,y,0"),
                          ("03-03", "id,b,gone 1,y,0"), ("03-04", "id,b,gone")]:
        assert ziptail.run("as-of", f"2024-{day}", "--format", "csv").stdout.split() == (
            expected.split())


def test_as_of_warns_where_the_store_cannot_know(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("8.4"))
    del ziptail.config["target"]
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    ziptail.map("t", first_load={"day": "2024-01-01"})
    ziptail.once()
    early = as_of(ziptail, "2023-12-31")
    assert early.stdout == "" and "before capture began" in early.stderr
    for text in ("today", "now"):
        late = as_of(ziptail, text)
        assert late.stdout == "1\n" and "not yet stored" in late.stderr

    ziptail.sql("INSERT INTO t VALUES (2)")
    unseen = datetime.now(TZINFO).isoformat()
    ziptail.server.purge_binlogs()
    ziptail.once("--resync")
    in_gap = as_of(ziptail, unseen)
    assert in_gap.stdout == "1\n" and "in a gap" in in_gap.stderr
    assert as_of(ziptail, "2024-01-01")[1:3] == ("1\n", "")
    assert [line["origin"] for line in history(ziptail, "2")] == ["rescan"]


@pytest.mark.sanitize
def test_history_lists_every_operation_beside_the_daemon(ziptail, server, mapping):
    ziptail.start()
    gtids = []
    for minute, statement in enumerate(["UPDATE t SET a = NULL", "UPDATE t SET gone = 1",
                                        "UPDATE t SET gone = 0, a = ''", "DELETE FROM t"]):
        ziptail.commit(statement, at=f"2024-02-04 08:0{minute}")
        uuid, numbers = ziptail.source.value("SELECT @@gtid_executed").split(":")
        gtids.append(f"{uuid}:{numbers.split('-')[-1]}")
    ziptail.wait_until(lambda: len(history(ziptail, "1")) == 6)
    lines = history(ziptail, "1")
    assert [(line["time"], line["kind"], line["origin"]) for line in lines] == [
        ("2024-01-01 00:00:00.000000", "insert", "load"),
        ("2024-02-03 10:30:00.250000", "update", "binlog"),
        ("2024-02-04 08:00:00.000000", "update", "binlog"),
        ("2024-02-04 08:01:00.000000", "soft_delete", "binlog"),
        ("2024-02-04 08:02:00.000000", "insert", "binlog"),
        ("2024-02-04 08:03:00.000000", "delete", "binlog")]
    assert [line["transaction"] for line in lines[2:]] == gtids
    assert [line["changed"] for line in lines[2:]] == [
        {"a": {"old": "y", "new": None}}, {"gone": {"old": 0, "new": 1}},
        {"id": {"new": 1}, "a": {"new": ""}, "gone": {"new": 0}}, {}]
    header, _, *shown = ziptail.run("history", "1").stdout.splitlines()
    assert [line[header.index("changed"):] for line in shown] == [
        "id: 1, a: 'x', gone: 0", "a: 'x' -> 'y'", "a: 'y' -> NULL", "gone: 0 -> 1",
        "id: 1, a: '', gone: 0", ""]
    ziptail.stop()


def test_history_of_a_row_that_the_load_found_deleted(replay):
    lines = history(replay("mall_user"), "1002")
    assert [(line["time"][:19], line["kind"], line["origin"]) for line in lines] == [
        ("2022-03-03 13:32:20", "insert", "load"), ("2022-03-04 13:32:20", "soft_delete", "load")]


def test_history_finds_every_kind_of_key(ziptail, server):
    server.run_script(CASES / "values.sql", ziptail.database)
    ziptail.sql("CREATE TABLE k_legacy (c CHAR(4) CHARSET gbk, d DATE, i INT,"
                "PRIMARY KEY (i, c, d)); INSERT INTO k_legacy VALUES ('拉链', '2020-06-02', -5)")
    del ziptail.config["target"]
    keys = {
        "k_text": ["berry "], "k_pair": ["0xFF", "0x0000"], "k_binary": ["0x01"],
        "k_mixed": ["z", "18446744073709551615", "-1.00", "0.1", "1", "2024-11-03T06:30:00Z"],
        "k_prefix": ["拉链表格子"], "k_legacy": ["-5", "拉链 ", "2020/6/2"]}
    for name in keys:
        ziptail.map(name)
    ziptail.once()
    found = {name: [value["new"] for value in line["changed"].values()]
             for name, key in keys.items() for line in history(ziptail, "--table", name, *key)}
    assert found == {
        "k_text": ["berry ", 0], "k_pair": ["AAA=", "/w==", 0],
        "k_binary": ["AQ" + 20 * "A" + "==", 0],
        "k_mixed": ["z", 2**64 - 1, "-1.0000000000", 0.1, 1, "2024-11-03 14:30:00.000000", 0],
        "k_prefix": ["拉链表格子", 0], "k_legacy": ["拉链", "2020-06-02", -5]}

    for words, status, cause in [
            (["k_text", "BERRY "], 1, "letter case"), (["k_pair", "0x00"], 2, "(b, a)"),
            (["k_legacy", "five", "a", "2020-06-02"], 2, "key column i"),
            (["k_legacy", "5", "a", "02/06/2020"], 2, "year first")]:
        assert cause in ziptail.run("history", "--table", *words, status=status).stderr
    assert "--table" in ziptail.run("history", "1", status=2).stderr
    ziptail.sql("CREATE TABLE new (id INT PRIMARY KEY)")
    ziptail.map("new")
    assert "first load" in ziptail.run("history", "--table", "new", "1", status=1).stderr


def test_masked_and_excluded_values_show_nowhere(ziptail, mapping):
    key = b"0123456789abcdef0123456789abcdef"
    (ziptail.folder / "mask.key").write_bytes(key)
    ziptail.config["mask_key_file"] = "mask.key"
    mapping["mask"] = ["a"]
    x, y = (hmac.new(key, text, hashlib.sha256).hexdigest() for text in (b"x", b"y"))
    assert as_of(ziptail, "2024-01-01").stdout == f"1\t{x}\t0\n"
    assert history(ziptail, "1")[1]["changed"] == {"a": {"old": x, "new": y}}
    mapping["exclude"] = mapping.pop("mask")
    assert as_of(ziptail, "2024-01-01").stdout == "1\t0\n"
    assert [list(line["changed"]) for line in history(ziptail, "1")] == [["id", "gone"], []]
