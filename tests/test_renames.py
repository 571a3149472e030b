"""`renamed_from`: a table's history goes on under its new name."""

import signal

import pytest

from harness.story import OPEN, STANDARD, Story

HISTORY = ((1, 10, "x", 1, 2), (1, 11, "x", 2, 4), (1, 12, "x", 4, 5), (1, 13, "x", 5, OPEN),
           (2, 20, "y", 1, OPEN))
OTHER = "CREATE TABLE u (id INT PRIMARY KEY, a INT, b TEXT); INSERT INTO u VALUES (7, 70, 'z')"


def remap(ziptail, new="u", old="t", index=0):
    mapping = ziptail.config["tables"][index]
    mapping["source"] = new if "." in new else f"{ziptail.database}.{new}"
    mapping.pop("renamed_from", None)
    if old:
        mapping["renamed_from"] = f"{ziptail.database}.{old}"


def begin(story, statements=STANDARD):
    story.load(statements, target="dim_t_zip")
    story.day(2, "UPDATE t SET a = 11 WHERE id = 1")
    story.publish()
    return story.ziptail


def rename(story, *statements, name="u"):
    story.day(3, *statements or ["RENAME TABLE t TO u"])
    story.day(4, f"UPDATE {name} SET a = 12 WHERE id = 1")
    story.day(5, f"UPDATE {name} SET a = 13 WHERE id = 1")


def revision(ziptail):
    return ziptail.table_status("dim_t_zip")["revision"]


def assert_goes_on(story):
    story.assert_history("id a b", *HISTORY)
    assert story.ziptail.history("2", "--table", "dim_t_zip")[-1]["origin"] == "load"
    story.ziptail.run("verify")


@pytest.mark.parametrize("when", ["before", "stopped", "passed"])
def test_history_goes_on_after_a_restart(story, when):
    ziptail = begin(story)
    if when == "before":
        remap(ziptail)
        assert "yet to see" in ziptail.run("check").stdout
        story.publish()
        assert len(ziptail.history("1")) == 2
    rename(story)
    if when == "passed":
        story.publish()
        assert ziptail.rows("dim_t_zip") == []
        assert "renamed_from" in ziptail.run("check").stdout
    earlier = revision(ziptail)
    remap(ziptail)
    assert "warning" not in ziptail.run("check").stdout
    assert_goes_on(story)
    story.assert_no_rescan()
    assert story.log().count("loaded") == 1
    final = revision(ziptail)
    # The two updates fall on complete days. A table that goes back has none, and rises for that.
    assert final == earlier + (1 if when == "passed" else 2)
    assert final == ziptail.state("dim_t_zip")["revision"]

    remap(ziptail, old=None)
    assert "rebuil" not in ziptail.once().stderr
    assert revision(ziptail) == final
    ziptail.run("forget", "--table", "u", "--yes")
    assert ziptail.table_status("dim_t_zip")["state"] == "waiting"


@pytest.mark.sanitize
@pytest.mark.parametrize("when", ["before", "passed"])
def test_history_goes_on_after_a_reload(ziptail, when):
    story = Story(ziptail, follows=True)
    begin(story)
    if when == "passed":
        rename(story)
        story.publish()
    remap(ziptail)
    ziptail.reload()
    if when == "before":
        ziptail.wait_until(lambda: "goes on as" in ziptail.log())
        rename(story)
    ziptail.wait_until(lambda: ziptail.run("history", "1", status=None).stdout.count("binlog") == 3)
    assert_goes_on(story)
    story.assert_no_rescan()
    ziptail.stop()


WAYS = {
    "alter": ["ALTER TABLE t RENAME TO {u}, ADD INDEX (a)"],
    "in a row": ["RENAME TABLE t TO x", "ALTER TABLE x RENAME y", "RENAME TABLE y TO z, z TO {u}"],
    "new table": ["CREATE TABLE n LIKE t", "INSERT INTO n VALUES (1, 99, 'n')",
                  "RENAME TABLE t TO {u}, n TO t", "UPDATE t SET a = 98"]}


@pytest.mark.parametrize("has_passed", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_ways_to_another_database(story, server, make_ziptail, way, has_passed):
    ziptail = begin(story)
    name = f"{make_ziptail(server).database}.u"
    rename(story, *(each.format(u=name) for each in WAYS[way]), name=name)
    if has_passed:
        story.publish()
    remap(ziptail, name)
    if way == "new table":
        ziptail.map("t", target="fresh", layout="single")
        ziptail.once()
        assert ("1", "98", "9999-12-31") in ziptail.rows("fresh", "id, a, end_date")
        ziptail.config["tables"].pop()
        ziptail.target.sql("DROP TABLE fresh")
    assert_goes_on(story)


def test_schema_changes_around_the_rename(story):
    ziptail = begin(story)
    remap(ziptail)
    story.day(3, "CREATE TABLE _t_new LIKE t", "INSERT INTO _t_new SELECT * FROM t",
              "RENAME TABLE t TO _t_old, _t_new TO t", "DELETE FROM _t_old")
    story.publish()
    rename(story, "ALTER TABLE t RENAME TO u, CHANGE b c TEXT", "ALTER TABLE u ADD d INT")
    story.assert_history("id a c d", *((*row[:3], None, *row[3:]) for row in HISTORY))


def test_a_copy_swapped_in_by_two_statements_while_the_setting_waits(story):
    ziptail = begin(story)
    remap(ziptail)
    story.day(3, "CREATE TABLE n LIKE t", "INSERT INTO n SELECT * FROM t",
              "ALTER TABLE t RENAME old", "ALTER TABLE n RENAME t", "UPDATE old SET a = 0")
    story.day(4, "UPDATE t SET a = 12 WHERE id = 1")
    story.publish()
    assert ziptail.rows("dim_t_zip", "id, a") == [("1", "12"), ("2", "20")]
    story.day(5, "RENAME TABLE t TO u", "UPDATE u SET a = 13 WHERE id = 1")
    story.assert_history("id a b", *HISTORY)


def test_a_table_that_gets_its_name_after_another_has_taken_the_old(each_way):
    ziptail = begin(each_way)
    remap(ziptail)
    if each_way.follows:
        ziptail.reload()
        ziptail.wait_until(lambda: "goes on as" in ziptail.log())
    each_way.day(3, "RENAME TABLE t TO x", "CREATE TABLE t LIKE x",
                 "INSERT INTO t VALUES (1, 99, 'n')")
    each_way.publish()
    each_way.day(4, "UPDATE x SET a = 12 WHERE id = 1")
    each_way.day(5, "RENAME TABLE x TO u", "UPDATE u SET a = 13 WHERE id = 1")
    if each_way.follows:
        ziptail.wait_until(lambda: "its history goes on\n" in ziptail.log())
    assert_goes_on(each_way)


@pytest.mark.parametrize("server, has_passed", [("9.6", True), ("mariadb", True), ("5.7", False)],
                         indirect=["server"])
def test_a_renamed_child_keeps_its_cascades(story, has_passed):
    story.load("CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3), (4);"
               "CREATE TABLE t (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id)"
               " ON DELETE CASCADE); INSERT INTO t SELECT * FROM p", target="dim_t_zip")
    story.day(2, "DELETE FROM p WHERE id = 1")
    story.day(3, "RENAME TABLE t TO u", "DELETE FROM p WHERE id = 2")
    story.day(4, "RENAME TABLE p TO q", "DELETE FROM q WHERE id = 3")
    story.day(5, "ALTER TABLE u DROP FOREIGN KEY u_ibfk_1", "DELETE FROM q")
    if has_passed:
        story.publish()
    remap(story.ziptail)
    story.assert_history("id", (1, 1, 2), (2, 1, 3), (3, 1, 4), (4, 1, OPEN))
    story.assert_no_rescan()


def test_a_source_that_folds_letter_case(private_server, make_ziptail):
    server = private_server("mariadb", "--lower-case-table-names=1")
    for has_passed in False, True:
        story = Story(make_ziptail(server), follows=False)
        ziptail = begin(story)
        rename(story, "RENAME TABLE T TO X", "ALTER TABLE x RENAME New", name="NEW")
        if has_passed:
            story.publish()
        remap(ziptail, "nEw", "T")
        assert_goes_on(story)
        story.assert_no_rescan()


def test_two_tables_swap_names_in_three_statements(story):
    ziptail = begin(story, f"{STANDARD}; {OTHER}")
    ziptail.map("u", target="other", layout="single")
    story.publish()
    remap(ziptail)
    remap(ziptail, "t", "u", index=1)
    rename(story, "RENAME TABLE t TO x", "RENAME TABLE u TO t", "RENAME TABLE x TO u")
    story.publish()
    assert ziptail.rows("other", "id, a, end_date") == [("7", "70", "9999-12-31")]
    ziptail.target.sql("DROP TABLE other")
    ziptail.config["tables"].pop()
    assert_goes_on(story)
    story.assert_no_rescan()


def test_two_tables_swap_names_and_one_is_renamed_again(story):
    ziptail = begin(story, f"{STANDARD}; {OTHER}")
    ziptail.map("u", target="other", layout="single")
    story.publish()
    rename(story, "RENAME TABLE t TO x, u TO t, x TO u")
    story.publish()
    remap(ziptail)
    remap(ziptail, "t", "u", index=1)
    story.publish()
    story.day(6, "RENAME TABLE u TO v")
    remap(ziptail, "t", None, index=1)
    remap(ziptail, "typo", "u")
    story.publish()
    remap(ziptail, "v", "u")
    story.publish()
    assert ziptail.rows("other", "id, a, end_date") == [("7", "70", "9999-12-31")]
    ziptail.target.sql("DROP TABLE other")
    ziptail.config["tables"].pop()
    assert_goes_on(story)


@pytest.mark.parametrize("has_passed", [False, True])
def test_the_guards_advice_is_a_way_on(story, has_passed):
    ziptail = begin(story)
    rename(story)
    if has_passed:
        story.publish()
    remap(ziptail, old=None)
    assert f"`renamed_from: {ziptail.database}.t`" in ziptail.once(status=78).stderr
    remap(ziptail)
    ziptail.run("check")
    assert_goes_on(story)
    ziptail.run("forget", "--table", f"{ziptail.database}.u~1", "--yes")
    assert_goes_on(story)


def assert_held(ziptail, words):
    published = ziptail.rows("dim_t_zip_all")
    assert words in ziptail.once(status=78).stderr
    assert words in ziptail.run("check", status=78).stdout
    assert words in ziptail.table_status("dim_t_zip")["problem"]
    assert ziptail.rows("dim_t_zip_all") == published


def test_a_name_with_no_history(story):
    ziptail = begin(story)
    rename(story)
    remap(ziptail, old="typo")
    assert_held(ziptail, "has no history of")
    remap(ziptail)
    assert "has not been applied" in ziptail.run("history", "1", status=1).stderr
    assert_goes_on(story)


def test_a_rename_that_the_log_does_not_have(story):
    ziptail = begin(story, f"{STANDARD}; {OTHER}")
    remap(ziptail)
    assert_held(ziptail, "shows no rename")
    rename(story, "DO 0", name="t")
    remap(ziptail, "t", None)
    assert_goes_on(story)


def test_two_histories_are_not_joined(story):
    ziptail = begin(story, f"{STANDARD}; {OTHER}")
    other = ziptail.map("u", target="other", layout="single")
    story.publish()
    other["renamed_from"] = f"{ziptail.database}.t"
    for words in ["check"], ["run", "--once"]:
        result = ziptail.run(*words, status=78)
        assert "a history of its own" in result.stdout + result.stderr
    rename(story, "UPDATE u SET a = 71", name="t")
    del other["renamed_from"]
    story.publish()
    assert [each["origin"] for each in ziptail.history("7", "--table", "u")] == ["load", "binlog"]
    ziptail.target.sql("DROP TABLE other")
    ziptail.config["tables"].pop()
    assert_goes_on(story)


def test_a_new_store_passes_over_the_setting(ziptail):
    ziptail.sql(f"{STANDARD}; {OTHER}")
    ziptail.map("u", renamed_from=f"{ziptail.database}.t")
    ziptail.map("t")
    for _ in range(2):
        ziptail.once()
        ziptail.assert_mirrors("t")
        ziptail.assert_mirrors("u")


@pytest.mark.parametrize("mappings, words", [
    ([{"renamed_from": "t"}], "must be database.table"),
    ([{"renamed_from": "a.u"}], "the same as 'source'"),
    ([{"renamed_from": "a.t"}, {"target": "z"}], "renamed_from"),
    ([{"renamed_from": "a.t"}, {"source": "a.v", "renamed_from": "a.t"}], "only one table")])
def test_mistakes_in_the_file(ziptail, mappings, words):
    ziptail.config["tables"] = [{"source": "a.u", **each} for each in mappings]
    assert words in ziptail.run("check", status=78).stdout


def test_a_partitioned_folder_goes_on(story):
    ziptail = begin(story)

    def export(name):
        folder = ziptail.folder / name
        ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", folder)
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.jsonl")}

    rename(story)
    story.publish()
    closed = export("kept")
    remap(ziptail)
    story.publish()
    assert export("kept") == export("fresh") != closed


def test_a_kill_at_any_write(ziptail):
    story = Story(ziptail, follows=False)
    begin(story)
    rename(story)
    story.publish()
    ziptail.run("backup", ziptail.folder / "backup")
    for write in range(1, 4):
        remap(ziptail, "t", None)
        ziptail.store.rename(ziptail.folder / f"store {write}")
        ziptail.run("restore", ziptail.folder / "backup")
        ziptail.config["export"]["every"] = "never"
        ziptail.start()
        ziptail.wait_until(lambda: ziptail.log().count("caught up with") == write)
        remap(ziptail)
        ziptail.write_config()
        ziptail.daemon.send_signal(signal.SIGHUP)
        ziptail.wait_until(lambda: ziptail.log().count("`renamed_from` has changed") == write)
        ziptail.kill_at_write(write)
        assert_goes_on(story)


def test_a_gap_where_the_log_is_gone(private_server, make_ziptail):
    server = private_server("5.7")
    stopped, passed = (Story(make_ziptail(server), follows=False) for _ in range(2))
    for story in stopped, passed:
        begin(story)
        rename(story)
    server.sql("FLUSH BINARY LOGS")
    passed.publish()
    server.sql("PURGE BINARY LOGS TO %s", server.binlog_position()[0])
    for story in stopped, passed:
        remap(story.ziptail)
    stopped.ziptail.once("--resync")
    passed.ziptail.once()
    for story in stopped, passed:
        ziptail = story.ziptail
        assert len(story.gaps()) == 1
        ziptail.assert_mirrors("u", "dim_t_zip")
        assert story.operations(1) == [("update", "binlog"), ("update", "rescan")]
        assert story.operations(2) == []
