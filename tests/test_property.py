"""Random days of a shop, held to a model that is built from snapshots of the source.

ZIPTAIL_SEEDS=100 runs that many seeds of each test, spread over the servers.
"""

import csv
import io
import json
import os
import random
import re
from datetime import date, timedelta

import pytest

from harness.compare import as_text
from harness.model import DAY, day_end, day_start
from harness.product import retain_from
from harness.shop import LOAD_DAY, Shop

pytestmark = pytest.mark.any_server

SERVERS = ["8.4", "mariadb", "5.7-nogtid", "9.6", "8.4-nogtid", "8.0", "5.7"]
DAYS = [LOAD_DAY + timedelta(number) for number in range(6)]


def seeds(count, first=0):
    """The first seed also runs under the sanitizers."""
    return pytest.mark.parametrize("server, seed", [
        pytest.param(SERVERS[number % len(SERVERS)], first + number,
                     marks=[] if number else pytest.mark.sanitize)
        for number in range(int(os.environ.get("ZIPTAIL_SEEDS", count)))], indirect=["server"])


def open_shop(ziptail, seed):
    shop = Shop(ziptail, seed)
    ziptail.once()
    return shop


def traffic(shop):
    """Commits through DAYS, one of which is idle, and yields the time after each."""
    idle = shop.random.choice(DAYS)
    for day in DAYS:
        for at in shop.times(day, 0 if day == idle else 30):
            shop.commit(at)
            yield at


def as_read(rows):
    """Python prints a whole second with no fraction."""
    return [tuple(value and value.removesuffix(".000000") for value in row)
            for row in as_text(rows)]


def read_jsonl(text, columns):
    objects = [json.loads(line) for line in text.splitlines()]
    assert all(list(each) == columns for each in objects)
    return as_read(each.values() for each in objects)


def read_tsv(text):
    def unescape(field):
        return re.sub(r"\\(.)", lambda found: {"t": "\t", "n": "\n"}.get(found[1], found[1]), field)

    return as_read([None if field == r"\N" else unescape(field) for field in line.split("\t")]
                   for line in text.splitlines())


def assert_prints(ziptail, chance, words, columns, expected):
    """In a format chosen by chance, the command prints these rows in this order."""
    form = chance.choice(["csv", "tsv", "jsonl"])
    text = ziptail.run(*words, "--format", form).stdout
    expected = as_text(expected)
    if form == "csv":
        # Python's reader cannot tell NULL from the empty string.
        assert as_read(csv.reader(io.StringIO(text, newline=""))) == [
            tuple(columns), *(tuple(value or "" for value in row) for row in expected)]
    else:
        assert (read_tsv(text) if form == "tsv" else read_jsonl(text, columns)) == expected


def assert_partitions(folder, model, through):
    expected = {}
    for row, day in model.versions(through):
        expected.setdefault(f"dt={day or '9999-12-31'}", []).append(row)
    actual = {}
    for path in sorted(folder.glob("dt=*/[!._]*")):
        for row in read_jsonl(path.read_text(), model.columns + model.period_columns):
            actual.setdefault(path.parent.name, []).append(row)
    assert actual == {name: as_text(rows) for name, rows in expected.items()}
    assert (folder / "_SUCCESS").exists()


@seeds(7)
def test_tables_equal_the_model_through_exports_and_restarts(ziptail, seed):
    shop = open_shop(ziptail, seed)
    shop.assert_published()
    chance = random.Random(seed)

    def catch_up():
        if ziptail.running:
            ziptail.eventually(shop.assert_published)
        else:
            ziptail.once()
            shop.assert_published()

    def switch_daemon():
        if ziptail.running:
            chance.choice([ziptail.stop, ziptail.kill])()
        else:
            ziptail.start()

    for _ in traffic(shop):
        if chance.random() < 0.1:
            chance.choice([catch_up, catch_up, switch_daemon, switch_daemon,
                           lambda: ziptail.run("export")])()
    catch_up()
    ziptail.run("export", "--full")
    shop.assert_published()
    if ziptail.running:
        ziptail.stop()


@seeds(3, first=100)
def test_files_and_as_of_equal_the_model(ziptail, seed):
    del ziptail.config["target"]
    shop = open_shop(ziptail, seed)
    times = list(traffic(shop))
    ziptail.once()
    chance = random.Random(seed)
    for model in shop.models:
        def check(words, last_columns, expected):
            assert_prints(ziptail, chance, [*map(str, words), "--table", model.target],
                          model.columns + last_columns, expected)

        period = model.period_columns
        check(["export"], period, [row for row, _ in model.versions()])
        for day in chance.sample(DAYS, 2):
            then = model.versions(through=day)
            check(["export", "--through", day], period, [row for row, _ in then])
            check(["export", "--through", day, "--part", "open"], period,
                  [row for row, filed in then if not filed])
            check(["export", "--through", day, "--part", "expired"], period,
                  [row for row, filed in then if filed])
            check(["export", "--day", day, "--part", "expired"], period,
                  [row for row, filed in model.versions() if filed == day])
            check(["export", "--day", day, "--part", "changes"], ["change_type"],
                  model.changes().get(day, []))
            check(["as-of", day], [], model.as_of(day_end(day)))
        at = chance.choice([at for at in times if at.date() > LOAD_DAY])
        for instant in (at, at - timedelta(microseconds=1)):
            check(["as-of", instant], [], model.as_of(instant))


@seeds(3, first=200)
def test_each_nights_partitions_laid_over_the_last_equal_the_model(ziptail, seed):
    del ziptail.config["target"]
    shop = open_shop(ziptail, seed)

    def export(model, folder, *words):
        ziptail.run("export", "--table", model.target, "--format", "jsonl", "--partitioned",
                    "--output", folder, *map(str, words))

    # Commits into days that are complete, so the revision moves between one export and the next.
    for number, at in enumerate(traffic(shop)):
        if number % 40 == 39:
            ziptail.once()
            for model in shop.models:
                folder = ziptail.folder / f"late_{model.target}"
                export(model, folder, "--since", at.date())
                assert_partitions(folder, model, date.max)
    # Then under one revision, where each export writes only what its day changed.
    ziptail.once()
    for model in shop.models:
        folder = ziptail.folder / f"nightly_{model.target}"
        for day in DAYS:
            export(model, folder, "--through", day, "--since", day - DAY)
            assert_partitions(folder, model, day)


@seeds(3, first=300)
def test_rollback_equals_the_model_while_capture_goes_on(ziptail, seed):
    shop = open_shop(ziptail, seed)
    chance = random.Random(seed)
    pins = {}

    def assert_published():
        for model in shop.models:
            model.assert_published(ziptail, through=pins.get(model, date.max))

    for number, at in enumerate(traffic(shop)):
        if number % 45 == 44:
            ziptail.once()
            for model in chance.sample(shop.models, 3):
                pins[model] = chance.choice([day for day in DAYS if day < at.date()])
                ziptail.run("rollback", "--table", model.target, "--to", str(pins[model]))
            assert_published()
    ziptail.once()
    assert_published()
    for model in pins:
        ziptail.run("rollback", "--table", model.target, "--undo")
    shop.assert_published()


@seeds(3, first=400)
def test_a_prune_leaves_just_the_rows_that_end_after_its_horizon(ziptail, seed):
    shop = open_shop(ziptail, seed)
    chance = random.Random(seed)

    def export_folders(day):
        for model in shop.models:
            folder = ziptail.folder / model.target
            ziptail.run("export", "--table", model.target, "--format", "jsonl", "--partitioned",
                        "--output", folder, "--since", str(day))
            assert_partitions(folder, model, date.max)

    def prune(day):
        for mapping in ziptail.config["tables"]:
            mapping["retain"] = retain_from(day)
        preview = ziptail.run("prune").stdout
        assert "rebuil" not in ziptail.run("prune", "--yes").stderr
        for model in shop.models:
            before = len(model.versions())
            model.retained_from = day
            assert f" {before - len(model.versions())} rows of {model.target}" in preview
        shop.assert_published()
        export_folders(day + 9 * DAY)

    # The first horizon may lie among the rows that the load dated earlier.
    horizons = {DAYS[2]: LOAD_DAY - chance.randint(-1, 4) * DAY, DAYS[4]: chance.choice(DAYS[2:5])}
    for at in traffic(shop):
        for day in [day for day in horizons if day <= at.date()]:
            ziptail.once()
            export_folders(day)
            prune(horizons.pop(day))
    ziptail.once()
    shop.assert_published()
    ziptail.run("verify")
    ziptail.run("export", "--full")
    shop.assert_published()
    model, day = chance.choice(shop.models), shop.models[0].retained_from
    assert_prints(ziptail, chance, ["as-of", str(day_start(day)), "--table", model.target],
                  model.columns, model.as_of(day_start(day)))
    ziptail.run("rollback", "--table", model.target, "--to", str(day))
    model.assert_published(ziptail, through=day)
