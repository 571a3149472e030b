"""`export --format`: the formats' spelling, complete days, and how a file or a pipe ends."""

import gzip
import json
import os
import resource
import signal
import stat
import struct
import subprocess
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from harness import process
from harness.product import today

LOADED = {"day": "2024-01-01"}
PERIOD = "2024-01-01\t9999-12-31\n"


@pytest.fixture
def load(ziptail):
    """load(sql, **settings) makes the table `t` and loads it, with no target."""
    def load(statements, **settings):
        del ziptail.config["target"]
        ziptail.sql(statements)
        ziptail.map("t", **{"first_load": LOADED, **settings})
        ziptail.once()

    return load


@pytest.fixture
def small(load):
    load("CREATE TABLE t (id INT PRIMARY KEY, a TEXT); INSERT INTO t VALUES (1, 'x')")


def export(ziptail, form, *words, **options):
    return ziptail.run("export", "--format", form, *words, **options)


@pytest.mark.sanitize
def test_each_format_spells_values_as_the_manual_says(ziptail, load):
    load(r"""CREATE TABLE t (id INT PRIMARY KEY, `a,b` TEXT, d DECIMAL(5,2), b BLOB, j JSON,
                             y YEAR, ts TIMESTAMP(3) NULL);
             INSERT INTO t VALUES (10, '', 1.5, '', '[]', 0, '2024-01-01 00:00:00.25'),
               (9, '拉链 "a"\t\n\\', -10, X'FF00', '{"k": "\\n"}', 1999, NULL),
               (-1, NULL, NULL, NULL, NULL, NULL, NULL)""", start_column="s", end_column="e")
    assert export(ziptail, "csv").stdout == (
        'id,"a,b",d,b,j,y,ts,s,e\r\n'
        '-1,,,,,,,2024-01-01,9999-12-31\r\n'
        '9,"拉链 ""a""\t\n\\",-10.00,/wA=,"{""k"": ""\\n""}",1999,,2024-01-01,9999-12-31\r\n'
        '10,"",1.50,"",[],0000,2024-01-01 00:00:00.250,2024-01-01,9999-12-31\r\n')
    assert export(ziptail, "TSV").stdout == PERIOD.join([
        "-1\t" + "\\N\t" * 6,
        '9\t拉链 "a"\\t\\n\\\\\t-10.00\tff00\t{"k": "\\\\n"}\t1999\t\\N\t',
        "10\t\t1.50\t\t[]\t0000\t2024-01-01 00:00:00.250\t", ""])
    assert export(ziptail, "jsonl").stdout == ',"s":"2024-01-01","e":"9999-12-31"}\n'.join([
        '{"id":-1,"a,b":null,"d":null,"b":null,"j":null,"y":null,"ts":null',
        r'{"id":9,"a,b":"拉链 \"a\"\t\n\\","d":"-10.00","b":"/wA=","j":{"k": "\n"},"y":1999,'
        '"ts":null',
        '{"id":10,"a,b":"","d":"1.50","b":"","j":[],"y":0,"ts":"2024-01-01 00:00:00.250"', ""])
    assert ziptail.run("as-of", "2024-01-01").stdout.splitlines() == [
        r'id  a,b                     d  b       j               y  ts',
        r'--  -----------------  ------  ------  -----------  ----  -----------------------',
        r'-1  NULL                 NULL  NULL    NULL         NULL  NULL',
        r' 9  拉链 "a"\x09\x0a\  -10.00  0xff00  {"k": "\n"}  1999  NULL',
        r'10                       1.50  0x      []           0000  2024-01-01 00:00:00.250']


def test_a_spreadsheet_evaluates_nothing(ziptail, load):
    guarded = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=2", " =2", "＝1", "001", "1e5", "1/2", "(5)",
               "'x", "true", "SEPT2", "March 1"]
    plain = ["", "abc", "拉链", "a;=1+1", "Marchmont 1", "{}", "😀"]
    ziptail.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, `=a` TEXT)")
    for number, text in enumerate(guarded + plain):
        ziptail.sql("INSERT INTO t VALUES (%s, %s)", number, text)
    load("INSERT INTO t VALUES (-5, NULL), (1234567890123456, NULL)")
    lines = export(ziptail, "csv", "--spreadsheet").stdout.split("\r\n")
    assert [line.rsplit(",", 2)[0] for line in lines[:-1]] == [
        '\ufeff"id","\'=a"', "-5,",
        *(f'{number},"{text}"' for number, text in enumerate(["'" + t for t in guarded] + plain)),
        "'1234567890123456,"]


def test_a_retyped_column_is_written_in_one_type(ziptail, load):
    load("""CREATE TABLE t (id INT PRIMARY KEY, n INT, s INT, b VARCHAR(9), d DATE, f FLOAT,
                            r INT, at TIMESTAMP NULL);
            INSERT INTO t VALUES (1, 1, 1, 'a', '2020-02-03', 0.1, 7, '2020-02-03 04:05:06')""")
    before = export(ziptail, "jsonl", "--through", "2024-01-01").stdout
    assert list(json.loads(before).values())[:6] == [1, 1, 1, "a", "2020-02-03", 0.1]
    ziptail.commit("ALTER TABLE t MODIFY n DECIMAL(5,1), MODIFY s TEXT, MODIFY b BLOB,"
                   "MODIFY d DATETIME, MODIFY f DOUBLE, MODIFY r DOUBLE, MODIFY at DATETIME(1)",
                   at="2024-01-02")
    ziptail.once()
    lines = export(ziptail, "jsonl").stdout.splitlines()
    rows = [list(json.loads(line).values()) for line in lines]
    values = [1, "1.0", "1", "YQ==", "2020-02-03 00:00:00", ziptail.source.value("SELECT f FROM t"),
              7, "2020-02-03 04:05:06.0"]
    assert rows == [[*values, "2024-01-01", "2024-01-02"], [*values, "2024-01-02", "9999-12-31"]]
    assert export(ziptail, "jsonl", "--through", "2024-01-01").stdout == before


def test_days_are_taken_as_people_type_them(ziptail, small):
    ziptail.commit("UPDATE t SET a = 'y'", at="2024-02-03 12:00")
    ziptail.once()
    for day in ("2024-02-03", "20240203", "2024/2/3", "2024.02.03"):
        assert export(ziptail, "tsv", "--part", "changes", "--day", day).stdout == "1\ty\tupdate\n"
    assert export(ziptail, "tsv", "--through", "Yesterday").stdout == export(ziptail, "tsv").stdout
    for day, cause in [("03/02/2024", "year first"), ("24-02-03", "year first"),
                       ("2023-02-29", "not on the calendar")]:
        assert cause in export(ziptail, "tsv", "--through", day, status=2).stderr


def test_options_that_make_no_sense_are_refused(ziptail, small):
    folder = "--format jsonl --partitioned --output out"
    for words, named in [
            ("--format xml", "csv, tsv, jsonl"), ("--through 2024-01-01", "--format"),
            ("--format csv --part new", "open, expired"), ("--format csv --full", "--full"),
            ("--format csv --part changes", "--day"), ("--format csv --day 2024-01-01", "--part"),
            ("--format csv --part changes --day 2024-01-02 --through 2024-01-01", "after"),
            ("--format csv --wait 1m", "--through"), ("--format tsv --spreadsheet", "csv"),
            ("--format csv --through 2024-01-01 --wait 10", "unit"),
            ("--format csv --since 2024-01-01", "--partitioned"),
            ("--format csv --partitioned --output out", "jsonl"),
            ("--format jsonl --partitioned", "--output"),
            (f"{folder} --part open --since 2024-01-01", "--part"),
            (f"{folder} --partition-column ../x", "letters"),
            (f"{folder} --partition-column START_DATE", "already")]:
        result = ziptail.run("export", *words.split(), status=2)
        assert named in result.stderr and result.stdout == "", words
    assert not (ziptail.folder / "out").exists()


def test_a_day_that_is_not_complete_exits_75(ziptail, load):
    load("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)", interval="closed")
    for words in (["--through", "today"], ["--through", "today", "--wait", "1s"],
                  ["--part", "changes", "--day", "today"],
                  ["--part", "expired", "--day", "yesterday"]):
        result = export(ziptail, "tsv", "--output", "t.tsv", *words, status=75)
        assert today() in result.stderr and "--partial" in result.stderr
    assert not (ziptail.folder / "t.tsv").exists()
    assert export(ziptail, "tsv", "--part", "changes", "--day", "yesterday").stdout == ""
    partial = export(ziptail, "tsv", "--through", "today", "--partial")
    assert partial.stdout == "1\t" + PERIOD and "not complete" in partial.stderr


def zone_with_midnight_in(ziptail, seconds):
    """Gives ziptail a zone file of our own, and returns the day that is about to end there."""
    midnight = int(time.time()) + seconds
    offset = (43200 - midnight) % 86400 - 43200
    counts = struct.pack(">6I", 0, 0, 0, 0, 1, 4)
    (ziptail.folder / "Soon").write_bytes(
        b"TZif" + bytes(16) + counts + struct.pack(">iBB", offset, 0, 0) + b"SOO\0")
    ziptail.environment["TZDIR"] = str(ziptail.folder)
    ziptail.config["time_zone"] = "Soon"
    last_second = datetime.fromtimestamp(midnight - 1, timezone(timedelta(seconds=offset)))
    return midnight, last_second.date().isoformat()


def test_wait_returns_once_an_idle_source_passes_midnight(ziptail, small):
    midnight, day = zone_with_midnight_in(ziptail, 4)
    ziptail.commit("UPDATE t SET a = 'late'",
                   at=datetime.fromtimestamp(midnight - 60, timezone.utc))
    ziptail.start()
    result = export(ziptail, "tsv", "--part", "changes", "--day", day, "--wait", "100s")
    assert time.time() >= midnight
    assert result.stdout == "1\tlate\tupdate\n"
    ziptail.stop()


@pytest.mark.sanitize
def test_output_replaces_a_file_and_keeps_its_place_and_permissions(ziptail, small):
    expected = "1\tx\t" + PERIOD
    new, link, real = (ziptail.folder / name for name in ("new.tsv.gz", "link", "real"))
    export(ziptail, "tsv", "--output", new)
    assert gzip.decompress(new.read_bytes()).decode() == expected
    real.write_text("old")
    assert new.stat().st_mode == real.stat().st_mode
    real.chmod(0o640)
    link.symlink_to(real)
    export(ziptail, "tsv", "--output", link)
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (expected, 0o640)
    assert link.is_symlink()
    assert export(ziptail, "tsv", "--output", "-").stdout == expected
    assert "absent/t.tsv" in export(ziptail, "tsv", "--output", "absent/t.tsv", status=1).stderr


def kill_while_it_writes(command, folder):
    """Runs the command a millisecond at a time, and kills it in the middle of a file."""
    def is_writing(pid):
        return any(os.readlink(link).startswith(str(folder)) and link.is_file()
                   and link.stat().st_size > 100_000 for link in Path(f"/proc/{pid}/fd").iterdir())

    for _ in range(10):
        child = process.spawn(command)
        while True:
            os.kill(child.pid, signal.SIGSTOP)
            state = os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if state.si_code != os.CLD_STOPPED or is_writing(child.pid):
                break
            os.kill(child.pid, signal.SIGCONT)
            time.sleep(0.001)
        child.kill()
        if child.wait() == -signal.SIGKILL:
            return
    raise AssertionError("the export always ended before it could be killed")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def test_an_export_that_is_cut_short_leaves_nothing_half_written(ziptail, load):
    load("""CREATE TABLE t (id INT PRIMARY KEY, a TEXT); SET cte_max_recursion_depth = 20000;
            INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s
            WHERE i < 20000) SELECT i, REPEAT(SHA1(i), 25) FROM s""")
    out = ziptail.folder / "out"
    to_file = ziptail.command("export", "--format", "tsv", "--output", out / "t.tsv")
    to_folder = ziptail.command("export", "--format", "jsonl", "--partitioned",
                                "--output", out / "t")
    out.mkdir()
    for command in (to_file, to_folder):
        ziptail.run_bare(*command[1:])
    whole = contents(out)
    assert whole["t.tsv"].count(b"\n") == 20000

    kill_while_it_writes(to_file, out)
    assert contents(out) == whole
    full_disk = subprocess.run(
        to_file, capture_output=True, timeout=process.TIMEOUT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert full_disk.returncode == 1 and b"t.tsv: File too large" in full_disk.stderr
    assert contents(out) == whole

    kill_while_it_writes(to_folder, out)
    left = contents(out)
    assert set(left) == set(whole) - {"t/_SUCCESS"}
    assert [name for name in left if left[name] != whole[name]] == ["t/_ziptail.json"]
    ziptail.run_bare(*to_folder[1:], "--since", "yesterday")
    assert contents(out) == whole

    for words in (["export", "--format", "csv"], ["as-of", "2024-01-01"]):
        child = process.spawn(ziptail.command(*words),
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert b"id" in child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait(process.TIMEOUT)) == (b"", 0)
