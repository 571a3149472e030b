"""Looks for a marker as an auditor would: with no help from ziptail.

    assert in_files(ziptail.store, MARKER)        # first show that the search finds it
    ...
    assert in_files(ziptail.store, MARKER) == in_target(ziptail, MARKER) == []

Give each marker an ending of its own: RocksDB and the change index store only the part of a key
that differs from the one before.
"""

import gzip
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Iterator

from harness.product import Ziptail
from harness.session import quote


def _decoded(path: Path, content: bytes) -> bytes:
    """What RocksDB's own tools make of a file: all its records, hidden ones too, in hex."""
    if path.suffix == ".gz":
        return gzip.decompress(content)
    if path.suffix not in (".sst", ".log") or not content:
        return b""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"000001{path.suffix}"
        copy.write_bytes(content)
        if path.suffix == ".log":
            return subprocess.run(["ldb", "dump_wal", f"--walfile={copy}", "--print_value"],
                                  capture_output=True, check=True).stdout
        subprocess.run(["sst_dump", f"--file={copy}", "--command=raw"], capture_output=True)
        return (Path(folder) / "000001_dump.txt").read_bytes()


def _contents(folder: Path) -> Iterator[tuple[Path, bytes]]:
    """A daemon may compact meanwhile, so this lists the folder until it has nothing new."""
    seen: set[Path] = set()
    while new := {path for path in folder.rglob("*") if path.is_file()} - seen:
        seen |= new
        for path in sorted(new):
            with suppress(FileNotFoundError):
                yield path, path.read_bytes()


def in_files(folder: Path, *markers: str) -> list[str]:
    """The files under a store's or an export's folder that hold any marker, decompressed."""
    # The store's JSON has some bytes in hex, and the tools print all in hex again.
    stored = [form for marker in markers for form in (marker, marker.encode().hex())]
    forms = [form.encode() for text in stored for form in (text, text.encode().hex().upper())]
    found = []
    for path, content in list(_contents(folder)):
        content += _decoded(path, content)
        if any(form in content for form in forms):
            found.append(str(path.relative_to(folder)))
    return found


def in_target(ziptail: Ziptail, *markers: str) -> list[str]:
    """The tables of the target's database that hold any marker."""
    def holds(table: str) -> bool:
        rows = ziptail.target.sql(f"SELECT * FROM {quote(ziptail.target_database, table)}")
        return any(marker in repr(rows) for marker in markers)

    return [table for table in ziptail.target_tables() if holds(table)]
