"""What can come between a first load and the log, and loads that start in the past."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.process import wait_until
from harness.sample import (LOADED, OPEN, assert_open_rows_equal_source, create_t, fill_t, gaps,
                            map_table, on, operations, versions)
from harness.server import CACHE


def loaded_rows(ziptail):
    return ziptail.status()["tables"][0]["loaded_rows"]


def start_slow_load(ziptail, rows, seconds):
    """Returns once the load is under way."""
    create_t(ziptail)
    fill_t(ziptail, rows)
    map_table(ziptail)
    ziptail.config["source"]["scan_rows_per_second"] = rows // seconds
    ziptail.start()
    ziptail.wait_until(lambda: loaded_rows(ziptail) > 0, "the load's first bookmark")
    assert ziptail.status()["tables"][0]["state"] == "loading"


@pytest.mark.parametrize("kind", ["8.4", "5.7-nogtid", "mariadb"])
def test_a_commit_that_is_logged_but_not_yet_visible(private_server, make_ziptail, kind):
    word = "source" if kind == "8.4" else "master"
    plugins = CACHE / f"mysql-{kind.removesuffix('-nogtid')}" / "lib" / "plugin"
    options = [f"--plugin-dir={plugins}", f"--plugin-load=semisync_{word}.so"]
    server = private_server(kind, *([] if kind == "mariadb" else options))
    ziptail = make_ziptail(server)
    create_t(ziptail)
    ziptail.sql("CREATE TABLE u LIKE t")
    map_table(ziptail)
    semi_sync = f"SET GLOBAL rpl_semi_sync_{word}"
    server.sql(f"{semi_sync}_timeout = 600000; {semi_sync}_wait_point = AFTER_SYNC;"
               f"{semi_sync}_enabled = 1")
    end = server.binlog_position()
    ziptail.config["export"]["every"] = "never"
    with ThreadPoolExecutor(1) as pool:
        inserting = pool.submit(server.sql, f"USE {ziptail.database}; BEGIN; INSERT INTO t (id) "
                                            "VALUES (3); INSERT INTO u (id) VALUES (3); COMMIT")
        try:
            wait_until(lambda: server.binlog_position() != end, "the insert to be logged")
            ziptail.start()
            ziptail.wait_until(lambda: "caught up" in ziptail.log())
            ziptail.stop()
            # The store is now past the insert, so a table that is mapped next must wait for it.
            map_table(ziptail, "u")
            ziptail.start()
            ziptail.wait_until(lambda: ziptail.log().count("caught up") == 2)
            time.sleep(0.5)
            assert ziptail.source.value("SELECT COUNT(*) FROM t") == 2
        finally:
            server.sql(f"{semi_sync}_enabled = 0")
        inserting.result()
    ziptail.stop()
    ziptail.once()
    assert operations(ziptail, 3) == ["insert by binlog"]
    assert operations(ziptail, 3, "u") == ["insert by load"]
    assert_open_rows_equal_source(ziptail)


@pytest.mark.parametrize("kind", ["8.4", "mariadb"])
def test_an_xa_commit_whose_rows_were_purged_before_the_load(private_server, make_ziptail, kind):
    server = private_server(kind)
    ziptail = make_ziptail(server)
    create_t(ziptail)
    map_table(ziptail)
    with server.session(ziptail.database) as session:
        session.sql("XA START 'x'; UPDATE t SET a = 5 WHERE id = 1; XA END 'x'; XA PREPARE 'x'")
    server.purge_binlogs()
    ziptail.once()
    assert versions(ziptail) == LOADED
    ziptail.commit("XA COMMIT 'x'", at=on(2))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 5, 2, OPEN), (2, 2, 1, OPEN)]
    assert operations(ziptail, 1) == ["insert by load", "update by rescan"]


def test_ddl_during_a_load_never_waits_for_it(ziptail):
    start_slow_load(ziptail, 4000, seconds=4)
    # It would time out behind a scan that held its lock to the end.
    ziptail.sql("SET lock_wait_timeout = 1; ALTER TABLE t DROP b, ADD c INT DEFAULT 7, FORCE;"
                "INSERT INTO t VALUES (0, 0, 0)")
    ziptail.eventually(lambda: assert_open_rows_equal_source(ziptail))
    ziptail.stop()
    assert operations(ziptail, 1) == ["insert by load"]


@pytest.mark.sanitize
def test_a_killed_load_resumes_and_keys_that_moved_meanwhile_count_once(ziptail):
    start_slow_load(ziptail, 4000, seconds=20)
    ziptail.commit("UPDATE t SET id = 0 WHERE id = 4000", at=on(2))
    ziptail.kill()
    done = loaded_rows(ziptail)
    assert 0 < done < 3000
    ziptail.commit("UPDATE t SET id = 5000 WHERE id = 1", "DELETE FROM t WHERE id IN (2, 3999)",
                   at=on(3))
    del ziptail.config["source"]["scan_rows_per_second"]
    assert f"after {done} rows" in ziptail.once().stderr
    assert versions(ziptail) == [
        (0, 4000, 2, OPEN), (1, 1, 1, 3), (2, 2, 1, 3), *((n, n, 1, OPEN) for n in range(3, 3999)),
        (3999, 3999, 1, 3), (4000, 4000, 1, 2), (5000, 1, 3, OPEN)]


def test_a_load_whose_log_was_purged_starts_over(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("5.7"))
    start_slow_load(ziptail, 4000, seconds=20)
    ziptail.kill()
    ziptail.sql("DELETE FROM t WHERE id = 1")
    ziptail.server.purge_binlogs()
    del ziptail.config["source"]["scan_rows_per_second"]
    ziptail.once()
    assert versions(ziptail) == [(n, n, 1, OPEN) for n in range(2, 4001)]
    assert gaps(ziptail) == []


def test_loads_and_verify_keep_to_the_scan_rate(ziptail):
    create_t(ziptail)
    fill_t(ziptail, 3000)
    map_table(ziptail)
    ziptail.config["source"]["scan_rows_per_second"] = 2000
    for command in (["run", "--once"], ["verify"]):
        started = time.monotonic()
        ziptail.run(*command)
        # All but the last chunk, of a quarter second's rows at most, are paid for.
        assert time.monotonic() - started >= 1.25


# The literals of each key, in no order. Indexes order several of them unlike their values compare.
KEYS = {
    "ENUM('z', 'b', 'y', 'a', '1', '')": ["'a'", "'b'", "'y'", "'z'", "'1'", "''"],
    "SET('z', 'b', 'a')": ["''", "'a'", "'b'", "'z'", "'z,a'", "'b,a'"],
    "FLOAT": ["0.1", "0.2", "-0.1", "16777215", "16777214", "1e-30", "3e38"],
    "DOUBLE": ["0.1", "0.30000000000000004", "0.3", "-1e308", "5e-324"],
    "BIT(64)": ["0", "1", "53", "9223372036854775808", "18446744073709551615"],
    "BIGINT UNSIGNED": ["0", "9007199254740993", "9007199254740992", "18446744073709551615"],
    "DECIMAL(40, 20)": ["-1", "0.10000000000000000001", "0.10000000000000000002", "1e19"],
    "VARCHAR(8) COLLATE utf8mb4_general_ci": ["''", "'a'", "'B'", "'a\\t'", "'c '", "'é'", "'😀'"],
    "CHAR(4) CHARACTER SET gbk": ["'中'", "'啊'", "'a'", "x'AAA1'", "x'955C'"],
    "BINARY(2)": ["x'0000'", "x'0020'", "x'2000'", "x'5C27'", "x'FFFF'"],
    "TIME(6)": ["'-838:59:59'", "'-00:00:00.000001'", "'00:00:00'", "'100:00:00'"],
    "DATE": ["'0000-00-00'", "'2023-00-00'", "'2023-02-31'", "'2023-03-01'", "'9999-12-31'"],
    "TIMESTAMP(6) DEFAULT 0": ["0", "'1970-01-01 08:00:01'", "'2024-01-01 00:00:00.000001'"],
    "YEAR": ["0", "1901", "2000", "2155"],
}


@pytest.mark.parametrize("server", ["5.7", "8.4", "9.6", "mariadb"], indirect=True)
@pytest.mark.parametrize("key", ["k, n", "k, n, p(1)"])
def test_chunks_by_any_kind_of_key_see_every_row_once(ziptail, key):
    ziptail.sql("SET sql_mode = 'ALLOW_INVALID_DATES'")
    counts = []
    for number, (kind, values) in enumerate(KEYS.items()):
        # With a LONGTEXT, chunks end after 1, 9, 73 and 585 rows: in each of the first four values.
        ziptail.sql(f"CREATE TABLE k{number} (k {kind} NOT NULL, n INT, p VARCHAR(2) DEFAULT 'pp', "
                    f"note LONGTEXT, PRIMARY KEY ({key})); INSERT INTO k{number} (k, n) "
                    f"VALUES {', '.join(f'({k}, 0)' for k in values)}")
        for place, more in reversed(list(enumerate([1, 10, 100, 600][:len(values)]))):
            numbers = " UNION ALL ".join(f"SELECT {n + 1} AS n" for n in range(more))
            ziptail.sql(f"INSERT INTO k{number} (k, n) SELECT k, more.n FROM ({numbers}) more, "
                        f"(SELECT k FROM k{number} WHERE n = 0 ORDER BY k LIMIT {place}, 1) chosen")
        counts.append(ziptail.source.value(f"SELECT COUNT(*) FROM k{number}"))
        ziptail.map(f"k{number}", layout="single")
    scanned = re.findall(r"loaded \S+: (\d+) rows", ziptail.once().stderr)
    assert list(map(int, scanned)) == counts
    for number in range(len(KEYS)):
        ziptail.assert_mirrors(f"k{number}")


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_hostile_server_defaults_do_not_bend_a_scan(ziptail, server):
    ziptail.sql("CREATE TABLE t (id CHAR(8) PRIMARY KEY, f FLOAT, at TIMESTAMP NULL);"
                "INSERT INTO t VALUES ('a', 16777215, '2024-01-01'), ('b', 0.1, NULL), "
                "('c', NULL, NULL)")
    ziptail.map("t")
    server.sql("SET GLOBAL sql_select_limit = 1, GLOBAL autocommit = 0, GLOBAL max_join_size = 1,"
               "GLOBAL sql_mode = 'PAD_CHAR_TO_FULL_LENGTH,ANSI,NO_BACKSLASH_ESCAPES',"
               "GLOBAL time_zone = '-11:00'")
    try:
        ziptail.once()
        ziptail.sql("INSERT INTO t SELECT 'd', f, at FROM t WHERE id = 'a';"
                    "UPDATE t SET f = 2 WHERE id = 'b'")
        ziptail.once()
        ziptail.run("verify")
    finally:
        server.sql("SET GLOBAL sql_select_limit = DEFAULT, GLOBAL autocommit = 1, GLOBAL "
                   "max_join_size = DEFAULT, GLOBAL sql_mode = DEFAULT, GLOBAL time_zone = SYSTEM")
    ziptail.assert_mirrors("t")


def create_in_the_past(ziptail):
    ziptail.commit("CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT)", at=on(1))
    ziptail.commit("INSERT INTO t VALUES (1, 1, 'one'), (2, 2, 'two')", at=on(2))
    ziptail.map("t", layout="single", first_load={"from": "oldest_binlog"})


@pytest.mark.parametrize("server", ["8.4", "5.7-nogtid", "mariadb"], indirect=True)
def test_oldest_binlog_gives_the_history_that_the_log_holds(ziptail, server):
    create_in_the_past(ziptail)
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(3))
    server.sql("FLUSH BINARY LOGS")
    ziptail.sql("XA START 'x'; UPDATE t SET id = 3 WHERE id = 2; XA END 'x'; XA PREPARE 'x'")
    ziptail.commit("XA COMMIT 'x'", at=on(4))
    ziptail.sql("XA START 'x'; DELETE FROM t WHERE id = 1; XA END 'x'; XA PREPARE 'x'")
    assert "goes back to 2024-01-01" in ziptail.once().stderr
    ziptail.commit("XA COMMIT 'x'", at=on(5))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 2, 3), (1, 5, 3, 5), (2, 2, 2, 4), (3, 2, 4, OPEN)]
    assert gaps(ziptail) == []


@pytest.mark.parametrize("obstacle, left", [
    ("SET binlog_row_image = MINIMAL; UPDATE t SET a = 4 WHERE id = 1", [(1, 4), (2, 2)]),
    ("SET binlog_row_image = MINIMAL; DELETE FROM t WHERE id = 1", [(2, 2)]),
    ("TRUNCATE t", [])])
def test_oldest_binlog_starts_after_what_it_cannot_take_back(ziptail, server, obstacle, left):
    create_in_the_past(ziptail)
    with server.session(ziptail.database) as session:
        session.commit(obstacle, at=on(3))
    ziptail.commit("INSERT INTO t VALUES (3, 3, '')", at=on(4))
    assert re.search("goes back to 2024-01-03.*just after", ziptail.once().stderr)
    assert versions(ziptail) == [*((*row, 3, OPEN) for row in left), (3, 3, 4, OPEN)]


def test_oldest_binlog_for_a_table_that_is_older_than_the_log(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("8.4"))
    create_in_the_past(ziptail)
    ziptail.sql("CREATE TABLE u LIKE t")
    ziptail.server.purge_binlogs()
    ziptail.commit("INSERT INTO u VALUES (1, 1, '')", at=on(3))
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(4))
    # Mapped after the store has moved past those commits.
    later = ziptail.config["tables"].pop()
    map_table(ziptail, "u")
    ziptail.once()
    ziptail.config["tables"].append(later)
    ziptail.commit("DELETE FROM t WHERE id = 2", at=on(5))
    assert "the start of the oldest binlog" in ziptail.once().stderr
    assert versions(ziptail) == [(1, 1, 3, 4), (1, 5, 4, OPEN), (2, 2, 3, 5)]
    assert operations(ziptail, 1, "u") == ["insert by load"]
