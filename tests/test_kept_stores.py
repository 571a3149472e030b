"""A store and a backup that an earlier release wrote. harness/kept.py has their story."""

import json
import shutil
import subprocess
from datetime import date

import pytest

from conftest import new_server
from harness import kept
from harness.product import ROOT, retain_from
from harness.search import in_files, in_target
from harness.warehouse import DUCKDB

KEPT = ROOT / "tests/kept/format-1"
GAPS = json.loads((KEPT / "gaps.json").read_text())
OPEN = "9999-12-31"


@pytest.fixture
def server():
    """It has the same transactions as the kept stores' source, one of them still prepared."""
    with new_server() as successor:
        for _ in kept.tell(successor):
            pass
        yield successor


@pytest.fixture(params=["store", "backup"])
def ziptail(request, server, make_ziptail):
    ziptail = make_ziptail(server, kept.DATABASE)
    kept.configure(ziptail)
    copy = shutil.copytree(KEPT / request.param, ziptail.folder / request.param)
    assert (copy / "rocksdb/ZIPTAIL").read_text().startswith("format 1\n")
    if request.param == "backup":
        ziptail.run("restore", copy)
    return ziptail


def assert_prints_as_its_release_did(ziptail):
    for name, command in kept.PRINTED.items():
        assert ziptail.run(*command.split()).stdout_bytes == (KEPT / name).read_bytes(), name
    assert ziptail.status()["gaps"] == GAPS


@pytest.mark.quick
def test_it_opens_whole_and_goes_on(ziptail):
    assert_prints_as_its_release_did(ziptail)
    ziptail.once()
    assert_prints_as_its_release_did(ziptail)

    ziptail.commit(f"XA COMMIT {kept.XID}", at="2024-01-07 10:00")
    ziptail.commit("DELETE FROM person WHERE id = 2", at="2024-01-08 10:00")
    assert "rescan" not in ziptail.once().stderr
    ann = [("1", "Ann", "fax-4471", "1.50", "2024-01-01", "2024-01-02"),
           ("1", "Ann", "fax-5582", "2.25", "2024-01-02", "2024-01-04"),
           ("1", "Anne", None, "2.25", "2024-01-04", "2024-01-07"),
           ("1", "Anne", None, "99.00", "2024-01-07", OPEN)]
    columns = "id, name, fax, credit, start_date, end_date"
    assert ziptail.rows("people_all", columns)[:4] == ann
    assert ziptail.rows("orders_zip_all")[:3] == [("10", "1", "tea", "2024-01-01", OPEN),
                                                  ("11", "1", "cup", "2024-01-07", OPEN),
                                                  ("20", "2", "ink", "2024-01-01", "2024-01-08")]

    parquet = ziptail.folder / "people.parquet"
    ziptail.run("export", "--table", "people", "--format", "parquet", "--output", parquet)
    query = f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT {columns} FROM '{parquet}') ORDER BY ALL"
    read = json.loads(subprocess.run([*DUCKDB, "-json", "-c", query], capture_output=True,
                                     check=True).stdout)
    assert [tuple(row.values()) for row in read] == ziptail.rows("people_all", columns)

    for mapping in ziptail.config["tables"][:2]:
        mapping["retain"] = retain_from(date(2024, 1, 3))
    for command, markers in [("erase --table people 2", ["Bob-c04e22"]),
                             ("prune", ["Dee-5d81b6", "fax-4471"])]:
        for marker in markers:
            assert in_files(ziptail.store, marker) and in_target(ziptail, marker)
        ziptail.run(*command.split(), "--yes")
        assert in_files(ziptail.store, *markers) == in_target(ziptail, *markers) == []
    assert ziptail.rows("people_all", columns)[:3] == ann[1:]
    assert ziptail.status()["gaps"] == GAPS != []
    ziptail.run("verify")
