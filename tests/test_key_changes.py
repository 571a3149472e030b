"""A table's key changes, and its history is refiled under the new one, or held with a way on.

ZIPTAIL_SEEDS=100 runs that many seeds of the random test.
"""

import json
import os
import random
import re
from datetime import datetime, timedelta

import pytest

from harness.model import History, Model
from harness.story import OPEN, date

ORDERS = ("CREATE TABLE t (id INT PRIMARY KEY, d INT NOT NULL, v INT);"
          "INSERT INTO t VALUES (1, 1, 0), (2, 1, 0)")
WIDEN = "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, d)"
NARROW = "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id)"
PARTITION = ("ALTER TABLE t PARTITION BY RANGE (d) "
             "(PARTITION p1 VALUES LESS THAN (2), PARTITION p2 VALUES LESS THAN MAXVALUE)")
KINDS = ["8.4", "5.7", "mariadb"]


def kinds(story, *key):
    return [kind for kind, _ in story.operations(*key)]


def published_key(ziptail):
    return [row[4] for row in ziptail.target.sql("SHOW KEYS FROM dim_t_zip") if row[2] == "PRIMARY"]


@pytest.mark.sanitize
def test_partitioning_splits_periods_only_where_the_key_changed_and_back(each_way):
    story, ziptail = each_way, each_way.ziptail
    story.load(ORDERS, ignore=["d"])
    story.day(2, "UPDATE t SET d = 2 WHERE id = 1")
    story.publish()
    story.day(3, "ALTER TABLE t ADD c INT DEFAULT 7")
    story.day(4, WIDEN, PARTITION, "UPDATE t SET v = 1 WHERE id = 2")
    story.assert_history("id d v c", (1, 1, 0, None, 1, 2), (1, 2, 0, None, 2, 3),
                         (1, 2, 0, 7, 3, OPEN), (2, 1, 0, None, 1, 3), (2, 1, 0, 7, 3, 4),
                         (2, 1, 1, 7, 4, OPEN))
    assert published_key(ziptail) == ["id", "d"]
    assert (kinds(story, 1, 1), kinds(story, 1, 2)) == (["delete"], ["insert", "update"])
    story.day(5, "ALTER TABLE t REMOVE PARTITIONING", NARROW)
    story.assert_history("id d v c", (1, 2, 0, None, 1, 3), (1, 2, 0, 7, 3, OPEN),
                         (2, 1, 0, None, 1, 3), (2, 1, 0, 7, 3, 4), (2, 1, 1, 7, 4, OPEN))
    assert published_key(ziptail) == ["id"] and kinds(story, 1) == ["update", "update"]
    story.assert_no_rescan()
    ziptail.run("verify")


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_a_key_changed_in_two_statements_among_other_ddl(story):
    story.load(ORDERS)
    story.day(2, "ALTER TABLE t DROP PRIMARY KEY", "UPDATE t SET v = 1 WHERE id = 1")
    story.day(3, "ALTER TABLE t ADD c INT DEFAULT 7, ADD PRIMARY KEY (id, d)")
    story.day(4, "INSERT INTO t VALUES (1, 2, 5, 5)", "ALTER TABLE t CHANGE d e BIGINT NOT NULL")
    story.assert_history("id e v c", (1, 1, 0, None, 1, 2), (1, 1, 1, None, 2, 3),
                         (1, 1, 1, 7, 3, OPEN), (2, 1, 0, None, 1, 3), (2, 1, 0, 7, 3, OPEN),
                         (1, 2, 5, 5, 4, OPEN))
    assert "rescanned" not in story.log()


@pytest.mark.parametrize("charset, change", [
    ("latin1", "CONVERT TO CHARACTER SET utf8mb4"), ("latin1", "MODIFY k VARCHAR(4)"),
    ("utf8mb4", "MODIFY k CHAR(4) CHARACTER SET latin1")])
def test_equal_text_in_another_type_opens_no_version(story, charset, change):
    dead = "😀 is gone" if charset == "utf8mb4" else "ÿ is gone"
    story.load(f"CREATE TABLE t (k VARCHAR(20) PRIMARY KEY, v INT) CHARSET {charset};"
               f"INSERT INTO t VALUES ('café', 0), ('€', 0), ('{dead}', 0)")
    story.day(2, f"DELETE FROM t WHERE k = '{dead}'")
    story.day(3, f"ALTER TABLE t {change}")
    story.day(4, "UPDATE t SET v = 1 WHERE k = 'café'")
    story.assert_history("k v", ("café", 0, 1, 4), ("café", 1, 4, OPEN), ("€", 0, 1, OPEN),
                         (dead, 0, 1, 2))
    assert kinds(story, "café") == ["update"]
    story.assert_no_rescan()
    story.ziptail.run("verify")


def test_a_key_that_the_server_cuts_short_is_rescanned(story):
    story.load("CREATE TABLE t (k VARCHAR(9) PRIMARY KEY); INSERT INTO t VALUES ('ab'), ('xyzzy')")
    story.sql("SET sql_mode = ''")
    story.day(2, "ALTER TABLE t MODIFY k VARCHAR(3)")
    story.assert_history("k", ("ab", 1, OPEN), ("xyzzy", 1, 2), ("xyz", 2, OPEN))


def test_a_number_that_becomes_text_keeps_its_chain(story):
    story.load(ORDERS)
    story.day(2, "ALTER TABLE t MODIFY id VARCHAR(9)")
    story.day(3, "DELETE FROM t WHERE id = '1'")
    story.publish()
    assert [each["origin"] for each in story.ziptail.history("1")] == ["load", "rescan", "binlog"]
    story.ziptail.assert_mirrors("t")


def test_a_late_rescan_sees_through_a_tighter_key(story):
    story.load(f"{ORDERS}; {WIDEN}; {PARTITION}")
    story.day(2, "INSERT INTO t VALUES (3, 2, 0)")
    story.day(3, "ALTER TABLE t DROP PARTITION p1")
    story.day(4, "INSERT INTO t VALUES (1, 2, 9)", "ALTER TABLE t REMOVE PARTITIONING", NARROW)
    story.assert_history("id d v", (1, 1, 0, 1, 3), (2, 1, 0, 1, 3), (3, 2, 0, 2, OPEN),
                         (1, 2, 9, 4, OPEN))


def test_a_late_rescan_waits_out_a_looser_key(story):
    story.load(ORDERS)
    story.day(2, "ALTER TABLE t MODIFY v TINYINT")
    story.day(3, "UPDATE t SET v = 1 WHERE id = 2")
    story.day(4, WIDEN)
    story.day(5, "INSERT INTO t VALUES (1, 2, 9)")
    story.assert_history("id d v", (1, 1, 0, 1, OPEN), (2, 1, 0, 1, 3), (2, 1, 1, 3, OPEN),
                         (1, 2, 9, 5, OPEN), gaps=1)


def test_a_key_changed_in_a_copy_or_unlogged(story):
    story.load(ORDERS)
    story.day(2, "CREATE TABLE _t_new LIKE t", WIDEN.replace(" t ", " _t_new "),
              "INSERT INTO _t_new SELECT * FROM t", "RENAME TABLE t TO _t_old, _t_new TO t")
    story.day(3, "UPDATE t SET d = 2 WHERE id = 1")
    rows = (1, 1, 0, 1, 3), (1, 2, 0, 3, OPEN), (2, 1, 0, 1, OPEN)
    story.assert_history("id d v", *rows)
    assert published_key(story.ziptail) == ["id", "d"]
    story.sql(f"SET sql_log_bin = 0; {NARROW}; SET sql_log_bin = 1")
    story.assert_history("id d v", *rows)
    assert published_key(story.ziptail) == ["id"]


def test_a_changed_setting_refiles_with_an_xa_transaction_parked(story):
    ziptail = story.ziptail
    story.load("CREATE TABLE t (id INT PRIMARY KEY, u INT NOT NULL UNIQUE);"
               "INSERT INTO t VALUES (1, 10), (2, 20)")
    story.day(2, "UPDATE t SET id = 3 WHERE id = 1")
    story.sql("XA START 'k'; UPDATE t SET id = 4 WHERE u = 20; XA END 'k'; XA PREPARE 'k'")
    story.publish()
    ziptail.config["tables"][0]["key"] = ["u"]
    story.publish()
    ziptail.commit("XA COMMIT 'k'", at=date(3))
    story.assert_history("id u", (1, 10, 1, 2), (3, 10, 2, OPEN), (2, 20, 1, 3), (4, 20, 3, OPEN))
    assert kinds(story, 10) == kinds(story, 20) == ["update"]
    story.assert_no_rescan()


def test_a_key_is_not_taken_up_before_its_index(story):
    story.load(ORDERS)
    story.day(2, "UPDATE t SET d = id")
    story.ziptail.config["tables"][0]["key"] = ["d"]
    assert "matches no unique index" in story.ziptail.once(status=78).stderr
    story.day(3, "ALTER TABLE t ADD UNIQUE (d)")
    assert "on 2024-01-01 two rows had the same new key" in story.ziptail.once(status=78).stderr


def test_a_backdated_move_stays_after_the_version_that_it_ends(story):
    story.load(ORDERS)
    story.day(5, "UPDATE t SET v = 1 WHERE id = 1")
    story.day(3, "UPDATE t SET d = 2 WHERE id = 1")
    story.day(6, WIDEN)
    story.assert_history("id d v", (1, 1, 0, 1, 5), (1, 2, 1, 5, OPEN), (2, 1, 0, 1, OPEN))


def test_imported_chains_are_joined_in_the_order_of_time(story):
    ziptail = story.ziptail
    story.sql("CREATE TABLE t (id INT, d INT, PRIMARY KEY (id, d)); INSERT INTO t VALUES (1, 1);"
              "CREATE TABLE old (id INT, d INT, start_date DATE, end_date DATE);"
              f"INSERT INTO old VALUES (1, 3, '{date(1)}', '{date(2)}'),"
              f"(1, 2, '{date(2)}', '{date(3)}'), (1, 1, '{date(4)}', '{date(OPEN)}')")
    ziptail.map("t")
    ziptail.run("import", "--from", f"{ziptail.database}.old")
    story.publish()
    story.sql(NARROW)
    story.assert_history("id d", (1, 3, 1, 2), (1, 2, 2, 3), (1, 1, 4, OPEN), gaps=1)


def test_columns_that_no_version_lacks_may_become_the_key(story):
    story.load("CREATE TABLE t (id INT PRIMARY KEY)")
    story.day(2, "ALTER TABLE t ADD d INT NOT NULL", "INSERT INTO t VALUES (1, 1)")
    story.day(3, WIDEN)
    story.assert_history("id d", (1, 1, 2, OPEN))


def test_reading_the_past_and_partitioned_folders_go_by_the_new_key(story):
    ziptail = story.ziptail
    folder = ziptail.folder / "lake"

    def export():
        ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", folder,
                    "--since", date(4))
        return sorted((row["id"], row["d"], row["start_date"], row["end_date"])
                      for path in folder.glob("*/*.jsonl")
                      for row in map(json.loads, path.read_text().splitlines()))

    story.load(ORDERS, ignore=["d"], changes="t_changes")
    story.day(2, "UPDATE t SET d = 2 WHERE id = 1")
    story.day(3, "DELETE FROM t WHERE id = 2")
    story.publish()
    assert len(export()) == 2
    ziptail.run("backup", ziptail.folder / "backup")
    story.day(4, WIDEN)
    story.publish()
    assert export() == [(1, 1, date(1), date(2)), (1, 2, date(2), date(OPEN)),
                        (2, 1, date(1), date(3))]
    assert ziptail.run("as-of", date(1), "--format", "csv").stdout.count(",1,0") == 2
    ziptail.run("rollback", "--to", date(2))
    assert ziptail.rows("dim_t_zip", "id, d") == [("1", "2"), ("2", "1")]
    ziptail.run("verify")
    # A copy from before the refile is the same history, once it has caught up.
    ziptail.config["store"]["path"] = str(ziptail.folder / "restored")
    ziptail.run("restore", ziptail.folder / "backup")
    assert "has not replayed the log" in ziptail.run("export", status=78).stderr
    story.publish()
    assert published_key(ziptail) == ["id", "d"]


def test_a_history_that_goes_back_to_a_rename_gets_its_key_back(story):
    story.load(ORDERS, target="dim_t_zip")
    story.day(2, "UPDATE t SET d = 2 WHERE id = 1")
    story.day(3, "RENAME TABLE t TO u", "CREATE TABLE t (id INT, d INT, PRIMARY KEY (d, id))")
    story.day(4, "UPDATE u SET v = 1 WHERE id = 1")
    story.day(5, "ALTER TABLE u DROP PRIMARY KEY, ADD PRIMARY KEY (id, d), RENAME TO w")
    story.publish()
    assert published_key(story.ziptail) == ["d", "id"]
    database = story.ziptail.database
    story.ziptail.config["tables"][0].update(source=f"{database}.w", renamed_from=f"{database}.t")
    story.assert_history("id d v", (1, 1, 0, 1, 2), (1, 2, 0, 2, 4), (1, 2, 1, 4, OPEN),
                         (2, 1, 0, 1, OPEN))
    assert published_key(story.ziptail) == ["id", "d"]


def test_cascades_find_the_children_under_their_new_key(story):
    story.load("CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2);"
               "CREATE TABLE t (id INT PRIMARY KEY, d INT NOT NULL,"
               " FOREIGN KEY (d) REFERENCES p (id) ON DELETE CASCADE);"
               "INSERT INTO t VALUES (1, 1), (2, 2)")
    story.day(2, "DELETE FROM p WHERE id = 1")
    story.day(3, WIDEN)
    story.day(4, "DELETE FROM p WHERE id = 2")
    story.assert_history("id d", (1, 1, 1, 2), (2, 2, 1, 4))
    assert story.operations(2, 2) == [("delete", "cascade")]
    story.assert_no_rescan()


# History that does not fit

LACKING = "ALTER TABLE t DROP PRIMARY KEY, ADD n INT AUTO_INCREMENT PRIMARY KEY"
OLD = [("1", "1", "0", date(1), date(2)), ("1", "1", "1", date(2), date(OPEN)),
       ("2", "1", "0", date(1), date(OPEN))]


def hold(story, change):
    story.day(2, "UPDATE t SET v = 1 WHERE id = 1")
    story.day(3, change)
    story.day(4, "UPDATE t SET v = 4 WHERE id = 2")
    story.day(5, "UPDATE t SET v = 5 WHERE id = 2")
    return story.ziptail.once(status=78).stderr


@pytest.mark.sanitize
@pytest.mark.parametrize("change, cause", [
    (LACKING, "a version of 2024-01-01 has no int value for n"),
    ("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (v)",
     "on 2024-01-01 two rows had the same new key")], ids=["lacking", "colliding"])
def test_a_new_target_starts_a_new_history_and_keeps_the_old(story, change, cause):
    ziptail = story.ziptail
    story.load(ORDERS, changes="t_changes")
    message = hold(story, change)
    assert cause in message and "a new `target`" in message and "`key:" not in message
    assert ziptail.rows("dim_t_zip_all") == OLD and kinds(story, 1) == ["update"]
    assert cause in ziptail.run("check", status=78).stdout
    # Daily tables would be made for each day since the backdated change.
    ziptail.config["tables"][0] = {"source": f"{ziptail.database}.t", "target": "anew",
                                   "layout": "single"}
    retired = re.search("`source: (.*?)`", ziptail.once().stderr)[1]
    assert ziptail.rows("anew", "id, v, start_date, end_date") == [
        ("1", "1", date(3), date(OPEN)), ("2", "0", date(3), date(4)),
        ("2", "4", date(4), date(5)), ("2", "5", date(5), date(OPEN))]
    assert ziptail.rows("dim_t_zip_all") == OLD
    ziptail.config["tables"].append(
        {"source": retired, "target": "dim_t_zip", "changes": "t_changes"})
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all") == [(*row[:4], min(row[4], date(3))) for row in OLD]
    assert len(ziptail.history("1", "--table", "dim_t_zip")) == 3 and story.gaps() == []
    ziptail.run("verify")


def test_a_held_table_lets_the_others_go_on_and_takes_the_old_key_at_a_reload(story):
    ziptail = story.ziptail
    story.sql("CREATE TABLE other (id INT PRIMARY KEY)")
    story.load(ORDERS)
    ziptail.map("other")
    assert "set `key: [id]`" in hold(story, f"{LACKING}, ADD UNIQUE (id)")
    ziptail.start()
    story.sql("INSERT INTO other VALUES (1)")
    ziptail.eventually(lambda: ziptail.assert_mirrors("other"))
    assert ziptail.table_status("dim_t_zip")["state"] == "held"
    ziptail.config["tables"][0]["key"] = ["id"]
    ziptail.reload()
    ziptail.eventually(lambda: ziptail.assert_mirrors("t"))
    ziptail.stop()
    assert ziptail.rows("dim_t_zip_all", "id, v, n, start_date") == [
        ("1", "0", None, date(1)), ("1", "1", None, date(2)), ("1", "1", "1", date(3)),
        ("2", "0", None, date(1)), ("2", "0", "2", date(3)), ("2", "4", "2", date(4)),
        ("2", "5", "2", date(5))]
    assert story.gaps() == []


def test_a_change_that_is_undone_loses_no_row_event(story):
    story.load(ORDERS)
    hold(story, "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (v)")
    story.day(6, NARROW)
    story.assert_history("id d v", (1, 1, 0, 1, 2), (1, 1, 1, 2, OPEN), (2, 1, 0, 1, 4),
                         (2, 1, 4, 4, 5), (2, 1, 5, 5, OPEN))


def test_kills_leave_the_old_chains_or_the_new(story):
    ziptail = story.ziptail
    story.load(ORDERS)
    for _ in range(12):
        story.sql("INSERT INTO t SELECT id + (SELECT MAX(id) FROM t), d, v FROM t")
    story.day(2, "UPDATE t SET d = 2 WHERE id % 2")
    story.publish()
    before = ziptail.run("export", "--format", "csv").stdout
    ziptail.config["export"]["every"] = "never"
    for writes, change in [(1, WIDEN), (3, NARROW)]:
        story.sql(change)
        begun = ziptail.log().count("whose key has changed")
        ziptail.start(wait=False)
        ziptail.wait_until(lambda: ziptail.log().count("whose key has changed") > begun)
        ziptail.kill_at_write(writes)
        assert ziptail.run("export", "--format", "csv").stdout == before
    story.publish()
    assert ziptail.run("export", "--format", "csv").stdout == before
    ziptail.run("verify")


# Against a model that has had the last key all along

KEYS = [["id"], ["id", "d"], ["d", "id"], ["s"], ["d", "s"]]
COLUMNS = ["id", "d", "s", "v", "gone"]


def random_write(rng):
    """Keeps `id` and `s` unique, so that history fits each of the keys."""
    number, text = rng.randrange(6), rng.choice("aéßñ€z") + rng.choice("xy")
    free = "NOT EXISTS (SELECT 1 FROM (SELECT * FROM t LIMIT 99) u WHERE {})".format
    where = f"WHERE id = {rng.randrange(6)}"
    return rng.choice([
        f"INSERT INTO t SELECT {number}, 0, '{text}', 0, 0 FROM DUAL WHERE "
        + free(f"id = {number} OR s = '{text}'"),
        f"UPDATE t SET id = {number} {where} AND " + free(f"id = {number}"),
        f"UPDATE t SET s = '{text}' {where} AND " + free(f"s = '{text}'"),
        f"UPDATE t SET d = {rng.randrange(3)} {where}", f"UPDATE t SET v = v + 1 {where}",
        f"UPDATE t SET gone = 1 - gone, d = {rng.randrange(2)} {where}", f"DELETE FROM t {where}"])


@pytest.mark.parametrize("server, seed", [
    (KINDS[seed % len(KINDS)], seed) for seed in range(int(os.environ.get("ZIPTAIL_SEEDS", 2)))],
    indirect=["server"])
def test_random_changes_of_key(ziptail, seed):
    rng = random.Random(seed)
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, d INT NOT NULL, s VARCHAR(20) NOT NULL,"
                " v INT, gone INT NOT NULL) CHARSET latin1;"
                "INSERT INTO t VALUES (0, 0, 'éx', 0, 0), (1, 1, 'ax', 0, 0), (2, 0, 'zy', 0, 0)")
    mapping = ziptail.map("t", first_load={"day": date(1)}, changes="t_changes",
                          ignore=rng.choice([[], ["d"], ["v"]]),
                          soft_delete={"column": "gone", "keep": rng.choice(["both", "deleted"])})
    ziptail.once()
    if seed % 2:
        ziptail.start()
    loaded, snapshots = ziptail.sql("SELECT * FROM t"), []
    key, now, length = ["id"], datetime(2024, 1, 2), 20
    for step in range(60):
        now += timedelta(hours=rng.choice([1, 1, 9]))
        if step % 6 == 5:
            key = rng.choice(KEYS)
            extra = rng.choice(["", "", f", COMMENT '{step}'", ", MODIFY v BIGINT"])
            if "s" in key and rng.random() < 0.5:
                length -= 1
                charset = rng.choice(["latin1", "utf8mb4"])
                extra += f", MODIFY s VARCHAR({length}) CHARSET {charset} NOT NULL"
            parts = ", ".join(key)
            ziptail.commit(f"ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY ({parts}){extra}",
                           at=now)
        else:
            ziptail.commit(*(random_write(rng) for _ in range(rng.randint(1, 4))), at=now)
            snapshots.append((now, ziptail.sql("SELECT * FROM t")))
        if step == 59 or rng.random() < 0.03:
            assert ziptail.running or "rescan" not in ziptail.once().stderr
            history = History(COLUMNS, key, loaded)
            for at, rows in snapshots:
                history.snapshot(at, rows)
            model = Model(history, mapping)
            ziptail.eventually(lambda: model.assert_published(ziptail))
    assert ziptail.status()["gaps"] == [] and "rescan" not in ziptail.log()
    ziptail.run("verify")
