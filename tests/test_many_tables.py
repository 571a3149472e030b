"""Two hundred mappings, on a handful of connections."""

NAMES = [f"t{number}" for number in range(200)]


def test_two_hundred_tables_share_their_connections(ziptail, proxy_for):
    for name in NAMES:
        ziptail.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT);"
                    f"INSERT INTO {name} VALUES (1, 1), (2, 2)")
        ziptail.map(name, layout="single", first_load={"day": "2024-01-01"})
    source, target = proxy_for(ziptail), proxy_for(ziptail, "target")

    def run(status=0):
        before = source.accepted + target.accepted
        printed = ziptail.run("run", "--once", status=status, timeout=300).stderr
        assert source.accepted + target.accepted - before <= 25
        return printed

    assert run().count("loaded ") == len(NAMES)

    # A statement that is logged as text may have reached any of them.
    ziptail.sql("SET binlog_format = STATEMENT")
    ziptail.commit("UPDATE t7 SET v = 7", at="2024-01-02 12:00")
    ziptail.sql("SET binlog_format = ROW")
    ziptail.commit(*(f"UPDATE {name} SET v = 3 WHERE id = 1" for name in NAMES[::10]),
                   at="2024-01-03 12:00")
    run()
    ziptail.sql("ALTER TABLE t9 DROP PRIMARY KEY")
    run(status=78)

    status = ziptail.status()
    assert [(table["target"], table["state"]) for table in status["tables"]
            if table["state"] != "following"] == [("dim_t9_zip", "held")]
    assert status["gaps"] == []
    for name in NAMES:
        changes = {"t7": [("1", "7", "2024-01-02"), ("2", "7", "2024-01-02")]}.get(name, [])
        changes += [("1", "3", "2024-01-03")] * (name in NAMES[::10])
        assert ziptail.rows(f"dim_{name}_zip", "id, v, start_date") == sorted(
            [("1", "1", "2024-01-01"), ("2", "2", "2024-01-01"), *changes]), name
