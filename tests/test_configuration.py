"""The configuration file, as the binary reads it. tests/unit/config_test.c has each key."""

import re

import pytest

from harness.product import ROOT
from harness.server import READER, WRITER

pytestmark = pytest.mark.any_server

MALL_USER = """CREATE TABLE mall_user (uid INT PRIMARY KEY, is_del TINYINT,
                                       create_time DATETIME, update_time DATETIME);
               INSERT INTO mall_user VALUES (1, 0, '2024-01-01', '2024-01-01')"""
MANUAL = (ROOT / "docs" / "configuration.md").read_text()
EXAMPLE, ANCHORS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


def localise(ziptail, text):
    """Points an example at the test's server and folder."""
    ziptail.sql(MALL_USER)
    (ziptail.folder / "password").write_text(WRITER.password + "\n")
    ziptail.environment.pop("CREDENTIALS_DIRECTORY", None)
    for old, new in [("  port: 3306\n", ""), ("/var/lib/ziptail", "store"),
                     ("user: ziptail", f"user: {WRITER.user}\n  port: {ziptail.server.port}"),
                     ("source: mall.", f"source: {ziptail.database}."),
                     ("warehouse", ziptail.target_database)]:
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize("text", [
    (ROOT / "conf" / "ziptail.yaml").read_text(), EXAMPLE, EXAMPLE.split("tables:")[0] + ANCHORS,
], ids=["shipped", "manual", "anchors"])
@pytest.mark.quick
def test_the_examples_work(ziptail, text):
    ziptail.config_text = localise(ziptail, text)
    ziptail.run("check")
    ziptail.once()
    ziptail.assert_mirrors("mall_user")


@pytest.mark.quick
def test_the_manual_names_every_key():
    keys = set(re.findall(r'\.name = "(\w+)"', (ROOT / "src" / "config" / "keys.c").read_text()))
    documented = {word for cell in re.findall(r"(?m)^\| (`.*?) \|", MANUAL)
                  for word in re.findall(r"\w+", cell)}
    assert "deleted_at" in keys and keys <= documented


def test_a_file_saved_on_windows_means_the_same(ziptail):
    text = ziptail.config_text = localise(ziptail, EXAMPLE)
    ziptail.once()
    revision = ziptail.state("dim_mall_user_zip")["revision"]
    text = re.sub(r"port: (\d+)", r'port: "\1"', text).replace("update_time", "UPDATE_TIME")
    ziptail.config_text = "\ufeff" + text.replace("Shanghai", "shanghai").replace("\n", "\r\n")
    (ziptail.folder / "password").write_bytes(f"\ufeff{WRITER.password}\r\n".encode())
    ziptail.once()
    assert ziptail.state("dim_mall_user_zip")["revision"] == revision
    assert ziptail.rows("dim_mall_user_zip_all", "uid, start_date") == [("1", "2024-01-01")]


def test_paths_start_at_the_files_folder(ziptail):
    text = localise(ziptail, EXAMPLE)
    folder = ziptail.folder / "other folder"
    folder.mkdir()
    (ziptail.folder / "password").rename(folder / "password")
    (folder / "z.yaml").write_text(text)
    ziptail.run_bare("run", "--once", "--config", "other folder/z.yaml")
    assert (folder / "store").is_dir() and not ziptail.store.exists()


def test_all_mistakes_are_shown_at_once_and_nothing_is_written(ziptail):
    ziptail.config_text = (EXAMPLE.replace("ignore", "ingore").replace("Shanghai", "Shangai")
                           .replace("password_file: password", f"password: *{READER.password}"))
    assert "ziptail.yaml:4: * starts an alias" in ziptail.once(status=78).stderr

    ziptail.config_text = ziptail.config_text.replace("*", "")
    lines = ziptail.once(status=78).stderr.splitlines()
    assert len(lines) == 2 and "ziptail.yaml:10: time_zone" in lines[1]
    assert lines[0].endswith(re.search(r"```text\n(.*)\n", MANUAL)[1])
    assert not ziptail.store.exists()


def test_a_missing_file_is_named(ziptail):
    message = ziptail.run_bare("check", "-c", "absent.yaml", status=78).stdout
    assert "absent.yaml" in message and "--config" in message


def test_status_needs_no_password(ziptail):
    ziptail.config_text = localise(ziptail, EXAMPLE)
    ziptail.once()
    (ziptail.folder / "password").unlink()
    assert ziptail.status()["running"] is False
    assert "password_file" in ziptail.once(status=78).stderr
