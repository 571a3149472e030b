"""Patterns in `source`: each stands for a mapping of every table that it matches, now or later."""

import os
import random
import subprocess

import pytest

from harness import process
from harness.story import OPEN, STANDARD, Story, date

SEED = "CREATE TABLE seed (id INT PRIMARY KEY, a INT, b TEXT); INSERT INTO seed VALUES (1, 1, 's')"
COLUMNS = "(id INT PRIMARY KEY, a INT, b TEXT)"
ROWS = "VALUES (1, 10, 'x'), (2, 20, 'y')"


def match(ziptail, tables="*", **settings):
    mapping = {"source": f"{ziptail.database}.{tables}", **settings}
    ziptail.config["tables"].append(mapping)
    return mapping


def states(ziptail):
    return {each["source"].split(".", 1)[1]: each["state"] for each in ziptail.status()["tables"]}


def skipped(ziptail):
    return sorted(each["source"].split(".", 1)[1] for each in ziptail.status()["skipped"])


def begin(story, statements=SEED, **settings):
    story.sql(statements)
    match(story.ziptail, first_load={"day": date(1)}, **settings)
    story.begin()
    return story.ziptail


def assert_history(story, *rows, gaps=0):
    story.publish()
    expected = [(*(None if each is None else str(each) for each in values), date(start), date(end))
                for *values, start, end in rows]
    assert sorted(story.ziptail.rows("dim_t_zip_all"), key=str) == sorted(expected, key=str)
    assert len(story.gaps()) == gaps


WAYS = {
    "create": [f"CREATE TABLE t {COLUMNS}", f"INSERT INTO t {ROWS}"],
    "if not exists": [f"CREATE TABLE IF NOT EXISTS t {COLUMNS}", f"INSERT INTO t {ROWS}"],
    "like": ["CREATE TABLE t LIKE seed", f"INSERT INTO t {ROWS}"],
    "select": ["CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT) "
               "SELECT 1 id, 10 a, 'x' b UNION SELECT 2, 20, 'y'"],
    "renamed within": [f"CREATE TABLE u {COLUMNS}", f"INSERT INTO u {ROWS}", "RENAME TABLE u TO t"],
    "renamed in": [f"CREATE TABLE tmp_t {COLUMNS}", f"INSERT INTO tmp_t {ROWS}",
                   "RENAME TABLE tmp_t TO t"],
    "keyed later": ["CREATE TABLE t (id INT NOT NULL, a INT, b TEXT)", f"INSERT INTO t {ROWS}",
                    "ALTER TABLE t ADD PRIMARY KEY (id)"]}


@pytest.mark.parametrize("way, follows", [*((way, False) for way in WAYS),
                                          ("select", True), ("renamed in", True)])
def test_new_table_has_every_version(ziptail, way, follows):
    story = Story(ziptail, follows)
    begin(story, **{"except": [f"{ziptail.database}.tmp_*"]})
    story.day(2, *WAYS[way])
    story.day(3, "UPDATE t SET a = 11 WHERE id = 1")
    story.day(4, "UPDATE t SET a = 12 WHERE id = 1", "DELETE FROM t WHERE id = 2")
    assert_history(story, (1, 10, "x", 2, 3), (1, 11, "x", 3, 4), (1, 12, "x", 4, OPEN),
                   (2, 20, "y", 2, 4))
    assert ziptail.rows("dim_seed_zip") == [("1", "1", "s", date(1), date(OPEN))]
    assert skipped(ziptail) == []


@pytest.mark.sanitize
@pytest.mark.any_server
@pytest.mark.parametrize("way", ["create", "like", "select"])
def test_table_that_is_altered_and_dropped_before_ziptail_looks(story, way):
    ziptail = begin(story)
    story.day(2, *WAYS[way])
    story.day(3, "ALTER TABLE t ADD c INT", "UPDATE t SET c = 5 WHERE id = 1")
    story.day(4, "DROP TABLE t")
    assert_history(story, (1, 10, "x", None, 2, 3), (1, 10, "x", 5, 3, 4),
                   (2, 20, "y", None, 2, 4))
    story.assert_no_rescan()
    assert states(ziptail) == {"seed": "following", "t": "dropped"}
    ziptail.run("check")
    ziptail.run("verify")


def test_renamed_in_and_altered_before_ziptail_looks_has_a_gap(story):
    begin(story, **{"except": f"{story.ziptail.database}.tmp_*"})
    story.day(2, *WAYS["renamed in"])
    story.day(3, "ALTER TABLE t DROP b")
    story.day(4, "UPDATE t SET a = 11 WHERE id = 1")
    assert_history(story, (1, 10, 3, 4), (1, 11, 4, OPEN), (2, 20, 3, OPEN), gaps=1)
    assert story.gaps() == [(date(2), date(3))]


def test_new_database_gives_its_collation_as_it_was_then(story):
    ziptail = story.ziptail
    other = f"{ziptail.database}_2"
    ziptail.config["tables"].append({"source": f"{ziptail.database}*.t*"})
    story.begin()
    story.day(2, f"CREATE DATABASE {other} CHARACTER SET latin1",
              f"CREATE TABLE {other}.t {COLUMNS}", f"INSERT INTO {other}.t VALUES (1, 1, 'é')")
    story.day(3, f"ALTER DATABASE {other} CHARACTER SET utf8mb4", f"DROP DATABASE {other}")
    assert_history(story, (1, 1, "é", 2, 3))


def test_what_is_passed_over(each_way):
    story = each_way
    ziptail = story.ziptail
    ziptail.config["target"]["database"] = ziptail.target_database = ziptail.database
    ziptail.map("named", target="its_own")
    tables = ("CREATE TABLE {0}keyless (a INT); CREATE VIEW {0}view AS SELECT 1 id;"
              "CREATE TABLE {0}unique_key (a INT NOT NULL UNIQUE);"
              "CREATE TABLE _{0}seed_new LIKE seed; CREATE TABLE _{0}seed_gho LIKE seed")
    begin(story, f"{SEED}; CREATE TABLE named LIKE seed; {tables.format('')}")
    story.day(2, *tables.format("late_").split(";"), "RENAME TABLE late_view TO moved_view",
              "UPDATE seed SET a = 2")
    story.publish()
    story.publish()
    assert states(ziptail) == dict.fromkeys(["named", "seed", "unique_key", "late_unique_key"],
                                            "following")
    assert skipped(ziptail) == ["keyless", "late_keyless"]
    assert ziptail.run("check").stdout.count("keyless is skipped: the table has no primary") == 2

    story.day(3, "DROP TABLE keyless", "ALTER TABLE late_keyless ADD id SERIAL")
    story.publish()
    assert skipped(ziptail) == []
    assert states(ziptail)["late_keyless"] == "following"


def test_listed_columns_may_be_missing_from_some_tables(ziptail):
    ziptail.sql(STANDARD)
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY, secret TEXT, gone INT, made DATE);"
                "INSERT INTO u VALUES (1, 's', 0, '2020-01-02'), (2, 's', 1, '2020-01-02')")
    mapping = match(ziptail, exclude=["secrte"], ignore=["a"],
                    soft_delete={"column": "gone", "value": 1},
                    first_load={"day": date(1), "start_from": "made"})
    assert ziptail.run("check", status=78).stdout.count("secrte") == 1
    assert "secrte" in ziptail.once(status=78).stderr
    assert set(states(ziptail).values()) == {"held"}

    mapping["exclude"] = ["secret"]
    ziptail.run("check")
    ziptail.once()
    assert ziptail.rows("dim_u_zip") == [("1", "0", "2020-01-02", "2020-01-02", date(OPEN))]
    assert ziptail.rows("dim_t_zip", "id, start_date") == [("1", date(1)), ("2", date(1))]
    ziptail.sql("ALTER TABLE t ADD secret TEXT; UPDATE t SET secret = 's', b = 'z'")
    ziptail.once()
    assert "secret" not in str(ziptail.history("1", "--table", "t"))


def test_only_the_newcomer_is_held_for_its_name(ziptail, server, make_ziptail):
    other = make_ziptail(server)
    long = "x" * 50
    ziptail.sql(STANDARD)
    ziptail.config["tables"] = [{"source": f"{each.database}.*"} for each in (other, ziptail)]
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.rows("dim_t_zip"))
    other.sql(f"CREATE TABLE t {COLUMNS}; INSERT INTO t VALUES (7, 7, 'o');"
              f"CREATE TABLE {long} {COLUMNS}")
    ziptail.sql("DELETE FROM t WHERE id = 2")
    ziptail.eventually(lambda: ziptail.assert_mirrors("t"))
    held = {each["source"]: each["problem"] for each in ziptail.status()["tables"]
            if each["state"] == "held"}
    assert sorted(held) == [f"{other.database}.t", f"{other.database}.{long}"]
    assert "{database}" in held[f"{other.database}.t"]
    assert "{database}" in ziptail.run("check", status=78).stdout
    ziptail.run("export", "--table", f"{other.database}.t", "--full", "--force", status=78)
    ziptail.assert_mirrors("t")
    assert "is held" in ziptail.run("verify").stderr

    ziptail.config["tables"][0].update({"target": "{database}_{table}", "except": "*.xx*"})
    ziptail.reload()
    ziptail.wait_until(lambda: ziptail.rows(f"{other.database}_t", "id") == [("7",)])
    ziptail.run("status", "--check")
    ziptail.stop()


def test_a_folder_keeps_its_layout_and_its_owner_when_tables_come(ziptail):
    del ziptail.config["target"]
    folder = ("export", "--format", "jsonl", "--partitioned", "--output")
    match(ziptail, target="{table}_{database}")
    assert "no table" in ziptail.run(*folder, "lake", status=1).stderr
    ziptail.sql(f"CREATE TABLE t {COLUMNS}")
    ziptail.once()
    ziptail.run(*folder, "lake")
    ziptail.sql(f"CREATE TABLE a {COLUMNS}; CREATE TABLE s {COLUMNS}; INSERT INTO s {ROWS}")
    ziptail.once()
    ziptail.run(*folder, "lake")
    assert sorted(each.parent.name[0] for each in ziptail.folder.glob("lake/*/_SUCCESS")) == [
        "a", "s", "t"]

    ziptail.config["tables"][0]["target"] = "one"
    assert "is already published" in ziptail.run(*folder, "clash", status=78).stderr
    assert (ziptail.folder / "clash/one/_SUCCESS").exists()
    assert not any(each.read_text() for each in ziptail.folder.glob("clash/one/*/*.jsonl"))


def test_an_export_that_waits_takes_the_tables_that_come_meanwhile(ziptail):
    ziptail.sql(SEED)
    match(ziptail)
    ziptail.once()
    ziptail.sql("ALTER TABLE seed DROP PRIMARY KEY")
    ziptail.once(status=78)
    command = ziptail.command("export", "--format", "jsonl", "--partitioned", "--wait", "1m",
                              "--output", ziptail.folder / "lake")
    with process.spawn(command, stderr=subprocess.PIPE, env=ziptail.environment) as child:
        assert b"waiting" in child.stderr.readline()
        ziptail.sql(f"CREATE TABLE t {COLUMNS}; ALTER TABLE seed ADD PRIMARY KEY (id)")
        ziptail.once()
        child.communicate()
    assert child.returncode == 0 and (ziptail.folder / "lake/dim_t_zip/_SUCCESS").exists()


def test_a_key_holds_for_the_tables_that_have_its_columns(ziptail):
    coded = "(id INT PRIMARY KEY, code INT NOT NULL{})"
    ziptail.sql(f"{SEED}; CREATE TABLE t {coded.format(' UNIQUE')}; INSERT INTO t VALUES (1, 7);"
                f"CREATE TABLE loose {coded.format('')}")
    match(ziptail, key=["code"])
    ziptail.once()
    ziptail.sql(f"CREATE TABLE u LIKE t; CREATE TABLE v LIKE seed;"
                f"CREATE TABLE w {coded.format('')}; UPDATE t SET id = 2")
    ziptail.once()
    for table, key in {"seed": "id", "t": "code", "u": "code", "v": "id"}.items():
        assert f"PRIMARY KEY (`{key}`)" in ziptail.target.sql(
            f"SHOW CREATE TABLE dim_{table}_zip")[0][1]
    assert [each["kind"] for each in ziptail.history("--table", "t", "7")] == ["insert", "update"]
    assert skipped(ziptail) == ["loose", "w"]


def test_patterns_that_would_store_a_table_differently_are_refused(ziptail):
    ziptail.sql(STANDARD)
    match(ziptail)
    second = match(ziptail, "t*", target="second_{table}", exclude=["b"])
    assert "store it differently" in ziptail.run("check", status=78).stdout
    del second["exclude"]
    ziptail.once()
    ziptail.assert_mirrors("t")
    ziptail.assert_mirrors("t", "second_t")


@pytest.mark.sanitize
def test_reload_changes_what_is_matched(ziptail):
    ziptail.sql(f"{SEED}; {STANDARD}")
    ziptail.map("seed")
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.rows("dim_seed_zip"))
    ziptail.config["tables"].clear()
    mapping = match(ziptail, first_load={"day": date(1)}, **{"except": "*.u"})
    ziptail.reload()
    ziptail.wait_until(lambda: ziptail.rows("dim_t_zip", "start_date") == [(date(1),)] * 2)
    ziptail.sql("CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t")
    mapping["except"] = "*.t"
    ziptail.reload()
    assert (date(1),) not in ziptail.wait_until(lambda: ziptail.rows("dim_u_zip", "start_date"))
    assert sorted(states(ziptail)) == ["seed", "u"]
    assert ziptail.log().count(".seed: 1 rows") == 1
    ziptail.stop()


def test_commands_find_the_tables_in_the_store(story):
    ziptail = begin(story)
    story.day(2, *WAYS["create"])
    story.day(3, "UPDATE t SET a = 11")
    story.publish()
    source, ziptail.config["source"] = ziptail.config["source"], {"socket": "none", "user": "u"}
    assert len(ziptail.history("1", "--table", "t")) == 2
    assert "10" in ziptail.run("as-of", date(2), "--table", "dim_t_zip").stdout
    assert ziptail.run("export", "--table", "t", "--format", "jsonl").stdout.count("\n") == 4
    ziptail.run("rollback", "--table", "t", "--to", date(2))
    assert ziptail.rows("dim_t_zip", "a") == [("10",), ("20",)]
    ziptail.run("rollback", "--table", "t", "--undo")
    ziptail.run("export", "--table", f"{ziptail.database}.*", "--full")
    ziptail.config["source"] = source
    ziptail.run("erase", "--table", "t", "1", "--yes")
    assert len(ziptail.history("1", "--table", "t")) == 1
    ziptail.config["tables"][0]["retain"] = "1d"
    ziptail.run("prune", "--yes")
    assert ziptail.rows("dim_t_zip_all", "a") == [("11",), ("11",)]
    ziptail.run("forget", "--table", "t", "--yes")
    assert list(states(ziptail)) == ["seed"]


def test_renamed_from_takes_a_history_out_of_the_pattern(story):
    ziptail = begin(story, STANDARD)
    story.day(2, "RENAME TABLE t TO u")
    story.day(3, "UPDATE u SET a = 11 WHERE id = 1")
    story.publish()
    ziptail.map("u", renamed_from=f"{ziptail.database}.t", target="dim_t_zip")
    assert_history(story, (1, 10, "x", 1, 3), (1, 11, "x", 3, OPEN), (2, 20, "y", 1, OPEN))
    assert list(states(ziptail)) == ["u"]


def test_a_table_with_a_wildcard_in_its_name_is_still_named_by_it(ziptail):
    ziptail.sql(f"CREATE TABLE `t*` {COLUMNS}; {STANDARD}")
    mapping = match(ziptail, "t*", target="star")
    assert "taken for no pattern" in ziptail.run("check").stdout
    for _ in range(2):
        assert "taken for no pattern" in ziptail.once().stderr
        assert list(states(ziptail)) == ["t*"]
    mapping.update({"except": [], "target": "dim_{table}_zip"})
    ziptail.once()
    assert sorted(states(ziptail)) == ["t", "t*"]


def test_any_letter_case_where_the_server_folds_names(private_server, make_ziptail):
    story = Story(make_ziptail(private_server("mariadb", "--lower-case-table-names=1")), False)
    ziptail = story.ziptail
    ziptail.sql(f"{SEED}; CREATE TABLE tmp LIKE seed; CREATE TABLE named LIKE seed")
    ziptail.map("NAMED")
    ziptail.config["tables"].append({"source": f"{ziptail.database.upper()}.*", "except": "*.TMP"})
    story.begin()
    story.day(2, f"CREATE TABLE {ziptail.database.upper()}.T {COLUMNS}", f"INSERT INTO t {ROWS}")
    story.day(3, "DROP TABLE T")
    assert_history(story, (1, 10, "x", 2, 3), (2, 20, "y", 2, 3))
    assert states(ziptail) == {"NAMED": "following", "seed": "following", "t": "dropped"}


def test_a_crash_while_tables_arrive_loses_nothing(story):
    ziptail = begin(story)
    story.day(2, *WAYS["select"], "CREATE TABLE u LIKE t", "RENAME TABLE u TO v")
    story.day(3, "UPDATE t SET a = 11 WHERE id = 1")
    ziptail.start(wait=False)
    ziptail.kill_at_write(6)
    assert_history(story, (1, 10, "x", 2, 3), (1, 11, "x", 3, OPEN), (2, 20, "y", 2, OPEN))
    assert states(ziptail) == {"seed": "following", "t": "following", "u": "dropped",
                               "v": "following"}


@pytest.mark.parametrize("settings, cause", [
    ({"source": "a.b", "except": "a.c"}, "'except' goes with"),
    ({"source": "a.*", "except": "c"}, "'except' takes a list of database.table"),
    ({"source": "a.*", "renamed_from": "a.c"}, "names one table"),
    ({"source": "a.*", "target": "dim_{tabel}"}, "knows only {table} and {database}")])
def test_mistakes(ziptail, settings, cause):
    ziptail.config["tables"] = [settings]
    printed = ziptail.run("check", status=78).stdout
    assert cause in printed and printed.count("problem:") == 1


@pytest.mark.sanitize
@pytest.mark.parametrize("follows", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("ZIPTAIL_SEEDS", 1))))
def test_tables_come_and_go_at_random(ziptail, seed, follows):
    """With no waiting, so that DDL meets tables in every state."""
    chance = random.Random(seed)
    has_key, taken = {}, set()
    match(ziptail, layout="single", **{"except": "*.tmp*"})
    ziptail.start() if follows else ziptail.once()
    for step in range(90):
        name, other = chance.sample(["a", "b", "c", "d", "e", "f", "tmp", "tmp2"], 2)
        action = chance.random()
        if name not in has_key and other in has_key and action < 0.6:
            ziptail.sql(f"CREATE TABLE {name} LIKE {other}" if action < 0.3
                        else f"RENAME TABLE {other} TO {name}")
            if not has_key[other] and name in taken:
                ziptail.sql(f"ALTER TABLE {name} ADD PRIMARY KEY (id)")
            has_key[name] = has_key[other] or name in taken
            if action >= 0.3:
                del has_key[other]
        elif name not in has_key:
            has_key[name] = name in taken or chance.random() < 0.6
            ziptail.sql(f"CREATE TABLE {chance.choice(['', 'IF NOT EXISTS'])} {name} "
                        f"(id INT NOT NULL {'PRIMARY KEY' * has_key[name]}, v TEXT)")
        elif action < 0.2:
            ziptail.sql(f"DROP TABLE {name}")
            del has_key[name]
        elif action < 0.5 and not has_key[name]:
            ziptail.sql(f"ALTER TABLE {name} ADD PRIMARY KEY (id)")
            has_key[name] = True
        else:
            ziptail.sql(f"UPDATE {name} SET v = 'é{step}'; INSERT INTO {name} VALUES ({step}, '')")
        taken.update(each for each in has_key if has_key[each])
    names = sorted(name for name in has_key if not name.startswith("tmp"))

    def check():
        assert skipped(ziptail) == [name for name in names if not has_key[name]]
        now = {name: state for name, state in states(ziptail).items() if state != "dropped"}
        assert now == {name: "following" for name in names if has_key[name]}
        for name in now:
            assert (ziptail.target.sql(f"SELECT id, v FROM dim_{name}_zip "
                                       "WHERE end_date = '9999-12-31' ORDER BY id")
                    == ziptail.sql(f"SELECT * FROM {name} ORDER BY id"))

    if not follows:
        ziptail.once()
    ziptail.eventually(check, timeout=20)
