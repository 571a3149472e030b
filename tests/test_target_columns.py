"""The published columns and keys: their types over time, their collations and their limits."""

import pytest

from harness.product import CASES
from harness.server import KINDS
from harness.session import quote

OPEN = "9999-12-31"
FAMILIES = ["5.7", "8.4", "mariadb"]


def load(ziptail, statements, **settings):
    ziptail.sql(statements)
    mapping = ziptail.map("t", first_load={"day": "2024-01-01"}, **settings)
    ziptail.once()
    return mapping


def described(ziptail, table, facts):
    return ziptail.target.text(
        f"SELECT {facts} FROM information_schema.columns WHERE table_schema = DATABASE()"
        " AND table_name = %s ORDER BY ordinal_position", table)


def assert_equal_to_a_rebuild(ziptail):
    def everything():
        tables = {name: ziptail.rows(name) for name in ziptail.target_tables()}
        return {name: rows for name, rows in tables.items() if rows and name != "ziptail_state"}

    ziptail.run("verify")
    before = everything()
    ziptail.run("export", "--full")
    assert everything() == before


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_columns_keep_type_collation_and_comment_and_nothing_else(ziptail, server, set_global):
    set_global(server, explicit_defaults_for_timestamp=0)
    load(ziptail, "CREATE TABLE t (id INT(7) ZEROFILL AUTO_INCREMENT, at TIMESTAMP(3) NOT NULL"
         " DEFAULT NOW(3) ON UPDATE NOW(3), g BIGINT AS (LENGTH(u)) STORED, u VARCHAR(9) CHARSET"
         " latin1 COLLATE latin1_bin NOT NULL DEFAULT 'x' UNIQUE COMMENT 'it''s \\\\ 注',"
         " PRIMARY KEY (id, at))")
    source = ziptail.source.text(
        "SELECT column_name, column_type, collation_name, column_comment"
        " FROM information_schema.columns WHERE table_schema = DATABASE()"
        " ORDER BY ordinal_position")
    assert described(ziptail, "dim_t_zip", "column_name, column_type, collation_name,"
                     " column_comment") == source + [("start_date", "date", None, ""),
                                                     ("end_date", "date", None, "")]
    forced = "0000-00-00 00:00:00.000" if server.kind == "5.7" else None
    assert described(ziptail, "dim_t_zip", "is_nullable, column_key, extra,"
                     " NULLIF(column_default, 'NULL')") == (
        [("NO", "PRI", "", None), ("NO", "PRI", "", forced)] + [("YES", "", "", None)] * 4)


# Name: the type and value before, the type and value after, the published type and both values.
RETYPED = {
    "narrowed": ("BIGINT", 1 << 40, "INT", 1, "bigint", "1099511627776", "1"),
    "signed": ("INT", -1, "INT UNSIGNED", 4294967295, "bigint", "-1", "4294967295"),
    "huge": ("BIGINT", -1, "BIGINT UNSIGNED", 1 << 63, "decimal", "-1", str(1 << 63)),
    "rounded": ("DECIMAL(5,2)", 1.26, "DECIMAL(5,1)", 1234.5, "decimal", "1.26", "1234.50"),
    "vast": ("DECIMAL(65,0)", "9" * 65, "DECIMAL(3,2)", 1.5, "varchar", "9" * 65, "1.50"),
    "floated": ("INT", 16777217, "FLOAT", 0.5, "double", "16777217.0", "0.5"),
    "shortened": ("VARCHAR(9)", "long ", "CHAR(2)", "ab", "varchar", "long ", "ab"),
    "was_text": ("TEXT", "x" * 300, "VARCHAR(2)", "ab", "text", "x" * 300, "ab"),
    "recoded": ("CHAR(2) CHARSET latin1", "é€", "CHAR(2) CHARSET gbk", "拉链", "char", "é€", "拉链"),
    "counted": ("VARCHAR(5)", "many", "INT", 12345678, "varchar", "many", "12345678"),
    "widened": ("INT", 12345678, "VARCHAR(2) CHARSET utf16", "字", "varchar", "12345678", "字"),
    "relabelled": ("ENUM('a','😀')", "😀", "ENUM('c','a')", "c", "enum", "😀", "c"),
    "reordered": ("SET('a','b','c')", "a,c", "SET('c','b')", "c,b", "set", "c,a", "c,b"),
    "freed": ("ENUM('yes')", "yes", "CHAR(1)", "n", "varchar", "yes", "n"),
    "dated": ("DATETIME", "2020-01-02 03:04:05", "DATE", "2021-01-01", "datetime",
              "2020-01-02 03:04:05", "2021-01-01 00:00:00"),
    "unzoned": ("TIMESTAMP NULL", "2020-01-02 03:04:05", "DATETIME", "2040-01-01", "datetime",
                "2020-01-02 03:04:05", "2040-01-01 00:00:00"),
    "padded": ("BINARY(2)", "a", "BINARY(3)", "b", "varbinary", r"b'a\x00'", r"b'b\x00\x00'"),
    "raw": ("VARCHAR(2)", "é", "VARBINARY(1)", "b", "varbinary", r"b'\xc3\xa9'", "b'b'"),
    "parsed": ("TEXT", "{oops", "JSON", "[1]", "longtext", "{oops", "[1]"),
}


@pytest.mark.parametrize("server", [pytest.param("8.4", marks=pytest.mark.sanitize), "mariadb"],
                         indirect=True)
@pytest.mark.parametrize("local_infile", [0, 1])
def test_a_retyped_column_holds_old_and_new_values(ziptail, server, set_global, local_infile):
    set_global(server, local_infile=local_infile)

    def each(form, index):
        return ", ".join(form.format(name, case[index]) for name, case in RETYPED.items())

    assign = each("{} = '{}'", 1)
    load(ziptail, f"CREATE TABLE t (id INT PRIMARY KEY, {each('{} {}', 0)});"
         f"INSERT INTO t SET id = 1, {assign}", layout="single")
    ziptail.commit("DELETE FROM t", at="2024-01-02")
    ziptail.once()
    ziptail.commit(f"ALTER TABLE t {each('MODIFY {} {}', 2)}", at="2024-01-03")
    ziptail.once()
    assign = each("{} = '{}'", 3)
    ziptail.commit(f"INSERT INTO t SET id = 2, {assign}", at="2024-01-04")
    ziptail.once()
    types = ziptail.target.columns(ziptail.target_database, "dim_t_zip")
    old, new = (dict(zip(types, row)) for row in ziptail.rows("dim_t_zip"))
    assert {name: (types[name], old[name], new[name]) for name in RETYPED} == {
        name: case[4:] for name, case in RETYPED.items()}
    ziptail.run("verify")


def test_added_and_dropped_not_null_columns_take_the_nulls_of_other_versions(ziptail):
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY, old INT NOT NULL);"
         "INSERT INTO t VALUES (1, 1)")
    ziptail.commit("ALTER TABLE t DROP old, ADD new INT NOT NULL", at="2024-01-02")
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all", "start_date, old, new") == [
        ("2024-01-01", "1", None), ("2024-01-02", None, "0")]


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_awkward_values_by_the_way_that_is_not_the_servers_default(ziptail, server, set_global):
    """tests/test_values.py has the other of LOAD DATA and INSERT."""
    set_global(server, local_infile=1 - ziptail.source.value("SELECT @@local_infile"))
    server.run_script(CASES / "values.sql", ziptail.database)
    tables = ziptail.source.tables(ziptail.database)
    for name in tables:
        ziptail.map(name, target=quote(name), layout="single")
    ziptail.once()
    ziptail.sql("SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'")
    ziptail.commit(*(f"UPDATE {quote(name)} SET n = n + 1" for name in tables))
    assert "rebuilding" not in ziptail.once().stderr, "each key's row must be found to remove it"
    for name in tables:
        ziptail.assert_mirrors(name, name, f"end_date = '{OPEN}'")
    ziptail.run("verify")


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
@pytest.mark.parametrize("key, other", [
    ("VARCHAR(9) COLLATE utf8mb4_general_ci, PRIMARY KEY (k)", "ABC"),
    ("VARCHAR(9) COLLATE utf8mb4_bin, PRIMARY KEY (k)", "abc "),
    ("TEXT, PRIMARY KEY (k(3))", "abcd")], ids=["case", "padding", "prefix"])
def test_keys_that_are_equal_in_their_collation(ziptail, key, other):
    load(ziptail, f"CREATE TABLE t (k {key}); INSERT INTO t VALUES ('abc')", changes="ods")
    for day, value in [(2, other), (2, "abc"), (2, other), (3, "abc")]:
        ziptail.commit(f"UPDATE t SET k = '{value}'", at=f"2024-01-0{day}")
        assert "rebuilding" not in ziptail.once().stderr
        ziptail.assert_mirrors("t")
    assert ziptail.rows("dim_t_zip_all") == sorted([
        ("abc", "2024-01-01", "2024-01-02"), (other, "2024-01-02", "2024-01-03"),
        ("abc", "2024-01-03", OPEN)])
    assert ziptail.rows("ods_20240102") == sorted([("abc", "delete"), (other, "insert")])
    assert_equal_to_a_rebuild(ziptail)


@pytest.mark.parametrize("server", ["5.7", pytest.param("8.4", marks=pytest.mark.sanitize),
                                    "mariadb"], indirect=True)
def test_of_equal_keys_with_one_start_the_later_is_published(ziptail):
    load(ziptail, "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, gone INT);"
         "INSERT INTO t VALUES ('abc', 0)", layout="single",
         soft_delete={"column": "gone", "keep": "both"})
    first = ("abc", "0", "2024-01-01", "2024-01-02")
    for change, row in [("UPDATE t SET gone = 1", ("abc", "1", "2024-01-02", "2024-01-02")),
                        ("UPDATE t SET k = 'ABC', gone = 0", ("ABC", "0", "2024-01-02", OPEN)),
                        ("DELETE FROM t", ("abc", "1", "2024-01-02", "2024-01-02")),
                        ("INSERT INTO t VALUES ('Abc', 0)", ("Abc", "0", "2024-01-02", OPEN)),
                        ("UPDATE t SET gone = 2", ("Abc", "2", "2024-01-02", "2024-01-02"))]:
        ziptail.commit(change, at="2024-01-02")
        ziptail.once()
        assert ziptail.rows("dim_t_zip") == sorted([first, row])
    assert_equal_to_a_rebuild(ziptail)
    ziptail.commit("INSERT INTO t VALUES ('other', 0)", at="2024-01-03")
    assert "rebuilding" not in ziptail.once().stderr


@pytest.mark.parametrize("target", ["mariadb", "5.7"])
def test_a_target_that_lacks_the_keys_collation(ziptail, shared_server, target):
    ziptail.publish_to(shared_server(target))
    load(ziptail, "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, a VARCHAR(9),"
         " g VARCHAR(9) CHARSET gb18030) COLLATE utf8mb4_0900_ai_ci;"
         "INSERT INTO t VALUES ('😀', 'A', '𠀀'), ('😁', 'a', '链'), ('a', '', '')")
    assert ziptail.target.sql("SELECT k, g FROM dim_t_zip WHERE a = 'a' ORDER BY k") == [
        ("😀", "𠀀"), ("😁", "链")]
    ziptail.sql("INSERT INTO t VALUES ('a ', '', '')")
    if target == "mariadb":
        ziptail.once()
        ziptail.assert_mirrors("t", columns=["k", "a"])
    else:
        assert "'a' and 'a '" in ziptail.once(status=78).stderr


@pytest.mark.parametrize("server, target", [("9.6", "5.7"), ("mariadb", "8.4")],
                         indirect=["server"])
def test_a_target_that_lacks_a_type(ziptail, server, shared_server, target):
    ziptail.publish_to(shared_server(target))
    uuid = "01234567-89ab-1def-8123-456789ab0000"
    columns, values, expected = (
        ("k UUID PRIMARY KEY, a INET6", f"'{uuid}', '2001:db8::'", (uuid, "2001:db8::"))
        if server.mariadb else
        ("k INT PRIMARY KEY, a VECTOR(2)", "1, STRING_TO_VECTOR('[1]')", (1, b"\0\0\x80\x3f")))
    load(ziptail, f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({values})")
    assert ziptail.target.sql("SELECT k, a FROM dim_t_zip") == [expected]
    ziptail.run("verify")


@pytest.mark.parametrize("target", ["5.7", "mariadb"])
def test_verify_allows_for_how_another_server_prints(ziptail, shared_server, target):
    ziptail.publish_to(shared_server(target))
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY, f DOUBLE, j JSON); INSERT INTO t VALUES"
         " (1, '-0e0', JSON_ARRAY(1e0, '-0e0' + 0, CHAR(31 USING utf8mb4), '\"1.0,', 2.0))")
    ziptail.run("verify")
    ziptail.target.sql("UPDATE dim_t_zip SET j = JSON_SET(j, '$[3]', '\"1,')")
    ziptail.run("verify", status=1)


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
@pytest.mark.parametrize("definition, most, way_out", [
    (lambda size: f"t (k VARCHAR({size}) PRIMARY KEY)", 767, "`key`"),
    (lambda size: f"{'t' * size} (k INT PRIMARY KEY)", 40, "`target`")], ids=["key", "name"])
def test_limits_are_reached_but_not_passed(make_ziptail, server, definition, most, way_out):
    for size in (most, most + 1):
        ziptail = make_ziptail(server)
        table = definition(size).split()[0]
        ziptail.sql(f"CREATE TABLE {definition(size)}; INSERT INTO {table} (k) VALUES (1)")
        ziptail.map(table, first_load={"day": "2024-01-01"})
        if size == most:
            ziptail.once()
            ziptail.sql(f"DELETE FROM {table}")
            ziptail.once()
            assert ziptail.rows(f"dim_{table}_zip_all", "k") == [("1",)]
        else:
            result = ziptail.run("check", status=78)
            assert way_out in result.stdout + result.stderr


def test_a_row_larger_than_the_targets_packets(ziptail, shared_server, set_global):
    target = shared_server("5.7")
    ziptail.publish_to(target)
    set_global(target, max_allowed_packet=1 << 22, local_infile=0)
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY, a LONGBLOB, b LONGBLOB)")
    ziptail.sql("INSERT INTO t VALUES (1, REPEAT('a', 3 << 20), REPEAT('b', 3 << 20))")
    assert "max_allowed_packet" in ziptail.once(status=78).stderr
    set_global(target, local_infile=1)
    ziptail.once()
    digests = "MD5(a), MD5(b)"
    assert ziptail.rows("dim_t_zip", digests) == ziptail.sql(f"SELECT {digests} FROM t")
