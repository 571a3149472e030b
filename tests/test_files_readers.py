"""Real readers get the awkward values of cases/values.sql back from each format."""

import json
from itertools import product

import pytest

from harness import manual
from harness.compare import Table, assert_same_rows, assert_same_table
from harness.product import CASES
from harness.session import quote
from harness.warehouse import duckdb

BINARY = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "point", "geometry",
          "vector"}
INTEGERS = {"tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year"}
(_, LOAD_EXAMPLE), = manual.sections("files")["Loading `tsv` into MySQL"]

# The rows that hold what the manual says text cannot carry back into MySQL.
NOT_LOADED_BACK = {"v_charset": "id = 3", "v_choice": "id = 3", "v_json": "id IN (12, 13, 17)"}


@pytest.fixture
def tables(ziptail, server):
    """Each table of values.sql by its mapping's name, loaded."""
    server.run_script(CASES / "values.sql", ziptail.database)
    del ziptail.config["target"]
    names = {f"t{number}": name
             for number, name in enumerate(ziptail.source.tables(ziptail.database))}
    for target, name in names.items():
        ziptail.map(name, target=target, first_load={"day": "2024-01-01"})
    ziptail.once()
    return {target: Table(ziptail.source, ziptail.database, name) for target, name in names.items()}


def test_the_manuals_statement_loads_tsv(ziptail, server):
    del ziptail.config["target"]
    ziptail.sql("""
        CREATE TABLE t (id INT PRIMARY KEY, name TEXT, photo BLOB, flags BIT(8), seen TIMESTAMP);
        INSERT INTO t VALUES (1, '拉\\t链', X'FFFE', 5, NOW()), (2, NULL, NULL, NULL, NULL);
        CREATE TABLE t_history LIKE t;
        ALTER TABLE t_history ADD (start_date DATE, end_date DATE)""")
    ziptail.map("t")
    ziptail.once()
    ziptail.run("export", "--format", "tsv", "--output", server.folder / "t.tsv")
    ziptail.sql(LOAD_EXAMPLE.replace("/var/lib/mysql-files", str(server.folder)))
    assert_same_table(Table(ziptail.source, ziptail.database, "t_history"),
                      Table(ziptail.source, ziptail.database, "t"))


def load_statement(path, columns):
    """By the manual's rule. The start and end are read and dropped."""
    names, settings = [], []
    for number, (name, kind) in enumerate(columns.items()):
        is_converted = kind in BINARY or kind == "bit"
        names.append(f"@v{number}" if is_converted else quote(name))
        if is_converted:
            value = f"CAST(@v{number} AS UNSIGNED)" if kind == "bit" else f"UNHEX(@v{number})"
            settings.append(f"{quote(name)} = {value}")
    return (f"LOAD DATA INFILE '{path}' INTO TABLE copy CHARACTER SET utf8mb4 "
            f"({', '.join(names)}, @start, @end) {'SET' if settings else ''} {', '.join(settings)}")


@pytest.mark.parametrize("server", [pytest.param("8.4", marks=pytest.mark.sanitize), "mariadb"],
                         indirect=True)
def test_load_data_reads_tsv(ziptail, server, tables):
    ziptail.sql(LOAD_EXAMPLE.splitlines()[0])
    path = server.folder / "table.tsv"
    for target, table in tables.items():
        left_out = NOT_LOADED_BACK.get(table.name, "FALSE")
        ids = {b"%d" % number for number, in table._replace(where=left_out).select(
            ["id" if table.name in NOT_LOADED_BACK else "0"])}
        text = ziptail.run("export", "--table", target, "--format", "tsv").stdout_bytes
        lines = text.split(b"\n")
        path.write_bytes(b"\n".join(line for line in lines if line.split(b"\t")[0] not in ids))
        columns = table.columns()
        ziptail.sql(f"CREATE TABLE copy SELECT {', '.join(map(quote, columns))} "
                    f"FROM {quote(table.name)} LIMIT 0")
        ziptail.sql(load_statement(path, columns))
        assert ziptail.sql("SHOW WARNINGS") == [], table.name
        assert_same_table(table._replace(name="copy"), table._replace(where=f"NOT ({left_out})"))
        ziptail.sql("DROP TABLE copy")


def as_json(digits):
    """A document `null` and NULL are alike in jsonl."""
    return json.dumps(digits and json.loads(bytes.fromhex(digits)), sort_keys=True)


def reading_of(kind):
    """DuckDB's type, an expression for each side, and what makes their results comparable."""
    as_text = "hex(encode({}::VARCHAR))", "HEX(CONVERT(CONCAT({}) USING utf8mb4))"
    if kind in INTEGERS:
        return "HUGEINT", "{}::VARCHAR", "CAST({} + 0 AS DECIMAL(20))", str
    if kind in ("float", "double"):
        return kind, "{}::DOUBLE::VARCHAR", "{} * 1e0", lambda v: v is not None and repr(float(v))
    if kind in BINARY:
        return "VARCHAR", "hex(from_base64({}))", "HEX({})", repr
    if kind == "json":
        return "JSON", *as_text, as_json
    # DuckDB's decimals end at 38 digits, and its dates are all real.
    return "VARCHAR", *as_text, repr


READERS = {
    "csv": "read_csv('{path}', columns = {columns}, header = true, auto_detect = false, "
           "escape = '\"', allow_quoted_nulls = false, max_line_size = 4000000)",
    "jsonl": "read_json('{path}', columns = {columns}, format = 'newline_delimited')",
    "partitioned": "read_json('{path}/*/*.jsonl', columns = {columns}, hive_partitioning = true) "
                   "WHERE filed = end_date"}
PARTITIONED = ["jsonl", "--partitioned", "--partition-column", "filed"]


def test_duckdb_reads_csv_jsonl_and_the_partitioned_folder(ziptail, tables):
    for form, (target, table) in product(READERS, tables.items()):
        words = PARTITIONED if form == "partitioned" else [form]
        path = ziptail.folder / f"{target}.{form}"
        ziptail.run("export", "--table", target, "--output", path, "--format", *words)
        names = table.columns()
        types, theirs, ours, comparable = zip(*map(reading_of, names.values()))
        declared = {**dict(zip(names, types)), "start_date": "DATE", "end_date": "DATE"}
        expressions = [each.format('"' + name.replace('"', '""') + '"') + f" AS c{number}"
                       for number, (name, each) in enumerate(zip(names, theirs))]
        read = duckdb(f"SELECT {', '.join(expressions)} FROM "
                      + READERS[form].format(path=path, columns=declared))
        expected = table.select(each.format(quote(name)) for name, each in zip(names, ours))
        if table.name == "v_charset":
            # For a code with no Unicode form, the server has "?" and we have U+FFFD.
            expected = [tuple("EFBFBD" if value == "3F" else value for value in row)
                        for row in expected]
        read, expected = ([tuple(each(value) for each, value in zip(comparable, row))
                           for row in rows] for rows in (read, expected))
        assert_same_rows(read, expected, f"{table.name} as {form}")
