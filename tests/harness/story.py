"""A few days in the life of the table `t`, told to a daemon that follows or to one that is stopped.

    story.load("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1)")
    story.day(2, "ALTER TABLE t ADD c INT DEFAULT 7", "UPDATE t SET a = 2")
    story.assert_history("id a c", (1, 1, None, 1, 2), (1, 2, 7, 2, OPEN))

Days are those of January 2024, and the load stands for the first.
"""

import re
from typing import Any, Optional, Union

from harness.compare import assert_same_rows
from harness.product import Ziptail
from harness.session import Row

OPEN = None
STANDARD = ("CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT);"
            "INSERT INTO t VALUES (1, 10, 'x'), (2, 20, 'y')")


def date(day: Optional[int]) -> str:
    return f"2024-01-{day:02}" if day else "9999-12-31"


class Story:
    def __init__(self, ziptail: Ziptail, follows: bool):
        self.ziptail = ziptail
        self.follows = follows
        self.sql = ziptail.sql
        self._printed = ""

    def load(self, statements: str = STANDARD, **mapping: Any) -> None:
        self.sql(statements)
        self.ziptail.map("t", first_load={"day": date(1)}, **mapping)
        self.begin()

    def begin(self) -> None:
        """Loads and publishes whatever is mapped."""
        if self.follows:
            self.ziptail.config["export"]["every"] = "never"
            self.ziptail.start()
        self.publish()

    def day(self, day: int, *transactions: Union[str, bytes]) -> None:
        """Commits them at noon. A following daemon has dealt with each before the next."""
        for transaction in transactions:
            with self.ziptail.source.dated(f"{date(day)} 12:00"):
                self.sql(transaction)
            if self.follows:
                self._wait_for_daemon()

    def publish(self) -> None:
        if self.follows:
            self._wait_for_daemon()
            self.ziptail.run("export")
        else:
            self._printed += self.ziptail.once().stderr

    def log(self) -> str:
        return self._printed + self.ziptail.log()

    def logged_events(self) -> set[str]:
        """The types of the events in the source's current binlog file."""
        name, _ = self.ziptail.server.binlog_position()
        return {event[2] for event in self.sql("SHOW BINLOG EVENTS IN %s", name)}

    def gaps(self) -> list[tuple[str, str]]:
        """The day on which each begins and ends."""
        return [(gap["from"][:10], gap["to"][:10]) for gap in self.ziptail.status()["gaps"]]

    def operations(self, *key: object) -> list[tuple[str, str]]:
        """The kind and origin of each operation after the key's load."""
        return [(each["kind"], each["origin"]) for each in self.ziptail.history(*map(str, key))
                if each["origin"] != "load"]

    def assert_history(self, columns: str, *rows: Row, gaps: int = 0) -> None:
        """Publishes. The view then has just these columns and rows, each with its first day and
        the day that replaced it, and every row stands in the table of that day."""
        ziptail = self.ziptail
        self.publish()
        tables: dict[str, list[Row]] = {"dim_t_zip": [], "dim_t_zip_all": []}
        for *values, start, end in rows:
            texts = [None if each is None else str(each) for each in values]
            row = (*texts, date(start), date(end))
            name = f"dim_t_zip_expire_{date(end).replace('-', '')}" if end else "dim_t_zip"
            tables.setdefault(name, []).append(row)
            tables["dim_t_zip_all"].append(row)
        for name in {*tables, *ziptail.target_tables()} - {"ziptail_state"}:
            names = list(ziptail.target.columns(ziptail.target_database, name))
            assert names == [*columns.split(), "start_date", "end_date"], name
            assert_same_rows(ziptail.rows(name), tables.get(name, []), name)
        assert len(self.gaps()) == gaps, self.gaps()

    def assert_no_rescan(self) -> None:
        assert "rescan" not in self.log(), self.log()

    def _wait_for_daemon(self) -> None:
        """Until it has stored all that is committed now."""
        source, server = self.ziptail.source, self.ziptail.server
        variable = "gtid_binlog_pos" if server.mariadb else "gtid_executed"
        goal = (source.value(f"SELECT @@global.{variable}") if server.gtid
                else "%s:%d" % server.binlog_position())

        def has_stored_all() -> bool:
            status = self.ziptail.status()
            if any(table["state"] in ("loading", "rescanning") for table in status["tables"]):
                return False
            if server.gtid and not server.mariadb:
                return bool(source.value("SELECT GTID_SUBSET(%s, %s)", goal, status["position"]))
            return _numbers(status["position"]) >= _numbers(goal)

        self.ziptail.wait_until(has_stored_all, "the daemon to catch up")


def _numbers(position: str) -> list[int]:
    """A file and offset, or MariaDB's GTID in one domain, in a form that sorts."""
    return [int(digits) for digits in re.findall(r"\d+", position)]
