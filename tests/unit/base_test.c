/* Time, character sets, text and files. */
#include "base/charset.h"
#include "base/file.h"
#include "base/text.h"
#include "base/time.h"
#include "unit.h"

#define HOUR (3600 * ZT_SECOND)

static void set_zone(const char *name)
{
    struct zt_error err;
    assert_true(zt_zone_set(name, &err));
}

static int64_t day(const char *text)
{
    int64_t parsed = 0;
    struct zt_error err;
    assert_true(zt_day_parse(text, &parsed, &err));
    return parsed;
}

static int64_t micros(const char *text)
{
    struct zt_civil civil;
    assert_true(zt_civil_parse(zt_bytes_text(text), &civil));
    return zt_civil_to_micros(&civil);
}

static void assert_day(const char *zone, const char *text, const char *start, int64_t length)
{
    set_zone(zone);
    assert_string_equal(zt_instant_text(zt_day_start(day(text))).text, start);
    assert_int_equal(zt_day_start(day(text) + 1) - zt_day_start(day(text)), length);
}

UNIT_TEST(days_of_unusual_length)
{
    assert_day("America/New_York", "2024-03-10", "2024-03-10T00:00:00-0500", 23 * HOUR);
    assert_day("America/New_York", "2024-11-03", "2024-11-03T00:00:00-0400", 25 * HOUR);
    assert_day("Australia/Lord_Howe", "2023-10-01", "2023-10-01T00:00:00+1030", 47 * HOUR / 2);
    /* Midnight skipped, the hour before it repeated, and the hour after it repeated. */
    assert_day("America/Sao_Paulo", "2018-11-04", "2018-11-04T01:00:00-0200", 23 * HOUR);
    assert_day("America/Sao_Paulo", "2018-02-17", "2018-02-17T00:00:00-0200", 25 * HOUR);
    assert_day("America/Havana", "2023-11-05", "2023-11-05T00:00:00-0400", 25 * HOUR);
    assert_day("Pacific/Apia", "2011-12-30", "2011-12-31T00:00:00+1400", 0);
    assert_day("-03:30", "1969-12-31", "1969-12-31T00:00:00-0330", 24 * HOUR);
    assert_day("+14:00", "9999-12-30", "9999-12-30T00:00:00+1400", 24 * HOUR);
}

UNIT_TEST(every_instant_lies_within_its_day)
{
    static const char *const zones[] = {"America/Sao_Paulo", "America/Havana", "Asia/Beirut",
                                        "Pacific/Apia", "+05:45"};
    for (size_t i = 0; i < ZT_COUNT(zones); i++) {
        set_zone(zones[i]);
        for (int64_t hour = micros("2010-01-01"); hour < micros("2012-01-05"); hour += HOUR) {
            for (int64_t instant = hour - 1; instant <= hour; instant++) {
                assert_true(zt_day_start(zt_day_of(instant)) <= instant);
                assert_true(instant < zt_day_start(zt_day_of(instant) + 1));
            }
        }
    }
}

UNIT_TEST(a_wall_time_means_its_first_instant)
{
    set_zone("Europe/Berlin");
    assert_int_equal(zt_instant_of(micros("2024-10-27 02:30:00")), micros("2024-10-27 00:30:00"));
    assert_int_equal(zt_instant_of(micros("2024-10-27 03:00:00")), micros("2024-10-27 02:00:00"));
    assert_int_equal(zt_instant_of(micros("2024-03-31 02:30:00")), micros("2024-03-31 01:00:00"));
}

UNIT_TEST(zones_and_offsets)
{
    static const char *const unknown[] = {
        "",       "Asia",      "Mars/Olympus",    "CST",      "UTC+8",     "8", "+15:00",
        "+08:60", "right/UTC", "../zoneinfo/UTC", "zone.tab", "localtime",
    };
    set_zone("+0800");
    for (size_t i = 0; i < ZT_COUNT(unknown); i++) {
        struct zt_error err;
        assert_false(zt_zone_set(unknown[i], &err));
        assert_int_equal(err.kind, ZT_NEEDS_FIX);
        assert_int_equal(zt_wall_of(0), 8 * HOUR);
    }
    set_zone("-00:30");
    assert_int_equal(zt_wall_of(0), -HOUR / 2);

    ZT_LOCAL_ARENA(arena);
    assert_string_equal(zt_zone_spelling(&arena, "america/PORT-au-prince"),
                        "America/Port-au-Prince");
    assert_string_equal(zt_zone_spelling(&arena, "utc"), "UTC");
    assert_string_equal(zt_zone_spelling(&arena, "-0:00"), "+00:00");
    assert_string_equal(zt_zone_spelling(&arena, "Asia/Toky?"), "Asia/Toky?");
}

UNIT_TEST(days_as_people_type_them)
{
    static const char *const clear[] = {"2020-06-02", "20200602",  "2020/6/2",
                                        "2020.6.2",   "2020-6-02", "2020年6月2日"};
    static const char *const unclear[] = {
        "01/02/2020", "02.06.2020", "20-06-02",   "200602",     "2020062",    "2020-06",
        "",           "2023-02-29", "2020-22-06", "0000-01-01", "2020-00-10", "2020-06-02x",
    };
    for (size_t i = 0; i < ZT_COUNT(clear); i++) {
        assert_int_equal(day(clear[i]), 18415);
    }
    for (size_t i = 0; i < ZT_COUNT(unclear); i++) {
        int64_t parsed = 0;
        struct zt_error err;
        assert_false(zt_day_parse(unclear[i], &parsed, &err));
        assert_non_null(strstr(err.message, "year"));
    }
    assert_string_equal(zt_day_text(day("0001-01-01")).text, "0001-01-01");
    assert_string_equal(zt_day_text(day("2000-02-29") + 1).text, "2000-03-01");
}

UNIT_TEST(calendar_fields)
{
    static const char *const malformed[] = {"2020-1-1", "2020-13-01", "2020-01-01 24:00:00",
                                            "2020-01-01 00:00:00.", "2020-01-01 00:00:00.1234567"};
    struct zt_civil civil;
    for (size_t i = 0; i < ZT_COUNT(malformed); i++) {
        assert_false(zt_civil_parse(zt_bytes_text(malformed[i]), &civil));
    }
    assert_true(zt_civil_parse(zt_bytes_text("2023-02-31"), &civil));
    assert_false(zt_civil_is_real(&civil));
    assert_int_equal(micros("1970-01-01 00:00:01.5"), 1500000);
    assert_int_equal(zt_whole_days(-1), -1);

    ZT_LOCAL_BUF(text);
    civil = zt_civil_from_micros(-1);
    zt_civil_add_datetime(&text, &civil, 3);
    assert_string_equal(zt_buf_text(&text), "1969-12-31 23:59:59.999");
}

static void every_day_agrees_with_the_c_library(void **state)
{
    (void)state;
    const int64_t year_0 = -719528;
    const int64_t year_10000 = 2932897;
    for (int64_t day = year_0; day < year_10000; day++) {
        int64_t micros = (day + 1) * ZT_DAY - 1;
        struct zt_civil civil = zt_civil_from_micros(micros);
        assert_int_equal(zt_civil_to_micros(&civil), micros);
        assert_true(zt_civil_is_real(&civil));
        civil.day++;
        assert_int_equal(zt_civil_is_real(&civil), zt_civil_from_micros(micros + 1).day != 1);
    }
}

static void assert_decodes(const char *charset, struct zt_bytes code, const char *utf8, bool exact)
{
    ZT_LOCAL_BUF(out);
    assert_int_equal(zt_charset_to_utf8(&out, charset, code), exact);
    assert_string_equal(zt_buf_text(&out), utf8);
}

#define BYTES(literal) zt_bytes_of(literal, sizeof(literal) - 1)

UNIT_TEST(character_sets_both_ways)
{
    const struct {
        const char *charset;
        struct zt_bytes code;
        const char *utf8;
    } examples[] = {
        {"latin1", BYTES("a\x80\x81\xE9"), "a€\xC2\x81é"},
        {"koi8r", BYTES("\xC1"), "а"},
        {"swe7", BYTES("`"), "é"},
        {"gbk", BYTES("\xD6\xD0\x81\x5C"), "中乗"},
        {"gb18030", BYTES("\x94\x39\xFC\x36"), "😀"},
        {"big5", BYTES("\xA4\xA4"), "中"},
        {"sjis", BYTES("\x95\x5C\xB1"), "表ｱ"},
        {"ujis", BYTES("\x8F\xB0\xA1"), "丂"},
        {"euckr", BYTES("\xB0\xA1"), "가"},
        {"ucs2", BYTES("\0a\x4E\x2D"), "a中"},
        {"utf16", BYTES("\xD8\x3D\xDE\x00"), "😀"},
        {"utf16le", BYTES("\x3D\xD8\x00\xDE"), "😀"},
        {"utf32", BYTES("\0\x01\xF6\x00"), "😀"},
        {"utf8mb4", BYTES("a😀"), "a😀"},
    };
    for (size_t i = 0; i < ZT_COUNT(examples); i++) {
        ZT_LOCAL_BUF(code);
        assert_decodes(examples[i].charset, examples[i].code, examples[i].utf8, true);
        assert_true(
            zt_charset_from_utf8(&code, examples[i].charset, zt_bytes_text(examples[i].utf8)));
        assert_true(zt_bytes_equal(zt_buf_bytes(&code), examples[i].code));
    }
}

UNIT_TEST(what_a_character_set_cannot_say)
{
    assert_decodes("gbk", BYTES("\xAA\xA1z"), "\uFFFDz", false);
    assert_decodes("gbk", BYTES("z\xD6"), "z\uFFFD", false);
    assert_decodes("utf16", BYTES("\xD8\x3D"), "\uFFFD", false);
    assert_decodes("utf8mb4", BYTES("a\xFFz"), "a\uFFFDz", false);
    assert_decodes("unheard_of", BYTES("a\xE9"), "a\uFFFD", false);

    ZT_LOCAL_BUF(code);
    assert_decodes("cp932", BYTES("\x87\x90"), "≒", true);
    assert_true(zt_charset_from_utf8(&code, "cp932", BYTES("≒")));
    assert_string_equal(zt_buf_text(&code), "\x81\xE0");
    assert_false(zt_charset_from_utf8(&code, "latin1", BYTES("中")));
    assert_false(zt_charset_from_utf8(&code, "utf8mb3", BYTES("😀")));
    assert_false(zt_charset_from_utf8(&code, "ucs2", BYTES("😀")));
}

UNIT_TEST(steps_keep_trail_bytes_with_their_lead)
{
    assert_int_equal(zt_charset_step(zt_charset_find("gbk"), BYTES("\x81`")), 2);
    assert_int_equal(zt_charset_step(zt_charset_find("gbk"), BYTES("\x81'")), 1);
    assert_int_equal(zt_charset_step(zt_charset_find("gbk"), BYTES("\x81")), 1);
    assert_int_equal(zt_charset_step(zt_charset_find("gb18030"), BYTES("\x81\x30\x81\x30")), 4);
    assert_int_equal(zt_charset_step(zt_charset_find("latin1"), BYTES("\x81`")), 1);
}

UNIT_TEST(names_match_in_any_case)
{
    ZT_LOCAL_ARENA(arena);
    assert_true(zt_text_same_name("Größe_Я", "gRÖßE_я"));
    assert_false(zt_text_same_name("größe", "grösse"));
    assert_false(zt_text_same_name("e", "é"));
    assert_false(zt_text_same_name("a", "ab"));
    assert_string_equal(zt_text_lower(&arena, "Größe_Я中"), "größe_я中");
    assert_int_equal(zt_text_length("a中😀\xFF"), 4);
}

UNIT_TEST(printable_text)
{
    ZT_LOCAL_BUF(out);
    zt_text_add_printable(&out, BYTES("中\n\0\x1B[\xC2\x9B\xFF"));
    assert_string_equal(zt_buf_text(&out), "中\\x0a\\x00\\x1b[\\xc2\\x9b\\xff");
}

UNIT_TEST(numbers_are_digits_alone)
{
    static const char *const others[] = {"", "-1", "+1", " 1", "1.0", "18446744073709551616"};
    uint64_t number = 0;
    for (size_t i = 0; i < ZT_COUNT(others); i++) {
        assert_false(zt_text_to_number(zt_bytes_text(others[i]), &number));
    }
    assert_true(zt_text_to_number(BYTES("018446744073709551615"), &number));
    assert_int_equal(number, UINT64_MAX);
}

static void reading_a_file_takes_room_for_its_size_alone(void **state)
{
    (void)state;
    ZT_LOCAL_BUF(contents);
    struct zt_error err;
    assert_true(zt_file_read("/dev/null", 1024 * ZT_MIB, &contents, &err));
    assert_int_equal(contents.size, 0);
    assert_true(contents.capacity < ZT_MIB);
    assert_false(zt_file_read("/dev/zero", 64 * ZT_KIB, &contents, &err));
    assert_non_null(strstr(err.message, "limit of 64 KiB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(days_of_unusual_length),
        cmocka_unit_test(every_instant_lies_within_its_day),
        cmocka_unit_test(a_wall_time_means_its_first_instant),
        cmocka_unit_test(zones_and_offsets),
        cmocka_unit_test(days_as_people_type_them),
        cmocka_unit_test(calendar_fields),
        cmocka_unit_test(every_day_agrees_with_the_c_library),
        cmocka_unit_test(character_sets_both_ways),
        cmocka_unit_test(what_a_character_set_cannot_say),
        cmocka_unit_test(steps_keep_trail_bytes_with_their_lead),
        cmocka_unit_test(names_match_in_any_case),
        cmocka_unit_test(printable_text),
        cmocka_unit_test(numbers_are_digits_alone),
        cmocka_unit_test(reading_a_file_takes_room_for_its_size_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
