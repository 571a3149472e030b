"""The view of a mapping's daily tables: who can read it, and what a rebuild under it costs."""

from datetime import date, timedelta

import pytest

from harness.server import WRITER, Account
from test_target import FAMILIES, HISTORY, capture_only, started, wait_for, wait_for_end_of
from test_target_loss import publish

GRANT = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, CREATE VIEW"


def publish_as(ziptail, user, privileges=GRANT):
    account = Account(user, WRITER.password, privileges)
    ziptail.server.create_account(account, f"{ziptail.target_database}.*")
    ziptail.config["target"].update(ziptail.server.address(account))


def security(ziptail):
    return ziptail.target.value("SELECT security_type FROM information_schema.views"
                                " WHERE table_schema = DATABASE()")


@pytest.mark.parametrize("server, privileges, rebuilds", [
    *((kind, GRANT, False) for kind in FAMILIES), ("8.4", GRANT + ", SHOW VIEW", False),
    ("8.4", GRANT, True)], indirect=["server"])
def test_a_view_whose_definer_is_gone_is_made_again(ziptail, server, privileges, rebuilds):
    publish_as(ziptail, "leaver")
    mapping = publish(ziptail)
    publish_as(ziptail, "successor", privileges)
    server.sql("DROP USER leaver")
    for command, status in [("check", 78), ("verify", 1)]:
        assert "`ziptail export` makes it again" in ziptail.run(command, status=status).stdout
    if rebuilds:
        mapping["start_column"] = "since"
    assert ("rebuilt" in ziptail.run("export").stderr) == rebuilds
    assert ziptail.rows("dim_t_zip_all") == HISTORY
    ziptail.run("check")
    ziptail.run("verify")


def test_the_daemon_makes_it_again_though_no_row_changes(ziptail, server):
    publish_as(ziptail, "leaver")
    publish(ziptail)
    publish_as(ziptail, "successor", GRANT + ", SHOW VIEW")
    server.sql("DROP USER leaver")
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.run("check", status=None).status == 0, "a readable view")
    assert ziptail.rows("dim_t_zip_all") == HISTORY


def test_a_readable_view_that_another_account_put_in_its_place_is_left_alone(ziptail):
    publish_as(ziptail, "successor")
    publish(ziptail)
    ziptail.target.sql("CREATE OR REPLACE VIEW dim_t_zip_all AS SELECT 'mine'")
    assert "did not create" in ziptail.run("export", status=78).stderr
    assert ziptail.rows("dim_t_zip_all") == [("mine",)]


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_grants_through_a_role_need_the_invokers_rights(ziptail, server):
    publish_as(ziptail, "member", "USAGE")
    server.sql(f"CREATE OR REPLACE ROLE publishers; GRANT {GRANT} ON {ziptail.target_database}.*"
               " TO publishers; GRANT publishers TO member; SET DEFAULT ROLE publishers FOR member")
    publish(ziptail)
    way_out = "view_security: invoker"
    assert way_out in ziptail.transcript[-1]
    assert way_out in ziptail.run("check", status=78).stdout
    assert way_out in ziptail.run("verify", status=1).stdout
    ziptail.config["target"]["view_security"] = "invoker"
    assert "rebuilt" not in ziptail.run("export").stderr
    assert ziptail.rows("dim_t_zip_all") == HISTORY
    ziptail.run("check")


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_view_security_holds_through_every_kind_of_export(ziptail):
    ziptail.config["source"].update(ziptail.server.address(WRITER))
    ziptail.config["target"] = {"database": ziptail.target_database, "same_as_source": True,
                                "view_security": "invoker"}
    publish(ziptail)
    assert security(ziptail) == "INVOKER"
    ziptail.commit("UPDATE t SET a = 6", at="2024-01-03")
    ziptail.once()
    assert security(ziptail) == "INVOKER"
    del ziptail.config["target"]["view_security"]
    ziptail.once()
    assert security(ziptail) == "DEFINER"
    ziptail.config["target"]["view_security"] = "nobody"
    assert "definer, invoker" in ziptail.run("check", status=78).stdout


def test_a_rebuild_keeps_an_expired_table_only_if_it_is_as_a_new_one_would_be(ziptail):
    days, first = 18, date(2013, 1, 1)
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 0)")
    ziptail.map("t", first_load={"day": str(first)})
    capture_only(ziptail)
    for day in range(1, days):
        ziptail.commit(f"UPDATE t SET a = {day}", at=str(first + timedelta(day)))
    ziptail.once()
    rows = ziptail.rows("dim_t_zip_all")

    def table_ids():
        return dict(ziptail.target.sql(
            "SELECT SUBSTRING_INDEX(name, '/', -1), table_id FROM information_schema.innodb_tables"
            " WHERE SUBSTRING_INDEX(name, '/', 1) = DATABASE()"))

    damage = {f"dim_t_zip_expire_2013011{day}": statement for day, statement in enumerate([
        "DELETE FROM {}", "INSERT INTO {} VALUES (2, 0, '2013-01-01', '2013-01-02')",
        "ALTER TABLE {} DROP PRIMARY KEY", "ALTER TABLE {} MODIFY a INT NOT NULL",
        "ALTER TABLE {} MODIFY a INT INVISIBLE", "ALTER TABLE {} ENGINE = MyISAM"])}
    for table, statement in damage.items():
        ziptail.target.sql(statement.format(table))
    before = table_ids()
    assert f"rebuilt dim_t_zip: {days} rows" in ziptail.run("export", "--full").stderr
    assert {name for name, id in table_ids().items()
            if id != before.get(name)} == {"dim_t_zip", *damage}
    assert ziptail.rows("dim_t_zip_all") == rows


def test_a_rebuild_of_many_tables_writes_only_those_that_differ(ziptail, server):
    """MySQL 8 takes a time to rename tables under a view that grows with the square of their
    number, so only a few are. More go through a copy."""
    days, first = 70, date(2013, 1, 1)
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT);"
                "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
    mapping = ziptail.map("t", first_load={"day": str(first)})
    capture_only(ziptail)
    for day in range(1, days):
        ziptail.commit(f"UPDATE t SET a = {day}", at=str(first + timedelta(day)))
    ziptail.once()
    rows, tables = ziptail.rows("dim_t_zip_all"), ziptail.target_tables()

    def rows_written(*words):
        name, offset = server.binlog_position()
        ziptail.run(*words)
        events = server.sql("SHOW BINLOG EVENTS IN %s FROM %s", name, offset)
        return 3 * sum(kind == "Table_map" and "._ziptail_" in info
                       for _, _, kind, _, _, info in events)

    ziptail.target.sql("UPDATE dim_t_zip_expire_20130105 SET a = 99 WHERE id = 1;"
                       "ALTER TABLE dim_t_zip_expire_20130106 MODIFY a TINYINT")
    assert rows_written("export", "--full") == 9
    assert (ziptail.rows("dim_t_zip_all"), ziptail.target_tables()) == (rows, tables)
    columns = ziptail.target.columns(ziptail.target_database, "dim_t_zip_expire_20130106")
    assert columns["a"] == "int"
    assert rows_written("rollback", "--to", str(first + timedelta(days - 3))) == 6
    assert len(ziptail.rows("dim_t_zip_all")) == 3 * (days - 2)
    assert rows_written("rollback", "--undo") == 9
    assert (ziptail.rows("dim_t_zip_all"), ziptail.target_tables()) == (rows, tables)
    ziptail.run("verify")

    mapping["interval"] = "closed"
    with server.session(ziptail.target_database) as reader:
        reader.sql("BEGIN; SELECT * FROM dim_t_zip")
        with started(ziptail, "export"):
            wait_for(ziptail, "RENAME")
        wait_for_end_of(ziptail, "RENAME")
    assert ziptail.target.sql(
        "SELECT view_name FROM information_schema.view_table_usage"
        " WHERE view_schema = DATABASE() AND table_name LIKE '%expire%'") == []
    assert ziptail.rows("dim_t_zip_all", "id, a, start_date") == [row[:3] for row in rows]
