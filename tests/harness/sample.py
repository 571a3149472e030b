"""A small table for tests of one hazard each: t(id, a, b), loaded on day 1 with ids 1 and 2.

    load_t(ziptail)
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(2))
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 5, 2, OPEN), (2, 2, 1, OPEN)]

Days are those of January 2024.
"""

from datetime import date
from typing import Any, Union

from harness.product import Ziptail

Day = Union[int, str]
OPEN = "open"
NOW = "now"  # the day on which the test runs
LOADED = [(1, 1, 1, OPEN), (2, 2, 1, OPEN)]


def on(day: int) -> str:
    return f"2024-01-{day:02} 12:00:00"


def create_t(ziptail: Ziptail, options: str = "") -> None:
    ziptail.sql(f"CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT) {options};"
                "INSERT INTO t VALUES (1, 1, 'one'), (2, 2, 'two')")


def map_table(ziptail: Ziptail, table: str = "t") -> dict[str, Any]:
    return ziptail.map(table, layout="single", first_load={"day": "2024-01-01"})


def load_t(ziptail: Ziptail, options: str = "") -> None:
    create_t(ziptail, options)
    map_table(ziptail)
    ziptail.once()


def fill_t(ziptail: Ziptail, rows: int) -> None:
    """Adds rows, with `a` equal to `id`, until t has the ids 1 to `rows`."""
    while (count := ziptail.source.value("SELECT MAX(id) FROM t")) < rows:
        ziptail.sql(f"INSERT INTO t SELECT id + {count}, id + {count}, CONCAT('row ', id) FROM t "
                    f"WHERE id <= {min(rows - count, 500_000)}")


def versions(ziptail: Ziptail, table: str = "t") -> list[tuple[Any, Any, Day, Day]]:
    """The published rows as (id, a, start, end), in order."""
    def short(day: date) -> Day:
        return OPEN if day == date.max else day.day if day < date(2024, 2, 1) else NOW

    rows = ziptail.target.sql(
        f"SELECT id, a, start_date, end_date FROM dim_{table}_zip ORDER BY id, start_date")
    return [(key, a, short(start), short(end)) for key, a, start, end in rows]


def operations(ziptail: Ziptail, key: int, table: str = "t") -> list[str]:
    """A key's chain, as in ["insert by load", "update by binlog"]."""
    return [f"{each['kind']} by {each['origin']}"
            for each in ziptail.history("--table", table, str(key))]


def assert_open_rows_equal_source(ziptail: Ziptail, table: str = "t") -> None:
    ziptail.assert_mirrors(table, where="end_date = '9999-12-31'")


def gaps(ziptail: Ziptail) -> list[str]:
    """Their causes."""
    return [gap["cause"] for gap in ziptail.status()["gaps"]]
