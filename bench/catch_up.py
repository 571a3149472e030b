"""From the source into the store."""

import shutil
from pathlib import Path
from typing import Callable

import workloads
from harness.product import BINARY, Ziptail
from harness.server import Server
from measure import Cost, Report, timed
from text_files import measure_tsv


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def backlog(report: Report, ziptail: Ziptail, name: str, play: Callable[[], object]) -> int:
    """Measures catching up with what `play` writes, and returns that log's size."""
    server = ziptail.server
    server.sql("FLUSH BINARY LOGS")
    ziptail.once()
    first_file, _ = server.binlog_position()
    before = shutil.copytree(ziptail.store, ziptail.folder / "before")
    play()
    files = server.sql("SHOW BINARY LOGS")
    log_bytes = sum(int(size) for file, size, *_ in files if file >= first_file)

    def catch_up() -> Cost:
        shutil.rmtree(ziptail.store)
        shutil.copytree(before, ziptail.store)
        cost = timed(ziptail.command("run", "--once"))
        assert "rescan" not in cost.log
        workloads.assert_stored(ziptail)
        return cost

    def fetch() -> float:
        fetched = ziptail.folder / "fetched"
        cost = timed([BINARY.parent / "bench" / "fetch", ziptail.config_path, first_file],
                     stdout=fetched)
        assert int(fetched.read_text()) >= 0.99 * log_bytes
        return cost.seconds

    figure = report.measure(name, catch_up, lambda: timed(workloads.client(
        server, "mysqlbinlog", "-vv", "--read-from-remote-server", "--to-last-log", first_file)))
    if report.has_baselines:
        fetching = sorted(fetch() for _ in range(report.runs))[report.runs // 2]
        report.notes.append(f"{name}: {fetching / figure.ours.seconds:.0%} of the speed of a loop "
                            f"that only fetches the events ({fetching:.2f} s)")
    shutil.rmtree(before)
    return log_bytes


def run(report: Report, server: Server, folder: Path) -> None:
    ziptail = workloads.new_shop(server, folder)
    rows = report.rows

    def bulk() -> None:
        workloads.insert(ziptail, 0, rows)
        workloads.update(ziptail, rows, 0, rows)

    def mostly_unmapped() -> None:
        workloads.insert(ziptail, 0, rows * 99 // 100, "unmapped")
        workloads.insert(ziptail, rows, rows // 100)

    log_bytes = backlog(report, ziptail, "catch-up, backlog A", bulk)
    assert len(ziptail.run("history", "1", "--format", "tsv").stdout.splitlines()) == 2
    stored = size_of(ziptail.store)
    report.notes.append(f"store after backlog A of {rows:,} rows: {stored / 1e6:.0f} MB, "
                        f"{stored / log_bytes:.2f} of the binlog's {log_bytes / 1e6:.0f} MB")
    measure_tsv(report, ziptail, "the open rows as TSV, after backlog A", folder / "open.tsv",
                "--part", "open")
    backlog(report, ziptail, "catch-up, backlog B",
            lambda: ziptail.sql(f"CALL single_rows({rows // 5}, {rows})"))
    if report.has_baselines:
        backlog(report, ziptail, "catch-up, 99% unmapped", mostly_unmapped)
    ziptail.drop_databases()
