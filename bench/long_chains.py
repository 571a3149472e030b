"""One key with very many operations, beside a new key."""

import itertools
from pathlib import Path
from typing import Any

import workloads
from harness.product import Word, Ziptail
from harness.server import Server
from measure import Cost, Report, timed

# For each million rows of the other benchmarks.
OPERATIONS = 600_000
SETTINGS: dict[str, dict[str, Any]] = {
    "in one day": {},
    "in ignored columns": {"grain": "instant", "ignore": ["remark", "update_time"]}}


def store_only(ziptail: Ziptail) -> None:
    target = ziptail.config.pop("target")
    ziptail.run("run", "--once", timeout=3600)
    ziptail.config["target"] = target


def measure_exports(report: Report, ziptail: Ziptail, how: str) -> None:
    serials = itertools.count(2)
    files: list[Word] = ["--format", "jsonl", "--partitioned", "--since", "yesterday",
                         "--output", ziptail.folder / how]

    def after(statement: str, *arguments: Word) -> Cost:
        ziptail.sql(statement, next(serials))
        store_only(ziptail)
        cost = timed(ziptail.command("export", *arguments))
        assert "rebuil" not in cost.log and "every partition" not in cost.log
        return cost

    change = "UPDATE mall_user SET remark = %s WHERE uid = 1"
    new_key = "INSERT INTO mall_user (uid, login_name) VALUES (NULL, %s)"
    ziptail.run("export", timeout=3600)
    report.measure(f"export of one more change to a busy key, {how}",
                   lambda: after(change), lambda: after(new_key))
    ziptail.run("export", *files, timeout=3600)
    report.measure(f"export --since of one more change to a busy key, {how}",
                   lambda: after(change, *files))
    ziptail.run("verify", timeout=3600)


def run(report: Report, server: Server, folder: Path) -> None:
    count = OPERATIONS * report.rows // 1_000_000
    ziptail = workloads.new_shop(server, folder)
    workloads.insert(ziptail, 0, 1)
    ziptail.publish_to(server)
    ziptail.once()
    ziptail.sql(f"CALL single_rows({count}, 1)")
    store_only(ziptail)

    def history() -> Cost:
        printed = folder / "history"
        cost = timed(ziptail.command("history", "1", "--format", "jsonl"), stdout=printed)
        with printed.open() as lines:
            assert sum(1 for _ in lines) == count + 1
        return cost

    report.measure("history of a busy key", history)
    for how, settings in SETTINGS.items():
        ziptail.config["tables"][0].update(settings)
        measure_exports(report, ziptail, how)
    ziptail.drop_databases()
