"""The first load, while the source is written to.

ZIPTAIL_LOAD_ROWS=1000000 sets the size of the large load, and ZIPTAIL_SEEDS how many are killed.
"""

import os
import pty
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from threading import Event

import pytest

from harness.compare import assert_same_rows
from harness.model import DAY, History, Model, day_start
from harness.process import TIMEOUT, spawn, wait_until
from harness.product import today

pytestmark = pytest.mark.any_server

ROWS = int(os.environ.get("ZIPTAIL_LOAD_ROWS", 100_000))
SEEDS = int(os.environ.get("ZIPTAIL_SEEDS", 1))
LOAD_DAY = date(2024, 1, 1)
CLOCK_KEY = 0


def first_row(key):
    return (key, 0, f"user {key}")


class Writer:
    """Numbered transactions, a second apart. Each leaves its number in the row CLOCK_KEY.

    Rows start with even keys, so that there is room between them.
    """

    def __init__(self, ziptail, rows):
        self.ziptail = ziptail
        self.rows = rows
        self.random = random.Random(rows)
        self.touched = {}
        self.commits = []
        self.stop = Event()

    def original(self, key):
        return first_row(key) if key % 2 == 0 and key < 2 * self.rows else None

    def write(self):
        with self.ziptail.server.session(self.ziptail.database) as session:
            while not self.stop.wait(0.001):
                number = len(self.commits) + 1
                at = day_start(LOAD_DAY + DAY) + timedelta(seconds=number)
                statements, effects = self._transaction(number)
                session.commit(*statements, at=at)
                self.touched.update(effects)
                self.commits.append((at, effects))

    def _transaction(self, number):
        statements = [f"UPDATE t SET n = {number} WHERE id = {CLOCK_KEY}"]
        effects = {CLOCK_KEY: (CLOCK_KEY, number, first_row(CLOCK_KEY)[2])}
        keys = self.random.sample(range(1, 2 * self.rows + 100), 6)
        for key, other in zip(keys[::2], keys[1::2]):
            row = self.touched.get(key, self.original(key))
            if row is None:
                statements.append(f"INSERT INTO t VALUES ({key}, {number}, 'new')")
                effects[key] = (key, number, "new")
            elif self.touched.get(other, self.original(other)) is None:
                statements.append(f"UPDATE t SET id = {other} WHERE id = {key}")
                effects |= {key: None, other: (other, *row[1:])}
            elif other % 3:
                statements.append(f"UPDATE t SET n = {number} WHERE id = {key}")
                effects[key] = (key, number, row[2])
            else:
                statements.append(f"DELETE FROM t WHERE id = {key}")
                effects[key] = None
        return statements, effects

    def history_from(self, number):
        """Of the touched keys, for a load that stands just after that transaction."""
        loaded = {key: self.original(key) for key in self.touched}
        for _, effects in self.commits[:number]:
            loaded.update(effects)
        history = History(["id", "n", "name"], ["id"], filter(None, loaded.values()))
        for at, effects in self.commits[number:]:
            for key, row in effects.items():
                history.change(at, (key,), row)
        return history


def fill(ziptail, rows):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, name VARCHAR(32))")
    ziptail.sql("INSERT INTO t VALUES (%s, %s, %s)", *first_row(0))
    count = 1
    while count < rows:
        ziptail.sql(f"INSERT INTO t SELECT id + {2 * count}, 0, CONCAT('user ', id + {2 * count}) "
                    f"FROM t WHERE id < {2 * (rows - count)}")
        count *= 2


def run_on_a_terminal(ziptail, *words):
    ours, theirs = pty.openpty()
    child = spawn(ziptail.command(*words), stdout=theirs, stderr=theirs, env=ziptail.environment)
    os.close(theirs)
    shown = b""
    # Reading fails once the child has closed its end.
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    assert child.wait(TIMEOUT) == 0, shown.decode()
    return shown.decode()


def load_under_writes(ziptail, rows, seconds, first=lambda: None, **options):
    """Holds the result to the model, and returns what the load showed on a terminal."""
    ziptail.config["source"]["scan_rows_per_second"] = rows // seconds
    mapping = ziptail.map("t", layout="single", grain="instant", first_load={"day": LOAD_DAY},
                          **options)
    writer = Writer(ziptail, rows)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(writer.write)
        try:
            wait_until(lambda: writer.commits or writing.done(), "the writer to start")
            first()
            shown = run_on_a_terminal(ziptail, "run", "--once")
        finally:
            writer.stop.set()
        writing.result()
    ziptail.once()

    position = ziptail.target.value(
        f"SELECT n FROM dim_t_zip WHERE id = {CLOCK_KEY} ORDER BY start_utc LIMIT 1")
    assert 0 < position < len(writer.commits) - 20, "the load did not run beside the writer"
    untouched = History(["id", "n", "name"], ["id"], [first_row(0)])
    (*_, start, end), _ = Model(untouched, mapping).versions()[0]
    expected = [row for row, _ in Model(writer.history_from(position), mapping).versions()]
    expected += [(*first_row(key), start, end)
                 for key in range(0, 2 * rows, 2) if key not in writer.touched]
    unmasked = [name for name in ziptail.target.columns(ziptail.target_database, "dim_t_zip")
                if name not in mapping.get("mask", [])]
    assert_same_rows(ziptail.target.sql(f"SELECT {', '.join(unmasked)} FROM dim_t_zip"), expected)
    ziptail.assert_mirrors("t", where=f"end_utc = '{end}'", columns=untouched.columns)
    return shown


def test_a_large_load_stands_at_one_position_and_shows_its_progress(ziptail):
    fill(ziptail, ROWS)
    shown = load_under_writes(ziptail, ROWS, seconds=3)
    redrawn = {line for line in re.findall(r"\r([^\r\n]+)", shown) if ziptail.database in line}
    assert len(redrawn) >= 2, shown


@pytest.mark.parametrize("server", [pytest.param("8.4-nogtid", marks=pytest.mark.sanitize),
                                    "5.7", "5.7-nogtid", "mariadb"], indirect=True)
def test_a_load_of_rows_that_all_keep_changing(ziptail):
    fill(ziptail, 1000)
    load_under_writes(ziptail, 1000, seconds=1)


def is_writing_behind(ziptail):
    assert ziptail.running, "the daemon ended before it wrote behind the scan"
    with suppress(FileNotFoundError, ProcessLookupError):
        threads = Path(f"/proc/{ziptail.daemon.pid}/task").glob("*/comm")
        return any(thread.read_text() == "write-behind\n" for thread in threads)


@pytest.mark.parametrize("server", ["8.4"], indirect=True)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_load_is_killed_while_its_files_are_written_behind_the_scan(ziptail, seed):
    """That takes a full lot between two bookmarks, which are 2 s apart."""
    rows = 15_000
    fill(ziptail, rows)
    ziptail.sql("ALTER TABLE t ADD ballast VARCHAR(12000) INVISIBLE DEFAULT (REPEAT('x', 12000))")
    ziptail.set_mask_key(b"the ballast is too large to be published")
    jitter = random.Random(seed)

    def kill_three_times():
        for pause in 0, 0, 2.2:
            ziptail.start(wait=False)
            time.sleep(pause)
            wait_until(lambda: is_writing_behind(ziptail), "write-behind", longest_pause=0.001)
            time.sleep(jitter.uniform(0, 0.06))
            ziptail.kill()

    load_under_writes(ziptail, rows, 5, kill_three_times, mask=["ballast"])
    ziptail.run("verify")


def test_progress_stays_out_of_a_log_file(ziptail):
    fill(ziptail, 1000)
    ziptail.config["source"]["scan_rows_per_second"] = 1000
    ziptail.map("t")
    result = ziptail.once()
    assert result.stdout == ""
    assert not {"\r", "\x1b"} & set(result.stderr)


@pytest.mark.quick
def test_by_default_rows_start_today(ziptail):
    fill(ziptail, 1)
    ziptail.map("t")
    days = {today()}
    ziptail.once()
    (start, end), = ziptail.rows("dim_t_zip_all", "start_date, end_date")
    assert start in days | {today()} and end == "9999-12-31"


def test_an_empty_table(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    ziptail.map("t", first_load={"day": LOAD_DAY})
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all") == []
    ziptail.commit("INSERT INTO t VALUES (1)", at="2024-01-02")
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all") == [("1", "2024-01-02", "9999-12-31")]


@pytest.mark.parametrize("kind", ["DATETIME", "TIMESTAMP NULL", "DATE"])
def test_start_from_is_read_in_the_time_zone_and_never_after_the_load(ziptail, kind):
    ziptail.sql(f"SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, created {kind});"
                "INSERT INTO t VALUES (1, '2023-05-06 00:00:00'), (2, '2023-05-06 23:59:59'),"
                "(3, NULL), (4, '2030-01-01'), (5, '0000-00-00')")
    ziptail.map("t", first_load={"day": LOAD_DAY, "start_from": "created"})
    ziptail.once()
    assert ziptail.rows("dim_t_zip", "id, start_date") == [
        ("1", "2023-05-06"), ("2", "2023-05-06"),
        ("3", "2024-01-01"), ("4", "2024-01-01"), ("5", "2024-01-01")]
