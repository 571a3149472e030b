"""1,024 shards in one mapping. Each has a 1,024th of the rows, and their keys interleave."""

from pathlib import Path

import workloads
from harness.server import Server
from measure import Cost, Report, peak_megabytes, timed
from tables import TIMEOUT

SHARDS = 1024
CHANGED = 100
MOST_MEGABYTES = 256


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    each = report.rows // SHARDS
    workloads.insert(ziptail, 0, each)
    for number in range(SHARDS):
        ziptail.sql(f"CREATE TABLE shard_{number} LIKE mall_user;"
                    f"INSERT INTO shard_{number} SELECT * FROM mall_user;"
                    f"UPDATE shard_{number} SET uid = uid * {SHARDS} + {number} + {each + 1}"
                    " ORDER BY uid DESC")
    targets: dict[str, dict[str, str]] = {"by_key": {}, "by_shard": {"shard_column": "shard"}}
    ziptail.config["tables"] = [
        {"source": f"{ziptail.database}.shard_*", "merge": True, "target": target,
         "first_load": {"day": workloads.LOAD_DAY}, **settings}
        for target, settings in targets.items()]
    ziptail.publish_to(server)

    def wait_for(query: str, value: int) -> None:
        ziptail.wait_until(lambda: bool(ziptail.target.value(query) == value), query, TIMEOUT)

    ziptail.start(wait=False)
    try:
        wait_for("SELECT COUNT(exported_at) FROM ziptail_state", len(targets))
        for number in range(SHARDS):
            ziptail.sql(f"UPDATE shard_{number} SET remark = 'all' LIMIT 1")
        for target in targets:
            wait_for(f"SELECT SUM(remark = 'all') FROM {target}", SHARDS)
        peak = peak_megabytes(ziptail)
        ziptail.stop()
    finally:
        ziptail.close()
    assert peak < MOST_MEGABYTES, peak
    report.notes.append(f"the daemon with {SHARDS:,} shards of {each:,} rows, through their load, "
                        f"two merged exports and a change to each: a peak of {peak:.0f} MB")

    def export(target: str, changed: int) -> Cost:
        for number in range(changed):
            ziptail.sql(f"UPDATE shard_{number} SET remark = UUID()"
                        f" WHERE uid > {number * each * SHARDS // changed} LIMIT 1")
        del ziptail.config["target"]
        ziptail.once()
        ziptail.publish_to(server)
        cost = timed(ziptail.command("export", "--table", target))
        assert f" {changed} removed" in cost.log, cost.log
        ziptail.run("export")
        return cost

    for target in targets:
        for changed in (0, CHANGED):
            report.measure(f"export of {changed} changed keys, {SHARDS:,} shards, {target}",
                           lambda: export(target, changed))
        report.measure(f"export --format tsv, {SHARDS:,} shards, {target}", lambda: timed(
            ziptail.command("export", "--table", target, "--format", "tsv")))
        assert ziptail.target.value(f"SELECT COUNT(*) FROM {target}") == each * SHARDS
    ziptail.drop_databases()
