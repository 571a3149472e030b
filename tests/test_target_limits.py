"""Whatever `check` passes can be exported, and what does not fit as it is gets TEXT and BLOB."""

import pytest

from test_target import FAMILIES

LOAD = {"day": "2024-01-01"}


def create(ziptail, count, kind, engine="MyISAM"):
    columns = ", ".join(f"c{i:04} {kind.replace('#', str(i))}" for i in range(count))
    ziptail.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, {columns})"
                f" ENGINE = {engine}; INSERT INTO t (id) VALUES (1)")


def fill(ziptail, count, value, day):
    ziptail.commit("UPDATE t SET " + ", ".join(f"c{i:04} = {value}" for i in range(count)), at=day)


def types(ziptail):
    return list(ziptail.target.columns(ziptail.target_database, "dim_t_zip").values())[1:-2]


def assert_refused(ziptail, way_out):
    assert way_out in ziptail.run("check", status=78).stdout
    assert way_out in ziptail.once(status=78).stderr


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
def test_names_must_fit_those_of_files(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    mapping = ziptail.map("t", first_load=LOAD, target="链" * 47, changes="链" * 47 + "é" + "a" * 4)
    ziptail.run("check")
    ziptail.once()
    ziptail.sql("DELETE FROM t")
    ziptail.once()
    assert len(ziptail.rows("链" * 47 + "_all")) == 1
    for section, key, name in [(mapping, "target", "链" * 47 + "a"),
                               (mapping, "changes", "链" * 47 + "é" + "a" * 5),
                               (ziptail.config["target"], "database", "链" * 52)]:
        section[key], name = name, section[key]
        assert_refused(ziptail, f"{key}`")
        section[key] = name


@pytest.mark.parametrize("server, kind, most", [
    ("8.4", "TEXT", 196), ("5.7", "TEXT", 196), ("mariadb", "TEXT", 383),
    ("8.4", "DECIMAL(65)", 278)], indirect=["server"])
def test_a_row_must_fit_innodbs_page(make_ziptail, server, kind, most):
    for count in (most, most + 1):
        ziptail = make_ziptail(server)
        create(ziptail, count, kind)
        ziptail.map("t", first_load=LOAD)
        if count == most:
            ziptail.run("check")
            ziptail.once()
            ziptail.sql("DELETE FROM t")
            ziptail.once()
            assert len(ziptail.rows("dim_t_zip_all")) == 1
        else:
            assert_refused(ziptail, "`exclude`")


def test_a_target_that_is_not_strict_takes_such_a_table(ziptail, server, set_global):
    set_global(server, innodb_strict_mode=0)
    create(ziptail, 220, "TEXT")
    ziptail.map("t", first_load=LOAD)
    assert "warning" in ziptail.run("check").stdout
    ziptail.once()
    fill(ziptail, 220, "REPEAT('x', 40)", "2024-01-02")
    assert "`exclude`" in ziptail.once(status=78).stderr


@pytest.mark.parametrize("server", FAMILIES, indirect=True)
@pytest.mark.parametrize("kind, large", [("VARCHAR(9000)", "text"), ("VARBINARY(36000)", "blob")])
def test_a_row_that_outgrows_the_limit_gets_text_for_its_longest_column(ziptail, kind, large):
    ziptail.sql(f"CREATE TABLE t (id INT PRIMARY KEY, a {kind}, small VARCHAR(500));"
                "INSERT INTO t VALUES (1, REPEAT('链', 9000), 's')")
    ziptail.map("t", first_load=LOAD, changes="ods")
    ziptail.once()
    old = ziptail.target.value("SELECT a FROM dim_t_zip")
    ziptail.commit(f"ALTER TABLE t DROP a, ADD b {kind}", at="2024-01-02")
    ziptail.commit("UPDATE t SET b = 'new '", at="2024-01-03")
    ziptail.run("check")
    ziptail.once()
    assert types(ziptail) == [large, "varchar", kind.split("(")[0].lower()]
    assert ziptail.target.sql("SELECT a, LENGTH(b) FROM dim_t_zip_all ORDER BY start_date") == [
        (old, None), (None, 4)]
    ziptail.run("verify")


@pytest.mark.parametrize("server, kind, is_kept_at_first", [
    pytest.param("8.4", "VARCHAR(60)", True, marks=pytest.mark.sanitize),
    ("5.7", "VARCHAR(60)", True), ("mariadb", "VARCHAR(60)", False), ("8.4", "BINARY(240)", False)],
    indirect=["server"])
def test_a_row_that_outgrows_the_page_gets_text_once_it_has_to(ziptail, kind, is_kept_at_first):
    create(ziptail, 40, kind)
    ziptail.map("t", first_load=LOAD)
    assert "warning" not in ziptail.run("check").stdout
    ziptail.once()
    assert (len(set(types(ziptail))) == 1) == is_kept_at_first
    fill(ziptail, 40, "REPEAT('😀', 60)", "2024-01-02")
    ziptail.once()
    assert sum(name in ("text", "blob") for name in types(ziptail)) == 8
    fill(ziptail, 40, "REPEAT('😁', 59)", "2024-01-03")
    assert "rebuil" not in ziptail.once().stderr
    ziptail.assert_mirrors("t")
    assert len(ziptail.rows("dim_t_zip_all")) == 3
    ziptail.run("verify")


@pytest.mark.parametrize("target, kind, most", [
    ("5.7", f"INT COMMENT '{'x' * 200}'", 288), ("mariadb", f"INT COMMENT '{'x' * 200}'", 292),
    ("mariadb", "ENUM('#')", 255)], ids=["5.7", "mariadb", "labels"])
def test_a_definition_must_fit_an_frm_file(make_ziptail, server, shared_server, target, kind, most):
    for count in (most, most + 2):
        ziptail = make_ziptail(server)
        ziptail.publish_to(shared_server(target))
        create(ziptail, count, kind, "InnoDB")
        ziptail.map("t")
        if count == most:
            ziptail.run("check")
            ziptail.once()
        else:
            assert_refused(ziptail, "`exclude`")


def test_a_column_name_that_innodb_keeps_for_itself(ziptail):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, FTS_DOC_ID BIGINT UNSIGNED NOT NULL)")
    mapping = ziptail.map("t")
    assert_refused(ziptail, "FTS_DOC_ID")
    mapping["exclude"] = ["FTS_DOC_ID"]
    ziptail.once()


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
def test_types_that_only_mariadb_can_declare(ziptail, shared_server):
    ziptail.publish_to(shared_server("8.4"))
    values = ("0." + "1" * 38, "x" * 300)
    ziptail.sql(f"CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(40,38), e ENUM('{values[1]}'));"
                "INSERT INTO t VALUES (1, %s, %s)", *values)
    ziptail.map("t")
    ziptail.once()
    assert ziptail.rows("dim_t_zip", "d, e") == [values]
    ziptail.run("verify")


@pytest.mark.parametrize("server", ["8.4", "mariadb"], indirect=True)
@pytest.mark.parametrize("size, kind", [(65522, "varbinary"), (65523, "blob")])
def test_a_row_that_just_fits_keeps_its_types(ziptail, size, kind):
    create(ziptail, 1, f"VARBINARY({size})", "InnoDB")
    ziptail.map("t", first_load=LOAD)
    ziptail.once()
    fill(ziptail, 1, f"REPEAT(CHAR(0), {size})", "2024-01-02")
    ziptail.once()
    assert types(ziptail) == [kind]
    ziptail.assert_mirrors("t")


@pytest.mark.parametrize("server", ["mariadb"], indirect=True)
@pytest.mark.parametrize("kind", ["TEXT", "TINYBLOB"])
def test_a_key_that_is_unique_by_its_hash(ziptail, kind):
    ziptail.sql(f"CREATE TABLE t (k {kind} NOT NULL UNIQUE, a INT);"
                "INSERT INTO t VALUES ('a', 1), ('b', 2)")
    mapping = ziptail.map("t", first_load=LOAD, key=["k"])
    assert_refused(ziptail, "`mask`")
    (ziptail.folder / "mask.key").write_text("secret" * 8)
    ziptail.config["mask_key_file"] = "mask.key"
    mapping["mask"] = ["k"]
    ziptail.run("check")
    ziptail.once()
    assert len(ziptail.rows("dim_t_zip")) == 2
