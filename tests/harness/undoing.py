"""`transactions` and `diff`, read back, and undo scripts run as a person runs them."""

import json
import subprocess
from typing import Any, NamedTuple

from harness.product import Ziptail
from harness.session import Row, quote

# A client's character set, and what its session starts with.
ODD_SESSIONS = [
    ("gbk", "sql_mode = 'TRADITIONAL', time_zone = '-09:30', sql_safe_updates = 1"),
    ("latin1", "sql_mode = 'NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH', autocommit = 0"),
    ("sjis", "sql_mode = 'ANSI,NO_ZERO_DATE,STRICT_ALL_TABLES', time_zone = '+13:00'"),
    ("utf8mb4", "sql_mode = '', sql_select_limit = 1, group_concat_max_len = 4")]


def _listed(ziptail: Ziptail, *words: str) -> list[Any]:
    printed = ziptail.run(*words, "--format", "jsonl").stdout
    return [json.loads(line) for line in printed.splitlines()]


def transactions(ziptail: Ziptail, *arguments: str) -> list[Any]:
    return _listed(ziptail, "transactions", *arguments)


def differences(ziptail: Ziptail, *arguments: str) -> list[Any]:
    return _listed(ziptail, "diff", *arguments)


def last_transaction(ziptail: Ziptail) -> str:
    """Stores what is committed first."""
    ziptail.once()
    return str(transactions(ziptail)[-1]["transaction"])


def undo_script(ziptail: Ziptail, *labels: str) -> bytes:
    return ziptail.run("diff", "--transaction", *labels, "--format", "undo-sql").stdout_bytes


class Outcome(NamedTuple):
    restored: int
    partly_restored: int
    passed_over: int


def feed(ziptail: Ziptail, script: bytes, *options: str) -> "subprocess.CompletedProcess[bytes]":
    """To the server's own client, with no default database."""
    server = ziptail.server
    return subprocess.run([server.program("mysql"), "--no-defaults", "--user=root",
                           f"--socket={server.socket}", *options], input=script,
                          capture_output=True)


def run_undo(ziptail: Ziptail, script: bytes, session: int = 0) -> Outcome:
    charset, settings = ODD_SESSIONS[session % len(ODD_SESSIONS)]
    done = feed(ziptail, script, f"--default-character-set={charset}",
                f"--init-command=SET {settings}")
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
    headings, counts = done.stdout.decode().splitlines()
    return Outcome(**dict(zip(headings.split(), map(int, counts.split()))))


def contents(ziptail: Ziptail) -> dict[str, list[Row]]:
    """Every table of the source database, to the last bit."""
    source = ziptail.source
    tables = {}
    for name in source.tables(ziptail.database):
        cells = [f"CONCAT({quote(column)} * 1e0, ' ', {quote(column)})" if kind == "float" else
                 f"CONCAT({quote(column)} + 0, ' ', {quote(column)})" if kind == "enum" else
                 f"CAST({quote(column)} AS BINARY)"
                 for column, kind in source.columns(ziptail.database, name).items()]
        tables[name] = sorted(source.sql(f"SELECT {', '.join(cells)} FROM {quote(name)}"), key=repr)
    return tables
