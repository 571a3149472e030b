"""No export drops published history that its mapping's chains lack, and `check` says so first."""

import re
import shlex
import shutil

import pytest

from test_target import HISTORY, capture_only, started, wait_for, wait_for_end_of

LOAD = {"day": "2024-01-01"}


def publish(ziptail, table="t", **settings):
    """HISTORY."""
    ziptail.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, a INT);"
                f"INSERT INTO {table} VALUES (1, 1), (2, 2)")
    mapping = ziptail.map(table, first_load=LOAD, **settings)
    capture_only(ziptail)
    ziptail.commit(f"UPDATE {table} SET a = 5 WHERE id = 1", at="2024-01-02")
    ziptail.once()
    return mapping


def everything(ziptail):
    return {name: ziptail.rows(name) for name in ziptail.target_tables() if name != "ziptail_state"}


def assert_refused(ziptail, cause, commands=("check", "export", "export --full")):
    """Returns the words of the command that it names for giving the history up."""
    before = everything(ziptail)
    for command in commands:
        result = ziptail.run(*command.split(), status=78)
        assert cause in result.stdout + result.stderr
    assert everything(ziptail) == before
    return shlex.split(re.findall("`ziptail (export --full --force .*?)`",
                                  result.stdout + result.stderr)[0])


def rename_source(ziptail, mapping):
    ziptail.sql("RENAME TABLE t TO catalog")
    mapping["source"] = f"{ziptail.database}.catalog"


def test_a_new_source_under_the_old_target(ziptail):
    mapping = publish(ziptail, target="z", changes="ods")
    rename_source(ziptail, mapping)
    cause = f"the history of {ziptail.database}.t,"
    force = assert_refused(ziptail, cause, [
        "check", "run --once", "check", "export", "export --full", "rollback --to 2024-01-01",
        "rollback --undo", "verify --repair"])
    assert cause in ziptail.run("verify", status=1).stdout
    ziptail.run(*force)
    assert len(ziptail.rows("z_all")) == 2
    ziptail.run("check")


@pytest.mark.parametrize("also", [
    "DELETE FROM ziptail_state", "DROP TABLE ziptail_state", "DROP TABLE z; DROP VIEW z_all",
    "layout", "pin"])
def test_a_new_source_with_something_else(ziptail, also):
    mapping = publish(ziptail, target="z")
    if also == "layout":
        mapping["layout"] = "single"
    elif also == "pin":
        ziptail.run("rollback", "--to", "2024-01-02")
    else:
        ziptail.target.sql(also)
    rename_source(ziptail, mapping)
    assert_refused(ziptail, "set `source` back", ["check", "run --once"])


def test_changes_tables_under_an_earlier_name_are_not_dropped_for_a_new_source(ziptail):
    mapping = publish(ziptail, target="z", changes="ods", layout="single")
    ziptail.target.sql("RENAME TABLE z TO kept")
    rename_source(ziptail, mapping)
    mapping["changes"] = "daily"
    before = everything(ziptail)
    for words in (["check"], ["run", "--once"], ["export", "--full"]):
        ziptail.run(*words)
    assert "ods_20240102" in before and before.items() <= everything(ziptail).items()


@pytest.mark.parametrize("setting, cause", [("target", "set `source` back"),
                                            ("changes", "another `changes`")])
def test_two_mappings_that_swap_names(ziptail, setting, cause):
    first, second = publish(ziptail, changes="c1", target="z1"), publish(
        ziptail, "u", changes="c2", target="z2")
    for undoes in (False, True):
        first[setting], second[setting] = second[setting], first[setting]
        if not undoes:
            assert_refused(ziptail, cause)
    ziptail.run("check")
    assert "rebuil" not in ziptail.run("export").stderr


def test_changes_tables_named_like_a_removed_mappings_expired_ones(ziptail):
    old, new = publish(ziptail, target="z"), publish(ziptail, "u")
    ziptail.config["tables"].remove(old)
    new["changes"] = "z_expire"
    assert_refused(ziptail, "z_expire_20240102 holds")


@pytest.mark.parametrize("loses_state", [False, True])
def test_forget_and_load_again(ziptail, loses_state):
    publish(ziptail)
    ziptail.run("forget", "--yes")
    if loses_state:
        ziptail.target.sql("DELETE FROM ziptail_state")
    assert_refused(ziptail, "history that the store lacks", ["check", "run --once", "check"])


def test_a_forced_rebuild_that_is_killed_before_its_swap_forces_nothing(ziptail, server):
    old, new = publish(ziptail, target="z"), publish(ziptail, "u")
    ziptail.commit("DELETE FROM u", at="2024-01-03")
    ziptail.once()
    ziptail.config["tables"] = [{**new, "target": "z"}]
    with server.session(ziptail.target_database) as reader:
        reader.sql("BEGIN; SELECT * FROM z")
        with started(ziptail, "export", "--full", "--force"):
            wait_for(ziptail, "RENAME")
        wait_for_end_of(ziptail, "RENAME")
    assert_refused(ziptail, "set `source` back")
    ziptail.config["tables"] = [old]
    ziptail.run("export")
    assert ziptail.rows("z_all") == HISTORY


def go_back_in_time(ziptail, way, change="UPDATE t SET a = 6 WHERE id = 1"):
    """Publishes one more change, and then puts the store back as it was before that."""
    saved = ziptail.folder / "saved"
    if way == "restore":
        ziptail.run("backup", saved)
    else:
        shutil.copytree(ziptail.store, saved)
    ziptail.commit(change, at="2024-01-03 12:00")
    ziptail.once()
    shutil.rmtree(ziptail.store)
    if way == "restore":
        ziptail.run("restore", saved)
    else:
        saved.rename(ziptail.store)


@pytest.mark.parametrize("settings, change", [
    ({}, "UPDATE t SET a = 6"), ({"layout": "single"}, "INSERT INTO t VALUES (3, 3)"),
    ({"layout": "single", "interval": "closed"}, "DELETE FROM t"),
    ({"grain": "instant", "instant_offset": "-10:00", "changes": "ods"}, "UPDATE t SET a = 6")],
    ids=["daily", "single", "closed", "instant"])
def test_an_earlier_copy_of_the_store_with_no_state(ziptail, settings, change):
    publish(ziptail, **settings)
    go_back_in_time(ziptail, "copy", change)
    ziptail.target.sql("DELETE FROM ziptail_state")
    assert_refused(ziptail, "does not account for")
    before = everything(ziptail)
    ziptail.once()
    assert everything(ziptail) == before


def test_a_restored_store_with_no_state(ziptail):
    publish(ziptail)
    go_back_in_time(ziptail, "restore")
    ziptail.target.sql("DROP TABLE ziptail_state")
    assert_refused(ziptail, "restored")


def test_an_earlier_copy_does_not_take_changes_tables_along_to_a_new_target(ziptail):
    mapping = publish(ziptail, changes="ods")
    go_back_in_time(ziptail, "copy")
    mapping["target"] = "other"
    assert_refused(ziptail, "ods_20240103 holds")


@pytest.mark.parametrize("way", ["restore", "copy"])
def test_an_earlier_store_whose_log_is_gone(private_server, make_ziptail, way):
    ziptail = make_ziptail(private_server("5.7"))
    publish(ziptail)
    go_back_in_time(ziptail, way)
    ziptail.server.purge_binlogs()
    assert_refused(ziptail, "has a gap", ["run --once --resync", "check"])
    ziptail.target.sql("DELETE FROM ziptail_state")
    assert_refused(ziptail, "ziptail_state")


@pytest.mark.sanitize
@pytest.mark.parametrize("settings", [{}, {"interval": "closed"}, {"grain": "instant"}],
                         ids=["half_open", "closed", "instant"])
def test_a_lost_state_stops_nothing_that_the_store_accounts_for(ziptail, settings):
    """Though the store has gone on, and has taken a published row back."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, gone INT, born DATE, died DATE);"
                "INSERT INTO t VALUES (1, 1, 0, '2020-01-01', NULL), (2, 2, 0, NULL, NULL),"
                " (3, 3, 1, '2020-02-02', '2021-01-01')")
    mapping = ziptail.map("t", first_load={**LOAD, "start_from": "born", "deleted_at": "died"},
                          soft_delete={"column": "gone", "keep": "both"}, changes="ods", **settings)
    capture_only(ziptail)
    ziptail.commit("UPDATE t SET gone = 1 WHERE id = 1", at="2024-01-02 01:00")
    ziptail.commit("UPDATE t SET a = 7 WHERE id = 2", at="2024-01-03 01:00")
    ziptail.once()
    ziptail.commit("UPDATE t SET a = 2 WHERE id = 2", at="2024-01-03 02:00")
    capture_only(ziptail)
    ziptail.target.sql("DROP TABLE ziptail_state")
    mapping.update(layout="single", changes="daily")
    ziptail.run("check")
    ziptail.run("export")
    ziptail.run("verify")


def test_a_store_from_before_a_repair(ziptail):
    def repair(value):
        ziptail.sql(f"SET sql_log_bin = 0; UPDATE t SET a = {value}; SET sql_log_bin = 1")
        ziptail.run("verify", "--repair")

    def restore(backup):
        shutil.rmtree(ziptail.store)
        ziptail.run("restore", backup)

    publish(ziptail)
    ziptail.run("backup", "before")
    repair(7)
    assert "rebuil" not in ziptail.once().stderr
    files = "export --format jsonl --partitioned --output lake"
    ziptail.run(*files.split())
    repair(8)
    ziptail.run("backup", "after")

    restore("before")
    assert_refused(ziptail, "before a `verify --repair`",
                   ["check", "run --once", "verify --repair"])
    assert "verify --repair" in ziptail.run(*files.split(), status=78).stderr

    restore("after")
    published = everything(ziptail)
    ziptail.once()
    assert everything(ziptail) == published
    ziptail.run(*files.split())
