"""A scan reads each row about once, whatever the key, and keeps nobody waiting."""

import re

import pytest

from harness.sample import assert_open_rows_equal_source

# With the LONGTEXT that each table gets, chunks end after 1, 9, 73, 585 and 4681 rows.
ROWS = 4800
NUMBERS = ("SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS i "
           "FROM digits a, digits b, digits c, digits e")
WORD = "CONCAT(ELT(1 + i % 5, 'é', 'E', '中', 'ß', 'z'), LEFT(SHA2(i, 224), 32))"
DOCUMENT = "IF(i % 50, JSON_ARRAY('x'), JSON_ARRAY(1.5))"
LABELS = "'z', 'é', 'y', 'a'"
WIDE_SET = ", ".join(f"'m{n}'" for n in range(64))

# Each has the columns `k` and `n`: (its definition, their values, the mapping's key).
TABLES = {
    "plain": ("(k INT, n INT, PRIMARY KEY (k, n))", "i % 3, i", None),
    "mixed_order": ("(k INT, n INT, PRIMARY KEY (k DESC, n))", "i % 3, i", None),
    "descending": ("(k INT, n INT, PRIMARY KEY (k DESC, n DESC))", "i % 3, i", None),
    "secondary": ("(k INT NOT NULL, n INT NOT NULL, UNIQUE (k, n), UNIQUE (n))", "i % 3, i", "k n"),
    "enum_first": (f"(k ENUM({LABELS}), n INT, PRIMARY KEY (k, n))", "1 + i % 2 * 3, i", None),
    "enum_last": (f"(k ENUM({LABELS}), n INT, PRIMARY KEY (n, k DESC))", "1 + i % 4, i DIV 4",
                  None),
    "bits": ("(k BIT(10), n INT, PRIMARY KEY (k, n))", "i % 3 * 300, i", None),
    "a_set": (f"(k SET({LABELS}) CHARSET latin1, n INT, PRIMARY KEY (k, n))", "i % 3 * 3, i", None),
    "wide_set": (f"(k SET({WIDE_SET}), n INT, PRIMARY KEY (k, n))", "(1 << 63) + i % 3, i", None),
    "prefix": ("(k TEXT, n INT, b BIT(9) DEFAULT 300, d DOUBLE DEFAULT 0.30000000000000004, "
               "v INT AS (2 * n), PRIMARY KEY (k(12)))", f"{WORD}, i", None),
    "shared_prefix": ("(k VARCHAR(40), n INT, PRIMARY KEY (k(1), n DESC))", f"{WORD}, i", None),
    "prefix_myisam": ("(k VARCHAR(40), n INT, PRIMARY KEY (k(1), n)) ENGINE MyISAM", f"{WORD}, i",
                      None),
    "prefix_beside_id": ("(k TEXT NOT NULL, n FLOAT PRIMARY KEY, UNIQUE (k(12)))",
                         f"{WORD}, i / 7", "k"),
    "prefix_with_float": ("(k TEXT, n FLOAT, PRIMARY KEY (k(12)))", f"{WORD}, i / 7", None),
    "prefix_with_invisible": ("(k TEXT, n INT, h INT DEFAULT 7 /*!80023 INVISIBLE */ "
                              "/*M! INVISIBLE */, PRIMARY KEY (k(12)))", f"{WORD}, i", None),
    "prefix_with_json": ("(k TEXT, n JSON, PRIMARY KEY (k(12)))",
                         f"{WORD}, {DOCUMENT}", None),
    "set_with_json": (f"(k SET({WIDE_SET}), n JSON, f FLOAT, PRIMARY KEY (k))",
                      f"i, {DOCUMENT}", None),
    "partitioned": ("(k INT, n INT, PRIMARY KEY (k, n)) PARTITION BY HASH (n) PARTITIONS 4",
                    "i % 3, i", None),
    "partitioned_prefix": ("(k VARCHAR(40), n INT, PRIMARY KEY (k(1), n)) "
                           "PARTITION BY HASH (n) PARTITIONS 4", f"{WORD}, i", None),
    "partitioned_set": (f"(k SET({LABELS}), n INT, PRIMARY KEY (k, n DESC)) "
                        "PARTITION BY HASH (n) PARTITIONS 4", "i % 3 * 3, i", None),
    "in_memory": ("(k INT PRIMARY KEY, n INT) ENGINE MEMORY", "i, i", None),
}
MARIADB_TABLES = {
    "hashed": ("(k VARCHAR(40) NOT NULL, n INT, UNIQUE (k) USING HASH)", f"{WORD}, i", "k"),
    "hashed_beside_id": ("(k VARCHAR(40) NOT NULL, n INT PRIMARY KEY, UNIQUE (k) USING HASH)",
                         f"{WORD}, i", "k"),
    "index_ignored": ("(k INT NOT NULL, n INT PRIMARY KEY, UNIQUE (k) IGNORED)", "-i, i", "k"),
    "uuids": ("(k UUID, n INT, PRIMARY KEY (k, n))", "MD5(i % 3 + 4), i", None),
}


def create(ziptail, table, rows=ROWS):
    definition, values, key = (TABLES | MARIADB_TABLES)[table]
    if "MEMORY" not in definition:
        definition = f"(note LONGTEXT, {definition[1:]}"
    ziptail.sql("CREATE TABLE IF NOT EXISTS digits (d INT PRIMARY KEY);"
                f"REPLACE INTO digits VALUES {', '.join(f'({d})' for d in range(10))};"
                f"SET sql_log_bin = 0; CREATE TABLE {table} {definition};"
                f"INSERT INTO {table} (k, n) SELECT {values} FROM ({NUMBERS}) s WHERE i < {rows};"
                "SET sql_log_bin = 1")
    return ziptail.map(table, layout="single", **({"key": key.split()} if key else {}))


def load_and_count(ziptail):
    """How many more rows the server read for a run than for an idle one, and how many it loaded."""
    def rows_read():
        return sum(int(n) for _, n in ziptail.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'"))

    before = rows_read()
    loaded, = re.findall(r"loaded \S+: (\d+) rows", ziptail.once().stderr)
    between = rows_read()
    ziptail.once()
    return (between - before) - (rows_read() - between), int(loaded)


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
@pytest.mark.quick
def test_each_row_is_read_about_once(ziptail, server):
    target = ziptail.config.pop("target")
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t")
    overhead, _ = load_and_count(ziptail)
    tables = [*TABLES, *(MARIADB_TABLES if server.mariadb else [])]
    wasteful = {}
    for table in tables:
        create(ziptail, table)
        read, loaded = load_and_count(ziptail)
        if read - overhead > 1.3 * ROWS or loaded != ROWS:
            wasteful[table] = (read - overhead, loaded)
    assert wasteful == {}
    ziptail.config["target"] = target
    ziptail.once()
    for table in tables:
        ziptail.assert_mirrors(table)


def start_slow_load(ziptail):
    ziptail.config["source"]["scan_rows_per_second"] = 400
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.status()["tables"][0]["loaded_rows"], "a first bookmark")


@pytest.mark.parametrize("table, resumes", [("shared_prefix", True), ("prefix_beside_id", True),
                                            ("prefix_with_float", False)])
def test_a_killed_load_goes_on_or_starts_over(ziptail, table, resumes):
    create(ziptail, table)
    start_slow_load(ziptail)
    ziptail.kill()
    ziptail.sql(f"DELETE FROM {table} ORDER BY k DESC LIMIT 1")
    del ziptail.config["source"]["scan_rows_per_second"]
    log = ziptail.once().stderr
    assert ("resuming" in log) == resumes
    assert re.search(rf"loaded \S+: ({ROWS}|{ROWS - 1}) rows", log)
    assert_open_rows_equal_source(ziptail, table)


@pytest.mark.parametrize("server", ["5.7", "8.4", "9.6", "mariadb"], indirect=True)
def test_a_scan_by_a_prefix_sees_only_what_is_committed(ziptail, server):
    create(ziptail, "prefix", rows=100)
    with server.session(ziptail.database) as writer:
        writer.sql("BEGIN; DELETE FROM prefix WHERE n < 10; UPDATE prefix SET n = -n;"
                   "INSERT INTO prefix (k) VALUES ('new')")
        ziptail.once()
    assert_open_rows_equal_source(ziptail, "prefix")


@pytest.mark.parametrize("server, table", [("8.4", "prefix"), ("8.4", "prefix_with_float"),
                                           ("mariadb", "hashed")], indirect=["server"])
def test_ddl_gets_past_a_scan_by_any_key(ziptail, table):
    create(ziptail, table)
    # More than the link's buffers hold, so that a single statement would still be running.
    ziptail.sql(f"SET sql_log_bin = 0; UPDATE {table} SET note = REPEAT('x', 4000);"
                "SET sql_log_bin = 1")
    del ziptail.config["target"]
    start_slow_load(ziptail)
    ziptail.sql(f"SET lock_wait_timeout = 3; ALTER TABLE {table} COMMENT 'altered'")
    if table != "prefix":
        ziptail.wait_until(lambda: "gives way" in ziptail.log())
    ziptail.stop()


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_other_tables_add_nothing_to_the_cost_of_a_load(ziptail):
    def cost():
        ziptail.config["store"]["path"] += "-next"
        return load_and_count(ziptail)[0]

    del ziptail.config["target"]
    create(ziptail, "prefix", rows=10)
    cost()  # fills the server's caches
    alone = cost()
    for number in range(100):
        ziptail.sql(f"CREATE TABLE other{number} (id INT PRIMARY KEY, a INT, b INT UNIQUE)")
    assert cost() < alone + 100


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_a_view_of_a_keyed_table_is_still_a_view(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); CREATE VIEW v AS SELECT * FROM t")
    ziptail.map("v")
    assert "it is a VIEW" in ziptail.run("check", status=78).stdout
