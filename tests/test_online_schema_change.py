"""Percona's pt-online-schema-change, for real, while another client writes."""

import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from harness import process
from harness.story import Story, date

ROWS = 4000
DEADLOCK, DUPLICATE_KEY = 1213, 1062


def write(ziptail, stop):
    """Works on the odd keys until it is told to stop, and returns the number of its commits."""
    chance = random.Random(1)
    commits = 0
    with ziptail.server.session(ziptail.database) as session:
        while not stop.wait(0.002):
            key, other = (chance.randrange(1, ROWS + 200, 2) for _ in range(2))
            try:
                session.sql(chance.choice([
                    f"UPDATE t SET a = a + 1 WHERE id = {key}", f"DELETE FROM t WHERE id = {key}",
                    f"REPLACE INTO t (id, a) VALUES ({key}, {other})",
                    f"UPDATE t SET id = {other} WHERE id = {key}"]))
                commits += 1
            except pymysql.MySQLError as error:
                assert error.args[0] in (DEADLOCK, DUPLICATE_KEY)
    return commits


def alter_online(ziptail, change, *options, table="t"):
    server = ziptail.server
    tool = process.spawn(
        ["pt-online-schema-change", "--execute", "--alter", change, "--chunk-size=200",
         "--sleep=0.02", "--recursion-method=none", "--no-version-check", *options,
         f"S={server.socket},u=root,D={ziptail.database},t={table}"],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    printed, _ = tool.communicate(timeout=process.TIMEOUT)
    assert tool.returncode == 0, printed.decode()


@pytest.mark.parametrize("server, follows, change, opens", [
    ("8.4", True, "ADD c INT", False), ("8.4", True, "ADD c INT DEFAULT 3", True),
    ("8.4", False, "ADD c INT AFTER id, MODIFY a BIGINT", False),
    ("5.7", True, "ADD c INT", False), ("mariadb", True, "ADD c INT", False)], indirect=["server"])
def test_chains_go_on_through_the_swap(ziptail, follows, change, opens):
    story = Story(ziptail, follows)
    story.load("CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT); INSERT INTO t VALUES "
               + ", ".join(f"({key}, {key}, 'row {key}')" for key in range(ROWS)))
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write, ziptail, stop)
        try:
            alter_online(ziptail, change)
            story.publish()
        finally:
            stop.set()
    assert writer.result() > 20
    story.publish()
    ziptail.assert_mirrors("t")
    assert story.gaps() == []
    assert story.log().count("needs a rescan") == 1
    assert ziptail.target.sql(
        "SELECT COUNT(*), SUM(start_date = %s) FROM dim_t_zip_all WHERE id MOD 2 = 0",
        date(1)) == [(ROWS // 2 * (1 + opens), ROWS // 2)]
    if not opens:
        assert "rows, 0 differences" in story.log()
    ziptail.run("verify")


@pytest.mark.parametrize("server, method", [("8.4", "rebuild_constraints"), ("5.7", "drop_swap")],
                         indirect=["server"])
def test_cascades_go_on_from_a_parent_that_is_swapped(story, method):
    ziptail = story.ziptail
    story.load("CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3);"
               "CREATE TABLE t (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id)"
               " ON DELETE CASCADE); INSERT INTO t SELECT * FROM p")
    story.day(2, "DELETE FROM p WHERE id = 1")
    alter_online(ziptail, "ADD c INT DEFAULT 3 FIRST", f"--alter-foreign-keys-method={method}",
                 table="p")
    story.sql("DELETE FROM p WHERE id = 2")
    story.publish()
    ziptail.assert_mirrors("t")
    assert story.operations(1) == [("delete", "cascade")]
    if method == "rebuild_constraints":
        assert story.operations(2) == [("delete", "cascade")] and story.gaps() == []
