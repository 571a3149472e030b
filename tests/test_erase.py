"""`erase`, held to its promise from outside: a marker is planted, erased, and searched for."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness.erasing import Erasures
from harness.product import today
from harness.search import in_files, in_target

ANN, BOB, CY = "ann-7f3a91@example.org", "bob-c04e22@example.net", "cy-5d81b6@example.com"
OLD, NEWER, BOBS = "passport-X41B77", "phone-0048215539", "address-Q9Z2K4"
LOAD = {"day": "2024-01-01"}
OPEN = "9999-12-31"


@pytest.fixture
def people(ziptail):
    """Published. Ann has two versions, Bob two, Cy one."""
    ziptail.sql("CREATE TABLE t (email VARCHAR(60) PRIMARY KEY, id INT NOT NULL, note TEXT)")
    ziptail.sql("INSERT INTO t VALUES (%s, 1, %s), (%s, 2, %s), (%s, 3, 'cy')",
                ANN, OLD, BOB, BOBS, CY)
    ziptail.map("t", first_load=LOAD, changes="chg")
    ziptail.once()
    ziptail.commit(f"UPDATE t SET note = '{NEWER}' WHERE id = 1",
                   "UPDATE t SET note = 'moved' WHERE id = 2", at="2024-01-03 10:00")
    ziptail.once()
    return ziptail


def assert_gone(ziptail, *markers):
    assert in_files(ziptail.store, *markers) == []
    if "target" in ziptail.config:
        assert in_target(ziptail, *markers) == []


def notes(ziptail, *key):
    return [each["changed"].get("note", {}).get("new") for each in ziptail.history(*key)]


def restore(ziptail, backup, *options):
    shutil.rmtree(ziptail.store)
    ziptail.run("restore", *options, backup)


def test_a_record_that_was_cut_short_under_an_earlier_target_is_passed_over(people):
    people.sql("DELETE FROM t WHERE id = 1")
    people.once()
    people.run("erase", ANN, "--yes")
    people.target.sql("""
        INSERT INTO ziptail_erasures SELECT 'a', erasure_id, 0, FALSE, history_id, LEFT(record, 20)
        FROM ziptail_erasures""")
    people.config["tables"][0]["target"] = "renamed"
    people.run("export")
    assert people.target.value(
        "SELECT COUNT(*) FROM ziptail_erasures WHERE target_table = 'renamed'") == 1


@pytest.mark.parametrize("with_daemon", [False, True])
@pytest.mark.quick
def test_a_deleted_person_is_in_no_file_and_no_table(people, with_daemon):
    people.map("t", first_load=LOAD, target="flat", layout="single", mask=["email"])
    people.set_mask_key(b"k" * 32)
    people.once()
    folder = people.folder / "lake"
    export = ["export", "--table", "dim_t_zip", "--format", "jsonl", "--partitioned",
              "--output", folder]
    people.run(*export)
    others = [row for row in people.rows("dim_t_zip_all") if row[0] != ANN]
    for marker in ANN, OLD, NEWER:
        assert in_files(people.store, marker) and in_files(folder, marker)
    assert {"dim_t_zip_expire_20240103", "flat"} <= set(in_target(people, OLD))
    assert "chg_20240103" in in_target(people, NEWER)
    revision = people.state("dim_t_zip")["revision"]
    if with_daemon:
        people.start()
    people.sql("UPDATE t SET note = 'last-words-77e1' WHERE id = 1; DELETE FROM t WHERE id = 1")

    done = people.run("erase", ANN, "--yes")
    assert "4 operations" in done.stdout and "backups" in done.stdout
    assert_gone(people, ANN, OLD, NEWER, "last-words-77e1")
    assert ANN not in people.log()
    assert people.rows("dim_t_zip_all") == others
    assert people.state("dim_t_zip")["revision"] > revision
    assert "dim_t_zip: rebuilding" not in done.stderr + people.log()
    people.run(*export)
    assert in_files(folder, ANN, OLD, NEWER) == [] and in_files(folder, BOBS)
    people.run("verify")


def test_a_live_key_keeps_its_present_row_and_goes_on(people):
    people.sql("UPDATE t SET note = 'anonymous' WHERE id = 1")
    assert "still live" in people.run("erase", ANN, "--yes").stdout
    assert_gone(people, OLD, NEWER)
    assert [row for row in people.rows("dim_t_zip_all") if row[0] == ANN] == [
        (ANN, "1", "anonymous", today(), OPEN)]
    assert [each["origin"] for each in people.history(ANN)] == ["erasure"]
    people.sql("UPDATE t SET note = 'back' WHERE id = 1")
    people.once()
    assert notes(people, ANN) == ["anonymous", "back"]
    people.run("verify")


def test_a_preview_and_a_failure_to_catch_up_change_nothing(people):
    before = people.history(ANN), people.rows("dim_t_zip_all")
    preview = people.run("erase", "--where", f"note={OLD}").stdout
    assert ANN in preview and "would erase 1 key, with 2 operations" in preview
    assert "no history" in people.run("erase", "nobody", "--yes").stdout
    people.run("erase", ANN, BOB, "--yes", status=2)
    people.run("erase", ANN, "--column", "note", "--yes", status=2)
    assert "nickname" in people.run("erase", "--where", "nickname=x", "--yes", status=2).stderr
    assert "exclude" in people.run("erase", "--column", "note", "--yes", status=1).stderr
    people.config["source"]["password"] = "not the one"
    assert "nothing was changed" in people.run("erase", ANN, "--yes", status=1).stderr
    assert (people.history(ANN), people.rows("dim_t_zip_all")) == before
    assert not (people.store / "erasures").exists()


def test_where_takes_every_key_that_ever_had_the_value(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, user INT, note TEXT);"
                f"INSERT INTO t VALUES (1, 7, '{OLD}'), (2, 7, '{NEWER}'), (3, 70, '{BOBS}')")
    ziptail.map("t", first_load=LOAD)
    ziptail.once()
    ziptail.sql("ALTER TABLE t RENAME COLUMN user TO user_id, MODIFY note MEDIUMTEXT;"
                "UPDATE t SET user_id = NULL, note = '' WHERE id = 1; DELETE FROM t WHERE id = 2")
    ziptail.run("erase", "--where", "USER_ID=7", "--yes")
    assert_gone(ziptail, OLD, NEWER)
    assert ziptail.rows("dim_t_zip_all") == [("1", None, "", today(), OPEN),
                                             ("3", "70", BOBS, "2024-01-01", OPEN)]


def test_a_list_of_keys_as_spreadsheets_save_it(ziptail):
    ziptail.sql("CREATE TABLE t (name VARCHAR(20), day DATE, PRIMARY KEY (name, day));"
                "INSERT INTO t VALUES ('Zoë, \"Z\"', '2024-03-05'), ('b', '2024-03-06'),"
                "('c', '2024-03-07')")
    del ziptail.config["target"]
    ziptail.map("t")
    ziptail.once()
    path = ziptail.folder / "keys.csv"
    zoe = '"Zoë, ""Z"""'
    for content in [
            f"{zoe},2024-03-05\nb,2024-03-06\nb,2024-03-06\nx,2024-01-01".encode(),
            f"\ufeffName,Day\r\n{zoe}, 2024/3/5\r\n\r\nb,2024-03-06\r\n,\r\n".encode(),
            f"DAY;why;name\r2024-03-05;\"a\nb\";{zoe}\r2024-03-06;;b\r".encode(),
            f"sep=;\n{zoe};2024-03-05;\nb;2024-03-06;\n".encode(),
            f"name\tday\r\n{zoe}\t2024-03-05\r\nb\t2024-03-06\r\n".encode("utf-16")]:
        path.write_bytes(content)
        assert "would erase 2 keys" in ziptail.run("erase", "--keys-from", path).stdout, content
    for content, line in [(b"name,day\nb,2024-03-06\n\nc,soon\n", 4), (b"b,2024-03-06\nc\n", 2),
                          (b"b,2024-03-06\nZo\xeb,2024-03-05\n", 2), (b'"b,2024-03-06\n', 1),
                          (b"b,2024-03-06\nc,2024-03-07,x\n", 2),
                          (b"note,name,day\nx,b,2024-03-06,2024-03-07\n", 2)]:
        path.write_bytes(content)
        refusal = ziptail.run("erase", "--keys-from", path, "--yes", status=2).stderr
        assert f"keys.csv, line {line}:" in refusal, content
    assert not (ziptail.store / "erasures").exists()


def test_a_list_of_text_keys_is_not_misread_as_keys_without_history(people):
    path = people.folder / "keys.csv"
    for content in f"{ANN};\n{BOB};\n", f"email,\n{ANN},asked\n{BOB}\n":
        path.write_text(content)
        assert "would erase 2 keys" in people.run("erase", "--keys-from", path).stdout
    for content, line in (f"{ANN};asked\n", 1), (f"March\nemail\n{ANN}\n", 2):
        path.write_text(content)
        assert f"line {line}:" in people.run("erase", "--keys-from", path, status=2).stderr


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
def test_text_matches_as_it_does_at_the_source(ziptail):
    ziptail.sql("CREATE TABLE t (n INT, d DECIMAL(4, 1), name VARCHAR(9) COLLATE latin1_german1_ci,"
                " code VARCHAR(9) COLLATE utf8mb4_bin, city CHAR(9), note TEXT,"
                " PRIMARY KEY (n, d, name, code))")
    ziptail.sql("INSERT INTO t VALUES (-300, -1.5, 'ZOË ', 'a', '', %s),"
                "(-300, -1.5, 'zoe', 'A', 'Bern', %s), (300, -1.5, 'zoe', 'a', 'KÖLN', %s)",
                OLD, BOBS, CY)
    ziptail.map("t", first_load=LOAD)
    ziptail.once()
    ziptail.commit(f"UPDATE t SET name = 'Zoe', note = '{NEWER}' WHERE city = ''",
                   "DELETE FROM t WHERE city <> 'Bern'")
    assert "erasing 2 keys" in ziptail.run("erase", "-300", "-1.5", "zoe", "a", "--yes").stdout
    assert_gone(ziptail, OLD, NEWER)
    assert "looks like it" in ziptail.run("erase", "-300", "-1.5", "zoe", "a").stdout
    assert "Nothing matched" in ziptail.run("erase", "--where", "code=Á", "--yes").stdout
    assert in_files(ziptail.store, CY)
    ziptail.run("erase", "--where", "city=köln", "--yes")
    assert_gone(ziptail, CY)
    assert ziptail.rows("dim_t_zip_all", "note, start_date") == [(BOBS, "2024-01-01")]
    ziptail.config["source"]["password"] = "not the one"
    assert "cannot be asked" in ziptail.run("erase", "--where", "city=bern", status=1).stderr


def test_a_column_that_is_no_longer_stored(people):
    people.run("backup", people.folder / "backup")
    people.sql("ALTER TABLE t ADD ssn VARCHAR(20) DEFAULT 'unknown-ssn-31c';"
               "UPDATE t SET ssn = 'ssn-078-05-1120' WHERE id = 3; ALTER TABLE t DROP ssn")
    people.once()
    markers = [OLD, NEWER, BOBS, "ssn-078-05-1120", "unknown-ssn-31c"]
    assert [marker for marker in markers if not in_files(people.store, marker)] == []
    people.config["tables"][0]["exclude"] = ["note"]
    assert "of note, in 3 keys" in people.run("erase", "--column", "note").stdout
    for column in "note", "SSN":
        people.run("erase", "--column", column, "--yes")
    assert_gone(people, *markers)
    rows = people.rows("dim_t_zip_all")
    assert rows == [(key, str(id), None, "2024-01-01", OPEN)
                    for id, key in enumerate([ANN, BOB, CY], 1)]
    people.run("verify")

    restore(people, people.folder / "backup")
    people.once()
    assert_gone(people, *markers)
    assert people.rows("dim_t_zip_all") == rows and people.status()["gaps"] == []


def test_values_that_pruning_has_carried_over(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, ssn TEXT, seen INT);"
                f"INSERT INTO t VALUES (1, '{OLD}', 0), (2, '{BOBS}', 0)")
    ziptail.map("t", first_load=LOAD, ignore=["seen"], retain="30d")
    ziptail.once()
    ziptail.commit("ALTER TABLE t DROP ssn", at="2024-01-02 10:00")
    ziptail.commit("UPDATE t SET seen = 1", at="2024-01-03 10:00")
    ziptail.once()
    ziptail.run("prune", "--yes")
    assert in_files(ziptail.store, OLD) and in_target(ziptail, BOBS)
    ziptail.run("erase", "--where", f"ssn={OLD}", "--yes")
    assert_gone(ziptail, OLD)
    ziptail.run("erase", "--column", "ssn", "--yes")
    assert_gone(ziptail, BOBS)
    assert ziptail.rows("dim_t_zip_all") == [("1", None, "1", today(), OPEN),
                                             ("2", None, "1", "2024-01-01", OPEN)]


def test_the_index_that_cascades_use(ziptail):
    ziptail.sql("CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3);"
                "CREATE TABLE t (email VARCHAR(60) PRIMARY KEY, p INT,"
                " FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)")
    ziptail.sql("INSERT INTO t VALUES (%s, 1), (%s, 2), (%s, 3)", ANN, BOB, CY)
    ziptail.map("p")
    ziptail.map("t")
    ziptail.once()
    ziptail.sql("DELETE FROM p WHERE id = 3")
    ziptail.once()
    ziptail.sql("DELETE FROM t WHERE p = 1")
    (ziptail.folder / "keys.csv").write_text(f"{ANN}\n{BOB}\n")
    ziptail.run("erase", "--table", "t", "--keys-from", "keys.csv", "--yes")
    assert_gone(ziptail, ANN)
    ziptail.sql("DELETE FROM p WHERE id = 2")
    ziptail.once()
    assert [each["origin"] for each in ziptail.history("--table", "t", BOB)] == [
        "erasure", "cascade"]


def test_a_pinned_target_leftovers_and_a_prepared_transaction(people):
    people.run("rollback", "--to", "2024-01-02")
    work = people.target.sql("SELECT CONCAT('_ziptail_', LEFT(SHA2(%s, 256), 16), '_1')",
                             f"`{people.target_database}`.`dim_t_zip`")[0][0]
    people.sql("UPDATE t SET note = 'anonymous' WHERE id = 1")
    with people.server.session(people.database) as other:
        other.sql("XA START 'e'; UPDATE t SET note = 'parked-a81f3' WHERE id = 1;"
                  "UPDATE t SET note = 'meanwhile' WHERE id = 1 + 1;"
                  "UPDATE t SET note = 'final' WHERE id = 1; XA END 'e'; XA PREPARE 'e'")
        try:
            people.once()
            people.target.sql(f"CREATE TABLE {work} SELECT * FROM dim_t_zip")
            assert in_files(people.store, "parked-a81f3")
            assert {"dim_t_zip", work} <= set(in_target(people, OLD))
            people.run("erase", ANN, "--yes")
            assert_gone(people, OLD, NEWER, "parked-a81f3")
        finally:
            other.sql("XA COMMIT 'e'")
    assert people.rows("dim_t_zip", "email, note") == [(BOB, BOBS), (CY, "cy")]
    people.once()
    assert notes(people, ANN) == ["anonymous", "final"] and notes(people, BOB)[-1] == "meanwhile"


def test_a_transaction_that_format_1_has_parked(people):
    def ldb(*words):
        return subprocess.run(["ldb", f"--db={people.store}/rocksdb", "--key_hex", *words],
                              capture_output=True, check=True, text=True).stdout

    with people.server.session(people.database) as other:
        other.sql("XA START 'f'; DELETE FROM t WHERE id = 1; XA END 'f'; XA PREPARE 'f'")
        try:
            people.once()
            shares = json.loads(ldb("get", "0x5302"))["transactions"]
            share = next(each for each in shares if each.pop("table", None))
            ldb("put", "0x5302", json.dumps({"transactions": [share]}))
            assert "XA RECOVER" in people.run("erase", ANN, "--yes", status=1).stderr
        finally:
            other.sql("XA ROLLBACK 'f'")
    people.run("erase", ANN, "--yes")
    assert_gone(people, OLD)


def test_a_target_that_is_down_and_tables_left_behind(people):
    people.sql("DELETE FROM t WHERE id = 1")
    password = people.config["target"]["password"]
    people.config["target"]["password"] = "not the one"
    assert "next export" in people.run("erase", ANN, "--yes", status=1).stderr
    assert in_files(people.store, ANN, OLD) == [] and in_target(people, OLD)
    people.config["target"]["password"] = password
    people.run("export")
    assert_gone(people, ANN, OLD, NEWER)

    people.config["tables"][0]["target"] = "elsewhere"
    people.once()
    assert "drop dim_t_zip, " in people.run("erase", BOB, "--yes", status=1).stderr


@pytest.mark.parametrize("server, record", [("8.4", "target"), ("8.4", "late target"),
                                            ("5.7-nogtid", "file"), ("mariadb", "copied folder")],
                         indirect=["server"])
def test_no_restore_brings_it_back(people, record):
    backup = people.folder / "backup"
    if record == "copied folder":
        shutil.copytree(people.store, backup)
    else:
        people.run("backup", backup)
    if record == "file":
        del people.config["target"]
    people.sql("UPDATE t SET note = 'replayed-9be2' WHERE id < 3; DELETE FROM t WHERE id = 1;"
               "UPDATE t SET note = 'anonymous' WHERE id = 2")
    (people.folder / "keys.csv").write_text(f"{ANN}\n{BOB}\n")
    people.run("erase", "--keys-from", "keys.csv", "--yes")
    # Stamped before the erasure, and yet later in the log.
    people.commit("UPDATE t SET note = 'later' WHERE id = 2", at="2024-02-01 10:00")
    people.once()
    before = people.history(BOB)
    assert notes(people, BOB) == ["anonymous", "later"]
    shutil.copy(people.store / "erasures", people.folder / "erasures")

    if record == "copied folder":
        shutil.rmtree(people.store)
        shutil.copytree(backup, people.store)
    elif record == "late target":
        target = people.config.pop("target")
        restore(people, backup)
        people.config["target"] = target
        people.start()
        people.eventually(lambda: assert_gone(people, ANN, OLD))
        people.stop()
    else:
        restore(people, backup, *["--erasures", "erasures"] * (record == "file"))
        assert "erasure" in people.run("history", ANN, status=75).stderr
    people.once()
    assert_gone(people, ANN, OLD, NEWER, BOBS, "replayed-9be2")
    assert people.history(BOB) == before and notes(people, CY) == ["cy"]
    people.run("verify")


def test_a_new_store_that_reads_the_oldest_binlog(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("8.4"))
    ziptail.sql("CREATE TABLE t (email VARCHAR(60) PRIMARY KEY, note TEXT)")
    ziptail.sql("INSERT INTO t VALUES (%s, %s), (%s, %s)", ANN, OLD, BOB, BOBS)
    ziptail.server.purge_binlogs()
    ziptail.sql("UPDATE t SET note = %s WHERE email = %s", NEWER, ANN)
    ziptail.sql("DELETE FROM t")
    ziptail.map("t", first_load={"from": "oldest_binlog"})
    ziptail.once()
    assert notes(ziptail, ANN)[:2] == [OLD, NEWER]
    ziptail.run("erase", ANN, "--yes")
    shutil.rmtree(ziptail.store)
    ziptail.once(status=None)
    ziptail.run("export", "--full", "--force", status=None)
    ziptail.once(status=None)
    ziptail.run("export", "--full", "--force")
    assert_gone(ziptail, ANN, OLD, NEWER)
    assert notes(ziptail, BOB)[0] == BOBS


def test_a_restore_after_the_log_is_gone(private_server, make_ziptail):
    """The backup's rows are not those that the erasure left, and no replay says so."""
    ziptail = make_ziptail(private_server("8.4"))
    del ziptail.config["target"]
    ziptail.sql("CREATE TABLE t (email VARCHAR(60) PRIMARY KEY, note TEXT, gone BOOL DEFAULT 0)")
    ziptail.sql("INSERT INTO t (email, note) VALUES (%s, %s), (%s, %s), (%s, 'cy'), ('d', %s)",
                ANN, OLD, BOB, BOBS, CY, NEWER)
    ziptail.map("t", soft_delete={"column": "gone"})
    ziptail.once()
    ziptail.run("backup", "backup")
    ziptail.sql(f"DELETE FROM t WHERE email = '{ANN}'; UPDATE t SET gone = 1 WHERE email = 'd';"
                f"UPDATE t SET note = 'anonymous' WHERE email = '{BOB}'")
    (ziptail.folder / "keys.csv").write_text(f"{ANN}\n{BOB}\n{CY}\nd\n")
    ziptail.run("erase", "--keys-from", "keys.csv", "--yes")
    ziptail.run("verify")
    shutil.copy(ziptail.store / "erasures", ziptail.folder)
    ziptail.server.purge_binlogs()
    restore(ziptail, "backup", "--erasures", "erasures")
    ziptail.once("--resync")
    assert_gone(ziptail, ANN, OLD, BOBS, NEWER)
    assert notes(ziptail, BOB) == ["anonymous"] and notes(ziptail, CY) == ["cy"]
    ziptail.run("verify")


@pytest.mark.parametrize("erased", ["before", "amid", "after"])
def test_it_holds_through_a_rename(people, erased):
    def erase_if(moment):
        if moment == erased:
            people.run("erase", ANN, "--yes")

    people.run("backup", people.folder / "backup")
    people.sql("UPDATE t SET note = 'anonymous' WHERE id = 1")
    erase_if("before")
    people.sql("RENAME TABLE t TO u")
    erase_if("amid")
    people.config["tables"][0].update(source=f"{people.database}.u", target="dim_t_zip",
                                      renamed_from=f"{people.database}.t")
    erase_if("after")
    for _ in "as it went", "restored":
        people.once()
        assert_gone(people, OLD, NEWER)
        assert notes(people, ANN) == ["anonymous"] and notes(people, BOB) == [BOBS, "moved"]
        restore(people, people.folder / "backup")


@pytest.mark.parametrize("erased", ["before", "after"])
def test_it_holds_through_a_change_of_key(people, erased):
    """The number 1 passes from Ann to Cy, so under the new key one chain has them both."""
    people.run("backup", people.folder / "backup")
    people.commit("DELETE FROM t WHERE id = 1", "UPDATE t SET id = 1 WHERE id = 3")
    if erased == "before":
        people.run("erase", ANN, "--yes")
    people.sql("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id)")
    if erased == "after":
        people.run("erase", "1", "--yes")
    for _ in "as it went", "restored":
        people.once()
        assert_gone(people, ANN, OLD, NEWER)
        assert notes(people, "1") == ["cy"] and notes(people, "2") == [BOBS, "moved"]
        people.run("verify")
        restore(people, people.folder / "backup")


def test_a_history_that_a_new_key_has_set_aside_is_named(people):
    people.sql("DELETE FROM t WHERE id = 1;"
               "ALTER TABLE t ADD n INT DEFAULT 1, DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)")
    people.once(status=78)
    mapping = people.config["tables"][0]
    mapping.update(target="anew", changes="anew_chg")
    retired = re.search("`source: (.*?)`", people.once().stderr)[1]
    people.sql("RENAME TABLE t TO u")
    mapping.update(source=f"{people.database}.u", renamed_from=f"{people.database}.t")
    assert retired in people.run("erase", "1", "1", "--yes", status=1).stderr
    mapping["retain"] = "30d"
    assert retired in people.run("prune", "--yes", status=1).stderr
    people.run("erase", "--where", "id=9", "--yes")
    people.sql("ALTER TABLE u DROP note")
    assert retired in people.run("erase", "--column", "note", "--yes", status=1).stderr
    people.run("forget", "--table", retired, "--yes")
    assert "dim_t_zip" in people.run("erase", "1", "1", "--yes", status=1).stderr


def test_the_history_that_a_new_table_under_the_old_name_has_kept_is_named(people):
    people.sql("DELETE FROM t WHERE id = 1; CREATE TABLE n LIKE t; RENAME TABLE t TO u, n TO t")
    people.once()
    people.map("u", first_load=LOAD, renamed_from=f"{people.database}.t", target="u_zip")
    people.config["tables"][0].update(target="t_zip", changes="t_chg")
    people.config["tables"][1].update(target="dim_t_zip", changes="chg")
    erase = ["erase", ANN, "--yes", "--table"]
    assert f"as {people.database}.t:" in people.run(*erase, "u", status=1).stderr
    people.run(*erase, "t")
    people.run(*erase, "u")
    assert_gone(people, ANN, OLD, NEWER)


def test_an_erasure_spares_a_table_that_once_had_the_name(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); CREATE TABLE u LIKE t;"
                "INSERT INTO t VALUES (1, 'new'); INSERT INTO u VALUES (1, 'first')")
    ziptail.map("t")
    ziptail.map("u", renamed_from=f"{ziptail.database}.t")
    ziptail.once()
    ziptail.sql("UPDATE u SET note = 'second'")
    ziptail.run("erase", "--table", "t", "1", "--yes")
    ziptail.once()
    assert notes(ziptail, "--table", "u", "1") == ["first", "second"]


def test_the_tables_of_a_pattern(ziptail):
    """It matches the target's database too."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); CREATE TABLE other LIKE t;"
                f"INSERT INTO t VALUES (1, '{OLD}'), (2, '{NEWER}'), (3, 'stays')")
    ziptail.target_database = ziptail.config["target"]["database"] = f"{ziptail.database}_dw"
    ziptail.config["tables"].append(
        {"source": f"{ziptail.database}*.*", "first_load": LOAD, "retain": "30d"})
    ziptail.once()
    ziptail.run("backup", "backup")
    ziptail.commit("DELETE FROM t WHERE id = 2", at="2024-01-03 10:00")
    ziptail.sql("DELETE FROM t WHERE id = 1")
    ziptail.run("erase", "--table", "t", "1", "--yes")
    restore(ziptail, "backup")
    ziptail.run("history", "--table", "t", "1", status=75)
    ziptail.once()
    ziptail.run("prune", "--yes")
    assert_gone(ziptail, OLD, NEWER)
    assert {each["target"] for each in ziptail.status()["tables"]} == {"dim_t_zip", "dim_other_zip"}

    # The pattern takes the renamed table for a new one, until it is told.
    ziptail.sql(f"RENAME TABLE t TO u; INSERT INTO u VALUES (4, '{BOBS}'); DELETE FROM u")
    ziptail.once()
    assert f"as {ziptail.database}.t:" in ziptail.run("erase", "--table", "u", "3", "--yes",
                                                      status=1).stderr
    ziptail.run("erase", "--table", "u", "4", "--yes")
    ziptail.map("u", renamed_from=f"{ziptail.database}.t", target="dim_t_zip", first_load=LOAD)
    ziptail.once()
    assert_gone(ziptail, BOBS)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ZIPTAIL_SEEDS", 1))))
@pytest.mark.parametrize("with_daemon", [False, True])
def test_the_same_command_finishes_after_a_kill(ziptail, with_daemon, seed):
    Erasures(ziptail, str(seed)).play(1 if with_daemon else 3, with_daemon)
