"""`export --partitioned`, and what `--since` writes and spares."""

import json
import shutil

import pytest

pytestmark = pytest.mark.any_server

OPEN = "9999-12-31"


class Lake:
    """Row 1 changes on the 2nd, the 3rd and the 4th of January 2024."""

    def __init__(self, ziptail):
        self.ziptail = ziptail
        self.folder = ziptail.folder / "lake" / "t"
        del ziptail.config["target"]
        ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT);"
                    "INSERT INTO t VALUES (1, 1), (2, 1)")
        self.mapping = ziptail.map("t", first_load={"day": "2024-01-01"})
        ziptail.once()
        for day in (2, 3, 4):
            ziptail.commit(f"UPDATE t SET a = {day} WHERE id = 1", at=f"2024-01-0{day} 12:00")
        ziptail.once()

    def export(self, *words, folder=None, status=0):
        return self.ziptail.run("export", "--format", "jsonl", "--partitioned",
                                "--output", folder or self.folder, *words, status=status)

    def files(self, folder=None):
        return {path.parent.name.split("=")[1]: path
                for path in sorted((folder or self.folder).glob("*=*/*"))}

    def rows(self, folder=None):
        return {day: path.read_text() for day, path in self.files(folder).items()}

    def update(self, since, *words):
        """Checks the result against a whole export, and returns the days that were written."""
        before = {day: path.open() for day, path in self.files().items()}
        # Held open, so that no new file gets an old one's number.
        numbers = {day: path.stat().st_ino for day, path in self.files().items()}
        self.export("--since", since, *words)
        written = [day for day, path in self.files().items()
                   if path.stat().st_ino != numbers.get(day)]
        for file in before.values():
            file.close()
        whole = self.ziptail.folder / "whole"
        shutil.rmtree(whole, ignore_errors=True)
        self.export(*words, folder=whole)
        assert self.rows() == self.rows(whole)
        assert sorted(path.name for path in self.folder.iterdir()) == sorted(
            path.name for path in whole.iterdir())
        return [day.removeprefix("2024-01-") for day in written]


@pytest.fixture
def lake(ziptail):
    return Lake(ziptail)


@pytest.mark.sanitize
@pytest.mark.parametrize("interval, days", [("half_open", ["02", "03", "04"]),
                                            ("closed", ["01", "02", "03"])])
def test_since_writes_what_changed_and_makes_up_for_missed_nights(lake, interval, days):
    lake.mapping["interval"] = interval
    first, second, third = days
    assert lake.update("2024-01-02", "--through", "2024-01-02") == [first, OPEN]
    assert lake.update("2024-01-02", "--through", "2024-01-03") == [second, OPEN]
    assert lake.update("2024-01-03", "--through", "2024-01-03") == [OPEN]
    assert lake.update("2024-01-08", "--through", "2024-01-09") == [third, OPEN]
    assert lake.update("2024-01-02") == [second, third, OPEN]
    assert lake.update("2024-01-02", "--through", "2024-01-02") == [OPEN]


def test_since_removes_a_partition_that_was_emptied(lake, ziptail):
    ziptail.commit("UPDATE t SET a = 9 WHERE id = 2")
    ziptail.once()
    assert len(lake.update("today")) == 5
    ziptail.commit("UPDATE t SET a = 1 WHERE id = 2")
    ziptail.once()
    assert lake.update("today") == [OPEN]
    assert len(lake.files()) == 4


def test_since_writes_everything_once_finished_days_read_differently(lake, ziptail):
    everything = ["02", "03", "04", OPEN]
    assert lake.update("yesterday") == everything

    ziptail.commit("UPDATE t SET a = 9 WHERE id = 2", at="2024-01-02 13:00")
    ziptail.once()
    assert lake.update("yesterday") == everything
    revision = json.loads((lake.folder / "_ziptail.json").read_text())["revision"]
    assert revision == ziptail.status()["tables"][0]["revision"]

    for change in ("RENAME COLUMN a TO b", "ADD c INT"):
        ziptail.commit(f"ALTER TABLE t {change}")
        ziptail.once()
        assert lake.update("yesterday") == everything

    lake.mapping["start_column"] = "valid_from"
    assert lake.update("yesterday") == everything
    lake.export("--part", "open", "--through", "2024-01-02")
    assert lake.update("yesterday") == everything
    assert lake.update("yesterday") == [OPEN]


def test_a_partition_is_replaced_whole_and_other_files_stay(lake):
    lake.export()
    stray, notes = lake.folder / "dt=2024-01-02" / "part-00001.jsonl", lake.folder / "_notes"
    for path in (stray, notes):
        path.write_text("{}\n")
    lake.export()
    assert not stray.exists() and notes.exists()


def test_each_days_changes_add_a_partition(lake):
    for day in ("2024-01-03", "2024-01-02"):
        lake.export("--part", "changes", "--day", day, "--partition-column", "ds")
    assert lake.rows() == {
        f"2024-01-0{a}": f'{{"id":1,"a":{a},"change_type":"update"}}\n' for a in (2, 3)}
    assert (lake.folder / "ds=2024-01-02").is_dir()
    for name in ("_create_table.sql", "_create_table.hql"):
        statements = (lake.folder / name).read_text()
        assert "`dim_t_zip_changes`" in statements and "PARTITIONED BY (`ds`" in statements


@pytest.mark.parametrize("server", ["8.4"], indirect=True)
def test_hives_json_serde_is_given_no_embedded_json(lake, ziptail):
    lake.export()
    assert "JsonSerDe" in (lake.folder / "_create_table.hql").read_text()
    ziptail.sql("""ALTER TABLE t ADD doc JSON; UPDATE t SET doc = '{"id": 99}'""")
    ziptail.once()
    lake.export()
    assert '"doc":{"id"' in lake.rows()[OPEN]
    statements = (lake.folder / "_create_table.hql").read_text()
    assert "VIEW `dim_t_zip`" in statements and "JsonSerDe" not in statements


def test_a_folder_that_holds_other_rows_is_refused(lake, ziptail):
    lake.export()
    rows = lake.rows()

    def assert_refused(cause, *words):
        assert cause in lake.export(*words, status=78).stderr
        assert lake.rows() == rows and (lake.folder / "_SUCCESS").exists()

    assert_refused("partitioned by dt", "--partition-column", "day")
    assert_refused("holds the versions", "--part", "changes", "--day", "2024-01-02")
    shutil.rmtree(ziptail.store)
    ziptail.once()
    assert_refused("another store")
    (lake.folder / "_ziptail.json").write_text("{")
    assert_refused("damaged")
    (lake.folder / "_ziptail.json").unlink()
    assert_refused("did not write")


def test_a_restored_store_does_not_drop_the_days_that_it_lacks(private_server, make_ziptail):
    lake = Lake(make_ziptail(private_server("5.7")))
    ziptail = lake.ziptail
    ziptail.run("backup", "backup")
    for day in (5, 6):
        ziptail.commit(f"UPDATE t SET a = {day} WHERE id = 1", at=f"2024-01-0{day} 12:00")
    ziptail.once()
    lake.export()
    rows = lake.rows()

    def restore():
        shutil.rmtree(ziptail.store)
        ziptail.run("restore", "backup")

    restore()
    ziptail.once()
    lake.export()
    restore()
    path = lake.folder / "_ziptail.json"
    manifest = path.read_text()
    path.write_text(json.dumps({**json.loads(manifest), "complete_through": "2999-01-01"}))
    assert "catch up" in lake.export(status=78).stderr
    path.write_text(manifest)
    ziptail.server.purge_binlogs()
    ziptail.once("--resync")
    assert "has a gap" in lake.export(status=78).stderr
    assert lake.rows() == rows
