"""A root connection to a test server.

Sessions autocommit and use utf8mb4 and ZONE, which is also the `time_zone` that ziptail is given:
a time means the same in SQL, in `commit(at=...)` and in ziptail's output.
"""

from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, Iterator, Optional, Union

import pymysql
from pymysql.constants import CLIENT

ZONE = "+08:00"
TZINFO = timezone(timedelta(hours=8))
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)

Row = tuple[Any, ...]
Instant = Union[str, datetime]


def quote(*names: str) -> str:
    """quote("db", "t") is `db`.`t`."""
    return ".".join("`" + name.replace("`", "``") + "`" for name in names)


def microseconds(when: Instant) -> int:
    """Since 1970. `when` is a datetime or ISO 8601 text, in ZONE unless it has an offset."""
    instant = datetime.fromisoformat(when) if isinstance(when, str) else when
    return (instant.replace(tzinfo=instant.tzinfo or TZINFO) - EPOCH) // timedelta(microseconds=1)


class Session:
    """For one thread at a time. `with server.session() as session:` closes it."""

    def __init__(self, socket: Path, database: Optional[str], logs_commit_time: bool):
        self.logs_commit_time = logs_commit_time
        self.connection = pymysql.connect(
            unix_socket=str(socket), user="root", database=database, charset="utf8mb4",
            autocommit=True, client_flag=CLIENT.MULTI_STATEMENTS, max_allowed_packet=1 << 30,
            init_command=f"SET time_zone = '{ZONE}'")

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.connection.open:
            self.connection.close()

    def sql(self, statements: Union[str, bytes], *arguments: Any) -> list[Row]:
        """Runs one statement, or several with `;` between them, and returns the last one's rows.

        `%s` stands for an argument; with no arguments, `%` is an ordinary character.
        """
        with self.connection.cursor() as cursor:
            cursor.execute(statements, arguments or None)
            while cursor.nextset():
                pass
            return list(cursor.fetchall() or ())

    def value(self, query: str, *arguments: Any) -> Any:
        """The first column of the first row, or None if there is no row."""
        rows = self.sql(query, *arguments)
        return rows[0][0] if rows else None

    def text(self, query: str, *arguments: Any) -> list[Row]:
        """Rows with each value but NULL as a string, so that a date compares to "2024-01-31"."""
        return [tuple(None if value is None else str(value) for value in row)
                for row in self.sql(query, *arguments)]

    @contextmanager
    def dated(self, at: Optional[Instant]) -> Iterator[None]:
        """The one transaction or DDL statement run inside is logged as committed `at`.

        None means now. MySQL 5.7 and MariaDB log whole seconds only, and their NOW() moves too.
        """
        if at is None:
            yield
            return
        if self.logs_commit_time:
            variable, value = "original_commit_timestamp", microseconds(at)
        else:
            variable, value = "timestamp", microseconds(at) // 1_000_000
        self.sql(f"SET @@session.{variable} = {value}")
        try:
            yield
        finally:
            if self.connection.open:
                self.sql(f"SET @@session.{variable} = DEFAULT")

    def commit(self, *statements: str, at: Optional[Instant] = None) -> None:
        """Runs DML statements as one transaction, or one DDL statement, committed `at`."""
        with self.dated(at):
            if len(statements) == 1:
                self.sql(statements[0])
                return
            try:
                self.sql(";\n".join(["BEGIN", *statements, "COMMIT"]))
            except pymysql.MySQLError:
                if self.connection.open:
                    self.connection.rollback()
                raise

    def tables(self, database: str) -> list[str]:
        """The names of a database's tables and views, sorted; none if it does not exist."""
        return sorted(name for name, in self.sql(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = %s", database))

    def columns(self, database: str, table: str) -> dict[str, str]:
        """Each column's name and bare type ("int", "varchar"), in order."""
        rows = self.sql(
            "SELECT column_name, CAST(data_type AS CHAR) FROM information_schema.columns "
            "WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
            database, table)
        return {name: kind for name, kind in rows}
