"""`verify` finds what the log did not show, and nothing else."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from harness.sample import (LOADED, NOW, OPEN, assert_open_rows_equal_source, create_t, fill_t,
                            load_t, map_table, on, operations, versions)

ROWS = 600


def change_unlogged(ziptail, statements):
    ziptail.sql(f"SET sql_log_bin = 0; {statements}; SET sql_log_bin = 1")


def write_until(ziptail, stop):
    """Leaves the first ten ids alone, and returns how many transactions it ran."""
    choose = random.Random(4)
    count = 0
    with ziptail.server.session(ziptail.database) as session:
        while not stop.wait(0.002):
            count += 1
            key, other = (choose.randrange(11, ROWS + 100) for _ in range(2))
            change = choose.choice([f"REPLACE INTO t VALUES ({key}, {count}, 'new')",
                                    f"UPDATE IGNORE t SET id = {other} WHERE id = {key}",
                                    f"UPDATE t SET a = a + 1 WHERE id BETWEEN {key} AND {key + 9}",
                                    f"DELETE FROM t WHERE id = {key}"])
            if count % 5:
                session.sql(change)
            else:
                session.sql(f"XA START 'v'; {change}; REPLACE INTO t (id, a) VALUES (0, {count});"
                            "XA END 'v'; XA PREPARE 'v'")
                stop.wait(0.01)
                session.sql(f"XA {choose.choice(['COMMIT', 'ROLLBACK'])} 'v'")
    return count


@pytest.mark.parametrize("server", ["8.4", "5.7-nogtid", "mariadb"], indirect=True)
def test_under_live_writes_it_names_the_one_key_that_differs(ziptail):
    create_t(ziptail)
    fill_t(ziptail, ROWS)
    map_table(ziptail)
    ziptail.once()
    ziptail.config["source"]["scan_rows_per_second"] = 3 * ROWS
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_until, ziptail, stop)
        try:
            ziptail.run("verify")
            ziptail.start()
            ziptail.run("verify")
            change_unlogged(ziptail, "UPDATE t SET b = 'ONE' WHERE id = 1")
            named = [line for line in ziptail.run("verify", status=1).stdout.splitlines()
                     if ": key " in line]
            assert named == [f"{ziptail.database}.t: key id=1 has other values in the source"]
            ziptail.run("verify", "--repair")
            ziptail.run("verify")
        finally:
            stop.set()
        assert writing.result() > 20
    ziptail.eventually(lambda: assert_open_rows_equal_source(ziptail))
    ziptail.stop()


@pytest.mark.sanitize
@pytest.mark.parametrize("beside_daemon", [False, True])
def test_repair_mends_what_was_not_logged(ziptail, beside_daemon):
    load_t(ziptail)
    if beside_daemon:
        ziptail.start()
    change_unlogged(ziptail, "DELETE FROM t WHERE id = 1; UPDATE t SET a = 5;"
                             "INSERT INTO t VALUES (3, 3, '')")
    printed = ziptail.run("verify", status=1).stdout
    for finding in ("1 is live in the store alone", "2 has other values in the source",
                    "3 is live in the source alone"):
        assert f"key id={finding}" in printed
    assert versions(ziptail) == LOADED

    ziptail.run("verify", "--repair")
    assert versions(ziptail) == [(1, 1, 1, NOW), (2, 2, 1, NOW), (2, 5, NOW, OPEN),
                                 (3, 3, NOW, OPEN)]
    assert operations(ziptail, 2) == ["insert by load", "update by repair"]
    assert ziptail.state("dim_t_zip")["revision"] == 1
    ziptail.run("verify")
    assert ziptail.status()["running"] is beside_daemon


def test_repair_mends_a_target_that_someone_has_edited(ziptail):
    load_t(ziptail)
    ziptail.commit("UPDATE t SET a = 5 WHERE id = 1", at=on(2))
    ziptail.once()
    published = versions(ziptail)
    ziptail.target.sql("UPDATE dim_t_zip SET a = 9 WHERE a = 1; DELETE FROM dim_t_zip WHERE id = 2")
    printed = ziptail.run("verify", status=1).stdout
    assert "source and store agree" in printed and "store and target differ in 2 keys" in printed
    ziptail.run("verify", "--repair")
    assert versions(ziptail) == published


def test_what_the_store_has_yet_to_read_is_no_difference(ziptail):
    load_t(ziptail)
    ziptail.sql("DELETE FROM t")
    ziptail.run("verify")
    ziptail.sql("ALTER TABLE t ADD c INT")
    result = ziptail.run("verify", status=1)
    assert "run --once" in result.stderr and "differ" not in result.stdout
    ziptail.once()
    ziptail.run("verify")
