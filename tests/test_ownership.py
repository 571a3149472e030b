"""Root leaves no store that the service's user cannot open."""

import os
import shutil

import pytest

from harness.sample import create_t, load_t, map_table, operations

pytestmark = [pytest.mark.any_server,
              pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")]
SERVICE = (4242, 4343)


def tree(folder):
    return [folder, *folder.rglob("*")]


def owners(folder):
    return {(path.stat().st_uid, path.stat().st_gid) for path in tree(folder)}


def give(folder):
    folder.mkdir(exist_ok=True)
    for path in tree(folder):
        os.chown(path, *SERVICE)


@pytest.mark.parametrize("given, path", [("home", "home"), ("home", "home/deep/store"),
                                         ("backup", "home/store")])
def test_restore_hands_the_store_over(ziptail, given, path):
    load_t(ziptail)
    ziptail.run("backup", "backup")
    give(ziptail.folder / given)
    ziptail.config["store"]["path"] = path
    assert "warning" not in ziptail.run("restore", "backup").stderr
    assert owners(ziptail.folder / "home") == {SERVICE}

    assert len(operations(ziptail, 1)) == 1
    for reading in (["status"], ["export", "--full", "--force"], ["verify"], ["backup", "again"]):
        ziptail.run(*reading)
    assert "belongs to user 4242" in ziptail.once(status=78).stderr
    assert owners(ziptail.folder / "home") == {SERVICE}
    assert owners(ziptail.folder) == {SERVICE, (0, 0)} and ziptail.folder.stat().st_uid == 0


def test_restore_says_when_the_store_stays_roots(ziptail):
    load_t(ziptail)
    ziptail.run("backup", "backup")
    shutil.rmtree(ziptail.store)
    assert "belongs to root" in ziptail.run("restore", "backup").stderr
    ziptail.once()


@pytest.mark.parametrize("path", ["home", "home/store"])
def test_root_warns_of_a_new_store_in_another_users_folder(ziptail, path):
    create_t(ziptail)
    map_table(ziptail)
    home = ziptail.folder / "home"
    give(home)
    ziptail.config["store"]["path"] = path
    assert "belongs to user 4242" in ziptail.once().stderr
    assert "belongs to user" not in ziptail.once().stderr
