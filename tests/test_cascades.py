"""Rows that foreign keys change, for which the log has no event.

ZIPTAIL_SEEDS=40 runs that many seeds, and ZIPTAIL_CASCADE_ROWS=1000000 sets the size of the large
cascade; add -s to see its peak memory.
"""

import os
import random

import pymysql
import pytest

from harness.process import TIMEOUT
from harness.sample import (NOW, OPEN, assert_open_rows_equal_source, create_t, fill_t, gaps,
                            map_table, on, operations, versions)
from harness.server import KINDS
from harness.story import Story, date
from test_transactions import MEMORY_LIMIT, peak_memory

SEEDS = range(int(os.environ.get("ZIPTAIL_SEEDS", len(KINDS))))
ROWS = int(os.environ.get("ZIPTAIL_CASCADE_ROWS", 20_000))
PARENT = "CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3), (4);"
KEY = "FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE"
CHILD = (f"CREATE TABLE t (id INT PRIMARY KEY, a INT, {KEY});"
         "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);")
DAY_BY_DAY = [(1, 1, 1, 2), (2, 2, 1, 3), (3, 3, 1, 4)]


def load(ziptail, statements=PARENT + CHILD, tables=("t",)):
    ziptail.sql(statements)
    for table in tables:
        map_table(ziptail, table)
    ziptail.once()


def catch_up(ziptail):
    assert "rescan" not in ziptail.once().stderr
    assert gaps(ziptail) == []


@pytest.mark.quick
def test_children_close_on_the_days_of_their_parents(ziptail):
    load(ziptail)
    for key in 1, 2, 3:
        ziptail.commit(f"DELETE FROM p WHERE id = {key}", at=on(key + 1))
    catch_up(ziptail)
    assert versions(ziptail) == DAY_BY_DAY
    assert operations(ziptail, 2) == ["insert by load", "delete by cascade"]


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_a_parent_is_followed_through_its_ddl(ziptail):
    load(ziptail)
    ziptail.commit("DELETE FROM p WHERE id = 1", at=on(2))
    ziptail.commit("ALTER TABLE p ADD first INT DEFAULT 3 FIRST", at=on(2))
    ziptail.commit("DELETE FROM p WHERE id = 2", at=on(3))
    ziptail.commit("ALTER TABLE p CHANGE id code INT NOT NULL, ALGORITHM = INPLACE", at=on(3))
    ziptail.commit("RENAME TABLE p TO q", at=on(3))
    ziptail.commit("CREATE TABLE p (id INT PRIMARY KEY)", at=on(3))
    ziptail.commit("INSERT INTO p VALUES (3)", "DELETE FROM p", at=on(3))
    ziptail.commit("DELETE FROM q WHERE code = 3", at=on(4))
    catch_up(ziptail)
    assert versions(ziptail) == DAY_BY_DAY


def test_a_foreign_key_acts_only_while_it_is_there(ziptail):
    load(ziptail, PARENT + "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    ziptail.commit("ALTER TABLE t ADD a INT DEFAULT 1", at=on(1))
    ziptail.commit("DELETE FROM p WHERE id = 1", "INSERT INTO p VALUES (1)",
                   "UPDATE t SET a = 2 WHERE id = 2", at=on(1))
    ziptail.commit(f"ALTER TABLE t ADD CONSTRAINT k {KEY}", at=on(2))
    ziptail.commit("UPDATE p SET id = 9 WHERE id = 1", at=on(3))
    ziptail.commit("ALTER TABLE t DROP FOREIGN KEY k", at=on(4))
    ziptail.commit("DELETE FROM p", at=on(5))
    catch_up(ziptail)
    assert versions(ziptail) == [(1, 1, 1, 3), (1, 9, 3, OPEN), (2, 2, 1, OPEN)]


def test_children_are_found_after_a_refile_and_a_prune(ziptail):
    ziptail.sql(PARENT + CHILD + "ALTER TABLE t ADD n INT NOT NULL DEFAULT 7")
    mapping = map_table(ziptail)
    ziptail.once()
    ziptail.commit("DELETE FROM p WHERE id = 1", at=on(2))
    ziptail.commit("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)", at=on(2))
    ziptail.commit("DELETE FROM p WHERE id = 2", "INSERT INTO t VALUES (4, 4, 7)", at=on(3))
    catch_up(ziptail)
    assert versions(ziptail) == [*DAY_BY_DAY[:2], (3, 3, 1, OPEN), (4, 4, 3, OPEN)]

    ziptail.commit("UPDATE t SET a = 4 WHERE id = 3", at=on(4))
    mapping["retain"] = "30d"
    ziptail.once()
    ziptail.run("prune", "--yes")
    ziptail.sql("DELETE FROM p WHERE id = 4")
    catch_up(ziptail)
    assert versions(ziptail) == [(3, 4, 4, NOW), (4, 4, 3, NOW)]


def test_a_new_parent_that_was_altered_before_ziptail_saw_it_leaves_a_gap(ziptail):
    load(ziptail, "CREATE TABLE p (id INT PRIMARY KEY, n INT); INSERT INTO p VALUES (1, 2), (2, 1);"
                  "CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    ziptail.commit(f"ALTER TABLE t ADD {KEY}", at=on(2))
    ziptail.commit("DELETE FROM p WHERE id = 1", at=on(3))
    ziptail.commit("ALTER TABLE p MODIFY n INT FIRST", at=on(4))
    ziptail.once()
    assert_open_rows_equal_source(ziptail)
    assert [gap["from"][:10] for gap in ziptail.status()["gaps"]] == [date(2)]


def test_a_foreign_key_that_was_not_logged_is_found(ziptail):
    load(ziptail, PARENT + CHILD.replace(f", {KEY}", ""))
    ziptail.sql(f"SET sql_log_bin = 0; ALTER TABLE t ADD {KEY}; SET sql_log_bin = 1;"
                "DELETE FROM p WHERE id = 1")
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, NOW), (2, 2, 1, OPEN), (3, 3, 1, OPEN)]
    assert gaps(ziptail) == ["changes that foreign keys cascaded"]


def test_a_prepared_cascade_waits_for_its_verdict(ziptail, server):
    load(ziptail)
    with server.session(ziptail.database) as session:
        for xid, verdict in ("a", "ROLLBACK"), ("b", "COMMIT"):
            session.sql(f"XA START '{xid}'; UPDATE t SET a = 1 WHERE id = 2; UPDATE t SET a = 2"
                        f" WHERE id = 1; DELETE FROM p WHERE id = 1; XA END '{xid}';"
                        f"XA PREPARE '{xid}'")
            catch_up(ziptail)
            assert versions(ziptail) == [(key, key, 1, OPEN) for key in (1, 2, 3)]
            session.commit(f"XA {verdict} '{xid}'", at=on(3))
    catch_up(ziptail)
    assert versions(ziptail) == [(1, 1, 1, 3), (1, 2, 3, OPEN), (2, 2, 1, 3), (3, 3, 1, OPEN)]
    assert operations(ziptail, 2) == ["insert by load", "delete by cascade"]


def test_a_scan_that_saw_later_cascades_ends_in_the_right_rows(ziptail, server):
    ziptail.sql(PARENT + CHILD)
    map_table(ziptail)
    with server.session(ziptail.database) as session:
        # The load reads the definition, which this lock allows, and then waits to read rows.
        session.sql("LOCK TABLES t WRITE, p WRITE")
        ziptail.start_once_until_locked()
        session.sql("DELETE FROM p WHERE id = 4; UPDATE p SET id = 4 WHERE id = 1")
    ziptail.wait_for_exit()
    ziptail.once()
    assert_open_rows_equal_source(ziptail)


def test_what_cannot_be_worked_out_is_rescanned_and_check_says_why(ziptail):
    def child(name, parent, extra="", on_delete="CASCADE"):
        return (f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT{extra}, FOREIGN KEY (a) REFERENCES"
                f" {parent} (id) ON DELETE {on_delete}); INSERT INTO {name} (id, a) VALUES (1, 1);")

    ziptail.sql(PARENT + child("middle", "p") + child("far", "middle") + child("hidden", "p")
                + child("soft", "p", ", gone INT") + child("below", "soft")
                + child("computed", "p", ", twice INT AS (a * 2)", "SET NULL") + """
        CREATE TABLE word (id VARCHAR(9) PRIMARY KEY); INSERT INTO word VALUES ('a');
        CREATE TABLE text (id INT PRIMARY KEY, a VARCHAR(9),
                           FOREIGN KEY (a) REFERENCES word (id) ON DELETE CASCADE);
        INSERT INTO text VALUES (1, 'A')""")
    reasons = {"far": "middle, which is not mapped", "below": "soft, which has soft_delete",
               "hidden": "its column a is not stored", "computed": "generated column twice",
               "text": "only the server can match its column a"}
    mappings = {table: map_table(ziptail, table) for table in [*reasons, "soft"]}
    mappings["hidden"]["exclude"] = ["a"]
    mappings["soft"]["soft_delete"] = {"column": "gone"}
    checked = ziptail.run("check")
    printed = checked.stdout + checked.stderr
    warnings = [line for line in printed.splitlines() if "rescans" in line]
    assert len(warnings) == len(reasons)
    for warning, (table, reason) in zip(warnings, reasons.items()):
        assert f".{table}: " in warning and reason in warning

    ziptail.once()
    ziptail.commit("DELETE FROM p WHERE id = 1", "DELETE FROM word", at=on(2))
    ziptail.once()
    for table in reasons:
        assert operations(ziptail, 1, table)[-1].endswith("by rescan"), table
    assert versions(ziptail, "soft") == [(1, 1, 1, 2)]
    assert len(gaps(ziptail)) == len(reasons)


FAR_CHILD = (PARENT + CHILD.replace(" t ", " m ")
             + CHILD.replace("p (id)", "m (id)").replace("DELETE CASCADE", "DELETE {}"))


@pytest.mark.parametrize("on_delete, cover", [
    ("CASCADE", "INSERT INTO t VALUES (1, 2)"), ("SET NULL", "UPDATE t SET a = 2 WHERE id = 1"),
    ("CASCADE", "TRUNCATE t")])
def test_a_cascade_that_no_rescan_can_find_any_more_leaves_a_gap(ziptail, on_delete, cover):
    load(ziptail, FAR_CHILD.format(on_delete))
    ziptail.commit("DELETE FROM p WHERE id = 4", "INSERT INTO t VALUES (4, 2)",
                   "UPDATE t SET a = 3 WHERE id = 4", "UPDATE t SET id = 5 WHERE id = 3", at=on(2))
    ziptail.once()
    assert gaps(ziptail) == []
    ziptail.commit("DELETE FROM p WHERE id = 1", at=on(3))
    ziptail.commit(cover, at=on(4))
    ziptail.once()
    assert_open_rows_equal_source(ziptail)
    assert [gap["from"][:10] for gap in ziptail.status()["gaps"]] == [date(3)]


@pytest.mark.parametrize("on_delete", ["CASCADE", "SET NULL"])
def test_a_row_that_only_a_late_rescan_could_add_leaves_a_gap(ziptail, on_delete):
    load(ziptail, PARENT + CHILD.replace("DELETE CASCADE", f"DELETE {on_delete}"))
    ziptail.sql("SET binlog_format = STATEMENT")
    ziptail.commit("INSERT INTO t VALUES (4, 4)", at=on(2))
    ziptail.sql("SET binlog_format = ROW")
    ziptail.commit("DELETE FROM p WHERE id = 4", at=on(4))
    ziptail.once()
    assert_open_rows_equal_source(ziptail)
    assert [(gap["from"][:10], gap["to"][:10]) for gap in ziptail.status()["gaps"]] == [
        (date(2), date(4))]


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_a_versioned_parent_whose_deletes_are_logged_as_updates(ziptail):
    load(ziptail, PARENT.replace("KEY)", "KEY) WITH SYSTEM VERSIONING")
         + CHILD.replace(" ON UPDATE CASCADE", ""))
    ziptail.sql("DELETE FROM p WHERE id = 1")
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, NOW), (2, 2, 1, OPEN), (3, 3, 1, OPEN)]


def test_statements_that_write_the_parent_and_the_child_at_once(ziptail):
    load(ziptail)
    ziptail.commit("DELETE p, t FROM p JOIN t ON t.id = 2 WHERE p.id = 1", at=on(2))
    ziptail.commit("INSERT INTO p VALUES (3) ON DUPLICATE KEY UPDATE id = 7",
                   "INSERT INTO t VALUES (5, 4), (6, 2)", at=on(3))
    ziptail.commit("UPDATE p, t SET p.id = 8, t.id = 9 WHERE p.id = 4 AND t.id = 6", at=on(4))
    ziptail.commit("REPLACE INTO p VALUES (7)", "UPDATE IGNORE p SET id = 2", at=on(5))
    catch_up(ziptail)
    assert versions(ziptail) == [(1, 1, 1, 2), (2, 2, 1, 2), (3, 3, 1, 3), (3, 7, 3, 5),
                                 (5, 4, 3, 4), (5, 8, 4, OPEN), (6, 2, 3, 4), (9, 2, 4, OPEN)]


def test_imported_children_are_found(ziptail):
    ziptail.sql(PARENT + CHILD + "CREATE TABLE old SELECT *, DATE'2024-01-01' start_date,"
                " DATE'9999-12-31' end_date FROM t")
    ziptail.map("t", layout="single")
    ziptail.run("import", "--from", f"{ziptail.database}.old")
    ziptail.once()
    ziptail.sql("DELETE FROM p WHERE id = 1")
    assert "rescan" not in ziptail.once().stderr
    assert operations(ziptail, 1) == ["insert by import", "delete by cascade"]


def test_children_are_found_after_an_erasure(ziptail):
    load(ziptail)
    ziptail.commit("DELETE FROM p WHERE id = 1", "UPDATE t SET a = 4 WHERE id = 2", at=on(2))
    catch_up(ziptail)
    ziptail.run("erase", "--table", "t", "2", "--yes")
    ziptail.sql("UPDATE p SET id = 9 WHERE id = 4; DELETE FROM p WHERE id = 3")
    catch_up(ziptail)
    assert operations(ziptail, 2)[-1] == "update by cascade"
    assert_open_rows_equal_source(ziptail)


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_a_row_that_one_delete_both_sets_and_deletes_is_as_the_server_leaves_it(ziptail, server):
    load(ziptail, """
        CREATE TABLE p (id INT PRIMARY KEY, code INT UNIQUE);
        CREATE TABLE m (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE);
        CREATE TABLE t (id INT PRIMARY KEY, a INT, code INT,
                        FOREIGN KEY (a) REFERENCES m (id) ON DELETE SET NULL,
                        FOREIGN KEY (code) REFERENCES p (code) ON DELETE CASCADE);
        INSERT INTO p VALUES (2, 4); INSERT INTO m VALUES (2); INSERT INTO t VALUES (1, 2, 4)""",
         ["m", "t"])
    ziptail.commit("DELETE FROM p", at=on(2))
    assert ("rescan" in ziptail.once().stderr) == (server.kind == "5.7")
    assert_open_rows_equal_source(ziptail)


def test_a_large_cascade_stays_in_bounded_memory(ziptail):
    patience = TIMEOUT * max(1, ROWS / 200_000)
    create_t(ziptail)
    fill_t(ziptail, ROWS)
    ziptail.sql(f"{PARENT} UPDATE t SET a = 1 WHERE id > 2; ALTER TABLE t ADD {KEY}")
    map_table(ziptail)
    del ziptail.config["target"]
    ziptail.run("run", "--once", timeout=patience)
    ziptail.commit("UPDATE p SET id = 9 WHERE id = 1", "DELETE FROM p WHERE id = 9", at=on(2))
    ziptail.start()
    ziptail.wait_until(lambda: "caught up" in ziptail.log(), "the cascade", patience)
    peak = peak_memory(ziptail)
    print(f"peak memory for {ROWS} children: {peak / 1e6:.0f} MB")
    ziptail.stop()
    assert peak < MEMORY_LIMIT and "rescan" not in ziptail.log()
    assert operations(ziptail, ROWS) == ["insert by load", "delete by cascade"]
    assert ziptail.run("as-of", date(2), "--format", "csv").stdout.count("\n") == 2


@pytest.mark.parametrize("is_xa", [False, True][:1 + (len(SEEDS) > len(KINDS))])
def test_a_large_child_is_indexed_by_a_worker_and_loses_nothing(ziptail, is_xa):
    ziptail.sql(PARENT + CHILD.replace(" t ", " m ") + CHILD.replace(" t ", " sibling ")
                + "CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT); INSERT t (id) VALUE (1)")
    fill_t(ziptail, 100_001)
    ziptail.sql("SET foreign_key_checks = 0; UPDATE t SET a = 1 WHERE id = 7;"
                f"ALTER TABLE t ADD {KEY.replace('p (', 'm (')}; SET foreign_key_checks = 1")
    for table in "m", "t", "sibling", "p":
        map_table(ziptail, table)
    del ziptail.config["target"]
    ziptail.once()
    steps = ["UPDATE sibling SET a = 4 WHERE id = 3", "UPDATE t SET a = 1 WHERE id = 8",
             "DELETE FROM p WHERE id = 1"]
    if is_xa:
        ziptail.sql(";".join(["XA START 'x'", *steps, "XA END 'x'", "XA PREPARE 'x'"]))
    ziptail.commit(*["XA COMMIT 'x'"] if is_xa else steps, at=on(2))
    ziptail.commit("DELETE FROM p WHERE id = 2", at=on(3))
    log = ziptail.once().stderr
    assert log.count(".m and others are left behind") == 1 and "rescan" not in log
    for table, key in ("t", 2), ("t", 7), ("t", 8), ("m", 1), ("sibling", 1), ("sibling", 2):
        assert operations(ziptail, key, table)[1:] == ["delete by cascade"]
    assert operations(ziptail, 3, "sibling")[1:] == ["update by binlog"]
    assert operations(ziptail, 1, "p")[1:] == ["delete by binlog"]
    ziptail.sql("DELETE FROM p")
    assert "left behind" not in ziptail.once().stderr
    assert operations(ziptail, 3)[1:] == ["delete by cascade"]


class Shop:
    """`p` is not mapped. `m` is a middle table whose key holds its parent's, `g` hangs from both,
    and `s` is a tree. Text has trailing spaces here and there, which its collation ignores."""

    TABLES = {"m": "p, n", "g": "id, p, n, code", "s": "id, up, g"}
    CODE = "VARCHAR(9) CHARSET utf8mb4 COLLATE utf8mb4_bin"

    def __init__(self, chance):
        self.chance = chance

    def create(self, mixes_deletes):
        def pick():
            return self.chance.choice(["CASCADE", "SET NULL"])

        def rules(on_delete):
            return f"ON DELETE {pick() if mixes_deletes else on_delete} ON UPDATE {pick()}"

        both = pick()
        return f"""
            CREATE TABLE p (note TEXT, id INT PRIMARY KEY, code {self.CODE} UNIQUE);
            CREATE TABLE m (p INT, n INT, PRIMARY KEY (p, n),
                FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE);
            CREATE TABLE g (id INT PRIMARY KEY, p INT, n INT, code {self.CODE},
                FOREIGN KEY (p, n) REFERENCES m (p, n) {rules(both)},
                FOREIGN KEY (code) REFERENCES p (code) {rules(both)});
            CREATE TABLE s (id INT PRIMARY KEY, up INT, g INT,
                FOREIGN KEY (up) REFERENCES s (id) {rules('CASCADE')},
                FOREIGN KEY (g) REFERENCES g (id) ON DELETE CASCADE ON UPDATE SET NULL)"""

    def insert(self):
        a, b, c = (self.chance.randrange(size) for size in (6, 20, 99))
        return self.chance.choice([
            f"INSERT INTO p VALUES ('', {a}, 'c{b}')",
            f"INSERT INTO m SELECT id, {a} FROM p ORDER BY RAND({c}) LIMIT 2",
            f"INSERT INTO g SELECT {b}, p, n, CONCAT(code, SPACE({c % 2})) FROM m, p"
            f" ORDER BY RAND({c}) LIMIT 1",
            f"INSERT INTO s SELECT {b}, s.id, g.id FROM g LEFT JOIN s ON TRUE"
            f" ORDER BY RAND({c}) LIMIT 1"])

    def change(self):
        a, b, c = (self.chance.randrange(size) for size in (6, 6, 20))
        return self.chance.choice([
            f"DELETE FROM p WHERE id = {a}", f"REPLACE INTO p VALUES ('', {a}, NULL)",
            f"UPDATE p SET id = {a} WHERE id = {b}", "UPDATE p SET id = id - 1 ORDER BY id",
            f"UPDATE p SET code = NULLIF('c{c}', 'c0') WHERE id = {a}",
            f"UPDATE p SET note = '{c}'", f"DELETE FROM m WHERE n = {a}",
            f"UPDATE m SET n = {a} WHERE n = {b}", f"UPDATE g SET id = id + 20 WHERE id = {c}",
            f"DELETE FROM g WHERE id = {c}", f"DELETE FROM s WHERE id % 6 = {a}",
            f"UPDATE s SET up = {c} WHERE id % 6 = {a}"])

    def transaction(self, session):
        chance = self.chance
        is_xa = chance.random() < 0.25
        steps = [self.insert() if chance.random() < 0.8 else self.change() for _ in range(15)]
        if chance.random() < 0.3:
            steps[5:5] = ["SAVEPOINT a", "DELETE FROM p", "ROLLBACK TO a"]
        session.sql("XA START 'x'" if is_xa else "BEGIN")
        for step in steps:
            try:
                session.sql(step)
            except (pymysql.IntegrityError, pymysql.OperationalError) as error:
                assert error.args[0] in (1062, 1451, 1452, 1761, 1762), error
        if is_xa:
            session.sql("XA END 'x'; XA PREPARE 'x'")
        return f"XA {chance.choice(['COMMIT', 'COMMIT', 'ROLLBACK'])} 'x'" if is_xa else "COMMIT"


@pytest.mark.parametrize("server, seed", [(KINDS[seed % len(KINDS)], seed) for seed in SEEDS],
                         indirect=["server"])
def test_each_day_of_random_cascades_is_as_the_source_had_it(ziptail, server, seed):
    shop = Shop(random.Random(seed))
    story = Story(ziptail, follows=seed % 3 == 2)
    ziptail.sql(shop.create(mixes_deletes=server.kind != "5.7"))
    for table in shop.TABLES:
        map_table(ziptail, table)
    story.begin()
    days = {}
    for day in range(2, 22):
        for _ in range(2):
            ziptail.commit(shop.transaction(ziptail.source), at=on(day))
        for table, columns in shop.TABLES.items():
            days[day, table] = ziptail.sql(f"SELECT {columns} FROM {table} ORDER BY {columns}")
        if day == 12:
            story.publish()
    story.publish()
    story.assert_no_rescan()
    assert story.gaps() == []
    for (day, table), rows in days.items():
        columns = shop.TABLES[table]
        assert ziptail.target.sql(
            f"SELECT {columns} FROM dim_{table}_zip WHERE start_date <= %s AND %s < end_date"
            f" ORDER BY {columns}", date(day), date(day)) == rows, (day, table)
