"""`retain` and `prune`. test_property.py holds the rows that remain to a model."""

import json
import shutil
import subprocess
from datetime import date, timedelta

import pytest

from harness import process
from harness.product import retain_from, set_midnight_in
from harness.search import in_files, in_target

OPEN = "9999-12-31"
GONE = ("old-name-1", "@left.example", "old-note-2")
FIFTH = date(2024, 1, 5)
LEFT = [("ann", "ann-3", "2024-01-03", "2024-01-07"), ("ann", "ann-7", "2024-01-07", OPEN),
        ("cy", "cy", "2024-01-01", OPEN)]


@pytest.fixture
def mapping(ziptail):
    """Of a table whose history is stored and published. From the 5th on, it has no marker."""
    ziptail.sql("CREATE TABLE t (id VARCHAR(40) PRIMARY KEY, name TEXT, note TEXT);"
                f"INSERT INTO t VALUES ('ann', '{GONE[0]}', ''), ('cy', 'cy', '{GONE[2]}')")
    mapping = ziptail.map("t", first_load={"day": "2024-01-01"}, ignore=["note"], changes="ods")
    ziptail.once()
    ziptail.commit(f"INSERT INTO t VALUES ('bob{GONE[1]}', 'bob', '')", at="2024-01-02 12:00")
    ziptail.commit("UPDATE t SET name = 'ann-3' WHERE id = 'ann'", at="2024-01-03 12:00")
    ziptail.commit("DELETE FROM t WHERE name = 'bob'", "UPDATE t SET note = 'new'",
                   at="2024-01-04 23:59:59")
    ziptail.commit("UPDATE t SET name = 'ann-7' WHERE id = 'ann'", at="2024-01-07 12:00")
    ziptail.once()
    return mapping


def rows(ziptail, table="dim_t_zip_all"):
    return ziptail.rows(table, "id, name, start_date, end_date")


def prune(ziptail, day=FIFTH, status=0):
    for mapping in ziptail.config["tables"]:
        mapping["retain"] = retain_from(day)
    return ziptail.run("prune", "--yes", status=status)


def export_folder(ziptail, *words):
    folder = ziptail.folder / "lake"
    ziptail.run("export", "--table", "dim_t_zip", "--format", "jsonl", "--partitioned", "--output",
                folder, *words)
    return folder


@pytest.mark.sanitize
@pytest.mark.parametrize("daemon", [False, True], ids=["stopped", "running"])
def test_what_is_pruned_is_in_no_file_and_no_table(ziptail, mapping, daemon):
    ziptail.config["tables"].append({**mapping, "target": "pinned", "changes": None,
                                     "layout": "single"})
    ziptail.run("rollback", "--table", "pinned", "--to", "2024-01-03")
    folder = export_folder(ziptail)
    if daemon:
        ziptail.start()
    for marker in GONE:
        assert in_files(ziptail.store, marker) and in_target(ziptail, marker)
    assert in_files(folder, *GONE)

    prune(ziptail)
    assert in_files(ziptail.store, *GONE) == in_target(ziptail, *GONE) == []
    assert rows(ziptail) == LEFT
    assert rows(ziptail, "pinned") == [("ann", "ann-3", "2024-01-03", OPEN), LEFT[2]]
    assert [name for name in ziptail.target_tables() if "_2024" in name] == [
        "dim_t_zip_expire_20240107", "ods_20240107"]
    assert in_files(export_folder(ziptail, "--since", "2024-01-09"), *GONE) == []
    assert json.loads((folder / "_ziptail.json").read_text())["retained_from"] == "2024-01-05"
    ziptail.run("verify")


def test_a_first_or_shorter_retain_waits_for_yes(ziptail, mapping):
    def assert_waits(day, retained_from):
        mapping["retain"] = retain_from(day)
        assert "prune --yes" in ziptail.once().stderr
        assert ziptail.retained_from("dim_t_zip") == retained_from

    assert "`retain`" in ziptail.run("prune", "--yes", status=78).stderr
    before = rows(ziptail)
    assert_waits(FIFTH, None)
    checked = ziptail.run("check")
    assert "prune --yes" in checked.stdout + checked.stderr
    assert ziptail.run("prune").stdout.splitlines()[1:3] == [
        "  2 rows of dim_t_zip, and 7 of ods",
        "  5 operations in the store, with all that it has of 1 keys"]
    assert rows(ziptail) == before and ziptail.retained_from("dim_t_zip") is None
    prune(ziptail)
    assert_waits(date(2024, 1, 9), FIFTH)
    assert rows(ziptail) == LEFT
    del mapping["retain"]
    ziptail.once()
    assert_waits(FIFTH, FIFTH)


def test_questions_about_earlier_times_name_the_first_day(ziptail, mapping):
    prune(ziptail)
    assert "retained from 2024-01-05" in ziptail.run("status").stdout
    files = ["export", "--format", "jsonl"]
    for words in (["as-of"], ["rollback", "--to"], [*files, "--through"],
                  [*files, "--part", "changes", "--day"], [*files, "--part", "expired", "--day"],
                  [*files, "--partitioned", "--output", "lake", "--since"]):
        assert "2024-01-05" in ziptail.run(*words, "2024-01-04", status=1).stderr
        ziptail.run(*words, "2024-01-05")
    assert "2024-01-05" in ziptail.run("history", f"bob{GONE[1]}", status=1).stderr
    assert [each["kind"] for each in ziptail.history("ann")] == ["retained", "update"]


def test_once_confirmed_it_is_applied_daily(ziptail, mapping):
    last_day, _ = set_midnight_in(ziptail, 3)
    mapping.update(retain=f"{(last_day - date(2024, 1, 3)).days}d", layout="single")
    ziptail.commit("UPDATE t SET name = 'x' WHERE id = 'ann'", at="2024-01-20")
    ziptail.once()
    ziptail.run("prune", "--yes")
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.retained_from("dim_t_zip") == date(2024, 1, 4), "midnight")
    ziptail.wait_until(lambda: "ods_20240103" not in ziptail.target_tables(), "the export")
    ziptail.stop()
    assert "rebuil" not in ziptail.log()


def test_run_once_applies_it_too(ziptail, mapping):
    """A zone 26 hours further east stands for the next day."""
    ziptail.config["time_zone"] = "-12:00"
    ziptail.once()
    prune(ziptail, date(2024, 1, 4))
    first = ziptail.retained_from("dim_t_zip")
    ziptail.config["time_zone"] = "+14:00"
    ziptail.once()
    assert ziptail.run("prune").stdout.count(" 0 ") == 4
    assert ziptail.retained_from("dim_t_zip") >= first + timedelta(1)
    assert in_files(ziptail.store, GONE[0]) == []
    ziptail.run("verify")


def test_a_target_that_is_down_and_behind_is_mended_by_the_next_export(ziptail, mapping):
    target = ziptail.config["target"]
    ziptail.commit("UPDATE t SET name = 'ann-8' WHERE id = 'ann'", at="2024-01-08")
    del ziptail.config["target"]
    ziptail.once()
    ziptail.config["target"] = {"database": target["database"], "user": "u", "socket": "absent"}
    assert "next export" in prune(ziptail, date(2024, 1, 9), status=1).stderr
    assert in_files(ziptail.store, *GONE) == []
    ziptail.config["target"] = target
    assert "`retain`" in "".join(ziptail.run("verify", status=1)[1:3])
    ziptail.run("export")
    assert rows(ziptail) == [("ann", "ann-8", "2024-01-08", OPEN), LEFT[2]]


def test_with_its_state_lost_the_target_gives_up_only_what_was_pruned(ziptail, mapping):
    ziptail.target.sql("DELETE FROM ziptail_state; INSERT INTO dim_t_zip_expire_20240107 "
                       "VALUES ('dan', '', '', '2024-01-06', '2024-01-07')")
    assert "does not account for" in prune(ziptail, status=1).stderr
    ziptail.target.sql("DELETE FROM dim_t_zip_expire_20240107 WHERE id = 'dan'")
    ziptail.run("export")
    assert rows(ziptail) == LEFT


def test_an_older_backup_brings_history_back_only_without_retain(ziptail, mapping):
    before = rows(ziptail)
    ziptail.run("backup", "backup")
    prune(ziptail)
    export_folder(ziptail)
    shutil.rmtree(ziptail.store)
    ziptail.run("restore", "backup")
    ziptail.once()
    assert rows(ziptail) == LEFT
    assert in_target(ziptail, *GONE) == in_files(export_folder(ziptail), *GONE) == []
    del mapping["retain"]
    ziptail.once()
    assert rows(ziptail) == before
    assert in_files(export_folder(ziptail, "--since", "2024-01-09"), *GONE)


def test_a_daemon_with_other_mappings_must_be_reloaded_first(ziptail, mapping):
    ziptail.start()
    mapping["ignore"] = ["name", "note"]
    assert "reload" in prune(ziptail, status=78).stderr
    assert ziptail.retained_from("dim_t_zip") is None
    ziptail.reload()
    prune(ziptail)
    assert [row[2] for row in rows(ziptail)] == ["2024-01-01"] * 2


def test_a_row_keeps_its_dropped_columns_and_defaults(ziptail, mapping):
    ziptail.config["tables"].append({**mapping, "target": "filled", "changes": None,
                                     "added_columns": "backfill", "ignore": []})
    for day, statement in [(8, "ALTER TABLE t DROP name"), (9, "UPDATE t SET note = 'newer' "
                           "WHERE id = 'ann'"), (10, "ALTER TABLE t ADD a INT DEFAULT 7"),
                           (20, "ALTER TABLE t ADD b INT DEFAULT 8")]:
        ziptail.commit(statement, at=f"2024-01-{day:02}")
    ziptail.once()
    before = {name: [row for row in ziptail.rows(name) if row[-1] >= "2024-01-15"]
              for name in ("dim_t_zip_all", "filled_all")}
    assert "cy" in [row[1] for row in before["filled_all"]]
    prune(ziptail, date(2024, 1, 15))
    ziptail.run("export", "--full")
    assert {name: ziptail.rows(name) for name in before} == before
    assert in_files(ziptail.store, "ann-3") == []


def test_starts_outlast_a_change_of_key(ziptail, mapping):
    ziptail.sql("ALTER TABLE t MODIFY id VARCHAR(40) CHARACTER SET latin1")
    prune(ziptail)
    assert "refil" in ziptail.once().stderr
    ziptail.run("export", "--full")
    assert rows(ziptail) == LEFT


def test_a_rename_from_before_the_horizon_is_not_withdrawn(ziptail, mapping):
    """The rows that it closed are gone, so only a rescan can bring them."""
    ziptail.commit("RENAME TABLE t TO u", at="2024-01-08")
    ziptail.once()
    prune(ziptail, date(2024, 1, 10))
    assert rows(ziptail) == []
    mapping.update(source=f"{ziptail.database}.u", renamed_from=mapping["source"],
                   target="dim_t_zip")
    ziptail.once()
    ziptail.assert_mirrors("u", "dim_t_zip")
    assert len(ziptail.status()["gaps"]) == 1


def test_a_prune_that_is_killed_is_finished_by_the_next_run(ziptail, mapping):
    """It takes several writes."""
    ziptail.commit("INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n "
                   "WHERE i < 900) SELECT CONCAT(REPEAT('k', 30), i), '', '' FROM n",
                   at="2024-01-02")
    for number in range(90):
        ziptail.commit(f"UPDATE t SET note = {number} WHERE name = ''", at="2024-01-03")
    del ziptail.config["target"]
    ziptail.once()

    def exported():
        return ziptail.run("export", "--format", "tsv").stdout.splitlines()

    left = [line for line in exported() if line[-10:] >= str(FIFTH)]
    mapping["retain"] = retain_from(FIFTH)
    ziptail.start()
    command = process.spawn(ziptail.command("prune", "--yes"), stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL, env=ziptail.environment)
    process.wait_until(lambda: "pruning" in ziptail.log(), "the prune", longest_pause=0.003)
    ziptail.kill_at_write(3)
    command.wait(process.TIMEOUT)
    assert exported() == left
    ziptail.once()
    assert exported() == left
    assert in_files(ziptail.store, *GONE) == []
