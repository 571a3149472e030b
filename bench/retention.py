"""A store under steady churn, with `retain` and without."""

from datetime import date, timedelta
from pathlib import Path

import workloads
from harness.product import Ziptail, retain_from
from harness.server import Server
from measure import Report, timed

DAYS, RETAINED_DAYS, DAYS_BETWEEN_SIZES = 40, 7, 10


def churn(ziptail: Ziptail, rows: int, number: int, day: date) -> None:
    """A day's work: a fiftieth of the keys make way for new ones, and a tenth change."""
    last = (number + 1) * (rows // 50)
    ziptail.commit(
        "INSERT INTO mall_user (uid, login_name, nick_name, remark)"
        f" SELECT uid + {rows}, login_name, nick_name, remark FROM mall_user WHERE uid <= {last}",
        f"DELETE FROM mall_user WHERE uid <= {last}", at=f"{day} 11:00")
    ziptail.commit(f"UPDATE mall_user SET remark = MD5(CONCAT(uid, ' ', {number}))"
                   f" WHERE uid % 10 = {number % 10}", at=f"{day} 12:00")


def megabytes(ziptail: Ziptail) -> str:
    return f"{ziptail.status()['store_bytes'] / 2**20:.1f}"


def run(report: Report, server: Server, folder: Path) -> None:
    pruned = workloads.new_shop(server, folder / "pruned")
    whole = Ziptail(server, folder / "whole", pruned.database)
    whole.config["tables"] = [dict(pruned.config["tables"][0])]
    del whole.config["target"]
    workloads.insert(pruned, 0, report.rows)
    for ziptail in (pruned, whole):
        timed(ziptail.command("run", "--once"))
    sizes, costs = [], []
    for number in range(DAYS):
        day = date.fromisoformat(workloads.LOAD_DAY) + timedelta(number + 1)
        churn(pruned, report.rows, number, day)
        for ziptail in (pruned, whole):
            timed(ziptail.command("run", "--once"))
        # These days are long past, so a shorter `retain` stands for the next midnight.
        pruned.config["tables"][0]["retain"] = retain_from(day - timedelta(RETAINED_DAYS))
        costs.append(timed(pruned.command("prune", "--yes")))
        if (number + 1) % DAYS_BETWEEN_SIZES == 0:
            sizes.append(f"{megabytes(pruned)} MB against {megabytes(whole)} on day {number + 1}")
    report.measure("prune --yes of one day", lambda: costs.pop() if len(costs) > 1 else costs[0])
    report.notes.append(f"store with {RETAINED_DAYS} days, against all: {'; '.join(sizes)}")
    workloads.assert_stored(pruned)
    pruned.drop_databases()
