"""Reads the examples in docs/, so that tests run what the manual prints."""

import re
from typing import NamedTuple

from harness.product import ROOT


class Block(NamedTuple):
    language: str
    text: str


def sections(page: str) -> dict[str, list[Block]]:
    """The fenced blocks under each heading of docs/PAGE.md, the title included."""
    found: dict[str, list[Block]] = {}
    blocks: list[Block] = []
    text = (ROOT / "docs" / f"{page}.md").read_text()
    for match in re.finditer(r"^```(\w*)\n(.*?)^```$|^#+ ([^\n]*)$", text, re.M | re.S):
        if match[3]:
            blocks = found.setdefault(match[3], [])
        else:
            blocks.append(Block(match[1], match[2]))
    return found
