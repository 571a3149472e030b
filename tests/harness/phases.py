"""What a daemon is doing, told from outside: by its requests, log, metrics and store's folder."""

import re
import struct
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPException
from typing import Callable, NamedTuple, Optional

from harness.product import Ziptail
from harness.proxy import Proxy
from harness.watching import Metrics

SERVER_ID = 4242
COM_BINLOG_DUMP = 0x12
# A published table is altered, or copied inside the server.
MIGRATES = re.compile(rb"(ALTER TABLE|INSERT INTO \S+ SELECT .* FROM) `\w+`\.`(?!_?ziptail_)")


class Doing(NamedTuple):
    what: str
    log_size: int  # when it began
    table: bytes = b""


class Step(NamedTuple):
    """A request that waits at the gate."""
    is_catch_up: bool  # or else part of a survey, or for the target
    since: float
    may_pass: threading.Event


class Observer:
    """Puts proxies before ziptail's two servers, and keeps track of each link through them."""

    def __init__(self, ziptail: Ziptail, stack: ExitStack):
        self._ziptail = ziptail
        self._metrics = Metrics(ziptail)
        self.source = stack.enter_context(Proxy(ziptail.server.port))
        self.target = stack.enter_context(Proxy(ziptail.target_server.port))
        self.source.tap, self.target.tap = self._hear_source, self._hear_target
        for side, proxy in ("source", self.source), ("target", self.target):
            ziptail.config[side].update(port=proxy.port, tls={"mode": "disabled"})
        ziptail.config["source"]["server_id"] = SERVER_ID
        self.target_requests = 0
        # A proxy has a thread for each link's requests, which ends with the link.
        self._reading: dict[threading.Thread, Doing] = {}
        self._publishing: dict[threading.Thread, Doing] = {}
        self._gate = threading.Lock()
        self._gate_holds: Optional[str] = None
        self._steps: list[Step] = []
        stack.callback(self.open_gate)

    def forget_source(self) -> None:
        """Call when the links to the source have broken."""
        self._reading.clear()
        if self._gate_holds == "workers":
            self._let_all_pass()

    def forget_target(self) -> None:
        self._publishing.clear()
        if self._gate_holds != "workers":
            self._let_all_pass()

    def is_in(self, phase: str) -> bool:
        """Several phases can hold at once.

        stream    the main stream is open
        backlog   it has not yet caught up
        live      it has
        scan      from a scan's first chunk until the log tells its end
        files     sorted files are being written or ingested
        export    from an increment's BEGIN to its end
        rebuild   from the first work table to the end
        migration from the first published table that is altered or copied, to the increment
        """
        if phase == "files":
            # Those of a killed daemon lie there until the next has opened the store.
            with suppress(FileNotFoundError):
                return self.is_in("stream") and any(
                    self._ziptail.store.glob("ziptail-work-*/*.sst"))
            return False
        if phase in ("backlog", "live"):
            return any((phase == "live") == (b"caught up" in self._log_since(stream.log_size))
                       for stream in self._links_in("stream"))
        if phase == "scan":
            return any(not re.search(rb"(loaded|rescanned) \S+\.%b:" % scan.table,
                                     self._log_since(scan.log_size))
                       for scan in self._links_in("scan"))
        return bool(self._links_in(phase))

    def will_log(self, text: bytes) -> Callable[[], bool]:
        """Whether the daemon has said that since this call."""
        start = self._ziptail.log_path.stat().st_size
        return lambda: text in self._log_since(start)

    def tables_with(self, *metrics: str) -> Optional[set[str]]:
        """The targets for which any of these is 1; None if the daemon does not answer."""
        try:
            series = self._metrics.series()
        except (OSError, HTTPException):
            return None
        return {name.split('"')[1] for name, value in series.items()
                if value == 1 and name.partition("{")[0] in metrics}

    # Many steps are over in milliseconds, so a gate holds each until the aim is taken.

    def close_gate(self, to: str) -> None:
        """To the steps of "workers", or those on the target of an "export" or a "migration"."""
        self._gate_holds = to

    def open_gate(self) -> None:
        with self._gate:
            self._gate_holds = None
        self._let_all_pass()

    def next_step(self) -> Optional[Step]:
        return self._steps[0] if self._steps else None

    def let_pass(self) -> None:
        self._steps.pop(0).may_pass.set()

    def _let_all_pass(self) -> None:
        while self.next_step():
            self.let_pass()

    def _wait_at_gate(self, among: str, is_dump: bool = False) -> None:
        if self._gate_holds != among:
            return
        since = time.monotonic()
        step = Step(is_dump and self.tables_with("scan_pending", "table_problem") == set(), since,
                    threading.Event())
        with self._gate:
            if self._gate_holds != among:
                return
            self._steps.append(step)
        step.may_pass.wait()

    def _links_in(self, what: str) -> list[Doing]:
        return [doing for links in (self._reading, self._publishing)
                for link, doing in links.copy().items() if doing.what == what and link.is_alive()]

    def _log_since(self, start: int) -> bytes:
        with self._ziptail.log_path.open("rb") as log:
            log.seek(start)
            return log.read()

    def _begin(self, what: str, table: bytes = b"") -> Doing:
        return Doing(what, self._ziptail.log_path.stat().st_size, table)

    def _hear_source(self, request: bytes) -> None:
        link = threading.current_thread()
        if chunk := re.search(rb"`(\w+)` FORCE INDEX", request):
            self._reading[link] = self._begin("scan", chunk[1])
            self._wait_at_gate("workers")
        elif len(request) > 15 and request[3:5] == bytes([0, COM_BINLOG_DUMP]):
            if struct.unpack_from("<11xI", request) == (SERVER_ID,):
                self._reading[link] = self._begin("stream")
            else:
                self._wait_at_gate("workers", is_dump=True)

    def _hear_target(self, request: bytes) -> None:
        self.target_requests += 1
        link, start = threading.current_thread(), request[:100]
        was = self._publishing.get(link, Doing("", 0)).what
        if b"_LOCK(" in start:
            self._publishing.pop(link, None)
        elif start.endswith(b"BEGIN") and was != "rebuild":
            self._publishing[link] = self._begin("export")
        elif was == "migration" or MIGRATES.search(request):
            self._publishing[link] = self._begin("migration")
        elif b"CREATE TABLE" in start and b"._ziptail_" in start.replace(b"`", b""):
            self._publishing[link] = self._begin("rebuild")
        if doing := self._publishing.get(link):
            self._wait_at_gate(doing.what)
