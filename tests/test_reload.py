"""SIGHUP, and logins that stop working."""

import pytest

from harness.server import READER, Account
from harness.watching import Metrics


def create(ziptail, *names):
    for name in names:
        ziptail.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT, w INT);"
                    f"INSERT INTO {name} VALUES (1, 1, 1)")


def assert_follows(ziptail, table):
    ziptail.sql(f"UPDATE {table} SET v = v + 1")
    value = str(ziptail.source.value(f"SELECT v FROM {table}"))
    ziptail.wait_until(lambda: ziptail.rows(f"dim_{table}_zip", "v") == [(value,)])


@pytest.mark.sanitize
def test_mappings_come_go_and_change_while_the_rest_run(ziptail):
    create(ziptail, "stays", "goes", "changes", "comes")
    _, goes, changes = (ziptail.map(name) for name in ("stays", "goes", "changes"))
    metrics = Metrics(ziptail)
    ziptail.start()
    assert_follows(ziptail, "goes")

    ziptail.config["tables"].remove(goes)
    changes["exclude"] = ["w"]
    ziptail.map("comes")
    ziptail.map("stays", target="again", layout="single")
    assert [table["state"] for table in ziptail.status()["tables"]] == [
        "following", "following", "waiting", "waiting"]
    faults = ziptail.run("status", "--check", status=1).stdout
    assert "dim_comes_zip: the daemon has not read" in faults
    ziptail.reload()
    for table in "stays", "comes", "changes":
        assert_follows(ziptail, table)
    ziptail.wait_until(lambda: ziptail.state("again"))
    ziptail.wait_until(
        lambda: "w" not in ziptail.target.columns(ziptail.target_database, "dim_changes_zip"))
    assert {name for name in metrics.series() if name.startswith("gaps")} == {
        f'gaps{{table="{target}"}}'
        for target in ("dim_stays_zip", "dim_changes_zip", "dim_comes_zip", "again")}
    assert ziptail.status()["gaps"] == []

    ziptail.sql("UPDATE goes SET v = 100")
    ziptail.config["tables"].append(goes)
    ziptail.reload()
    assert_follows(ziptail, "goes")
    assert [gap["source"] for gap in ziptail.status()["gaps"]] == [goes["source"]]
    assert "reconnecting" not in ziptail.log()
    ziptail.stop()


@pytest.mark.parametrize("edit, words", [
    (lambda config: config["tables"][0].update(ingore=["v"]), "did you mean 'ignore'"),
    (lambda config: config.update(time_zone="UTC"), "time_zone has changed, which takes a restart"),
    (lambda config: config["store"].update(path="elsewhere"), "store.path has changed")])
def test_a_file_with_an_error_changes_nothing(ziptail, edit, words):
    create(ziptail, "t", "new")
    ziptail.map("t")
    ziptail.start()
    ziptail.map("new")
    edit(ziptail.config)
    ziptail.reload(accepted=False)
    assert words in ziptail.log()
    assert_follows(ziptail, "t")
    assert "dim_new_zip" not in ziptail.target_tables()


def test_a_load_ends_when_its_mapping_goes(ziptail):
    create(ziptail, "t", "large")
    ziptail.sql("INSERT INTO large (id) VALUES " + ", ".join(f"({id})" for id in range(2, 5000)))
    ziptail.config["source"]["scan_rows_per_second"] = 20
    ziptail.map("t")
    large = ziptail.map("large")
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.table_status("dim_large_zip")["loaded_rows"], "a bookmark")
    ziptail.config["tables"].remove(large)
    ziptail.reload()
    assert_follows(ziptail, "t")
    ziptail.config["tables"].append(large)
    ziptail.wait_until(lambda: ziptail.table_status("dim_large_zip")["loaded_rows"] == 0)
    ziptail.stop()
    assert "has no history" in ziptail.run("forget", "--table", "large", "--yes", status=1).stderr


def test_a_reload_moves_to_another_address_and_target(ziptail, proxy_for):
    create(ziptail, "t")
    ziptail.map("t")
    ziptail.config["export"]["every"] = "never"
    ziptail.start()
    proxy = proxy_for(ziptail)
    ziptail.config["export"]["every"] = "1s"
    ziptail.reload()
    assert_follows(ziptail, "t")
    ziptail.wait_until(lambda: proxy.accepted >= 2)


def test_a_refused_login_is_a_problem_and_no_exit(ziptail, server, proxy_for):
    create(ziptail, "t")
    ziptail.map("t")
    account = Account(ziptail.database, "first", READER.privileges)
    server.create_account(account)
    password = ziptail.folder / "password"
    password.write_text("first\n")
    ziptail.config["source"] = {**server.address(account), "password_file": "password"}
    del ziptail.config["source"]["password"]
    proxy = proxy_for(ziptail)
    ziptail.start()
    assert_follows(ziptail, "t")

    server.sql(f"ALTER USER {account.user} IDENTIFIED BY 'second'")
    password.write_text("second\n")
    proxy.cut()
    assert_follows(ziptail, "t")

    server.sql(f"ALTER USER {account.user} IDENTIFIED BY 'third'")
    proxy.cut()
    ziptail.wait_until(lambda: "Access denied" in str(ziptail.table_status("dim_t_zip")["problem"]))
    password.write_text("third\n")
    ziptail.reload()  # which ends the pause
    assert_follows(ziptail, "t")
    ziptail.wait_until(lambda: ziptail.table_status("dim_t_zip")["problem"] is None)
