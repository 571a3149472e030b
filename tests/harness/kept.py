"""The source behind tests/kept, and the script that has a release make its files:

    ZIPTAIL_BINARY=OLD/build/ziptail PYTHONPATH=tests python3 -m harness.kept tests/kept/format-N

Every transaction has a fixed GTID. So a new server that is told the same story is, to a kept store,
a replica that has taken over, and the store can go on there.
"""

import itertools
import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Iterator

from harness.product import Ziptail
from harness.server import Server

DATABASE, XID = "shop", "'parked'"
ORIGIN = "11111111-2222-3333-4444-555555555555"
# A file's name, and the command that prints it.
PRINTED = {
    "people.tsv": "export --table people --format tsv",
    "people-by-commit.jsonl": "export --table people_by_commit --format jsonl",
    "people-changes.csv": "export --table people --format csv --part changes --day 2024-01-02",
    "people-as-of.csv": "as-of 2024-01-02 --table people --format csv",
    "person-1.jsonl": "history --table people 1 --format jsonl",
    "orders.tsv": "export --table orders_zip --format tsv"}


def configure(ziptail: Ziptail) -> None:
    load = {"day": "2024-01-01"}
    ziptail.map("person", target="people", first_load=load)
    ziptail.map("person", target="people_by_commit", first_load=load, layout="single",
                grain="instant")
    ziptail.map("orders", target="orders_zip", first_load=load)


def tell(server: Server) -> Iterator[str]:
    """Pauses wherever ziptail has something to do, and says what."""
    numbers = itertools.count(1)
    with server.session() as session:
        def commit(statements: str, day: int) -> None:
            session.sql(f"SET gtid_next = '{ORIGIN}:{next(numbers)}'")
            session.commit(statements, at=f"2024-01-0{day} 10:00")

        commit(f"CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4", 1)
        session.sql(f"USE {DATABASE}")
        commit("CREATE TABLE person (id INT PRIMARY KEY, name VARCHAR(40), fax VARCHAR(20),"
               " credit DECIMAL(8, 2), born DATE)", 1)
        commit("CREATE TABLE orders (id INT PRIMARY KEY, person INT, item VARCHAR(20),"
               " FOREIGN KEY (person) REFERENCES person (id) ON DELETE CASCADE)", 1)
        commit("INSERT INTO person VALUES (1, 'Ann', 'fax-4471', 1.50, '1990-02-03'),"
               " (2, 'Bob-c04e22', NULL, 0, NULL), (3, '张三', 'fax-9035', -7, '2001-12-31'),"
               " (4, 'Dee-5d81b6', NULL, 4, NULL)", 1)
        commit("INSERT INTO orders VALUES (10, 1, 'tea'), (20, 2, 'ink'), (30, 3, 'pen')", 1)
        yield "load"
        commit("UPDATE person SET fax = 'fax-5582', credit = 2.25 WHERE id = 1", 2)
        commit("DELETE FROM person WHERE id = 4", 2)
        yield "follow"
        commit("ALTER TABLE person DROP fax", 3)
        yield "follow"
        commit("UPDATE person SET name = 'Anne' WHERE id = 1", 4)
        yield "follow"
        commit("UPDATE orders SET item = 'nib' WHERE id = 30", 5)
        yield "lose the log"
        commit(f"XA START {XID}; UPDATE person SET credit = 99 WHERE id = 1;"
               f"INSERT INTO orders VALUES (11, 1, 'cup'); XA END {XID}; XA PREPARE {XID}", 6)
    yield "follow"


def make(folder: Path, server: Server, ziptail: Ziptail) -> None:
    del ziptail.config["target"]
    configure(ziptail)
    for step in tell(server):
        if step == "lose the log":
            server.purge_binlogs()
        ziptail.once(*["--resync"] * (step == "lose the log"))
    ziptail.run("backup", ziptail.folder / "backup")
    for name in "store", "backup":
        # RocksDB needs no LOG, which may name paths.
        shutil.copytree(ziptail.folder / name, folder / name, ignore=shutil.ignore_patterns("LOG*"))
    for name, command in PRINTED.items():
        (folder / name).write_bytes(ziptail.run(*command.split()).stdout_bytes)
    (folder / "gaps.json").write_text(json.dumps(ziptail.status()["gaps"], indent=2) + "\n")


if __name__ == "__main__":
    with Server("8.4") as source, tempfile.TemporaryDirectory() as scratch:
        with closing(Ziptail(source, Path(scratch), DATABASE)) as release:
            make(Path(sys.argv[1]), source, release)
