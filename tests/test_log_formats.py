"""The forms that a transaction takes in the log, and events that ziptail cannot take."""

import struct
import uuid
import zlib
from contextlib import contextmanager

import pytest

from harness.story import OPEN, Story

LONG = "long enough to be worth compressing " * 20
HEADER_SIZE, TYPE_AT, CHECKSUM_SIZE = 19, 4, 4


def assert_usual_history(story):
    """Each kind of row event, a transaction larger than one event, and DDL."""
    story.load()
    story.day(2, f"BEGIN; UPDATE t SET b = '{LONG}' WHERE id = 1; DELETE FROM t WHERE id = 2;"
                 f"INSERT INTO t VALUES {', '.join(f'({n}, 0, {LONG!r})' for n in range(3, 99))};"
                 "DELETE FROM t WHERE id > 3; COMMIT")
    story.day(3, "TRUNCATE TABLE t")
    story.day(4, "INSERT INTO t VALUES (1, 1, NULL)")
    story.assert_history("id a b", (1, 10, "x", 1, 2), (2, 20, "y", 1, 2), (1, 10, LONG, 2, 3),
                         (3, 0, LONG, 2, 3), (1, 1, None, 4, OPEN))
    story.assert_no_rescan()


@pytest.mark.parametrize("server", ["8.0", pytest.param("8.4", marks=pytest.mark.sanitize), "9.6"],
                         indirect=True)
def test_compressed_transactions(each_way):
    each_way.sql("SET binlog_transaction_compression = 1")
    assert_usual_history(each_way)
    assert "Transaction_payload" in each_way.logged_events()


@pytest.mark.sanitize
@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_compressed_and_annotated_events(each_way, server, set_global):
    set_global(server, log_bin_compress=1, log_bin_compress_min_len=10)
    assert_usual_history(each_way)
    assert each_way.logged_events() >= {
        "Annotate_rows", "Query_compressed", "Write_rows_compressed_v1",
        "Update_rows_compressed_v1", "Delete_rows_compressed_v1"}


@pytest.mark.parametrize("server", ["5.7", "8.4"], indirect=True)
def test_statements_logged_beside_their_rows(story):
    story.sql("SET binlog_rows_query_log_events = 1")
    assert_usual_history(story)
    assert "Rows_query" in story.logged_events()


@pytest.mark.parametrize("kind", ["8.4", "9.6"])
def test_tagged_gtids_and_empty_transactions(private_server, make_ziptail, kind):
    server = private_server(kind)
    story = Story(make_ziptail(server), follows=False)
    ziptail = story.ziptail
    own, foreign = ziptail.source.value("SELECT @@server_uuid"), uuid.uuid4()
    story.sql("SET gtid_next = 'AUTOMATIC:before'")
    story.load()
    story.sql("SET gtid_next = 'AUTOMATIC:mytag'")
    story.day(2, "DELETE FROM t WHERE id = 1")
    story.sql(f"SET gtid_next = '{foreign}:7'; BEGIN; COMMIT;"
              f"SET gtid_next = '{foreign}:other:3'; BEGIN; COMMIT; SET gtid_next = AUTOMATIC")
    story.publish()
    assert ziptail.history("1")[-1]["transaction"] == f"{own}:mytag:1"
    assert ziptail.source.value("SELECT GTID_SUBSET(%s, %s)",
                                f"{own}:before:1-2:mytag:1,{foreign}:7:other:3",
                                ziptail.status()["position"])

    # In a later file, and with the old ones gone, only the GTIDs can prove the position.
    server.sql("FLUSH BINARY LOGS")
    story.publish()
    server.sql("PURGE BINARY LOGS TO %s", server.binlog_position()[0])
    story.sql("SET gtid_next = 'AUTOMATIC:mytag'")
    story.day(3, "DELETE FROM t")
    story.assert_history("id a b", (1, 10, "x", 1, 2), (2, 20, "y", 1, 3))
    assert ziptail.history("2")[-1]["transaction"] == f"{own}:mytag:2"
    story.assert_no_rescan()


@contextmanager
def edited_event(story, type_name, edit, fits_checksum):
    """Edits the last such event in the server's file for a while.

    Gives the places from the start of its transaction to its end.
    """
    server = story.ziptail.server
    name, _ = server.binlog_position()
    events = story.sql("SHOW BINLOG EVENTS IN %s", name)
    start, end = [(each[1], each[4]) for each in events if each[2].startswith(type_name)][-1]
    first = max(each[1] for each in events if each[2] == "Gtid" and each[1] < start)
    server.sql("FLUSH BINARY LOGS")
    path = server.data / name
    log = path.read_bytes()
    event = bytearray(log[start:end - CHECKSUM_SIZE])
    edit(event)
    event += struct.pack("<I", zlib.crc32(event)) if fits_checksum else log[end - CHECKSUM_SIZE:end]
    path.write_bytes(log[:start] + event + log[end:])
    try:
        yield [f"{name}:{offset}:" for offset in range(first, end + 1)]
    finally:
        path.write_bytes(log)


def give_unknown_type(event):
    event[TYPE_AT] = 99


def flip_last_bit(event):
    event[-1] ^= 1


def lengthen_last_text(event):
    """The row ends in a two-byte length and one letter."""
    event[-3] += 1


def unmap_table(event):
    event[HEADER_SIZE + 3] ^= 1


@pytest.mark.parametrize("server", [pytest.param("8.4", marks=pytest.mark.sanitize), "mariadb"],
                         indirect=True)
@pytest.mark.parametrize("type_name, edit, fits_checksum, cause", [
    ("Write_rows", give_unknown_type, True, "an event of type 99"),
    ("Write_rows", unmap_table, True, "names no known table"),
    ("Write_rows", flip_last_bit, False, "fails its checksum"),
    ("Table_map", flip_last_bit, False, "fails its checksum")],
    ids=["unknown", "unmapped", "damaged rows", "damaged map"])
def test_an_event_that_cannot_be_read_is_never_skipped(story, type_name, edit, fits_checksum,
                                                       cause):
    story.load()
    story.day(2, "DELETE FROM t WHERE id = 1")
    story.day(3, "BEGIN; DELETE FROM t; INSERT INTO t VALUES (3, 30, 'z'); COMMIT")
    with edited_event(story, type_name, edit, fits_checksum) as places:
        for _ in range(2):
            message = story.ziptail.once(status=78).stderr
            assert cause in message and "--resync" in message
            assert any(place in message for place in places)
        assert story.operations(1) == [("delete", "binlog")]
        assert story.operations(2) == []
    story.assert_history("id a b", (1, 10, "x", 1, 2), (2, 20, "y", 1, 3), (3, 30, "z", 3, OPEN))


def test_resync_gets_past_an_unknown_event_and_records_a_gap(story):
    story.load()
    story.day(2, "INSERT INTO t VALUES (3, 30, 'z')")
    with edited_event(story, "Write_rows", give_unknown_type, True):
        story.ziptail.once("--resync")
    story.ziptail.assert_mirrors("t")
    assert story.operations(3) == [("insert", "rescan")]
    assert len(story.gaps()) == 1


def assert_rescan_was_explained(story, key, cause):
    transaction = story.ziptail.history(str(key))[-1]["transaction"]
    line, = [line for line in story.log().splitlines() if "needs a rescan" in line]
    assert f"{story.ziptail.database}.t " in line and transaction in line and cause in line


@pytest.mark.sanitize
def test_a_row_that_overruns_its_event_is_rescanned(story):
    story.load()
    story.day(2, "INSERT INTO t VALUES (3, 30, 'z'), (4, 40, 'w')")
    with edited_event(story, "Write_rows", lengthen_last_text, True):
        story.publish()
    story.assert_history("id a b", (1, 10, "x", 1, OPEN), (2, 20, "y", 1, OPEN),
                         (3, 30, "z", 2, OPEN), (4, 40, "w", 2, OPEN))
    assert story.operations(3) == [("insert", "rescan")]
    assert_rescan_was_explained(story, 4, "do not fit the known schema")


@pytest.mark.parametrize("server, metadata, change, cause", [
    ("5.7-nogtid", None, "ADD c INT", "has 3 columns, but the binlog has 4"),
    ("mariadb", "NO_LOG", "MODIFY a BIGINT", "column `a`"),
    ("8.4", "MINIMAL", "MODIFY a INT UNSIGNED", "column `a`"),
    ("8.4", "FULL", "MODIFY a INT FIRST", "`a` in the place of column `id`")], indirect=["server"])
def test_rows_after_ddl_that_was_not_logged_are_rescanned(each_way, server, set_global, metadata,
                                                          change, cause):
    if metadata:
        set_global(server, binlog_row_metadata=metadata)
    each_way.load()
    each_way.sql(f"SET sql_log_bin = 0; ALTER TABLE t {change}; SET sql_log_bin = 1")
    each_way.day(2, "INSERT INTO t (id, a) VALUES (3, 30)")
    each_way.publish()
    each_way.ziptail.assert_mirrors("t")
    assert each_way.operations(3) == [("insert", "rescan")]
    assert_rescan_was_explained(each_way, 3, cause)
