"""The awkward values of cases/values.sql reach the target exactly, on every server."""

import re

import pytest

from harness.compare import Table, assert_same_table
from harness.product import CASES
from harness.server import KINDS
from harness.session import quote


class Values:
    """Creates the tables, and maps each to a target of its own name."""

    def __init__(self, ziptail, but=()):
        self.ziptail = ziptail
        ziptail.server.run_script(CASES / "values.sql", ziptail.database)
        ziptail.sql("SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'")
        self.tables = [name for name in ziptail.source.tables(ziptail.database) if name not in but]
        for name in self.tables:
            ziptail.map(name, target=quote(name), layout="single", first_load={"day": "2024-01-01"})

    def assert_published(self, versions, **options):
        """Each row has that many versions, which differ in `n` alone."""
        ziptail = self.ziptail
        ziptail.once()
        for name in self.tables:
            ziptail.assert_mirrors(name, name, "end_date = '9999-12-31'", **options)
            source = Table(ziptail.source, ziptail.database, name)
            others = [column for column in source.columns() if column != "n"]
            for n in range(versions - 1):
                assert_same_table(Table(ziptail.target, ziptail.target_database, name, f"n = {n}"),
                                  source, others, **options)
            count = f"SELECT COUNT(*) FROM {quote(name)}"
            assert ziptail.target.value(count) == versions * ziptail.source.value(count), name

    def stream_every_row(self):
        self.ziptail.commit(*(f"UPDATE {quote(name)} SET n = n + 1" for name in self.tables),
                            at="2024-01-02")

    def swap_in_copies(self):
        source = self.ziptail.source
        for name in self.tables:
            stored = ", ".join(quote(column) for column, in source.sql(
                "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE()"
                " AND table_name = %s AND COALESCE(generation_expression, '') = ''", name))
            table = quote(name)
            source.sql(f"CREATE TABLE copy LIKE {table};"
                       f"INSERT INTO copy ({stored}) SELECT {stored} FROM {table};"
                       f"RENAME TABLE {table} TO old, copy TO {table}; DROP TABLE old")


@pytest.mark.parametrize("server", [
    pytest.param(kind, marks=[pytest.mark.sanitize] if kind in ("8.4", "mariadb") else [])
    for kind in KINDS], indirect=True)
def test_by_load_by_stream_and_by_rescan(ziptail):
    values = Values(ziptail)
    values.assert_published(versions=1)
    values.stream_every_row()
    values.assert_published(versions=2)
    values.swap_in_copies()
    found = re.findall(r"rescanned \w+\.(.+): \d+ rows, (\d+) differences", ziptail.once().stderr)
    assert sorted(found) == [(name, "0") for name in values.tables]
    ziptail.run("verify")
    ziptail.run("export", "--full")
    values.assert_published(versions=2)


@pytest.mark.parametrize("server", ["8.0", "8.4", "9.6", "mariadb"], indirect=True)
def test_with_full_row_metadata(ziptail, server, set_global):
    set_global(server, binlog_row_metadata="FULL")
    values = Values(ziptail)
    ziptail.once()
    values.stream_every_row()
    values.assert_published(versions=2)
    ziptail.run("verify")


def test_with_minimal_row_metadata_on_mariadb(shared_server, make_ziptail, set_global):
    """MySQL's default is MINIMAL, but MariaDB's is none at all."""
    server = shared_server("mariadb")
    set_global(server, binlog_row_metadata="MINIMAL")
    values = Values(make_ziptail(server))
    values.ziptail.once()
    values.stream_every_row()
    values.assert_published(versions=2)


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_keys_scanned_in_chunks_of_one(ziptail):
    values = Values(ziptail)
    values.tables = [name for name in values.tables if name.startswith("k_")]
    ziptail.config["tables"] = [each for each in ziptail.config["tables"]
                                if each["target"] in map(quote, values.tables)]
    ziptail.config["source"]["scan_rows_per_second"] = 19
    values.assert_published(versions=1)


# What the target has no type for: VECTOR, UUID and INET6, and on MariaDB gb18030.
@pytest.mark.parametrize("server, target, but", [
    ("5.7", "8.4", []), ("8.4", "5.7", []), ("8.0", "9.6", []), ("9.6", "8.0", ["v_special"]),
    ("mariadb", "8.4", ["v_special"]), ("8.4", "mariadb", ["v_charset"])], indirect=["server"])
def test_from_one_kind_of_server_to_another(ziptail, server, shared_server, target, but):
    ziptail.publish_to(shared_server(target))
    values = Values(ziptail, but)
    # Documents that 5.7 prints or types in its own way, and a negative zero, which MariaDB lacks.
    if "5.7" in (server.kind, target):
        ziptail.sql("DELETE FROM v_json WHERE id IN (8, 10, 13)")
    if target == "mariadb":
        ziptail.sql("DELETE FROM v_number WHERE id = 6")
    ziptail.once()
    values.stream_every_row()
    values.assert_published(versions=2, json_types="mariadb" not in (server.kind, target))
    ziptail.run("verify")
