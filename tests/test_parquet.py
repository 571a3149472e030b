"""pyarrow and DuckDB judge `--format parquet`. tests/spark has the third reader.

ZIPTAIL_SEEDS=100 runs that many random tables and histories.
"""

import csv
import os
import pty
import random
import re
import subprocess
from datetime import date
from itertools import accumulate

import pytest

import test_property
import test_random_tables
from harness import process
from harness.compare import Table
from harness.product import CASES
from harness.warehouse import (assert_same, duckdb, duckdb_read, from_jsonl, from_source, from_text,
                               pyarrow_read)

LOADED = {"day": "2024-01-01"}
OPEN = "dt=9999-12-31/part-00000.parquet"
DELTAS = "DELTA_BINARY_PACKED"
SEEDS = int(os.environ.get("ZIPTAIL_SEEDS", 2))


@pytest.fixture(autouse=True)
def no_target(ziptail):
    del ziptail.config["target"]


def load(ziptail, statements, **settings):
    ziptail.sql(statements)
    ziptail.map("t", first_load=LOADED, **settings)
    ziptail.once()


def export(ziptail, name, *words, command="export", status=0):
    return ziptail.run(command, "--format", "parquet", "--output", name, *words, status=status)


def source(ziptail, name="t"):
    return from_source(Table(ziptail.source, ziptail.database, name))


def assert_both_read(expected):
    """Takes the rows that each file should have, and returns what pyarrow saw."""
    seen = pyarrow_read(*expected)
    for (path, rows), read in zip(expected.items(), seen):
        assert_same(read, rows, f"{path} in pyarrow")
        assert_same(duckdb_read(path), rows, f"{path} in DuckDB")
    return seen


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*.parquet")}


@pytest.mark.parametrize("server", [pytest.param("8.4", marks=pytest.mark.sanitize), "mariadb"],
                         indirect=True)
def test_awkward_values_equal_the_source(ziptail, server):
    server.run_script(CASES / "values.sql", ziptail.database)
    names = ziptail.source.tables(ziptail.database)
    for name in names:
        ziptail.map(name, target=f"t{names.index(name)}", first_load=LOADED)
    ziptail.once()
    log = export(ziptail, "lake", "--partitioned", "--partition-column", "filed").stderr
    assert re.findall(rf"t{names.index('v_time')}: column '(\w+)' has (\d+) zero", log) == [
        ("d", "3"), ("dt", "2"), ("dt1", "2"), ("dt6", "2"), ("ts", "1"), ("ts3", "1"),
        ("ts6", "1")]
    seen = assert_both_read({
        ziptail.folder / "lake" / f"t{number}" / OPEN.replace("dt", "filed"): source(ziptail, name)
        for number, name in enumerate(names)})
    assert list(seen[0].types.items())[-2:] == [("start_date", "DATE"), ("end_date", "DATE")]


def random_history(ziptail, seed, name):
    """Yields after each step of a random table `t`, once that is stored."""
    generator = test_random_tables.Generator(ziptail, seed)
    ziptail.sql("SET sql_mode = NO_AUTO_VALUE_ON_ZERO")
    generator.create()
    # A date in a key may be zero, which Parquet refuses.
    while {generator.columns()[part] for part in generator.key()} & {*test_random_tables.TIMES}:
        ziptail.sql("DROP TABLE t")
        generator.create()
    generator.write(30)
    ziptail.map("t", target=name, grain="instant", first_load=LOADED, open_end=None, id_column="id",
                current_column="is_current")
    for _ in range(5):
        ziptail.once()
        yield
        generator.alter()
        generator.write(8)
    ziptail.once()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_tables_equal_the_source_through_changes_of_type(ziptail, seed, monkeypatch):
    if seed % 2 == 0:
        # Other formats spell these differently, so only without them can the history be compared.
        monkeypatch.setattr(test_random_tables, "TYPES", test_random_tables.TYPES[:-2])
    expected = {}
    for number, _ in enumerate(random_history(ziptail, seed, "t")):
        path = ziptail.folder / f"{number}.parquet"
        export(ziptail, path, "now", command="as-of")
        expected[path] = source(ziptail)
    path = ziptail.folder / "all.parquet"
    export(ziptail, path)
    history, = pyarrow_read(path)
    assert list(history.types.values())[-4:] == ["TIMESTAMP_NTZ", "TIMESTAMP_NTZ", "STRING", "INT"]
    expected[path] = history if seed % 2 else from_jsonl(
        history.types, ziptail.run("export", "--format", "jsonl").stdout)
    assert_both_read(expected)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_nightly_folders_equal_the_model_and_a_whole_export(ziptail, seed):
    shop = test_property.open_shop(ziptail, 400 + seed)
    list(test_property.traffic(shop))
    ziptail.once()
    lake, whole = ziptail.folder / "lake", ziptail.folder / "whole"
    for day in test_property.DAYS:
        export(ziptail, lake, "--partitioned", "--through", str(day), "--since", str(day))
    ziptail.commit("CREATE TABLE later (id INT)")
    ziptail.once()
    export(ziptail, whole, "--partitioned", "--through", str(day))
    expected = {}
    for model in shop.models:
        folder = lake / model.target
        assert contents(folder) == contents(whole / model.target)
        versions = [(row, filed or date.max) for row, filed in model.versions(day)]
        assert {path.parent.name for path in contents(folder)} == {
            f"dt={filed}" for _, filed in versions}
        read = duckdb_read(folder / "*" / "*.parquet")
        assert list(read.types) == model.columns + model.period_columns
        assert_same(read, from_text(read.types, [row for row, _ in versions]), model.target)
        for path in contents(folder):
            expected[folder / path] = from_text(
                read.types, [row for row, filed in versions if path.parent.name == f"dt={filed}"])
    for (path, rows), read in zip(expected.items(), pyarrow_read(*expected)):
        assert read[:2] == rows[:2], path


def create_steps(ziptail):
    """The table `steps`, in whose columns integers go by steps of every width. NULL makes their
    counts fall on each side of a block's end."""
    chance, rows = random.Random(1), 400
    columns = {"id INT PRIMARY KEY": range(rows),
               "wraps BIGINT": [(n - 200) % (1 << 64) - (1 << 63) for n in range(rows)]}
    for width in range(64):
        kind, bits = ("INT", 32) if width % 2 and width < 32 else ("BIGINT", 64)
        count = [rows, 385, 386, 384, 353, 354][width % 6]
        steps = [chance.randint(-3, 9) + (number == 40) * (3 + (1 << width))
                 for number in range(count)]
        values = list(accumulate(steps, initial=2000 - (1 << bits - 1)))[1:]
        for _ in range(rows - count):
            values.insert(chance.randrange(len(values)), None)
        columns[f"c{width} {kind}"] = values
    ziptail.sql(f"CREATE TABLE steps ({', '.join(columns)})")
    ziptail.sql(f"INSERT INTO steps VALUES {', '.join(['%s'] * rows)}", *zip(*columns.values()))


@pytest.mark.sanitize
def test_integers_by_their_steps(ziptail):
    create_steps(ziptail)
    load(ziptail, "RENAME TABLE steps TO t")
    export(ziptail, "t.parquet")
    read, = assert_both_read({ziptail.folder / "t.parquet": source(ziptail)})
    assert [name for name, encoding in read.groups[0]["encodings"].items()
            if encoding == "PLAIN"] == ["wraps", "c31", *(f"c{width}" for width in range(55, 64))]


def test_many_rows_come_in_groups_that_readers_can_skip(ziptail):
    load(ziptail, """
        CREATE TABLE t (id INT PRIMARY KEY, big BIGINT UNSIGNED, tier VARCHAR(99), few SMALLINT,
                        note VARCHAR(40), nothing DATE);
        SET cte_max_recursion_depth = 140000;
        INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s
          WHERE i < 140000)
        SELECT i, 9223372036854700000 + CAST(i AS UNSIGNED),
               IF(i % 1000, 'gold', CONCAT(REPEAT('界', 22), i % 7)),
               IF(i % 3, CAST(CRC32(i) AS SIGNED) % 600 - 300, NULL),
               IF(i % 11, HEX(i * i), NULL), NULL FROM s""")
    path = ziptail.folder / "t.parquet"
    export(ziptail, path)
    read, = pyarrow_read(path)
    encodings = {"id": DELTAS, **dict.fromkeys(["big", "note", "nothing"], "PLAIN"),
                 **dict.fromkeys(["tier", "few", "start_date", "end_date"], "RLE_DICTIONARY")}
    assert read.groups == [{"rows": rows, "encodings": encodings} for rows in (131072, 8928)]
    assert_same(read, source(ziptail), "t")
    for where in ("big >= 9223372036854775808", "big < 9223372036854700003", "few = -300",
                  f"tier = '{'界' * 22}6'", "note IS NULL", "id > 131072"):
        query = f"SELECT COUNT(*), MAX(tier), CAST(SUM(big) AS CHAR) FROM t WHERE {where}"
        assert duckdb(f"WITH t AS (FROM '{path}') {query}") == ziptail.sql(query), where


@pytest.mark.sanitize
def test_wide_rows_pass_through_the_spool_and_a_long_footer(ziptail):
    names = [f"c{number:063}" for number in range(900)]
    load(ziptail, f"""
        CREATE TABLE t (id INT PRIMARY KEY, long_text LONGTEXT,
                        {', '.join(f'{name} INT DEFAULT {int(name[1:])}' for name in names)});
        INSERT INTO t (id, long_text) WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1
          FROM s WHERE i < 40) SELECT i, REPEAT(SHA1(i), 40000) FROM s""")
    query = f"SELECT id, MD5(long_text), {names[-1]} FROM {{}} ORDER BY id"
    expected = ziptail.sql(query.format("t"))
    ziptail.commit("DELETE FROM t", at="2024-01-02 10:00")
    ziptail.once()
    export(ziptail, "lake", "--partitioned")
    path = ziptail.folder / "lake" / "dt=2024-01-02" / "part-00000.parquet"
    assert duckdb(query.format(f"'{path}'")) == expected
    assert duckdb(f"SELECT num_row_groups FROM parquet_file_metadata('{path}')") == [(4,)]
    assert ziptail.run("export", "--format", "parquet").stdout_bytes == path.read_bytes()
    empty, = pyarrow_read(ziptail.folder / "lake" / OPEN)
    assert (len(empty.types), empty.rows) == (904, [])


@pytest.mark.sanitize
def test_a_row_group_that_cannot_be_written_ends_the_export(ziptail):
    load(ziptail, """
        CREATE TABLE t (id INT PRIMARY KEY, noise BLOB, filler LONGTEXT);
        INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 900)
          SELECT i, RANDOM_BYTES(1024), REPEAT(SHA1(i), 1000) FROM s""")
    failure = ziptail.run("export", "--format", "parquet", "--output", "/dev/full", status=1)
    assert "No space left" in failure.stderr
    child = process.spawn(ziptail.command("export", "--format", "parquet"), stdout=subprocess.PIPE)
    child.stdout.close()
    assert child.wait(process.TIMEOUT) == 0


def test_since_writes_everything_once_a_type_widens(ziptail):
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY, n SMALLINT, d DECIMAL(9,2), f DECIMAL(3,1),"
                  "at TIMESTAMP NULL); INSERT INTO t VALUES (1, -1, -1.5, 0.1, '2020-02-03 04:05')")
    ziptail.commit("UPDATE t SET n = 2", at="2024-01-02 10:00")
    for number, (change, rewrites) in enumerate([
            ("n INT", False), ("n BIGINT", True), ("d DECIMAL(19,2)", True), ("f DOUBLE", True),
            ("at DATETIME", True)]):
        ziptail.commit(f"ALTER TABLE t MODIFY {change}")
        ziptail.once()
        log = export(ziptail, "lake", "--partitioned", "--since", "yesterday").stderr
        assert ("every partition" in log) == rewrites, change
    assert_both_read({ziptail.folder / "lake" / "dt=2024-01-02" / "part-00000.parquet": from_text(
        {"id": "INT", "n": "BIGINT", "d": "DECIMAL(19,2)", "f": "DOUBLE", "at": "TIMESTAMP_NTZ"},
        [(1, -1, "-1.5", "0.1", "2020-02-03 04:05:00")])})
    for name, words in [("sql", "USING parquet"), ("hql", "STORED AS PARQUET")]:
        statements = (ziptail.folder / "lake" / f"_create_table.{name}").read_text()
        assert words in statements and "`d` DECIMAL(19,2)" in statements
    other = ["export", "--format", "jsonl", "--partitioned", "--output", "lake"]
    assert "holds parquet files" in ziptail.run(*other, status=78).stderr

    changes = ["changes", "--partitioned", "--part", "changes", "--day"]
    assert export(ziptail, *changes, "2024-01-02").stderr == ""
    ziptail.commit("ALTER TABLE t MODIFY n TEXT")
    ziptail.once()
    assert "other partitions again" in export(ziptail, *changes, "2024-01-03").stderr


def test_a_zero_date_in_a_key_is_an_error_and_leaves_the_file(ziptail):
    load(ziptail, "CREATE TABLE t (gone INT, note DATE, day DATE PRIMARY KEY); SET sql_mode = '';"
                  "INSERT INTO t VALUES (1, 0, '2020-01-01')")
    path = ziptail.folder / "t.parquet"
    ziptail.commit("ALTER TABLE t DROP gone", at="2024-01-02 10:00")
    ziptail.once()
    assert "'note' has 1 zero or invalid date," in export(
        ziptail, path, "2024-01-02", command="as-of").stderr
    (ziptail.folder / "mine").touch()
    assert path.stat().st_mode == (ziptail.folder / "mine").stat().st_mode
    before = path.read_bytes()
    ziptail.commit("INSERT INTO t VALUES (NULL, '2020-00-15')", at="2024-01-03 10:00")
    ziptail.once()
    for log in (export(ziptail, path, status=78).stderr,
                export(ziptail, path, "now", command="as-of", status=78).stderr):
        assert "day=2020-00-15" in log and "key" in log
    assert path.read_bytes() == before


def test_history_and_its_questions_equal_their_csv(ziptail):
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY, a TEXT); INSERT INTO t VALUES (1, 'it''s')")
    ziptail.sql("UPDATE t SET a = '表'; DELETE FROM t")
    ziptail.once()
    for words in [["history", "1"], ["transactions"],
                  ["diff", "--from", "2024-01-02", "--to", "now"]]:
        path = ziptail.folder / f"{words[0]}.parquet"
        path.write_bytes(ziptail.run(*words, "--format", "parquet").stdout_bytes)
        read, = pyarrow_read(path)
        assert read.types.get("time", "TIMESTAMP_NTZ") == "TIMESTAMP_NTZ"
        _, *lines = csv.reader(ziptail.run(*words, "--format", "csv").stdout.splitlines())
        assert lines
        assert_both_read({path: from_text(
            read.types, ([value or None for value in line] for line in lines))})


def test_a_terminal_is_spared(ziptail):
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY)")
    ends = pty.openpty()
    done = subprocess.run(ziptail.command("export", "--format", "parquet"), stdout=ends[1],
                          stderr=subprocess.PIPE, timeout=process.TIMEOUT)
    for end in ends:
        os.close(end)
    assert done.returncode == 2 and b"terminal" in done.stderr


def test_all_mappings_go_to_their_folders_but_one_that_is_behind(ziptail):
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY); CREATE TABLE v LIKE u")
    load(ziptail, "CREATE TABLE t LIKE u")
    export(ziptail, "single", "--partitioned")
    ziptail.map("u", first_load=LOADED)
    assert "add --table" in export(ziptail, "single", "--partitioned", status=2).stderr
    assert "--table" in export(ziptail, "file", status=2).stderr

    def run(*words, status):
        log = export(ziptail, "lake", "--partitioned", *words, status=status).stderr
        return log, {path.parent.name: duckdb(f"SELECT COUNT(*) FROM '{path.parent / OPEN}'")[0][0]
                     for path in ziptail.folder.glob("lake/*/_SUCCESS")}

    for words in ([], ["--partial"], ["--wait", "1s"]):
        log, counts = run(*words, status=75)
        assert "dim_u_zip is behind: its first load" in log and counts == {"dim_t_zip": 0}
    ziptail.once()
    ziptail.commit("ALTER TABLE t DROP PRIMARY KEY")
    ziptail.commit("INSERT INTO t VALUES (1)", "INSERT INTO u VALUES (1)")
    ziptail.once(status=78)
    log, counts = run(status=75)
    assert "dim_t_zip is behind: it is held" in log and "dim_u_zip" not in log
    assert counts == {"dim_t_zip": 0, "dim_u_zip": 1}
    assert "dim_t_zip is behind" in run("--partial", status=0)[0]

    ziptail.commit("ALTER TABLE t ADD PRIMARY KEY (id)")
    ziptail.config["tables"].insert(0, {**ziptail.map("v", target="v"), "target": "`../up`"})
    ziptail.once()
    log, counts = run(status=78)
    assert "cannot name a folder" in log and not (ziptail.folder / "up").exists()
    assert counts == {"dim_t_zip": 1, "dim_u_zip": 1, "v": 0}
    assert "not exported: ../up, dim_t_zip" in run("--through", "today", status=75)[0]
