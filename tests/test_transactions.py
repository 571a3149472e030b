"""Only committed work counts, and each transaction counts once.

ZIPTAIL_TRANSACTION_ROWS=5000000 sets the size of the large one; add -s to see the peak memory.
"""

import os
import re
from pathlib import Path

import pymysql
import pytest

from harness.process import TIMEOUT
from harness.sample import (LOADED, OPEN, assert_open_rows_equal_source, create_t, fill_t, gaps,
                            load_t, map_table, on, operations, versions)

ROWS = int(os.environ.get("ZIPTAIL_TRANSACTION_ROWS", 150_000))
MEMORY_LIMIT = 256_000_000
FAMILIES = ["5.7", "8.4", "9.6", "mariadb"]
UPDATED = [(1, 1, 1, 3), (1, 5, 3, OPEN), (2, 2, 1, OPEN)]


def prepare_xa(ziptail, statement, xid="'x'"):
    ziptail.sql(f"XA START {xid}; {statement}; XA END {xid}")
    ziptail.commit(f"XA PREPARE {xid}", at=on(2))


@pytest.mark.parametrize("server", [*FAMILIES, "8.4-nogtid"], indirect=True)
def test_xa_counts_at_its_verdict_across_restarts(ziptail):
    load_t(ziptail)
    prepare_xa(ziptail, "UPDATE t SET a = 9")
    ziptail.once()
    assert versions(ziptail) == LOADED
    ziptail.sql("XA ROLLBACK 'x'")
    prepare_xa(ziptail, "UPDATE t SET a = 5 WHERE id = 1")
    ziptail.once()
    assert versions(ziptail) == LOADED
    ziptail.commit("XA COMMIT 'x'", at=on(3))
    ziptail.once()
    assert versions(ziptail) == UPDATED
    assert operations(ziptail, 1) == ["insert by load", "update by binlog"]
    assert operations(ziptail, 2) == ["insert by load"]


@pytest.mark.sanitize
@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_xa_transactions_that_overlap_keep_apart(ziptail, server):
    load_t(ziptail)
    # They differ only in where the two parts of the id meet.
    ours, theirs = "'a', 'b\\'c', 7", "'ab', '\\'c', 7"
    with server.session(ziptail.database) as other:
        prepare_xa(ziptail, "UPDATE t SET a = 5 WHERE id = 1", ours)
        other.sql(f"XA START {theirs}; DELETE FROM t WHERE id = 2; XA END {theirs};"
                  f"XA PREPARE {theirs}")
        ziptail.commit(f"XA COMMIT {ours}", at=on(3))
        other.sql(f"XA ROLLBACK {theirs}")
    ziptail.once()
    assert versions(ziptail) == UPDATED
    assert operations(ziptail, 1) == ["insert by load", "update by binlog"]


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_xa_in_one_phase_commits_at_once(ziptail):
    load_t(ziptail)
    with ziptail.source.dated(on(3)):
        ziptail.sql("XA START 'x'; UPDATE t SET a = 5 WHERE id = 1; XA END 'x';"
                    "XA COMMIT 'x' ONE PHASE")
    ziptail.once()
    assert versions(ziptail) == UPDATED


def test_a_table_mapped_between_prepare_and_commit_gets_the_change(ziptail):
    load_t(ziptail)
    ziptail.sql("CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t")
    prepare_xa(ziptail, "UPDATE t SET a = 5 WHERE id = 1; UPDATE u SET a = 5 WHERE id = 1")
    ziptail.once()
    map_table(ziptail, "u")
    ziptail.once()
    ziptail.commit("XA COMMIT 'x'", at=on(3))
    ziptail.once()
    assert versions(ziptail) == versions(ziptail, "u") == UPDATED


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_a_rescan_between_prepare_and_commit_does_not_see_the_change_early(ziptail, server):
    load_t(ziptail)
    prepare_xa(ziptail, "UPDATE t SET a = 5 WHERE id = 1")
    with server.session(ziptail.database) as other:
        other.sql("SET binlog_format = STATEMENT")
        other.commit("DELETE FROM t WHERE id = 2", at=on(2))
    ziptail.commit("XA COMMIT 'x'", at=on(3))
    ziptail.once()
    assert versions(ziptail) == [*UPDATED[:2], (2, 2, 1, 2)]
    assert gaps(ziptail) == []


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_rows_undone_to_a_savepoint_leave_nothing(ziptail):
    load_t(ziptail)
    ziptail.commit("DELETE FROM t WHERE id = 1", "SAVEPOINT s", "DELETE FROM t WHERE id = 2",
                   "ROLLBACK TO s", at=on(2))
    assert "rescan" not in ziptail.once().stderr
    assert versions(ziptail) == [(1, 1, 1, 2), (2, 2, 1, OPEN)]


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_undone_rows_that_stay_in_the_log_leave_nothing(ziptail):
    load_t(ziptail)
    ziptail.commit("UPDATE t SET a = 4 WHERE id = 1", "SAVEPOINT s",
                   "UPDATE t SET a = 5 WHERE id = 1", "SAVEPOINT s", "DELETE FROM t WHERE id = 2",
                   "SAVEPOINT later", "INSERT INTO t VALUES (3, 3, REPEAT('x', 60000))",
                   *["UPDATE t SET a = a + 1 WHERE id = 3"] * 30,  # past what memory holds
                   "CREATE TEMPORARY TABLE scratch (id INT)", "ROLLBACK TO S", at=on(3))
    ziptail.sql("BEGIN; DELETE FROM t; CREATE TEMPORARY TABLE more (id INT); ROLLBACK")
    logged = [event[5] for event in ziptail.sql("SHOW BINLOG EVENTS IN %s",
                                                ziptail.server.binlog_position()[0])]
    assert {"ROLLBACK TO `S`", "ROLLBACK"} <= set(logged)
    assert "rescan" not in ziptail.once().stderr
    assert versions(ziptail) == UPDATED


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_a_table_without_transactions_keeps_what_was_not_undone(ziptail):
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY, a INT) ENGINE = MyISAM")
    map_table(ziptail, "u")
    load_t(ziptail)
    with pytest.raises(pymysql.IntegrityError):
        ziptail.commit("INSERT INTO u VALUES (1, 1), (2, 2), (1, 3)", at=on(2))
    ziptail.sql("BEGIN; INSERT INTO u VALUES (3, 3); DELETE FROM t; ROLLBACK")
    ziptail.once()
    assert versions(ziptail, "u")[:2] == [(1, 1, 2, OPEN), (2, 2, 2, OPEN)]
    assert_open_rows_equal_source(ziptail, "u")
    assert versions(ziptail) == LOADED


def test_an_empty_transaction_moves_the_position(ziptail):
    load_t(ziptail)
    gtid = "3e11fa47-71ca-11e1-9e33-c80aa9429562:7"
    ziptail.sql(f"SET gtid_next = '{gtid}'; BEGIN; COMMIT; SET gtid_next = AUTOMATIC")
    ziptail.once()
    assert gtid in ziptail.status()["position"]
    assert versions(ziptail) == LOADED


def peak_memory(ziptail):
    status = Path(f"/proc/{ziptail.daemon.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


def test_a_large_transaction_is_stored_once_and_whole_in_bounded_memory(ziptail, proxy_for):
    patience = TIMEOUT * max(1, ROWS / 500_000)
    create_t(ziptail)
    fill_t(ziptail, ROWS)
    map_table(ziptail)
    del ziptail.config["target"]
    ziptail.run("run", "--once", timeout=patience)
    before = ziptail.status()["position"]
    ziptail.commit("UPDATE t SET a = -a", at=on(2))

    def updated_rows():
        return ziptail.run("export", "--format", "tsv", "--part", "expired",
                           timeout=patience).stdout.count("\n")

    # The update takes over 30 bytes a row in the log.
    proxy = proxy_for(ziptail)
    proxy.stall_after(ROWS * 20)
    ziptail.start()
    assert proxy.tripped.wait(patience)
    assert updated_rows() == 0
    ziptail.kill()
    assert ziptail.status()["position"] == before

    proxy.resume()
    proxy.cut_after(ROWS * 20)
    ziptail.start()
    assert proxy.tripped.wait(patience)
    seen = set()
    ziptail.wait_until(lambda: seen.add(updated_rows()) or ROWS in seen, "the update", patience)
    peak = peak_memory(ziptail)
    print(f"peak memory for {ROWS} rows: {peak / 1e6:.0f} MB")
    ziptail.stop()
    assert seen <= {0, ROWS}
    assert peak < MEMORY_LIMIT
    first, last = (ziptail.history(str(key)) for key in (1, ROWS))
    assert len(first) == len(last) == 2 and first[1]["time"] == last[1]["time"]
    ziptail.run("verify", timeout=patience)
