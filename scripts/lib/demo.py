"""The story that scripts/demo tells: three days in a shop's user table, as ziptail keeps them."""

import argparse
import shlex
import signal
import subprocess
import textwrap
from contextlib import closing, suppress
from datetime import date, timedelta

from harness.compare import Table, assert_same_table
from harness.product import BINARY, Ziptail, today
from harness.server import WITHOUT_MYSQL, Server
from harness.undoing import transactions, undo_script

OPEN_TABLE = "dim_mall_user_zip"

SHOP = """
CREATE DATABASE mall CHARACTER SET utf8mb4;
CREATE TABLE mall.mall_user (
  uid INT PRIMARY KEY,
  nick_name VARCHAR(32) NOT NULL,
  city VARCHAR(32) NOT NULL,
  level ENUM('basic', 'silver', 'gold') NOT NULL DEFAULT 'basic',
  is_del TINYINT NOT NULL DEFAULT 0
);
INSERT INTO mall.mall_user (uid, nick_name, city) VALUES
  (1001, 'panda', 'Chengdu'), (1002, 'crane', 'Harbin'), (1003, 'tiger', 'Xiamen');
"""

# For each day, what it shows and its commits.
DAYS = [
    ("A sign-up, and a user moves. The old row expires and a new one opens.", [
        ("09:15", "INSERT INTO mall_user (uid, nick_name, city) VALUES (1004, 'otter', 'Suzhou')"),
        ("14:02", "UPDATE mall_user SET city = 'Shanghai' WHERE uid = 1003")]),
    ("Two updates in one day give one row. A soft delete closes its row.", [
        ("10:30", "UPDATE mall_user SET level = 'silver' WHERE uid = 1003"),
        ("16:45", "UPDATE mall_user SET level = 'gold' WHERE uid = 1003"),
        ("21:10", "UPDATE mall_user SET is_del = 1 WHERE uid = 1001")]),
    ("A change undone the same day gives no row. A hard delete, unseen by a nightly merge, counts.",
     [("11:20", "UPDATE mall_user SET city = 'Wuxi' WHERE uid = 1004"),
      ("11:25", "UPDATE mall_user SET city = 'Suzhou' WHERE uid = 1004"),
      ("18:05", "DELETE FROM mall_user WHERE uid = 1002")]),
]


def heading(title: str, text: str) -> None:
    print(f"\n== {title}\n{text}\n", flush=True)


def client(server: Server) -> list[str]:
    return [str(server.program("mysql")), "--no-defaults", "-uroot", f"--socket={server.socket}"]


def show_query(ziptail: Ziptail, title: str, query: str) -> None:
    print(title, flush=True)
    subprocess.run([*client(ziptail.server), "--table", "-e", query], check=True)


def show_tables(ziptail: Ziptail) -> None:
    """Prints the open and the expired tables, once the daemon has caught up."""
    live = Table(ziptail.source, "mall", "mall_user", "is_del = 0")
    ziptail.eventually(lambda: assert_same_table(
        Table(ziptail.target, ziptail.target_database, OPEN_TABLE), live))
    for name in ziptail.target_tables():
        if name == OPEN_TABLE or (name.startswith(f"{OPEN_TABLE}_expire_") and ziptail.rows(name)):
            show_query(ziptail, f"warehouse.{name}", f"SELECT * FROM warehouse.{name} ORDER BY uid")


def show_command(ziptail: Ziptail, *words: str) -> None:
    print(f"$ ziptail {shlex.join(words)}\n{ziptail.run(*words).stdout}", flush=True)


def play(ziptail: Ziptail) -> None:
    first_day = date.fromisoformat(today()) - timedelta(len(DAYS) + 1)
    ziptail.target_database = ziptail.config["target"]["database"] = "warehouse"
    ziptail.map("mall_user", soft_delete={"column": "is_del", "value": 1},
                first_load={"day": first_day})
    heading("The idea", textwrap.dedent(f"""\
        A zipper table has a row for each period in which a source row kept its values.
        ziptail builds it from MySQL's binlog. Here it follows a shop's users, mapped like this:

          tables:
            - source: mall.mall_user
              soft_delete: {{column: is_del, value: 1}}
              first_load: {{day: {first_day}}}

        The commits below are back-dated, so that three days pass in a few seconds."""))
    heading(f"{first_day}: the first load",
            "`ziptail run` starts and loads the table. Open rows end on 9999-12-31.")
    ziptail.start()
    show_tables(ziptail)

    for number, (lesson, commits) in enumerate(DAYS, 1):
        day = first_day + timedelta(number)
        heading(str(day), lesson)
        for time, statement in commits:
            print(f"{time}  {statement};")
            ziptail.commit(statement, at=f"{day} {time}")
        print()
        show_tables(ziptail)

    heading("The whole history", "One view joins the open table and the expired ones.")
    query = f"SELECT * FROM warehouse.{OPEN_TABLE}_all ORDER BY uid, start_date"
    show_query(ziptail, query + ";", query)

    heading("Looking back", "The store keeps every commit, also those that a day's row hides.")
    show_command(ziptail, "history", "1003")
    show_command(ziptail, "as-of", str(first_day + timedelta(1)))


def undo_a_mistake(ziptail: Ziptail) -> None:
    mistake = "UPDATE mall_user SET city = 'Lhasa'"
    heading("A bad write", f"Someone forgets the WHERE.\n\n{mistake};")
    day = today()
    ziptail.sql(mistake)
    search = ("--since", day, "--min-rows", "2")
    label = ziptail.wait_until(lambda: transactions(ziptail, *search))[0]["transaction"]
    show_command(ziptail, "transactions", *search)
    show_command(ziptail, "diff", "--transaction", label)
    print(f"$ ziptail diff --transaction {label} --format undo-sql | mysql", flush=True)
    subprocess.run([*client(ziptail.server), "--table"], input=undo_script(ziptail, label),
                   check=True)
    show_query(ziptail, "\nThe source is as it was.", "SELECT * FROM mall.mall_user")


def stay_up(ziptail: Ziptail) -> None:
    mysql = shlex.join([*client(ziptail.server), "--table"])
    heading("Your turn", textwrap.dedent(f"""\
        The server and ziptail keep running. In another terminal:

          alias demo-mysql={shlex.quote(mysql)}
          demo-mysql -e "UPDATE mall.mall_user SET city = 'Dali' WHERE uid = 1004"
          demo-mysql -e "SELECT * FROM warehouse.{OPEN_TABLE}_all ORDER BY uid, start_date"
          {shlex.join(map(str, [BINARY, "history", "1004", "-c", ziptail.config_path]))}
          {shlex.join(map(str, [BINARY, "status", "-c", ziptail.config_path]))}

        Changes reach the warehouse within a second or two. The daemon logs to {ziptail.log_path}.
        Ctrl-C stops both and removes their files."""))
    signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="stay up until Ctrl-C")
    keep = parser.parse_args().keep
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    kind, name = ("mariadb", "MariaDB") if WITHOUT_MYSQL else ("8.4", "MySQL 8.4")
    print(f"Starting a throwaway {name} on loopback.", flush=True)
    if WITHOUT_MYSQL:
        print("MySQL itself is not tested: it needs micromamba, mamba or conda on PATH.")
    with suppress(KeyboardInterrupt), Server(kind) as server:
        server.sql(SHOP)
        with closing(Ziptail(server, server.folder / "ziptail", "mall")) as ziptail:
            play(ziptail)
            undo_a_mistake(ziptail)
            if keep:
                stay_up(ziptail)
            ziptail.stop()
            print("Run `scripts/demo --keep` to try changes of your own.")


if __name__ == "__main__":
    main()
