"""Random JSON documents are the same by scan, by stream and in the target, on every MySQL."""

import json
import random

import pytest

KEYS = ["", "a", "b", "a b", "a.b", '"', "\\", "\n", "\0", "键", "😀", "*", "[0]", "'", "2020-01-01"]
# Pairs that print alike, or nearly, and differ in type.
LOOKALIKES = [
    "1e0", "1.0", "1", "2.5e0", "2.5", "2.50", "-0e0", "0", "1e20", "100000000000000000000",
    "DATE '2020-01-01'", "'2020-01-01'", "TIME '-31:00:00.5'", "'-31:00:00.500000'",
    "TIMESTAMP '2020-01-01 00:00:00'", "'2020-01-01 00:00:00.000000'", "X'00'",
    "COALESCE(X'00')", "CONCAT(REPEAT(X'FF', 60))", "'base64:type15:AA=='", "TRUE", "NULL"]
STEPS = [".a", ".b", '."a b"', '."\\""', '."键"',
         "[0]", "[1]", "[9]", "[last]", "[last-1]", "[last-7]"]


def text(value):
    return f"_utf8mb4 X'{value.encode().hex()}'"


def member(rng, depth):
    kind = rng.randrange(5 if depth else 3)
    if kind == 0:
        return rng.choice(LOOKALIKES)
    if kind == 1:
        return text(rng.choice(KEYS))
    if kind == 2:
        return f"{rng.randrange(10 ** rng.randint(1, 17))}e{rng.randint(-35, 10)}"
    return container(rng, depth - 1)


def container(rng, depth):
    members = [member(rng, depth) for _ in range(rng.randrange(6))]
    if rng.randrange(2):
        return f"JSON_ARRAY({', '.join(members)})"
    return f"JSON_OBJECT({', '.join(f'{text(rng.choice(KEYS))}, {each}' for each in members)})"


def edit(rng):
    expression = "j"
    for _ in range(rng.randint(1, 3)):
        path = text("$" + "".join(rng.choices(STEPS, k=rng.randint(1, 2))))
        function = rng.choice(["JSON_SET", "JSON_REPLACE", "JSON_REMOVE"])
        value = "" if function == "JSON_REMOVE" else f", {member(rng, 1)}"
        expression = f"{function}({expression}, {path}{value})"
    return expression


def load(ziptail, documents):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, j JSON); INSERT INTO t VALUES "
                + ", ".join(f"({number}, {each})" for number, each in enumerate(documents)))
    ziptail.map("t")
    ziptail.once()


def assert_exact(ziptail):
    """By MySQL's comparison too, which tells a date from its text."""
    ziptail.assert_mirrors("t")
    assert ziptail.sql(f"SELECT id FROM t JOIN {ziptail.target_database}.dim_t_zip z USING (id) "
                       "WHERE t.j <> z.j") == []
    ziptail.run("verify")


@pytest.mark.parametrize("server", ["5.7", "8.0", "8.4", "9.6"], indirect=True)
@pytest.mark.quick
def test_by_scan_and_by_stream(ziptail):
    rng = random.Random(1)
    load(ziptail, [container(rng, 2) for _ in range(100)]
         + [f"JSON_EXTRACT(JSON_ARRAY({each}), '$[0]')" for each in LOOKALIKES])
    assert_exact(ziptail)
    ziptail.sql("UPDATE t SET id = id + 1000")
    ziptail.once()
    assert_exact(ziptail)


@pytest.mark.parametrize("server", ["8.0", "9.6"], indirect=True)
def test_partial_updates(ziptail, server):
    rng = random.Random(2)
    padding = json.dumps("x" * 500)  # or the server would find the whole document shorter
    load(ziptail, [f"JSON_SET({container(rng, 2)}, '$.pad', {padding}, '$[9]', {padding})"
                   for _ in range(12)])
    ziptail.sql("SET binlog_row_value_options = PARTIAL_JSON")
    ziptail.commit(*(f"UPDATE t SET j = {edit(rng)} WHERE id MOD 3 = {turn % 3}"
                     for turn in range(60)))
    events = server.sql("SHOW BINLOG EVENTS IN %s", server.binlog_position()[0])
    assert "Update_rows_partial" in {event[2] for event in events}
    ziptail.once()
    assert_exact(ziptail)
