"""What ziptail makes of DDL, held against what each server makes of it.

ZIPTAIL_SEEDS=100 runs that many seeds of the random test, spread over the servers.
"""

import os
import random
from collections import Counter

import pymysql
import pytest

from harness.evolution import Evolution
from harness.random_ddl import PARENT, Generator
from harness.server import KINDS

each_server = pytest.mark.parametrize("server", KINDS, indirect=True)

TABLE = """CREATE TABLE t (n INT NOT NULL, i INT, d DECIMAL(5,2), f FLOAT, v VARCHAR(9), c CHAR(4),
    x TEXT, b BINARY(2), e ENUM('a','b'), s SET('a','b'), at DATETIME, ts TIMESTAMP NULL,
    UNIQUE by_n (n))"""

# As each of them writes it. A statement that starts with "!" leaves values to the server.
MIGRATIONS = {
    "rails": """
        CREATE TABLE `u` (`id` bigint NOT NULL AUTO_INCREMENT PRIMARY KEY, `name` varchar(255),
            `created_at` datetime(6) NOT NULL, UNIQUE INDEX `index_u_on_name`  (`name`))
            ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
        ALTER TABLE `t` ADD `admin` tinyint(1) DEFAULT FALSE NOT NULL;
        ALTER TABLE `t` ADD `u_id` bigint;
        CREATE INDEX `index_t_on_u_id` USING btree ON `t` (`u_id`);
        ALTER TABLE `t` ADD CONSTRAINT `fk_rails_1a` FOREIGN KEY (`u_id`) REFERENCES `u` (`id`)
            ON DELETE CASCADE;
        ALTER TABLE `t` CHANGE `v` `title` varchar(255) DEFAULT 'x' NOT NULL COMMENT 'a title';
        ALTER TABLE `t` ALTER COLUMN `admin` SET DEFAULT TRUE;
        RENAME TABLE `u` TO other.t;
        ALTER TABLE `t` DROP FOREIGN KEY `fk_rails_1a`;
        DROP INDEX `index_t_on_u_id` ON `t`""",
    "django": """
        CREATE TABLE `u` (`id` integer AUTO_INCREMENT NOT NULL PRIMARY KEY, `bio` longtext NOT NULL,
            `code` char(32) NOT NULL UNIQUE, `age` integer UNSIGNED NOT NULL CHECK (`age` >= 0));
        ALTER TABLE `t` ADD COLUMN `price` numeric(10, 2) DEFAULT '0.50' NOT NULL;
        ALTER TABLE `t` ALTER COLUMN `price` DROP DEFAULT;
        ALTER TABLE `t` ADD COLUMN `ok` bool DEFAULT b'1' NOT NULL;
        ALTER TABLE `t` ADD COLUMN `seen` datetime(6) DEFAULT '2024-05-06 07:08:09.101112' NOT NULL;
        ALTER TABLE `t` ADD COLUMN `ratio` double precision DEFAULT 0.25e0 NOT NULL;
        ALTER TABLE `t` ADD COLUMN `u_id` integer NULL , ADD CONSTRAINT `t_u_id_9f_fk_u_id`
            FOREIGN KEY (`u_id`) REFERENCES `u`(`id`);
        ALTER TABLE `t` ADD CONSTRAINT `t_u_id_n_uniq` UNIQUE (`u_id`, `n`);
        ALTER TABLE `t` MODIFY `i` bigint NOT NULL;
        ALTER TABLE `t` DROP COLUMN `x`""",
    "flyway": """
        /* V2 */ alter table t -- the first
            add column state enum('new', "paid") not null after n, # the second
            add (a int8 default -1, z national varchar(3) default N'é'), drop c, algorithm = copy;
        alter table t modify e enum('c', 'b', 'a') first, modify s set('a', 'c', 'b');
        alter table t change i d decimal(12), change d i decimal(9, 4), modify f real;
        alter table t modify at datetime(3), modify ts timestamp(6) null, modify b varbinary(2);
        alter table t add unique (n), add key (n), add unique (n, i), comment 'x', force;
        alter table t add unique e (n, i), add unique é (i, n);
        alter table t drop key e, drop key é;
        alter table t drop key n_3, default character set gbk;
        alter table t convert to character set utf8mb4 collate utf8mb4_unicode_ci;
        alter table t drop i, add i year not null default 69;
        alter table t partition by range (n) (partition p0 values less than (4),
            partition p1 values less than (9));
        alter table t add partition (partition p2 values less than maxvalue);
        !alter table t drop partition p0;
        alter table t remove partitioning;
        !alter table t modify v varchar(3000), add g int as (n + 1) stored;
        truncate t""",
    "mysqldump": """
        SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', foreign_key_checks = 0;
        /*!40000 ALTER TABLE `t` DISABLE KEYS */;
        /*!40000 ALTER TABLE `t` ENABLE KEYS */;
        CREATE TABLE `u` (\n  `id` int(10) unsigned NOT NULL AUTO_INCREMENT,
            `s` varchar(8) CHARACTER SET utf8 COLLATE utf8_bin DEFAULT '' COMMENT '名',
            `at` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
            `g` point NOT NULL /*!80003 SRID 0 */, `p` int(11) DEFAULT NULL, PRIMARY KEY (`id`),
            UNIQUE KEY `s` (`s`(4)) USING BTREE, KEY `p` (`p`), SPATIAL KEY `g` (`g`),
            CONSTRAINT `u_ibfk_1` FOREIGN KEY (`p`) REFERENCES `gone` (`id`) ON DELETE SET NULL
            ) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 /*!80016 ENCRYPTION='N' */;
        DROP TABLE IF EXISTS `u`""",
    "gh-ost": """
        create /* gh-ost */ table `{database}`.`u` like `{database}`.`t`;
        alter /* gh-ost */ table `{database}`.`u` change v w varchar(20), engine=innodb;
        alter /* gh-ost */ table `{database}`.`u` AUTO_INCREMENT=9;
        rename /* gh-ost */ table `{database}`.`t` to other.`t`, `{database}`.`u` to `t`;
        drop /* gh-ost */ table if exists other.`t`""",
}


def play(evolution, statement):
    leaves_values = statement.startswith("!")
    answers = evolution.run(statement.lstrip("!"))
    assert answers or statement.startswith("SET"), statement
    for answer in answers.values():
        assert answer.is_known, (statement, answer)
        assert (answer.values == "unknown") == leaves_values, (statement, answer)


@each_server
@pytest.mark.quick
def test_migrations_as_tools_write_them(server):
    with Evolution(server, "t", "u", "other.t") as evolution:
        for script in MIGRATIONS.values():
            evolution.set(sql_mode="STRICT_ALL_TABLES", foreign_key_checks=0)
            evolution.run("DROP TABLE IF EXISTS t, u, other.t")
            evolution.run(TABLE)
            evolution.fill("t")
            for statement in script.split(";"):
                play(evolution, statement.strip())

        # pt-online-schema-change makes its copy from what the server prints.
        (_, printed), = evolution.session.sql("SHOW CREATE TABLE t")
        play(evolution, printed.replace("`t`", "`{database}`.`u`", 1))
        play(evolution, "RENAME TABLE t TO other.t, u TO t")


IMPLICIT = """tinyint; decimal(5,2); float; bit(3); year; date; datetime(3); time; char(2); text;
    varchar(2); binary(2); varbinary(2); blob; enum('b','a'); set('a')"""
DEFAULTS = r"""int DEFAULT '-12'; int unsigned DEFAULT 2.5; bigint DEFAULT 0x1F; int DEFAULT 1e2;
    decimal(6,2) DEFAULT -9.995; decimal(30) DEFAULT 123456789012345678901234; float DEFAULT .1;
    double(9,3) DEFAULT '1.2345'; bit(9) DEFAULT b'100000001'; bit(8) DEFAULT 'a'; year DEFAULT '0';
    date DEFAULT 20200102; date DEFAULT '99-1-2'; datetime DEFAULT '1999-12-31 23:59:59.5';
    datetime(2) DEFAULT '2020/1/2T3:4:5.678'; time(1) DEFAULT '-2 03:04:05.6';
    time DEFAULT 1112; timestamp NULL DEFAULT '2020-01-02 03:04:05'; char(4) DEFAULT 'a ' "b ";
    varchar(9) DEFAULT 'it''s\n\%'; varchar(2) CHARSET gbk DEFAULT '中'; char(6) DEFAULT -01.50;
    varchar(2) CHARSET utf16 DEFAULT '😀'; char(2) DEFAULT _utf8mb4 x'C3A9'; binary(3) DEFAULT 0x41;
    enum('a','b') DEFAULT 'B'; set('a','b','c') DEFAULT 'c,a';
    long varchar DEFAULT NULL; middleint zerofill DEFAULT TRUE; fixed DEFAULT +1"""
NEWER = "text DEFAULT ('a'); int DEFAULT (-1); json DEFAULT ('{}'); int INVISIBLE DEFAULT 1"
OWN = {"5.7": "json NOT NULL", "9.6": f"{NEWER}; json NOT NULL; vector(2)",
       "mariadb": f"{NEWER}; uuid NOT NULL; inet6 DEFAULT '::1'; blob COMPRESSED DEFAULT 'a';"
                  "datetime DEFAULT DATE '2020-01-02'"}


@each_server
def test_added_columns_have_their_constants(server):
    columns = [f"{each} NOT NULL" for each in IMPLICIT.split(";")]
    columns += f"{DEFAULTS}; {OWN.get(server.kind, NEWER)}".split(";")
    with Evolution(server) as evolution:
        evolution.set(sql_mode="", time_zone="-03:30")
        for algorithm in "DEFAULT", "COPY":
            evolution.run("DROP TABLE IF EXISTS t")
            evolution.run("CREATE TABLE t (n INT NOT NULL, UNIQUE by_n (n))")
            evolution.fill("t")
            play(evolution, f"ALTER TABLE t ALGORITHM={algorithm}, "
                 + ", ".join(f"ADD c{number} {each}" for number, each in enumerate(columns)))


@pytest.mark.parametrize("server, seed", [
    (KINDS[seed % len(KINDS)], seed)
    for seed in range(int(os.environ.get("ZIPTAIL_SEEDS", len(KINDS))))], indirect=["server"])
def test_random_ddl(server, seed):
    chance = random.Random(seed)
    generator = Generator(chance, server.kind)
    counts = Counter()
    with Evolution(server, "t", "u", "other.t", "p", "q") as evolution:
        if server.kind == "9.6":
            # 9.6.0 can crash when one of those threads finds a duplicate.
            evolution.set(innodb_ddl_threads=1, innodb_parallel_read_threads=1)
        evolution.run(PARENT)
        while counts["statements"] < 150:
            if chance.random() < 0.2:
                evolution.set(**generator.settings())
            try:
                answers = evolution.run(generator.statement(evolution.live))
            except pymysql.MySQLError:
                if not evolution.session.connection.open:
                    pytest.fail(f"the server crashed on {evolution.history[-1]}\n{server.log()}")
                continue
            counts["statements"] += 1
            counts["known"] += all(answer.is_known for answer in answers.values())
            if "t" in answers and evolution.live["t"]:
                counts["kept, with rows"] += answers["t"].values == "kept" and answers["t"].rows > 0
                if answers["t"].rows == 0 or chance.random() < 0.25:
                    evolution.fill("t", chance, is_awkward=chance.random() < 0.4)
            if chance.random() < 0.05:
                evolution.read("t")
    assert counts["known"] >= 125 and counts["kept, with rows"] >= 45, counts
