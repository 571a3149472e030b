"""A seeded, random shop: three tables, their mappings, and traffic that the model follows.

Keys and values come from small sets, so that keys return and values change back.
"""

import itertools
import random
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from harness.model import DAY, History, Model, day_end, day_start
from harness.product import Ziptail
from harness.session import Row

LOAD_DAY = date(2024, 2, 27)
MASK_KEY = b"a key of thirty-two bytes or more"

# Each column's type and the values that it takes.
Columns = dict[str, tuple[str, list[Any]]]

_AROUND_THE_LOAD = [None, "2024-02-20 00:00:00", "2024-02-23 23:59:59", "2024-02-26 07:30:00",
                    "2024-02-27 12:00:00", "2024-03-09 01:00:00"]
VALUES: Columns = {
    "name": ("VARCHAR(12)", [None, "", "abc", "ABC", "abc ", "拉链", "a\tb\\", 'x,"y"\n']),
    "price": ("DECIMAL(8,2) NOT NULL", ["0.00", "-1.50", "19.99"]),
    "seen": ("INT", [None, 1, 2]),
    "secret": ("VARCHAR(8)", ["one", "two"]),
    "phone": ("VARCHAR(16)", [None, "13551111111", "电话"]),
    "created": ("DATETIME", _AROUND_THE_LOAD),
    "updated": ("DATETIME", _AROUND_THE_LOAD),
    "is_del": ("TINYINT", [0, 0, 0, 0, 0, None, 1, 1, 2]),
}


class Design(NamedTuple):
    name: str
    key: list[str]
    unique_columns: Columns
    indexes: str
    stored: dict[str, Any]  # the settings that all its mappings share


DESIGNS = [
    Design("users", ["id"], {"id": ("INT NOT NULL", [-300, -1, 0, 2, 10, 11, 256, 70000])},
           "PRIMARY KEY (id)",
           {"soft_delete": {"column": "is_del", "value": 1}, "exclude": ["secret"],
            "first_load": {"day": LOAD_DAY, "start_from": "created", "deleted_at": "updated"}}),
    Design("stock", ["shop", "item"],
           {"item": ("INT NOT NULL", [1, 2, 12]),
            "shop": ("VARCHAR(4) NOT NULL", ["a", "ab", "b"])},
           "PRIMARY KEY (shop, item)",
           {"soft_delete": {"column": "is_del"}, "first_load": {"day": LOAD_DAY}}),
    Design("coupons", ["code"],
           {"id": ("INT NOT NULL", list(range(12))), "code": ("CHAR(1) NOT NULL", list("uvwxyz"))},
           "PRIMARY KEY (id), UNIQUE KEY (code)",
           {"key": ["code"], "first_load": {"day": LOAD_DAY, "start_from": "created"}}),
]

# Every way to lay a history out. A seed takes six in a row, so any three seeds in a row take all.
SHAPES = [(keep, {"layout": layout, **period}) for keep, layout, period in itertools.product(
    ["last_live", "deleted", "both"], ["daily", "single"],
    [{"interval": "half_open"}, {"interval": "closed"}, {"grain": "instant"}])]
random.Random(0).shuffle(SHAPES)
OPTIONS: list[dict[str, Any]] = [
    {"ignore": ["seen", "updated"]}, {"mask": ["phone"]}, {"open_end": "2999-12-31"},
    {"start_column": "valid_from", "end_column": "valid_to"}]


class Shop:
    """Creates, fills and maps the tables. Let ziptail load them before the first commit()."""

    def __init__(self, ziptail: Ziptail, seed: int):
        self.ziptail = ziptail
        self.random = random.Random(seed)
        self.histories: dict[str, History] = {}
        self.models: list[Model] = []
        ziptail.set_mask_key(MASK_KEY)
        for design in DESIGNS:
            self._create(design)
        shapes = itertools.islice(itertools.cycle(SHAPES), seed % 3 * 6, None)
        users, stock, coupons = DESIGNS
        for design in [users] * 3 + [stock] * 3 + [coupons]:
            self._map(design, *next(shapes))

    def times(self, day: date, count: int) -> list[datetime]:
        """Commit times in order, with some equal and some on the day's edges."""
        times = [day_start(day), day_end(day)] + [
            day_start(day) + self.random.random() * DAY for _ in range(count)]
        chosen = sorted(self.random.choices(times, k=count))
        if self.ziptail.server.logs_commit_time:
            return chosen
        return [at - timedelta(microseconds=at.microsecond) for at in chosen]

    def commit(self, at: datetime) -> None:
        """One transaction of a few statements, which now and then is rolled back instead."""
        statements = [self._statement(self.random.choice(DESIGNS))
                      for _ in range(self.random.choice([1, 1, 2, 4, 8]))]
        if self.random.random() < 0.05:
            self.ziptail.sql(";".join(["BEGIN", *statements, "ROLLBACK"]))
        else:
            self.ziptail.commit(*statements, at=at)
        for name, history in self.histories.items():
            history.snapshot(at, self._rows(name))

    def assert_published(self) -> None:
        for model in self.models:
            model.assert_published(self.ziptail)

    def _create(self, design: Design) -> None:
        columns = design.unique_columns | VALUES
        definitions = ", ".join(f"{name} {kind}" for name, (kind, _) in columns.items())
        self.ziptail.sql(f"CREATE TABLE {design.name} ({definitions}, {design.indexes})")
        self.ziptail.commit(*(self._insert(design, "INSERT IGNORE") for _ in range(10)))
        self.histories[design.name] = History(list(columns), design.key, self._rows(design.name))

    def _map(self, design: Design, keep: str, shape: dict[str, Any]) -> None:
        number = len(self.models)
        settings: dict[str, Any] = {"target": f"{design.name}_{number}", **design.stored, **shape}
        if "soft_delete" in settings:
            settings["soft_delete"] = {**settings["soft_delete"], "keep": keep}
        extras = [*OPTIONS, {"changes": f"ods_{design.name}_{number}"}]
        if "grain" in shape:
            extras.append({"instant_offset": self.random.choice(["+08:00", "-03:30"])})
        for extra in extras:
            if self.random.random() < 0.5:
                settings.update(extra)
        mapping = self.ziptail.map(design.name, **settings)
        self.models.append(Model(self.histories[design.name], mapping, MASK_KEY))

    def _rows(self, table: str) -> list[Row]:
        return self.ziptail.sql(f"SELECT * FROM {table}")

    def _statement(self, design: Design) -> str:
        unique = design.unique_columns
        # A part of a composite key, or no key at all, makes a statement of several rows.
        filters = design.key[:self.random.choice([9, 9, 9, 9, 9, 9, 1, 0])]
        where = " AND ".join(["TRUE", *(self._equals(name, unique) for name in filters)])
        update = f"UPDATE IGNORE {design.name} SET {{}} WHERE {where}"
        return self.random.choice([
            self._insert(design, "INSERT IGNORE"),
            self._insert(design, "REPLACE"),
            update.format(self._equals(self.random.choice(list(VALUES)), VALUES)),
            update.format(self._equals(self.random.choice(["name", "seen", "secret"]), VALUES)),
            update.format(self._equals(self.random.choice(list(unique)), unique)),
            update.format("is_del = 1, " + self._equals("name", VALUES)),
            update.format("is_del = 0"),
            f"DELETE FROM {design.name} WHERE {where} LIMIT 2"])

    def _insert(self, design: Design, verb: str) -> str:
        columns = design.unique_columns | VALUES
        return f"{verb} {design.name} SET " + ", ".join(
            self._equals(name, columns) for name in columns)

    def _equals(self, name: str, columns: Columns) -> str:
        value = self.random.choice(columns[name][1])
        return f"{name} = {self.ziptail.source.connection.escape(value)}"
