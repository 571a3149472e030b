#include "schema/statement/statement.h"

#include "unit.h"

struct example {
    const char *sql, *meaning;
};

static void describe_touch(struct zt_buf *out, const struct zt_touch *touch)
{
    static const char *const effects[] = {"cosmetic", "emptied", "dropped", "changed"};
    zt_buf_printf(out, "%s%s.%s %s%s", out->size ? ", " : "", touch->database,
                  touch->table ? touch->table : "*", effects[touch->effect],
                  touch->is_conditional ? " if new" : "");
    for (size_t i = 0; i < touch->renamed_column_count; i++) {
        zt_buf_printf(out, " %s>%s", touch->renamed_columns[i].from, touch->renamed_columns[i].to);
    }
    for (size_t i = 0; i < touch->dropped_column_count; i++) {
        zt_buf_printf(out, " -%s", touch->dropped_columns[i]);
    }
    for (size_t i = 0; i < touch->dropped_index_count; i++) {
        zt_buf_printf(out, " -index:%s", touch->dropped_indexes[i]);
    }
}

static void expect_in(struct zt_statement_input session, const char *sql, const char *meaning)
{
    static const char *const kinds[] = {
        "harmless",    "begin",     "commit",      "rollback", "savepoint",
        "rollback to", "xa commit", "xa rollback", "",         "opaque",
    };
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(found);
    session.text = zt_bytes_text(sql);
    session.database = zt_bytes_text("d");
    session.charset = session.charset ? session.charset : "utf8mb4";
    struct zt_statement statement = zt_statement_read(&arena, &session);
    zt_buf_add_text(&found, kinds[statement.kind]);
    if (statement.name) {
        zt_buf_printf(&found, " %s", statement.name);
    }
    for (size_t i = 0; i < statement.touch_count; i++) {
        describe_touch(&found, &statement.touches[i]);
    }
    if (strcmp(zt_buf_text(&found), meaning) != 0) {
        fail_msg("%s\n  means: %s\n  not:   %s", sql, meaning, zt_buf_text(&found));
    }
}

static void expect(const char *sql, const char *meaning)
{
    expect_in((struct zt_statement_input){0}, sql, meaning);
}

static void expect_each(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect(examples[i].sql, examples[i].meaning);
    }
}

static void expect_alike(const char *prefix, const char *const *rests, size_t count,
                         const char *meaning)
{
    ZT_LOCAL_ARENA(arena);
    for (size_t i = 0; i < count; i++) {
        expect(zt_arena_printf(&arena, "%s%s", prefix, rests[i]), meaning);
    }
}

UNIT_TEST(transaction_control)
{
    static const struct example examples[] = {
        {"BEGIN", "begin"},
        {"XA START X'78',X'',1", "begin"},
        {"COMMIT", "commit"},
        {"ROLLBACK", "rollback"},
        {"SAVEPOINT `a``b`", "savepoint a`b"},
        {"ROLLBACK TO `S`", "rollback to S"},
        {"ROLLBACK TO `savepoint`", "rollback to savepoint"},
        {"XA END X'78',X'',1", "harmless"},
        {"XA COMMIT X'7A',X'',1", "xa commit X'7a',X'',1"},
        {"XA ROLLBACK X'00',X'ff27',0", "xa rollback X'00',X'ff27',0"},
        {"XA COMMIT X'78',X'',1 ONE PHASE", "commit"},
        {"XA COMMIT X'7',X'',1", "opaque"},
    };
    expect_each(examples, ZT_COUNT(examples));

    ZT_LOCAL_BUF(xid);
    zt_xid_add_text(&xid, 1, zt_bytes_text("z"), (struct zt_bytes){0});
    assert_string_equal(zt_buf_text(&xid), "X'7a',X'',1");
}

UNIT_TEST(commit_allocates_nothing)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_statement_input input = {.text = zt_bytes_text("COMMIT"), .charset = "gbk"};
    assert_int_equal(zt_statement_read(&arena, &input).kind, ZT_STATEMENT_COMMIT);
    assert_null(arena.blocks);
}

UNIT_TEST(other_objects_are_harmless)
{
    static const char *const statements[] = {
        "",
        "# Dummy event replacing event type 160 that slave cannot handle.",
        "GRANT SELECT ON d.t TO u",
        "REVOKE ALL ON d.t FROM u",
        "CREATE USER u IDENTIFIED WITH 'x' AS '\\'",
        "RENAME USER t TO u",
        "SET PASSWORD FOR u='*00'",
        "SET DEFAULT ROLE r FOR u",
        "FLUSH PRIVILEGES",
        "ANALYZE TABLE t UPDATE HISTOGRAM ON a",
        "OPTIMIZE TABLE t",
        "CREATE DATABASE d",
        "ALTER DATABASE d CHARACTER SET latin1",
        "CREATE OR REPLACE ALGORITHM=MERGE DEFINER=`u`@`%` VIEW v AS SELECT * FROM t",
        "CREATE DEFINER=`u`@`%` TRIGGER g AFTER INSERT ON t FOR EACH ROW DELETE FROM t",
        "CREATE DEFINER=u PROCEDURE p() BEGIN DROP TABLE t; END",
        "ALTER DEFINER=u EVENT e DO TRUNCATE t",
        "DROP VIEW t",
        "DROP TABLESPACE t",
        "CREATE TEMPORARY TABLE t (a INT)",
        "CREATE OR REPLACE TEMPORARY TABLE t (a INT)",
        "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `t`",
        "CREATE SOMETHING NEW",
    };
    expect_alike("", statements, ZT_COUNT(statements), "harmless");
}

UNIT_TEST(dml_and_the_unreadable_are_opaque)
{
    static const char *const statements[] = {
        "insert into u values (1)",
        "UPDATE v SET a = 'DROP TABLE t'",
        "DELETE FROM u",
        "REPLACE u SET a=1",
        "LOAD DATA INFILE 'f' INTO TABLE u",
        "SELECT `d`.`f`()",
        "WITH c AS (SELECT 1) DELETE FROM u",
        "ANALYZE DELETE FROM u",
        "SET STATEMENT a=1 FOR DELETE FROM u",
        "SET STATEMENT a=1",
        "/* DROP TABLE t",
        "TRUNCATE `t",
        "ALTER TABLE u RENAME TO",
        "RENAME TABLE a TO b, c",
    };
    expect_alike("", statements, ZT_COUNT(statements), "opaque");
}

UNIT_TEST(whole_tables)
{
    static const struct example examples[] = {
        {"TRUNCATE TABLE t", "d.t emptied"},
        {"TRUNCATE TABLE `e`.`t` /* generated by server, implicitly emptying in-memory table */",
         "e.t emptied"},
        {"DROP TABLE IF EXISTS `a`,`e`.`b` /* generated by server */", "d.a dropped, e.b dropped"},
        {"DROP DATABASE IF EXISTS e", "e.* dropped"},
        {"CREATE OR REPLACE SCHEMA e", "e.* dropped"},
        {"CREATE TABLE t LIKE u", "d.t changed"},
        {"CREATE TABLE IF NOT EXISTS e.t(a INT)", "e.t changed if new"},
        {"CREATE OR REPLACE TABLE `t` (\n `a` int\n)", "d.t changed"},
        {"CREATE TABLE `t` (`a` int) START TRANSACTION", "d.t changed"},
        {"REPAIR TABLE a, b QUICK", "d.a changed, d.b changed"},
        {"RENAME TABLE t TO _t_old, _t_new TO t",
         "d._t_old changed, d._t_new dropped, d.t changed"},
        {"RENAME TABLE t TO x, u TO t, x TO u", "d.t changed, d.x dropped, d.u changed"},
        {"RENAME TABLES IF EXISTS t WAIT 1.5 TO e.t", "d.t dropped, e.t changed"},
        {"RENAME TABLE a.bc TO ab.c", "a.bc dropped, ab.c changed"},
        {"ALTER TABLE t RENAME TO e.t", "d.t dropped, e.t changed"},
        {"ALTER TABLE e.t RENAME x, RENAME AS u", "e.t dropped, d.u changed"},
        {"ALTER TABLE t RENAME t, DROP a", "d.t changed -a"},
        {"ALTER TABLE u EXCHANGE PARTITION p WITH TABLE e.t", "e.t changed, d.u changed"},
        {"ALTER TABLE u CONVERT PARTITION p TO TABLE t", "d.t changed, d.u changed"},
        {"ALTER TABLE u CONVERT TABLE t TO PARTITION p VALUES IN (1)", "d.t dropped, d.u changed"},
        {"ALTER IGNORE TABLE t ADD UNIQUE (a)", "d.t changed"},
        {"ALTER ONLINE TABLE IF EXISTS t NOWAIT ADD KEY (a)", "d.t cosmetic"},
        {"ALTER TABLE u SOME NEW ((( SYNTAX '", "d.u changed"},
    };
    expect_each(examples, ZT_COUNT(examples));
}

UNIT_TEST(cosmetic_clauses)
{
    static const char *const clauses[] = {
        "",
        "ADD INDEX i (a, b), ADD UNIQUE KEY (b), ALGORITHM=INPLACE, LOCK = NONE",
        "ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE",
        "ADD CONSTRAINT CHECK (a IN (1, 2))",
        "DROP FOREIGN KEY f, DROP CHECK c",
        "ALTER a SET DEFAULT ', DROP b', ALTER COLUMN b DROP DEFAULT",
        "ALTER INDEX i INVISIBLE",
        "COMMENT 'it''s \\', DROP a' AUTO_INCREMENT=5 DEFAULT CHARACTER SET = latin1;",
        "ENGINE=InnoDB",
        "FORCE",
        "DISABLE KEYS",
        "ADD PARTITION (PARTITION p VALUES LESS THAN (5), PARTITION q VALUES LESS THAN (6))",
        "REORGANIZE PARTITION p, q INTO (PARTITION r VALUES LESS THAN MAXVALUE)",
        "PARTITION BY HASH (id) PARTITIONS 4",
        "COMMENT='' REMOVE PARTITIONING",
    };
    expect_alike("ALTER TABLE t ", clauses, ZT_COUNT(clauses), "d.t cosmetic");
}

UNIT_TEST(changing_clauses)
{
    static const char *const clauses[] = {
        "ADD c INT DEFAULT 7, ALGORITHM=INSTANT",
        "ADD INDEX (a), ADD `index` INT",
        "ADD (c INT, KEY (c))",
        "ADD PRIMARY KEY (a)",
        "ADD CONSTRAINT k PRIMARY KEY (a)",
        "MODIFY a ENUM('b', 'a') FIRST",
        "CHANGE a a BIGINT",
        "ALTER a SET INVISIBLE",
        "CONVERT TO CHARACTER SET utf8mb4",
        "COMMENT 'x' ENGINE=BLACKHOLE",
        "COMMENT 'unclosed",
        "ADD INDEX (a, DROP b",
        "DROP PARTITION p, comment",
        "TRUNCATE PARTITION ALL",
        "REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1))",
        "IMPORT TABLESPACE",
        "ADD SYSTEM VERSIONING",
        "DROP SYSTEM VERSIONING",
        "DROP PERIOD FOR p",
    };
    expect_alike("ALTER TABLE t ", clauses, ZT_COUNT(clauses), "d.t changed");
}

UNIT_TEST(columns_and_indexes)
{
    static const struct example examples[] = {
        {"ALTER TABLE t RENAME COLUMN a TO c, RENAME COLUMN c TO a", "d.t changed a>c c>a"},
        {"ALTER TABLE t CHANGE a `b c` DECIMAL(5,2), CHANGE COLUMN e E INT",
         "d.t changed a>b c e>E"},
        {"ALTER TABLE t CHANGE IF EXISTS t.a d.t.b INT", "d.t changed a>b"},
        {"ALTER TABLE t DROP a, ADD a INT, DROP COLUMN IF EXISTS `key`", "d.t changed -a -key"},
        {"ALTER TABLE t DROP period, DROP system", "d.t changed -period -system"},
        {"ALTER TABLE t DROP KEY i, RENAME INDEX j TO k", "d.t cosmetic -index:i -index:j"},
        {"ALTER TABLE t DROP CONSTRAINT IF EXISTS u", "d.t cosmetic -index:u"},
        {"ALTER TABLE t drop primary key", "d.t cosmetic -index:PRIMARY"},
        {"DROP INDEX `primary` ON t", "d.t cosmetic -index:PRIMARY"},
        {"DROP INDEX IF EXISTS `on` ON e.t", "e.t cosmetic -index:on"},
        {"CREATE UNIQUE INDEX i USING BTREE ON t (a)", "d.t cosmetic"},
        {"CREATE OR REPLACE INDEX i ON t (a)", "d.t cosmetic -index:i"},
    };
    expect_each(examples, ZT_COUNT(examples));
}

UNIT_TEST(spellings)
{
    static const char *const statements[] = {
        "/* c */ truncate /*x*/ d . t",
        "-- u\r\n# u\nTRUNCATE\t`d`.`t`--",
        "/*!50100 TRUNCATE t */",
        "/*!TRUNCATE*/t",
        "/*M!100100TRUNCATE*/ t",
        "TRUNCATE /* 99999 u. */ t",
        "TRUNCATE .t",
        "TRUNCATE [d].[t]",
        "SET STATEMENT a='FOR', b=(1) FOR TRUNCATE t WAIT 5",
    };
    expect_alike("", statements, ZT_COUNT(statements), "d.t emptied");
    expect("TRUNCATE 1e.2$é", "1e.2$é emptied");
    expect("TRUNCATE `a.b\\`", "d.a.b\\ emptied");
    expect_in((struct zt_statement_input){.is_mysql = true}, "TRUNCATE /*M! u. */ t",
              "d.t emptied");
}

UNIT_TEST(sql_modes)
{
    expect_in((struct zt_statement_input){.ansi_quotes = true},
              "ALTER TABLE \"t\\\" DROP \"a\"\"b\"", "d.t\\ changed -a\"b");
    const char *sql = "ALTER TABLE t COMMENT '\\', DROP a -- '";
    expect(sql, "d.t cosmetic");
    expect_in((struct zt_statement_input){.no_backslash_escapes = true}, sql, "d.t changed -a");
}

UNIT_TEST(character_sets)
{
    struct zt_statement_input gbk = {.charset = "gbk"};
    expect_in(gbk, "TRUNCATE `\x81\x60`", "d.乣 emptied");
    expect_in(gbk, "TRUNCATE \x81\x60", "d.乣 emptied");
    expect_in(gbk, "ALTER TABLE t COMMENT '\x81\x5c', DROP \x81\x5c", "d.t changed -乗");
    expect_in(gbk, "DROP TABLE `表` /* generated by server */", "d.表 dropped");
    expect_in(gbk, "SAVEPOINT `表`", "savepoint 表");

    struct zt_statement_input latin1 = {.charset = "latin1"};
    expect_in(latin1, "TRUNCATE\xa0\xe9", "d.é emptied");
    expect_in(latin1, "CREATE TABLE `é` (a INT)", "d.é changed, d.Ã© changed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transaction_control),
        cmocka_unit_test(commit_allocates_nothing),
        cmocka_unit_test(other_objects_are_harmless),
        cmocka_unit_test(dml_and_the_unreadable_are_opaque),
        cmocka_unit_test(whole_tables),
        cmocka_unit_test(cosmetic_clauses),
        cmocka_unit_test(changing_clauses),
        cmocka_unit_test(columns_and_indexes),
        cmocka_unit_test(spellings),
        cmocka_unit_test(sql_modes),
        cmocka_unit_test(character_sets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
