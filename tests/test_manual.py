"""The manual as text. Other tests run its examples, and hold its tables against the program."""

import re

import pytest

from harness.product import ROOT


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.+)", prose(page), re.M)}


@pytest.mark.quick
def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, path, anchor) for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
             for path, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose(page))]
    broken = []
    for page, path, anchor in links:
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {path}#{anchor}")
    assert links and broken == []
