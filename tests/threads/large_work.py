"""The threads that start only for much data. It is slow, so scripts/test leaves it out."""


def test_full_lots_and_row_groups(ziptail):
    """Each statement fills several of both, and has enough keys for two threads to share."""
    ziptail.sql("""
        CREATE TABLE t (id INT PRIMARY KEY, a INT, b MEDIUMTEXT, seen TIMESTAMP NULL);
        INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
        SELECT i, 0, REPEAT(SHA2(i, 512), 1024), NOW() FROM n""")
    ziptail.map("t", first_load={"day": "2024-01-01"})
    ziptail.once()
    ziptail.sql("UPDATE t SET a = 1")
    ziptail.sql("XA START 'x'; UPDATE t SET a = 2; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'")
    assert "rebuil" not in ziptail.once().stderr
    ziptail.run("export", "--format", "parquet", "--output", "all.parquet")
    ziptail.assert_mirrors("t")
