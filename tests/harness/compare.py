"""Exact comparison of tables, on one server or two.

FLOAT and DOUBLE compare as the doubles that they hold, and all else as bytes. An ENUM's invalid
value differs from an empty label. JSON compares as text and by each member's JSON_TYPE.
"""

import json
from collections import Counter
from itertools import islice
from typing import Any, Iterable, Iterator, NamedTuple, Optional, Sequence

from harness.session import Row, Session, quote

# Each path costs an expression in the query, and a long array says little more than a short one.
JSON_PATHS_PER_DOCUMENT = 40
ROWS_SHOWN = 8


class Table(NamedTuple):
    session: Session
    database: str
    name: str
    where: str = "TRUE"

    def columns(self) -> dict[str, str]:
        columns = self.session.columns(self.database, self.name)
        assert columns, f"there is no table {self.database}.{self.name}"
        return columns

    def select(self, expressions: Iterable[str]) -> list[Row]:
        return self.session.sql(f"SELECT {', '.join(expressions)} "
                                f"FROM {quote(self.database, self.name)} WHERE {self.where}")


def assert_same_rows(actual: Iterable[Row], expected: Iterable[Row], what: str = "rows") -> None:
    """In any order. A failure shows the first few rows that are missing or left over."""
    have, want = Counter(actual), Counter(expected)
    report = []
    for label, rows in (("missing", want - have), ("unexpected", have - want)):
        if rows:
            report.append(f"{sum(rows.values())} {label}:")
            report += ["  " + _show(row) for row in sorted(rows.elements(), key=repr)[:ROWS_SHOWN]]
    if report:
        raise AssertionError("\n".join([f"{what}: not as expected", *report]))


def assert_same_table(actual: Table, expected: Table, columns: Optional[Sequence[str]] = None,
                      json_types: bool = True) -> None:
    """Compares the named columns, by default all those of `expected`."""
    actual_types, expected_types = actual.columns(), expected.columns()
    expressions = []
    for name in columns or expected_types:
        assert name in actual_types, f"{actual.name} has no column {name}"
        kinds = {actual_types[name], expected_types[name]}
        column = quote(name)
        expressions.append(f"{column} * 1e0" if kinds <= {"float", "double"}
                           else f"CAST({column} AS BINARY)")
        if kinds == {"enum"}:
            expressions.append(f"{column} + 0 = 0")
        if kinds == {"json"} and json_types:
            expressions.append(_member_types(expected, column))
    assert_same_rows(_exact(actual.select(expressions)), _exact(expected.select(expressions)),
                     f"{actual.name} beside {expected.name}")


def _exact(rows: list[Row]) -> Iterator[Row]:
    """As text, -0.0 differs from 0.0."""
    return (tuple(repr(v) if isinstance(v, float) else v for v in row) for row in rows)


def _member_types(table: Table, column: str) -> str:
    """An expression that lists the type at each path that the table's documents have."""
    paths = {"$"}
    for text, in table.select([f"CAST({column} AS CHAR)"]):
        if text:
            paths.update(islice(_leaves(json.loads(text, strict=False)), JSON_PATHS_PER_DOCUMENT))
    literals = [table.session.connection.escape(path) for path in sorted(paths)]
    types = [f"JSON_TYPE(JSON_EXTRACT({column}, {path}))" for path in literals]
    return f"CAST(CONCAT_WS(',', {', '.join(types)}) AS BINARY)"


def _leaves(node: Any, path: str = "$") -> Iterator[str]:
    if isinstance(node, dict):
        for key, child in node.items():
            if key and key.isprintable():
                yield from _leaves(child, f"{path}.{json.dumps(key, ensure_ascii=False)}")
    elif isinstance(node, list):
        for index, child in enumerate(node):
            yield from _leaves(child, f"{path}[{index}]")
    else:
        yield path


def _show(row: Row) -> str:
    texts = [repr(v) if isinstance(v, (str, bytes)) else str(v) for v in row]
    return ", ".join(text if len(text) <= 100 else f"{text[:60]}...{text[-30:]} ({len(text)})"
                     for text in texts)


def as_text(rows: Iterable[Iterable[Any]]) -> list[Row]:
    return [tuple(None if value is None else str(value) for value in row) for row in rows]
