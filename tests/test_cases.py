"""The worked examples of tests/cases, row for row."""

from datetime import datetime

import pytest

from harness.model import History, Model
from harness.product import CASES
from harness.session import quote

SERVERS = [pytest.param("8.4", marks=pytest.mark.sanitize), "8.4-nogtid", "8.0", "9.6"]


def expected_text(case, name):
    return (CASES / case / "expected" / f"{name}.tsv").read_text()


def expected_rows(case, name):
    return [tuple(line.split("\t")) for line in expected_text(case, name).splitlines()]


def rows_in_order(ziptail, table):
    """Both cases have their key first."""
    order = "1, start_date" if not table.startswith("ods_") else "1"
    return ziptail.target.text(f"SELECT * FROM {quote(table)} ORDER BY {order}")


@pytest.mark.parametrize("server", SERVERS, indirect=True)
@pytest.mark.parametrize("rebuilt", [False, True], ids=["incremental", "rebuilt"])
def test_mall_user(replay, rebuilt):
    ziptail = replay("mall_user")
    if rebuilt:
        ziptail.run("export", "--full")
    names = [path.stem for path in (CASES / "mall_user" / "expected").iterdir()]
    for name in names:
        assert rows_in_order(ziptail, name) == expected_rows("mall_user", name), name
    assert ziptail.rows("dim_mall_user_zip_all") == sorted(
        row for name in names if name.startswith("dim_")
        for row in expected_rows("mall_user", name))
    others = set(ziptail.target_tables()) - {*names, "dim_mall_user_zip_all"}
    assert [name for name in others if ziptail.rows(name)] == ["ziptail_state"]


@pytest.mark.parametrize("server", SERVERS, indirect=True)
def test_userinfo(replay):
    ziptail = replay("userinfo")
    assert rows_in_order(ziptail, "userhis") == expected_rows("userinfo", "userhis")
    assert ziptail.target_tables() == ["userhis", "ziptail_state"]


@pytest.mark.sanitize
def test_userinfo_as_it_stood(replay):
    ziptail = replay("userinfo")
    assert (ziptail.run("as-of", "2020-06-22", "--format", "tsv").stdout
            == expected_text("userinfo", "as-of-2020-06-22"))
    for day in ("2020-06-21", "2020-06-22"):
        assert (ziptail.run("export", "--format", "tsv", "--through", day).stdout
                == expected_text("userinfo", f"through-{day}"))
        ziptail.run("rollback", "--to", day)
        assert rows_in_order(ziptail, "userhis") == expected_rows("userinfo", f"through-{day}")
        assert str(ziptail.state("userhis")["pinned_to"]) == day
    ziptail.run("rollback", "--undo")
    assert rows_in_order(ziptail, "userhis") == expected_rows("userinfo", "userhis")
    assert ziptail.state("userhis")["pinned_to"] is None


def test_the_model_agrees_with_the_published_example(prepare, server):
    """The property test is only as good as its model."""
    case = "mall_user"
    ziptail = prepare(case)
    everything = "SELECT * FROM mall_user"
    history = History(ziptail.source.columns("mall", case), ["uid"], ziptail.sql(everything))
    server.run_script(CASES / case / "after.sql")
    history.snapshot(datetime(2022, 3, 6, 11, 24), ziptail.sql(everything))
    tables = Model(history, ziptail.config["tables"][0]).tables()
    del tables["dim_mall_user_zip_all"]
    assert {name: [tuple(map(str, row)) for row in rows] for name, rows in tables.items()} == {
        path.stem: expected_rows(case, path.stem) for path in (CASES / case / "expected").iterdir()}
