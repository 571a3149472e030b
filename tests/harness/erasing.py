"""Erasures under traffic, each with a kill of the command or the daemon, and the reckoning."""

import fcntl
import os
import random
import secrets
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

from harness import process
from harness.product import Word, Ziptail
from harness.search import in_files, in_target

PEOPLE = 10


def kill_command_at_write(ziptail: Ziptail, number: int, *arguments: Word) -> bool:
    """SIGKILL right after its `number`th change to the store. False if it ended before that."""
    child = process.spawn(ziptail.command("erase", *arguments), stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, env=ziptail.environment)
    folder = os.open(ziptail.store / "rocksdb", os.O_RDONLY)
    try:
        fcntl.fcntl(folder, fcntl.F_SETOWN, child.pid)
        fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY | fcntl.DN_DELETE | fcntl.DN_MULTISHOT)
        for left in reversed(range(number)):
            state = os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if state is None or state.si_code != os.CLD_STOPPED:
                return False
            if left:
                os.kill(child.pid, signal.SIGCONT)
        return True
    finally:
        os.close(folder)
        with suppress(ProcessLookupError):
            os.kill(child.pid, signal.SIGKILL)
        child.wait()


class Erasures:
    """`ziptail` is new. Each person has a marker for a key, and one for each note."""

    def __init__(self, ziptail: Ziptail, seed: str):
        self.faults: Counter[str] = Counter()
        self._ziptail, self._random = ziptail, random.Random(seed)
        self._notes: dict[str, list[str]] = {}  # what each key's history should show
        self._erased: list[str] = []
        ziptail.sql("CREATE TABLE person (email VARCHAR(40) PRIMARY KEY, note VARCHAR(40))")
        ziptail.map("person", first_load={"day": "2024-01-01"}, changes="person_changes")
        ziptail.map("person", target="every_note", layout="single", grain="instant",
                    first_load={"day": "2024-01-01"})
        ziptail.once()
        for _ in range(PEOPLE):
            self._write(self._marker())

    def play(self, count: int, with_daemon: bool) -> None:
        ziptail = self._ziptail
        ziptail.once()
        if with_daemon:
            ziptail.start()
        for _ in range(count):
            self._erase_some(with_daemon)
        if with_daemon:
            ziptail.stop()
        self._reckon()

    def _marker(self) -> str:
        return secrets.token_hex(12)

    def _write(self, key: str) -> None:
        self._notes.setdefault(key, []).append(self._marker())
        self._ziptail.sql("REPLACE INTO person VALUES (%s, %s)", key, self._notes[key][-1])

    def _erase_some(self, with_daemon: bool) -> None:
        ziptail = self._ziptail
        for key in [*self._random.sample(list(self._notes), 8), self._marker(), self._marker()]:
            self._write(key)
        gone, live = self._random.sample(list(self._notes), 2)
        self._write(live)
        ziptail.sql("DELETE FROM person WHERE email = %s", gone)
        # Only the end of a key is sure to be stored in one piece.
        markers = [gone[8:], *self._notes.pop(gone), *self._notes[live][:-1]]
        del self._notes[live][:-1]
        (ziptail.folder / "keys.csv").write_text(f"{gone}\n{live}\n")
        arguments: list[Word] = ["--keys-from", ziptail.folder / "keys.csv", "--yes"]
        if with_daemon:
            self._strike_beside_daemon(arguments)
        elif kill_command_at_write(ziptail, self._random.randint(1, 110), *arguments):
            self.faults["kill at write"] += 1
        ziptail.run("erase", *arguments)
        self._erased += markers
        assert in_files(ziptail.store, *markers) == in_target(ziptail, *markers) == []

    def _strike_beside_daemon(self, arguments: list[Word]) -> None:
        ziptail = self._ziptail
        record = ziptail.store / "erasures"
        before = record.stat().st_size if record.exists() else 0
        child = process.spawn(ziptail.command("erase", *arguments), stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, env=ziptail.environment)
        process.wait_until(lambda: record.exists() and record.stat().st_size > before,
                           "the erasure to be recorded", longest_pause=0.001)
        time.sleep(0.3 * self._random.random() ** 3)
        if self._random.random() < 0.7:
            ziptail.kill()
        child.kill()
        child.wait()
        self.faults["kill"] += 1
        if not ziptail.running:
            ziptail.start()

    def _reckon(self) -> None:
        ziptail = self._ziptail
        ziptail.once()
        assert in_files(ziptail.store, *self._erased) == in_target(ziptail, *self._erased) == []
        assert in_files(ziptail.store, *(notes[0] for notes in self._notes.values()))
        for key, notes in self._notes.items():
            assert [each["changed"]["note"]["new"] for each in ziptail.history(key)] == notes
        ziptail.assert_mirrors("person")
        assert ziptail.status()["gaps"] == []
        ziptail.run("verify")
