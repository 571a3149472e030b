"""What rests on the client library. scripts/test runs these with each that configure accepts."""

import pytest

from harness.server import READER, Account

pytestmark = pytest.mark.library
BOTH = pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)


@pytest.fixture
def mapped(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a LONGBLOB); INSERT INTO t VALUES (1, 'a')")
    ziptail.map("t")
    return ziptail


@BOTH
@pytest.mark.quick
def test_streaming_through_a_cut_link(mapped, proxy_for):
    proxy = proxy_for(mapped)
    mapped.start()
    mapped.eventually(lambda: mapped.assert_mirrors("t"))
    proxy.cut_after(50_000)
    mapped.sql("INSERT INTO t VALUES (2, REPEAT('b', 100000))")
    mapped.eventually(lambda: mapped.assert_mirrors("t"))
    assert proxy.tripped.is_set()
    mapped.stop()


@BOTH
def test_the_library_opens_no_session_of_its_own(mapped, server):
    """`check` breaks off a dump, and libmysqlclient would connect again to say goodbye."""
    server.sql("TRUNCATE mysql.general_log; SET GLOBAL log_output = 'TABLE', general_log = ON")
    try:
        for _ in range(3):
            mapped.run("check")
    finally:
        server.sql("SET GLOBAL general_log = OFF")
    sessions = server.sql(f"""
        SELECT SUM(argument LIKE 'SET NAMES%time_zone%') FROM mysql.general_log GROUP BY thread_id
        HAVING SUM(command_type = 'Connect' AND argument LIKE '{READER.user}@%')""")
    assert set(sessions) == {(1,)}


@BOTH
def test_resuming_by_gtids_once_the_file_is_gone(mapped, server):
    del mapped.config["target"]  # its exports would be in the file too
    mapped.once()
    server.purge_binlogs()
    mapped.sql("UPDATE t SET a = 'b'")
    mapped.once()
    assert mapped.history("1")[-1]["origin"] == "binlog"


@BOTH
def test_a_locked_account_needs_a_person(mapped, server):
    account = Account("locked", READER.password, READER.privileges)
    server.create_account(account)
    server.sql("ALTER USER locked ACCOUNT LOCK")
    mapped.config["source"] = server.address(account)
    assert "locked" in mapped.once(status=78).stderr


@BOTH
def test_an_expired_password_needs_a_person(mapped, server):
    account = Account("expired", READER.password, READER.privileges)
    server.create_account(account)
    server.sql("ALTER USER expired PASSWORD EXPIRE")
    mapped.config["source"] = server.address(account)
    assert "password" in mapped.once(status=78).stderr.lower()
