"""The harness's own promises, on which the other tests' verdicts rest."""

import subprocess
import sys
from datetime import datetime

import pytest

from harness.compare import Table, assert_same_table
from harness.product import CASES, ROOT
from harness.server import KINDS
from harness.session import microseconds, quote

# Their tests are slow, or need a server or a tool that the quick run does without.
NOT_QUICK = {"faults", "many_tables", "online_schema_change", "ownership", "target_view"}


def test_the_quick_run_has_a_test_of_every_other_file():
    listed = subprocess.run([sys.executable, "-m", "pytest", "--quick", "--collect-only", "-q"],
                            cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert NOT_QUICK == {path.stem.removeprefix("test_") for path in ROOT.glob("tests/test_*.py")
                         if f"{path.name}::" not in listed}, "mark a test of each file `quick`"


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_a_commit_is_logged_at_the_chosen_time(ziptail, server):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.commit("INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)", at="2021-02-03 12:05:06")
    name, _ = server.binlog_position()
    log = (server.data / name).read_bytes()
    expected = microseconds("2021-02-03 04:05:06+00:00")
    if server.logs_commit_time:
        assert expected.to_bytes(7, "little") in log
    else:
        events = server.sql(f"SHOW BINLOG EVENTS IN '{name}'")
        start, = (start for _, start, kind, *_ in events if kind == "Xid")
        assert int.from_bytes(log[start:start + 4], "little") == expected // 1_000_000
    assert ziptail.source.value("SELECT NOW()") > datetime(2022, 1, 1)


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_every_awkward_table_can_be_compared(ziptail, server):
    server.run_script(CASES / "values.sql", ziptail.database)
    for name in ziptail.source.tables(ziptail.database):
        table = Table(ziptail.source, ziptail.database, name)
        assert_same_table(table, table)
        if ziptail.sql(f"SELECT 1 FROM {quote(name)}"):
            with pytest.raises(AssertionError, match="missing"):
                assert_same_table(table._replace(where="FALSE"), table)


@pytest.mark.parametrize("column, one, other", [
    ("FLOAT", "16777215", "16777214"),
    ("DOUBLE", "0", "'-0e0'"),
    ("VARCHAR(9)", "'abc'", "'ABC'"),
    ("VARCHAR(9)", "''", "NULL"),
    ("ENUM('', 'a')", "''", "'unlisted'"),
    ("JSON", "JSON_ARRAY(DATE '2024-02-29')", "JSON_ARRAY('2024-02-29')"),
])
@pytest.mark.quick
def test_values_that_print_alike_differ(ziptail, column, one, other):
    for name, value in (("a", one), ("b", other)):
        ziptail.sql(f"CREATE TABLE {name} (v {column}); INSERT IGNORE INTO {name} VALUES ({value})")
    with pytest.raises(AssertionError, match="missing"):
        assert_same_table(*(Table(ziptail.source, ziptail.database, name) for name in "ab"))


def test_a_killed_server_keeps_its_commits(private_server, make_ziptail):
    server = private_server("5.7-nogtid")
    ziptail = make_ziptail(server)
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    server.kill()
    server.start()
    assert ziptail.sql("SELECT id, @@gtid_mode FROM t") == [(1, "OFF")]
