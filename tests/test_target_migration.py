"""Schema changes reach the published tables without a row being sent, and leave them as new ones.

ZIPTAIL_SEEDS=100 runs that many seeds of the random test, spread over the servers. More than one
also runs the other tests on every server.
"""

import os
import re
from collections import Counter

import pytest

from harness.server import KINDS
from harness.session import quote
from test_random_tables import KEYS, Generator
from test_target import capture_only, started, wait_for

SEEDS = int(os.environ.get("ZIPTAIL_SEEDS", 1))
STEP = re.compile(rb"(ALTER|CREATE|DROP|RENAME|INSERT|UPDATE|COMMIT)\b")
SENDS_ROWS = re.compile(rb"LOAD DATA|INSERT INTO \S+ \(")


def on(*kinds):
    return pytest.mark.parametrize("server", KINDS if SEEDS > 1 else kinds, indirect=True)


def statement_of(request):
    """Newer clients put two bytes of query attributes first."""
    return request[5:].removeprefix(b"\0\1")


class Watch:
    """Sees what the target is asked, and can stand in the way."""

    def __init__(self, ziptail, proxy_for):
        self.ziptail = ziptail
        self.proxy = proxy_for(ziptail, "target")
        ziptail.config["target"]["tls"] = {"mode": "disabled"}
        self.statements = []
        self.before_step = lambda: None
        self.proxy.tap = self._tap

    def _tap(self, request):
        self.statements.append(statement_of(request))
        if STEP.match(self.statements[-1]):
            self.before_step()

    def publish(self):
        """The way that the tables took, and how many rows were sent."""
        self.statements.clear()
        log = self.ziptail.once().stderr
        sent = sum(map(int, re.findall(r"(\d+) rows(?: written|$)", log, re.MULTILINE)))
        assert bool(sent) == any(map(SENDS_ROWS.match, self.statements))
        way = ("rebuilt" if "rebuilt" in log else "copied" if self.count(b"RENAME") else
               "in place" if self.count(b"ALTER") else "untouched")
        return way, sent

    def count(self, start):
        return sum(each.startswith(start) for each in self.statements)


def exact(name, kind):
    number = kind in ("enum", "set", "bit")
    return (f"CAST({quote(name)} AS UNSIGNED)" if number else f"CONCAT({quote(name)} * 1e0)"
            if kind in ("float", "double") else f"HEX(CAST({quote(name)} AS BINARY))")


def contents(session, database):
    """Each table's definition and rows, and the view's. A day with no rows needs no table."""
    found = {}
    for name in set(session.tables(database)) - {"ziptail_state"}:
        columns = session.columns(database, name)
        rows = Counter(session.sql(f"SELECT {', '.join(map(exact, columns, columns.values()))}"
                                   f" FROM {quote(database, name)}"))
        if name.endswith("_all"):
            found[name] = list(columns.items()), rows
        elif rows or not name[-1].isdigit():
            found[name] = session.sql(f"SHOW CREATE TABLE {quote(database, name)}")[0][1], rows
    return found


def assert_as_new(ziptail):
    """The tables equal those that a full export makes in an empty database."""
    fresh = ziptail.target_database + "_fresh"
    ziptail.config["target"]["database"] = fresh
    try:
        ziptail.run("export", "--full")
        assert contents(ziptail.target, ziptail.target_database) == contents(ziptail.target, fresh)
    finally:
        ziptail.config["target"]["database"] = ziptail.target_database
        ziptail.target.sql(f"DROP DATABASE IF EXISTS {fresh}")


def load(ziptail, statements, change="UPDATE t SET a = a + 1", **settings):
    """Publishes an open table and an expired one."""
    ziptail.sql("SET sql_mode = 'ALLOW_INVALID_DATES';" + statements +
                "; SET sql_mode = 'ALLOW_INVALID_DATES,STRICT_ALL_TABLES'")
    mapping = ziptail.map("t", first_load={"day": "2024-01-01"}, **settings)
    capture_only(ziptail)
    ziptail.commit(change, at="2024-01-02")
    ziptail.once()
    return mapping


def alter(ziptail, *statements, day=3):
    for statement in statements:
        is_dml = statement.startswith(("UPDATE", "INSERT", "DELETE"))
        ziptail.commit("ALTER TABLE t " * (not is_dml) + statement, at=f"2024-01-{day:02} 12:00")


SMALL = "CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1), (2, 2)"
VARIED = """
    CREATE TABLE t (id INT, k VARCHAR(9) CHARSET latin1, a INT, secret VARCHAR(9) CHARSET latin1,
        gone INT, n INT UNSIGNED, d DECIMAL(5,2), f FLOAT, b BIT(3), day DATE, at TIMESTAMP NULL,
        e ENUM('x', 'y'), s SET('p', 'q'), word ENUM('m', 'n'), v VARCHAR(9), c CHAR(4) CHARSET gbk,
        raw BINARY(2), j JSON, PRIMARY KEY (id, k));
    INSERT INTO t VALUES
        (1, 'é', 1, 'ü', 1, 4294967295, -1.25, 0.1, 5, '2023-02-31', 0, 'y', 'q', 'n', 'v ', '中',
         'a', '{"k": [1.0, "😀"]}'),
        (2, 'k', 2, NULL, 2, 0, NULL, -3e38, 0, '0000-00-00', '2024-01-01', 'x', 'p,q', 0, '', '?',
         NULL, NULL),
        (3, '', 3, '', 3, NULL, 0, NULL, NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, '', '1')"""


@on(*KINDS)
def test_changes_that_keep_every_value_send_no_row(ziptail, server, proxy_for):
    ziptail.set_mask_key(b"k" * 32)
    watch = Watch(ziptail, proxy_for)
    load(ziptail, VARIED, mask=["secret"], changes="ch")

    alter(ziptail, "DROP gone", "MODIFY a INT NOT NULL")
    assert watch.publish() == ("untouched", 0)

    alter(ziptail, "ADD z INT FIRST, ADD note TEXT AFTER a, ADD seen TIMESTAMP(3) NULL",
          "MODIFY e ENUM('x', 'y', 'z') COMMENT 'it''s', MODIFY v VARCHAR(20)")
    assert watch.publish() == ("in place", 0)
    assert not watch.count(b"INSERT INTO `%s`.`_" % ziptail.target_database.encode())
    assert server.kind == "5.7" or not any(b"= DEFAULT" in each for each in watch.statements)
    assert_as_new(ziptail)

    # Each update sends an open row, an expired one and a change.
    alter(ziptail, "UPDATE t SET a = 7 WHERE id = 1",
          "CHANGE a renamed INT AFTER j, MODIFY id BIGINT, MODIFY n DECIMAL(12,1),"
          " MODIFY d DECIMAL(9,4), MODIFY f DOUBLE, MODIFY b BIT(64), MODIFY day DATETIME(2),"
          " MODIFY at TIMESTAMP(6) NULL, MODIFY e ENUM('z', 'y', 'x'), MODIFY s SET('o', 'p', 'q'),"
          " MODIFY v TEXT, MODIFY raw VARBINARY(9), MODIFY word VARCHAR(5), ADD later INT",
          "MODIFY c CHAR(4) CHARSET utf8mb4, MODIFY secret VARCHAR(9) CHARSET utf8mb4",
          "UPDATE t SET later = 1 WHERE id = 1", "INSERT INTO t (id, k) VALUES (4, '')", day=4)
    way, sent = watch.publish()
    assert way == "copied" and sent <= 8
    assert_as_new(ziptail)
    ziptail.run("verify")


@on("8.4")
def test_a_backfilled_default_sends_no_row(ziptail, server, proxy_for):
    watch = Watch(ziptail, proxy_for)
    load(ziptail, SMALL, added_columns="backfill", changes="ch")
    alter(ziptail, """ADD n INT NOT NULL DEFAULT -7, ADD v VARCHAR(9) DEFAULT '中',
        ADD e ENUM('x', 'é') CHARSET latin1 DEFAULT 'é', ADD s SET('1', '0') DEFAULT '0',
        ADD f FLOAT DEFAULT 0.1, ADD b BIT(9) DEFAULT 257, ADD y YEAR NOT NULL,
        ADD at DATETIME(3) DEFAULT '2023-02-28 01:02:03.4', ADD raw BINARY(2) DEFAULT 'a',
        ADD c CHAR(2) CHARSET latin1 DEFAULT 'é'""")
    assert watch.publish() == ("in place", 0)
    assert ziptail.rows("dim_t_zip_all", "n, e") == [("-7", "é")] * 4
    assert_as_new(ziptail)
    # MySQL has no plain default for TEXT.
    alter(ziptail, "ADD note VARCHAR(3) DEFAULT 'x'", "MODIFY note TEXT")
    assert watch.publish() == ("in place" if server.kind == "mariadb" else "copied", 0)
    assert_as_new(ziptail)


@on("mariadb")
def test_what_the_server_would_get_wrong_is_rebuilt(ziptail, proxy_for):
    watch = Watch(ziptail, proxy_for)
    load(ziptail, "CREATE TABLE t (id INT PRIMARY KEY, a INT, at TIMESTAMP NULL, c VARCHAR(4)"
         " CHARSET gbk); INSERT INTO t VALUES (1, 1, '2024-01-01', X'A140')",
         "UPDATE t SET a = 2, c = NULL")
    # A code with no Unicode form; a version that is undone; a time zone.
    for change, rows in [("MODIFY c VARCHAR(4) CHARSET utf8mb4", 2), ("DROP a, DROP c", 1),
                         ("MODIFY at DATETIME", 2)]:
        alter(ziptail, change, day=2)
        assert watch.publish() == ("rebuilt", rows)
    ziptail.run("verify")


def test_indexes_pins_and_other_layouts_come_along(ziptail, proxy_for):
    watch = Watch(ziptail, proxy_for)
    ziptail.map("t", target="one", layout="single", grain="instant",
                first_load={"day": "2024-01-01"})
    load(ziptail, SMALL)

    def indexed():
        return ziptail.target.sql(
            "SELECT index_name, column_name FROM information_schema.statistics"
            " WHERE table_schema = DATABASE() AND index_name <> 'PRIMARY' ORDER BY 1")

    ziptail.run("rollback", "--to", "2024-01-03", "--table", "dim_t_zip")
    alter(ziptail, "ADD b INT")
    assert watch.publish() == ("in place", 0)
    alter(ziptail, "ADD c INT", "MODIFY a BIGINT", "UPDATE t SET a = 1 << 40", day=4)
    assert watch.publish() == ("copied", 4)
    assert list(ziptail.target.columns(ziptail.target_database, "dim_t_zip_all").items())[1:4] == [
        ("a", "bigint"), ("b", "int"), ("start_date", "date")]
    ziptail.run("verify")
    ziptail.run("rollback", "--undo", "--table", "dim_t_zip")

    ziptail.target.sql("ALTER TABLE dim_t_zip ADD INDEX i (a); ALTER TABLE one ADD INDEX j (b)")
    for change, way, names in [
            ("ADD d INT", "in place", "ab"),
            ("RENAME COLUMN a TO b, RENAME COLUMN b TO a", "copied", "ba"),
            ("RENAME COLUMN a TO e", "copied", "be")]:
        alter(ziptail, change, day=5)
        assert watch.publish() == (way, 0)
        assert indexed() == list(zip("ij", names))
    ziptail.target.sql("ALTER TABLE dim_t_zip DROP INDEX i; ALTER TABLE one DROP INDEX j;"
                       "ALTER TABLE one ADD f INT DEFAULT 1 AFTER d")
    alter(ziptail, "ADD f INT", day=5)
    assert watch.publish() == ("copied", 0)
    assert_as_new(ziptail)


def test_keys_that_tie(ziptail, proxy_for):
    watch = Watch(ziptail, proxy_for)
    load(ziptail, "CREATE TABLE t (k VARCHAR(3) PRIMARY KEY, a INT, gone INT);"
         "INSERT INTO t VALUES ('abc', 0, 0)", soft_delete={"column": "gone", "keep": "both"})
    alter(ziptail, "UPDATE t SET gone = 1", "UPDATE t SET gone = 0, k = 'ABC'",
          "UPDATE t SET gone = 1")
    ziptail.once()
    assert ziptail.state("dim_t_zip")["ties"]
    rows = len(ziptail.rows("dim_t_zip_all"))
    alter(ziptail, "CHANGE a b BIGINT", day=4)
    assert watch.publish() == ("copied", 0)
    assert_as_new(ziptail)
    alter(ziptail, "MODIFY k VARCHAR(3) COLLATE utf8mb4_bin", day=4)
    assert watch.publish()[0] == "rebuilt"
    assert len(ziptail.rows("dim_t_zip_all")) == rows + 1


@on("mariadb")
@pytest.mark.parametrize("kind, count, more", [("VARCHAR(8000)", 2, 1), ("BINARY(250)", 30, 5)],
                         ids=["row", "page"])
def test_a_row_that_gets_too_wide(ziptail, proxy_for, kind, count, more):
    watch = Watch(ziptail, proxy_for)
    load(ziptail, SMALL + "; ALTER TABLE t " + ", ".join(
        f"ADD c{n} {kind} DEFAULT 'x'" for n in range(count)))
    for step in range(2):
        alter(ziptail, ", ".join(f"DROP c{n}, ADD c{n + count} {kind}"
                                 for n in range(step * more, (step + 1) * more)))
        assert watch.publish() == ("copied", 0)
    types = ziptail.target.columns(ziptail.target_database, "dim_t_zip").values()
    assert {"text", "blob"} & set(types)
    assert_as_new(ziptail)
    ziptail.run("verify")


@on("mariadb")
@pytest.mark.parametrize("change", ["ADD c{0} INT", "CHANGE c{1} c{0} INT",
                                    *["ADD c{0} INT DEFAULT 5"] * (SEEDS > 1)])
def test_readers_have_a_whole_state_wherever_the_link_is_cut(ziptail, server, proxy_for, change):
    watch = Watch(ziptail, proxy_for)
    load(ziptail, SMALL + "; ALTER TABLE t ADD c0 INT", added_columns="backfill")
    value = "5" if "DEFAULT" in change else None
    names = ["dim_t_zip", "dim_t_zip_expire_20240102", "dim_t_zip_all"]
    whole = [ziptail.rows(name, "id, a") for name in names]
    seen, steps = [], 0

    def look():
        nonlocal steps
        try:
            seen.append([ziptail.rows(name, "id, a") for name in names])
        except Exception as error:
            seen.append(error)
        steps += 1
        if steps == cut_at:
            watch.proxy.cut()

    watch.before_step = look
    for cut_at in range(1, 99):
        alter(ziptail, change.format(cut_at, cut_at - 1))
        steps = 0
        if ziptail.once(status=None).status == 0:
            break
        watch.statements.clear()
        log = ziptail.run("export").stderr
        assert "rebuil" not in log or "CHANGE" in change
        assert not watch.count(b"RENAME") or "CHANGE" in change or value
        assert [ziptail.rows(name, f"c{cut_at}")[0] for name in names] == [(value,)] * 3
        assert ziptail.target_tables() == sorted([*names, "ziptail_state"])
    watch.before_step = lambda: None
    assert cut_at > 6 and all(each == whole for each in seen)
    assert_as_new(ziptail)
    ziptail.run("verify")


@on("8.4")
def test_a_blocked_alter_lets_readers_pass_and_its_work_is_kept(ziptail, server, proxy_for):
    watch = Watch(ziptail, proxy_for)
    load(ziptail, SMALL)
    rows = ziptail.rows("dim_t_zip_all")
    alter(ziptail, "ADD b INT")
    capture_only(ziptail)
    with server.session(ziptail.target_database) as reader:
        reader.sql("BEGIN; SELECT * FROM dim_t_zip_expire_20240102")
        with started(ziptail, "export"):
            wait_for(ziptail, "ALTER TABLE %expire")
            assert ziptail.rows("dim_t_zip_all") == rows
    assert ziptail.rows("dim_t_zip", "b") == [(None,)] * 2
    ziptail.run("verify")
    alter(ziptail, "CHANGE b c INT")
    assert watch.publish() == ("copied", 0)
    assert_as_new(ziptail)


class Widener(Generator):
    """Mostly keeps a column within its family of types."""

    FAMILIES = [["tinyint", "int", "bigint", "smallint", "mediumint", "decimal"],
                ["float", "double"], ["date", "datetime"],
                ["char", "varchar", "text", "tinytext", "mediumtext", "longtext"],
                ["binary", "varbinary", "blob", "mediumblob"]]

    def clause(self):
        others = [each for each in self.columns().items() if each[0] not in self.key()]
        if not others or self.chance.random() < 0.4:
            return super().clause()
        name, kind = self.chance.choice(others)
        if self.chance.random() < 0.3:
            default = self.chance.choice(["1", "'1'", "'b'", "'2024-01-02'", "0"])
            return f"ADD n{self.chance.randrange(9)} {self.definition(KEYS)} NULL DEFAULT {default}"
        family = next((each for each in self.FAMILIES if kind in each), [kind])
        return (f"MODIFY {quote(name)} {self.definition(family)} NULL"
                f" COMMENT '{self.chance.choice('ab')}'")


@pytest.mark.parametrize("server, seed", [
    pytest.param(KINDS[(seed + 2) % len(KINDS)], seed, marks=[pytest.mark.sanitize] * (seed == 0))
    for seed in range(SEEDS)], indirect=["server"])
def test_random_changes_leave_the_tables_as_new(ziptail, proxy_for, seed):
    generator, watch, ways = Widener(ziptail, seed), Watch(ziptail, proxy_for), Counter()
    chance = generator.chance
    ziptail.sql("SET sql_mode = NO_AUTO_VALUE_ON_ZERO")
    try:
        generator.create()
        generator.write(15)
        ziptail.map("t", first_load={"day": "2024-01-01"}, changes="ch",
                    layout=chance.choice(["daily", "daily", "single"]),
                    grain=chance.choice(["day", "instant"]),
                    added_columns=chance.choice(["version", "backfill"]))
        ziptail.once()
        for _ in range(6):
            for _ in range(chance.choice([1, 1, 2])):
                generator.write(chance.choice([0, 3]))
                generator.alter()
                generator.write(chance.choice([0, 6]))
            ways[watch.publish()[0]] += 1
            assert_as_new(ziptail)
        ziptail.run("verify")
        assert ways["rebuilt"] < 6
    finally:
        print("\n".join(generator.statements), ways)
