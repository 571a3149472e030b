"""A password file that changes under the daemon."""

import subprocess

import pytest

from harness.logins import disconnect, frozen
from harness.process import TIMEOUT
from harness.server import READER, WRITER, Account

pytestmark = pytest.mark.any_server


@pytest.fixture
def mapped(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a TEXT); INSERT INTO t VALUES (1, 'a')")
    ziptail.map("t")
    return ziptail


@pytest.mark.parametrize("side", ["source", "target"])
@pytest.mark.quick
def test_a_password_file_is_read_at_each_connection(mapped, server, side):
    account = Account("rotating", READER.password, WRITER.privileges)
    server.create_account(account)
    secret = mapped.folder / "secret"
    secret.write_text(account.password)
    mapped.config[side].update(user=account.user, password_file="secret")
    del mapped.config[side]["password"]
    mapped.start()
    mapped.eventually(lambda: mapped.assert_mirrors("t"))

    with frozen(mapped):
        server.sql("ALTER USER rotating IDENTIFIED BY 'the next one'")
        secret.write_text("the next one\n")
        disconnect(server, account)
    mapped.sql("INSERT INTO t VALUES (2, 'b')")
    mapped.eventually(lambda: mapped.assert_mirrors("t"))
    mapped.stop()


def test_a_password_from_a_pipe_serves_every_connection(mapped):
    password = mapped.config["source"].pop("password")
    mapped.config["source"]["password_file"] = "/dev/stdin"
    subprocess.run(mapped.command("run", "--once"), input=password.encode(), check=True,
                   timeout=TIMEOUT)
    mapped.assert_mirrors("t")
