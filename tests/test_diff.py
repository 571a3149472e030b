"""`transactions` and `diff`, against snapshots of the source."""

import random

import pytest

from harness.undoing import differences, transactions


def snapshot(ziptail, table):
    return {k: {"id": k, "a": a, "gone": 0}
            for k, a in ziptail.sql(f"SELECT id, a FROM {table} WHERE gone = 0")}


def expected(ziptail, before, after):
    return [{"table": f"{ziptail.database}.{table}", "key": {"id": k},
             "change_type": ("insert" if k not in old else "update" if k in new else "delete"),
             "before": old.get(k), "after": new.get(k)}
            for table, old, new in zip("tu", before, after)
            for k in sorted({*old, *new}) if old.get(k) != new.get(k)]


@pytest.mark.sanitize
@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_net_changes_are_those_between_snapshots(ziptail):
    rng = random.Random(1)
    for table in "tu":
        ziptail.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, a INT, gone INT DEFAULT 0);"
                    f"INSERT INTO {table} VALUES (1, 1, 0), (2, 2, 0), (3, 3, 1)")
        ziptail.map(table, soft_delete={"column": "gone"}, first_load={"day": "2024-01-01"})
    ziptail.map("t", target="again", soft_delete={"column": "gone"},
                first_load={"day": "2024-01-01"})
    del ziptail.config["target"]
    ziptail.once()
    states = [[snapshot(ziptail, table) for table in "tu"]]
    for day in range(2, 16):
        ziptail.commit(*(rng.choice([
            "INSERT IGNORE INTO {t} VALUES ({k}, {a}, 0)", "UPDATE {t} SET a = {a} WHERE id >= {k}",
            "DELETE FROM {t} WHERE id = {k}", "UPDATE {t} SET gone = 1 - gone WHERE id = {k}",
            "UPDATE IGNORE {t} SET id = id + 1 WHERE id = {k}",
        ]).format(t=rng.choice("tu"), k=rng.randrange(6), a=rng.randrange(3)) for _ in range(5)),
            at=f"2024-01-{day:02} 00:00:00")
        states.append([snapshot(ziptail, table) for table in "tu"])
        if day % 5 == 0:
            ziptail.once()

    listed = transactions(ziptail)
    assert [row["time"] for row in listed] == sorted(row["time"] for row in listed)
    for day, before, after in zip(range(2, 16), states, states[1:]):
        want = expected(ziptail, before, after)
        rows = [row for row in listed if row["time"].startswith(f"2024-01-{day:02} 00:00:00")]
        assert {row["table"]: [row["inserts"], row["updates"], row["deletes"]] for row in rows} == {
            table: [sum((each["table"], each["change_type"]) == (table, kind) for each in want)
                    for kind in ("insert", "update", "delete")]
            for table in {each["table"] for each in want}}
        if rows:
            assert differences(ziptail, "--transaction", rows[0]["transaction"].upper()) == want

    want = expected(ziptail, states[2], states[8])
    assert differences(ziptail, "--from", "2024-01-04", "--to", "2024-01-09") == want
    inside = transactions(ziptail, "--since", "2024-01-04", "--until", "2024-01-09 00:00:00")
    assert inside == [row for row in listed if "2024-01-04" < row["time"] < "2024-01-10"]
    assert differences(ziptail, "--transaction", *(row["transaction"] for row in inside)) == want
    large = transactions(ziptail, "--min-rows", "2", "--table", "u")
    assert large and large == [row for row in listed if row["table"].endswith(".u")
                               and row["inserts"] + row["updates"] + row["deletes"] >= 2]


def test_masks_later_names_and_a_later_key(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), phone TEXT, k INT NOT NULL);"
                "INSERT INTO t VALUES (1, 'it''s', '138', 7), (2, '', NULL, 8)")
    ziptail.set_mask_key(b"k" * 32)
    ziptail.map("t", mask=["phone"])
    ziptail.once()
    ziptail.sql("UPDATE t SET a = NULL, phone = '139' WHERE id = 1; UPDATE t SET a = 'x'")
    ziptail.sql("ALTER TABLE t CHANGE a b VARCHAR(20), DROP PRIMARY KEY, ADD PRIMARY KEY (id, k)")
    ziptail.once()
    first, _ = transactions(ziptail)
    change, = differences(ziptail, "--transaction", first["transaction"])
    assert (change["key"], change["before"]["b"], change["after"]["b"]) == (
        {"id": 1, "k": 7}, "it's", None)
    assert (change["after"]["phone"],) in ziptail.rows("dim_t_zip", "phone")
    shown = ziptail.run("diff", "--transaction", first["transaction"]).stdout
    assert "b: 'it's', phone: '" in shown and "'138'" not in shown and "b: NULL" in shown


def test_a_table_that_catches_up_has_the_same_transaction(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (id INT PRIMARY KEY, a INT);"
                "INSERT INTO u VALUES (1, 1)")
    ziptail.map("t")
    ziptail.map("u")
    ziptail.once()
    ziptail.sql("ALTER TABLE u MODIFY a TINYINT")
    ziptail.commit("INSERT INTO t VALUES (1)", "UPDATE u SET a = 2")
    ziptail.start()
    ziptail.wait_until(lambda: len(transactions(ziptail)) == 2)
    label, = {row["transaction"] for row in transactions(ziptail, "--since", "today")}
    assert [row["change_type"] for row in differences(ziptail, "--transaction", label)] == [
        "insert", "update"]


def test_mistakes(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t")
    ziptail.once()
    for words, status, message in [
            (["diff"], 2, "either"), (["diff", "--from", "today"], 2, "either"),
            (["diff", "--transaction", "a:1", "--to", "now"], 2, "either"),
            (["diff", "--transaction", " "], 2, "empty"),
            (["diff", "--from", "today", "--to", "yesterday"], 2, "is after"),
            (["diff", "--transaction", "a:1"], 1, "no transaction a:1"),
            (["transactions", "--min-rows", "1k"], 2, "whole number"),
            (["transactions", "--table", "none"], 2, "not in the configuration")]:
        result = ziptail.run(*words, status=status)
        assert message in result.stderr and result.stdout == ""
