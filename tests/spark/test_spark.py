"""Spark reads the partitioned folder. Only scripts/test-spark runs this."""

import subprocess

import pytest

from harness import manual, process
from harness.compare import Table
from harness.product import CASES
from harness.server import CACHE
from harness.session import quote
from harness.warehouse import assert_same, from_source, pyarrow_read, spelled
from test_parquet import create_steps, random_history

SPARK = CACHE / "spark"
SETTINGS = {
    "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "768m",
    # The default of Spark 3, under which early dates are read only if the statement vouches.
    "spark.sql.parquet.datetimeRebaseModeInRead": "EXCEPTION",
    "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1",
    # Not the zone of the files, which the statement must therefore name.
    "spark.sql.session.timeZone": "UTC"}


def spark_sql(ziptail, *scripts):
    """The rows that the scripts print. The catalog lasts from one call to the next."""
    path = ziptail.folder / "script.sql"
    path.write_text("\n".join(scripts))
    home, = {folder.resolve() for folder in SPARK.glob("lib/python*/site-packages/pyspark")}
    options = [word for item in SETTINGS.items() for word in ("--conf", "=".join(item))]
    child = process.spawn(
        [home / "bin" / "spark-sql", "-S", "--master", "local[1]", *options, "-f", path],
        cwd=ziptail.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        env={"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "SPARK_HOME": str(home),
             "SPARK_LOCAL_IP": "127.0.0.1", "JAVA_HOME": str(SPARK / "lib" / "jvm")})
    out, err = child.communicate(timeout=10 * process.TIMEOUT)
    assert child.returncode == 0, err.decode()[-4000:]
    return [tuple(line.split("\t")) for line in out.decode().splitlines() if "\t" in line]


def export(ziptail, target, *words, form="jsonl"):
    folder = ziptail.folder / "the lake's; $files" / target
    ziptail.run("export", "--table", target, "--format", form, "--partitioned",
                "--output", folder, *words)
    return (folder / "_create_table.sql").read_text()


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_a_point_in_time_join_through_added_renamed_and_widened_columns(replay, form):
    ziptail = replay("userinfo")
    ziptail.commit("ALTER TABLE userinfo ADD tier INT", at="2020-06-24 09:00")
    ziptail.commit("UPDATE userinfo SET tier = 2 WHERE userid = '005'", at="2020-06-24 10:00")
    ziptail.commit("ALTER TABLE userinfo RENAME COLUMN mobile TO phone", at="2020-06-25 09:00")
    ziptail.commit("ALTER TABLE userinfo MODIFY tier BIGINT", at="2020-06-26 09:00")
    ziptail.commit("UPDATE userinfo SET tier = 1 << 40 WHERE userid = '005'",
                   at="2020-06-26 10:00")
    ziptail.once()
    recipe = manual.sections("recipes")["Join facts as of order time"]
    join = next(text for _, text in recipe if "JOIN userhis u" in text)
    orders = ("CREATE TEMPORARY VIEW orders (id, userid, ordered_at) AS VALUES "
              "(1, '005', TIMESTAMP_NTZ '2020-06-21 12:00:00'),"
              "(2, '005', TIMESTAMP_NTZ '2020-06-23 06:00:00'),"
              "(3, '005', TIMESTAMP_NTZ '2020-06-24 12:00:00');")

    first = export(ziptail, "userhis", "--through", "2020-06-22", form=form)
    assert spark_sql(ziptail, first, orders, join) == [
        ("1", "13552222222"), ("2", "13533333333"), ("3", "13533333333")]

    second = export(ziptail, "userhis", "--through", "2020-06-24", "--since", "2020-06-22",
                    form=form)
    with_tier = join.replace("u.mobile", "u.mobile, u.tier")
    # As it stands, the table finds the new partitions. Declared anew, it has the new column.
    assert spark_sql(ziptail, second, orders, join, "DROP TABLE userhis;", second, with_tier) == [
        ("1", "13552222222"), ("2", "13555555444"), ("3", "13555555444"),
        ("1", "13552222222", "NULL"), ("2", "13555555444", "NULL"), ("3", "13555555444", "2")]

    for day in ("2020-06-25", "2020-06-26", "2020-06-27"):
        last = export(ziptail, "userhis", "--through", day, "--since", day, form=form)
    later = orders.replace(";", ", (4, '005', TIMESTAMP_NTZ '2020-06-27 12:00:00');")
    assert spark_sql(ziptail, "DROP TABLE userhis;", last, later,
                     with_tier.replace("mobile", "phone")) == [
        ("1", "13552222222", "NULL"), ("2", "13555555444", "NULL"), ("3", "13555555444", "2"),
        ("4", "13555555444", str(1 << 40))]


def select_all(label, table, types):
    """Each row as harness.warehouse spells it, after the label."""
    forms = {"FLOAT": "DOUBLE({})", "DATE": "UNIX_DATE({})", "TIMESTAMP": "UNIX_MICROS({})",
             "TIMESTAMP_NTZ": "UNIX_MICROS(TIMESTAMP({}))", "STRING": "HEX({})",
             "BINARY": "HEX({})"}
    columns = (forms.get(kind, "{}").format(quote(name)) for name, kind in types.items())
    return f"SELECT '{label}', {', '.join(columns)} FROM {table};"


def test_parquet_has_the_sources_types_and_values(ziptail, server, make_ziptail):
    server.run_script(CASES / "values.sql", ziptail.database)
    create_steps(ziptail)
    del ziptail.config["target"]
    expected = {}
    for number, name in enumerate(ziptail.source.tables(ziptail.database)):
        ziptail.map(name, target=f"t{number}")
        expected[f"t{number}"] = from_source(Table(ziptail.source, ziptail.database, name))
    ziptail.once()
    owners = dict.fromkeys(expected, ziptail)
    for seed in range(4):
        name = f"random{seed}"
        other = owners[name] = make_ziptail(server)
        del other.config["target"]
        list(random_history(other, seed, name))
        other.run("export", "--format", "parquet", "--output", "all.parquet")
        # test_parquet.py holds this reading to the source.
        expected[name], = pyarrow_read(other.folder / "all.parquet")
    statements = []
    for name, rows in expected.items():
        statements += [export(owners[name], name, "--partition-column", "filed", form="parquet"),
                       select_all(name, name, rows.types)]
        folder, = owners[name].folder.glob(f"*/{name}")
        link = ziptail.folder / f"{name}.parquet"
        link.symlink_to(folder / "filed=9999-12-31" / "part-00000.parquet")
        # What Spark makes of the file by itself.
        types = ", ".join(f"TYPEOF(FIRST({quote(column)}))" for column in rows.types)
        statements.append(f"SELECT 'types of {name}', {types} FROM parquet.`{link}`;")
        if "b255" in rows.types or "u8" in rows.types:
            hive = (folder / "_create_table.hql").read_text().replace(f"`{name}`", f"hive_{name}")
            statements += [hive, select_all(f"hive_{name}", f"hive_{name}", rows.types)]
    printed = spark_sql(ziptail, *statements)

    def read(label, name):
        kinds, = [map(str.upper, row[1:]) for row in printed if row[0] == f"types of {name}"]
        return spelled(dict(zip(expected[name].types, kinds)), [
            [None if value == "NULL" else value for value in row[1:]]
            for row in printed if row[0] == label])

    for name, rows in expected.items():
        assert_same(read(name, name), rows, name)
        if "b255" in rows.types or "u8" in rows.types:
            assert_same(read(f"hive_{name}", name), rows, f"{name} by Hive's statement")


def test_every_type_can_be_declared_and_read(ziptail, server):
    server.run_script(CASES / "values.sql", ziptail.database)
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, `${env:PATH}` INT COMMENT 'it''s; \\\\ $')")
    tables = ziptail.source.tables(ziptail.database)
    odd, = [name for name in tables if not name.isidentifier()]
    targets = {name: "odd" if name == odd else name for name in tables}
    del ziptail.config["target"]
    for name, target in targets.items():
        ziptail.map(name, target=target, grain="instant", first_load={"day": "2024-01-01"})
    ziptail.once()
    checks = {
        "SELECT u8, i8, b64, d9, y, f, g FROM v_number WHERE id = 2":
            ("18446744073709551615", "9223372036854775807", "18446744073709551615", "0.000000001",
             "2155", "3.4028235E38", "1.7976931348623157E308"),
        "SELECT d, dt6, ts6, t6, start_utc, end_utc FROM v_time WHERE id = 2":
            ("9999-12-31", "9999-12-31 23:59:59.999999", "2038-01-19 03:14:07.999999",
             "838:59:58.999999", "2023-12-31 16:00:00", "9999-12-31 00:00:00"),
        "SELECT d, dt, ts, t, n FROM v_time WHERE id = 1":
            ("NULL", "NULL", "NULL", "00:00:00", "0"),
        "SELECT d, dt, dt1, n FROM v_time WHERE id = 5":
            ("NULL", "2024-03-10 02:30:00", "NULL", "0"),
        "SELECT id, HEX(lb) FROM v_binary WHERE id = 1": ("1", "C328FF"),
        "SELECT id, gbk FROM v_charset WHERE id = 1": ("1", "拉链表"),
        "SELECT id, GET_JSON_OBJECT(j, '$.i') FROM v_json WHERE id = 14": ("14", "-70000"),
        'SELECT `a``b`, `a,"b"`, `名字` FROM odd': ("2", "5", "6"),
        "DESCRIBE t `${env:PATH}`": None}
    for name, target in targets.items():
        count = ziptail.source.value(f"SELECT COUNT(*) FROM {quote(name)}")
        checks[f"SELECT '{target}', COUNT(TO_JSON(STRUCT(*))) FROM {target}"] = (target, str(count))
    statements = [export(ziptail, each, "--partition-column", "filed") for each in targets.values()]
    rows = spark_sql(ziptail, *statements, *(query + ";" for query in checks))
    for query, row in checks.items():
        assert (row or ("comment", "it's; \\ $")) in rows, query


def test_the_hive_view_reads_embedded_json(ziptail):
    """Spark has Hive's text SerDe and its json_tuple, but not its engine."""
    del ziptail.config["target"]
    ziptail.sql("""
        CREATE TABLE t (id INT PRIMARY KEY, doc JSON COMMENT 'it''s', n BIGINT UNSIGNED,
                        `Price 价` DECIMAL(22,2), seen DATETIME(6), line TEXT);
        INSERT INTO t VALUES
          (1, '{"id": 99}', 7, 12345678901234567890.25, '2024-01-01 10:00:00.5', 'a\x01b'),
          (2, '[1, {"n": null}]', 18446744073709551615, NULL, NULL, ''),
          (3, '"拉链"', NULL, NULL, NULL, NULL), (4, NULL, 4, NULL, NULL, NULL)""")
    ziptail.map("t", target="t", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.commit("DELETE FROM t WHERE id = 4", at="2024-01-02 10:00")
    ziptail.once()
    folder = ziptail.folder / "lake"
    ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", folder)
    statements = (folder / "_create_table.hql").read_text()
    function = ("CREATE FUNCTION hives_json_tuple AS "
                "'org.apache.hadoop.hive.ql.udf.generic.GenericUDTFJSONTuple';")
    query = "SELECT id, doc, n, `Price 价`, seen, HEX(line), end_date, dt FROM t ORDER BY id;"
    still_open = ("9999-12-31", "9999-12-31")
    assert spark_sql(ziptail, statements, query, function,
                     statements.replace("json_tuple", "hives_json_tuple"), query) == 2 * [
        ("1", '{"id":99}', "7", "12345678901234567890.25", "2024-01-01 10:00:00.5", "610162",
         *still_open),
        ("2", '[1,{"n":null}]', "18446744073709551615", "NULL", "NULL", "", *still_open),
        ("3", "拉链", "NULL", "NULL", "NULL", "NULL", *still_open),
        ("4", "NULL", "4", "NULL", "NULL", "NULL", "2024-01-02", "2024-01-02")]
