"""The story that scripts/demo tells, on the binary under test."""

import os
import re
import signal
import subprocess
import sys

import pytest

from harness.process import TIMEOUT, spawn, wait_until
from harness.product import ROOT


@pytest.mark.quick
def test_the_demo_takes_the_commands_that_it_suggests_and_cleans_up(tmp_path):
    output = tmp_path / "output"
    with output.open("wb") as file:
        demo = spawn([sys.executable, ROOT / "scripts" / "lib" / "demo.py", "--keep"], stdout=file,
                     stderr=file, env={**os.environ, "PYTHONPATH": str(ROOT / "tests")})
    try:
        wait_until(lambda: "Ctrl-C" in output.read_text() or demo.poll() is not None, "the demo")
        story, _, invitation = output.read_text().partition("== Your turn")
        assert len(set(re.findall(r"^warehouse\.dim_mall_user_zip\w*$", story, re.M))) == 4, story
        assert "silver" in story.partition("$ ziptail history")[2]
        assert "Shanghai" in story.partition("$ ziptail as-of")[2]
        assert "Lhasa" in story.partition("$ ziptail diff")[2]
        mended = story.partition("The source is as it was")[2]
        assert "Shanghai" in mended and "Lhasa" not in mended
        commands = "\n".join(["shopt -s expand_aliases", *re.findall("^  (.+)", invitation, re.M)])
        wait_until(lambda: re.search(r"\| Dali ", subprocess.run(
            ["bash", "-ec", commands], check=True, capture_output=True, text=True).stdout),
            "the suggested update to be published")
    finally:
        demo.send_signal(signal.SIGINT)
    assert demo.wait(TIMEOUT) == 0
    folder = re.search(r"--socket=(\S+)/socket", invitation)[1]
    assert not os.path.exists(folder)
    assert subprocess.run(["pgrep", "-f", folder]).returncode == 1
