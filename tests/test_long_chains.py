"""Keys with enough operations that one export goes on from another's bookmarks."""

import shutil

import pytest

pytestmark = pytest.mark.any_server


def add_busy_table(ziptail, **settings):
    ziptail.sql("""
        CREATE TABLE t (id VARCHAR(20) PRIMARY KEY, a INT, seen INT, phone VARCHAR(20));
        INSERT INTO t VALUES ('busy-key', 0, 0, '13555550000'), ('quiet-key', 0, 0, NULL)""")
    ziptail.set_mask_key(b"k" * 32)
    ziptail.map("t", first_load={"day": "2024-01-01"}, mask=["phone"], **settings)
    ziptail.once()


def touch(ziptail, count, at):
    for i in range(count):
        ziptail.commit(f"UPDATE t SET seen = seen + 1, a = a + {i == 50} WHERE id = 'busy-key'",
                       at=at)


def partitions(ziptail, name, *words):
    folder = ziptail.folder / name
    ziptail.run("export", "--format", "jsonl", "--partitioned", "--output", folder, *words)
    return {path.parent.name: path.read_text() for path in folder.glob("*=*/*")}


@pytest.mark.parametrize("settings", [
    {"changes": "t_changes", "interval": "closed"},
    {"layout": "single", "grain": "instant", "ignore": ["seen"]}], ids=["daily", "ignoring"])
def test_increments_equal_the_whole_history(ziptail, settings):
    add_busy_table(ziptail, **settings)
    for count, day in [(300, 2), (1, 2), (70, 4), (200, 3), (1, 5)]:
        touch(ziptail, count, f"2024-01-0{day} 12:00")
        assert "rebuil" not in ziptail.once().stderr
    ziptail.run("verify")
    assert ziptail.history("busy-key")[-1]["time"].startswith("2024-01-05")
    bookmarks = (ziptail.store / "rocksdb" / "BOOKMARKS").read_bytes()
    assert bookmarks and b"busy-key" not in bookmarks and b"13555550000" not in bookmarks


@pytest.mark.quick
def test_since_equals_a_whole_export(ziptail):
    del ziptail.config["target"]
    add_busy_table(ziptail, ignore=["seen"])
    for day in (2, 3, 4, 5):
        touch(ziptail, 150 if day < 5 else 1, f"2024-01-0{day} 12:00")
    ziptail.once()
    ziptail.run("backup", ziptail.folder / "backup")
    days = [f"2024-01-0{day}" for day in (1, 2, 3, 4, 5)]
    updated = [partitions(ziptail, "lake", "--since", before, "--through", day)
               for before, day in zip(days, days[1:])]
    assert (ziptail.store / "rocksdb" / "BOOKMARKS").exists()

    shutil.rmtree(ziptail.store)
    ziptail.config["store"]["path"] = str(ziptail.folder / "backup")
    assert updated == [partitions(ziptail, day, "--through", day) for day in days[1:]]
    assert not (ziptail.folder / "backup" / "rocksdb" / "BOOKMARKS").exists()
