"""One table's scan or trouble is that table's alone."""

import pytest

from harness.logins import grant_only
from harness.process import wait_until
from harness.server import KINDS
from harness.watching import Metrics

OPEN = "9999-12-31"


def on(day):
    return f"2024-01-{day:02}"


def commit(ziptail, day, *statements):
    for statement in statements:
        with ziptail.source.dated(f"{on(day)} 12:00"):
            ziptail.sql(statement)


def two_tables(ziptail, **settings):
    """`t` is to have trouble, and `other` none."""
    for name in "t", "other":
        ziptail.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT, secret INT);"
                    f"INSERT INTO {name} VALUES (1, 1, 0)")
        ziptail.map(name, first_load={"day": on(1)}, **(settings if name == "t" else {}))


def versions(ziptail, table="t"):
    """As "id:v@first day"."""
    return [f"{id}:{v}@{int(start[-2:])}"
            for id, start, v in ziptail.rows(f"dim_{table}_zip_all", "id, start_date, v")]


def wait_for_state(ziptail, state, table="t"):
    ziptail.wait_until(lambda: ziptail.table_status(f"dim_{table}_zip")["state"] == state, state)


def assert_other_goes_on(ziptail):
    ziptail.sql("UPDATE other SET v = v + 1")
    ziptail.wait_until(lambda: ziptail.state("dim_other_zip"), "the first export")
    ziptail.eventually(lambda: ziptail.assert_mirrors("other"))


def fill(ziptail, table, rows):
    ziptail.sql(f"INSERT INTO {table} (id, v) VALUES " +
                ", ".join(f"({id}, 0)" for id in range(2, rows + 1)))


@pytest.mark.sanitize
def test_a_slow_load_and_a_slow_rescan_delay_no_other_table(ziptail):
    two_tables(ziptail)
    fill(ziptail, "t", 3000)
    ziptail.config["source"]["scan_rows_per_second"] = 20
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.table_status("dim_t_zip")["loaded_rows"], "a bookmark")
    for state in "loading", "rescanning":
        wait_for_state(ziptail, state)
        assert_other_goes_on(ziptail)
        ziptail.sql("ALTER TABLE other ADD COLUMN " + state + " INT DEFAULT 3")
        assert_other_goes_on(ziptail)
        ziptail.sql("UPDATE t SET v = v + 1 WHERE id IN (1, 2999)")
        assert ziptail.table_status("dim_t_zip")["state"] == state
        assert ziptail.table_status("dim_other_zip")["complete_through"]

        del ziptail.config["source"]["scan_rows_per_second"]
        ziptail.reload()
        ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the first export")
        ziptail.eventually(lambda: ziptail.assert_mirrors("t"))
        ziptail.config["source"]["scan_rows_per_second"] = 20
        ziptail.reload()
        narrower = "SMALLINT" if state == "loading" else "TINYINT"
        ziptail.sql(f"ALTER TABLE t MODIFY secret {narrower}")
    assert ziptail.status()["gaps"] == []
    assert [each["changed"]["v"]["new"] for each in ziptail.history("--table", "t", "2999")] == [
        0, 1, 2]


@pytest.mark.parametrize("server", KINDS, indirect=True)
def test_a_table_without_its_key_is_held_and_catches_up_with_no_gap(ziptail):
    two_tables(ziptail)
    ziptail.once()
    commit(ziptail, 2, "ALTER TABLE t DROP PRIMARY KEY")
    commit(ziptail, 3, "UPDATE t SET v = 3", "UPDATE other SET v = 3")
    assert "t: the table has no primary key: add a primary key" in ziptail.once(status=78).stderr
    assert versions(ziptail, "other") == ["1:1@1", "1:3@3"]
    status = ziptail.status()
    held, other = status["tables"]
    assert (held["state"], other["state"], other["problem"]) == ("held", "following", None)
    assert "add a primary key" in held["problem"]
    assert status["lag_seconds"] == held["lag_seconds"] > other["lag_seconds"]

    commit(ziptail, 4, "UPDATE t SET v = 4", "INSERT INTO t VALUES (2, 4, 0)")
    commit(ziptail, 5, "ALTER TABLE t ADD PRIMARY KEY (id)")
    commit(ziptail, 6, "UPDATE t SET v = 6 WHERE id = 2")
    ziptail.once()
    assert versions(ziptail) == ["1:1@1", "1:3@3", "1:4@4", "2:4@4", "2:6@6"]
    assert ziptail.status()["gaps"] == []
    assert ziptail.table_status("dim_t_zip")["problem"] is None


@pytest.mark.parametrize("mend", ["PRIMARY KEY (id)", "UNIQUE (id)"])
def test_two_rows_with_one_key_make_a_gap_and_no_wrong_version(ziptail, mend):
    two_tables(ziptail, key=["id"])
    ziptail.once()
    commit(ziptail, 2, "ALTER TABLE t DROP PRIMARY KEY")
    commit(ziptail, 3, "UPDATE t SET v = 3")
    commit(ziptail, 4, "INSERT INTO t VALUES (1, 4, 0)")
    commit(ziptail, 5, "DELETE FROM t WHERE v = 4")
    commit(ziptail, 6, "UPDATE t SET v = 6")
    commit(ziptail, 7, f"ALTER TABLE t ADD {mend}")
    ziptail.once()
    assert ziptail.rows("dim_t_zip_all", "v, start_date, end_date") == [
        ("1", on(1), on(3)), ("3", on(3), on(7)), ("6", on(7), OPEN)]
    assert [(gap["from"][:10], gap["to"][:10]) for gap in ziptail.status()["gaps"]] == [
        (on(4), on(7))]


@pytest.mark.sanitize
def test_the_daemon_holds_a_table_says_so_and_takes_it_back(ziptail):
    two_tables(ziptail)
    metrics = Metrics(ziptail)
    ziptail.start()
    wait_for_state(ziptail, "following")
    ziptail.eventually(lambda: ziptail.run("status", "--check"))
    commit(ziptail, 2, "ALTER TABLE t DROP PRIMARY KEY")
    wait_for_state(ziptail, "held")
    held_at = ziptail.status()["position"]
    commit(ziptail, 3, "UPDATE t SET v = 3")
    assert_other_goes_on(ziptail)
    assert ziptail.status()["position"] == held_at
    assert [metrics.value("table_problem", f"dim_{name}_zip") for name in ("t", "other")] == [1, 0]
    held_lag = ziptail.table_status("dim_t_zip")["lag_seconds"]
    assert metrics.value("lag_seconds") >= held_lag
    (line,) = ziptail.run("status", "--check", "--max-lag", "1h", status=1).stdout.splitlines()
    assert line.startswith("dim_t_zip: the table has no primary key")
    assert "it is held" in ziptail.run("verify", "--table", "t", status=78).stderr

    ziptail.kill()
    assert "not running" in ziptail.run("status", "--check", status=1).stdout
    ziptail.start()
    assert_other_goes_on(ziptail)
    commit(ziptail, 4, "ALTER TABLE t ADD PRIMARY KEY (id)")
    ziptail.eventually(lambda: ziptail.assert_mirrors("t"))
    assert versions(ziptail) == ["1:1@1", "1:3@3"]
    assert ziptail.status()["gaps"] == []
    ziptail.eventually(lambda: ziptail.run("status", "--check"))
    assert metrics.value("table_problem", "dim_t_zip") == 0


def test_the_daemon_ends_once_every_table_is_held(ziptail):
    two_tables(ziptail)
    ziptail.start()
    wait_for_state(ziptail, "following")
    ziptail.sql("ALTER TABLE t DROP PRIMARY KEY")
    wait_for_state(ziptail, "held")
    ziptail.sql("ALTER TABLE other DROP PRIMARY KEY")
    ziptail.wait_for_exit(78)
    assert "all 2 tables are held" in ziptail.log()


@pytest.mark.parametrize("setting", ["exclude", "mask"])
def test_a_vanished_hidden_column_holds_until_a_reload_mends_it(ziptail, setting):
    two_tables(ziptail, **{setting: ["secret"]})
    ziptail.set_mask_key(b"key")
    ziptail.start()
    wait_for_state(ziptail, "following")
    commit(ziptail, 2, "ALTER TABLE t DROP secret")
    commit(ziptail, 3, "UPDATE t SET v = 3")
    wait_for_state(ziptail, "held")
    assert "has vanished" in ziptail.table_status("dim_t_zip")["problem"]
    commit(ziptail, 4, "UPDATE t SET v = 4")
    mapping = ziptail.config["tables"][0]
    del mapping[setting]
    mapping.update({"exclude": ["secret"]} if setting == "mask" else {})
    ziptail.reload()
    ziptail.wait_until(lambda: versions(ziptail) == ["1:1@1", "1:3@3", "1:4@4"])
    assert ziptail.status()["gaps"] == []


def test_a_lost_privilege_holds_one_table(ziptail, server):
    two_tables(ziptail)
    account = grant_only(ziptail, "t", "other")
    ziptail.once()
    ziptail.sql(f"REVOKE SELECT ON t FROM {account.user}")
    ziptail.start()
    wait_for_state(ziptail, "held")
    assert "GRANT SELECT" in ziptail.table_status("dim_t_zip")["problem"]
    commit(ziptail, 3, "UPDATE t SET v = 3")
    assert_other_goes_on(ziptail)
    ziptail.sql(f"GRANT SELECT ON t TO {account.user}")
    ziptail.wait_until(lambda: versions(ziptail) == ["1:1@1", "1:3@3"])
    assert ziptail.status()["gaps"] == []


def test_a_table_that_does_not_exist_yet_is_loaded_when_it_does(ziptail):
    two_tables(ziptail)
    ziptail.sql("DROP TABLE t")
    ziptail.start()
    wait_for_state(ziptail, "held")
    assert_other_goes_on(ziptail)
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (5, 5)")
    ziptail.wait_until(lambda: ziptail.rows("dim_t_zip", "id, v") == [("5", "5")])


def test_a_locked_table_keeps_no_other_from_loading(ziptail, server):
    two_tables(ziptail)
    with server.session(ziptail.database) as locker:
        locker.sql("LOCK TABLES t WRITE")
        ziptail.start()
        assert_other_goes_on(ziptail)
        waiting = ziptail.table_status("dim_t_zip")
        assert waiting["state"] == "loading" and "Lock wait timeout" in waiting["problem"]
    wait_for_state(ziptail, "following")
    ziptail.wait_until(lambda: ziptail.table_status("dim_t_zip")["problem"] is None)


@pytest.mark.parametrize("kind", ["8.4", "5.7-nogtid"])
def test_a_held_table_whose_log_is_purged_goes_on_with_a_gap(private_server, make_ziptail, kind):
    ziptail = make_ziptail(private_server(kind))
    two_tables(ziptail)
    ziptail.once()
    commit(ziptail, 2, "ALTER TABLE t DROP PRIMARY KEY")
    commit(ziptail, 3, "UPDATE t SET v = 3")
    ziptail.sql("FLUSH BINARY LOGS")
    ziptail.once(status=78)
    name, _ = ziptail.server.binlog_position()
    wait_until(lambda: not ziptail.sql("PURGE BINARY LOGS TO %s", name)
               and len(ziptail.sql("SHOW BINARY LOGS")) == 1, "the purge")
    commit(ziptail, 4, "ALTER TABLE t ADD PRIMARY KEY (id)", "UPDATE other SET v = 4")
    ziptail.once()
    ziptail.assert_mirrors("t")
    assert versions(ziptail, "other") == ["1:1@1", "1:4@4"]
    (gap,) = ziptail.status()["gaps"]
    assert gap["source"].endswith(".t") and gap["from"][:10] == on(2) and "purged" in gap["cause"]


def test_a_held_table_comes_through_a_failover(private_server, make_ziptail):
    primary, replica = private_server("8.4"), private_server("8.4")
    replica.replicate(primary)
    ziptail = make_ziptail(primary)
    two_tables(ziptail)
    ziptail.once()
    commit(ziptail, 2, "ALTER TABLE t DROP PRIMARY KEY")
    commit(ziptail, 3, "UPDATE t SET v = 3", "UPDATE other SET v = 3")
    ziptail.once(status=78)
    commit(ziptail, 4, "ALTER TABLE t ADD PRIMARY KEY (id)", "UPDATE t SET v = 4")
    replica.catch_up(primary)
    replica.promote()
    ziptail.config["source"] = replica.address()
    ziptail.once()
    assert versions(ziptail) == ["1:1@1", "1:3@3", "1:4@4"]
    assert len(ziptail.history("--table", "other", "1")) == 2
    assert ziptail.status()["gaps"] == []


def test_a_prepared_transaction_follows_a_table_out_and_back(ziptail, server):
    two_tables(ziptail)
    ziptail.sql("INSERT INTO t VALUES (2, 1, 0)")
    ziptail.once()
    xid = f"'{ziptail.database}'"
    with server.session(ziptail.database) as branch:
        branch.sql(f"XA START {xid}; UPDATE t SET v = 4 WHERE id = 1; UPDATE other SET v = 4;"
                   f"XA END {xid}; XA PREPARE {xid}")
        commit(ziptail, 2, "SET binlog_row_image = MINIMAL; UPDATE t SET v = 2 WHERE id = 2;"
                           "SET binlog_row_image = FULL")
        assert "rescanned" in ziptail.once().stderr
        branch.commit(f"XA COMMIT {xid}", at=f"{on(4)} 12:00")
    assert "rescan" not in ziptail.once().stderr
    assert versions(ziptail) == ["1:1@1", "1:4@4", "2:1@1", "2:2@2"]
    assert versions(ziptail, "other") == ["1:1@1", "1:4@4"]


def test_a_load_has_no_gap_though_a_transaction_is_always_prepared(ziptail, server, proxy_for):
    two_tables(ziptail)
    added = ziptail.config["tables"].pop(0)
    proxy = proxy_for(ziptail)
    ziptail.config["source"]["tls"] = {"mode": "disabled"}
    ziptail.start()
    assert_other_goes_on(ziptail)
    xid = f"'{ziptail.database}'"
    prepare = f"XA START {xid}; UPDATE t SET v = v + 1; XA END {xid}; XA PREPARE {xid}"
    with server.session(ziptail.database) as branch:
        def commit_during_each_scan(request):
            if b"`t` FORCE INDEX" in request:
                branch.sql(f"XA COMMIT {xid}; {prepare}")

        branch.sql(prepare)
        proxy.tap = commit_during_each_scan
        ziptail.config["tables"].append(added)
        ziptail.reload()
        ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the first export")
        proxy.tap = lambda _: None
        branch.sql(f"XA COMMIT {xid}")
    ziptail.eventually(lambda: ziptail.assert_mirrors("t"))
    assert ziptail.status()["gaps"] == []
    assert ziptail.log().count("has to wait") == 1
    values = [each["changed"]["v"]["new"] for each in ziptail.history("--table", "t", "1")]
    assert len(values) > 2 and values == list(range(values[0], values[-1] + 1))


@pytest.mark.parametrize("setting", [{"exclude": ["secret"]}, {"include": ["name"]}], ids=str)
def test_a_prepared_transaction_keeps_no_excluded_value_in_the_store(ziptail, setting):
    """A killed daemon leaves its writes in RocksDB's log, which is not compressed."""
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, name TEXT, secret TEXT)")
    ziptail.map("t", **setting)
    ziptail.start()
    wait_for_state(ziptail, "following")
    ziptail.sql("XA START 'x'; INSERT INTO t VALUES (1, 'kept-marker', 'excluded-marker');"
                "XA END 'x'; XA PREPARE 'x'")

    def stored():
        return b"".join(path.read_bytes() for path in ziptail.store.glob("rocksdb/*.log"))

    ziptail.wait_until(lambda: b"kept-marker" in stored(), "the transaction to be parked")
    ziptail.kill()
    found = b"excluded-marker" in stored()
    ziptail.sql("XA COMMIT 'x'")
    assert not found
    assert "rescan" not in ziptail.once().stderr
    assert ziptail.rows("dim_t_zip", "id, name") == [("1", "kept-marker")]


def test_gaps_of_one_cause_stay_apart_and_are_all_kept(ziptail):
    """More of them than a table's own record lists."""
    two_tables(ziptail)
    metrics = Metrics(ziptail)
    ziptail.once()
    minutes = range(0, 34 * 3, 3)
    for minute in minutes:
        for at in minute, minute + 1:
            with ziptail.source.dated(f"{on(2)} {10 + at // 60}:{at % 60:02}"):
                ziptail.sql("SET binlog_row_image = MINIMAL; UPDATE t SET v = v + 1")
        ziptail.run("run", "--once")
    gaps = ziptail.status()["gaps"]
    assert [(gap["from"][11:16], gap["to"][11:16]) for gap in gaps] == [
        tuple(f"{10 + at // 60}:{at % 60:02}" for at in (minute, minute + 1)) for minute in minutes]
    assert "in a gap" in ziptail.run("as-of", "--table", "t", f"{on(2)} 10:00:30").stderr
    assert "in a gap" not in ziptail.run("as-of", "--table", "t", f"{on(2)} 10:02:00").stderr
    ziptail.start()
    ziptail.wait_until(lambda: metrics.value("gaps", "dim_t_zip") == len(minutes))


def test_a_failing_export_is_a_problem_of_its_mapping(ziptail):
    two_tables(ziptail)
    ziptail.sql(f"CREATE DATABASE {ziptail.target_database};"
                f"CREATE TABLE {ziptail.target_database}.dim_t_zip (mine INT)")
    ziptail.start()
    assert_other_goes_on(ziptail)
    ziptail.wait_until(lambda: ziptail.table_status("dim_t_zip")["problem"], "the problem")
    failing, other = ziptail.status()["tables"]
    assert failing["state"] == "following" and failing["exported_at"] is None
    assert other["problem"] is None and other["exported_at"]
    assert failing["problem"] in ziptail.run("status").stdout
    ziptail.target.sql("DROP TABLE dim_t_zip")
    ziptail.eventually(lambda: ziptail.run("status", "--check"))
    assert ziptail.table_status("dim_t_zip")["exported_at"]


def test_a_load_from_the_oldest_binlog_starts_over_if_that_expires(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("8.4"))
    two_tables(ziptail)
    fill(ziptail, "t", 400)
    ziptail.sql("FLUSH BINARY LOGS")
    ziptail.config["tables"][0]["first_load"] = {"from": "oldest_binlog"}
    ziptail.config["source"]["scan_rows_per_second"] = 100
    ziptail.start()
    ziptail.wait_until(lambda: "the load goes back" in ziptail.log())
    ziptail.sql("PURGE BINARY LOGS TO %s", ziptail.server.binlog_position()[0])
    ziptail.wait_until(lambda: ziptail.state("dim_t_zip"), "the export")
    ziptail.eventually(lambda: ziptail.assert_mirrors("t"))
    assert "starts again from the end of the log" in ziptail.log()
    assert ziptail.status()["gaps"] == []


def test_a_large_rescan_does_not_wait_for_large_loads(ziptail):
    two_tables(ziptail)
    fill(ziptail, "t", 150)
    ziptail.once()
    for name in "a", "b", "c":
        ziptail.sql(f"CREATE TABLE {name} LIKE t")
        fill(ziptail, name, 20_000)
        ziptail.map(name)
    ziptail.config["source"]["scan_rows_per_second"] = 100
    ziptail.start()
    ziptail.wait_until(lambda: ziptail.table_status("dim_a_zip")["loaded_rows"], "the loads")
    ziptail.sql("ALTER TABLE t MODIFY secret TINYINT")
    ziptail.wait_until(lambda: "rescanned" in ziptail.log())
    assert [table["state"] for table in ziptail.status()["tables"][2:]] == ["loading"] * 3
