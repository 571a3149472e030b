"""Scripts of `diff --format undo-sql`, run on real servers.

ZIPTAIL_SEEDS=10 runs that many random histories, and takes the tests of dialects to every server.
"""

import os
import random
from datetime import date

import pymysql
import pytest

from harness.product import CASES, retain_from
from harness.session import quote
from harness.undoing import (contents, differences, feed, last_transaction, run_undo,
                             transactions, undo_script)

SEEDS = int(os.environ.get("ZIPTAIL_SEEDS", 1))
DIALECTS = ["5.7", "8.0", "8.4", "mariadb"]


def on(*usual, sanitized=None):
    return pytest.mark.parametrize("server", [
        pytest.param(kind, marks=[pytest.mark.sanitize] if kind == sanitized else [])
        for kind in (DIALECTS if "ZIPTAIL_SEEDS" in os.environ else usual)], indirect=True)


def follow(ziptail, *tables, **settings):
    ziptail.config.pop("target", None)
    for table in tables:
        ziptail.map(table, target=quote(table), **settings)
    ziptail.once()


def undo(ziptail, *labels, session=0):
    """Runs it twice."""
    script = undo_script(ziptail, *labels)
    outcome = run_undo(ziptail, script, session)
    after = contents(ziptail)
    assert run_undo(ziptail, script, session + 1) == (0, 0, sum(outcome))
    assert contents(ziptail) == after
    return outcome


def assert_refused(ziptail, label, cause, *more):
    result = ziptail.run("diff", "--transaction", label, "--format", "undo-sql", *more, status=1)
    assert result.stdout == "" and cause in result.stderr


@on("8.4", "mariadb", sanitized="8.4")
def test_awkward_values_come_back_exactly(ziptail):
    """Each row gets its neighbour's values, or is deleted, or is inserted."""
    ziptail.server.run_script(CASES / "values.sql", ziptail.database)
    ziptail.sql("SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'")
    ziptail.sql("DROP TABLE v_json_empty")
    tables = ziptail.source.tables(ziptail.database)
    follow(ziptail, *tables)
    before = contents(ziptail)
    keys = {name: quote(next(iter(ziptail.source.columns(ziptail.database, name))))
            for name in tables}
    ziptail.commit(*(f"UPDATE {quote(name)} SET " + (
        "n = 1" if name.startswith("k_") else f"{key} = {key} - 1 ORDER BY {key}")
        for name, key in keys.items()))
    assert undo(ziptail, last_transaction(ziptail))[1:] == (0, 0)
    assert contents(ziptail) == before

    ziptail.commit(*(f"DELETE FROM {quote(name)}" for name in tables))
    empty = contents(ziptail)
    rows = sum(map(len, before.values()))
    assert undo(ziptail, last_transaction(ziptail), session=2) == (rows, 0, 0)
    assert contents(ziptail) == before

    # A label that the catalog hides has come back, which gives that table a new schema.
    del ziptail.config["tables"][tables.index("v_choice")]
    assert run_undo(ziptail, undo_script(ziptail, last_transaction(ziptail)), 3)[1:] == (0, 0)
    assert contents(ziptail) == {**empty, "v_choice": before["v_choice"]}


SHOP = """
    CREATE TABLE p (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE, note TEXT, gone INT DEFAULT 0,
      twice BIGINT AS (id * 2) VIRTUAL,
      seen TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6));
    CREATE TABLE c (id INT PRIMARY KEY, p INT, code VARCHAR(9), place INT, up INT, note TEXT,
      UNIQUE (p, place), FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE,
      FOREIGN KEY (up) REFERENCES c (id));
    INSERT INTO p (id, code) VALUES (0, 'a'), (1, 'b'), (2, 'c'), (4, NULL), (5, NULL), (7, NULL);
    INSERT INTO c (id, p, place) VALUES (1, 1, 0), (2, 1, 1), (3, 2, 0), (5, 4, 2), (-1, NULL, 0)"""
TEXTS = ["", "it's", "a\\", "\\'\"`", "表\\", "\r\n;\0", "A", "a ", "-- /*", None]


def random_write(rng):
    k, other = rng.randrange(8), rng.randrange(8)
    text, code = rng.choice(TEXTS), rng.choice([*"abcdeABC", None])
    return rng.choice([
        ("INSERT INTO p (id, code, note) VALUES (%s, %s, %s)", k, code, text),
        ("INSERT INTO c (id, p, place, note) VALUES (%s, %s, %s, %s)", k, other, k % 3, text),
        ("INSERT INTO c (id, p, up) VALUES (%s, %s, %s)", k + 8, other, k),
        ("UPDATE p SET note = %s WHERE id >= %s", text, k),
        ("UPDATE c SET note = %s WHERE id >= %s", text, k),
        ("UPDATE p SET code = %s WHERE id = %s", code, k),
        ("UPDATE p SET id = %s WHERE id = %s", other, k),
        ("UPDATE p SET id = id + 1 WHERE id >= %s ORDER BY id DESC", k),
        ("UPDATE p SET gone = 1 - gone WHERE id = %s", k),
        ("UPDATE c SET place = place + 1 WHERE id >= %s ORDER BY place DESC", k),
        ("UPDATE c SET p = %s, up = NULL WHERE id = %s", other, k),
        ("DELETE FROM p WHERE id = %s", k),
        ("DELETE FROM c WHERE id = %s", k + rng.choice([0, 8]))])


def random_transaction(ziptail, rng, writes):
    # `transactions` would not list one that writes to soft-deleted rows alone.
    ziptail.sql("BEGIN; UPDATE c SET place = place + 1 WHERE id = -1")
    for _ in range(writes):
        try:
            ziptail.sql(*random_write(rng))
        except pymysql.IntegrityError:
            pass
    ziptail.sql("COMMIT")


@pytest.mark.parametrize("seed", range(SEEDS))
@on("5.7")
def test_random_transactions(ziptail, seed):
    rng = random.Random(f"{seed} {ziptail.server.kind}")
    ziptail.sql(SHOP)
    follow(ziptail, "c")
    follow(ziptail, "p", soft_delete={"column": "gone"})
    for turn in range(4):
        random_transaction(ziptail, rng, 30)
        ziptail.once()
        known, before = len(transactions(ziptail)), contents(ziptail)
        for _ in range(rng.randint(1, 3)):
            random_transaction(ziptail, rng, 12)
        ziptail.once()
        labels = {row["transaction"] for row in transactions(ziptail)[known:]}
        if turn % 2 == 0:
            assert undo(ziptail, *labels, session=turn)[1:] == (0, 0)
            assert contents(ziptail) == before
            continue
        # After later edits, each value is one that the row had before or has now.
        written = contents(ziptail)
        random_transaction(ziptail, rng, 5)
        edited = contents(ziptail)
        undo(ziptail, *labels, session=turn)
        for table, rows in contents(ziptail).items():
            old, bad, late, now = ({row[0]: row for row in state} for state in (
                before[table], written[table], edited[table], rows))
            for key in {*old, *bad, *late, *now}:
                if key in late and late[key] != bad.get(key):
                    assert key in now and all(
                        value == late[key][i] for i, value in enumerate(now[key])
                        if key not in bad or late[key][i] != bad[key][i])
                assert key not in now or all(
                    value in [state[key][i] for state in (old, late) if key in state]
                    for i, value in enumerate(now[key]))
                assert key in late or key not in bad or key not in now
        assert ziptail.sql("SELECT id FROM c WHERE p NOT IN (SELECT id FROM p) AND p IS NOT NULL "
                           "OR up NOT IN (SELECT id FROM c)") == []
    ziptail.once()
    ziptail.run("verify")


@on("8.4")
def test_later_edits_and_alters_survive(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(9) CHARSET latin1, "
                "e ENUM('x', 'y'), old INT, d DECIMAL(6,3));"
                "INSERT INTO t SELECT n, n, 'é', 'x', 0, 1.236 FROM (SELECT 1 n UNION SELECT 2 "
                "UNION SELECT 3 UNION SELECT 4 UNION SELECT 5) ns")
    follow(ziptail, "t")
    ziptail.commit("UPDATE t SET a = 0, b = 'ü', e = 'y', old = 1, d = 9.999 WHERE id < 4",
                   "DELETE FROM t WHERE id > 3", "INSERT INTO t (id) VALUES (6), (7), (8)")
    label = last_transaction(ziptail)
    ziptail.sql("UPDATE t SET b = 'Ü' WHERE id = 2; DELETE FROM t WHERE id = 3;"
                "INSERT INTO t (id) VALUES (5); UPDATE t SET a = 7 WHERE id = 7;"
                "ALTER TABLE t CHANGE a `A b` VARCHAR(12), MODIFY b TEXT CHARSET utf8mb4, DROP old,"
                " MODIFY e ENUM('w', 'y', 'x') FIRST, ADD n INT NOT NULL DEFAULT 5, ADD m INT,"
                " MODIFY d DECIMAL(6,2);"
                "UPDATE t SET m = 1 WHERE id = 8")
    ziptail.once()
    assert undo(ziptail, label) == (3, 1, 4)
    assert ziptail.source.text("SELECT * FROM t ORDER BY id") == [
        ("x", "1", "1", "é", "1.24", "5", None), ("x", "2", "2", "Ü", "1.24", "5", None),
        ("x", "4", "4", "é", "1.24", "5", None), (None, "5", None, None, None, "5", None),
        (None, "7", "7", None, None, "5", None), (None, "8", None, None, None, "5", "1")]


def test_an_edit_between_two_transactions_survives(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 1, 1)")
    follow(ziptail, "t")
    ziptail.commit("UPDATE t SET a = 2, b = 2", "INSERT INTO t VALUES (2, 2, 2)")
    ziptail.sql("UPDATE t SET b = 3; UPDATE t SET a = 4, b = 4")
    ziptail.once()
    first, _, third = (row["transaction"] for row in transactions(ziptail))
    undo(ziptail, third, first)
    assert ziptail.sql("SELECT * FROM t") == [(1, 1, 3), (2, 2, 3)]


@on("5.7", "mariadb")
def test_swapped_and_shifted_unique_values(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, place INT UNIQUE, name VARCHAR(9) UNIQUE, "
                "secret TEXT); CREATE TABLE child (t INT, FOREIGN KEY (t) REFERENCES t (id) ON "
                "DELETE CASCADE); INSERT INTO t VALUES "
                + ", ".join(f"({n}, {n}, 'n{n}', 's{n}')" for n in range(1, 41))
                + "; INSERT INTO child SELECT id FROM t")
    follow(ziptail, "t", exclude=["secret"])
    before = contents(ziptail)
    shift = "UPDATE t SET place = place + 1 ORDER BY place DESC"
    ziptail.commit(shift, *(f"UPDATE t SET name = {name} WHERE id = {k}"
                            for k, name in [(1, "NULL"), (2, "'n1'"), (1, "'N2'")]))
    label = last_transaction(ziptail)
    assert "not stored are not undone: secret" in ziptail.run(
        "diff", "--transaction", label, "--format", "undo-sql").stderr
    assert undo(ziptail, label) == (40, 0, 0)
    assert contents(ziptail) == before

    ziptail.commit(shift)
    label = last_transaction(ziptail)
    ziptail.sql("INSERT INTO t (id, place) VALUES (99, 1)")
    blocked = contents(ziptail)
    assert undo(ziptail, label) == (0, 0, 40)
    assert contents(ziptail) == blocked


@on("8.4")
def test_no_cascade_and_no_orphan(ziptail):
    ziptail.sql("""
        CREATE TABLE top (id INT PRIMARY KEY);
        CREATE TABLE p (id INT PRIMARY KEY, top INT, `名` INT UNIQUE,
          FOREIGN KEY (top) REFERENCES top (id));
        CREATE TABLE c (id INT PRIMARY KEY, p INT,
          FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);
        CREATE TABLE `un``表` (p INT, `名` INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE,
          FOREIGN KEY (`名`) REFERENCES p (`名`) ON UPDATE CASCADE);
        INSERT INTO top VALUES (1), (2);
        INSERT INTO p VALUES (1, 1, NULL), (2, 2, NULL), (3, 2, NULL), (7, 2, 7), (8, 2, 8);
        INSERT INTO c VALUES (1, 1), (2, 2), (3, 3)""")
    follow(ziptail, "p", "c")
    ziptail.commit("DELETE FROM p WHERE id < 4", "INSERT INTO p (id) VALUES (4), (5), (6)",
                   "UPDATE p SET `名` = `名` * 10")
    label = last_transaction(ziptail)
    ziptail.sql("DELETE FROM top WHERE id = 1; INSERT INTO p (id) VALUES (3);"
                "INSERT INTO c VALUES (4, 4); INSERT INTO `un``表` VALUES (5, 70), (8, NULL)")
    assert undo(ziptail, label) == (5, 0, 6)
    assert ziptail.sql("SELECT * FROM p ORDER BY id") == [
        (2, 2, None), (3, None, None), (4, None, None), (5, None, None), (7, 2, 70), (8, 2, 8)]
    assert ziptail.sql("SELECT * FROM c ORDER BY id") == [(2, 2), (3, 3), (4, 4)]
    assert ziptail.sql("SELECT * FROM `un``表` ORDER BY p") == [(5, 70), (8, None)]


@pytest.mark.parametrize("server", ["5.7"], indirect=True)
def test_values_near_the_packet_limit_go_in_pieces(ziptail, set_global):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, x LONGTEXT CHARSET gbk, j JSON);"
                "INSERT INTO t VALUES (1, REPEAT(X'00FF', 1500000), REPEAT('表', 700001), "
                "JSON_ARRAY(REPEAT('\\\\', 700000), CURRENT_DATE))")
    follow(ziptail, "t")
    before = contents(ziptail)
    ziptail.sql("DELETE FROM t")
    script = undo_script(ziptail, last_transaction(ziptail))
    assert max(map(len, script.split(b";\n"))) < 1 << 20
    set_global(ziptail.server, max_allowed_packet=2 << 20)
    assert b"ERROR 1231" in feed(ziptail, script).stderr
    set_global(ziptail.server, max_allowed_packet=4 << 20)
    assert run_undo(ziptail, script) == (1, 0, 0)
    assert contents(ziptail) == before


@on("mariadb")
def test_a_client_that_goes_on_after_an_error_commits_nothing(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    follow(ziptail, "t")
    ziptail.sql("UPDATE t SET id = 2")
    script = undo_script(ziptail, last_transaction(ziptail))
    ziptail.sql("CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE '45000'")
    done = feed(ziptail, script + b"SELECT @@foreign_key_checks, @@autocommit, @@time_zone;",
                "--force", "--skip-column-names", "--init-command=SET time_zone = '+03:00'")
    assert done.stderr.count(b"ERROR") == 1 and done.stdout == b"1\t1\t+03:00\n"
    assert ziptail.sql("SELECT * FROM t") == [(2,)]


def test_refusals_for_what_is_not_stored_or_shown(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), phone INT, secret INT, "
                "gone INT); INSERT INTO t VALUES (1, 'long one', 1, 1, 0), (2, 'a', 2, 2, 0), "
                "(3, '', 3, 3, 1)")
    ziptail.set_mask_key(b"k" * 32)
    follow(ziptail, "t", mask=["phone"], exclude=["secret"], soft_delete={"column": "gone"})
    for statements, cause in [
            (["UPDATE t SET phone = 9 WHERE id = 1"], "masked column phone"),
            (["DELETE FROM t WHERE id = 2"], "not stored: secret"),
            (["UPDATE t SET gone = 0", "UPDATE t SET a = 'b' WHERE id = 3"], "soft-deleted row"),
            (["ALTER TABLE t ADD n INT DEFAULT 1"], "changed the table's definition")]:
        ziptail.commit(*statements)
        assert_refused(ziptail, last_transaction(ziptail), cause)
    ziptail.sql("UPDATE t SET a = 'c'")
    label = last_transaction(ziptail)
    result = ziptail.run("diff", "--transaction", label, "--format", "undo-sql")
    assert "stayed soft-deleted" in result.stderr
    for statement, cause in [("ALTER TABLE t MODIFY a VARCHAR(2)", "no longer fits the column a"),
                             ("DROP TABLE t", "dropped")]:
        ziptail.sql(statement)
        ziptail.once()
        assert_refused(ziptail, label, cause)


def test_a_soft_deleted_row_that_the_store_lacks_is_never_lost(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, gone INT); INSERT INTO t VALUES "
                "(0, 0, 0), (1, 1, 1), (2, 2, 1), (3, 3, 1), (4, 4, 1), (5, 5, 1), (6, 6, 0), "
                "(7, 7, 1)")
    follow(ziptail, "t", soft_delete={"column": "gone"})
    before = contents(ziptail)
    ziptail.commit("DELETE FROM t WHERE id > 5", "INSERT INTO t VALUES (8, 8, 1)",
                   "UPDATE t SET a = 0 WHERE id = 8")
    assert undo(ziptail, last_transaction(ziptail)) == (2, 0, 0)
    assert contents(ziptail) == {"t": before["t"][:-1]}

    for statements in [
            ["UPDATE t SET id = 11 WHERE id = 1", "INSERT INTO t VALUES (1, 0, 1)"],
            ["DELETE FROM t WHERE id = 2", "UPDATE t SET id = 2, gone = 1 WHERE id = 6"],
            ["UPDATE t SET id = 13 WHERE id = 3", "INSERT INTO t VALUES (3, 0, 0)",
             "DELETE FROM t WHERE id = 3"]]:
        # The live row gets the transaction listed.
        ziptail.commit(*statements, "UPDATE t SET a = a + 1 WHERE id = 0")
        assert_refused(ziptail, last_transaction(ziptail), "moved or replaced")
    ziptail.sql("UPDATE t SET gone = 0 WHERE id = 4; UPDATE t SET id = 14 WHERE id = 4")
    ziptail.once()
    first, second = (row["transaction"] for row in transactions(ziptail)[-2:])
    assert_refused(ziptail, first, "moved or replaced", "--transaction", second)

    ziptail.sql("SET binlog_format = STATEMENT; UPDATE t SET gone = 0 WHERE id = 5")
    assert_refused(ziptail, last_transaction(ziptail), "cannot tell whether it inserted")


def test_nothing_is_cut_to_fit_a_narrowed_column(ziptail):
    ziptail.sql("SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, e ENUM('x'), "
                "b VARBINARY(9)); INSERT INTO t VALUES (1, 'no', ''), (2, 'x', 'long one'), "
                "(127, 'x', 'a')")
    follow(ziptail, "t")
    ziptail.sql("INSERT INTO t VALUES (300, 'x', 'a'); DELETE FROM t WHERE id <> 127;"
                "ALTER TABLE t MODIFY id TINYINT")
    ziptail.sql("ALTER TABLE t MODIFY b VARBINARY(2)")
    ziptail.once()
    inserted = transactions(ziptail)[0]["transaction"]
    assert undo(ziptail, inserted) == (0, 0, 1)
    deleted = transactions(ziptail)[1]["transaction"]
    assert b"too long" in feed(ziptail, undo_script(ziptail, inserted, deleted)).stderr
    assert ziptail.sql("SELECT id FROM t") == [(127,)]


@on("5.7", "mariadb")
def test_an_invalid_enum_value_lets_no_other_be_cut(ziptail):
    ziptail.sql("SET sql_mode = ''; CREATE TABLE t (k ENUM('x'), id INT, e ENUM('x'), "
                "b VARBINARY(9), l MEDIUMBLOB, PRIMARY KEY (k, id));"
                "INSERT INTO t VALUES ('x', 1, 'no', 'long one', ''), "
                "('no', 2, 'x', 'long one', ''), ('x', 3, 'no', '', REPEAT('a', 99999)),"
                "('no', 4, 'no', 'a', 'a'), ('x', 5, 'x', 'a', 'a')")
    follow(ziptail, "t")
    before = contents(ziptail)["t"]
    for rows in ("id = 1", "id = 2", "id = 3", "id > 3"):
        ziptail.sql(f"UPDATE t SET e = NULL, b = NULL, l = NULL WHERE {rows}")
    ziptail.sql("ALTER TABLE t MODIFY b VARBINARY(2), MODIFY l BLOB")
    ziptail.once()
    *too_long, fitting = (row["transaction"] for row in transactions(ziptail)[:4])
    written = contents(ziptail)
    for label in too_long:
        assert b"ERROR 1406" in feed(ziptail, undo_script(ziptail, label), "--force").stderr
        assert contents(ziptail) == written
    assert undo(ziptail, fitting) == (2, 0, 0)
    assert [row[1] for row in contents(ziptail)["t"] if row in before] == [b"4", b"5"]


def test_values_that_the_server_would_round_or_pad_are_named(ziptail):
    altered = {"DECIMAL(6,3) 1.236": "DECIMAL(6,2)", "DECIMAL(6,3) 1.5": "INT",
               "DOUBLE 0.1": "FLOAT", "DATETIME(6) '2024-01-02 03:04:05.6'": "DATETIME",
               "DATETIME '2024-01-02 03:04:05'": "DATE", "TIME(3) '03:04:05.6'": "TIME",
               "VARCHAR(9) 'a '": "CHAR(9)", "VARBINARY(9) 'a'": "BINARY(9)",
               "VARCHAR(9) '007'": "INT"}
    kept = {"DECIMAL(6,3) 1.23": "DECIMAL(6,2)", "INT 1": "BIGINT", "FLOAT 0.5": "DOUBLE",
            "TIME '03:04:05'": "TIME(3)", "VARCHAR(9) 'a'": "CHAR(9)", "TEXT 'a '": "VARCHAR(9)",
            "BINARY(2) 'a'": "BLOB", "ENUM('x') 'x'": "ENUM('w','x')"}
    columns = [(f"c{i}", *old.split(" ", 1), new)
               for i, (old, new) in enumerate({**altered, **kept}.items())]
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, "
                + ", ".join(f"{name} {old} DEFAULT NULL" for name, old, _, _ in columns)
                + f"); INSERT INTO t VALUES (1, {', '.join(column[2] for column in columns)})")
    follow(ziptail, "t")
    ziptail.sql("DELETE FROM t; ALTER TABLE t "
                + ", ".join(f"MODIFY {name} {new}" for name, _, _, new in columns))
    result = ziptail.run("diff", "--transaction", last_transaction(ziptail), "--format", "undo-sql")
    warning = f"rounded or padded, in: {', '.join(f'c{i}' for i in range(len(altered)))}\n"
    assert warning in result.stderr and warning in result.stdout
    assert run_undo(ziptail, result.stdout_bytes) == (1, 0, 0)


def test_an_id_that_recurs_after_a_reset_means_its_last_use(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("mariadb"))
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    follow(ziptail, "t")
    ziptail.sql("SET gtid_seq_no = 500; INSERT INTO t VALUES (1)")
    label = last_transaction(ziptail)
    ziptail.sql("RESET MASTER; DO SLEEP(1); CREATE TABLE u (id INT)")
    ziptail.once("--resync")
    ziptail.sql("DO SLEEP(1); SET gtid_seq_no = 500; INSERT INTO t VALUES (2)")
    assert last_transaction(ziptail) == label
    assert "more than once" in ziptail.run("diff", "--transaction", label).stderr
    assert undo(ziptail, label) == (1, 0, 0)
    assert ziptail.sql("SELECT id FROM t") == [(1,)]


def test_refusals_for_erased_and_pruned_history(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); CREATE TABLE u LIKE t;"
                "INSERT INTO t VALUES (1, 1, 1), (2, 2, 2); INSERT INTO u SELECT * FROM t")
    follow(ziptail, "t", "u", first_load={"day": "2024-01-01"})
    ziptail.commit("UPDATE t SET a = 0", at="2024-01-02")
    ziptail.commit("UPDATE u SET b = 0", at="2024-01-03")
    ziptail.once()
    of_t, of_u = (row["transaction"] for row in transactions(ziptail))
    ziptail.run("erase", "--table", "t", "1", "--yes")
    assert_refused(ziptail, of_t, "erased")
    assert "erased" in ziptail.run("diff", "--transaction", of_u, "--format", "undo-sql").stderr

    mapping = ziptail.config["tables"][1]
    mapping["exclude"] = ["b"]
    ziptail.once()
    ziptail.run("erase", "--table", "u", "--column", "b", "--yes")
    assert_refused(ziptail, of_u, "erased")

    mapping["retain"] = retain_from(date(2024, 2, 1))
    ziptail.run("prune", "--yes")
    assert_refused(ziptail, of_u, "retained from 2024-02-01", "--table", "u")
    assert "2024-02-01" in ziptail.run("transactions", "--since", "2024-01-31", status=1).stderr
    assert transactions(ziptail, "--table", "u", "--until", "2024-01-31") == []


def test_half_of_a_changed_key_is_not_undone_after_an_erasure(ziptail):
    """What is left of the change looks like an insert, whose undo would delete the row."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    follow(ziptail, "t")
    ziptail.sql("UPDATE t SET id = 2")
    label = last_transaction(ziptail)
    ziptail.run("erase", "1", "--yes")
    assert [row["change_type"] for row in differences(ziptail, "--transaction", label)] == [
        "insert"]
    assert_refused(ziptail, label, "erased")


def test_a_gap_is_refused(ziptail):
    ziptail.sql("CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE middle (id INT PRIMARY KEY, "
                "FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE);"
                "CREATE TABLE c (id INT PRIMARY KEY, "
                "FOREIGN KEY (id) REFERENCES middle (id) ON DELETE CASCADE);"
                "INSERT INTO p VALUES (1); INSERT INTO middle VALUES (1); INSERT INTO c VALUES (1)")
    follow(ziptail, "p", "c")
    ziptail.sql("DELETE FROM p")
    ziptail.once()
    label, = {row["transaction"] for row in transactions(ziptail, "--table", "p")}
    assert_refused(ziptail, label, "has a gap")


def test_shards_are_undone_each_in_its_own_table(ziptail):
    ziptail.sql("CREATE TABLE s_1 (id INT PRIMARY KEY, a INT); CREATE TABLE s_2 LIKE s_1;"
                "INSERT INTO s_1 VALUES (1, 1), (2, 2)")
    ziptail.config["tables"] = [{"source": f"{ziptail.database}.s_*", "merge": True,
                                 "target": "merged", "shard_column": "shard"}]
    follow(ziptail)
    before = contents(ziptail)
    ziptail.commit("INSERT INTO s_2 VALUES (1, 1)", "DELETE FROM s_1 WHERE id = 1")
    label = last_transaction(ziptail)
    assert [row["table"][-3:] for row in transactions(ziptail)] == ["s_1", "s_2"]
    assert undo(ziptail, label) == (2, 0, 0)
    assert contents(ziptail) == before
