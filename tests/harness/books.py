"""Tables that tellers keep writing and auditors keep reading, and the reckoning of each."""

import itertools
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from typing import Any, Callable, NamedTuple, TypeVar

from harness import bank
from harness.model import History, Model
from harness.product import Ziptail

T = TypeVar("T", bound=bank.Teller)

MASK_KEY = b"a key for the notes, which are too large to publish"


class Book(NamedTuple):
    """A source table or pattern, with those who write it and those who read what is published."""
    name: str
    busy: bank.Teller  # one that never rests, and uses XA
    tellers: list[bank.Teller]
    auditors: list[bank.Auditor]

    def is_loaded(self) -> bool:
        return all(auditor.serials for auditor in self.auditors)

    def shows(self, teller: bank.Teller, serial: int) -> bool:
        return all(each.serials.get(teller.number, -1) >= serial for each in self.auditors)


def going_on(books: list[Book]) -> Callable[[], bool]:
    """Whether each has published a transaction that begins after this call."""
    goals = [(book, book.busy.serial + 2) for book in books]
    return lambda: all(book.shows(book.busy, serial) for book, serial in goals)


class Books:
    """Their threads and sessions end with `stack`."""

    def __init__(self, ziptail: Ziptail, seed: str, stack: ExitStack):
        self.all: list[Book] = []
        # Held during XA, which not every server keeps over a crash.
        self.source_is_steady = threading.Lock()
        self._ziptail, self._seed, self._stack = ziptail, seed, stack
        self._tellers_done, self._auditors_done = threading.Event(), threading.Event()
        self._serving: list[Future[None]] = []
        self._auditing: list[Future[None]] = []
        self._loaded_at: dict[bank.Teller, int] = {}
        self._teller_numbers = itertools.count(1)
        ziptail.set_mask_key(MASK_KEY)

    def map(self, table: str, target: str, **settings: Any) -> None:
        self._ziptail.config["tables"].append({
            "source": f"{self._ziptail.database}.{table}", "target": target,
            "end_column": "valid_to", "first_load": {"day": bank.LOAD_DAY}, **settings})

    def mappings_of(self, book: Book) -> list[dict[str, Any]]:
        return [mapping for mapping in self._ziptail.config["tables"]
                if mapping["source"].endswith(f".{book.name}")]

    def hire(self, kind: type[T], table: str, accounts: int, note_size: int, step: timedelta) -> T:
        return self._stack.enter_context(closing(kind(
            self._ziptail.server, self._ziptail.database, table, next(self._teller_numbers),
            self._seed, accounts, note_size, step)))

    def open(self, name: str, published: list[str], busy: list[bank.Teller]) -> Book:
        """The tellers go to work, and each of the target's tables or views gets an auditor."""
        ziptail = self._ziptail
        book = Book(name, busy[0], list(busy), [
            self._stack.enter_context(closing(
                bank.Auditor(ziptail.target_server, ziptail.target_database, table)))
            for table in published])
        self.all.append(book)

        pool = self._stack.enter_context(ThreadPoolExecutor(len(busy) + len(published)))
        self._stack.callback(self._auditors_done.set)
        self._stack.callback(self._tellers_done.set)
        self._auditing += [pool.submit(self._keep_auditing, each) for each in book.auditors]
        self._serving += [pool.submit(self._keep_serving, book, each) for each in busy]
        return book

    def check_threads(self) -> None:
        """Raises what a teller or an auditor has found."""
        for thread in self._serving + self._auditing:
            if thread.done():
                thread.result()

    def stop_serving(self) -> None:
        self._tellers_done.set()
        for thread in self._serving:
            thread.result()

    def show_all(self) -> bool:
        return all(book.shows(teller, teller.serial)
                   for book in self.all for teller in book.tellers)

    def note_load(self, book: Book) -> None:
        """Reads where the first load saw each teller, which a prune or a refile would hide."""
        self._loaded_at.update({each: self._read_till(book, each)[0][0] for each in book.tellers})

    def assert_published(self, book: Book) -> History:
        """For a book whose load is noted, and whose last commit shows. Returns its history."""
        for mapping in self.mappings_of(book):
            history = book.busy.history({each: self._loaded_at[each] for each in book.tellers},
                                        mapping)
            model = Model(history, mapping, MASK_KEY)
            if "retain" in mapping:
                model.retained_from = self._ziptail.retained_from(model.target)
            model.assert_published(self._ziptail)
        return history

    def reckon(self) -> Counter[str]:
        """Once the tellers and the daemon have stopped. Returns how much was checked."""
        ziptail = self._ziptail
        checked = Counter({"resumed loads": ziptail.log().count("resuming the load")})
        for book in self.all:
            for teller in book.tellers:
                teller.assert_journal_is_true()
                self._check_till(book, teller)
                checked["transactions"] += teller.serial
        ziptail.once()  # the last rebuild may be outstanding
        for book in self.all:
            history = self.assert_published(book)
            checked["changes of a row"] += sum(map(len, history.commits.values()))
        assert ziptail.status()["gaps"] == []
        ziptail.run("verify")
        self._auditors_done.set()
        for thread in self._auditing:
            thread.result()
        checked["reads of the target"] = sum(each.audits for book in self.all
                                             for each in book.auditors)
        return checked

    def _keep_serving(self, book: Book, teller: bank.Teller) -> None:
        while not self._tellers_done.wait(0.03):
            with teller.desk:
                # One that was prepared before the first load would bring a rescan of its own.
                if teller is book.busy and teller.serial % 4 == 0 and self.all[0].is_loaded():
                    with self.source_is_steady:
                        teller.reconnect()
                        teller.serve_in_two_phases(self._tellers_done)
                teller.serve()

    def _keep_auditing(self, auditor: bank.Auditor) -> None:
        while not self._auditors_done.wait(0.04):
            auditor.audit()

    def _check_till(self, book: Book, teller: bank.Teller) -> None:
        """Its chain has each commit once.

        Zipper rows would not show a commit that was stored twice: the copy takes the time of the
        key's last operation, and of equal times only the last counts.
        """
        (first, _), *stored = self._read_till(book, teller)
        made = [(serial, teller.time_of(serial)) for serial in range(first + 1, teller.serial + 1)]
        assert stored == made, (
            f"the history of teller {teller.number} in {book.name} is not what it committed: "
            f"{len(stored)} operations for {len(made)} commits; the first wrong one is "
            f"{next((have for have, want in zip(stored, made) if have != want), 'at the end')}")
        self._loaded_at.setdefault(teller, first)

    def _read_till(self, book: Book, teller: bank.Teller) -> list[tuple[int, datetime]]:
        """The serial and time of each operation in its chain, but for an added column's default."""
        target = self.mappings_of(book)[0]["target"]
        return [(each["changed"].get("serial", {}).get("new"),
                 datetime.fromisoformat(each["time"]))
                for each in self._ziptail.history("--table", target, str(teller.till))
                if "serial" in each["changed"] or not each["changed"]]
