"""Finding and undoing an UPDATE of every row, and then a DELETE of them all."""

from pathlib import Path

import workloads
from harness.product import Ziptail
from harness.server import Server
from harness.undoing import transactions
from measure import Report, timed

# MySQL 5.7's default, which is the least of any server.
MAX_ALLOWED_PACKET = 4 << 20


def longest_statement(script: Path) -> int:
    longest = size = 0
    with script.open("rb") as lines:
        for line in lines:
            size += len(line)
            if line.endswith(b";\n"):
                longest, size = max(longest, size), 0
    return longest


def undo(report: Report, ziptail: Ziptail, statement: str) -> None:
    name = f"undo {'an' if statement[0] == 'U' else 'a'} {statement.split()[0]} of every row"
    before = ziptail.sql("CHECKSUM TABLE mall_user")
    ziptail.sql(statement)
    timed(ziptail.command("run", "--once"))
    search = ("--since", "yesterday", "--min-rows", str(report.rows))
    report.measure(f"{name}: transactions", lambda: timed(ziptail.command("transactions", *search)))
    label = transactions(ziptail, *search)[-1]["transaction"]
    script = ziptail.folder / "undo.sql"
    report.measure(f"{name}: the script", lambda: timed(
        ziptail.command("diff", "--transaction", label, "--format", "undo-sql"), stdout=script))
    server = ziptail.server
    cost = timed([server.program("mysql"), "--no-defaults", "--user=root",
                  f"--socket={server.socket}"], stdin=script)
    assert ziptail.sql("CHECKSUM TABLE mall_user") == before
    longest = longest_statement(script)
    assert longest < MAX_ALLOWED_PACKET
    report.notes.append(f"{name}: the script has {script.stat().st_size / 1e6:.0f} MB, its longest "
                        f"statement {longest / 1e3:.0f} kB, and ran in {cost.seconds:.1f} s")


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    workloads.insert(ziptail, 0, report.rows)
    timed(ziptail.command("run", "--once"))
    undo(report, ziptail, "UPDATE mall_user SET nick_name = 'oops'")
    undo(report, ziptail, "DELETE FROM mall_user")
