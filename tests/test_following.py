"""The running daemon: when commits are published, when days are complete, and revisions."""

import time
from datetime import date

import pytest

from harness.model import DAY
from harness.product import set_midnight_in, today
from harness.sample import OPEN, gaps, load_t, on, versions
from harness.server import WRITER


@pytest.fixture
def mapping(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1)")
    return ziptail.map("t")


def wait_for(ziptail, value):
    ziptail.wait_until(lambda: ziptail.rows("dim_t_zip", "a") == [(str(value),)], f"a = {value}")


@pytest.mark.sanitize
def test_a_commit_is_published_by_the_next_export(ziptail, mapping):
    """Counts exports, not seconds, so that a busy machine cannot fail it."""
    ziptail.start()
    wait_for(ziptail, 1)
    for value in (2, 3):
        ziptail.sql(f"UPDATE t SET a = {value}")
        exports = set()

        def published():
            (exported_at, shown), = ziptail.target.sql(
                "SELECT exported_at, a FROM ziptail_state, dim_t_zip")
            exports.add(exported_at)
            return shown == value

        ziptail.wait_until(published, "the commit", timeout=20)
        # The one before the commit, one that was under way, and the one that has it.
        assert len(exports) <= 3
    ziptail.stop()


def test_every_never_leaves_exports_to_the_command(ziptail, mapping):
    ziptail.config["export"]["every"] = "never"
    ziptail.start()
    ziptail.sql("UPDATE t SET a = 2")
    ziptail.wait_until(
        lambda: ziptail.run("export", "--format", "tsv", status=None).stdout.startswith("1\t2\t"))
    assert ziptail.target_tables() == []
    ziptail.run("export")
    ziptail.assert_mirrors("t")
    ziptail.stop()


@pytest.mark.parametrize("server", ["8.4", "5.7-nogtid", "mariadb"], indirect=True)
def test_exports_into_the_source_database_are_not_captured_again(ziptail, server, mapping):
    ziptail.config["source"] = server.address(WRITER)
    ziptail.target_database = ziptail.database
    ziptail.config["target"] = {"database": ziptail.database, "same_as_source": True}
    mapping.update(changes="ods_t", first_load={"day": "2024-01-01"})
    ziptail.start()
    wait_for(ziptail, 1)
    for value in (2, 3):
        ziptail.commit(f"UPDATE t SET a = {value}", at=f"2024-01-0{value}")
        wait_for(ziptail, value)
    ziptail.run("export", "--full")
    ziptail.stop()
    ziptail.once()
    assert {each["origin"] for each in ziptail.history("1")} == {"load", "binlog"}
    assert len(ziptail.rows("dim_t_zip_all")) == 3
    assert ziptail.status()["gaps"] == []


def test_the_source_is_never_written_to(ziptail, server, mapping, shared_server):
    ziptail.publish_to(shared_server("mariadb"))
    ziptail.config["source"] = server.address(WRITER)
    before = server.binlog_position()
    ziptail.once()
    ziptail.once()
    assert server.binlog_position() == before


@pytest.mark.sanitize
def test_status_and_a_second_run(ziptail, mapping):
    ziptail.start()
    wait_for(ziptail, 1)
    for words in (["run"], ["run", "--once"]):
        assert "in use" in ziptail.run(*words, status=1, timeout=30).stderr
    before = ziptail.status()
    ziptail.sql("UPDATE t SET a = 2")
    wait_for(ziptail, 2)
    during = ziptail.status()
    assert during["running"] is True and during["gaps"] == []
    assert during["position"] != before["position"]
    assert 0 <= during["lag_seconds"] < 60
    assert f"{ziptail.database}.t" in ziptail.run("status").stdout
    ziptail.stop()
    assert ziptail.status()["running"] is False


@pytest.mark.parametrize("server", ["8.4", "5.7-nogtid", "mariadb"], indirect=True)
def test_a_day_completes_on_an_idle_source(ziptail, mapping, shared_server):
    ziptail.publish_to(shared_server("8.0"))
    day, midnight = set_midnight_in(ziptail, 5)
    mapping.update(changes="ods_t", first_load={"day": day - DAY})
    ziptail.map("t", target="closed", interval="closed", first_load={"day": day - DAY})
    ziptail.start()
    for target in ("dim_t_zip", "closed"):
        ziptail.wait_until(lambda: ziptail.state(target).get("complete_through") == day)
        assert time.time() >= midnight
    assert ziptail.state("dim_t_zip")["expired_through"] == day
    assert ziptail.state("closed")["expired_through"] == day - DAY
    assert [each["complete_through"] for each in ziptail.status()["tables"]] == [str(day)] * 2
    ziptail.stop()


def test_a_complete_day_has_its_changes_table_even_if_empty(ziptail, mapping):
    day, midnight = set_midnight_in(ziptail, 6)
    mapping.update(changes="ods_t", first_load={"day": day - DAY})
    ziptail.once()
    assert time.time() < midnight, "too slow a machine for this test"
    assert ziptail.state("dim_t_zip")["complete_through"] == day - DAY
    ziptail.run("export", "--format", "csv", "--through", str(day), status=75)
    time.sleep(max(0, midnight + 1 - time.time()))
    # The clock alone proves nothing: the source may have committed more.
    ziptail.run("export")
    assert ziptail.state("dim_t_zip")["complete_through"] == day - DAY
    ziptail.once()
    assert ziptail.state("dim_t_zip")["complete_through"] == day
    assert ziptail.rows(f"ods_t_{day - DAY:%Y%m%d}") == [("1", "1", "insert")]
    assert ziptail.rows(f"ods_t_{day:%Y%m%d}") == []


@pytest.mark.sanitize
def test_only_a_change_to_a_complete_day_raises_the_revision(ziptail, mapping):
    ziptail.sql("CREATE TABLE other (id INT PRIMARY KEY)")
    ziptail.map("other")
    mapping["first_load"] = {"day": "2024-01-01"}
    yesterday = date.fromisoformat(today()) - DAY

    def revisions():
        ziptail.once()
        published = [ziptail.state(name)["revision"] for name in ("dim_t_zip", "dim_other_zip")]
        assert [each["revision"] for each in ziptail.status()["tables"]] == published
        return published

    first = revisions()
    assert ziptail.state("dim_t_zip")["complete_through"] >= yesterday
    ziptail.sql("INSERT INTO t VALUES (2, 1)")
    ziptail.run("export", "--full")
    assert revisions() == first

    ziptail.commit("UPDATE t SET a = 2 WHERE id = 1", at=f"{yesterday} 23:59:59")
    late = revisions()
    assert late[0] > first[0] and late[1] == first[1]
    assert ziptail.rows(f"dim_t_zip_expire_{yesterday:%Y%m%d}") == [
        ("1", "1", "2024-01-01", str(yesterday))]
    assert revisions() == late

    mapping["interval"] = "closed"
    reshaped = revisions()
    assert reshaped[0] > late[0] and reshaped[1] == late[1]


def test_ddl_that_comes_while_ziptail_catches_up_is_no_gap(ziptail, server):
    load_t(ziptail)
    with server.session(ziptail.database) as session:
        # Having reached what was the log's end, ziptail waits here to read the definition.
        session.sql("LOCK TABLES t WRITE")
        ziptail.start_once_until_locked()
        session.commit("ALTER TABLE t ADD c INT", at=on(2))
        session.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(3))
    ziptail.wait_for_exit()
    ziptail.once()
    assert versions(ziptail) == [(1, 1, 1, 3), (1, 5, 3, OPEN), (2, 2, 1, OPEN)]
    assert gaps(ziptail) == []


def test_a_commit_stamped_in_the_future_does_not_date_the_next_load(ziptail, mapping):
    ziptail.once()
    ziptail.sql("CREATE TABLE u LIKE t")
    ziptail.commit("INSERT INTO u VALUES (1, 1)", at="2037-01-01")
    ziptail.map("u")
    ziptail.once()
    assert ziptail.rows("dim_u_zip", "start_date") == [(today(),)]
