"""What a daemon is doing, told from outside: by its requests, its log and its store's folder."""

import struct
from contextlib import ExitStack, suppress

from harness.product import Ziptail
from harness.proxy import Proxy

SERVER_ID = 4242
COM_BINLOG_DUMP = 0x12


class Observer:
    """Puts a proxy in each of ziptail's two links."""

    def __init__(self, ziptail: Ziptail, stack: ExitStack):
        self._ziptail = ziptail
        self.source = stack.enter_context(Proxy(ziptail.server.port))
        self.target = stack.enter_context(Proxy(ziptail.target_server.port))
        self.source.tap, self.target.tap = self._hear_source, self._hear_target
        for side, proxy in ("source", self.source), ("target", self.target):
            ziptail.config[side].update(port=proxy.port, tls={"mode": "disabled"})
        ziptail.config["source"]["server_id"] = SERVER_ID
        self.target_requests = 0
        self.forget_source()
        self.forget_target()

    def forget_source(self) -> None:
        """Call when the links to the source have broken."""
        self._reading = ""
        self._log_start = len(self._ziptail.log())

    def forget_target(self) -> None:
        self._publishing = ""

    def is_in(self, phase: str) -> bool:
        """Several phases can hold at once.

        scan      from a scan's first chunk until the stream goes on
        backlog   streaming, and not yet caught up
        live      streaming, and caught up
        files     sorted files are being written or ingested
        export    from an increment's BEGIN to its end
        rebuild   from the first work table to the end
        """
        if phase == "files":
            # Those of a killed daemon lie there until the next has opened the store.
            with suppress(FileNotFoundError):
                return self._reading != "" and any(self._ziptail.store.glob("ziptail-work-*/*.sst"))
            return False
        if phase in ("backlog", "live"):
            return self._reading == "stream" and (phase == "live") == (
                "caught up" in self._ziptail.log()[self._log_start:])
        return phase in (self._reading, self._publishing)

    def _hear_source(self, request: bytes) -> None:
        if b"FORCE INDEX" in request:
            self._reading = "scan"
        elif len(request) > 15 and struct.unpack_from("<4xB6xI", request) == (COM_BINLOG_DUMP,
                                                                              SERVER_ID):
            self._reading = "stream"

    def _hear_target(self, request: bytes) -> None:
        self.target_requests += 1
        start = request[:100]
        if b"_LOCK(" in start:
            self._publishing = ""
        elif start.endswith(b"BEGIN"):
            self._publishing = self._publishing or "export"
        elif b"CREATE TABLE" in start and b"._ziptail_" in start.replace(b"`", b""):
            self._publishing = "rebuild"
