"""Configures and runs the ziptail binary: $ZIPTAIL_BINARY, or else build/ziptail.

A `Ziptail` has a source database (`database`), a target database (`target_database`) and a store
of its own. Its configuration is the dict `config`, which is written out before each command:

    ziptail.map("t", layout="single")["ignore"] = ["seen_at"]
    ziptail.config["time_zone"] = "America/Sao_Paulo"
    ziptail.publish_to(other_server)
    del ziptail.config["target"]

It reads as READER and publishes as WRITER, and the daemon exports every second. Every command is
held to an exit status, and no output may hold a password.
"""

import fcntl
import json
import os
import secrets
import shlex
import signal
import struct
import subprocess
import time
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional, TypeVar, Union

import pymysql
import yaml

from harness import process
from harness.compare import Table, assert_same_table
from harness.server import READER, WRITER, Server
from harness.session import TZINFO, ZONE, Instant, Row, Session, quote

T = TypeVar("T")
Word = Union[str, Path]

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
BINARY = Path(os.environ.get("ZIPTAIL_BINARY") or ROOT / "build" / "ziptail").resolve()

# A sanitizer's default status is 1, which some tests expect of ziptail.
SANITIZER_STATUS = 99


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str
    stdout_bytes: bytes


class _PlainDumper(yaml.SafeDumper):  # type: ignore[misc]
    """Writes a value that is used twice out twice, as a person would."""

    def ignore_aliases(self, data: object) -> bool:
        return True


def today() -> str:
    return datetime.now(TZINFO).date().isoformat()


def retain_from(day: date) -> str:
    """The `retain` whose first day that is, unless midnight comes in between."""
    return f"{(datetime.now(TZINFO).date() - day).days}d"


class Ziptail:
    def __init__(self, server: Server, folder: Path, database: Optional[str] = None):
        """Creates the source database, unless `database` names one that the caller sees to."""
        folder.mkdir(parents=True, exist_ok=True)
        self.server = self.target_server = server
        self.folder = folder
        self.store = folder / "store"
        self.config_path = folder / "ziptail.yaml"
        self.log_path = folder / "daemon.log"
        name = secrets.token_hex(4)
        self.database = database or f"shop_{name}"
        self.target_database = f"warehouse_{name}"
        self.config: dict[str, Any] = {
            "source": server.address(READER),
            "target": {"database": self.target_database, **server.address(WRITER)},
            "store": {"path": str(self.store)},
            "time_zone": ZONE,
            "export": {"every": "1s"},
            "tables": []}
        # If set, the file's content instead of `config`.
        self.config_text: Optional[str] = None
        self.environment = {**os.environ, **{
            f"{tool}_OPTIONS": f"exitcode={SANITIZER_STATUS}:{os.getenv(f'{tool}_OPTIONS', '')}"
            for tool in ("ASAN", "UBSAN", "TSAN")}}
        self.daemon: Optional["subprocess.Popen[bytes]"] = None
        self.transcript: list[str] = []
        self._sessions: dict[tuple[str, Server], tuple[object, Session]] = {}
        self._owns_database = database is None
        if self._owns_database:
            server.sql(f"CREATE DATABASE {quote(self.database)} CHARACTER SET utf8mb4")

    # Configuration

    def map(self, table: str, **settings: Any) -> dict[str, Any]:
        """Adds a mapping of a table of the source database, and returns it."""
        source = f"{self.database}.{table}" if table.isidentifier() else quote(self.database, table)
        mapping = {"source": source, **settings}
        self.config["tables"].append(mapping)
        return mapping

    def publish_to(self, server: Server) -> None:
        self.target_server = server
        self.config["target"] = {"database": self.target_database, **server.address(WRITER)}

    def set_mask_key(self, key: bytes) -> None:
        (self.folder / "mask.key").write_bytes(key)
        self.config["mask_key_file"] = "mask.key"

    def write_config(self) -> None:
        text = self.config_text
        if text is None:
            text = yaml.dump(self.config, None, _PlainDumper, sort_keys=False, allow_unicode=True)
        # Renamed into place, since a command of another thread may be reading it.
        draft = self.folder / f".{secrets.token_hex(4)}.yaml"
        draft.write_bytes(text.encode())
        draft.replace(self.config_path)

    # Commands

    def command(self, name: str, *arguments: Word) -> list[Word]:
        """The words of a command, for a test that starts it in its own way."""
        self.write_config()
        return [BINARY, name, "-c", self.config_path, *arguments]

    def run(self, name: str, *arguments: Word, status: Optional[int] = 0,
            timeout: float = process.TIMEOUT) -> Result:
        """Runs a command with this configuration. `status=None` allows any but a crash."""
        return self.run_bare(*self.command(name, *arguments)[1:], status=status, timeout=timeout)

    def run_bare(self, *arguments: Word, status: Optional[int] = 0,
                 timeout: float = process.TIMEOUT) -> Result:
        """Runs the binary with exactly these arguments."""
        child = process.spawn([BINARY, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              env=self.environment, cwd=self.folder)
        try:
            out, err = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            child.kill()
            out, err = child.communicate()
            err += f"(killed after {timeout:g} s)".encode()
        finally:
            child.kill()
        result = Result(child.returncode, out.decode(errors="replace"),
                        err.decode(errors="replace"), out)
        record = (f"$ ziptail {shlex.join(map(str, arguments))}\n"
                  f"{result.stdout[:2000]}{result.stderr[-8000:]}[exit {result.status}]")
        self.transcript.append(record)
        _assert_exit(result.status, status, record)
        _assert_no_password(result.stdout + result.stderr)
        return result

    def once(self, *arguments: Word, status: Optional[int] = 0) -> Result:
        """`run --once`: stores all that is committed, and exports."""
        return self.run("run", "--once", *arguments, status=status)

    def status(self) -> Any:
        return json.loads(self.run("status", "--json").stdout)

    def table_status(self, target: str) -> Any:
        """A mapping's entry in `status`."""
        return next(each for each in self.status()["tables"] if each["target"] == target)

    def retained_from(self, target: str) -> Optional[date]:
        day = self.table_status(target)["retained_from"]
        return date.fromisoformat(day) if day else None

    def history(self, *arguments: str) -> list[Any]:
        """The operations of a key, oldest first."""
        printed = self.run("history", *arguments, "--format", "jsonl").stdout
        return [json.loads(line) for line in printed.splitlines()]

    # The daemon

    def start(self, *arguments: Word, wait: bool = True) -> None:
        """Starts `run` and, if asked, waits until `status` sees it. A first load may go on."""
        assert not self.running, "the daemon is running already"
        with self.log_path.open("ab") as log:
            self.daemon = process.spawn(self.command("run", *arguments), stdout=log, stderr=log,
                                        env=self.environment, cwd=self.folder)
        if wait:
            self.wait_until(self._seen_running, "the daemon to start")

    def start_once_until_locked(self) -> None:
        """Starts `run --once`, and returns when it waits for the caller's LOCK TABLES."""
        self.start("--once", wait=False)
        self.wait_until(lambda: self.server.sql(
            "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata lock'"),
            "ziptail to wait for the lock")

    @property
    def running(self) -> bool:
        return self.daemon is not None and self.daemon.poll() is None

    def wait_for_exit(self, status: Optional[int] = 0) -> int:
        assert self.daemon is not None, "the daemon was not started"
        actual = self.daemon.wait(process.TIMEOUT)
        self.daemon = None
        _assert_exit(actual, status, self.log()[-8000:])
        return actual

    def stop(self) -> None:
        """SIGTERM, which must end the daemon with status 0."""
        self._signal(signal.SIGTERM)
        self.wait_for_exit(0)

    def reload(self, accepted: bool = True) -> None:
        """Writes the configuration, sends SIGHUP, and waits for the daemon's verdict."""
        verdict = "reloaded the configuration" if accepted else "was not reloaded"
        before = self.log().count(verdict)
        self.write_config()
        self._signal(signal.SIGHUP)
        self.wait_until(lambda: self.log().count(verdict) > before, "the reload")

    def kill(self) -> None:
        """SIGKILL, which must find the daemon alive."""
        self._signal(signal.SIGKILL)
        self.wait_for_exit(-signal.SIGKILL)

    def kill_at_write(self, number: int) -> None:
        """SIGKILL right after the daemon's `number`th write to the store from now.

        No timer could aim between two writes, so the kernel freezes the daemon after each.
        """
        assert self.daemon is not None, "the daemon was not started"
        pid = self.daemon.pid
        folder = os.open(self.store / "rocksdb", os.O_RDONLY)
        try:
            fcntl.fcntl(folder, fcntl.F_SETOWN, pid)
            fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGSTOP)
            fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY | fcntl.DN_MULTISHOT)
            for left in reversed(range(number)):
                self.wait_until(lambda: os.waitid(os.P_PID, pid, os.WSTOPPED | os.WNOHANG),
                                "a write to the store")
                if left:
                    # Transactions queue up. One alone, if stored twice, would change no history.
                    time.sleep(0.1)
                    self._signal(signal.SIGCONT)
            self.kill()
        finally:
            os.close(folder)

    def log(self) -> str:
        """What the daemon has printed, over all its runs."""
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def wait_until(self, condition: Callable[[], Optional[T]], what: str = "a condition",
                   timeout: float = process.TIMEOUT) -> T:
        """Fails at once if the daemon ends. A query of a table not yet made counts as false."""
        def attempt() -> Optional[T]:
            ended = self.daemon is not None and not self.running
            try:
                result = condition()
            except pymysql.MySQLError as error:
                if error.args[0] not in _NOT_PUBLISHED_YET:
                    raise
                result = None
            assert result or not ended, f"the daemon ended before {what}:\n{self.log()[-8000:]}"
            return result

        return process.wait_until(attempt, what, timeout)

    def eventually(self, check: Callable[[], object], timeout: float = process.TIMEOUT) -> None:
        """Repeats a function that asserts until it passes, or else raises its last failure."""
        failures: list[AssertionError] = []

        def passes() -> bool:
            try:
                check()
            except AssertionError as failure:
                failures[:] = [failure]
                return False
            return True

        try:
            self.wait_until(passes, "a check to pass", timeout)
        except AssertionError as error:
            raise AssertionError("\n".join(map(str, [error, *failures]))) from None

    # The source and the target

    @property
    def source(self) -> Session:
        """A lasting session in the source database, renewed if the server has restarted."""
        return self._session("source", self.server, self.database)

    @property
    def target(self) -> Session:
        """The same in the target database, which ziptail must have created."""
        return self._session("target", self.target_server, self.target_database)

    def sql(self, statements: Union[str, bytes], *arguments: Any) -> list[Row]:
        return self.source.sql(statements, *arguments)

    def commit(self, *statements: str, at: Optional[Instant] = None) -> None:
        self.source.commit(*statements, at=at)

    def target_tables(self) -> list[str]:
        with self.target_server.session() as session:
            return session.tables(self.target_database)

    def rows(self, table: str, columns: str = "*") -> list[Row]:
        """A target table's rows, sorted, with each value but NULL as a string."""
        rows = self.target.text(f"SELECT {columns} FROM {quote(self.target_database, table)}")
        return sorted(rows, key=lambda row: [(value is not None, value) for value in row])

    def state(self, target_table: str) -> dict[str, Any]:
        """A mapping's row of ziptail_state; empty if it has none."""
        names = self.target.columns(self.target_database, "ziptail_state")
        rows = self.target.sql("SELECT * FROM ziptail_state WHERE target_table = %s", target_table)
        return dict(zip(names, rows[0])) if rows else {}

    def assert_mirrors(self, table: str, target: Optional[str] = None, where: str = "TRUE",
                       **options: Any) -> None:
        """The open table (or the rows of `target` that match `where`) equals the source exactly."""
        published = Table(self.target, self.target_database, target or f"dim_{table}_zip", where)
        assert_same_table(published, Table(self.source, self.database, table), **options)

    # The end of a test

    def report(self) -> str:
        config = self.config_path.read_text() if self.config_path.exists() else ""
        return "\n".join([config, *self.transcript[-8:], "daemon:", self.log()[-8000:]])

    def close(self) -> None:
        """Kills the daemon, and fails if it had crashed unnoticed or printed a password."""
        for _, session in self._sessions.values():
            session.close()
        if self.running:
            self.kill()
        elif self.daemon is not None:
            self.wait_for_exit(None)
        _assert_no_password(self.log())

    def drop_databases(self) -> None:
        drop = "SET lock_wait_timeout = 5, foreign_key_checks = 0; DROP DATABASE IF EXISTS "
        if self._owns_database and self.server.running:
            self.server.sql(drop + quote(self.database))
        if self.target_server.running:
            self.target_server.sql(drop + quote(self.target_database))

    def _seen_running(self) -> bool:
        result = self.run("status", "--json", status=None)
        return result.status == 0 and bool(json.loads(result.stdout)["running"])

    def _signal(self, number: signal.Signals) -> None:
        assert self.daemon is not None, "the daemon was not started"
        self.daemon.send_signal(number)

    def _session(self, role: str, server: Server, database: str) -> Session:
        run, session = self._sessions.get((role, server), (None, None))
        if session is None or run is not server.process or not session.connection.open:
            session = server.session(database)
            self._sessions[role, server] = (server.process, session)
        return session


def set_midnight_in(ziptail: Ziptail, seconds: int) -> tuple[date, int]:
    """Makes up a time zone whose day ends that soon, and returns that day and its end."""
    midnight = int(time.time()) + seconds
    offset = (43200 - midnight) % 86400 - 43200
    # A zone file of version 1 with no transitions and one offset (RFC 8536).
    (ziptail.folder / "Soon").write_bytes(
        struct.pack(">4s16x6llBB4s", b"TZif", 0, 0, 0, 0, 1, 4, offset, 0, 0, b"SOO"))
    ziptail.environment["TZDIR"] = str(ziptail.folder)
    ziptail.config["time_zone"] = "Soon"
    return datetime.fromtimestamp(midnight - 1 + offset, timezone.utc).date(), midnight


# Unknown database, unknown table, unknown column, a view over a missing table.
_NOT_PUBLISHED_YET = (1049, 1146, 1054, 1356)


def _assert_exit(actual: int, expected: Optional[int], output: str) -> None:
    if expected is None:
        assert actual >= 0 and actual != SANITIZER_STATUS, f"ziptail crashed ({actual}):\n{output}"
    else:
        assert actual == expected, f"exit status {actual}, not {expected}:\n{output}"


def _assert_no_password(output: str) -> None:
    for account in (READER, WRITER):
        assert account.password not in output, f"the password of {account.user} was printed"
