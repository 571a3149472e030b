"""Throwaway MySQL and MariaDB servers on loopback.

    with Server("8.4", "--binlog-row-metadata=FULL") as server:
        server.sql("CREATE DATABASE shop")
        server.restart()

A kind is one of KINDS. GTIDs are on, unless a MySQL kind ends in "-nogtid". Apart from small
buffers and no fsync, a server has its default settings. It has three accounts:

    root     no password, on the Unix socket only: `server.session()`
    READER   SELECT, REPLICATION SLAVE and REPLICATION CLIENT, and nothing else
    WRITER   the same, and what it takes to publish tables

The first start of a kind leaves an initialised data folder in the cache, which later ones copy.
"""

import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Optional

import pymysql

from harness.process import TIMEOUT, free_port, spawn, wait_until
from harness.session import Row, Session

KINDS = ("5.7", "8.0", "8.4", "9.6", "mariadb")
CACHE = Path(os.environ.get("ZIPTAIL_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ziptail")
# Set by the scripts on a machine that has no way to get MySQL.
WITHOUT_MYSQL = os.environ.get("ZIPTAIL_WITHOUT_MYSQL") == "1"


class Account(NamedTuple):
    user: str
    password: str
    privileges: str


READER = Account("ziptail", "reader-s3cret", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT")
WRITER = Account("ziptail_writer", "writer-s3cret", READER.privileges + ", INSERT, UPDATE, DELETE, "
                 "CREATE, DROP, ALTER, INDEX, CREATE VIEW, SHOW VIEW, CREATE TEMPORARY TABLES")

# These shape the data folder, so they are given when it is initialised too.
STORAGE_OPTIONS = [
    "--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=2",
    "--innodb-doublewrite=0", "--innodb-flush-method=nosync", "--innodb-use-native-aio=0",
    "--loose-innodb-log-file-size=16M", "--loose-innodb-redo-log-capacity=32M",
    "--performance-schema=OFF", *(["--user=root"] if os.geteuid() == 0 else [])]
RUN_OPTIONS = [
    "--bind-address=127.0.0.1", "--skip-name-resolve", "--loose-mysqlx=OFF", "--log-bin=binlog",
    "--relay-log=relay", "--binlog-format=ROW", "--sync-binlog=0", "--loose-sync-frm=0",
    "--loose-innodb-log-writer-threads=OFF", "--innodb-buffer-pool-dump-at-shutdown=0",
    "--innodb-buffer-pool-load-at-startup=0"]


class Server:
    """`options` are mysqld's and override the defaults; change the list and restart, if need be."""

    def __init__(self, kind: str = "8.4", *options: str):
        self.kind = kind.removesuffix("-nogtid")
        if self.kind not in KINDS:
            raise ValueError(f"no such kind of server: {kind}")
        self.mariadb = self.kind == "mariadb"
        self.gtid = self.mariadb or self.kind == kind
        self.logs_commit_time = self.kind not in ("5.7", "mariadb")
        self.options = list(options)
        self.folder = Path(tempfile.mkdtemp(prefix=f"ziptail-{self.kind}-"))
        self.data = self.folder / "data"
        self.socket = self.folder / "socket"
        self.log_path = self.folder / "error.log"
        self.port = self.server_id = free_port()
        self.process: Optional["subprocess.Popen[bytes]"] = None

    def __enter__(self) -> "Server":
        try:
            self.start()
        except BaseException:
            self.destroy()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def program(self, name: str) -> Path:
        """The path of "mysqld" or "mysql" for this kind, or of another of MySQL's programs."""
        if self.mariadb:
            path = Path({"mysqld": "/usr/sbin/mariadbd", "mysql": "/usr/bin/mariadb"}[name])
        else:
            path = CACHE / f"mysql-{self.kind}" / "bin" / name
        if not path.exists():
            raise FileNotFoundError(f"{path} is missing: scripts/test installs it")
        return path

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        """Returns once it takes connections. It keeps its port and its data over restarts."""
        if self.running:
            return
        if not self.data.exists():
            self._copy_template()
        self._launch()

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """A crash of the process, which loses no commit."""
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def destroy(self) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def address(self, account: Account = READER) -> dict[str, Any]:
        """The connection keys of ziptail's configuration."""
        return {"host": "127.0.0.1", "port": self.port,
                "user": account.user, "password": account.password}

    def session(self, database: Optional[str] = None) -> Session:
        return Session(self.socket, database, self.logs_commit_time)

    def sql(self, statements: str, *arguments: Any) -> list[Row]:
        """Session.sql on a connection of its own."""
        with self.session() as session:
            return session.sql(statements, *arguments)

    def run_script(self, path: Path, database: Optional[str] = None) -> None:
        """Feeds a file to the server's own command-line client."""
        with path.open("rb") as script:
            done = subprocess.run(
                [self.program("mysql"), "--no-defaults", "--default-character-set=utf8mb4",
                 "--comments", "--user=root", f"--socket={self.socket}",
                 *([database] if database else [])], stdin=script, capture_output=True)
        assert done.returncode == 0, f"{path}: {done.stderr.decode(errors='replace')}"

    def create_account(self, account: Account, on: str = "*.*") -> None:
        """Creates or replaces an account, without logging it."""
        self.sql("SET sql_log_bin = 0; DROP USER IF EXISTS %s; CREATE USER %s IDENTIFIED BY %s;"
                 f"GRANT {account.privileges} ON {on} TO %s",
                 account.user, account.user, account.password, account.user)

    def binlog_position(self) -> tuple[str, int]:
        """The current file and its length."""
        name, size, *_ = self.sql("SHOW BINARY LOGS")[-1]
        return name, size

    def purge_binlogs(self) -> None:
        """Starts a new file and removes all the others, which the server can be slow to allow."""
        def purged() -> bool:
            self.sql("PURGE BINARY LOGS TO %s", self.binlog_position()[0])
            return len(self.sql("SHOW BINARY LOGS")) == 1

        self.sql("FLUSH BINARY LOGS")
        wait_until(purged, "the binary logs to be purged")

    def replicate(self, primary: "Server") -> None:
        """Applies what the primary commits from now on, by file and offset."""
        source, replica = self._replication_words()
        name, offset = primary.binlog_position()
        options = {"HOST": "127.0.0.1", "PORT": primary.port, "USER": READER.user,
                   "PASSWORD": READER.password, "LOG_FILE": name, "LOG_POS": offset,
                   # caching_sha2_password sends no password in the clear.
                   "SSL": int(primary.logs_commit_time)}
        assignments = ", ".join(f"{source}_{option} = %s" for option in options)
        verb = "CHANGE MASTER" if source == "MASTER" else "CHANGE REPLICATION SOURCE"
        self.sql(f"{verb} TO {assignments}; START {replica}", *options.values())

    def catch_up(self, primary: "Server") -> None:
        """Waits until this replica has applied all that the primary has committed."""
        source, _ = self._replication_words()
        (waited,), = self.sql(f"SELECT {source}_POS_WAIT(%s, %s, %s)", *primary.binlog_position(),
                              int(TIMEOUT))
        assert waited is not None and waited >= 0, f"the replica is stuck:\n{self.log()}"

    def promote(self) -> None:
        """Stops replicating, for good."""
        _, replica = self._replication_words()
        self.sql(f"STOP {replica}; RESET {replica} ALL")

    def _replication_words(self) -> tuple[str, str]:
        return ("MASTER", "SLAVE") if self.kind in ("5.7", "mariadb") else ("SOURCE", "REPLICA")

    def _launch(self) -> None:
        gtid = [] if self.mariadb else [
            f"--gtid-mode={'ON' if self.gtid else 'OFF'}",
            f"--enforce-gtid-consistency={'ON' if self.gtid else 'OFF'}"]
        # A killed server leaves this, and the next refuses to start if the pid in it is in use.
        Path(f"{self.socket}.lock").unlink(missing_ok=True)
        with self.log_path.open("ab") as log:
            self.process = spawn(
                [self.program("mysqld"), "--no-defaults", f"--datadir={self.data}",
                 f"--socket={self.socket}", f"--port={self.port}", f"--server-id={self.server_id}",
                 f"--tmpdir={self.folder}", f"--secure-file-priv={self.folder}",
                 *STORAGE_OPTIONS, *RUN_OPTIONS, *gtid, *self.options], stdout=log, stderr=log)
        wait_until(self._answers, f"the {self.kind} server to start")

    def _answers(self) -> bool:
        assert self.running, f"the {self.kind} server ended:\n{self.log()}"
        try:
            return bool(self.sql("SELECT 1"))
        except pymysql.OperationalError:
            return False

    def _end(self, how: signal.Signals) -> None:
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait(TIMEOUT)
            self.process = None

    def _copy_template(self) -> None:
        recipe = repr((self.program("mysqld").stat().st_mtime, STORAGE_OPTIONS, READER, WRITER))
        digest = hashlib.sha256(recipe.encode()).hexdigest()[:12]
        template = CACHE / "templates" / f"{self.kind}-{digest}"
        template.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{template}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not template.exists():
                unfinished = Path(f"{template}.unfinished")
                shutil.rmtree(unfinished, ignore_errors=True)
                blank = Server(self.kind, "--skip-log-bin")
                try:
                    blank._initialise()
                    shutil.move(blank.data, unfinished)
                finally:
                    blank.destroy()
                unfinished.rename(template)
        subprocess.run(["cp", "-r", "--sparse=always", template, self.data], check=True)

    def _initialise(self) -> None:
        if self.mariadb:
            program, options = Path("/usr/bin/mariadb-install-db"), [
                "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        else:
            program, options = self.program("mysqld"), ["--initialize-insecure"]
        with self.log_path.open("ab") as log:
            self.process = spawn([program, "--no-defaults", f"--datadir={self.data}", *options,
                                  *STORAGE_OPTIONS], stdout=log, stderr=log)
        assert self.process.wait() == 0, f"cannot initialise {self.kind}:\n{self.log()}"
        self._launch()
        self.sql("DROP USER IF EXISTS root@'127.0.0.1', root@'::1'")
        self.create_account(READER)
        self.create_account(WRITER)
        self.stop()
        # Each copy must get its own server_uuid.
        (self.data / "auto.cnf").unlink(missing_ok=True)
