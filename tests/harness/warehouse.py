"""Typed rows as readers of Parquet see them, and as they should by the manual's table of types.

Types have Spark's names. Values are spelled so that equal means the same: a date or time as days or
microseconds since 1970, a real as its repr, text and bytes in hex, and other numbers as a Decimal.
"""

import base64
import json
import struct
import subprocess
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Optional, Sequence

from harness.compare import Table, assert_same_rows
from harness.server import CACHE
from harness.session import TZINFO, Row, quote

DUCKDB: list[Any] = [CACHE / "duckdb" / "bin" / "duckdb", "-init", "/dev/null"]
BINARY = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector"}
GEOMETRY = {"point", "geometry"}
TIMES = {"date": "DATE", "datetime": "TIMESTAMP_NTZ", "timestamp": "TIMESTAMP"}
BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64, "year": 16}
DUCKDB_TYPES = {"INTEGER": "INT", "TIMESTAMP": "TIMESTAMP_NTZ", "VARCHAR": "STRING",
                "TIMESTAMP WITH TIME ZONE": "TIMESTAMP", "BLOB": "BINARY"}
GREGORIAN_CYCLE = timedelta(days=146097)


class Rows(NamedTuple):
    types: dict[str, str]
    rows: list[Row]
    groups: Sequence[Any] = ()


def assert_same(actual: Rows, expected: Rows, what: str) -> None:
    """Columns that `expected` lacks must come last, and are passed over."""
    count = len(expected.types)
    assert list(actual.types.items())[:count] == list(expected.types.items()), what
    assert_same_rows([row[:count] for row in actual.rows], expected.rows, what)


def spelled(types: dict[str, str], rows: Iterable[Iterable[Any]]) -> Rows:
    """From a reader's numbers, or their digits, and hex."""
    def spell(kind: str, value: Any) -> Any:
        if kind in ("FLOAT", "DOUBLE"):
            return repr(float(value))
        return value.lower() if kind in ("STRING", "BINARY") else Decimal(value)

    return Rows(types, [tuple(None if value is None else spell(kind, value)
                              for kind, value in zip(types.values(), row, strict=True))
                        for row in rows])


def _since_1970(kind: str, text: str) -> Optional[int]:
    is_year_0 = text.startswith("0000")
    try:
        when = datetime.fromisoformat("0400" + text[4:] if is_year_0 else text)
    except ValueError:
        return None
    passed = when - datetime(1970, 1, 1) - is_year_0 * GREGORIAN_CYCLE
    if kind == "TIMESTAMP":
        passed -= when.replace(tzinfo=TZINFO).utcoffset() or timedelta()
    return passed // (timedelta(days=1) if kind == "DATE" else timedelta(microseconds=1))


def from_text(types: dict[str, str], rows: Iterable[Iterable[Any]]) -> Rows:
    """From values that print as MySQL's do, or bytes."""
    def convert(kind: str, value: Any) -> Any:
        if kind in TIMES.values():
            return _since_1970(kind, str(value))
        if kind in ("STRING", "BINARY"):
            return (value if isinstance(value, bytes) else str(value).encode()).hex()
        return struct.unpack("f", struct.pack("f", float(value)))[0] if kind == "FLOAT" else value

    return spelled(types, ([None if value is None else convert(kind, value)
                            for kind, value in zip(types.values(), row, strict=True)]
                           for row in rows))


def from_jsonl(types: dict[str, str], lines: str) -> Rows:
    """For a table with neither JSON nor geometry."""
    objects = (json.loads(line, parse_float=str, parse_int=str) for line in lines.split("\n")[:-1])
    return from_text(types, ([base64.b64decode(value) if value and types[name] == "BINARY"
                              else value for name, value in each.items()] for each in objects))


def _reading(column: str, kind: str, spelling: str, precision: int, scale: int) -> tuple[str, str]:
    """The type that a column should have, and an expression for its values."""
    if kind in BITS or kind == "bit":
        bits = precision + 1 if kind == "bit" else BITS[kind] + ("unsigned" in spelling)
        return ("INT" if bits <= 32 else "BIGINT" if bits <= 64 else "DECIMAL(20,0)",
                f"CAST({column} + 0 AS DECIMAL(20))")
    if kind == "decimal" and precision <= 38:
        return f"DECIMAL({precision},{scale})", column
    if kind in ("float", "double"):
        return kind.upper(), f"{column} * 1e0"
    if kind in TIMES:
        return TIMES[kind], f"CAST({column} AS CHAR)"
    if kind in BINARY | GEOMETRY:
        return "BINARY", f"SUBSTRING(CAST({column} AS BINARY), {5 if kind in GEOMETRY else 1})"
    return "STRING", f"CAST(CONVERT(CONCAT({column}) USING utf8mb4) AS BINARY)"


def from_source(table: Table) -> Rows:
    readings = {name: _reading(quote(name), *rest) for name, *rest in table.session.sql(
        "SELECT column_name, CAST(data_type AS CHAR), CAST(column_type AS CHAR), "
        "numeric_precision, numeric_scale FROM information_schema.columns "
        "WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
        table.database, table.name)}
    rows = table.select(expression for _, expression in readings.values())
    if table.name == "v_charset":
        # For a code with no Unicode form, the server has "?" and we have U+FFFD.
        rows = [tuple("\ufffd" if value == b"?" else value for value in row) for row in rows]
    return from_text({name: kind for name, (kind, _) in readings.items()}, rows)


def _output(*command: Any) -> bytes:
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def pyarrow_read(*paths: Path) -> list[Rows]:
    script = Path(__file__).with_name("pyarrow_reader.py")
    files = json.loads(_output(CACHE / "pyarrow" / "bin" / "python", "-I", script, *paths))
    return [spelled(each["types"], each["rows"])._replace(groups=each["groups"]) for each in files]


def duckdb(query: str) -> list[Row]:
    lines = _output(*DUCKDB, "-jsonlines", "-c",
                    f"SET autoinstall_known_extensions = false; {query}")
    # For no rows it prints a stray brace.
    return [tuple(json.loads(line).values()) for line in lines.splitlines() if line.strip(b"{ ")]


def duckdb_read(path: Path) -> Rows:
    """The path may have wildcards. A partition's day is left out."""
    files = f"read_parquet('{path}', hive_partitioning = false)"
    types = {name: DUCKDB_TYPES.get(kind, kind) for name, kind, *_ in duckdb(
        f"FROM (DESCRIBE FROM {files})")}
    forms = {"FLOAT": "{}::DOUBLE", "DATE": "{} - DATE '1970-01-01'", "TIMESTAMP": "epoch_us({})",
             "TIMESTAMP_NTZ": "epoch_us({})", "STRING": "hex(encode({}))", "BINARY": "hex({})"}
    columns = [f"({forms.get(kind, '{}').format(f'#{number}')})::VARCHAR AS c{number}"
               for number, kind in enumerate(types.values(), 1)]
    return spelled(types, duckdb(f"SELECT {', '.join(columns)} FROM {files}"))
