"""Records the binlogs in corpus/events, which the unit tests read and the fuzzers start from.

    PYTHONPATH=tests /usr/bin/python3 tests/fuzz/record_binlogs.py

tests/unit/recordings.h has the same tables, and binlog_*_test.c what the files must say.
"""

from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness.server import KINDS, Server
from harness.session import Session

CORPUS = Path(__file__).parent / "corpus" / "events"
UUID = "11111111-2222-3333-4444-5555555555ff"

TABLES = """
CREATE TABLE numbers (y YEAR, i TINYINT, b BIT(9), u MEDIUMINT UNSIGNED, d DECIMAL(30,11), f FLOAT,
  g DOUBLE, w BIGINT, x BIGINT UNSIGNED);
CREATE TABLE times (d DATE, dt DATETIME, dt3 DATETIME(3), ts TIMESTAMP NULL, ts5 TIMESTAMP(5) NULL,
  t TIME, t1 TIME(1), t6 TIME(6));
CREATE TABLE texts (c CHAR(70), v VARCHAR(9), t TEXT, b BINARY(3), bl MEDIUMBLOB,
  e ENUM('a','é') CHARSET latin1, s SET('x','y','z'), p POINT) CHARSET utf8mb4;
CREATE TABLE pair (id INT PRIMARY KEY, a INT);
CREATE TABLE docs (id INT PRIMARY KEY, i JSON, j JSON)"""

ROWS = """
INSERT INTO numbers VALUES
  (2155, -128, 257, 16777215, -1234567890123456789.01234567891, 1.5, 1e23,
   -9223372036854775808, 18446744073709551615), (0, NULL, 0, 0, 0.5, NULL, -0.1, 1, NULL);
INSERT INTO times VALUES
  ('2023-02-31', '9999-12-31 23:59:59', '1000-01-01 00:00:00.001', '2038-01-19 03:14:07',
   '1970-01-01 00:00:01.00001', '-838:59:59', '-00:00:00.5', '-512:34:56.654321'),
  (0, 0, 0, 0, 0, '838:59:59', '24:00:00.1', 0);
INSERT INTO texts VALUES (' 表 ', 'a ', '', X'6100', X'00FF', 'é', 'z,x', POINT(1, 0));
UPDATE texts SET e = 'unlisted', s = '', p = NULL;
DELETE FROM texts"""

DOCUMENTS = """
INSERT INTO docs VALUES (1, NULL, '{"bb": [1, -40000, 1.5, true, null], "a b": "\\\\n", "": {}}'),
  (2, '18446744073709551615', JSON_ARRAY(2.50, CAST(-7 AS DECIMAL), DATE '2024-02-29',
    TIME '-01:02:03.4', TIMESTAMP '2024-02-29 23:59:59.000001', COALESCE(X'00FF')))"""

PARTIAL_UPDATES = """
SET binlog_row_value_options = PARTIAL_JSON;
UPDATE docs SET j = JSON_REMOVE(JSON_SET(j, '$."a b"', 2), '$.bb[0]') WHERE id = 1;
UPDATE docs SET j = JSON_SET(j, '$.c', 3) WHERE id = 1;
UPDATE docs SET j = JSON_SET(j, '$[last-1]', 0, '$[9]', 4) WHERE id = 2"""

MARIADB_TYPES = """
INSERT INTO maria VALUES ('01234567-89ab-1def-8123-456789ab0000', '2001:db8::', '10.1.0.0',
  REPEAT('z', 120), 'short', 'u')"""


@contextmanager
def recording(server: Server, name: str) -> Iterator[Session]:
    server.sql("FLUSH BINARY LOGS")
    file = server.data / server.binlog_position()[0]
    with server.session("db") as session:
        session.sql("SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES'")
        yield session
    # The file is still in use, as the newest one of a live server is.
    (CORPUS / f"{name}-{server.kind}").write_bytes(file.read_bytes())


def unlogged(server: Server, statements: str) -> None:
    server.sql(f"SET sql_log_bin = 0; CREATE DATABASE IF NOT EXISTS db; USE db; {statements}")


def record_statements(server: Server) -> None:
    def numbered(number: int) -> str:
        return (f"SET gtid_domain_id = 3, server_id = 9, gtid_seq_no = {number};" if server.mariadb
                else f"SET gtid_next = '{UUID}:{number}';")

    with recording(server, "statements") as session:
        session.sql("SET timestamp = 1600000000.25, NAMES gbk, sql_mode = 'ANSI_QUOTES'"
                    "/*!80001 , original_commit_timestamp = 1500000000000001 */;"
                    f"{numbered(7)} TRUNCATE pair")
        session.sql(f"SET sql_mode = 'NO_BACKSLASH_ESCAPES', foreign_key_checks = 0; {numbered(8)}"
                    "XA START 'g', 'b', 5; INSERT INTO pair VALUES (1, 1);"
                    "XA END 'g', 'b', 5; XA PREPARE 'g', 'b', 5")
        # MariaDB counts on by itself, and takes no number inside a transaction.
        session.sql(("" if server.mariadb else numbered(9)) + "XA COMMIT 'g', 'b', 5")
    with recording(server, "partial-image") as session:
        session.sql("SET binlog_row_image = MINIMAL; DELETE FROM pair")


def record_mysql_features(server: Server) -> None:
    with recording(server, "documents") as session:
        session.sql(DOCUMENTS)
    if server.kind != "5.7":
        with recording(server, "diffs") as session:
            session.sql(f"SET binlog_transaction_compression = 1; {PARTIAL_UPDATES}")
    if server.kind in ("8.4", "9.6"):
        with recording(server, "tagged") as session:
            session.sql("SET original_commit_timestamp = 1500000000000001;"
                        f"SET gtid_next = '{UUID}:My_tag:5000000000'; BEGIN; COMMIT")
    if server.kind == "9.6":
        unlogged(server, "CREATE TABLE vectors (v VECTOR(3))")
        with recording(server, "vectors") as session:
            session.sql("INSERT INTO vectors VALUES (STRING_TO_VECTOR('[1, -2]'))")


def record_mariadb_features(server: Server) -> None:
    unlogged(server, "CREATE TABLE maria (u UUID, a INET6, b INET4, z TEXT COMPRESSED,"
                     "v VARCHAR(9) COMPRESSED, q BLOB UNIQUE) CHARSET utf8mb4")
    with recording(server, "own-types") as session:
        session.sql(MARIADB_TYPES)
    server.sql("SET GLOBAL mysql56_temporal_format = 0, GLOBAL log_bin_compress = 1,"
               "GLOBAL log_bin_compress_min_len = 10, GLOBAL binlog_row_metadata = NO_LOG")
    unlogged(server, f"DROP TABLE numbers, times, texts, pair, docs; {TABLES}")
    with recording(server, "old-compressed") as session:
        session.sql(ROWS)
    with recording(server, "two-phase") as session:
        session.sql("SET binlog_alter_two_phase = 1; ALTER TABLE pair ADD c INT")


def record(server: Server) -> None:
    unlogged(server, TABLES)
    if server.kind in ("8.4", "mariadb"):
        server.sql("SET GLOBAL binlog_row_metadata = FULL")
    if server.kind == "8.0":
        server.sql("SET GLOBAL binlog_checksum = NONE")
    with recording(server, "rows") as session:
        session.sql(ROWS)
    record_statements(server)
    (record_mariadb_features if server.mariadb else record_mysql_features)(server)


if __name__ == "__main__":
    for kind in KINDS:
        with Server(kind) as started:
            record(started)
