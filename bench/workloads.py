"""The mall_user table, and the traffic that is played on it."""

from pathlib import Path

from harness.product import Word, Ziptail
from harness.server import READER, Account, Server

LOAD_DAY = "2022-03-05"
TRANSACTION_ROWS = 10_000
COLUMNS = "uid, login_name, nick_name, remark, create_time, update_time, is_del"
# Multiplying by a prime visits every key once, far from the last.
STRIDE = 2_654_435_761

SCHEMA = f"""
    CREATE TABLE mall_user (
      uid BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
      login_name VARCHAR(32) NOT NULL,
      nick_name VARCHAR(32) NOT NULL DEFAULT '',
      remark VARCHAR(255) NOT NULL DEFAULT '',
      create_time TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
      update_time TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
      is_del TINYINT NOT NULL DEFAULT 0);
    CREATE TABLE unmapped LIKE mall_user;
    CREATE TABLE numbers (n INT PRIMARY KEY);
    SET cte_max_recursion_depth = {TRANSACTION_ROWS};
    INSERT INTO numbers WITH RECURSIVE c (n) AS (
      SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n + 1 < {TRANSACTION_ROWS}) SELECT n FROM c;
    CREATE PROCEDURE single_rows(total INT, keys_in_use INT)
    BEGIN
      DECLARE i INT DEFAULT 0;
      WHILE i < total DO
        UPDATE mall_user SET remark = CONCAT('单行', i) WHERE uid = i * {STRIDE} % keys_in_use + 1;
        SET i = i + 1;
      END WHILE;
    END"""


# MySQL's defaults, which the harness turns off.
DURABLE = ["--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1", "--innodb-doublewrite=ON",
           "--innodb-flush-method=O_DIRECT"]


def new_server(syncs: bool) -> Server:
    return Server("8.4", "--innodb-buffer-pool-size=6G", "--innodb-redo-log-capacity=2G",
                  "--max-binlog-size=1G", "--local-infile=1", *(DURABLE if syncs else []))


def new_shop(server: Server, folder: Path) -> Ziptail:
    """An empty mall_user, mapped with no target."""
    ziptail = Ziptail(server, folder)
    ziptail.sql(SCHEMA)
    ziptail.map("mall_user", soft_delete={"column": "is_del", "value": 1},
                first_load={"day": LOAD_DAY})
    del ziptail.config["target"]
    return ziptail


def insert(ziptail: Ziptail, start: int, count: int, table: str = "mall_user") -> None:
    for first in range(start + 1, start + count + 1, TRANSACTION_ROWS):
        ziptail.sql(f"""
            INSERT INTO {table} (uid, login_name, nick_name, remark, create_time, update_time)
            SELECT k, CONCAT('loginName', k), CONCAT('nick', LEFT(MD5(k), 8)), '初始数据',
                   FROM_UNIXTIME(1600000000 + 3 * k), FROM_UNIXTIME(1600000000 + 3 * k)
            FROM (SELECT n + {first} k FROM numbers) t WHERE k <= {start + count}""")


def update(ziptail: Ziptail, rows: int, start: int, count: int) -> None:
    """Changes `count` scattered rows. Those from different `start`s are different ones."""
    for first in range(start, start + count, TRANSACTION_ROWS):
        ziptail.sql(f"""
            UPDATE numbers STRAIGHT_JOIN mall_user ON uid = (n + {first}) * {STRIDE} % {rows} + 1
            SET remark = CONCAT('更新', LEFT(MD5(n + {first}), 6))
            WHERE n + {first} < {start + count}""")


def client(server: Server, program: str, *arguments: Word,
           account: Account = READER) -> list[Word]:
    """Over TCP and with the default TLS, as ziptail connects."""
    return [server.program(program), "--no-defaults", "--host=127.0.0.1", f"--port={server.port}",
            f"--user={account.user}", f"--password={account.password}", *arguments]


def print_table(ziptail: Ziptail) -> list[Word]:
    return client(ziptail.server, "mysql", "--quick", "--batch", "--skip-column-names",
                  "--default-character-set=utf8mb4", ziptail.database, "--execute",
                  "SET time_zone = '+08:00'; SELECT * FROM mall_user")


def assert_stored(ziptail: Ziptail) -> None:
    """`verify` alone would pass a store that is right, but behind."""
    status = ziptail.status()
    assert [(status["position"],)] == ziptail.sql("SELECT @@gtid_executed")
    assert status["gaps"] == [] and status["tables"][0]["state"] == "following"
    ziptail.run("verify", timeout=3600)
