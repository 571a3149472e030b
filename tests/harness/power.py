"""Power cuts: tests/drivers/journal.c notes what ziptail writes, and this drops what is unsynced.

    disk = Disk(ziptail, folder, seed)     # all that `folder` holds by now is safe
    ziptail.run(...)
    disk.cut()                             # or, for the same run cut short at many points:
    for tree in disk.cuts(10):
        disk.put(tree)

Each file and each folder keeps what it had at its own last sync, and its later changes up to a
random one, whatever the others keep. So a file's sync does not save its name, and a move between
folders is two changes. The first write that is lost may be torn, and the rest may read as zeros.
"""

import os
import random
import shutil
import struct
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

from harness.product import BINARY, Ziptail

NEW, ENTRY, WRITE, RESIZE, SYNC = range(5)
LENGTH, HEAD = struct.Struct("q"), struct.Struct("4Q")

# By relative path, parents first. A folder is None.
Tree = dict[str, Optional[bytes]]


class Node:
    """A file or a folder."""

    def __init__(self, is_folder: bool):
        self.is_folder = is_folder
        self.changes: list[Change] = []
        self.synced = 0  # so many of them

    def entries(self, count: int) -> dict[str, "Node"]:
        entries = {}
        for change in self.changes[:count]:
            added, removed = os.fsdecode(change.data).split("/")
            if change.child:
                entries[added] = change.child
            entries.pop(removed, None)
        return entries

    def content(self, count: int) -> bytearray:
        content = bytearray()
        for change in self.changes[:count]:
            change.apply_to(content)
        return content


class Change(NamedTuple):
    kind: int
    number: int
    data: bytes
    child: Optional[Node] = None

    def apply_to(self, content: bytearray) -> None:
        content += bytes(max(self.number - len(content), 0))
        end = self.number + len(self.data) if self.kind == WRITE else len(content)
        content[self.number:end] = self.data


def read_tree(root: Path) -> Tree:
    return {str(path.relative_to(root)): None if path.is_dir() else path.read_bytes()
            for path in sorted(root.rglob("*")) if not path.is_socket()}


def under(tree: Tree, folder: str) -> Tree:
    return {path.removeprefix(f"{folder}/"): content for path, content in tree.items()
            if path.startswith(f"{folder}/")}


class Disk:
    """No process of `ziptail` may run during a call, and nothing else may write under `root`."""

    def __init__(self, ziptail: Ziptail, root: Path, seed: object):
        self.root = root.resolve()
        # For sabotage: the syncs of paths that match this do nothing.
        self.ignored_syncs = ""
        self._ziptail, self._random = ziptail, random.Random(str(seed))
        self._journal = ziptail.folder / "journal"
        library = BINARY.parent / "tests/drivers/journal.so"
        assert library.exists(), f"{library} is missing: `make check` builds it"
        self._variables = {"LD_PRELOAD": str(library), "JOURNAL": str(self._journal),
                           "JOURNAL_ROOT": str(self.root)}
        ziptail.environment.update(self._variables)
        self.root.mkdir(exist_ok=True)
        self.settle()

    def close(self) -> None:
        for name in self._variables:
            del self._ziptail.environment[name]
        self._journal.unlink()

    def settle(self) -> None:
        """All that is there now has reached the disk."""
        self._settled = [(path, (self.root / path).stat().st_ino, content)
                         for path, content in [(".", None), *read_tree(self.root).items()]]
        self._journal.write_bytes(LENGTH.pack(LENGTH.size))

    def put(self, tree: Tree) -> None:
        for path in self.root.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, content in tree.items():
            if content is None:
                (self.root / name).mkdir()
            else:
                (self.root / name).write_bytes(content)
        self.settle()

    def cut(self) -> None:
        *_, root = self._replay()
        self.put(self._survivors(root, self._random.choice([1, 0.5])))

    def cuts(self, count: Optional[int] = None, harshness: Optional[float] = 0.3) -> list[Tree]:
        """What cuts at so many points of the journal leave, or at all. Each is just before a sync,
        since that allows for all that could be left since the last one."""
        points = range(sum(1 for _ in self._replay()) - 1)
        chosen = points if count is None else self._random.sample(points, min(count, len(points)))
        return [self._survivors(root, harshness) for point, root in enumerate(self._replay())
                if point in chosen]

    def cuts_at_end(self, count: int) -> list[Tree]:
        """The first has lost all that it can."""
        *_, root = self._replay()
        noted, real = self._survivors(root, None), read_tree(self.root)
        # RocksDB writes its LOG through stdio, which the journal does not see.
        missed = {path for path, _ in noted.items() ^ real.items() if "/LOG" not in path}
        assert not missed, f"the journal has missed changes of {missed}"
        return [self._survivors(root, 0.3 if number else 1) for number in range(count)]

    def _replay(self) -> Iterator[Node]:
        """Yields the root before each sync, and at the end."""
        nodes: dict[int, Node] = {}  # by inode
        folders: dict[Path, Node] = {}
        for name, inode, content in self._settled:
            path, node = Path(name), Node(content is None)
            nodes[inode] = folders[path] = node
            if content:
                node.changes.append(Change(WRITE, 0, content))
            if path.name:
                entry = Change(ENTRY, inode, os.fsencode(f"{path.name}/"), node)
                folders[path.parent].changes.append(entry)
        for node in folders.values():
            node.synced = len(node.changes)
        with self._journal.open("rb") as journal:
            end, = LENGTH.unpack(journal.read(LENGTH.size))
            while journal.tell() < end:
                kind, inode, number, size = HEAD.unpack(journal.read(HEAD.size))
                data = journal.read(size)
                if kind == NEW:
                    nodes[inode] = Node(bool(number))
                elif kind == SYNC:
                    yield folders[Path()]
                    if not fnmatch(os.fsdecode(data), self.ignored_syncs):
                        nodes[inode].synced = len(nodes[inode].changes)
                else:
                    child = nodes.get(number) if kind == ENTRY else None  # none for a socket
                    nodes[inode].changes.append(Change(kind, number, data, child))
        yield folders[Path()]

    def _survivors(self, folder: Node, harshness: Optional[float]) -> Tree:
        """`harshness` is the chance that a node loses all that it can. None: nothing is lost."""
        def count_kept(node: Node) -> int:
            if harshness is None:
                return len(node.changes)
            if self._random.random() < harshness:
                return node.synced
            return self._random.choice([len(node.changes),
                                        self._random.randint(node.synced, len(node.changes))])

        tree: Tree = {}
        for name, node in folder.entries(count_kept(folder)).items():
            if node.is_folder:
                tree[name] = None
                tree.update({f"{name}/{path}": content
                             for path, content in self._survivors(node, harshness).items()})
                continue
            count = count_kept(node)
            content = node.content(count)
            if count < len(node.changes) and harshness != 1:
                lost = node.changes[count]
                lost._replace(data=lost.data[:self._random.randint(0, len(lost.data))]
                              ).apply_to(content)
                if self._random.random() < 0.3:
                    content = content.ljust(len(node.content(len(node.changes))), b"\0")
            tree[name] = bytes(content)
        return tree
