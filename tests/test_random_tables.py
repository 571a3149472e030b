"""Random tables, values and ALTERs: after each step the open table equals the source.

ZIPTAIL_SEEDS=100 runs that many seeds, spread over the servers.
"""

import json
import os
import random
import re
import struct
from decimal import Decimal

import pymysql
import pytest

from harness.compare import assert_same_rows
from harness.server import KINDS
from harness.session import quote
from harness.story import Story

STEPS = 8
CHARSETS = ["utf8mb4", "utf8mb3", "latin1", "ascii", "gbk", "cp932", "cp1251", "ucs2", "utf16"]
LETTERS = "aAb09 ,\\'\"\t\n\0%éßЖ中表ｱ€😀"
LABELS = ["a", "b", "c d", "0", "12", "it's"]
INTEGERS = ["tinyint", "smallint", "mediumint", "int", "bigint"]
REALS = ["float", "double"]
TIMES = ["date", "datetime", "timestamp", "time"]
BYTES = ["binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"]
KEYS = [*INTEGERS, *TIMES, "decimal", "double", "year", "bit", "char", "varchar", "binary",
        "varbinary", "enum", "set"]
TYPES = [*KEYS, "float", "text", "tinytext", "longtext", "blob", "mediumblob", "json", "point"]
# The client's errors start here. Those below are the server refusing a random statement.
CLIENT_ERRORS = range(2000, 3000)
SYNTAX_ERROR = 1064


def literal(text):
    return f"_utf8mb4 X'{text.encode().hex()}'"


class Generator:
    def __init__(self, ziptail, seed):
        self.ziptail = ziptail
        self.chance = random.Random(seed)
        self.names = [f"c{n}" for n in range(9)] + ["select", "a `b`", "列"]
        self.statements = []

    def definition(self, kinds):
        chance = self.chance
        kind = chance.choice(kinds)
        charset = f" CHARSET {chance.choice(CHARSETS)}"
        if kind in INTEGERS:
            return kind + chance.choice(["", " UNSIGNED"])
        if kind == "decimal":
            precision = chance.choice([1, 5, 10, 19, 40, 65])
            return f"decimal({precision}, {chance.randint(0, min(precision, 30))})"
        if kind in ("datetime", "timestamp", "time"):
            return f"{kind}({chance.randint(0, 6)})"
        if kind in ("bit", "binary"):
            return f"{kind}({chance.choice([1, 7, 16, 33, 64])})"
        if kind in ("char", "varchar", "varbinary"):
            return f"{kind}({chance.choice([1, 8, 70, 255])})" + charset * ("char" in kind)
        if kind in ("enum", "set"):
            labels = chance.sample(LABELS, chance.randint(1, len(LABELS)))
            return (f"{kind}({', '.join(map(self.ziptail.source.connection.escape, labels))})"
                    f" CHARSET {chance.choice(CHARSETS[:5])}")
        return kind + charset * ("text" in kind)

    def value(self, kind):
        """The server cuts it to fit."""
        chance = self.chance
        text = "".join(chance.choices(LETTERS, k=chance.choice([0, 1, 3, 9, 300])))
        whole = chance.getrandbits(chance.choice([1, 3, 7, 16, 31, 63, 64]))
        time = f"{chance.randrange(24)}:{chance.randrange(60)}:07.{chance.randrange(10 ** 6):06}"
        if kind in (*INTEGERS, "decimal"):
            return f"{chance.choice('+-')}{whole}.{chance.getrandbits(chance.choice([1, 70]))}"
        if kind in REALS:
            return f"{chance.uniform(-9, 9):.{chance.choice([0, 2, 17])}f}e{chance.randint(-9, 20)}"
        if kind == "time":
            return f"'{chance.choice('- ')}{chance.choice([0, 0, 33])} {time}'"
        if kind in TIMES:
            year = chance.choice([1000, 1970, 2000, 2024, 2037, 9999])
            return chance.choice(["0", *[f"'{year}-{chance.randint(1, 12)}-28 {time}'"] * 7])
        if kind in ("enum", "set"):
            return str(chance.randrange(7))
        if kind in BYTES:
            return f"X'{chance.randbytes(chance.choice([0, 1, 16, 300])).hex()}'"
        return {
            "year": str(chance.choice([0, 1901, 2024, 2155])),
            "bit": str(whole),
            "point": f"POINT({whole}, {chance.random()})",
            "json": literal(json.dumps(chance.choice([whole, text, {"k": [text, None, 1.5]}]))),
        }.get(kind, literal(text))

    def columns(self):
        return self.ziptail.source.columns(self.ziptail.database, "t")

    def key(self):
        return [row[4] for row in self.ziptail.sql("SHOW INDEX FROM t WHERE key_name = 'PRIMARY'")]

    def run(self, statement):
        try:
            self.ziptail.sql(statement)
        except pymysql.MySQLError as error:
            if error.args[0] in CLIENT_ERRORS or error.args[0] == SYNTAX_ERROR:
                raise
            return False
        self.statements.append(statement[:300])
        return True

    def create(self):
        names = [quote(name) for name in self.chance.sample(self.names, self.chance.randint(3, 7))]
        key = self.chance.sample(names, self.chance.randint(1, 2))
        columns = [f"{name} {self.definition(KEYS)} NOT NULL" if name in key
                   else f"{name} {self.definition(TYPES)} NULL" for name in names]
        assert self.run(f"CREATE TABLE t ({', '.join(columns)}, PRIMARY KEY ({', '.join(key)}))")

    def write(self, count):
        chance, columns = self.chance, self.columns()
        for _ in range(count):
            assignments = [
                f"{quote(name)} = {'NULL' if chance.random() < 0.1 else self.value(kind)}"
                for name, kind in columns.items()]
            some = f"WHERE RAND({chance.randrange(999)}) < 0.3"
            self.run(chance.choice([
                *[f"REPLACE t SET {', '.join(assignments)}"] * 4,
                *[f"UPDATE IGNORE t SET {chance.choice(assignments)} {some}"] * 2,
                f"DELETE FROM t {some} LIMIT 1"]))

    def clause(self):
        chance, names, key = self.chance, list(self.columns()), self.key()
        others = [name for name in names if name not in key]
        free = quote(chance.choice([name for name in self.names if name not in names] or names))
        place = chance.choice(["", "", "FIRST", f"AFTER {quote(chance.choice(names))}"])
        new = self.definition(TYPES)
        default = chance.choice(["NULL", "NULL DEFAULT 1", "NOT NULL" if "(" in new else "NULL"])
        clauses = [f"ADD {free} {new} {default} {place}"] * 2
        if others:
            other = quote(chance.choice(others))
            clauses += [f"DROP {other}", *[f"MODIFY {other} {new} NULL {place}"] * 3,
                        f"CHANGE {other} {free} {new} NULL {place}", f"ADD INDEX ({other})"]
        if self.ziptail.server.kind != "5.7":
            one, two = map(quote, chance.choices(names, k=2))
            clauses += [f"RENAME COLUMN {one} TO {free}",
                        f"RENAME COLUMN {one} TO {two}, RENAME COLUMN {two} TO {one}"]
        return chance.choice(clauses)

    def alter(self):
        chance = self.chance
        luck = chance.random()
        if luck < 0.05:
            assert self.run("TRUNCATE t")
            return
        table = "copy" if luck < 0.2 else "t"
        if table == "copy":
            assert self.run("CREATE TABLE copy LIKE t; INSERT copy SELECT * FROM t")
        while True:
            clauses = [self.clause() for _ in range(chance.randint(1, 3))]
            # Renames of the copy's columns cannot be followed, and the key must be.
            is_allowed = table == "t" or not any("RENAME" in each for each in clauses)
            if is_allowed and self.run(f"ALTER TABLE {table} {', '.join(clauses)}"):
                break
        if table == "copy":
            assert self.run("RENAME TABLE t TO old, copy TO t; DROP TABLE old")


def types_of(session, table):
    return {name: (kind, charset) for name, kind, charset in session.sql(
        "SELECT column_name, CAST(data_type AS CHAR), character_set_name "
        "FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = %s",
        table)}


def selector(name, own, other):
    (kind, charset), (_, other_charset) = own, other
    if kind in REALS or kind == "bit":
        return f"{quote(name)} * 1e0" if kind in REALS else f"{quote(name)} + 0"
    if charset and charset != other_charset and (other_charset or kind in ("enum", "set")):
        return f"CAST(CONVERT({quote(name)} USING utf8mb4) AS BINARY)"
    return f"CAST({quote(name)} AS BINARY)"


def meaning(value, kind, published):
    """A value of the source's type `kind`, whichever wider type may be holding it."""
    if value is None:
        return None
    is_text = isinstance(value, bytes)
    if kind in (*INTEGERS, "decimal", "year", "bit"):
        return Decimal(value.decode() if is_text else str(value))
    if kind == "float" and is_text:
        return struct.unpack("f", struct.pack("f", float(value)))[0]
    if kind in REALS:
        return float(value)
    if kind in TIMES:
        return re.sub(rb" 00:00:00$", b"", re.sub(rb"\.0*$|(\.\d*?)0+$", rb"\1", value))
    if kind == "json" and published != "json":
        return json.dumps(json.loads(value), sort_keys=True)
    return value


def assert_same_values(ziptail):
    source, target = types_of(ziptail.source, "t"), types_of(ziptail.target, "dim_t_zip")

    def rows(session, table, own, other):
        selectors = [selector(name, own[name], other[name]) for name in source]
        return [tuple(meaning(value, source[name][0], target[name][0])
                      for name, value in zip(source, row))
                for row in session.sql(f"SELECT {', '.join(selectors)} FROM {table}")]

    assert_same_rows(rows(ziptail.target, "dim_t_zip", target, source),
                     rows(ziptail.source, "t", source, target),
                     str({name: (source[name], target[name]) for name in source}))


@pytest.mark.parametrize("server, seed", [
    pytest.param(KINDS[(seed + 2) % len(KINDS)], seed, marks=[pytest.mark.sanitize] * (seed == 0))
    for seed in range(int(os.environ.get("ZIPTAIL_SEEDS", len(KINDS))))], indirect=["server"])
def test_the_open_table_equals_the_source_after_each_step(ziptail, seed):
    generator = Generator(ziptail, seed)
    story = Story(ziptail, follows=seed % 2 == 1)
    ziptail.sql("SET sql_mode = NO_AUTO_VALUE_ON_ZERO")
    try:
        generator.create()
        generator.write(15)
        story.load("DO 0")
        for _ in range(STEPS):
            for _ in range(generator.chance.choice([1, 1, 2])):
                generator.write(3)
                generator.alter()
                generator.write(generator.chance.choice([0, 6]))
            story.publish()
            assert_same_values(ziptail)
        assert "do not fit" not in story.log()
        ziptail.run("verify")
    finally:
        print("\n".join(generator.statements))
