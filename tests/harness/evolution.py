"""Runs DDL on a server while tests/drivers/evolve follows it through the binlog.

    with Evolution(server) as evolution:
        evolution.run("CREATE TABLE t (n INT NOT NULL, UNIQUE by_n (n))")
        evolution.fill("t")
        assert evolution.run("ALTER TABLE t ADD a INT")["t"].values == "kept"

The driver holds each definition against the catalog, and each claim about values against the rows,
and `run` fails on what it finds. Tables are named as from the first database: "t", or "other.t".
"""

import json
import random
import subprocess
import uuid
from typing import Any, NamedTuple, Optional

import pymysql

from harness.process import TIMEOUT, spawn
from harness.product import BINARY
from harness.server import READER, Server
from harness.session import quote

Definition = dict[str, Any]
Values = tuple[list[str], list[str]]

ENCODINGS = {"utf8mb4": "utf-8", "utf8": "utf-8", "latin1": "cp1252", "gbk": "gbk"}

# By type: values that any sql_mode takes, then values that only a lenient one does. INSERT IGNORE
# cuts what is too large, which fills each column to its limit.
TEXT = (["''", "'a '", "'é'", "'中文  '", "'😀'", "REPEAT('é', 300)", "REPEAT('x ', 33000)",
         r"' \\'"], ["x'81'", "x'A140'", "x'FF41'"])
BYTES: Values = (["''", "x'00'", "x'FF2020'", "x'610000'", "REPEAT(x'FE', 70000)"], [])
DATES = (["'2024-02-29 23:59:59.999999'", "'1970-01-02'", "'2038-01-19 03:14:07.4'"],
         ["0", "'2023-02-31 01:02:03'", "'2020-00-10'"])
VALUES: dict[str, Values] = {
    "int": (["0", "-1", "1", "1e30", "-1e30", "100"], []),
    "decimal": (["0", "1e70", "-1e70", "1.23456789", "-0.5"], []),
    "float": (["0", "0.1", "-1e38", "1.23456789012345e-7", "16777217", "1234.565"], []),
    "bit": (["0", "1", "~0", "5"], []),
    "year": (["0", "1901", "2155", "2024"], []),
    "date": DATES, "datetime": DATES, "timestamp": DATES,
    "time": (["0", "'-838:59:59'", "'-00:00:00.5'", "'12:34:56.789012'"], []),
    "char": TEXT, "varchar": TEXT, "text": TEXT,
    "binary": BYTES, "varbinary": BYTES, "blob": BYTES,
    "enum": (["1", "2"], ["0", "3"]),
    "set": (["0", "1", "3", "~0", "6"], []),
    "json": (["'null'", "'{\"b\": 1.0, \"a\": [\"é\"]}'", "'\"x\"'"], []),
    "geometry": (["POINT(1, 2)"], []),
    "vector": (["STRING_TO_VECTOR('[1.5]')"], []),
    "uuid": (["'123e4567-e89b-12d3-a456-426655440000'"], []),
    "inet": (["'::ffff:1.2.3.4'", "'1.2.3.4'"], []),
}


class Answer(NamedTuple):
    is_known: bool
    values: str  # "kept", "none" or "unknown"
    cause: str
    rows: int


class Evolution:
    def __init__(self, server: Server, *tables: str):
        self.server = server
        self.database = f"ddl_{uuid.uuid4().hex[:8]}"
        self.other = f"{self.database}_other"
        self.session = server.session()
        self.session.sql(f"CREATE DATABASE {self.database} CHARACTER SET latin1;"
                         f"CREATE DATABASE {self.other} CHARACTER SET utf8mb4;"
                         f"USE {self.database}; FLUSH BINARY LOGS")
        self.writer = server.session(self.database)
        self.writer.sql("SET sql_log_bin = 0, foreign_key_checks = 0,"
                        "sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'")
        self.driver = spawn(
            [BINARY.parent / "tests/drivers/evolve", str(server.port), READER.user,
             READER.password, server.data / server.binlog_position()[0]],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.live: dict[str, Definition] = {}
        self.history: list[str] = []
        self.encoding = "utf-8"
        for table in tables or ("t",):
            self.read(table)

    def __enter__(self) -> "Evolution":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.communicate(timeout=TIMEOUT)
        self.writer.sql(f"DROP DATABASE IF EXISTS {self.database}; DROP DATABASE {self.other}")
        self.writer.close()
        self.session.close()
        assert self.driver.returncode == 0

    def set(self, **variables: Any) -> None:
        """Session variables for the statements that follow; `names` is the character set."""
        if "names" in variables:
            names = variables.pop("names")
            self.encoding = ENCODINGS[names]
            variables.update(character_set_client=names, character_set_connection=names)
        self.history.append(f"SET {variables}")
        self.session.sql("SET " + ", ".join(f"{name} = %s" for name in variables),
                         *variables.values())

    def read(self, table: str) -> None:
        """Has the driver start again from the catalog's definition."""
        self._ask("read", *self._name(table))

    def run(self, statement: str) -> dict[str, Answer]:
        """The answer for each table that the statement touches."""
        self.history.append(statement)
        text = statement.replace("other.", f"{self.other}.").replace("{database}", self.database)
        try:
            self.session.sql(text.encode(self.encoding, "replace"))
        except pymysql.MySQLError:
            self.history[-1] += "  -- refused"
            self._ask("step")
            raise
        return self._ask("step")

    def fill(self, table: str, chance: Optional[random.Random] = None,
             is_awkward: bool = False) -> None:
        """Replaces the rows, unlogged. Awkward ones have NULLs, and what strict mode refuses."""
        choose = (chance or random.Random(0)).choice
        definition = self.live[table]
        columns = [column for column, traits in zip(definition["schema"]["columns"],
                                                    definition["traits"])
                   if not traits.get("is_generated")]

        def value(column: Definition, number: int) -> str:
            plain, awkward = VALUES[column.get("type", "int")]
            choices = plain + (awkward + ["NULL"] if is_awkward else [])
            return str(number) if column["name"] == "n" else choose(choices)

        name = quote(*self._name(table))
        self.writer.sql(f"DELETE FROM {name}")
        for number in range(8):
            try:
                self.writer.sql(
                    f"INSERT IGNORE {name} ({', '.join(quote(c['name']) for c in columns)}) "
                    f"VALUES ({', '.join(value(column, number) for column in columns)})")
            except pymysql.MySQLError:
                pass  # IGNORE does not cover a bad geometry or document
        self.history.append(f"-- filled {table}")
        self._ask("rows", *self._name(table))

    def _name(self, table: str) -> tuple[str, str]:
        other, _, name = table.rpartition(".")
        return self.other if other else self.database, name

    def _ask(self, *fields: str) -> dict[str, Answer]:
        assert self.driver.stdin and self.driver.stdout
        self.driver.stdin.write("\t".join(fields).encode() + b"\n")
        self.driver.stdin.flush()
        answers, faults, unreadable = {}, [], []
        while (line := self.driver.stdout.readline()) != b"\n":
            assert line, "the driver ended after:\n" + "\n".join(self.history[-6:])
            report = json.loads(line)
            table = ("other." if report["database"] == self.other else "") + report["table"]
            before, self.live[table] = self.live.get(table, {}), report.get("live", {})
            answer = answers[table] = Answer(
                report.get("is_known", False), report.get("values", "unknown"),
                report.get("cause", ""), report.get("rows", 0))
            if answer.values == "none" and answer.rows and "SELECT" not in self.history[-1]:
                report["fault"] = "it has rows"
            if report.get("is_unreadable"):
                unreadable.append(table)
            if "fault" in report:
                faults.append(f"{table}: {report['fault']}\nbefore: {before}\n"
                              f"ours:   {report.get('definition')}\nlive:   {self.live[table]}")
        # Such as one with a generated column that fails to compute.
        for table in unreadable:
            self.writer.sql(f"DROP TABLE {quote(*self._name(table))}")
            self.read(table)
            del answers[table]
        assert not faults, "\n".join([*self.history[-12:], *faults])
        return answers
