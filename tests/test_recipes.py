"""Runs each section of docs/recipes.md as it is printed, on the userinfo case.

    sh        runs in bash, which stops at the first failure
    crontab   each line's command runs in sh
    python    each bash_command of the DAG runs in bash
    sql       runs in the target database
    yaml      its `tables` join the configuration, or replace those with the same target
    text      the output of the block before, word for word

`ziptail` is the binary with the test's configuration, and /srv and /etc/ziptail are temporary
folders. A section
starts from the replayed case, unless SCENES has a function that sets another scene for it.
"""

import ast
import shlex
import subprocess

import pytest
import yaml

from harness import manual, process
from harness.product import BINARY, CASES

RECIPES = manual.sections("recipes")
MAPPING, = RECIPES.pop("Recipes")


def replayed(ziptail):
    ziptail.once()
    ziptail.server.run_script(CASES / "userinfo" / "after.sql")
    ziptail.once()


def not_loaded_yet(ziptail):
    ziptail.server.sql("CREATE DATABASE warehouse")


# By heading. Each gets the case before its first load.
SCENES = {"Move from a hand-made zipper table": not_loaded_yet}


def run_shell(ziptail, script, shell=("bash", "-eo", "pipefail")):
    ziptail.write_config()
    config = shlex.quote(str(ziptail.config_path))
    default = "" if " -c " in script else f"-c {config}"
    wrapper = f'ziptail() {{ {shlex.quote(str(BINARY))} {default} "$@"; }}\n'
    script = script.replace("/srv/", "srv/").replace("/etc/ziptail/", "")
    child = process.spawn([*shell, "-c", wrapper + script],
                          cwd=ziptail.folder, env={**ziptail.environment, "LC_ALL": "C"},
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    out, err = child.communicate(timeout=process.TIMEOUT)
    assert child.returncode == 0, f"{script}\n{err.decode()}"
    return out.decode()


def run_crontab(ziptail, text):
    assert "%" not in text, "cron takes % for a newline"
    return "".join(run_shell(ziptail, line.split(maxsplit=5)[5], ["sh"])
                   for line in text.splitlines())


def run_dag(ziptail, text):
    commands = [ast.literal_eval(node.value) for node in ast.walk(ast.parse(text))
                if isinstance(node, ast.keyword) and node.arg == "bash_command"]
    assert commands
    return "".join(run_shell(ziptail, command) for command in commands)


def run_sql(ziptail, text):
    lines = []
    with ziptail.target.connection.cursor() as cursor:
        cursor.execute(text)
        while True:
            if cursor.description:
                lines += [[column[0] for column in cursor.description], *cursor.fetchall()]
            if not cursor.nextset():
                break
    return "".join(" ".join("NULL" if value is None else str(value) for value in line) + "\n"
                   for line in lines)


def add_mappings(ziptail, text):
    mappings = ziptail.config["tables"] + yaml.safe_load(text)["tables"]
    ziptail.config["tables"] = list({mapping["target"]: mapping for mapping in mappings}.values())
    return ""


RUNNERS = {"sh": run_shell, "crontab": run_crontab, "python": run_dag, "sql": run_sql,
           "yaml": add_mappings}


def words(text):
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("heading", RECIPES)
@pytest.mark.quick
def test_recipe(prepare, heading):
    ziptail = prepare("userinfo")
    assert ziptail.config["tables"] == yaml.safe_load(MAPPING.text)["tables"]
    ziptail.target_database = ziptail.config["target"]["database"] = "warehouse"
    SCENES.get(heading, replayed)(ziptail)
    assert "text" in [block.language for block in RECIPES[heading]], "it shows no result"
    output = None
    for language, text in RECIPES[heading]:
        if language == "text":
            assert words(output) == words(text)
        else:
            output = RUNNERS[language](ziptail, text)
