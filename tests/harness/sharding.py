"""Faults while a pattern's shards are written together, and more of them come."""

from datetime import timedelta
from typing import Any

from harness import bank
from harness.model import History
from harness.stage import Scene, Stage


class Sharder(bank.Teller):
    """Its accounts begin in its table, where the till stays, and move between all the shards."""

    def _prepare(self) -> None:
        self._shards = [self.table]

    def add_shard(self) -> None:
        name = f"wallet_{len(self._shards)}"
        self.reconnect()
        self._session.commit(f"CREATE TABLE {name} {bank.DEFINITION}", at=self.time_of(self.serial))
        self._shards.append(name)

    def history(self, loaded_at: dict[bank.Teller, int], mapping: dict[str, Any]) -> History:
        def placed(account: bank.Account) -> bank.Account:
            return account.having(shard=f"{self._database}.{self._table_of(account)}")

        added = [mapping["shard_column"]] if "shard_column" in mapping else []
        commits = [(at, {id: each and placed(each) for id, each in changes.items()})
                   for at, changes in self.commits_after(loaded_at[self])]
        return bank.replay(map(placed, self.accounts_at(loaded_at[self])), commits, added,
                           [*added, "id"])

    def _vary(self, account: bank.Account) -> bank.Account:
        place = self._random.choice([self._table_of(account), self._random.choice(self._shards),
                                     self._shards[-1]])
        return account.having(table=place)

    def _table_of(self, account: bank.Account) -> str:
        return str(account.more.get("table", self.table))


class Shards(Stage):
    def _set_up(self) -> tuple[list[Scene], list[Scene], list[Scene]]:
        books = self._books
        self._ziptail.sql(f"CREATE TABLE wallet_0 {bank.DEFINITION}")
        books.map("wallet_*", "wallet", merge=True, layout="single", grain="instant")
        books.map("wallet_*", "wallet_days", merge=True, shard_column="shard")
        self._teller = books.hire(Sharder, "wallet_0", 60, 20, timedelta(minutes=5))
        self._teller.add_shard()
        self._teller.add_shard()
        self._book = books.open("wallet_*", ["wallet", "wallet_days_all"], [self._teller])
        self._start_from_rest(self._book)
        scenes: list[Scene] = [self._new_shard, self._export, self._shard_apart]
        self._random.shuffle(scenes)
        return scenes, scenes, []

    def _new_shard(self, faults: list[str]) -> None:
        for fault in faults:
            with self._ambush("shards", fault, self._book), self._teller.desk:
                self._teller.add_shard()
        self._check_now(self._book)

    def _export(self, faults: list[str]) -> None:
        self._observer.close_gate("export")
        self._waylay("shards", list(faults))
        self._check_now(self._book)

    def _shard_apart(self, faults: list[str]) -> None:
        """While it is rescanned, no reader may see a transaction in the other shards alone."""
        self._close_gate()
        with self._teller.desk:
            self._teller.reconnect()
            self._teller.serve_unclearly()
        self._escort("rescan", faults, counts_as="shards")
        self._check_now(self._book)
