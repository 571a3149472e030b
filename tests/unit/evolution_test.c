/* tests/test_ddl_reader.py holds the answers against real servers. These are the answers' shapes,
 * and the cases in which they must be "unknown". */
#include "evolution_fixture.h"
#include "model/value_text.h"
#include "unit.h"

static const struct zt_evolution *run(struct world *world, const char *sql)
{
    world_run(world, zt_bytes_text(sql));
    return &world->tables[0];
}

/* "a<0" is the old column 0 as it was, "a~0" converted, "a?0" unknown; "a=7" is new. */
static void add_column(struct zt_buf *out, const struct zt_column *column,
                       const struct zt_column_origin *origin)
{
    if (origin->values == ZT_COLUMN_CONSTANT) {
        struct zt_value value = zt_value_of(origin->constant);
        zt_value_add_labelled(out, column, &value);
        zt_buf_add_text(out, value.kind == ZT_VALUE_NULL ? "NULL" : "");
        return;
    }
    zt_buf_printf(out, "%s%c", column->name, "<=~?"[origin->values]);
    if (origin->before != ZT_NOT_FOUND) {
        zt_buf_printf(out, "%zu", origin->before);
    }
}

static void expect(struct world *world, const char *sql, const char *meaning)
{
    static const char *const values[] = {"rescan", "kept", "empty"};
    const struct zt_evolution *found = run(world, sql);
    ZT_LOCAL_BUF(text);
    zt_buf_add_text(&text, found->is_known ? values[found->values] : "unknown");
    for (size_t i = 0; i < found->definition.schema.column_count; i++) {
        zt_buf_add_byte(&text, ' ');
        add_column(&text, &found->definition.schema.columns[i], &found->columns[i]);
    }
    if (strcmp(zt_buf_text(&text), meaning) != 0) {
        fail_msg("%.200s\n  means: %s\n  not:   %s (%s)", sql, meaning, zt_buf_text(&text),
                 found->cause);
    }
    assert_int_equal(found->cause != NULL, !found->is_known || found->values == ZT_VALUES_UNKNOWN);
}

static void expect_alter(struct world *world, const char *columns, const char *clauses,
                         const char *meaning)
{
    assert_true(
        run(world, zt_arena_printf(&world->arena, "CREATE TABLE t (%s)", columns))->is_known);
    expect(world, zt_arena_printf(&world->arena, "ALTER TABLE t %s", clauses), meaning);
}

UNIT_TEST(each_column_names_its_old_one)
{
    LOCAL_WORLD(world);
    const char *columns = "a INT, b INT, c TEXT";
    expect_alter(&world, columns, "CHANGE a b INT, RENAME COLUMN b TO a", "kept b<0 a<1 c<2");
    expect_alter(&world, columns, "DROP a, ADD a INT DEFAULT 7 FIRST", "kept a=7 b<1 c<2");
    expect_alter(&world, columns, "ADD x INT AFTER a, MODIFY A INT AFTER c",
                 "kept x=NULL b<1 c<2 A<0");
    expect_alter(&world, columns, "CONVERT TO CHARSET utf8mb4, ADD x CHAR(1) DEFAULT 'é'",
                 "kept a<0 b<1 c~2 x=é");
    expect_alter(&world, columns, "MODIFY a TINYINT, ADD x BIT NOT NULL", "rescan a?0 b<1 c<2 x=0");
    assert_string_equal(world.tables[0].cause,
                        "the column a got a type that may not hold its values");
}

UNIT_TEST(types_that_may_change_values)
{
    static const char *const pairs[][2] = {
        {"BIGINT", "INT"},
        {"INT", "BIGINT UNSIGNED"},
        {"INT UNSIGNED", "INT"},
        {"INT", "DECIMAL(10,1)"},
        {"DECIMAL(10)", "INT"},
        {"DECIMAL(9,4)", "DECIMAL(20,3)"},
        {"DOUBLE", "FLOAT"},
        {"FLOAT", "DOUBLE(20,5)"},
        {"INT", "VARCHAR(20)"},
        {"BINARY(2)", "BINARY(3)"},
        {"VARBINARY(2)", "BINARY(2)"},
        {"VARCHAR(5)", "CHAR(9)"},
        {"TEXT", "VARCHAR(300)"},
        {"TEXT", "TEXT CHARSET utf8mb4"},
        {"CHAR(2) CHARSET utf8mb4", "CHAR(2) CHARSET utf8"},
        {"DATETIME(3)", "DATETIME"},
        {"DATETIME", "TIMESTAMP NULL"},
        {"TIMESTAMP NULL", "TIMESTAMP NOT NULL"},
        {"ENUM('a','b')", "ENUM('a','B')"},
        {"ENUM('a','')", "ENUM('a','') CHARSET gbk"},
        {"SET('a','b')", "SET('b','a')"},
        {"INT NOT NULL", "INT AUTO_INCREMENT KEY"},
        {"INT", "INT AS (1) STORED"},
    };
    LOCAL_WORLD(world);
    for (size_t i = 0; i < ZT_COUNT(pairs); i++) {
        expect_alter(&world, zt_arena_printf(&world.arena, "a %s", pairs[i][0]),
                     zt_arena_printf(&world.arena, "MODIFY a %s", pairs[i][1]), "rescan a?0");
    }
}

UNIT_TEST(defaults_that_only_the_server_knows)
{
    static const char *const columns[] = {
        "INT DEFAULT (1 + 1)",
        "DATETIME DEFAULT NOW()",
        "SERIAL",
        "INT AS (a)",
        "TINYINT DEFAULT (300)",
        "INT DEFAULT 1, ALTER x SET DEFAULT 2",
        "TIMESTAMP DEFAULT '2020-01-02'",
        "TEXT DEFAULT ('é')",
        "ENUM('2','1') DEFAULT 1",
    };
    LOCAL_WORLD(world);
    for (size_t i = 0; i < ZT_COUNT(columns); i++) {
        expect_alter(&world, "a INT", zt_arena_printf(&world.arena, "ADD x %s", columns[i]),
                     "rescan a<0 x?");
    }
}

UNIT_TEST(clauses_that_may_change_any_row)
{
    LOCAL_WORLD(world);
    expect_alter(&world, "a INT", "TRUNCATE PARTITION p0, p1", "rescan a<0");
    expect_alter(&world, "a INT", "IMPORT TABLESPACE", "rescan a?0");
    expect_alter(&world, "a INT", "ENGINE=MEMORY", "rescan a?0");
    expect(&world, "ALTER IGNORE TABLE t ADD UNIQUE (a)", "rescan a?0");
    expect(&world, "ALTER TABLE x EXCHANGE PARTITION p0 WITH TABLE t", "rescan a?0");
    expect_alter(&world, "a INT, g INT AS (a)", "MODIFY a BIGINT", "kept a<0 g<1");
    expect_alter(&world, "a INT, g INT AS (a)", "MODIFY a DECIMAL(20,1)", "rescan a<0 g?1");
}

UNIT_TEST(what_is_not_understood_is_unknown)
{
    static const char *const clauses[] = {
        "SOME NEW CLAUSE",
        "ADD x NEWTYPE",
        "ADD x INT NEW ATTRIBUTE",
        "ADD x CHAR(1) COLLATE new_ci",
        "ADD x ENUM('中')",
        "ADD SYSTEM VERSIONING",
        "ENGINE=BLACKHOLE",
        "ADD x INT COMMENT 'open",
        "DROP missing",
        "ADD a INT",
        "ADD x INT AFTER missing",
        "DROP INDEX missing",
        "DROP FOREIGN KEY missing",
    };
    LOCAL_WORLD(world);
    for (size_t i = 0; i < ZT_COUNT(clauses); i++) {
        expect_alter(&world, "a INT", clauses[i], "unknown");
    }
    expect(&world, "ALTER TABLE t ADD b INT", "unknown");
    expect(&world, "CREATE TABLE IF NOT EXISTS t (a INT)", "unknown");
    expect(&world, "CREATE TABLE t (a INT) SELECT 1 AS b", "unknown");
    expect(&world, "CREATE TABLE t (a INT) PARTITION BY KEY (a) AS SELECT 1 AS b", "unknown");
    expect(&world, "CREATE TABLE t LIKE x", "unknown");
    expect(&world, "CREATE TABLE `t` (\n  `a` enum('?') DEFAULT NULL\n)", "unknown");
    assert_int_equal(run(&world, "TRUNCATE t")->values, ZT_VALUES_NONE);
}

UNIT_TEST(outside_strict_mode)
{
    LOCAL_WORLD(world);
    world.session.sql_mode = 0;
    expect_alter(&world, "a INT", "MODIFY a INT NOT NULL", "rescan a?0");
    expect_alter(&world, "a INT", "ADD PRIMARY KEY (a)", "rescan a?0");
    expect_alter(&world, "a DATE, b INT", "ADD KEY (b)", "rescan a?0 b<1");
    expect_alter(&world, "a DATE, b INT", "ADD KEY (b), ALGORITHM=INPLACE", "kept a<0 b<1");
    expect_alter(&world, "a CHAR(1) CHARSET gbk", "CONVERT TO CHARSET utf8mb4", "rescan a?0");
    expect_alter(&world, "a ENUM('a')", "MODIFY a ENUM('A','a')", "rescan a?0");
    expect_alter(&world, "a ENUM('男') CHARSET gbk", "MODIFY a ENUM('女','男') CHARSET gbk",
                 "kept a<0");
}

UNIT_TEST(timestamps_follow_the_session)
{
    LOCAL_WORLD(world);
    const char *add = "ADD x TIMESTAMP DEFAULT '2020-01-02 03:00:00'";
    world.session.time_zone = zt_bytes_text("+08:00");
    expect_alter(&world, "a INT", add, "kept a<0 x=2020-01-01 19:00:00");
    world.session.time_zone = zt_bytes_text("SYSTEM");
    expect_alter(&world, "a INT", add, "rescan a<0 x?");
    expect_alter(&world, "a TIMESTAMP", "MODIFY a TIMESTAMP(3)", "rescan a?0");
    world.server.is_in_utc = true;
    expect_alter(&world, "a INT", add, "kept a<0 x=2020-01-02 03:00:00");

    world.session.has_timestamp_setting = true;
    expect_alter(&world, "a INT", "ADD x TIMESTAMP, ADD y TIMESTAMP",
                 "rescan a<0 x? y=0000-00-00 00:00:00");
    assert_true(world.tables[0].definition.traits[1].has_on_update);
    assert_false(world.tables[0].definition.traits[2].has_on_update);
}

UNIT_TEST(renames_say_whose_rows_they_are)
{
    LOCAL_WORLD(world);
    run(&world, "CREATE TABLE t (a INT)");
    run(&world, "CREATE TABLE u (b INT)");
    expect(&world, "RENAME TABLE t TO x, u TO t", "kept b<0");
    assert_string_equal(world.tables[0].origin.table, "u");
    assert_string_equal(world.tables[0].successor.table, "x");
    assert_false(world.tables[1].definition.exists);
    assert_null(world.tables[1].origin.table);

    expect(&world, "CREATE TABLE IF NOT EXISTS t (c INT)", "kept b<0");
    expect(&world, "ALTER TABLE t ADD c INT, RENAME u", "empty");
    assert_int_equal(world.tables[1].columns[1].values, ZT_COLUMN_CONSTANT);
    expect(&world, "CREATE TABLE t LIKE u", "empty b? c?");
    expect(&world, "RENAME TABLE IF EXISTS p TO t", "unknown");
    expect(&world, "DROP DATABASE d", "empty");
    assert_null(world.tables[0].successor.table);

    world.server.folds_names = true;
    expect(&world, "CREATE TABLE D.T (a INT) CHARSET gbk", "empty a?");
}

UNIT_TEST(databases_have_a_collation)
{
    LOCAL_WORLD(world);
    run(&world, "ALTER DATABASE CHARACTER SET utf8");
    assert_string_equal(run(&world, "CREATE TABLE t (a INT)")->definition.collation,
                        "utf8mb3_general_ci");
    run(&world, "DROP DATABASE d");
    expect(&world, "CREATE TABLE t (a INT)", "unknown");
    run(&world, "CREATE DATABASE d");
    assert_string_equal(world.database_collation, "gbk_chinese_ci");
    world.session.remaps_collations = true;
    expect(&world, "CREATE TABLE t (a INT) CHARSET utf8mb4", "unknown");
}

UNIT_TEST(foreign_keys_follow_their_parent)
{
    LOCAL_WORLD(world);
    run(&world,
        "CREATE TABLE t (z INT, a INT, FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE)");
    run(&world, "ALTER TABLE p CHANGE id code INT, RENAME TO e.q");
    run(&world, "ALTER TABLE t DROP z, RENAME u");
    const struct zt_foreign_key *key = world.tables[1].definition.foreign_keys;
    assert_string_equal(key->name, "u_ibfk_1");
    assert_string_equal(key->parent_database, "e");
    assert_string_equal(key->parent_table, "q");
    assert_string_equal(key->references[0].parent_column, "code");
    assert_int_equal(key->references[0].column, 0);
    assert_int_equal(key->on_delete, ZT_FK_CASCADE);
    run(&world, "ALTER TABLE u DROP INDEX a");
    assert_false(world.tables[1].is_known);
}

UNIT_TEST(a_name_in_doubt_drops_no_index)
{
    LOCAL_WORLD(world);
    expect_alter(&world, "a INT NOT NULL, KEY (a)", "ADD UNIQUE (a)", "kept a<0");
    assert_true(world.tables[0].definition.indexes[0].is_in_doubt);
    expect(&world, "DROP INDEX a ON t", "unknown");
}

UNIT_TEST(differences_are_found)
{
    static const char *const changes[][2] = {
        {"ADD KEY (b)", NULL},
        {"ADD c INT", "the number of columns"},
        {"MODIFY b ENUM('y')", "the column b"},
        {"MODIFY a INT AUTO_INCREMENT", "the column a"},
        {"COLLATE latin1_bin", "the default collation"},
        {"ENGINE=MyISAM", "the engine"},
        {"PARTITION BY KEY (a)", "whether the table is partitioned"},
        {"ADD UNIQUE (b)", "the index b"},
        {"DROP PRIMARY KEY, ADD PRIMARY KEY (a DESC)", "the index PRIMARY"},
        {"ADD FOREIGN KEY (a) REFERENCES p (id)", "the foreign key t_ibfk_1"},
    };
    LOCAL_WORLD(world);
    for (size_t i = 0; i < ZT_COUNT(changes); i++) {
        struct zt_definition before =
            run(&world, "CREATE TABLE t (a INT KEY, b ENUM('x'))")->definition;
        run(&world, zt_arena_printf(&world.arena, "ALTER TABLE t %s", changes[i][0]));
        const char *found =
            zt_definition_difference(&world.arena, &before, &world.tables[0].definition);
        assert_string_equal(found ? found : "", changes[i][1] ? changes[i][1] : "");
    }
}

static const char *repeat(struct world *world, const char *start, const char *middle, size_t count,
                          const char *end)
{
    ZT_LOCAL_BUF(text);
    zt_buf_add_text(&text, start);
    for (size_t i = 0; i < count; i++) {
        for (const char *at = middle; *at; at++) {
            *at == '#' ? zt_buf_add_digits(&text, i, 1) : zt_buf_add_byte(&text, (uint8_t)*at);
        }
    }
    return zt_arena_printf(&world->arena, "%s%s", zt_buf_text(&text), end);
}

UNIT_TEST(limits_hold_to_the_last)
{
    LOCAL_WORLD(world);
    for (size_t excess = 0; excess <= 1; excess++) {
        size_t depth = ZT_STATEMENT_MAX_DEPTH + excess;
        const char *statements[] = {
            repeat(&world, "CREATE TABLE t (a INT)", " ",
                   ZT_STATEMENT_MAX_SIZE - strlen("CREATE TABLE t (a INT)") + excess, ""),
            repeat(&world, "CREATE TABLE t (a INT DEFAULT ", "(", depth,
                   repeat(&world, "1", ")", depth, ")")),
            repeat(&world, "CREATE TABLE t (", "c# INT, ", ZT_MAX_COLUMNS - 1 + excess, "a INT)"),
            repeat(&world, "CREATE TABLE t (", "KEY (a), ", ZT_MAX_INDEXES + excess, "a INT)"),
        };
        for (size_t i = 0; i < ZT_COUNT(statements); i++) {
            assert_int_equal(run(&world, statements[i])->is_known, !excess);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_column_names_its_old_one),
        cmocka_unit_test(types_that_may_change_values),
        cmocka_unit_test(defaults_that_only_the_server_knows),
        cmocka_unit_test(clauses_that_may_change_any_row),
        cmocka_unit_test(what_is_not_understood_is_unknown),
        cmocka_unit_test(outside_strict_mode),
        cmocka_unit_test(timestamps_follow_the_session),
        cmocka_unit_test(renames_say_whose_rows_they_are),
        cmocka_unit_test(databases_have_a_collation),
        cmocka_unit_test(foreign_keys_follow_their_parent),
        cmocka_unit_test(a_name_in_doubt_drops_no_index),
        cmocka_unit_test(differences_are_found),
        cmocka_unit_test(limits_hold_to_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
