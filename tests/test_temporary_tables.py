"""A temporary table that hides a mapped one. Only a client in statement format logs its DDL."""

import pytest


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
@pytest.mark.parametrize("statement", ["TRUNCATE t", "ALTER TABLE t CHANGE a b INT, CHANGE b a INT",
                                       "ALTER TABLE t RENAME TO u", "DROP TABLE t"])
@pytest.mark.quick
def test_ddl_on_it_leaves_the_mapped_table_alone(ziptail, statement):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 2, 3)")
    ziptail.map("t", first_load={"day": "2024-01-01"})
    ziptail.once()
    with ziptail.server.session(ziptail.database) as client:
        client.sql("SET binlog_format = STATEMENT;"
                   f"CREATE TEMPORARY TABLE t (id INT, a INT, b INT); {statement}")
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all") == [("1", "2", "3", "2024-01-01", "9999-12-31")]
