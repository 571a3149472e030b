"""Changing an account's credentials under a running daemon."""

import signal
from contextlib import contextmanager, suppress
from typing import Iterator

import pymysql

from harness.product import Ziptail
from harness.server import Account, Server


@contextmanager
def frozen(ziptail: Ziptail) -> Iterator[None]:
    """So that the daemon meets several changes at once."""
    assert ziptail.daemon is not None, "the daemon was not started"
    ziptail.daemon.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        ziptail.daemon.send_signal(signal.SIGCONT)


def disconnect(server: Server, account: Account) -> None:
    for number, user, *_ in server.sql("SHOW PROCESSLIST"):
        if user == account.user:
            with suppress(pymysql.OperationalError):  # it has ended by itself
                server.sql("KILL %s", number)
