"""`forget` leaves nothing of a table in the store's files."""

import pytest

from harness.search import in_files

KEY, VALUE = "zoe-7f3a91@example.org", "passport-X41B77"


@pytest.mark.quick
def test_a_forgotten_table_is_in_no_file_of_the_store(ziptail):
    del ziptail.config["target"]
    ziptail.sql("CREATE TABLE t (email VARCHAR(60) PRIMARY KEY, a TEXT);"
                "CREATE TABLE u (id INT PRIMARY KEY, a TEXT); INSERT INTO u VALUES (1, 'it-stays')")
    ziptail.sql("INSERT INTO t VALUES (%s, 'loaded')", KEY)
    ziptail.map("t")
    ziptail.map("u")
    ziptail.once()
    ziptail.sql("UPDATE t SET a = %s", VALUE)
    ziptail.once()
    ziptail.once()
    assert in_files(ziptail.store, KEY) and in_files(ziptail.store, VALUE)

    ziptail.run("forget", "--table", "t", "--yes")
    assert in_files(ziptail.store, KEY, VALUE) == []
    assert [name for name in in_files(ziptail.store, "it-stays") if name.endswith(".sst")]
