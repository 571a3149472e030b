"""A loopback TCP proxy in front of a test server, to cut, stall and redirect ziptail's links.

    with Proxy(server.port) as proxy:
        ziptail.config["source"]["port"] = proxy.port
        proxy.cut()                  # open links break; new ones work
        proxy.cut_after(100_000)     # the same, once the server has sent that many more bytes
        proxy.cut_one_side()         # they break for the client; the server never hears of it
        proxy.stall()                # links stay open but carry nothing, until resume()
        proxy.stall_after(100_000)
        proxy.stall_newest(2)        # those links alone
        proxy.stall_open()           # all but new ones
        proxy.redirect(other.port)   # open links break; new ones reach another server
"""

import socket
import threading
from contextlib import suppress
from typing import Callable, Optional

HOST = "127.0.0.1"
CHUNK = 1 << 16


class Proxy:
    def __init__(self, server_port: int):
        self.accepted = 0
        self.tripped = threading.Event()  # the last cut_after or stall_after has happened
        self.tap: Callable[[bytes], None] = lambda _: None  # sees what clients send
        self._server_port = server_port
        self._changed = threading.Condition()
        self._links: set[socket.socket] = set()
        self._server_ends: set[socket.socket] = set()
        self._abandoned: list[socket.socket] = []
        self._made: list[set[socket.socket]] = []
        self._stalled = False
        self._stalled_alone: set[socket.socket] = set()
        self._fault: Optional[Callable[[], None]] = None
        self._bytes_to_fault = 0
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def __enter__(self) -> "Proxy":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.cut()
        for end in self._abandoned:
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def cut(self) -> None:
        with self._changed:
            self._break(*self._links)

    def cut_one_side(self) -> None:
        """From a `tap`, the request that it has seen is lost too."""
        with self._changed:
            self._abandoned += [end.dup() for end in self._links & self._server_ends]
            self._links -= self._server_ends
            self.cut()

    def stall(self) -> None:
        with self._changed:
            self._stalled = True

    def stall_newest(self, count: int) -> None:
        with self._changed:
            self._stalled_alone.update(*self._made[-count:])

    def stall_open(self) -> None:
        with self._changed:
            self._stalled_alone |= self._links

    def resume(self) -> None:
        """Ends a stall, and calls off a fault that has not happened yet."""
        with self._changed:
            self._stalled, self._fault = False, None
            self._stalled_alone.clear()
            self._changed.notify_all()

    def redirect(self, server_port: int) -> None:
        with self._changed:
            self._server_port = server_port
            self.cut()

    def cut_after(self, size: int) -> None:
        self._arm(self.cut, size)

    def stall_after(self, size: int) -> None:
        self._arm(self.stall, size)

    def _arm(self, fault: Callable[[], None], size: int) -> None:
        with self._changed:
            self.tripped.clear()
            self._fault, self._bytes_to_fault = fault, size

    def _break(self, *ends: socket.socket) -> None:
        for end in self._links.intersection(ends):
            self._links.remove(end)
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._changed.notify_all()

    def _accept(self) -> None:
        with suppress(OSError):  # close() ends the wait
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            with self._changed:
                self.accepted += 1
                if server.connect_ex((HOST, self._server_port)) != 0:
                    return
                self._made.append({client, server})
                self._links |= self._made[-1]
                self._server_ends.add(server)
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            requests = threading.Thread(target=self._forward, args=(client, server, False),
                                        daemon=True)
            requests.start()
            self._forward(server, client, True)
            requests.join()

    def _forward(self, origin: socket.socket, destination: socket.socket, counted: bool) -> None:
        with suppress(OSError):
            while data := origin.recv(CHUNK):
                if not counted:
                    self.tap(data)
                    if origin not in self._links:
                        break
                while data:
                    size, fault = self._admit(origin, len(data), counted)
                    destination.sendall(data[:size])
                    data = data[size:]
                    if fault:
                        fault()
                        self.tripped.set()
        with self._changed:
            self._wait_out_stall(origin)
            self._break(origin, destination)

    def _admit(self, origin: socket.socket, size: int,
               counted: bool) -> tuple[int, Optional[Callable[[], None]]]:
        """How many of these bytes may pass now, and the fault that is due after them."""
        with self._changed:
            self._wait_out_stall(origin)
            if not counted or self._fault is None:
                return size, None
            if size < self._bytes_to_fault:
                self._bytes_to_fault -= size
                return size, None
            fault, self._fault = self._fault, None
            return self._bytes_to_fault, fault

    def _wait_out_stall(self, end: socket.socket) -> None:
        self._changed.wait_for(lambda: end not in self._links
                               or not (self._stalled or end in self._stalled_alone))
