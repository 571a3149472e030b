"""A table that has stood apart misses nothing."""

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
