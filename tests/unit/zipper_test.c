/* The zipper rules by example. Rows are small numbers, and time counts hours from day 0. */
#include "zipper_fixture.h"

#include "model/value_text.h"
#include "zipper/calendar.h"

static void assert_periods(struct fixture *f, const char *expected)
{
    fold(f);
    assert_string_equal(zt_buf_text(&f->periods), expected);
}

static void assert_changes(struct fixture *f, const char *expected)
{
    fold(f);
    assert_string_equal(zt_buf_text(&f->changes), expected);
}

UNIT_TEST(only_a_days_last_state_counts)
{
    FIXTURE(f, "kab");
    add(&f, ZT_OP_OPEN, 0, "111");
    add(&f, ZT_OP_OPEN, 25, "121");
    add(&f, ZT_OP_OPEN, 26, "111");
    add(&f, ZT_OP_OPEN, 48, "131");
    add(&f, ZT_OP_OPEN, 71, "141");
    assert_periods(&f, "111 0-2@2, 141 2-, ");
    assert_changes(&f, "111 0 insert, 141 2 update, ");
    f.mapping.is_closed = true;
    assert_periods(&f, "111 0-1@1, 141 2-, ");
    f.until = hours(48);
    assert_periods(&f, "111 0-, ");
}

UNIT_TEST(operations_that_change_nothing_do_not_hold_later_ones_back)
{
    FIXTURE(f, "kab");
    add(&f, ZT_OP_OPEN, 24, "111");
    add(&f, ZT_OP_OPEN, 240, "111");
    add(&f, ZT_OP_SOFT_DELETE, 48, "112");
    add(&f, ZT_OP_SOFT_DELETE, 49, "113");
    add(&f, ZT_OP_CLOSE, 240, "");
    add(&f, ZT_OP_OPEN, 0, "114");
    add(&f, ZT_OP_SOFT_DELETE, 72, "115");
    add(&f, ZT_OP_SOFT_DELETE, 73, "116");
    f.mapping.keep = ZT_KEEP_DELETED;
    assert_periods(&f, "111 1-2@2, 115 2-3@3, ");
    f.mapping.keep = ZT_KEEP_BOTH;
    assert_periods(&f, "111 1-2@2, 114 2-3@3, 115 3-3@3, ");
    assert_changes(&f, "111 1 insert, 114 2 update, 115 3 delete, ");
}

UNIT_TEST(a_row_found_deleted_is_filed_under_the_load)
{
    FIXTURE(f, "kab");
    f.table.load_time.micros = hours(96);
    struct zt_operation *loaded = add(&f, ZT_OP_LOADED_DELETED, 24, "111");
    loaded->sequence = 0;
    loaded->until.micros = hours(48);
    assert_periods(&f, "111 1-2@4, ");
    assert_changes(&f, "");
    f.until = hours(48);
    assert_periods(&f, "111 1-, ");
    assert_changes(&f, "");

    f.until = INT64_MAX;
    loaded->until.micros = hours(0);
    assert_periods(&f, "111 1-1@4, ");
    loaded->time.micros = loaded->until.micros = hours(500);
    assert_periods(&f, "111 4-4@4, ");
    add(&f, ZT_OP_OPEN, 97, "122");
    assert_periods(&f, "122 4-, ");
}

UNIT_TEST(columns_come_and_go_without_opening_versions)
{
    FIXTURE(f, "kab");
    add(&f, ZT_OP_OPEN, 0, "111");
    add(&f, ZT_OP_OPEN, 25, "121");
    alter(&f, 26, "bkc");
    add(&f, ZT_OP_OPEN, 48, "11_");
    add(&f, ZT_OP_OPEN, 72, "117");
    assert_periods(&f, "111_ 0-3@3, 11_7 3-, ");
    f.until = hours(24);
    assert_periods(&f, "111 0-, ");
}

UNIT_TEST(an_ignored_column_shows_its_last_value_even_once_dropped)
{
    FIXTURE(f, "kabc");
    f.mapping.ignore = (struct zt_names){(const char *[]){"B", "c"}, 2};
    add(&f, ZT_OP_OPEN, 0, "1111");
    add(&f, ZT_OP_OPEN, 24, "1122");
    alter(&f, 48, "kac");
    add(&f, ZT_OP_OPEN, 72, "113");
    add(&f, ZT_OP_OPEN, 96, "124");
    assert_periods(&f, "1123 0-4@4, 12_4 4-, ");
}

UNIT_TEST(an_excluded_column_leaves_all_history)
{
    FIXTURE(f, "kab");
    add(&f, ZT_OP_OPEN, 0, "111");
    add(&f, ZT_OP_OPEN, 24, "121");
    f.mapping.source.exclude = (struct zt_names){(const char *[]){"a"}, 1};
    assert_periods(&f, "11 0-, ");
    f.mapping.source.exclude.count = 0;
    alter(&f, 240, "kab")->columns[1].is_excluded = true;
    f.until = hours(48);
    assert_periods(&f, "11 0-, ");
    assert_changes(&f, "11 0 insert, ");
}

UNIT_TEST(names_never_clash)
{
    FIXTURE(f, "kab");
    alter(&f, 24, "kcb")->columns[1].name = "A";
    struct zt_shape shape;
    struct zt_error err;
    assert_true(zt_shape_make(&f.arena, &f.table, &f.mapping, INT64_MAX, &shape, &err));
    assert_string_equal(shape.columns[1].name, "a_dropped");
    assert_string_equal(shape.columns[2].name, "A");

    f.mapping.end_column = "B";
    assert_false(zt_shape_make(&f.arena, &f.table, &f.mapping, INT64_MAX, &shape, &err));
    assert_non_null(strstr(err.message, "`end_column`"));
    f.mapping.mask = (struct zt_names){(const char *[]){"nothing"}, 1};
    assert_false(zt_shape_make(&f.arena, &f.table, &f.mapping, INT64_MAX, &shape, &err));
    assert_non_null(strstr(err.message, "'nothing'"));
}

static void add_first_cells(void *context, const struct zt_period *period)
{
    for (size_t i = 0; i < 3; i++) {
        struct zt_value value = zt_value_of(period->cells[i].value);
        zt_value_add_text(context, period->cells[i].column, &value);
        zt_buf_add_byte(context, '|');
    }
}

/* RFC 4231, test case 2, from UTF-16 and from UTF-8. */
UNIT_TEST(masks_hash_the_utf8_text)
{
    FIXTURE(f, "kab");
    f.mapping.mask = (struct zt_names){(const char *[]){"k", "a", "b"}, 3};
    f.mapping.mask_key = zt_bytes_text("Jefe");
    struct zt_column *columns = f.table.schemas[0].columns;
    columns[0].type = columns[1].type = ZT_TYPE_VARCHAR;
    columns[0].charset = "utf8mb4";
    columns[1].charset = "utf16";
    const char *text = "what do ya want for nothing?";
    ZT_LOCAL_BUF(wide);
    for (const char *at = text; *at; at++) {
        zt_write_be(&wide, (uint8_t)*at, 2);
    }
    ZT_LOCAL_BUF(row);
    zt_put_bytes(&row, zt_bytes_text(text));
    zt_put_bytes(&row, zt_buf_bytes(&wide));
    zt_put_null(&row);
    add(&f, ZT_OP_OPEN, 0, "")->row = zt_buf_bytes(&row);

    ZT_LOCAL_BUF(out);
    fold_into(&f, &(struct zt_zipper_sink){.period = add_first_cells, .context = &out});
    assert_string_equal(zt_buf_text(&out),
                        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843|"
                        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843||");
}

UNIT_TEST(equal_bytes_in_another_character_set_are_other_text)
{
    struct zt_column latin = {.type = ZT_TYPE_VARCHAR, .charset = "latin1"};
    struct zt_column unicode = {.type = ZT_TYPE_VARCHAR, .charset = "utf8mb4"};
    ZT_LOCAL_BUF(plain);
    ZT_LOCAL_BUF(accented);
    zt_put_bytes(&plain, zt_bytes_text("e"));
    zt_put_bytes(&accented, zt_bytes_text("é"));
    assert_true(zt_values_equal(&latin, zt_buf_bytes(&plain), &unicode, zt_buf_bytes(&plain)));
    assert_false(
        zt_values_equal(&latin, zt_buf_bytes(&accented), &unicode, zt_buf_bytes(&accented)));
}

UNIT_TEST(the_calendar_agrees_with_the_c_library_around_clock_changes)
{
    const char *zones[] = {"America/Sao_Paulo", "Pacific/Apia", "Australia/Lord_Howe"};
    for (size_t i = 0; i < ZT_COUNT(zones); i++) {
        ZT_LOCAL_ARENA(arena);
        struct zt_calendar *calendar = zt_arena_alloc(&arena, 1, sizeof *calendar);
        struct zt_error err;
        assert_true(zt_zone_set(zones[i], &err));
        for (int64_t at = 15200 * ZT_DAY; at < 15600 * ZT_DAY; at += 1800 * ZT_SECOND) {
            assert_int_equal(zt_calendar_wall(calendar, at), zt_wall_of(at));
            assert_int_equal(zt_calendar_instant(calendar, (struct zt_moment){at, true}),
                             zt_instant_of(at));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_days_last_state_counts),
        cmocka_unit_test(operations_that_change_nothing_do_not_hold_later_ones_back),
        cmocka_unit_test(a_row_found_deleted_is_filed_under_the_load),
        cmocka_unit_test(columns_come_and_go_without_opening_versions),
        cmocka_unit_test(an_ignored_column_shows_its_last_value_even_once_dropped),
        cmocka_unit_test(an_excluded_column_leaves_all_history),
        cmocka_unit_test(names_never_clash),
        cmocka_unit_test(masks_hash_the_utf8_text),
        cmocka_unit_test(equal_bytes_in_another_character_set_are_other_text),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library_around_clock_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
