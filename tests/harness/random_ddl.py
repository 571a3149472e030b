"""Random DDL for a table whose column n and index by_n stay as they are.

It knows only roughly what each server takes: a statement that is refused costs little.
"""

import random
import re
from typing import Any, Callable, NamedTuple, Optional, TypeVar

from harness.evolution import Definition
from harness.session import quote

Choice = TypeVar("Choice")


class Family(NamedTuple):
    types: list[str]
    attributes: list[str]
    defaults: list[str]


def split(text: str) -> list[str]:
    return [part.strip() for part in text.split("|")]


SIGNS = split("| | | UNSIGNED | SIGNED | ZEROFILL | UNSIGNED ZEROFILL")
NUMBERS = split("""0 | 1 | -1 | +7 | - 5 | '12' | '-3' | 007 | 1.5 | -2.5 | '2.45' | .5 | 9.995 |
    1e2 | '1E+1' | 2.5e0 | 15e-1 | TRUE | false | 0x1F | x'31' | b'101' | 0b11 | (3) | ((-4)) |
    '0.10' | ' 5' | -0.0 | -0.004 | 123456789.123456789 | 18446744073709551615 | 0.1 | 1.1e-7 |
    (1 + 1) | _latin1'8' | '1' '2' | -9223372036854775808 | 3.14159 | 1. | (300) |
    ('7')""")
CHARSETS = split("""| | | | | CHARACTER SET utf8mb4 | CHARSET latin1 | CHAR SET utf8 | BINARY |
    ASCII | UNICODE | CHARACTER SET gbk | COLLATE utf8mb4_bin |
    CHARACTER SET 'utf8mb4' COLLATE `utf8mb4_unicode_ci` | COLLATE utf8_general_ci |
    CHARACTER SET binary | BYTE | CHARSET ascii | BINARY CHARACTER SET utf8mb4 | CHARSET utf16 |
    CHARSET sjis | CHARSET cp1251 | CHARSET UTF8MB3 | CHARSET utf8mb4 COLLATE uca1400_ai_ci |
    COLLATE DEFAULT | CHARSET gb18030 | CHARSET utf32""")
STRINGS = split(r"""'' | 'a' | "b" | 'it''s' | 'a\'b' | 'é' | '中' | '😀' | 'x  ' | 'a' 'b' | N'é' |
    _utf8mb4'é' | _latin1'é' | _binary'a' | '\n\0\Z' | '\%\_\q' | '\\' | 0x41 | x'C3A9' | x'' | 12 |
    _utf8mb4 0xC3A9 | b'1000001' | -1.50 | 007 | .5 | 1e3 | TRUE | ('p') | (_utf8mb4'{}') | ('é') |
    ('a''b') | (12) | (CONCAT('a', 'b')) | ('x ') | (NULL) |
    DATE'2020-01-02'""")
MOMENTS = split("""'2020-01-02' | '2020-01-02 03:04:05' | '2020-1-2 3:4:5' |
    '1999-12-31 23:59:59.5' | '2020/01/02' | '2020-01-02T03:04:05.123456' | 20200102 |
    20200102030405 | '200102' | 991231 | '69-01-02 03:04' | '20200102030405.25' | 0 | '0000-00-00' |
    '0000-00-00 00:00:00' | '2020-00-00' | '2023-02-31' | DATE '2020-01-02' |
    TIMESTAMP'2020-01-02 03:04:05.678' | ('2020-01-02') | '0' | CURRENT_TIMESTAMP | NOW() |
    '9999-12-31' | '1000-01-01 00:00:00' | '1970-01-01 08:00:01' | 20200102030405.5 |
    '2020-01-02 03:04:05.9999995' | '2020-01-02 03:04:05+02:00'""")
LABELS = ["'a'", "'b'", "'c c'", "'A'", "'é'", "''", "'1'", "'d  '", "'it''s'", r"'\\'", "'中'",
          "'😀'", "x'65'", "'what?'", "'2'", '"q"', "'e'", "'f'", "'g'"]

FAMILIES = {
    "int": Family(split("""TINYINT | TINYINT(1) | BOOL | BOOLEAN | INT1 | SMALLINT | INT2(4) |
        INT3 | MEDIUMINT | MIDDLEINT | INT | INTEGER(11) | INT4 | INT(0) | BIGINT | INT8 |
        BIGINT(20)"""),
                  SIGNS, NUMBERS),
    "decimal": Family(split("""DECIMAL | DEC(5) | NUMERIC(5,2) | FIXED(12, 4) | DECIMAL(65,30) |
        DECIMAL(20,0) | DECIMAL(3,3) | DECIMAL(0)"""), SIGNS, NUMBERS),
    "float": Family(split("""FLOAT | FLOAT4 | FLOAT(24) | FLOAT(25) | FLOAT(7,2) | DOUBLE | FLOAT8 |
        DOUBLE PRECISION | DOUBLE(16,4) | REAL | REAL(10,1) |
        DOUBLE PRECISION(20,9)"""),
                    SIGNS, NUMBERS),
    "bit": Family(split("BIT | BIT(3) | BIT(8) | BIT(9) | BIT(64)"), [""],
                  split("0 | 1 | b'0' | b'101' | 0x05 | x'01' | '' | '1' | TRUE | (1) | b''")),
    "year": Family(split("YEAR | YEAR(4) | SQL_TSI_YEAR | YEAR(2)"), [""],
                   split("0 | '0' | '00' | '0000' | 69 | '70' | 2024 | '1901' | (5) | 2020.4")),
    "date": Family(split("DATE | DATETIME | DATETIME(0) | DATETIME(2) | DATETIME(6)"),
                   [""], MOMENTS),
    "timestamp": Family(split("TIMESTAMP | TIMESTAMP | TIMESTAMP(3) | TIMESTAMP(6)"),
                        split("| | NULL | NULL | ON UPDATE CURRENT_TIMESTAMP"), MOMENTS),
    "time": Family(split("TIME | TIME(1) | TIME(6)"), [""], split("""0 | '10:11:12' | '-1:2:3.45' |
        '10:11' | '2 03:04:05' | 101112 | '1112' | -12.56 | TIME'838:59:59' | '23:59:59.96' | '' |
        ('01:02:03') | '-0:0:0.01' | 8385959""")),
    "text": Family(split("""CHAR | CHAR(4) | CHARACTER(30) | CHAR(0) | VARCHAR(4) | VARCHAR(30) |
        VARCHAR(300) | CHAR VARYING(60) | CHARACTER VARYING(255) | VARCHARACTER(9) | TINYTEXT |
        TEXT | TEXT(70) | TEXT(20000) | MEDIUMTEXT | LONGTEXT | LONG | LONG VARCHAR |
        VARCHAR(20000) | NCHAR(5) | NATIONAL CHAR(5) | NVARCHAR(40) | NATIONAL VARCHAR(40) |
        NCHAR VARYING(8) | NCHAR VARCHAR(8) | NATIONAL CHARACTER VARYING(50) |
        VARCHAR(50) COMPRESSED"""),
                   CHARSETS, STRINGS),
    "bytes": Family(split("""BINARY | BINARY(4) | BINARY(16) | VARBINARY(4) | VARBINARY(300) |
        BLOB | TINYBLOB | BLOB(256) | MEDIUMBLOB | LONGBLOB | LONG VARBINARY"""), [""], STRINGS),
    "labels": Family(["ENUM", "SET"], CHARSETS,
                     LABELS + split("'B' | 'b,a' | 1 | 2 | ('a') | 'd'")),
    "other": Family(split("""JSON | JSON | GEOMETRY | POINT | GEOMETRYCOLLECTION | GEOMCOLLECTION |
        POINT /*!80003 SRID 0 */ | MULTIPOLYGON | VECTOR | VECTOR(2) | UUID | INET6 |
        INET4"""), [""],
                    split("""NULL | ('{}') | '[]' | '' | '::1' | '10.0.0.1' | (JSON_ARRAY()) |
                        '123e4567-e89b-12d3-a456-426655440000'""")),
}
FAMILY_OF = {"datetime": "date", "char": "text", "varchar": "text", "binary": "bytes",
             "varbinary": "bytes", "blob": "bytes", "enum": "labels", "set": "labels"}

NAMES = [*"abcdefgh", "A", "key", "first", "é", "x y", "type", "a_2", "period", "comment"]
INDEX_NAMES = ["i", "j", "a", "b", "a_2", "type", "K"]
COMMENTS = ["'plain'", "'é 中 😀'", r"'it''s \n a, b)'", "''", '"x "']
TABLE_OPTIONS = split("""ENGINE=InnoDB | ENGINE innodb | ENGINE=MyISAM | ENGINE = 'Aria' |
    CHARSET=gbk | DEFAULT CHARSET=utf8mb4 | CHARACTER SET utf8 | COLLATE latin1_bin |
    COMMENT='a, b' | ENGINE=HEAP |
    DEFAULT CHARACTER SET = utf8mb4 DEFAULT COLLATE = utf8mb4_unicode_ci | ROW_FORMAT=DYNAMIC |
    AUTO_INCREMENT=5 | STATS_PERSISTENT=DEFAULT | COLLATE uca1400_ai_ci |
    CHARSET binary""")
CONVERSIONS = split("""utf8mb4 | utf8mb4 | utf8mb4 COLLATE utf8mb4_bin | utf8 | latin1 | utf16 |
    gbk | DEFAULT | binary""")
MODES = ["STRICT_TRANS_TABLES"] * 4 + split("""TRADITIONAL | TRADITIONAL | STRICT_ALL_TABLES,ANSI |
    | | NO_ZERO_DATE,NO_ZERO_IN_DATE | ALLOW_INVALID_DATES |
    STRICT_TRANS_TABLES,NO_BACKSLASH_ESCAPES | STRICT_TRANS_TABLES,ALLOW_INVALID_DATES |
    STRICT_TRANS_TABLES,PAD_CHAR_TO_FULL_LENGTH""")
# What is left out on each server.
MARIADBS = r"uca1400|COLLATE DEFAULT|COMPRESSED|YEAR\(2|^UUID|^INET|Aria"
LACKS = {"5.7": MARIADBS + r"|VECTOR|GEOMCOLL|VISIBLE|RENAME COLUMN|DROP CONSTRAINT|^\(|^t \(",
         "8.0": MARIADBS + "|VECTOR", "8.4": MARIADBS + "|VECTOR", "9.6": MARIADBS,
         "mariadb": "VECTOR|GEOMCOLL|gb18030|SET (IN)?VISIBLE"}
PARENT = "CREATE TABLE p (id INT PRIMARY KEY, k INT NOT NULL, UNIQUE (k))"


class Generator:
    def __init__(self, chance: random.Random, kind: str):
        self.chance = chance
        self.kind = kind
        self.mariadb = kind == "mariadb"
        self.lacks = re.compile(LACKS[kind])
        self.table: Definition = {}
        self.fresh: list[str] = []

    def pick(self, *choices: Choice) -> Choice:
        return self.chance.choice([choice for choice in choices
                                   if not self.lacks.search(str(choice))] or choices)

    def maybe(self, text: str, odds: float = 0.3) -> str:
        return text if self.chance.random() < odds else ""

    def settings(self) -> dict[str, Any]:
        copies = self.pick(0, 0, 1)
        found: dict[str, Any] = {
            "sql_mode": self.pick(*MODES), "foreign_key_checks": self.pick(0, 0, 1),
            "names": self.pick("utf8mb4", "utf8mb4", "utf8mb4", "utf8", "latin1", "gbk"),
            "time_zone": self.pick("+08:00", "-03:30", "SYSTEM"),
            "alter_algorithm" if self.mariadb else "old_alter_table": copies}
        if self.mariadb:
            found.update(binlog_alter_two_phase=self.pick(0, 0, 1),
                         explicit_defaults_for_timestamp=self.pick(0, 1))
            found["sql_mode"] += self.maybe(",TIME_ROUND_FRACTIONAL", 0.2)
        elif self.kind != "5.7":
            found.update(sql_generate_invisible_primary_key=self.pick(0, 0, 0, 1),
                         default_collation_for_utf8mb4=self.pick("utf8mb4_0900_ai_ci",
                                                                 "utf8mb4_general_ci"))
            found["sql_mode"] += self.maybe(",TIME_TRUNCATE_FRACTIONAL", 0.2)
        return found

    def spell(self, name: str) -> str:
        return name if len(name) == 1 and self.chance.random() < 0.7 else quote(name)

    def columns(self) -> list[Definition]:
        return [column for column in self.table.get("schema", {}).get("columns", [])
                if column["name"] != "n"]

    def column(self) -> Definition:
        return self.chance.choice(self.columns() or [{"name": "a"}])

    def old_name(self) -> str:
        return self.spell(self.column()["name"])

    def new_name(self) -> str:
        return self.spell(self.fresh.pop() if self.fresh and self.chance.random() < 0.9
                          else self.pick(*NAMES))

    def conditional(self, words: str = "IF EXISTS ") -> str:
        return self.maybe(words, 0.25 * self.mariadb)

    def labels(self, old: Optional[Definition]) -> str:
        labels = self.chance.sample(LABELS[:3] + self.chance.sample(LABELS[3:], 2), 3)
        if old and old.get("labels"):
            labels = [f"'{label}'" for label in old["labels"] if isinstance(label, str)]
            labels = [label[0] + label[1:-1].replace("'", "''").replace("\\", "\\\\") + label[-1]
                      for label in labels]
            labels.insert(self.pick(0, 1, 99, 99), self.pick(*LABELS))
            if self.chance.random() < 0.3:
                self.chance.shuffle(labels)
        return f"({','.join(labels)})"

    def definition(self, old: Optional[Definition] = None) -> str:
        name = self.pick(*FAMILIES, "text", "text", "int")
        if old and self.chance.random() < 0.9:
            kind = old.get("type", "int")
            name = FAMILY_OF.get(kind, kind if kind in FAMILIES else "other")
            name = self.pick("int", "decimal") if name in ("int", "decimal") else name
        family = FAMILIES[name]
        text = self.pick(*family.types)
        if name == "labels":
            text = (old["type"] if old and "labels" in old else text) + self.labels(old)
        elif old and "sql_type" in old and self.chance.random() < 0.15:
            text = old["sql_type"] + self.labels(old) * ("labels" in old)
        if not text.startswith(("N", "BOOL")) and " " not in text:
            text += " " + self.pick(*family.attributes)
        if self.chance.random() < 0.04:
            return (f"{text} {self.maybe('GENERATED ALWAYS ')}AS (LENGTH({self.old_name()})) "
                    + self.pick("", "VIRTUAL", "STORED"))
        attributes = [self.pick("", "", "NULL", "NOT NULL", "NOT NULL"),
                      self.maybe(f"DEFAULT {self.pick(*family.defaults)}", 0.1 if old else 0.6),
                      self.maybe(f"COMMENT {self.pick(*COMMENTS)}", 0.1),
                      self.maybe(self.pick(
                          "UNIQUE", "UNIQUE KEY", "PRIMARY KEY", "KEY", "INVISIBLE",
                          "AUTO_INCREMENT UNIQUE", "SERIAL DEFAULT VALUE", "REFERENCES p (id)",
                          "UNIQUE PRIMARY KEY", "DEFAULT NULL", "CHECK (1 > 0)"), 0.1)]
        self.chance.shuffle(attributes)
        return " ".join([text, *filter(None, attributes)])

    def place(self) -> str:
        return self.pick("", "", "", " FIRST", f" AFTER {self.old_name()}", " AFTER n")

    def parts(self) -> str:
        parts = [self.pick("n", self.old_name(), self.old_name()) + self.maybe("(4)", 0.2)
                 + self.pick("", "", " DESC", " ASC") for _ in range(self.pick(1, 1, 2))]
        return f"({', '.join(parts)}{self.maybe(', (n + 1)', 0.03)})"

    def index_name(self, is_new: bool = False) -> str:
        names = [index["name"] for index in self.table.get("indexes", [])
                 + self.table.get("other_indexes", []) if index["name"] != "by_n"]
        return quote(self.pick(*(INDEX_NAMES if is_new or not names else names)))

    def key(self) -> str:
        name = self.maybe(self.index_name(True), 0.4)
        constraint = self.pick("", "", "CONSTRAINT ", f"CONSTRAINT c{self.chance.randrange(4)} ")
        ints = [c["name"] for c in self.columns() if c.get("length") == 4 and "type" not in c]
        actions = [self.maybe(f" ON {event} " + self.pick(
            "CASCADE", "CASCADE", "SET NULL", "RESTRICT", "NO ACTION", "SET DEFAULT"), 0.5)
            for event in self.chance.sample(["DELETE", "UPDATE"], 2)]
        foreign = (f"{constraint}FOREIGN KEY {self.conditional('IF NOT EXISTS ')}{self.maybe(name)}"
                   f" ({self.spell(self.pick('n', *ints, *ints))}) REFERENCES "
                   + self.pick("p (id)", "p (k)", "{database}.p (ID)", "t (n)") + "".join(actions))
        return self.pick(
            f"{self.pick('KEY', 'INDEX')} {self.conditional('IF NOT EXISTS ')}{name} "
            f"{self.parts()}",
            f"{constraint}UNIQUE {self.maybe('KEY ')}{self.conditional('IF NOT EXISTS ')}{name} "
            f"{self.maybe('USING BTREE ')}{self.parts()}{self.maybe(f' COMMENT {COMMENTS[0]}')}",
            f"UNIQUE {self.parts()}", f"{constraint}PRIMARY KEY {self.parts()}", foreign, foreign)

    def add(self) -> str:
        return (f"ADD {self.maybe('COLUMN ')}{self.conditional('IF NOT EXISTS ')}{self.new_name()} "
                f"{self.definition()}{self.place()}")

    def modify(self) -> str:
        old = self.column()
        name = self.spell(old["name"])
        start = self.pick(f"MODIFY {self.maybe('COLUMN ')}{self.conditional()}{name}",
                          f"MODIFY {self.spell(old['name'].upper())}",
                          f"CHANGE {self.conditional()}{name} {self.pick(name, self.new_name())}")
        return f"{start} {self.definition(old)}{self.place()}"

    def swap(self) -> str:
        first, second = self.column(), self.column()
        a, b = self.spell(first["name"]), self.spell(second["name"])
        return self.pick(
            f"CHANGE {a} {b} {self.definition(first)}, CHANGE {b} {a} {self.definition(second)}",
            f"RENAME COLUMN {a} TO {b}, RENAME COLUMN {b} TO {a}",
            f"DROP {a}, ADD {a} {self.definition()}", f"DROP {b}, RENAME COLUMN {a} TO {b}")

    def has_frail_keys(self) -> bool:
        """Whether the catalog itself would lose foreign keys that are copied to a new name, or
        lose their index."""
        return self.kind in ("5.7", "mariadb") and "foreign_keys" in self.table

    def drop_key(self) -> str:
        keys = [quote(key["name"]) for key in self.table.get("foreign_keys", [])] or ["c0"]
        if self.has_frail_keys():
            return f"DROP FOREIGN KEY {self.conditional()}{self.pick(*keys)}"
        return self.pick(
            f"DROP {self.pick('KEY', 'INDEX')} {self.conditional()}{self.index_name()}",
            f"DROP FOREIGN KEY {self.conditional()}{self.pick(*keys)}", "DROP PRIMARY KEY",
            f"DROP CONSTRAINT {self.pick(self.index_name(), *keys)}",
            f"RENAME INDEX {self.index_name()} TO {self.index_name(True)}")

    def clause(self) -> str:
        crowded = len(self.columns()) > 7
        makers: list[tuple[Callable[[], str], int]] = [
            (self.add, 3 if crowded else 12), (self.modify, 12), (self.swap, 1),
            (lambda: f"DROP {self.maybe('COLUMN ')}{self.conditional()}{self.old_name()}",
             8 if crowded else 1),
            (lambda: f"ADD ({self.new_name()} {self.definition()}, {self.key()})", 1),
            (lambda: f"RENAME COLUMN {self.old_name()} TO {self.new_name()}", 1),
            (lambda: f"ALTER {self.old_name()} " + self.pick(
                "DROP DEFAULT", "SET DEFAULT 1", "SET INVISIBLE", "SET VISIBLE"), 1),
            (lambda: f"ADD {self.key()}", 6), (self.drop_key, 3),
            (lambda: self.pick("FORCE", *TABLE_OPTIONS), 2),
            (lambda: f"CONVERT TO CHARACTER SET {self.pick(*CONVERSIONS)}", 2)]
        return self.chance.choices([make for make, _ in makers], [odds for _, odds in makers])[0]()

    def create(self, name: str) -> str:
        self.table = {"schema": {"columns": [{"name": "a", "length": 4}]}}
        self.fresh = self.chance.sample("bcdefgh", 7)
        elements = ["n INT NOT NULL", "a INT", "UNIQUE by_n (n)"]
        elements += [f"{self.new_name()} {self.definition()}" for _ in range(self.pick(0, 1, 2))]
        elements += [self.key() for _ in range(self.pick(0, 0, 1, 2))]
        options = self.chance.sample(TABLE_OPTIONS, self.pick(0, 0, 1, 2))
        return (f"CREATE {self.pick('', '', self.conditional('OR REPLACE '))}TABLE "
                f"{self.maybe('IF NOT EXISTS ', 0.2)}{name} ({', '.join(elements)}) "
                f"{self.pick(' ', ', ').join(options)}{self.maybe(' PARTITION BY KEY (n)', 0.03)}")

    def whole_table(self) -> str:
        can_copy = not self.has_frail_keys()
        return self.pick(
            "TRUNCATE t", "DROP TABLE t", "DROP TABLE IF EXISTS u, other.t", "DROP TABLE u, t",
            "CREATE TABLE u LIKE t", "CREATE TABLE IF NOT EXISTS u (LIKE t)", "REPAIR TABLE t",
            "CREATE TABLE u (UNIQUE by_n (n)) SELECT * FROM t", "RENAME TABLE t TO u",
            "RENAME TABLE t TO other.t, u TO t, other.t TO u",
            "ALTER TABLE t RENAME other.t" if can_copy else "RENAME TABLE t TO other.t",
            f"ALTER TABLE t {self.modify()}, RENAME TO u" if can_copy else "TRUNCATE TABLE t",
            "RENAME TABLE p TO q",
            "ALTER TABLE p RENAME q, FORCE", "RENAME TABLE q TO p", "ALTER TABLE q RENAME AS p",
            "ALTER TABLE p CHANGE k m INT NOT NULL", "ALTER TABLE p CHANGE m k INT NOT NULL",
            "ALTER TABLE t PARTITION BY HASH (n) PARTITIONS 2", "ALTER TABLE t REMOVE PARTITIONING",
            "ALTER TABLE t TRUNCATE PARTITION p0", "ALTER TABLE t DISABLE KEYS",
            f"ALTER DATABASE {self.pick('', '{database}')} CHARSET {self.pick(*CONVERSIONS[:7])}",
            f"CREATE {self.maybe('UNIQUE ', 0.5)}INDEX {self.index_name(True)} ON t {self.parts()}",
            f"DROP INDEX {self.index_name()} ON t" if can_copy else "ALTER TABLE t FORCE",
            self.create("t"))

    def statement(self, live: dict[str, Definition]) -> str:
        self.table = live["t"]
        if not self.table:
            spare = [name for name in ("u", "other.t") if live[name]]
            return (f"RENAME TABLE {spare[0]} TO t" if spare and self.chance.random() < 0.5
                    else self.create("t"))
        taken = {column["name"].lower() for column in self.columns()}
        self.fresh = [name for name in self.chance.sample(NAMES, len(NAMES))
                      if name.lower() not in taken]
        if self.chance.random() < 0.14:
            return self.whole_table()
        clauses = [self.clause() for _ in range(self.pick(1, 1, 1, 1, 2, 3))]
        clauses += filter(None, [self.maybe(f"ALGORITHM={self.pick('COPY', 'INPLACE')}", 0.15)])
        return f"ALTER {self.maybe('IGNORE ', 0.03 * self.mariadb)}TABLE t {', '.join(clauses)}"
