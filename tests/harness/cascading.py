"""Faults while foreign keys delete and change a table's rows."""

from datetime import timedelta
from typing import Any

from harness import bank
from harness.model import History
from harness.stage import Scene, Stage

PARENTS = {"owner": "CASCADE", "agent": "SET NULL"}  # what a delete does
USUAL_PARENTS = 10


class Cascader(bank.Teller):
    """Each account but the till refers to an owner and an agent, in columns named as their tables.

    Once `cascades` is set, each transaction deletes or renumbers one of those.
    """

    def _prepare(self) -> None:
        self.cascades = False

    def history(self, loaded_at: dict[bank.Teller, int], mapping: dict[str, Any]) -> History:
        return bank.replay(self.accounts_at(loaded_at[self]), self.commits_after(loaded_at[self]),
                           list(PARENTS))

    def _vary(self, account: bank.Account) -> bank.Account:
        return account.having(**{parent: self._random.randrange(USUAL_PARENTS) for parent in PARENTS
                                 if not account.more.get(parent) or self._random.random() < 0.3})

    def _more_cells(self, account: bank.Account) -> dict[str, Any]:
        return {parent: account.more.get(parent) for parent in PARENTS}

    def _plan_small(self) -> tuple[list[str], bank.Changes]:
        statements, changes = super()._plan_small()
        usual = ", ".join(f"({id})" for id in range(USUAL_PARENTS))
        statements[:0] = [f"INSERT IGNORE {parent} VALUES {usual}" for parent in PARENTS]
        if self.cascades:
            statements += self._plan_cascade(changes)
        return statements, changes

    def _plan_cascade(self, changes: bank.Changes) -> list[str]:
        """It reaches stored rows, and those that the transaction has just written."""
        parent = self._random.choice(list(PARENTS))
        accounts = [each for each in (self._accounts | changes).values()
                    if each and each.more.get(parent) is not None]
        old = self._random.choice(accounts).more[parent]
        children = [each for each in accounts if each.more[parent] == old]
        if self._random.random() < 0.5:
            new = self._take_id()
            changes.update({each.id: each.having(**{parent: new}) for each in children})
            return [f"UPDATE {parent} SET id = {new} WHERE id = {old}"]
        delete = f"DELETE FROM {parent} WHERE id = {old}"
        if PARENTS[parent] == "SET NULL":
            changes.update({each.id: each.having(**{parent: None}) for each in children})
            return [delete]
        heirs = [each._replace(id=self._take_id(), balance=0).without(parent) for each in children]
        changes.update({each.id: None for each in children})
        changes.update({each.id: each for each in heirs})
        return [delete, self._insert(heirs)]


class Cascades(Stage):
    def _set_up(self) -> tuple[list[Scene], list[Scene], list[Scene]]:
        ziptail, books = self._ziptail, self._books
        ziptail.sql(f"CREATE TABLE card {bank.DEFINITION}")
        for parent, on_delete in PARENTS.items():
            ziptail.sql(f"CREATE TABLE {parent} (id INT PRIMARY KEY);"
                        f"ALTER TABLE card ADD {parent} INT, ADD FOREIGN KEY ({parent}) "
                        f"REFERENCES {parent} (id) ON DELETE {on_delete} ON UPDATE CASCADE")
        books.map("card", "card", layout="single", grain="instant")
        books.map("card", "card_days")
        teller = books.hire(Cascader, "card", 60, 20, timedelta(minutes=5))
        self._book = books.open("card", ["card", "card_days_all"], [teller])
        self._start_from_rest(self._book)
        teller.cascades = True  # during a scan, one would leave a gap
        return [self._arrival, self._backlog], [self._arrival, self._backlog], []

    def _arrival(self, faults: list[str]) -> None:
        for fault in faults:
            with self._ambush("cascade", fault, self._book):
                pass

    def _backlog(self, faults: list[str]) -> None:
        """A daemon that has just started finds the children by what the last one has indexed."""
        for fault in faults:
            self._striker.shorten_pause()
            self._await_stream()
            self._striker.strike_soon("cascade", fault, 0.05, most_writes=3)
