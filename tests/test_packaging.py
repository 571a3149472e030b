"""What is installed beside the binary. scripts/check-packages tests the installing itself."""

import re
import shutil
import subprocess

import pytest
import yaml

from harness.product import BINARY, ROOT
from harness.server import READER, Account

pytestmark = pytest.mark.any_server

COMMANDS = ["init", "check", "run", "status", "export", "as-of", "history", "rollback", "verify",
            "backup", "restore", "import", "erase", "prune", "forget", "transactions", "diff"]


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def man_page(name):
    return output("env", "LC_ALL=C.UTF-8", "MANWIDTH=200", "man", "--warnings", "-l",
                  BINARY.parent / "man" / name)


def test_the_man_page_has_every_command_and_its_help():
    page = " ".join(man_page("ziptail.1").split())
    for command in COMMANDS:
        assert " ".join(output(BINARY, command, "--help").split()) in page


def test_the_man_page_has_every_key():
    page = man_page("ziptail.yaml.5")
    keys = re.findall(r'\.name = "(\w+)"', (ROOT / "src" / "config" / "keys.c").read_text())
    assert len(keys) > 30 and [key for key in keys if key not in page] == []
    assert "|" not in page


@pytest.mark.parametrize("line, expected", [
    ("", COMMANDS), ("-c run r", ["restore", "rollback", "run"]),
    ("run --", ["--config", "--help", "--once", "--resync"]),
    ("-c x export --part", ["--part", "--partial", "--partition-column", "--partitioned"]),
    ("restore --", ["--config", "--erasures", "--help"]), ("export --part = ex", ["expired"]),
    ("import --on-overlap =", ["refuse", "trim"]),
    ("as-of --format t", ["table", "tsv"]), ("run -c ", []), ("backup ", [])])
def test_bash_completion(line, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _ziptail "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
    """
    offered = output("bash", "-c", script, ROOT / "conf/completion/ziptail", BINARY,
                     *line.split(" "))
    assert sorted(offered.split()) == sorted(expected)


def test_the_package_has_the_programs_version():
    version = output(BINARY, "--version").split()[1]
    assert (ROOT / "debian" / "changelog").read_text().startswith(f"ziptail ({version})")


def test_compose_publishes_on_loopback_and_mounts_files_that_exist():
    for service in yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        assert all((ROOT / volume.split(":")[0]).is_file()
                   for volume in service["volumes"] if volume.startswith("."))


@pytest.mark.parametrize("example", ["ziptail.yaml", "docker/ziptail.yaml"])
@pytest.mark.quick
def test_the_examples_run_with_the_manuals_grants(prepare, server, example):
    ziptail = prepare("mall_user")
    grants = (ROOT / "conf" / "docker" / "grants.sql").read_text()
    assert all(grant in (ROOT / "docs" / "install.md").read_text() for grant in grants.splitlines())
    server.create_account(Account("example", READER.password, "USAGE"))
    server.sql(grants.replace("TO ziptail", "TO example"))
    ziptail.environment["ZIPTAIL_PASSWORD"] = READER.password
    (ziptail.folder / "password").write_text(READER.password)
    ziptail.config = yaml.safe_load((ROOT / "conf" / example).read_text())
    ziptail.config["source"].update(host="127.0.0.1", port=server.port, user="example")
    ziptail.config["store"]["path"] = str(ziptail.store)
    ziptail.target_database = "warehouse"
    ziptail.run("check")
    ziptail.once()
    assert ziptail.rows("dim_mall_user_zip", "uid") == [("1001",), ("1003",), ("1004",)]


def test_ci_fails_where_it_could_not_test_mysql(tmp_path):
    for tool in ("bash", "dirname", "nproc"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run([ROOT / ".ci" / "run"], capture_output=True, text=True,
                          env={"PATH": str(tmp_path), "HOME": str(tmp_path)})
    assert done.returncode == 1 and "CI must test MySQL" in done.stderr
