"""Simulated power cuts; harness/power.py says what they drop. ZIPTAIL_SEEDS=20 runs more."""

import os
import random
import signal
from contextlib import closing
from datetime import date, timedelta

import pytest

from harness import bank
from harness.model import Model
from harness.power import Disk, read_tree, under
from harness.product import retain_from
from harness.search import in_files

pytestmark = pytest.mark.any_server
SEEDS = range(int(os.environ.get("ZIPTAIL_SEEDS", 1)))
LOAD = {"day": "2024-01-01"}
SECRET = "passport-X41B77"


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def disk(ziptail, seed):
    """It has the store, and room for other folders."""
    disk = Disk(ziptail, ziptail.folder / "disk", seed)
    ziptail.store = disk.root / "store"
    ziptail.config["store"]["path"] = str(ziptail.store)
    return disk


@pytest.fixture
def people(ziptail, disk):
    """With no target, and nothing stored yet."""
    del ziptail.config["target"]
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, note MEDIUMTEXT);"
                f"INSERT INTO t VALUES (1, '{SECRET}'), (2, 'b'), (3, 'c')")
    ziptail.map("t", first_load=LOAD, grain="instant", layout="single")
    return ziptail


@pytest.fixture
def stored(people, disk):
    people.once()
    people.commit("DELETE FROM t WHERE id = 1", at="2024-01-02 10:00")
    people.commit("UPDATE t SET note = 'later' WHERE id = 2", at="2024-01-03 10:00")
    people.once()
    disk.settle()
    return people


def rows(ziptail):
    return ziptail.run("export", "--format", "tsv").stdout


def check_cuts(ziptail, disk, count, finish, check=lambda: None):
    """No cut undoes what has just run, and after one in its midst `finish` does as much."""
    during, after = disk.cuts(count), disk.cuts_at_end(2)
    expected = rows(ziptail)
    for tree in [*during, *after]:
        disk.put(tree)
        if tree not in after:
            finish()
        assert rows(ziptail) == expected
        check()


def test_a_new_store_and_small_and_large_commits_go_on_to_the_same_history(people, disk):
    people.once()
    check_cuts(people, disk, 6, people.once)
    people.commit("UPDATE t SET note = 'small' WHERE id = 2", at="2024-01-02 10:00")
    people.commit("UPDATE t SET note = REPEAT(MD5(id), 25000)", at="2024-01-03 10:00")
    people.commit("DELETE FROM t WHERE id = 3", at="2024-01-04 10:00")
    people.once()
    check_cuts(people, disk, 6, people.once)
    assert [len(people.history(key)) for key in "123"] == [2, 3, 3]


def follow_through_cuts(ziptail, disk, seed, count):
    mapping = ziptail.map("account", target="account", first_load={"day": bank.LOAD_DAY},
                          layout="single", grain="instant", end_column="valid_to")
    ziptail.sql(f"CREATE TABLE account {bank.DEFINITION}")
    chance = random.Random(seed)

    def published():
        return ziptail.target.value(f"SELECT MAX(serial) FROM account WHERE id = {teller.till}")

    with closing(bank.Teller(ziptail.server, ziptail.database, "account", 1, str(seed), 20, 20,
                             timedelta(hours=1))) as teller:
        ziptail.once()
        for _ in range(count):
            teller.serve()
            ziptail.start(wait=False)
            goal = teller.serial + chance.randrange(2)
            ziptail.wait_until(lambda: teller.serve() or published() >= goal, "an export")
            ziptail.kill()
            disk.cut()
            assert len(ziptail.history(str(teller.till))) > published(), "published, and lost"
        ziptail.once()
        assert len(ziptail.history(str(teller.till))) == teller.serial + 1
        Model(bank.history_of({teller: 0}), mapping, b"").assert_published(ziptail)
    assert ziptail.status()["gaps"] == []


@pytest.mark.quick
def test_nothing_that_was_published_is_taken_back(ziptail, disk, seed):
    follow_through_cuts(ziptail, disk, seed, 3)


def test_a_log_that_is_not_synced_is_caught(ziptail, disk, seed):
    disk.ignored_syncs = "*.log"
    with pytest.raises(AssertionError, match="published, and lost"):
        follow_through_cuts(ziptail, disk, seed, 30)


def kill_at_sync(ziptail, number, *command):
    ziptail.environment["JOURNAL_KILL_AT"] = str(number)
    ziptail.run(*command, status=-signal.SIGKILL)
    del ziptail.environment["JOURNAL_KILL_AT"]


def test_a_store_whose_maker_was_killed_before_a_sync_is_synced_by_the_next_run(people, disk):
    people.once()
    is_in_place = ["store/rocksdb" in tree for tree in disk.cuts(harshness=None)]
    for number in 1, is_in_place.index(True) + 1:
        disk.put({})
        kill_at_sync(people, number, "run", "--once")
        people.once()
        check_cuts(people, disk, 0, None)


@pytest.mark.parametrize("command", [("erase", "1", "--yes"), ("prune", "--yes")],
                         ids=["erase", "prune"])
def test_what_was_removed_does_not_come_back(stored, disk, command):
    # A killed daemon leaves its work folder, where a checkpoint had the store's files.
    stored.start()
    stored.kill()
    work, = stored.store.glob("ziptail-work-*")
    for path in stored.store.glob("rocksdb/*.sst"):
        os.link(path, work / path.name)
    disk.put(read_tree(disk.root))
    if command[0] == "prune":
        stored.config["tables"][0]["retain"] = retain_from(date(2024, 1, 3))

    def is_gone():
        assert in_files(stored.store, SECRET) == []
        assert command[0] == "prune" or (stored.store / "erasures").read_text().endswith("}\n")

    assert in_files(stored.store, SECRET)
    stored.run(*command)
    check_cuts(stored, disk, 4, lambda: stored.run(*command), is_gone)


def test_a_backup_and_a_restored_store_are_whole_or_missing(stored, disk):
    stored.run("erase", "1", "--yes")
    expected, backup = rows(stored), disk.root / "backups/first"
    erasures = (stored.store / "erasures").read_bytes()

    def check(folder):
        """Returns a tree in which it is missing, though work on it had begun."""
        during, whole = disk.cuts() + disk.cuts(), under(read_tree(disk.root), folder)
        after = disk.cuts_at_end(5)
        for tree in after + [each for each in during if f"{folder}/rocksdb" in each]:
            assert tree.get(f"{folder}/erasures") == erasures
            assert essence(under(tree, folder)) == essence(whole)
        disk.put(after[0])
        return [each for each in during if f"{folder}/rocksdb" not in each][-1]

    def essence(tree):
        return {path: content for path, content in under(tree, "rocksdb").items()
                if content and not path.startswith("LOG")}

    disk.settle()
    stored.run("backup", backup)
    check("backups/first")
    stored.config["store"]["path"] = str(disk.root / "restored")
    stored.run("restore", backup)
    unfinished = check("restored")
    assert rows(stored) == expected
    disk.put(unfinished)
    stored.run("restore", backup)
    assert rows(stored) == expected


def export_through_cuts(ziptail, disk, form):
    def export(*words):
        ziptail.run("export", "--format", form, "--output", disk.root / "out/file")
        ziptail.run("export", "--format", form, "--output", disk.root / "out/lake", "--partitioned",
                    *words)

    def visible(tree, folder="out"):
        return {path: content for path, content in under(tree, folder).items()
                if ".ziptail-draft" not in path}

    (disk.root / "out").mkdir()
    disk.settle()
    for change in "UPDATE t SET note = 'first'", "DELETE FROM t WHERE id = 2":
        ziptail.sql(change)
        ziptail.once()
        old = read_tree(disk.root)
        export()
        new = read_tree(disk.root)
        during, after = disk.cuts() + disk.cuts(), disk.cuts_at_end(5)
        for tree in after:
            assert visible(tree) == visible(new), "exported, and lost"
        for tree in during:
            assert tree.get("out/file") in (old.get("out/file"), new["out/file"])
            assert "out/lake/_SUCCESS" not in tree or visible(tree, "out/lake") in (
                visible(old, "out/lake"), visible(new, "out/lake"))
        unfinished = [tree for tree in during if "out/lake/_SUCCESS" not in tree]
        for tree in unfinished[-1:-10:-4]:
            disk.put(tree)
            export("--since", "2024-01-03")
            assert visible(read_tree(disk.root)) == visible(new)
        disk.put(new)


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_files_are_whole_or_old(stored, disk, form):
    export_through_cuts(stored, disk, form)


def test_a_partition_that_is_not_synced_is_caught(stored, disk):
    disk.ignored_syncs = "*/dt=9999-12-31"
    with pytest.raises(AssertionError, match="exported, and lost"):
        export_through_cuts(stored, disk, "jsonl")
