"""Random work on a set of shards, with the history that each kind of merge must publish.

The model is kept from the statements alone: each shard's rows, and the order of the writes.
"""

import itertools
import random
from datetime import datetime, timedelta
from typing import Any, Callable, NamedTuple, Optional

from harness.model import History, Model
from harness.product import Ziptail
from harness.session import Row

LOAD_DAY = "2024-01-01"
KEYS = 12
DATABASES = 4
# What rolls over the shards, one step at a time. `b` is known by its first name here.
MIGRATION = ["ADD c INT DEFAULT 7", "CHANGE b renamed VARCHAR(8)", "MODIFY a BIGINT"]


class Written(NamedTuple):
    rank: int
    values: dict[str, Any]


Shards = dict[str, dict[int, Written]]


class Fleet:
    """The shards are spread over databases, which come and go with them.

    With `collides`, they hold one key with different values for as long as they like.
    """

    def __init__(self, ziptail: Ziptail, seed: int, collides: bool):
        self.ziptail, self.collides = ziptail, collides
        self.random = random.Random(seed)
        self.now: Optional[datetime] = None
        self.shards: Shards = {}
        self.steps: dict[str, int] = {}  # how much of the migration each has had
        self.furthest = 0
        self.pattern = f"{ziptail.database}_?.orders_*"
        self._numbers = itertools.count(1)
        self._places = itertools.count()
        for _ in range(3):
            self.add_shard()
        for shard in self.shards:  # the last by name counts as the latest
            for _ in range(3):
                self.commit(self._insert(shard))
        self.states: list[tuple[datetime, Shards]] = [(datetime.min, self._copy())]
        self.now = datetime(2024, 1, 1, 1)

    def commit(self, statements: list[str]) -> None:
        if not statements:
            return
        if self.now:
            self.now += timedelta(seconds=1)
        self.ziptail.commit(*statements, at=self.now)
        if self.now:
            self.states.append((self.now, self._copy()))

    def act(self) -> None:
        assert self.now
        self.now += timedelta(hours=self.random.choice([0, 0, 1, 9, 30]))
        if self.now.hour == 23:  # so that no resharding spans midnight
            self.now += timedelta(hours=1)
        actions: list[Callable[[], None]] = [
            self.write, self.migrate, self.move, self.reshard, self.add_shard, self.drop_shard]
        self.random.choices(actions, [10, 5, 2, 1, 1, 0.5])[0]()

    def write(self) -> None:
        """One transaction over several shards. It writes no key twice, so their order is moot."""
        statements = []
        for key in self.random.sample(range(KEYS), 3):
            holders = [name for name, rows in self.shards.items() if key in rows]
            shard = self.random.choice(holders if holders and not self.collides
                                       else list(self.shards))
            if key in self.shards[shard] and self.random.random() < 0.3:
                statements += self._delete(shard, key)
            else:
                statements += self._put(shard, key, self._new_values(shard))
        self.commit(statements)

    def migrate(self) -> None:
        least = min(self.steps.values())
        if least < len(MIGRATION):
            shard = self.random.choice([name for name in self.steps if self.steps[name] == least])
            self.steps[shard] += 1
            self.furthest = max(self.furthest, least + 1)
            for key, (rank, values) in self.shards[shard].items():
                self.shards[shard][key] = Written(rank, {"c": 7, **values})
            self.commit([f"ALTER TABLE {shard} {MIGRATION[least]}"])

    def move(self) -> None:
        old, new = self.random.sample(list(self.shards), 2)
        for key in list(self.shards[old])[:1]:
            halves = [self._put(new, key, self.shards[old][key].values), self._delete(old, key)]
            self.random.shuffle(halves)
            self.commit(halves[0] + halves[1])

    def reshard(self) -> None:
        old = self.random.choice(list(self.shards))
        new = self.add_shard()
        keys = list(self.shards[old])[::2]
        for key in keys:
            self.commit(self._put(new, key, self.shards[old][key].values))
        self.commit([statement for key in keys for statement in self._delete(old, key)])

    def add_shard(self) -> Any:
        number, place = divmod(next(self._places), DATABASES)
        database = f"{self.ziptail.database}_{place}"
        name = f"{database}.orders_{number}"
        step = self.steps[name] = self.furthest
        self.shards[name] = {}
        self.commit([f"CREATE DATABASE IF NOT EXISTS {database} CHARACTER SET utf8mb4",
                     f"CREATE TABLE {name} (id INT PRIMARY KEY, a {'BIG' * (step > 2)}INT, "
                     f"{self._name(name, 'b')} VARCHAR(8){', c INT DEFAULT 7' * (step > 0)})"])
        return name

    def drop_shard(self) -> None:
        if len(self.shards) > 2:
            name = self.random.choice(list(self.shards))
            del self.shards[name], self.steps[name]
            database = name.split(".")[0]
            has_more = any(other.startswith(database) for other in self.shards)
            self.commit([f"DROP TABLE {name}" if has_more else f"DROP DATABASE {database}"])

    def model(self, mapping: dict[str, Any]) -> Model:
        names = ["a", "b", "c"][:2 + (self.furthest > 0)]
        by_shard = "shard_column" in mapping

        def rows(shards: Shards) -> list[Row]:
            """In the order of their writes, so that the latest of a key takes its place."""
            held = sorted((rank, shard, key, values) for shard, keys in shards.items()
                          for key, (rank, values) in keys.items())
            return [(key, *map(values.get, names), *[shard] * by_shard)
                    for _, shard, key, values in held]

        columns = ["renamed" if name == "b" and self.furthest > 1 else name for name in names]
        added = [mapping["shard_column"]] if by_shard else []
        history = History(["id", *columns, *added], [*added, "id"], rows(self.states[0][1]))
        for at, shards in self.states[1:]:
            history.snapshot(at, rows(shards))
        return Model(history, mapping)

    def _copy(self) -> Shards:
        return {name: dict(rows) for name, rows in self.shards.items()}

    def _name(self, shard: str, column: str) -> str:
        return "renamed" if column == "b" and self.steps[shard] > 1 else column

    def _new_values(self, shard: str) -> dict[str, Any]:
        return {"a": self.random.randrange(3), "b": self.random.choice(["x", "y", None]),
                "c": self.random.choice([7, 8])}

    def _insert(self, shard: str) -> list[str]:
        free = [key for key in range(KEYS) if key not in self.shards[shard]
                and (self.collides or all(key not in rows for rows in self.shards.values()))]
        return self._put(shard, self.random.choice(free), self._new_values(shard))

    def _put(self, shard: str, key: int, values: dict[str, Any]) -> list[str]:
        values = {"c": 7, **values}
        if not self.steps[shard]:
            del values["c"]
        if key in self.shards[shard] and self.shards[shard][key].values == values:
            return []
        self.shards[shard][key] = Written(next(self._numbers), values)
        escape = self.ziptail.source.connection.escape
        pairs = ", ".join(f"{self._name(shard, name)} = {escape(value)}"
                          for name, value in values.items())
        return [f"INSERT INTO {shard} SET id = {key}, {pairs} ON DUPLICATE KEY UPDATE {pairs}"]

    def _delete(self, shard: str, key: int) -> list[str]:
        del self.shards[shard][key]
        return [f"DELETE FROM {shard} WHERE id = {key}"]
