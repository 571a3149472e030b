"""Which instant and which day a change is given."""

from datetime import datetime, timedelta

import pytest

from harness.product import today
from harness.story import OPEN, STANDARD, Story

WHOLE_SECONDS = ["5.7", "mariadb"]


def now(story):
    """By the source's clock, as exactly as its log tells time."""
    return story.sql(f"SELECT SYSDATE({6 * story.ziptail.server.logs_commit_time})")[0][0]


def times(story, key):
    story.publish()
    return [datetime.fromisoformat(each["time"]) for each in story.ziptail.history(str(key))[1:]]


@pytest.mark.parametrize("server", ["8.4", *WHOLE_SECONDS], indirect=True)
@pytest.mark.quick
def test_a_transaction_is_dated_at_its_commit(story):
    story.load()
    story.sql("BEGIN; UPDATE t SET a = 0; DO SLEEP(1)")
    before = now(story)
    story.sql("COMMIT")
    after = now(story)
    assert before <= times(story, 1)[0] <= after


def test_a_slow_statement_is_dated_at_its_end(story):
    story.load()
    before = now(story)
    story.sql("UPDATE t SET a = SLEEP(0.3) WHERE id = 1")
    after = now(story)
    assert before + timedelta(seconds=0.3) <= times(story, 1)[0] <= after


@pytest.mark.parametrize("server", WHOLE_SECONDS, indirect=True)
def test_where_only_its_start_is_logged_a_statement_over_midnight_lands_on_the_earlier_day(story):
    story.load()
    revision = story.ziptail.state("dim_t_zip")["revision"]
    story.ziptail.commit("UPDATE t SET a = SLEEP(1) WHERE id = 1", at="2024-01-02 23:59:59")
    story.assert_history("id a b", (1, 10, "x", 1, 2), (1, 0, "x", 2, OPEN), (2, 20, "y", 1, OPEN))
    assert story.ziptail.state("dim_t_zip")["revision"] > revision


def test_a_sessions_false_clock_does_not_date_its_commit(story):
    story.load()
    before = now(story)
    story.sql("SET TIMESTAMP = 1000000000; UPDATE t SET a = 0; SET TIMESTAMP = DEFAULT")
    assert before <= times(story, 1)[0] <= now(story)


@pytest.mark.parametrize("server", WHOLE_SECONDS, indirect=True)
def test_where_it_does_a_chain_still_never_runs_backwards(story):
    story.load()
    story.day(3, "UPDATE t SET a = 11 WHERE id = 1")
    story.sql("SET TIMESTAMP = 1000000000; UPDATE t SET a = 0; SET TIMESTAMP = DEFAULT")
    story.assert_history("id a b", (1, 10, "x", 1, 3), (1, 0, "x", 3, OPEN), (2, 0, "y", 1, OPEN))
    assert times(story, 1) == [datetime(2024, 1, 3, 12)] * 2


def test_a_replica_of_a_server_that_logs_no_commit_time(shared_server, private_server,
                                                        make_ziptail):
    primary, replica = shared_server("5.7"), private_server("8.4")
    replica.replicate(primary)
    writer = make_ziptail(primary)
    writer.sql(STANDARD)
    replica.catch_up(primary)
    story = Story(make_ziptail(replica, writer.database), follows=False)
    story.load("DO 0")
    writer.commit("DELETE FROM t WHERE id = 1", at="2024-01-02 10:00")
    replica.catch_up(primary)
    assert times(story, 1) == [datetime(2024, 1, 2, 10)]


def test_a_given_commit_time_holds_for_one_transaction(story):
    story.load()
    first_day = today()
    story.day(2, "UPDATE t SET a = 1; UPDATE t SET a = 2")
    dated, undated = times(story, 1)
    assert dated == datetime(2024, 1, 2, 12)
    assert first_day <= undated.date().isoformat() <= today()


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
@pytest.mark.parametrize("zone, day, first, last", [
    ("Europe/Berlin", "2018-03-25", "2018-03-24T23:00:00", "2018-03-25T21:59:59"),
    ("Europe/Berlin", "2018-10-28", "2018-10-27T22:00:00", "2018-10-28T22:59:59"),
    ("America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00", "2018-11-05T01:59:59"),
    ("America/Sao_Paulo", "2018-02-17", "2018-02-17T02:00:00", "2018-02-18T02:59:59")],
    ids=["23 hours", "25 hours", "no midnight", "the last hour twice"])
def test_commits_at_the_ends_of_a_day_on_which_the_clocks_change(ziptail, zone, day, first, last):
    """`first` and `last` are its first and last second in UTC."""
    assert ziptail.source.value("SELECT CONVERT_TZ(NOW(), 'UTC', %s)", zone) is None
    ziptail.config["time_zone"] = zone
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t", layout="single", first_load={"day": "2018-01-01"})
    ziptail.once()
    second = timedelta(seconds=1)
    first, last = (datetime.fromisoformat(f"{each}+00:00") for each in (first, last))
    for key, instant in enumerate([first - second, first, last, last + second]):
        ziptail.commit(f"INSERT INTO t VALUES ({key})", at=instant)
    ziptail.once()
    assert ziptail.rows("dim_t_zip", f"id, DATEDIFF(start_date, '{day}')") == [
        ("0", "-1"), ("1", "0"), ("2", "0"), ("3", "1")]
    assert ziptail.run("as-of", day, "--format", "tsv").stdout.split() == ["0", "1", "2"]
