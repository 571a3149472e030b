"""Accounts with few rights, and changing credentials under a running daemon."""

import signal
from contextlib import contextmanager, suppress
from typing import Iterator

import pymysql

from harness.product import Ziptail
from harness.server import READER, Account, Server


def grant_only(ziptail: Ziptail, *tables: str) -> Account:
    """Gives ziptail a source account that may select from these tables alone."""
    account = Account(ziptail.database, READER.password, "REPLICATION SLAVE, REPLICATION CLIENT")
    ziptail.server.create_account(account)
    for table in tables:
        ziptail.server.sql(
            f"SET sql_log_bin = 0; GRANT SELECT ON {ziptail.database}.{table} TO %s", account.user)
    ziptail.config["source"] = ziptail.server.address(account)
    return account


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
