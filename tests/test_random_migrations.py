"""Random migrations, cascades and text statements, held against the source at each day's end.

ZIPTAIL_SEEDS=60 runs that many seeds.
"""

import csv
import os
import random
import re
from decimal import Decimal, InvalidOperation

import pytest

from harness.server import KINDS
from harness.story import Story, date

DAYS = range(2, 16)
KEYS = 30
SEEDS = range(int(os.environ.get("ZIPTAIL_SEEDS", 6)))

# Each type, then the ones that it widens to, with a value that only just fits.
WIDENINGS = [
    [("TINYINT", "-128"), ("INT", "-2147483648"), ("DECIMAL(20,0)", "99999999999999999999")],
    [("DECIMAL(6,2)", "99.26"), ("DECIMAL(9,3)", "-9999.125")],
    [("VARCHAR(3) CHARSET latin1", "'ééé'"), ("VARCHAR(300) CHARSET utf8mb4", "'a😀 b'"),
     ("TEXT CHARSET utf8mb4", "REPEAT('ü', 400)")],
    [("CHAR(2) CHARSET gbk", "'中文'"), ("VARCHAR(4) CHARSET utf16", "'文😀'")],
    [("ENUM('a','b')", "'b'"), ("ENUM('c','b','a')", "'c'")],
    [("SET('a','b')", "'a,b'"), ("SET('a','b','c')", "'a,c'")],
    [("DATE", "'2020-02-29'"), ("DATETIME", "'2020-02-29 01:02:03'"),
     ("DATETIME(3)", "'2020-02-29 01:02:03.456'")],
    [("TIME", "'-01:02:03'"), ("TIME(2)", "'-01:02:03.45'")],
    [("FLOAT", "0.5"), ("DOUBLE", "0.3")],
]
ROUNDED = [("DECIMAL(9,1)", "7.5")]
PARTITIONS = "PARTITION BY HASH (id) PARTITIONS 8"
CASCADING = ", FOREIGN KEY (parent) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE"


class Source:
    """The table `t`, which is partitioned or else a child of `p`. Each write has its own stamp."""

    def __init__(self, story, chance, has_parent):
        self.story = story
        self.chance = chance
        self.has_parent = has_parent
        self.columns = {f"c{i}": types for i, types in enumerate(WIDENINGS)}
        self.names = (f"n{number}" for number in range(1000))
        self.day = self.stamp = self.texts = 0
        self.opaque_days = []  # of each statement whose result only the server knows
        listed = "".join(f", {name} {types[0][0]}" for name, types in self.columns.items())
        story.sql("CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE beat (id INT PRIMARY KEY);"
                  f"INSERT INTO p VALUES {', '.join(f'({key})' for key in range(KEYS))};"
                  f"CREATE TABLE t (id INT PRIMARY KEY, stamp INT, parent INT{listed}"
                  + (f"{CASCADING})" if has_parent else f") {PARTITIONS}"))
        story.sql(";".join(self.row(key) for key in range(KEYS)))

    def run(self, *statements):
        self.story.day(self.day, *statements)

    def a_parent(self):
        return self.chance.choice(self.story.sql("SELECT id FROM p ORDER BY id"))[0]

    def row(self, key):
        self.stamp += 1
        values = "".join(f", {name} = {types[0][1] if self.chance.random() < 0.8 else 'NULL'}"
                         for name, types in self.columns.items())
        return f"REPLACE t SET id = {key}, stamp = {self.stamp}, parent = {self.a_parent()}{values}"

    def write(self):
        key = self.chance.randrange(KEYS)
        self.run(self.row(key) if self.chance.random() < 0.8 else f"DELETE FROM t WHERE id = {key}")

    def plain_clause(self):
        """One that keeps every value, and the column's old and new names."""
        chance, columns = self.chance, self.columns
        old = chance.choice(sorted(columns))
        place = chance.choice(["", "FIRST", "AFTER id"])
        what = chance.choice(["add", "add", "drop", "widen", "widen", "rename"])
        if what == "add" or len(columns) < 4:
            new = next(self.names)
            columns[new] = chance.choice(WIDENINGS)
            kind, value = columns[new][0]
            return f"ADD {new} {kind} DEFAULT {chance.choice([value, 'NULL'])} {place}", None, new
        types = columns.pop(old)
        if what == "drop":
            return f"DROP {old}", old, None
        new = next(self.names) if what == "rename" else old
        columns[new] = types[1:] if what == "widen" and len(types) > 1 else types
        return f"CHANGE {old} {new} {columns[new][0][0]} {place}", old, new

    def alter(self):
        self.run(f"ALTER TABLE t {self.plain_clause()[0]}")

    def cascade(self):
        parent = self.a_parent()
        self.run(self.chance.choice([f"DELETE FROM p WHERE id = {parent}",
                                     f"UPDATE p SET id = id + 100 WHERE id = {parent}"]))

    def log_as_text(self, statement):
        self.run(f"SET binlog_format = STATEMENT; {statement}; SET binlog_format = ROW")

    def beat(self):
        self.log_as_text(f"REPLACE INTO beat VALUES ({self.day})")

    def change_values(self):
        """Something that needs a rescan."""
        self.opaque_days.append(self.day)
        decimals = [name for name, types in self.columns.items() if types[0] in WIDENINGS[1]]
        what = self.chance.choice(["round", "compute", "text", "rows", "copy", "copy"])
        if what == "round" and decimals:
            self.columns[decimals[0]] = ROUNDED
            self.run(f"ALTER TABLE t MODIFY {decimals[0]} {ROUNDED[0][0]}")
        elif what == "text" and self.texts < 2:  # a third would wait for the daemon's rest
            self.texts += 1
            self.log_as_text(f"UPDATE t SET stamp = -stamp WHERE id % 7 = {self.day % 7}")
        elif what == "rows" and not self.has_parent:
            self.run(f"ALTER TABLE t TRUNCATE PARTITION p{self.chance.randrange(8)}")
        elif what == "copy" and not self.has_parent:
            self.swap_in_copy()
        else:
            name = next(self.names)
            self.columns[name] = WIDENINGS[6][1:]
            self.run(f"ALTER TABLE t ADD {name} DATETIME DEFAULT CURRENT_TIMESTAMP")

    def swap_in_copy(self):
        names = {name: name for name in ["id", "stamp", "parent", *self.columns]}
        clause, old, new = self.plain_clause()
        if old:
            names[old] = new
        names = {old: new for old, new in names.items() if new}
        self.run("CREATE TABLE _t_gho LIKE t", f"ALTER TABLE _t_gho {clause}",
                 f"INSERT _t_gho ({', '.join(names.values())}) SELECT {', '.join(names)} FROM t",
                 "RENAME TABLE t TO _t_del, _t_gho TO t", "DROP TABLE _t_del")

    def state(self):
        names = ["id", "stamp", "parent", *self.columns]
        texts = ", ".join(f"IFNULL(CONVERT({name} USING utf8mb4), '')" for name in names)
        return names, self.story.sql(f"SELECT {texts} FROM t ORDER BY id")


def plain(rows):
    """A column that has been rounded is published with the digits that it once had."""
    def value(text):
        try:
            return Decimal(text)
        except InvalidOperation:
            return text

    return [tuple(map(value, row)) for row in rows]


@pytest.mark.parametrize("server, seed", [(KINDS[seed % len(KINDS)], seed) for seed in SEEDS],
                         indirect=["server"])
@pytest.mark.quick
def test_each_day_is_as_the_source_had_it(ziptail, seed):
    chance = random.Random(seed)
    follows, changes_values = [(False, False), (False, True), (True, True)][seed % 3]
    story = Story(ziptail, follows)
    source = Source(story, chance, has_parent=seed % 2 == 0)
    ziptail.config["source"]["ignore_statements_on"] = [f"{ziptail.database}.beat"]
    story.load("DO 0")
    steps = [*[source.write] * 4, source.alter, source.alter, source.beat,
             *[source.cascade] * source.has_parent, *[source.change_values] * changes_values]
    days = {}
    for source.day in DAYS:
        for _ in range(4):
            chance.choice(steps)()
        days[source.day] = source.state()
    story.publish()

    scans = re.findall(r"rescanned \S+: (\d+) rows", story.log())
    assert len(scans) <= 2 * len(source.opaque_days) and all(int(rows) <= KEYS for rows in scans)
    gaps = story.gaps()
    assert not follows or gaps == []
    assert {first for first, _ in gaps} <= set(map(date, source.opaque_days))
    for day, (names, rows) in days.items():
        if not any(first <= date(day) < last for first, last in gaps):
            printed = ziptail.run("as-of", date(day), "--format", "csv").stdout
            found = [[row[name] for name in names] for row in csv.DictReader(printed.splitlines())]
            assert plain(found) == plain(rows), day
    # Inside a gap too, each row event is there.
    stamps = {int(change["changed"]["stamp"]["new"]) for key in range(KEYS)
              for change in ziptail.history(str(key)) if "stamp" in change["changed"]}
    assert stamps >= set(range(1, source.stamp + 1))
    ziptail.run("verify")
    print(f"{len(source.opaque_days)} opaque statements, {len(scans)} scans, gaps: {gaps}")
