"""Mistakes in setting ziptail up: each gets one message with its cause and fix, and exit 78."""

import pytest

from harness.server import READER, WRITER, Account

pytestmark = [pytest.mark.sanitize, pytest.mark.any_server]


@pytest.fixture
def mapping(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, maybe INT UNIQUE);"
                "INSERT INTO t VALUES (1, 1, 1)")
    return ziptail.map("t")


def problems(result):
    return [line for line in (result.stdout + result.stderr).splitlines()
            if line.startswith(("problem: ", "ziptail: error: "))]


def assert_refused(ziptail, *words, commands=(["check"], ["run", "--once"], ["run"])):
    for command in commands:
        message, = problems(ziptail.run(*command, status=78, timeout=30))
        assert all(word in message for word in words), message
    assert not [name for name in ziptail.target_tables() if name.startswith("dim_")]


def assert_works(ziptail):
    ziptail.run("check")
    ziptail.once()
    ziptail.assert_mirrors("t")


def test_check_passes_a_good_setup_and_writes_nothing(ziptail, server, mapping):
    before = server.binlog_position()
    assert not problems(ziptail.run("check"))
    assert server.binlog_position() == before
    assert not ziptail.store.exists()


def test_a_wrong_password(ziptail, mapping):
    ziptail.config["source"]["password"] = "not-the-s3cret"
    assert_refused(ziptail, READER.user, "source", "password")
    assert "not-the-s3cret" not in "".join(ziptail.transcript)
    ziptail.config["source"]["password"] = READER.password
    assert_works(ziptail)


def test_a_wrong_password_for_the_target(ziptail, mapping):
    ziptail.config["target"]["password"] = "not-the-s3cret"
    assert_refused(ziptail, WRITER.user, "target", "password",
                   commands=[["check"], ["run", "--once"]])
    ziptail.config["target"]["password"] = WRITER.password
    assert_works(ziptail)


@pytest.mark.parametrize("server", ["8.4", "5.7", "mariadb"], indirect=True)
@pytest.mark.parametrize("missing", READER.privileges.split(", "))
def test_a_missing_privilege(ziptail, server, mapping, missing):
    others = [name for name in READER.privileges.split(", ") if name != missing]
    account = Account("underprivileged", READER.password, ", ".join(others))
    server.create_account(account)
    ziptail.config["source"] = server.address(account)
    assert_refused(ziptail, "GRANT", missing)
    server.sql(f"GRANT {missing} ON *.* TO {account.user}")
    assert_works(ziptail)


def test_a_target_that_cannot_be_written(ziptail, server, mapping):
    ziptail.config["target"].update(server.address(READER))
    assert_refused(ziptail, "GRANT", "CREATE", commands=[["check"]])
    assert_refused(ziptail, "denied", "GRANT", commands=[["run", "--once"]])


def test_a_missing_table(ziptail):
    ziptail.map("t")
    assert_refused(ziptail, f"{ziptail.database}.t", "source")
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    assert_works(ziptail)


@pytest.mark.parametrize("setting, value", [
    ("key", ["nope"]), ("ignore", ["nope"]), ("exclude", ["nope"]), ("mask", ["nope"]),
    ("include", ["nope"]),
    ("soft_delete", {"column": "nope"}), ("first_load", {"start_from": "nope"})])
def test_a_missing_column(ziptail, mapping, setting, value):
    ziptail.set_mask_key(b"k")
    mapping[setting] = value
    assert_refused(ziptail, f"{ziptail.database}.t", "nope", setting)
    del mapping[setting]
    assert_works(ziptail)


def test_a_table_with_no_key(ziptail):
    ziptail.sql("CREATE TABLE t (a INT NOT NULL); INSERT INTO t VALUES (1)")
    ziptail.map("t")
    assert_refused(ziptail, f"{ziptail.database}.t", "primary key")
    ziptail.sql("ALTER TABLE t ADD PRIMARY KEY (a)")
    assert_works(ziptail)


@pytest.mark.parametrize("column", ["a", "maybe"], ids=["not unique", "nullable"])
def test_a_key_that_does_not_tell_rows_apart(ziptail, mapping, column):
    mapping["key"] = [column]
    assert_refused(ziptail, "key", "unique", "NOT NULL")


@pytest.mark.parametrize("variable, wrong, right", [
    ("binlog_format", "STATEMENT", "ROW"), ("binlog_format", "MIXED", "ROW"),
    ("binlog_row_image", "MINIMAL", "FULL"), ("binlog_row_image", "NOBLOB", "FULL")])
def test_a_wrong_server_setting(ziptail, server, mapping, set_global, variable, wrong, right):
    set_global(server, **{variable: wrong})
    assert_refused(ziptail, variable, wrong, right)


def test_a_server_with_no_binlog(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("5.7-nogtid", "--skip-log-bin"))
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t")
    assert_refused(ziptail, "log_bin")


@pytest.mark.parametrize("column, setting", [("start_date", "start_column"),
                                             ("END_DATE", "end_column")])
def test_a_source_column_named_like_the_period(ziptail, mapping, column, setting):
    ziptail.sql(f"ALTER TABLE t ADD {column} DATE")
    assert_refused(ziptail, setting)
    mapping[setting] = "valid"
    assert_works(ziptail)


def test_a_typo_in_the_configuration(ziptail, mapping):
    mapping["intreval"] = "closed"
    ziptail.write_config()
    line = ziptail.config_path.read_text().splitlines().index("  intreval: closed") + 1
    assert_refused(ziptail, f"{ziptail.config_path}:{line}", "intreval", "interval")


def test_a_load_day_in_the_future(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t", first_load={"day": "2999-01-01"})
    assert "first_load.day is in the future" in ziptail.run("check").stdout


def test_check_prints_every_problem(ziptail, server, mapping, set_global):
    set_global(server, binlog_row_image="MINIMAL")
    mapping["ignore"] = ["nope"]
    ziptail.map("absent")
    found = problems(ziptail.run("check", status=78))
    assert sorted(word for word in ("absent", "binlog_row_image", "nope")
                  for line in found if word in line) == ["absent", "binlog_row_image", "nope"]
    assert len(found) == 3
