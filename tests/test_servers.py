"""The ways in which a source can be set up: positions, checksums, logins and replicas."""

from datetime import date, timedelta

import pytest

from harness.product import today
from harness.server import CACHE, KINDS, READER, Account

LOAD_DAY = date(2024, 1, 1)


class Counter:
    """A table of one row whose value rises once a day."""

    def __init__(self, ziptail, writer=None):
        self.ziptail = ziptail
        self.writer = writer or ziptail
        self.value = 0
        self.writer.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 0)")
        ziptail.map("t", first_load={"day": LOAD_DAY})

    def rise(self):
        self.value += 1
        self.writer.commit("UPDATE t SET a = a + 1", at=f"{LOAD_DAY + timedelta(self.value)} 12:00")

    def assert_published(self):
        assert self.ziptail.rows("dim_t_zip_all", "a, start_date") == sorted(
            (str(value), str(LOAD_DAY + timedelta(value))) for value in range(self.value + 1))

    def assert_followed(self):
        """Loads if need be, and streams."""
        self.ziptail.once()
        self.rise()
        self.ziptail.once()
        self.assert_published()


@pytest.mark.parametrize("server", [*KINDS, "5.7-nogtid", "8.4-nogtid"], indirect=True)
def test_following_across_binlog_files_and_restarts(ziptail, server):
    counter = Counter(ziptail)
    counter.assert_followed()
    for _ in range(2):
        server.sql("FLUSH BINARY LOGS; FLUSH BINARY LOGS")
        counter.rise()
        ziptail.start()
        ziptail.eventually(counter.assert_published)
        server.sql("FLUSH BINARY LOGS")
        counter.rise()
        ziptail.eventually(counter.assert_published)
        ziptail.stop()
    status = ziptail.status()
    assert status["gaps"] == []
    if not server.gtid:
        assert server.binlog_position()[0] in status["position"]
    elif not server.mariadb:
        assert ziptail.source.value("SELECT @@server_uuid") in status["position"]


def test_gtids_switched_on_and_off(private_server, make_ziptail):
    server = private_server("8.4-nogtid")
    counter = Counter(make_ziptail(server))
    server.sql("SET GLOBAL enforce_gtid_consistency = ON")
    counter.assert_followed()
    for modes in (["OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"],
                  ["ON_PERMISSIVE", "OFF_PERMISSIVE", "OFF"]):
        for mode in modes:
            server.sql(f"SET GLOBAL gtid_mode = {mode}")
            counter.rise()
            # As for a replica: under ON or OFF, the server refuses to send the other kind.
            counter.assert_followed()
    assert counter.ziptail.status()["gaps"] == []


@pytest.mark.parametrize("server", ["5.7", "8.4", "8.4-nogtid", "mariadb"], indirect=True)
def test_checksums_switched_off_and_on(ziptail, server, set_global):
    counter = Counter(ziptail)
    ziptail.once()
    for checksum in ("NONE", "CRC32", "NONE"):
        counter.rise()
        set_global(server, binlog_checksum=checksum)
    counter.assert_followed()
    set_global(server, binlog_checksum="CRC32")
    counter.assert_followed()


@pytest.mark.parametrize("server", [pytest.param("8.4", marks=pytest.mark.sanitize), "mariadb"],
                         indirect=True)
def test_a_damaged_event_is_never_stored(ziptail, server):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(20))")
    ziptail.map("t")
    ziptail.once()
    ziptail.sql("INSERT INTO t VALUES (1, CONCAT('un', 'harmed'))")
    path = server.data / server.binlog_position()[0]
    server.sql("FLUSH BINARY LOGS")
    log = path.read_bytes()
    assert log.count(b"unharmed") == 1
    path.write_bytes(log.replace(b"unharmed", b"unhArmed"))
    try:
        result = ziptail.once(status=None)
    finally:
        path.write_bytes(log)
    assert result.status != 0 and "checksum" in result.stderr
    assert ziptail.run("export", "--format", "tsv").stdout == ""
    ziptail.once()
    ziptail.assert_mirrors("t")


def test_by_unix_socket_with_the_password_in_a_file_or_the_environment(ziptail, server):
    counter = Counter(ziptail)
    login = {"socket": str(server.socket), "user": READER.user}
    (ziptail.folder / "password").write_text(READER.password + "\n")
    ziptail.config["source"] = {**login, "password_file": "password"}
    counter.assert_followed()
    ziptail.environment["SOURCE_PASSWORD"] = READER.password
    ziptail.config["source"] = {**login, "password_env": "SOURCE_PASSWORD"}
    counter.assert_followed()


@pytest.mark.parametrize("server", ["8.0", "8.4", "9.6"], indirect=True)
@pytest.mark.parametrize("mode", ["disabled", "preferred"])
def test_caching_sha2_password_with_a_cold_cache(ziptail, server, mode):
    assert server.sql("SELECT plugin FROM mysql.user WHERE user = %s", READER.user) == [
        ("caching_sha2_password",)]
    ziptail.config["source"]["tls"] = {"mode": mode}
    counter = Counter(ziptail)
    server.sql("FLUSH LOCAL PRIVILEGES")
    counter.assert_followed()


def test_privileges_that_come_through_a_role_and_cover_one_table(ziptail, server):
    counter = Counter(ziptail)
    account = Account("by_role", READER.password, "USAGE")
    server.create_account(account)
    ziptail.sql("DROP ROLE IF EXISTS capture; CREATE ROLE capture; GRANT SELECT ON t TO capture;"
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO capture;"
                "GRANT capture TO by_role; SET DEFAULT ROLE capture TO by_role")
    ziptail.config["source"] = server.address(account)
    ziptail.run("check")
    counter.assert_followed()


@pytest.mark.parametrize("kind", ["8.4", "5.7-nogtid", "mariadb"])
def test_a_replica_as_source(shared_server, private_server, make_ziptail, kind):
    primary = shared_server(kind)
    replica = private_server(kind, "--log-slave-updates", "--read-only")
    replica.replicate(primary)
    writer = make_ziptail(primary)
    ziptail = make_ziptail(replica, writer.database)
    ziptail.publish_to(shared_server("8.0"))
    counter = Counter(ziptail, writer)
    replica.catch_up(primary)
    ziptail.run("check")
    ziptail.once()
    for _ in range(3):
        counter.rise()
    replica.catch_up(primary)
    ziptail.once()
    counter.assert_published()

    # Its clock says nothing of what the primary has committed, so only commits complete a day.
    def complete_through():
        return ziptail.state("dim_t_zip")["complete_through"]

    assert complete_through() == LOAD_DAY + timedelta(2)
    yesterday = date.fromisoformat(today()) - timedelta(1)
    writer.sql("CREATE TABLE unmapped (id INT PRIMARY KEY); INSERT INTO unmapped VALUES (1)")
    replica.catch_up(primary)
    ziptail.once()
    assert complete_through() >= yesterday


def test_a_read_only_member_of_a_group_is_a_replica(shared_server, private_server, make_ziptail):
    member = private_server(
        "8.4", f"--plugin-dir={CACHE}/mysql-8.4/lib/plugin", "--plugin-load=group_replication.so",
        "--group-replication-start-on-boot=OFF",
        "--group-replication-group-name=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa")
    ziptail = make_ziptail(member)
    ziptail.publish_to(shared_server())
    Counter(ziptail)
    member.sql("SET GLOBAL super_read_only = ON")
    ziptail.once()
    member.sql("SET GLOBAL read_only = OFF")
    assert ziptail.state("dim_t_zip")["complete_through"] is None
    ziptail.once()
    assert ziptail.state("dim_t_zip")["complete_through"] > LOAD_DAY


def test_a_replica_that_does_not_log_what_it_applies(shared_server, private_server, make_ziptail):
    primary = shared_server("mariadb")
    replica = private_server("mariadb")
    replica.replicate(primary)
    writer = make_ziptail(primary)
    ziptail = make_ziptail(replica, writer.database)
    Counter(ziptail, writer)
    replica.catch_up(primary)
    result = ziptail.run("check", status=None)
    assert "log_slave_updates" in result.stdout + result.stderr
