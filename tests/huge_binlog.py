"""A binlog file past 4 GiB, where the offsets in events wrap around. It takes 9 GB of disk, so it
runs only when named:

    /usr/bin/python3 -m pytest tests/huge_binlog.py
"""

import pytest

from harness.sample import OPEN, gaps, load_t, map_table, on, operations, versions


@pytest.mark.parametrize("kind", ["8.4-nogtid", "mariadb"])
def test_offsets_past_4_gib(private_server, make_ziptail, kind):
    server = private_server(kind)
    ziptail = make_ziptail(server)
    ziptail.sql("CREATE TABLE u (id INT PRIMARY KEY, a INT); INSERT INTO u VALUES (1, 1);"
                "CREATE TABLE bulk (id INT PRIMARY KEY, n INT, b LONGBLOB);"
                "INSERT INTO bulk VALUES (1, 0, REPEAT('x', 1 << 23))")
    map_table(ziptail, "u")
    load_t(ziptail)
    # The partial image makes a rescan stand at the transaction's end, and the stream resume there.
    ziptail.commit(*["UPDATE bulk SET n = n + 1"] * 260, "UPDATE t SET a = 5 WHERE id = 1",
                   "SET binlog_row_image = MINIMAL", "DELETE FROM u", at=on(2))
    assert max(size for _, size, *_ in server.sql("SHOW BINARY LOGS")) > 1 << 32
    ziptail.sql("SET binlog_row_image = FULL")
    ziptail.commit("UPDATE t SET a = 6 WHERE id = 1", at=on(3))
    ziptail.run("run", "--once", timeout=900)
    assert versions(ziptail) == [(1, 1, 1, 2), (1, 5, 2, 3), (1, 6, 3, OPEN), (2, 2, 1, OPEN)]
    assert operations(ziptail, 1) == ["insert by load", "update by binlog", "update by binlog"]
    assert operations(ziptail, 1, "u") == ["insert by load", "delete by rescan"]
    assert gaps(ziptail) == []
