"""What ziptail must publish, worked out from snapshots of the source and never from its log.

    history = History(columns, key=["id"], rows=rows_at_the_first_load)
    history.snapshot(commit_time, all_rows)       # or history.change(commit_time, key, row)
    Model(history, mapping).assert_published(ziptail)

`mapping` is the dict in ziptail's configuration, and needs a `first_load.day`. Rows are tuples as
Session.sql gives them, and times are naive datetimes in ZONE. Columns do not change.
"""

import hashlib
import hmac
import re
from datetime import date, datetime, time, timedelta
from typing import Any, Iterable, Iterator, NamedTuple, Optional, Sequence

from harness.compare import assert_same_rows
from harness.product import Ziptail
from harness.session import TZINFO, Row, quote

DAY = timedelta(days=1)


def day_start(day: date) -> datetime:
    return datetime.combine(day, time.min)


def day_end(day: date) -> datetime:
    """The last instant of a day."""
    return datetime.combine(day, time.max)


def row_id(*key_and_start: Any) -> str:
    parts = [value if isinstance(value, bytes) else
             (f"{value:%Y-%m-%d %H:%M:%S.%f}" if isinstance(value, date) else str(value)).encode()
             for value in key_and_start]
    return hashlib.sha256(b"".join(b"%d:%s" % (len(part), part) for part in parts)).hexdigest()[:32]


class History:
    """The states that each key of a source table went through."""

    def __init__(self, columns: Sequence[str], key: Sequence[str], rows: Iterable[Row]):
        self.columns = list(columns)
        self.key = list(key)
        self._key_indexes = [self.columns.index(name) for name in key]
        self.loaded = {self.key_of(row): row for row in rows}
        self.current = dict(self.loaded)
        self.commits: dict[Row, list[tuple[datetime, Optional[Row]]]] = {
            key: [] for key in self.loaded}

    def key_of(self, row: Row) -> Row:
        return tuple(row[index] for index in self._key_indexes)

    def snapshot(self, at: datetime, rows: Iterable[Row]) -> None:
        """The whole table, as a commit left it."""
        after = {self.key_of(row): row for row in rows}
        for key in self.current.keys() | after.keys():
            self.change(at, key, after.get(key))

    def change(self, at: datetime, key: Row, row: Optional[Row]) -> None:
        """One key, as a commit left it; None if it is gone."""
        if row == self.current.get(key):
            return
        commits = self.commits.setdefault(key, [])
        commits.append((max(at, commits[-1][0]) if commits else at, row))
        if row is None:
            del self.current[key]
        else:
            self.current[key] = row


class Version(NamedTuple):
    row: Row  # as published, with start and end
    filed_under: Optional[date]  # the day of its expired table; None while it is open


class State(NamedTuple):
    """A key at the end of a tick: a day, or at grain instant a commit's time."""
    live: Optional[Row]
    soft_deleted: Optional[Row]  # the image, if that happened in the tick and it is not live


class Model:
    def __init__(self, history: History, mapping: dict[str, Any], mask_key: bytes = b""):
        self.history = history
        self.mapping = mapping
        self.mask_key = mask_key
        self.retained_from: Optional[date] = None
        self.target: str = mapping.get("target") or f"dim_{mapping['source'].split('.')[1]}_zip"
        self.instant = mapping.get("grain") == "instant"
        self.soft_delete = mapping.get("soft_delete", {})
        self.first_load = mapping["first_load"]
        self.load_day = date.fromisoformat(str(self.first_load["day"]))
        open_end = mapping.get("open_end", "9999-12-31")
        self.open_end = open_end and date.fromisoformat(str(open_end))
        self.columns = [name for name in history.columns if name not in mapping.get("exclude", [])]
        self.tracked = [name for name in self.columns if name not in mapping.get("ignore", [])]
        unit = "date" if not self.instant else "time" if "instant_offset" in mapping else "utc"
        self.period_columns = [mapping.get(f"{side}_column", f"{side}_{unit}")
                               for side in ("start", "end")]
        self.period_columns += [mapping[key] for key in ("id_column", "current_column")
                                if key in mapping]

    # What is published. Rows come in key and start order; `through` stops history at a day's end.

    def versions(self, through: date = date.max) -> list[Version]:
        return [version for key in sorted(self.history.commits)
                for version in self._versions_of(key, day_end(through)) if self._stays(version)]

    def changes(self, through: date = date.max) -> dict[date, list[Row]]:
        days: dict[date, list[Row]] = {}
        for key in sorted(self.history.commits):
            before = None
            ticks = self._ticks(key, day_end(through), by_day=True, not_before=self.load_day)
            for tick, (live, soft_deleted) in ticks.items():
                if self._pick(live, self.columns) != self._pick(before, self.columns):
                    kind = "insert" if before is None else "delete" if live is None else "update"
                    shown = self._published(live or soft_deleted or before or ())
                    days.setdefault(tick.date(), []).append((*shown, kind))
                before = live
        return {day: rows for day, rows in days.items() if day >= (self.retained_from or day)}

    def as_of(self, when: datetime) -> list[Row]:
        rows = []
        for key in sorted(self.history.commits):
            states = list(self._ticks(key, when, by_day=False).values())
            if states and states[-1].live:
                rows.append(self._published(states[-1].live))
        return rows

    def tables(self, through: date = date.max) -> dict[str, list[Row]]:
        """The target's tables and view by name, but for dated tables with no rows."""
        versions = self.versions(through)
        tables = {self.target: [row for row, _ in versions]}
        if self.mapping.get("layout") != "single":
            tables = {self.target: [], f"{self.target}_all": tables[self.target]}
            for row, day in versions:
                name = f"{self.target}_expire_{day:%Y%m%d}" if day else self.target
                tables.setdefault(name, []).append(row)
        if "changes" in self.mapping:
            for day, rows in self.changes(through).items():
                tables[f"{self.mapping['changes']}_{day:%Y%m%d}"] = rows
        return tables

    def assert_published(self, ziptail: Ziptail, through: date = date.max) -> None:
        """The target holds exactly the model's rows, each in its table."""
        expected = self.tables(through)
        dated = "|".join(map(re.escape, [f"{self.target}_expire", self.mapping.get("changes", "")]))
        present = [name for name in ziptail.target.tables(ziptail.target_database)
                   if re.fullmatch(rf"({dated})_\d{{8}}", name)]
        for name in sorted({*expected, *present}):
            assert_same_rows(ziptail.target.sql(f"SELECT * FROM {quote(name)}"),
                             expected.get(name, []), f"{name} of {self.mapping}")
        assert (list(ziptail.target.columns(ziptail.target_database, self.target))
                == self.columns + self.period_columns)

    # The rules

    def _versions_of(self, key: Row, until: datetime) -> list[Version]:
        # A key has one row for each start, and the later one wins.
        by_start = dict(self._deleted_before_load(key))
        keep = self.soft_delete.get("keep", "last_live")
        start, before = datetime.min, None
        for tick, (live, soft_deleted) in self._ticks(key, until, by_day=not self.instant).items():
            if self._pick(live, self.tracked) != self._pick(before, self.tracked):
                if before:
                    shown = soft_deleted if soft_deleted and keep == "deleted" else before
                    by_start[start] = self._expired(shown, start, tick)
                start = tick
            if soft_deleted and keep == "both":
                by_start[tick] = self._expired(soft_deleted, tick, tick)
            before = live
        if before:
            end = day_start(self.open_end) if self.instant and self.open_end else self.open_end
            by_start[start] = Version((*self._published(before), self._shown(start), end), None)
        return [self._labelled(by_start[start]) for start in sorted(by_start)]

    def _labelled(self, version: Version) -> Version:
        row = version.row
        if "id_column" in self.mapping:
            key = [row[self.columns.index(name)] for name in self.history.key]
            row += (row_id(*key, row[len(self.columns)]),)
        if "current_column" in self.mapping:
            row += (int(version.filed_under is None),)
        return version._replace(row=row)

    def _stays(self, version: Version) -> bool:
        """Whether it is open, or was replaced on a day that is retained."""
        if not self.retained_from or not version.filed_under:
            return True
        first = self.retained_from - DAY * (self.mapping.get("interval") == "closed")
        return bool(version.row[len(self.columns) + 1] >= self._shown(day_start(first)))

    def _deleted_before_load(self, key: Row) -> Iterator[tuple[datetime, Version]]:
        row = self.history.loaded.get(key)
        if row and not self._is_live(row) and "deleted_at" in self.first_load:
            start = self._load_time(row, "start_from")
            end = max(start, self._load_time(row, "deleted_at"))
            if not self.instant:
                start, end = day_start(start), day_start(end)
            yield start, self._expired(row, start, end)._replace(filed_under=self.load_day)

    def _ticks(self, key: Row, until: datetime, by_day: bool,
               not_before: date = date.min) -> dict[datetime, State]:
        """The key's state at the end of each tick in which it changed, oldest first."""
        commits = self.history.commits[key]
        loaded = self.history.loaded.get(key)
        if loaded and self._is_live(loaded):
            commits = [(self._load_time(loaded, "start_from"), loaded), *commits]
        ticks: dict[datetime, State] = {}
        was_live = False
        for at, row in commits:
            if at > until:
                break
            tick = max(day_start(at) if by_day else at, day_start(not_before))
            is_live = row is not None and self._is_live(row)
            image = ticks[tick].soft_deleted if tick in ticks else None
            if was_live and row is not None and not is_live:
                image = row
            ticks[tick] = State(row if is_live else None, image)
            was_live = is_live
        return {tick: State(live, None if live else image) for tick, (live, image) in ticks.items()}

    def _expired(self, row: Row, start: datetime, replaced: datetime) -> Version:
        end = replaced - DAY if self.mapping.get("interval") == "closed" else replaced
        return Version((*self._published(row), self._shown(start), self._shown(end)), end.date())

    def _shown(self, tick: datetime) -> date:
        if not self.instant:
            return tick.date()
        zone = datetime.strptime(self.mapping.get("instant_offset", "+00:00"), "%z").tzinfo
        return tick.replace(tzinfo=TZINFO).astimezone(zone).replace(tzinfo=None)

    def _load_time(self, row: Row, setting: str) -> datetime:
        """The time in the column that a `first_load` setting names, but never after the load's."""
        value = self._get(row, self.first_load[setting]) if setting in self.first_load else None
        return min(value or datetime.max, day_start(self.load_day))

    def _is_live(self, row: Row) -> bool:
        if not self.soft_delete:
            return True
        flag = self._get(row, self.soft_delete["column"])
        if "value" in self.soft_delete:
            return bool(flag != self.soft_delete["value"])
        return flag in (None, 0, "0000-00-00", "0000-00-00 00:00:00")

    def _published(self, row: Row) -> Row:
        return tuple(self._mask(self._get(row, name)) if name in self.mapping.get("mask", [])
                     else self._get(row, name) for name in self.columns)

    def _mask(self, value: Any) -> Optional[str]:
        if value is None:
            return None
        return hmac.new(self.mask_key, str(value).encode(), "sha256").hexdigest()

    def _pick(self, row: Optional[Row], names: list[str]) -> Optional[Row]:
        return None if row is None else tuple(self._get(row, name) for name in names)

    def _get(self, row: Row, name: str) -> Any:
        return row[self.history.columns.index(name)]
