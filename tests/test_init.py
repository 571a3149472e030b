"""`init` prints a configuration that works as it is, and never the password."""

import re
from urllib.parse import quote as escape

import pytest
import yaml

from harness.server import KINDS, READER, WRITER, Account
from harness.session import quote

pytestmark = pytest.mark.any_server

USERS = """CREATE TABLE users (id INT PRIMARY KEY, is_del TINYINT,
                               create_time DATETIME, update_time DATETIME);
           INSERT INTO users VALUES (1, 0, '2024-01-01', '2024-01-01'),
                                    (2, 1, '2024-01-02', '2024-01-03')"""


def url(ziptail, account=READER, rest=""):
    return (f"mysql://{account.user}:{escape(account.password, safe='')}"
            f"@127.0.0.1:{ziptail.server.port}/{ziptail.database}{rest}")


def init(ziptail, source, *arguments, status=0):
    return ziptail.run_bare("init", "--source", source, "--table", *arguments, status=status)


def adopt(ziptail, text, account=READER):
    """Makes a draft the configuration, with the test's own store and target database."""
    text = re.sub(r"(?m)^  path: .*", f"  path: {ziptail.store}", text)
    ziptail.config_text = text.replace("warehouse", ziptail.target_database)
    ziptail.environment["ZIPTAIL_PASSWORD"] = account.password
    return yaml.safe_load(text)


@pytest.mark.parametrize("server", KINDS, indirect=True)
@pytest.mark.parametrize("account", [READER, WRITER], ids=["reader", "writer"])
@pytest.mark.quick
def test_the_draft_passes_check(ziptail, account):
    ziptail.sql(USERS)
    result = init(ziptail, url(ziptail, account), f"{ziptail.database}.users")
    assert "set ZIPTAIL_PASSWORD" in result.stderr
    draft = adopt(ziptail, result.stdout, account)
    assert ("target" in draft) == (account == WRITER)
    assert draft["tables"] == [{"source": f"{ziptail.database}.users", "target": "dim_users_zip",
                                "layout": "daily", "interval": "half_open"}]
    ziptail.run("check")


def test_the_suggestions_work_once_uncommented(ziptail):
    ziptail.sql(USERS)
    text = init(ziptail, url(ziptail, WRITER), "users", "--time-zone", "asia/shanghai").stdout
    draft = adopt(ziptail, text.replace("\n    # ", "\n    "), WRITER)
    assert draft["time_zone"] == "Asia/Shanghai"
    assert draft["tables"][0]["ignore"] == ["update_time"]
    ziptail.once()
    assert ziptail.rows("dim_users_zip_all", "id, start_date, end_date") == [
        ("1", "2024-01-01", "9999-12-31"), ("2", "2024-01-02", "2024-01-03")]


def test_awkward_tables_get_settings_that_work(ziptail):
    names = ["a" * 60 + "1", "a" * 60 + "2", "用户: #1", 'v1.0`"\\', "two\nlines\u2028"]
    for name in names:
        ziptail.sql(f"CREATE TABLE {quote(name)} (`null` INT NOT NULL, `a, b` INT NOT NULL, "
                    "End_Date DATE, UNIQUE (`null`, `a, b`));"
                    f"INSERT INTO {quote(name)} VALUES (1, 2, NULL)")
    text = init(ziptail, url(ziptail, WRITER), *map(quote, names), "--table", names[0]).stdout
    assert len(adopt(ziptail, text, WRITER)["tables"]) == len(names)
    ziptail.run("check")
    ziptail.once()
    views = [name for name in ziptail.target_tables() if name.endswith("_all")]
    assert [ziptail.rows(view, "`a, b`, zip_end_date") for view in views] == [
        [("2", "9999-12-31")]] * len(names)


@pytest.mark.parametrize("zone", ["+05:45", "-03:30"])
def test_the_zone_is_the_sources(ziptail, set_global, zone):
    ziptail.sql(USERS)
    set_global(ziptail.server, time_zone=zone)
    assert yaml.safe_load(init(ziptail, url(ziptail), "users").stdout)["time_zone"] == zone


def test_every_way_to_give_a_password(ziptail):
    account = Account("init_user", "p@ss:/?#é %", READER.privileges)
    ziptail.server.create_account(account)
    ziptail.sql(USERS)
    address = f"127.0.0.1:{ziptail.server.port}/{ziptail.database}"
    typed = account.password.replace("%", "%25")
    drafts = [init(ziptail, source, "users").stdout
              for source in (url(ziptail, account), f"init_user:{typed}@{address}")]
    ziptail.environment["ZIPTAIL_PASSWORD"] = account.password
    drafts.append(init(ziptail, f"mysql://init_user@{address}", "users").stdout)
    assert len(set(drafts)) == 1 and "p@ss" not in drafts[0]

    (ziptail.folder / "secret").write_bytes(f"{account.password}\r\n".encode())
    text = init(ziptail, f"init_user@{address}", "users", "--password-file", "secret").stdout
    assert adopt(ziptail, text)["source"]["password_file"] == str(ziptail.folder / "secret")
    ziptail.run("check")

    (ziptail.folder / "secret").write_text(f"{account.password}\n# as of May\n")
    assert "one line" in init(ziptail, f"init_user@{address}", "users", "--password-file", "secret",
                              status=78).stderr
    ziptail.sql("DROP USER init_user")


def test_parameters_of_the_url(ziptail):
    ziptail.sql(USERS)
    source = url(ziptail, rest=f"?socket={ziptail.server.socket}&ssl-mode=DISABLED")
    assert adopt(ziptail, init(ziptail, source, "users").stdout)["source"] == {
        "socket": str(ziptail.server.socket), "user": READER.user,
        "password_env": "ZIPTAIL_PASSWORD", "tls": {"mode": "disabled"}}
    ziptail.run("check")


@pytest.mark.parametrize("source, cause", [
    ("postgres://u:{}@127.0.0.1", "not one of a MySQL server"),
    ("mysql://u:{}", "has no user"),
    ("mysql://u:{}@", "has no host"),
    ("mysql://u:{}%@127.0.0.1", "%25"),
    ("mysql://u:{}%ff@127.0.0.1", "not UTF-8"),
    ("mysql://u@127.0.0.1:{}", "no number"),
    ("mysql://u:{}@[::1", "malformed host"),
    ("mysql://u@127.0.0.1?password={}", "only the parameters"),
    ("mysql://u:{}@127.0.0.1", "takes database.table")])
def test_a_wrong_url_is_refused_and_not_repeated(ziptail, source, cause):
    result = init(ziptail, source.format(READER.password), "users", status=2)
    assert cause in result.stderr and not result.stdout


def test_what_cannot_be_followed_prints_no_draft(ziptail):
    ziptail.sql(USERS + "; CREATE TABLE loose (a INT UNIQUE)")
    for account, table, cause in [(READER, "absent", "has no table"),
                                  (READER, "loose", "has no key"),
                                  (READER._replace(password="wrong"), "users", "Access denied")]:
        result = init(ziptail, url(ziptail, account), "users", table, status=78)
        assert cause in result.stderr and not result.stdout


MALL = """
CREATE TABLE users (id INT PRIMARY KEY, name TEXT, password_hash CHAR(8), token_count INT,
                    seen TIMESTAMP DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP);
CREATE TABLE sessions (token CHAR(8) PRIMARY KEY);
CREATE TABLE orders (id INT PRIMARY KEY, user INT, total INT,
                     FOREIGN KEY (user) REFERENCES users (id) ON DELETE CASCADE);
CREATE TABLE items (`order` INT, line INT, PRIMARY KEY (`order`, line),
                    FOREIGN KEY (`order`) REFERENCES orders (id) ON DELETE CASCADE);
CREATE TABLE totals (user INT NOT NULL UNIQUE, total INT);
CREATE TABLE offers (id INT PRIMARY KEY, start_date DATE, end_date DATE);
CREATE TABLE Users (id INT PRIMARY KEY);
CREATE TABLE a_name_that_leaves_no_room_for_what_ziptail_adds_to_it (id INT PRIMARY KEY);
CREATE TABLE audit (what TEXT);
CREATE TABLE _orders_new (id INT PRIMARY KEY);
CREATE VIEW big_orders AS SELECT * FROM orders WHERE total > 5;
CREATE TRIGGER sums AFTER INSERT ON orders FOR EACH ROW
    INSERT INTO totals VALUES (NEW.user, NEW.total)
    ON DUPLICATE KEY UPDATE totals.total = totals.total + NEW.total;
CREATE TRIGGER notes AFTER INSERT ON users FOR EACH ROW INSERT INTO audit VALUES (NEW.name);
INSERT INTO users (id, name) VALUES (1, 'a'), (2, 'b');
INSERT INTO orders VALUES (1, 1, 5), (2, 2, 7);
INSERT INTO items VALUES (1, 1), (2, 1), (2, 2)"""


@pytest.mark.parametrize("server", ["5.7", "8.4", "mariadb"], indirect=True)
def test_a_whole_database_needs_no_edit(ziptail):
    plain = [f"t{number}" for number in range(12)]
    ziptail.sql(MALL + "".join(f"; CREATE TABLE {name} LIKE sessions" for name in plain))
    result = init(ziptail, url(ziptail, WRITER), f"{ziptail.database}.*")
    assert sorted(re.findall(r"\.(\w+) is left out: it (\w+ \w+ \w+)", result.stderr)) == [
        ("_orders_new", "is a working"), ("audit", "has no key"), ("big_orders", "is a view")]
    draft = adopt(ziptail, result.stdout, WRITER)
    targets = {each["source"].split(".")[1]: each["target"] for each in draft["tables"]}
    assert len(targets) == 4 and targets["*"] == "dim_{table}_zip"
    assert "problem:" not in ziptail.run("check").stdout
    ziptail.once()

    ziptail.sql("CREATE TABLE reviews (id INT PRIMARY KEY, user INT, words TEXT,"
                "                      FOREIGN KEY (user) REFERENCES users (id) ON DELETE CASCADE);"
                "INSERT INTO reviews VALUES (1, 1, 'é'), (2, 2, 'b');"
                "INSERT INTO orders VALUES (3, 1, 1); DELETE FROM users WHERE id = 2")
    ziptail.once()
    for name in ["users", "orders", "items", "totals", "reviews", *plain]:
        ziptail.assert_mirrors(name, targets.get(name))
    assert [each["kind"] for each in ziptail.history("2", "--table", "reviews")] == [
        "insert", "delete"]
    status = ziptail.status()
    assert [each["state"] for each in status["tables"]] == ["following"] * (len(plain) + 9)
    assert [each["source"] for each in status["skipped"]] == [f"{ziptail.database}.audit"]
    assert status["gaps"] == []
    ziptail.run("verify")


def test_a_pattern_gets_suggestions_that_work(ziptail):
    ziptail.sql(MALL + "; DROP TABLE Users")
    text = init(ziptail, url(ziptail, WRITER), "*s", "o*").stdout
    first, *_, last = adopt(ziptail, text.replace("\n    # ", "\n    "), WRITER)["tables"]
    assert (first["ignore"], first["exclude"]) == (["seen"], ["password_hash"])
    assert last["except"] == [first["source"]]
    ziptail.run("check")
    assert "no such database" in init(ziptail, url(ziptail), "absent.*", status=78).stderr
