"""Checks that the folders of src/ include each other only as docs/architecture.md says.

That page has a table with rows like "| `store/` | its job | `a/`, `b/` |". Every folder needs a
row, and may use the folders in its last cell as well as base/ and model/. Uses must point one way.
"""

import graphlib
import re
import sys
from pathlib import Path
from typing import Iterator

PAGE = Path("docs/architecture.md")
SOURCES = Path("src")
ALWAYS_ALLOWED = {"base", "model"}
FOLDER = re.compile(r"`(\w+)/`")
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"/]+)/')


def declared_uses(page: str) -> dict[str, set[str]]:
    allowed = {}
    for line in page.splitlines():
        cells = line.strip().strip("|").split("|")
        if line.startswith("|") and len(cells) >= 3:
            for folder in FOLDER.findall(cells[0]):
                allowed[folder] = set(FOLDER.findall(cells[-1])) | ALWAYS_ALLOWED
    return allowed


def problems(allowed: dict[str, set[str]]) -> Iterator[str]:
    uses: dict[str, set[str]] = {}
    for path in sorted(SOURCES.glob("*/**/*.[ch]")):
        folder = path.parts[1]
        used = uses.setdefault(folder, set())
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = INCLUDE.match(line)
            if include and include[1] != folder:
                used.add(include[1])
                if folder in allowed and include[1] not in allowed[folder]:
                    yield f"{path}:{number}: {PAGE} does not let {folder}/ use {include[1]}/"
    for folder in sorted(uses.keys() - allowed.keys()):
        yield f"{PAGE}: {SOURCES / folder}/ has no row"
    for folder in sorted(allowed):
        if not (SOURCES / folder).is_dir():
            yield f"{PAGE}: there is no {SOURCES / folder}/"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield f"{SOURCES}: uses go in a circle: {' <- '.join(error.args[1])}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(declared_uses(PAGE.read_text()))) or 0)
