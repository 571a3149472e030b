"""How the tables in MySQL are written: increments, rebuilds, and whose tables they are."""

import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta

import pymysql
import pytest

from harness import process
from harness.product import ROOT
from harness.server import KINDS, WRITER, Account

OPEN = "9999-12-31"
HISTORY = [("1", "1", "2024-01-01", "2024-01-02"), ("1", "5", "2024-01-02", OPEN),
           ("2", "2", "2024-01-01", OPEN)]
TABLES = ["dim_t_zip", "dim_t_zip_all", "dim_t_zip_expire_20240102", "ziptail_state"]
FAMILIES = ["5.7", "8.4", "mariadb"]


@pytest.fixture
def mapping(ziptail):
    """Publishes HISTORY."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    mapping = ziptail.map("t", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at="2024-01-02")
    ziptail.once()
    return mapping


def assert_whole(ziptail):
    assert ziptail.target_tables() == TABLES
    assert ziptail.rows("dim_t_zip_all") == HISTORY


def capture_only(ziptail):
    target = ziptail.config.pop("target")
    ziptail.once()
    ziptail.config["target"] = target


def fill(ziptail, rows):
    """Makes t with a power of two of rows."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, pad VARCHAR(200));"
                "INSERT INTO t VALUES (0, 0, REPEAT('x', 200))")
    for step in range(rows.bit_length() - 1):
        ziptail.sql(f"INSERT INTO t SELECT id + {1 << step}, a, pad FROM t")
    return ziptail.map("t", first_load={"day": "2024-01-01"})


@contextmanager
def started(ziptail, *words):
    child = process.spawn(ziptail.command(*words), stderr=subprocess.PIPE, env=ziptail.environment)
    try:
        yield child
    finally:
        child.kill()
        child.communicate()


def is_running(ziptail, start):
    return bool(ziptail.target.sql(
        "SELECT id FROM information_schema.processlist WHERE info LIKE %s", f"{start}%"))


def wait_for(ziptail, start):
    """Until the target runs a statement that starts so."""
    process.wait_until(lambda: is_running(ziptail, start), start)


def wait_for_end_of(ziptail, start):
    process.wait_until(lambda: not is_running(ziptail, start), f"the end of {start}")


def test_an_export_touches_only_the_rows_that_changed(ziptail, mapping):
    ziptail.target.sql("UPDATE dim_t_zip SET a = 99 WHERE id = 2;"
                       "UPDATE dim_t_zip_expire_20240102 SET a = 98")
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at="2024-01-02 10:00")
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all", "id, a") == [("1", "6"), ("1", "98"), ("2", "99")]


@pytest.mark.sanitize
@pytest.mark.parametrize("local_infile", [0, 1])
def test_a_large_rebuild_and_a_large_increment(ziptail, server, set_global, local_infile):
    set_global(server, local_infile=local_infile)
    fill(ziptail, 1 << 14)
    ziptail.once()
    ziptail.assert_mirrors("t")
    ziptail.commit("UPDATE t SET a = 1 WHERE id % 2", at="2024-01-02")
    assert "rebuilding" not in ziptail.once().stderr
    ziptail.assert_mirrors("t")
    assert ziptail.target.value("SELECT COUNT(*) FROM dim_t_zip_all") == 3 << 13
    ziptail.run("verify")


def test_an_increment_locks_no_other_row_whatever_the_statistics_say(ziptail, server):
    """Those of a rebuilt table can date from its first rows."""
    fill(ziptail, 1 << 10)
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 1 WHERE id % 2", at="2024-01-02")
    capture_only(ziptail)
    ziptail.target.sql("""
        ALTER TABLE dim_t_zip STATS_AUTO_RECALC = 0;
        UPDATE mysql.innodb_table_stats SET n_rows = 100, clustered_index_size = 1
        WHERE database_name = DATABASE(); FLUSH TABLE dim_t_zip""")
    with server.session(ziptail.target_database) as other:
        other.sql("BEGIN; SELECT * FROM dim_t_zip WHERE id = 2 FOR SHARE")
        assert "1024 rows written, 512 removed" in ziptail.run("export").stderr
    ziptail.assert_mirrors("t")


def test_many_keys_that_change_their_case_are_one_increment(ziptail):
    """The old spellings and the new are far apart in the store, and one key to the target."""
    ziptail.sql("CREATE TABLE t (k CHAR(4) PRIMARY KEY); INSERT INTO t VALUES "
                + ", ".join(f"('k{number}')" for number in range(300)))
    ziptail.map("t", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.commit("UPDATE t SET k = UPPER(k)", at="2024-01-02")
    capture_only(ziptail)
    assert "600 rows written, 300 removed" in ziptail.run("export").stderr
    ziptail.assert_mirrors("t")
    ziptail.run("verify")


def test_an_obstacle_at_the_last_of_many_keys_is_not_missed(ziptail):
    ziptail.sql("CREATE TABLE t (k CHAR(4) PRIMARY KEY, a INT, gone INT); INSERT INTO t VALUES "
                + "".join(f"('{number}', 0, 0), " for number in range(300)) + "('z', 0, 0)")
    ziptail.map("t", first_load={"day": "2024-01-01"}, layout="single",
                soft_delete={"column": "gone", "keep": "both"})
    ziptail.once()
    ziptail.commit("UPDATE t SET gone = 1 WHERE k = 'z'", at="2024-01-02 10:00")
    ziptail.commit("UPDATE t SET gone = 0, k = 'Z' WHERE k = 'z'", at="2024-01-02 11:00")
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 1", at="2024-01-03")
    assert "equal in their collation" in ziptail.once().stderr
    ziptail.run("verify")


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_a_reader_of_the_view_sees_one_state_or_the_next(ziptail, server):
    """Each state has one open row a key, and a history of whole days without a hole."""
    fill(ziptail, 64)
    ziptail.once()
    seen, done = set(), threading.Event()

    def read():
        with server.session(ziptail.target_database) as reader:
            reader.sql("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
            while not done.wait(0.002):
                try:
                    seen.update(reader.sql(f"SELECT COUNT(*), SUM(end_date = '{OPEN}'), MAX(a)"
                                           " FROM dim_t_zip_all"))
                except pymysql.MySQLError as error:
                    seen.add(error)

    thread = threading.Thread(target=read)
    thread.start()
    try:
        for day in range(1, 5):
            ziptail.commit(f"UPDATE t SET a = {day}", at=f"2024-01-0{day + 1}")
            capture_only(ziptail)
            ziptail.run("export", *["--full"] * (day % 2))
        ziptail.run("rollback", "--to", "2024-01-02")
        ziptail.commit("ALTER TABLE t DROP pad", at="2024-01-06")
        ziptail.config["tables"][0]["start_column"] = "since"
        capture_only(ziptail)
        ziptail.run("rollback", "--undo")
    finally:
        done.set()
        thread.join()
    assert len(seen) > 1 and seen <= {(64 * (day + 1), 64, day) for day in range(5)}


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_a_reader_that_gives_way_to_the_swap_sees_one_state(ziptail, server, mapping):
    """It has opened the view, and waits for a table, when the RENAME needs that view."""
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at="2024-01-03")
    capture_only(ziptail)
    with server.session(ziptail.target_database) as blocker, \
            server.session(ziptail.target_database) as reader, ThreadPoolExecutor() as pool:
        blocker.sql("BEGIN; SELECT * FROM dim_t_zip")
        with started(ziptail, "export", "--full") as export:
            wait_for(ziptail, "RENAME")
            seen = pool.submit(reader.sql, "SELECT COUNT(*), MAX(a) FROM dim_t_zip_all")
            process.wait_until(lambda: seen.done() or is_running(ziptail, "SELECT COUNT"), "it")
            blocker.sql("COMMIT")
            assert seen.result() in ([(3, 5)], [(4, 6)])
            assert export.wait(process.TIMEOUT) == 0


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
@pytest.mark.parametrize("step, start_column, rows", [
    ("RENAME", "start_date", 3), ("CREATE OR REPLACE VIEW", "since", 4)], ids=["before", "after"])
def test_a_rebuild_killed_around_its_swap_leaves_a_whole_state(ziptail, server, mapping, step,
                                                               start_column, rows):
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at="2024-01-03")
    capture_only(ziptail)
    mapping["start_column"] = start_column
    with server.session(ziptail.target_database) as first, \
            server.session(ziptail.target_database) as second:
        first.sql("BEGIN; SELECT * FROM dim_t_zip")
        with started(ziptail, "export", "--full"):
            wait_for(ziptail, "RENAME")
            if step != "RENAME":
                second.sql("BEGIN; SELECT * FROM dim_t_zip_all")
                first.sql("COMMIT")
                wait_for(ziptail, step)
        wait_for_end_of(ziptail, step)
        assert len(ziptail.rows("dim_t_zip_all", start_column)) == rows
    assert "cut short" in ziptail.run("export").stderr
    assert ziptail.target_tables() == sorted([*TABLES, "dim_t_zip_expire_20240103"])
    assert len(ziptail.rows("dim_t_zip_all")) == 4
    ziptail.run("verify")


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_the_view_does_not_go_back_after_a_killed_swap(ziptail, server, mapping):
    """It is left on a copy of the new rows, while the tables still have the old ones."""
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at="2024-01-03")
    capture_only(ziptail)
    mapping["start_column"] = "since"
    for _ in range(2):
        with server.session(ziptail.target_database) as reader:
            reader.sql("BEGIN; SELECT * FROM dim_t_zip")
            with started(ziptail, "export"):
                wait_for(ziptail, "RENAME")
            wait_for_end_of(ziptail, "RENAME")
    shown = ziptail.rows("dim_t_zip_all")
    assert len(shown) == 4
    # This stops the next rebuild just after it has cleaned up.
    ziptail.target.sql("CREATE TABLE fact (id INT, FOREIGN KEY (id) REFERENCES dim_t_zip (id))")
    assert "foreign key" in ziptail.run("export", status=78).stderr
    assert ziptail.rows("dim_t_zip_all") == shown
    assert len(set(ziptail.target_tables()) - {*TABLES, "fact"}) == 1
    ziptail.target.sql("DROP TABLE fact")
    ziptail.run("export")
    assert ziptail.target_tables() == sorted([*TABLES, "dim_t_zip_expire_20240103"])
    assert ziptail.rows("dim_t_zip_all") == shown


def test_the_view_stays_through_a_swap_when_its_tables_share_a_key_and_start(ziptail, server):
    ziptail.sql("CREATE TABLE t (k CHAR(3) PRIMARY KEY, gone INT); INSERT INTO t VALUES ('abc', 0)")
    mapping = ziptail.map("t", first_load={"day": "2024-01-01"},
                          soft_delete={"column": "gone", "keep": "both"})
    ziptail.once()
    ziptail.commit("UPDATE t SET gone = 1", at="2024-01-02 10:00")
    ziptail.commit("UPDATE t SET gone = 0, k = 'ABC'", at="2024-01-02 11:00")
    ziptail.once()
    rows = ziptail.rows("dim_t_zip_all")
    mapping["start_column"] = "since"
    with server.session(ziptail.target_database) as reader:
        reader.sql("BEGIN; SELECT * FROM dim_t_zip")
        with started(ziptail, "export") as export:
            wait_for(ziptail, "RENAME")
            assert ziptail.rows("dim_t_zip_all") == rows
            reader.sql("COMMIT")
            assert export.wait(process.TIMEOUT) == 0
    assert (ziptail.rows("dim_t_zip_all"), ziptail.target_tables()) == (rows, TABLES)


def test_an_export_waits_for_another_and_lets_readers_pass(ziptail, server, mapping):
    with server.session(ziptail.target_database) as long_reader:
        long_reader.sql("BEGIN; SELECT * FROM dim_t_zip")
        with started(ziptail, "export", "--full") as first:
            wait_for(ziptail, "RENAME")
            with started(ziptail, "export") as second:
                wait_for(ziptail, "SELECT GET_LOCK")
                assert ziptail.rows("dim_t_zip_all") == HISTORY
                long_reader.sql("COMMIT")
                assert (first.wait(process.TIMEOUT), second.wait(process.TIMEOUT)) == (0, 0)
    assert_whole(ziptail)


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_what_is_dropped_is_rebuilt(ziptail, mapping):
    for loss in ["DROP TABLE dim_t_zip", "DROP TABLE dim_t_zip_expire_20240102",
                 "DROP VIEW dim_t_zip_all", "DROP TABLE ziptail_state",
                 f"DROP DATABASE {ziptail.target_database}"]:
        ziptail.target.sql(loss)
        ziptail.run("verify", status=1)
        ziptail.run("export")
        assert_whole(ziptail)


@pytest.mark.parametrize("meddling", [
    "DELETE FROM dim_t_zip", f"INSERT INTO dim_t_zip VALUES (3, 0, '2024-01-01', '{OPEN}')"])
def test_an_increment_that_does_not_fit_the_tables_becomes_a_rebuild(ziptail, mapping, meddling):
    ziptail.target.sql(meddling)
    ziptail.sql("UPDATE t SET a = 7 WHERE id = 1; INSERT INTO t VALUES (3, 3)")
    assert "rebuilding" in ziptail.once().stderr
    ziptail.assert_mirrors("t")


@pytest.mark.parametrize("local_infile", [0, 1])
def test_a_value_that_the_target_would_alter_fails_the_export(ziptail, server, mapping, set_global,
                                                              local_infile):
    set_global(server, local_infile=local_infile)
    ziptail.target.sql("ALTER TABLE dim_t_zip MODIFY a TINYINT")
    ziptail.commit("UPDATE t SET a = 1000", at="2024-01-02 10:00")
    assert "column 'a'" in ziptail.once(status=1).stderr
    assert_whole(ziptail)
    ziptail.run("export", "--full")
    ziptail.assert_mirrors("t")


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_indexes_of_users_survive_a_rebuild_and_follow_renames(ziptail, mapping):
    ziptail.target.sql("ALTER TABLE dim_t_zip ADD INDEX `by ``a``,\nKEY` (a, start_date)"
                       " COMMENT 'it''s (`a`)\\\\', ADD UNIQUE a (id, end_date);"
                       "ALTER TABLE dim_t_zip_expire_20240102 ADD INDEX old (a)")

    def indexes():
        return ziptail.target.sql(
            "SELECT table_name, index_name, column_name, non_unique + 0, index_comment"
            " FROM information_schema.statistics WHERE table_schema = DATABASE()"
            " AND index_name <> 'PRIMARY' ORDER BY 1, 2, seq_in_index")

    before = indexes()
    assert len(before) == 5
    ziptail.sql("ALTER TABLE t CHANGE a b INT")
    mapping["start_column"] = "since"
    ziptail.once()
    renamed = {"a": "b", "start_date": "since"}
    assert indexes() == [(*row[:2], renamed.get(row[2], row[2]), *row[3:]) for row in before]
    mapping["exclude"] = ["b"]
    assert "loses its index" in ziptail.once().stderr
    assert {row[1] for row in indexes()} == {"a"}


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_a_users_foreign_key_is_neither_cascaded_nor_broken(ziptail, mapping):
    ziptail.target.sql("CREATE TABLE fact (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES"
                       " dim_t_zip (id) ON DELETE CASCADE); INSERT INTO fact VALUES (1)")
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at="2024-01-02 10:00")
    ziptail.once()
    assert ziptail.rows("fact") == [("1",)]
    fix, = re.findall("ALTER .*", ziptail.run("export", "--full", status=78).stderr)
    ziptail.target.sql(f"INSERT INTO fact VALUES (2); {fix}")
    ziptail.run("export", "--full")


def test_each_change_of_settings_raises_the_published_revision(ziptail, mapping):
    """Also where `run` never sees it."""
    first = ziptail.state("dim_t_zip")["revision"]
    for step, keys in enumerate([{"interval": "closed"}, {"ignore": ["a"]},
                                 {"interval": "half_open", "ignore": []}], 1):
        mapping.update(keys)
        ziptail.run("export")
        assert ziptail.state("dim_t_zip")["revision"] == first + step
    ziptail.once()
    assert ziptail.state("dim_t_zip")["revision"] == first + 3
    ziptail.commit("UPDATE t SET a = 6", at="2024-01-03")
    ziptail.once()
    assert ziptail.state("dim_t_zip")["revision"] == first + 4


def test_export_says_which_table_is_not_loaded_and_knows_a_target_named_like_its_source(
        ziptail, mapping):
    ziptail.map("later")
    ziptail.map("t", target="t", start_column="since", first_load=mapping["first_load"])
    warning, = re.findall("warning: .*", ziptail.run("export").stderr)
    assert "dim_later_zip is not published" in warning
    assert "since" in ziptail.run("export", "--table", "t", "--format", "csv").stdout


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_check_names_the_privileges_and_they_suffice(ziptail, server, mapping):
    account = Account("publisher", WRITER.password, "USAGE")
    server.create_account(account)
    server.sql(f"DROP DATABASE {ziptail.target_database}")
    ziptail.config["target"].update(server.address(account))
    grant, = re.findall("GRANT .*", ziptail.run("check", status=78).stdout)
    assert grant.split(" ON ")[0] in (ROOT / "docs" / "install.md").read_text()
    server.sql(grant)
    position = server.binlog_position()
    ziptail.run("check")
    assert server.binlog_position() == position
    for words in ([], [], ["--full"]):
        ziptail.run("export", *words)
    assert_whole(ziptail)


@pytest.mark.parametrize("server, kind, name", [
    ("8.4", "TABLE", "dim_t_zip"), ("8.4", "TABLE", "ziptail_state"),
    ("8.4", "TABLE", "ods_20240101"), *((kind, "VIEW", "dim_t_zip_all") for kind in FAMILIES)],
    indirect=["server"])
def test_a_table_of_someone_else_is_never_altered(ziptail, server, kind, name):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    ziptail.map("t", changes="ods", first_load={"day": "2024-01-01"})
    server.sql(f"CREATE DATABASE {ziptail.target_database}")
    ziptail.target.sql(f"CREATE VIEW {name} AS SELECT 'mine'" if kind == "VIEW" else
                       f"CREATE TABLE {name} (a TEXT); INSERT INTO {name} VALUES ('mine')")
    check = ziptail.run("check", status=0 if name.startswith("ods") else 78)
    assert name in check.stdout + check.stderr
    assert name in ziptail.once(status=78).stderr
    assert name in ziptail.run("export", "--full", "--force", status=78).stderr
    assert ziptail.rows(name) == [("mine",)]


def test_copies_of_our_tables_are_left_alone_and_outdated_tables_go(ziptail, mapping):
    mapping["changes"] = "ods"
    ziptail.run("export")
    ziptail.target.sql("CREATE TABLE dim_t_zip_expire_20200101 LIKE dim_t_zip_expire_20240102;"
                       "RENAME TABLE ods_20240101 TO kept")
    mapping.update(layout="single", changes="daily")
    ziptail.run("export")
    assert ziptail.target_tables() == ["daily_20240101", "daily_20240102", "dim_t_zip",
                                       "dim_t_zip_expire_20200101", "kept", "ziptail_state"]
    assert ziptail.rows("dim_t_zip") == HISTORY


def test_a_new_target_takes_over_the_changes_tables_of_its_own_history_only(ziptail, mapping):
    mapping["changes"] = "ods"
    ziptail.run("export")
    for value, target in [("6", "other"), ("7", "dim_t_zip")]:
        mapping["target"] = target
        ziptail.commit(f"UPDATE t SET a = {value} WHERE id = 1", at="2024-01-02 10:00")
        ziptail.once()
        assert ziptail.rows("ods_20240102") == [("1", value, "update")]
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY)")
    ziptail.map("u", changes=mapping.pop("changes"))
    ziptail.config["tables"].remove(mapping)
    assert "another table or store" in ziptail.once(status=78).stderr
    assert ziptail.rows("ods_20240102") == [("1", "7", "update")]


def test_a_rebuild_that_fails_leaves_no_work_tables(ziptail, mapping):
    ziptail.target.sql("CREATE TABLE ods_20240102 (id INT)")
    mapping["changes"] = "ods"
    ziptail.run("export", status=78)
    assert ziptail.target_tables() == sorted([*TABLES, "ods_20240102"])


@pytest.mark.parametrize("loses_state", [False, True])
def test_the_tables_of_another_store_need_force(ziptail, mapping, loses_state):
    shutil.rmtree(ziptail.store)
    if loses_state:
        ziptail.target.sql("DELETE FROM ziptail_state")
    capture_only(ziptail)
    for words in (["check"], ["export"], ["export", "--full"], ["rollback", "--undo"]):
        result = ziptail.run(*words, status=78)
        assert "another store" in result.stdout + result.stderr
    assert_whole(ziptail)
    ziptail.run("export", "--full", "--force")
    assert len(ziptail.rows("dim_t_zip_all")) == 2
    ziptail.once()


@pytest.mark.parametrize("way", ["restore", "copy"])
def test_an_older_store_publishes_again_once_it_has_caught_up(ziptail, mapping, way):
    saved = ziptail.folder / "saved"
    if way == "restore":
        ziptail.run("backup", saved)
    else:
        shutil.copytree(ziptail.store, saved)
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at="2024-01-03")
    ziptail.once()
    newer = ziptail.rows("dim_t_zip_all")
    shutil.rmtree(ziptail.store)
    if way == "restore":
        ziptail.run("restore", saved)
    else:
        saved.rename(ziptail.store)
    assert "history that the store lacks" in ziptail.run("export", status=78).stderr
    assert ziptail.rows("dim_t_zip_all") == newer
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all") == newer
    ziptail.run("verify")


@pytest.mark.sanitize
def test_verify_names_each_key_that_differs_in_the_target(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), f FLOAT);"
                "INSERT INTO t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'a', 16777215), (4, '', 0),"
                " (5, 'a', 0), (6, 'a', 0), (7, 'a', 0)")
    ziptail.map("t", changes="ods", first_load={"day": "2024-01-01"})
    ziptail.once()
    # What the store has and the target has not been sent yet is no difference.
    ziptail.sql("UPDATE t SET a = 'b' WHERE id = 7; ALTER TABLE t ADD c INT DEFAULT 1")
    capture_only(ziptail)
    ziptail.run("verify")
    ziptail.target.sql("UPDATE dim_t_zip SET a = 'A' WHERE id = 1;"
                       "DELETE FROM dim_t_zip WHERE id = 2;"
                       "UPDATE dim_t_zip SET f = 16777214 WHERE id = 3;"
                       "UPDATE dim_t_zip SET a = NULL WHERE id = 4;"
                       "UPDATE ods_20240101 SET change_type = 'update' WHERE id = 5;"
                       "INSERT INTO dim_t_zip (id) VALUES (8)")
    output = ziptail.run("verify", status=1).stdout
    assert [key for key in range(1, 9) if f"id={key} " in output] == [1, 2, 3, 4, 5, 8]
    ziptail.run("verify", "--repair")
    ziptail.run("verify")
    ziptail.assert_mirrors("t")


def publish_days(ziptail, days):
    """One row that changes every day, so that each has a table."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 0)")
    ziptail.map("t", first_load={"day": "2013-01-01"})
    capture_only(ziptail)
    for day in range(1, days):
        ziptail.commit(f"UPDATE t SET a = {day}", at=str(date(2013, 1, 1) + timedelta(day)))
    ziptail.once()
    assert ziptail.target.sql("SELECT a FROM dim_t_zip_all ORDER BY a") == [
        (day,) for day in range(days)]


@pytest.mark.parametrize("server", ["5.7"], indirect=True)
def test_a_view_of_over_a_thousand_tables_is_nested(ziptail):
    """A flat one of a few thousand is error 1436."""
    publish_days(ziptail, 1010)
    assert "from (select" in ziptail.target.sql("SHOW CREATE VIEW dim_t_zip_all")[0][1]
