"""Has an installed ziptail follow tests/cases/mall_user on MySQL 8.4, and checks its tables.

usage: installed_case.py ROOT COMMAND...

The configuration goes to ROOT/etc/ziptail. COMMAND runs ziptail inside ROOT, as the user who owns
/var/lib/ziptail there.
"""

import subprocess
import sys
from pathlib import Path

import yaml

from harness.product import CASES
from harness.server import WRITER, Server

CASE = CASES / "mall_user"


def main(root: Path, command: list[str]) -> None:
    with Server("8.4") as server:
        source = server.address(WRITER)
        folder = root / "etc" / "ziptail"
        folder.mkdir(exist_ok=True)
        (folder / "password").write_text(source.pop("password"))
        (folder / "ziptail.yaml").write_text(yaml.safe_dump({
            "source": {**source, "password_file": "${CREDENTIALS_DIRECTORY}/password"},
            "target": {"database": "warehouse", "same_as_source": True},
            "store": {"path": "/var/lib/ziptail"},
            "time_zone": "Asia/Shanghai",
            "tables": [yaml.safe_load((CASE / "mapping.yaml").read_text())]}))
        for script in ("before.sql", "after.sql"):
            server.run_script(CASE / script)
            subprocess.run([*command, "check"], check=True)
            subprocess.run([*command, "run", "--once"], check=True)

        assert (root / "var/lib/ziptail").stat().st_uid != 0
        with server.session("warehouse") as warehouse:
            for path in sorted((CASE / "expected").iterdir()):
                rows = warehouse.text(f"SELECT * FROM {path.stem}")
                expected = [tuple(line.split("\t")) for line in path.read_text().splitlines()]
                assert sorted(rows) == sorted(expected), f"{path.stem} holds {rows}"
                print(f"{path.stem}: {len(rows)} rows, as expected")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
