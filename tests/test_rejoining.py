"""A table that has stood apart misses nothing."""

import pytest

from harness.logins import grant_only
from test_tables_apart import commit, two_tables, versions


def test_gtid_numbers_that_go_down_skip_nothing(private_server, make_ziptail):
    """As on a MariaDB replica that takes writes of its own, outside gtid_strict_mode."""
    ziptail = make_ziptail(private_server("mariadb"))
    two_tables(ziptail)
    ziptail.once()
    commit(ziptail, 2, "SET gtid_seq_no = 5000; ALTER TABLE t MODIFY secret SMALLINT")
    commit(ziptail, 3, "SET server_id = 77, gtid_seq_no = 1000; UPDATE t SET v = 3")
    commit(ziptail, 4, "SET gtid_seq_no = 1001; UPDATE t SET v = 4")
    assert "rescanned" in ziptail.once().stderr
    assert versions(ziptail) == ["1:1@1", "1:3@3", "1:4@4"]


@pytest.mark.quick
def test_a_cascade_into_a_table_that_may_not_be_read_is_not_missed(ziptail, server):
    ziptail.sql("CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2);"
                "CREATE TABLE t (id INT PRIMARY KEY,"
                "                FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);"
                "INSERT INTO t VALUES (1), (2)")
    ziptail.map("t")
    account = grant_only(ziptail, "t", "parent")
    ziptail.once()
    ziptail.sql(f"REVOKE SELECT ON t FROM {account.user}; DELETE FROM parent WHERE id = 1")
    assert "GRANT SELECT" in ziptail.once(status=78).stderr
    ziptail.sql(f"GRANT SELECT ON t TO {account.user}")
    ziptail.once()
    assert ziptail.rows("dim_t_zip", "id") == [("2",)]
