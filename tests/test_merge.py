"""`merge`: many shards as one zipper table. ZIPTAIL_SEEDS=50 runs that many random histories."""

import itertools
import json
import os
from datetime import date, timedelta

import pytest

from harness import process
from harness.compare import as_text, assert_same_rows
from harness.product import retain_from, set_midnight_in
from harness.search import in_files, in_target
from harness.shards import LOAD_DAY, Fleet
from harness.warehouse import duckdb
from harness.watching import Metrics

SEEDS = int(os.environ.get("ZIPTAIL_SEEDS", 2))
OPEN = "9999-12-31"


def merge(ziptail, target="dim", **settings):
    mapping = {"source": f"{ziptail.database}.orders_*", "merge": True, "target": target,
               "layout": "single", "first_load": {"day": LOAD_DAY}, **settings}
    ziptail.config["tables"].append(mapping)
    return mapping


def make_shards(ziptail, *contents, columns="a INT"):
    for number, rows in enumerate(contents):
        ziptail.sql(f"CREATE TABLE orders_{number} (id INT PRIMARY KEY, {columns})")
        if rows:
            ziptail.sql(f"INSERT INTO orders_{number} VALUES {rows}")


def printed(ziptail, *words):
    lines = ziptail.run(*words, "--format", "jsonl").stdout.splitlines()
    return [tuple(None if value is None else str(value) for value in json.loads(line).values())
            for line in lines]


@pytest.mark.sanitize
@pytest.mark.parametrize("seed, server", [(seed, ("8.4", "mariadb", "5.7")[seed % 3])
                                          for seed in range(SEEDS)], indirect=["server"])
def test_random_shards(ziptail, seed):
    fleet = Fleet(ziptail, seed, collides=seed % 2 == 1)
    kind = "latest" if fleet.collides else True
    mappings = [merge(ziptail, "by_day", merge=kind, id_column="sk"),
                merge(ziptail, "by_commit", merge=kind, grain="instant"),
                merge(ziptail, "by_shard", shard_column="shard", id_column="sk", interval="closed")]
    for mapping in mappings:
        mapping["source"] = fleet.pattern
    ziptail.once()
    for _ in range(6):
        for _ in range(8):
            fleet.act()
        log = ziptail.once().stderr
        assert "dated before" not in log
        for mapping in mappings:
            fleet.model(mapping).assert_published(ziptail)

    day = (fleet.now - timedelta(days=4)).date()
    for mapping in mappings[::2]:
        model, table = fleet.model(mapping), ("--table", mapping["target"])
        assert printed(ziptail, "export", *table) == as_text(row for row, _ in model.versions())
        assert_same_rows(printed(ziptail, "export", *table, "--part", "changes", "--day", str(day)),
                         as_text(model.changes().get(day, [])))
    ziptail.run("verify")
    ziptail.run("export", "--full")
    for mapping in mappings:
        fleet.model(mapping).assert_published(ziptail)

    for first_day in (day - timedelta(days=5), day):
        for mapping in mappings:
            mapping["retain"] = retain_from(first_day)
        ziptail.run("prune", "--yes")
        for mapping in mappings:
            model = fleet.model(mapping)
            model.retained_from = first_day
            model.assert_published(ziptail)
        ziptail.run("verify", "--table", f"{ziptail.database}_0.orders_0")


def test_kills_during_exports(ziptail, proxy_for):
    fleet = Fleet(ziptail, 100, collides=False)
    mapping = merge(ziptail, source=fleet.pattern, id_column="sk")
    proxy = proxy_for(ziptail, "target")
    ziptail.once()
    for last in itertools.count(8, 3):
        fleet.act()
        fleet.write()
        child = process.spawn(ziptail.command("run", "--once"), env=ziptail.environment)
        sent = itertools.count()
        proxy.tap = lambda _: next(sent) == last and child.kill()
        if child.wait(process.TIMEOUT) >= 0:
            break
    assert child.returncode == 0 and last > 20
    fleet.model(mapping).assert_published(ziptail)


def test_one_name_in_several_databases(ziptail):
    other = f"{ziptail.database}_2"
    make_shards(ziptail, "(1, 1)", "(2, 2)")
    merge(ziptail, source=f"{ziptail.database}*.orders_*", shard_column="s", open_end=None)
    metrics = Metrics(ziptail)
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.rows("dim"))
    ziptail.sql(f"CREATE DATABASE {other}; CREATE TABLE {other}.orders_0 LIKE orders_0;"
                f"INSERT INTO {other}.orders_0 VALUES (1, 3); DROP TABLE orders_1")
    ziptail.wait_until(lambda: ziptail.rows("dim", "a, end_date IS NULL") == [
        ("1", "1"), ("2", "0"), ("3", "1")])
    assert [name for name in metrics.series() if name.startswith("gaps")] == ['gaps{table="dim"}']
    assert [metrics.value(name, "dim") for name in ("dropped", "table_problem")] == [0, 0]
    ziptail.sql(f"ALTER TABLE {other}.orders_0 DROP PRIMARY KEY")
    ziptail.wait_until(lambda: metrics.value("table_problem", "dim") == 1)
    ziptail.sql(f"ALTER TABLE {other}.orders_0 ADD PRIMARY KEY (id)")
    ziptail.wait_until(lambda: metrics.value("table_problem", "dim") == 0)
    ziptail.stop()

    ziptail.once()
    path = ziptail.folder / "dim.parquet"
    ziptail.run("export", "--format", "parquet", "--output", path)
    assert duckdb(f"SELECT a FROM '{path}' WHERE end_date IS NULL ORDER BY a") == [(1,), (3,)]
    assert "2 shards" in ziptail.run("forget", "--table", "orders_0", "--yes", status=2).stderr
    ziptail.run("verify")


@pytest.mark.parametrize("by_shard", [False, True])
def test_a_key_change_rolls_over_the_shards(ziptail, by_shard):
    make_shards(ziptail, "(1, 1, 1)", "(2, 2, 2)", columns="d INT NOT NULL, a INT")
    merge(ziptail, **({"shard_column": "s"} if by_shard else {}))
    ziptail.once()
    widen = "ALTER TABLE orders_{} DROP PRIMARY KEY, ADD PRIMARY KEY (id, d)"
    ziptail.commit("UPDATE orders_0 SET d = 5", at="2024-01-02 10:00")
    ziptail.commit(widen.format(0), at="2024-01-03 10:00")
    assert "cannot be merged" in ziptail.once(status=78).stderr
    ziptail.commit("UPDATE orders_1 SET a = 3", at="2024-01-04 10:00")
    ziptail.commit(widen.format(1), at="2024-01-05 09:00")
    ziptail.commit("INSERT INTO orders_1 VALUES (1, 6, 6)", at="2024-01-05 10:00")
    ziptail.once()
    assert ziptail.rows("dim", "id, d, a, start_date, end_date") == [
        ("1", "1", "1", LOAD_DAY, "2024-01-02"), ("1", "5", "1", "2024-01-02", OPEN),
        ("1", "6", "6", "2024-01-05", OPEN),
        ("2", "2", "2", LOAD_DAY, "2024-01-04"), ("2", "2", "3", "2024-01-04", OPEN)]
    ziptail.run("verify")


def test_shards_that_are_renamed_copied_emptied_or_made_again(ziptail):
    make_shards(ziptail, "(1, 1)", "(2, 2)", "(3, 3)", "(4, 4)")
    merge(ziptail)
    ziptail.once()
    for statement in ("RENAME TABLE orders_0 TO orders_9", "TRUNCATE orders_2",
                      "CREATE TABLE _orders_1_new LIKE orders_1",
                      "INSERT INTO _orders_1_new SELECT * FROM orders_1",
                      "RENAME TABLE orders_1 TO _orders_1_old, _orders_1_new TO orders_1",
                      "DROP TABLE orders_3", "CREATE TABLE orders_3 (a INT, id BIGINT KEY)"):
        ziptail.commit(statement, at="2024-01-02 10:00")
    ziptail.commit("INSERT INTO orders_3 VALUES (5, 4)", at="2024-01-03 10:00")
    assert "renamed_from" not in ziptail.once().stderr
    assert ziptail.rows("dim", "id, a, start_date, end_date") == [
        ("1", "1", LOAD_DAY, OPEN), ("2", "2", LOAD_DAY, OPEN), ("3", "3", LOAD_DAY, "2024-01-02"),
        ("4", "4", LOAD_DAY, "2024-01-02"), ("4", "5", "2024-01-03", OPEN)]
    ziptail.run("verify")


def test_shards_that_were_mapped_one_by_one_merge_with_no_reload(ziptail):
    make_shards(ziptail, "(1, 1)", "(2, 2)")
    for name in ("orders_0", "orders_1"):
        ziptail.map(name, first_load={"day": LOAD_DAY})
    ziptail.once()
    ziptail.commit("UPDATE orders_0 SET a = 5", at="2024-01-02 10:00")
    ziptail.commit("DELETE FROM orders_0", "INSERT INTO orders_1 VALUES (1, 5)",
                   at="2024-01-03 10:00")
    ziptail.once()
    ziptail.config["tables"].clear()
    mapping = merge(ziptail, layout="daily", changes="ods")
    assert "loaded" not in ziptail.once().stderr
    first, second = ("1", "1", LOAD_DAY, "2024-01-02"), ("2", "2", LOAD_DAY, OPEN)
    assert ziptail.rows("dim_all") == [first, ("1", "5", "2024-01-02", OPEN), second]
    assert ziptail.rows("ods_20240102") == [("1", "5", "update")]
    assert "ods_20240103" not in ziptail.target_tables()
    assert [each["kind"] for each in ziptail.history("1")] == ["insert", "update"]
    assert len(printed(ziptail, "transactions", "--since", "2024-01-03")) == 2
    assert printed(ziptail, "as-of", "2024-01-01") == [("1", "1"), ("2", "2")]
    status, = ziptail.status()["tables"]
    assert (status["source"], status["state"], status["shards"], status["revision"] > 0) == (
        mapping["source"], "following", 2, True)
    assert "one by one" in ziptail.run("import", "--from", "a.b", status=78).stderr
    ziptail.run("check")

    ziptail.run("rollback", "--to", LOAD_DAY)
    assert ziptail.rows("dim_all") == [("1", "1", LOAD_DAY, OPEN), second]
    ziptail.run("verify")
    ziptail.run("rollback", "--undo")

    mapping["shard_column"] = "shard"
    ziptail.once()
    shard = f"{ziptail.database}.orders_1"
    assert ziptail.rows("dim") == [("1", "5", shard, "2024-01-03", OPEN),
                                   ("2", "2", shard, LOAD_DAY, OPEN)]
    assert [each["kind"] for each in ziptail.history(shard, "1")] == ["insert"]
    assert "PRIMARY KEY (`shard`,`id`)" in ziptail.target.sql("SHOW CREATE TABLE dim")[0][1]
    assert ziptail.table_status("dim")["revision"] > status["revision"]


def assert_conflict(ziptail, when):
    for words in (["check"], ["export"], ["export", "--format", "csv"]):
        result = ziptail.run(*words, status=78)
        for part in ("id=1", "orders_0", "orders_1", when, "`shard_column`", "`merge: latest`"):
            assert part in result.stdout + result.stderr


def test_a_conflict_at_the_first_load(ziptail):
    make_shards(ziptail, "(1, 1), (2, 2)", "(1, 9), (2, 2)")
    mapping = merge(ziptail)
    ziptail.once(status=78)
    assert_conflict(ziptail, "first load")
    mapping["merge"] = "latest"
    ziptail.once()
    assert ziptail.rows("dim", "id, a") == [("1", "9"), ("2", "2")]


def test_a_conflict_in_a_column_that_the_first_shard_lacks(ziptail):
    make_shards(ziptail, "(1, 1)", "(1, 1)", "(1, 1)")
    for shard in (1, 2):
        ziptail.sql(f"ALTER TABLE orders_{shard} ADD c INT DEFAULT {shard}")
    merge(ziptail)
    assert "orders_2 both held" in ziptail.once(status=78).stderr


def test_a_conflict_arises_when_its_day_is_complete(ziptail):
    make_shards(ziptail, "(1, 1)", "")
    day, _ = set_midnight_in(ziptail, 4)
    merge(ziptail)
    ziptail.once()
    ziptail.sql("INSERT INTO orders_1 VALUES (1, 9)")
    ziptail.start()
    ziptail.wait_until(lambda: "conflict" in (ziptail.table_status("dim")["problem"] or ""))
    ziptail.stop()
    assert ziptail.state("dim")["complete_through"] < day
    assert_conflict(ziptail, str(day))


def test_a_held_shard_shows_no_half_transaction(ziptail):
    make_shards(ziptail, "(1, 50)", "(2, 50)")
    mapping = merge(ziptail, first_load={})
    ziptail.once()
    ziptail.sql("ALTER TABLE orders_1 DROP PRIMARY KEY")
    ziptail.once(status=78)
    ziptail.commit("UPDATE orders_0 SET a = 40", "UPDATE orders_1 SET a = 60")
    mapping["current_column"] = "now"
    ziptail.once(status=78)
    status = ziptail.table_status("dim")
    assert status["state"] == "held" and "orders_1" in status["problem"]
    assert ziptail.rows("dim", "a, now") == [("50", "1"), ("50", "1")]
    assert printed(ziptail, "as-of", "now") == [("1", "50"), ("2", "50")]
    assert [row[1] for row in printed(ziptail, "export")] == ["50", "50"]

    ziptail.sql("ALTER TABLE orders_1 ADD PRIMARY KEY (id)")
    assert "rebuil" not in ziptail.once().stderr
    assert ziptail.rows("dim", "a") == [("40",), ("60",)]
    ziptail.run("verify")


def test_readers_see_whole_transactions_while_shards_are_rescanned_and_added(ziptail):
    make_shards(ziptail, "(0, 100)", "(1, 100)", "(2, 100)")
    merge(ziptail, first_load={})
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.rows("dim"))
    for turn in range(3, 7):
        ziptail.sql(f"ALTER TABLE orders_{turn % 3} ADD x{turn} INT AS (id + 1) STORED")
        ziptail.sql(f"CREATE TABLE fresh (id INT PRIMARY KEY, a INT) SELECT {turn} id, 0 a;"
                    f"RENAME TABLE fresh TO orders_{turn}")
        for shard in range(turn):
            ziptail.commit(f"UPDATE orders_{shard} SET a = a - 1",
                           f"UPDATE orders_{turn} SET a = a + 1")
            ziptail.run("export")
            assert ziptail.target.value("SELECT SUM(a) FROM dim") == 300
    ziptail.wait_until(lambda: ("6", "6") in ziptail.rows("dim", "id, a"))
    ziptail.run("verify")


def test_a_rolling_migration_sends_no_row(ziptail):
    make_shards(ziptail, "(1, 1, 1)", "(2, 2, 2)", "(3, 3, 3)", columns="a INT, old INT")
    merge(ziptail)
    ziptail.once()
    for change in ("ADD c INT", "MODIFY a BIGINT"):
        for shard in range(3):
            ziptail.sql(f"ALTER TABLE orders_{shard} {change}")
            assert "dim: 0 rows written" in ziptail.once().stderr

    ziptail.commit("ALTER TABLE orders_0 DROP old")
    ziptail.commit("UPDATE orders_1 SET old = 20", at="2024-01-02 10:00")
    ziptail.commit("DELETE FROM orders_2", "INSERT INTO orders_0 (id, a) VALUES (3, 3)",
                   at="2024-01-02 11:00")
    ziptail.once()
    assert ziptail.rows("dim", "id, old, end_date") == [
        ("1", "1", OPEN), ("2", "2", "2024-01-02"), ("2", "20", OPEN), ("3", "3", OPEN)]
    ziptail.run("verify")


def test_a_backfilled_default_shows_in_every_shard(ziptail):
    make_shards(ziptail, "(1, 1)", "(2, 2)")
    merge(ziptail, added_columns="backfill")
    ziptail.once()
    for shard in range(2):
        ziptail.sql(f"ALTER TABLE orders_{shard} ADD c INT DEFAULT 7")
        ziptail.once()
        assert ziptail.rows("dim", "id, c, start_date") == [("1", "7", LOAD_DAY),
                                                            ("2", "7", LOAD_DAY)]


def test_columns_that_return_or_take_a_dropped_ones_name(ziptail):
    make_shards(ziptail, "(1, 1, 2, 3)", "(2, 1, 2, 3)", columns="a INT, b INT, c INT")
    merge(ziptail)
    ziptail.once()
    for shard in range(2):
        for change in ("DROP a, DROP c", "CHANGE b a INT", "ADD c INT"):
            ziptail.commit(f"ALTER TABLE orders_{shard} {change}", at="2024-01-02 10:00")
        ziptail.once()
    assert ziptail.rows("dim", "a, a_dropped, c, end_date") == 2 * [
        ("2", None, None, OPEN)] + 2 * [("2", "1", "3", "2024-01-02")]


def test_soft_deletes_and_a_folder_of_all_tables(ziptail):
    make_shards(ziptail, "(1, 0), (2, 0)", "", columns="gone INT")
    settings = {"soft_delete": {"column": "gone", "keep": "both"}, "open_end": None}
    merge(ziptail, **settings)
    merge(ziptail, "by_shard", shard_column="shard", **settings)
    ziptail.once()
    ziptail.commit("UPDATE orders_0 SET gone = 1", "INSERT INTO orders_1 VALUES (1, 0)",
                   at="2024-01-02 10:00")
    ziptail.once()
    assert ziptail.rows("dim") == [("1", "0", LOAD_DAY, None), ("2", "0", LOAD_DAY, "2024-01-02"),
                                   ("2", "1", "2024-01-02", "2024-01-02")]
    ziptail.run("export", "--format", "parquet", "--partitioned", "--output", "lake")
    assert sorted(each.parent.name for each in (ziptail.folder / "lake").glob("*/_SUCCESS")) == [
        "by_shard", "dim"]


def test_a_masked_column_shows_under_no_name(ziptail):
    make_shards(ziptail, "(1, 'secret')", "(2, 'secret')", columns="a VARCHAR(8)")
    ziptail.set_mask_key(b"k" * 32)
    merge(ziptail, mask=["a"])
    ziptail.once()
    ziptail.sql("ALTER TABLE orders_0 ADD b VARCHAR(8); ALTER TABLE orders_1 CHANGE a b VARCHAR(8)")
    ziptail.once()
    assert len(ziptail.rows("dim")) == 2 and "secret" not in str(ziptail.rows("dim"))


def test_a_change_that_is_dated_before_another_shards(ziptail):
    make_shards(ziptail, "(1, 1)", "")
    merge(ziptail, merge="latest")
    ziptail.once()
    for day in (3, 4, 5):
        ziptail.commit(f"UPDATE orders_0 SET a = {day}", at=f"2024-01-0{day} 10:00")
    ziptail.once()
    ziptail.commit("INSERT INTO orders_1 VALUES (1, 2)", at="2024-01-02 10:00")
    ziptail.once()
    assert ziptail.rows("dim", "a, start_date") == [(f"{n}", f"2024-01-0{n}") for n in range(1, 6)]


def test_shards_with_more_rows_than_a_block_or_a_page(ziptail):
    make_shards(ziptail, "", "", "", columns="a INT")
    ziptail.sql("SET cte_max_recursion_depth = 100000")
    merge(ziptail)
    merge(ziptail, "by_shard", shard_column="shard")
    ziptail.once()
    for shard in range(3):
        ziptail.sql(f"INSERT INTO orders_{shard} WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL "
                    f"SELECT i + 1 FROM n WHERE i < 15000) SELECT 3 * i + {shard}, i FROM n")
    ziptail.sql("ALTER TABLE orders_1 ADD c INT DEFAULT 1")
    assert ziptail.once().stderr.count("45000 rows written") == 2
    ziptail.run("verify")


def test_a_forgotten_shard_is_not_dropped_unasked(ziptail):
    make_shards(ziptail, "(1, 1)", "(2, 2)", "(3, 3)")
    mapping = merge(ziptail)
    folder = ("export", "--format", "jsonl", "--partitioned", "--output", "lake")
    ziptail.once()
    mapping["except"] = [f"{ziptail.database}.orders_2"]
    ziptail.once()
    assert ziptail.rows("dim", "id") == [("1",), ("2",)]
    ziptail.run(*folder)
    ziptail.run("forget", "--table", "orders_1", "--yes")
    assert "a shard that the store lacks" in ziptail.run("export", status=78).stderr
    assert "a shard" in ziptail.run(*folder, status=78).stderr
    ziptail.run("export", "--full", "--force")
    assert ziptail.rows("dim", "id") == [("1",)]


def test_a_row_that_has_moved_keeps_its_start_when_it_is_pruned(ziptail):
    make_shards(ziptail, "(1, 'old-value')", "", columns="a TEXT")
    mapping = merge(ziptail)
    ziptail.once()
    ziptail.commit("UPDATE orders_0 SET a = 'new'", at="2024-01-02 10:00")
    ziptail.commit("INSERT INTO orders_1 SELECT * FROM orders_0", at="2024-01-03 10:00")
    ziptail.commit("DELETE FROM orders_0", at="2024-01-04 10:00")
    ziptail.once()
    assert in_files(ziptail.store, "old-value")
    mapping["retain"] = retain_from(date(2024, 1, 9))
    assert "1 rows of dim" in ziptail.run("prune", "--yes").stdout
    assert not in_files(ziptail.store, "old-value")
    assert printed(ziptail, "export") == ziptail.rows("dim") == [("1", "new", "2024-01-02", OPEN)]
    assert ziptail.table_status("dim")["retained_from"] == "2024-01-09"

    ziptail.sql("CREATE TABLE orders_2 LIKE orders_0")
    ziptail.once()
    assert "prune" not in ziptail.run("check").stdout


@pytest.mark.parametrize("by_shard", [False, True])
def test_erasure_reaches_every_shard_and_outlasts_a_restore(ziptail, by_shard):
    make_shards(ziptail, "(1, 'gone-1', 'gone-3'), (2, 'gone-2', '')", "(3, 'x', 'gone-3')",
                columns="a TEXT, b TEXT")
    mapping = merge(ziptail, merge="latest", **({"shard_column": "s"} if by_shard else {}))
    ziptail.once()
    ziptail.run("backup", "backup")
    ziptail.commit("ALTER TABLE orders_1 CHANGE a renamed TEXT", at="2024-01-02 10:00")
    ziptail.commit("INSERT INTO orders_1 VALUES (1, 'stale', '')", at="2024-01-03 10:00")
    ziptail.commit("UPDATE orders_0 SET a = 'latest' WHERE id = 1",
                   "DELETE FROM orders_0 WHERE id = 2",
                   at="2024-01-04 10:00")
    mapping["exclude"] = ["b"]
    if not by_shard:
        ziptail.start()
    ziptail.run("erase", "--where", "renamed=gone-1", "--yes")
    ziptail.run("erase", *[f"{ziptail.database}.orders_0"] * by_shard, "2", "--yes")
    ziptail.run("erase", "--column", "b", "--yes")
    assert in_files(ziptail.store, "gone-") == in_target(ziptail, "gone-") == []
    rows = ziptail.rows("dim")
    assert [row[1] for row in rows] == ["latest", *["stale"] * by_shard, "x"]
    ziptail.run("verify")
    if ziptail.running:
        ziptail.stop()

    ziptail.config["store"]["path"] = "restored"
    ziptail.run("restore", "backup")
    for _ in range(2):
        ziptail.once(status=None)
    ziptail.run("export")
    assert ziptail.rows("dim") == rows


def test_a_restored_store_publishes_again(ziptail):
    make_shards(ziptail, "(1, 1)", "(2, 2)")
    merge(ziptail, id_column="sk")
    ziptail.once()
    ziptail.run("backup", "backup")
    ziptail.sql("CREATE TABLE orders_2 LIKE orders_0; INSERT INTO orders_2 VALUES (3, 3)")
    ziptail.once()
    rows = ziptail.rows("dim")
    ziptail.config["store"]["path"] = "restored"
    ziptail.run("restore", "backup")
    ziptail.run("export", status=78)
    ziptail.once()
    assert ziptail.rows("dim") == rows and len(rows) == 3


@pytest.mark.parametrize("second, settings, message", [
    ("id VARCHAR(8) PRIMARY KEY", {}, "cannot be merged"),
    ("id INT, a INT, PRIMARY KEY (id, a)", {"shard_column": "s"}, "cannot be merged"),
    ("id INT PRIMARY KEY, s INT", {"shard_column": "s"}, "another `shard_column`"),
    ("id INT PRIMARY KEY", {"target": "dim_{table}"}, "one name"),
    ("id INT PRIMARY KEY", {"source": "a.b"}, "wildcards"),
    ("id INT PRIMARY KEY", {"merge": False, "shard_column": "s"}, "goes with 'merge'"),
])
def test_what_cannot_be_merged_is_refused(ziptail, second, settings, message):
    ziptail.sql(f"CREATE TABLE orders_0 (id INT PRIMARY KEY); CREATE TABLE orders_1 ({second})")
    merge(ziptail, **settings)
    result = ziptail.run("check", status=78)
    assert message in result.stdout + result.stderr
    assert message in ziptail.once(status=78).stderr
