#include "unit.h"

#include "model/gtid.h"

#define UUID_A "3e11fa47-71ca-11e1-9e33-c80aa9429562"
#define UUID_B "aaaaaaaa-0000-0000-0000-000000000001"
#define LOCAL_SET(name) ZT_SCOPED(zt_gtid_set_free) struct zt_gtid_set name = {0}

static void parse(struct zt_gtid_set *set, const char *text)
{
    struct zt_error err;
    assert_true(zt_gtid_set_parse(set, text, &err));
}

static void assert_prints(const struct zt_gtid_set *set, const char *expected)
{
    ZT_LOCAL_BUF(text);
    zt_gtid_set_add_text(&text, set);
    assert_string_equal(zt_buf_text(&text), expected);
}

UNIT_TEST(text_is_put_in_order)
{
    static const char *const cases[][2] = {
        {"", ""},
        {UUID_B ":7,\n" UUID_A ":1-91:mytag:1:3-4\n", UUID_A ":1-91:mytag:1:3-4," UUID_B ":7"},
        {UUID_A ":5-9:1-4:7," UUID_A ":Z:2:a_1:1", UUID_A ":1-9:a_1:1:z:2"},
        {"3E11FA47-71CA-11E1-9E33-C80AA9429562:t:1", UUID_A ":t:1"},
        {"2-1-5, 0-3-18446744073709551615", "0-3-18446744073709551615,2-1-5"},
        {"0-1-9,0-2-4", "0-1-9"},
    };
    LOCAL_SET(set);
    for (size_t i = 0; i < ZT_COUNT(cases); i++) {
        parse(&set, cases[i][0]);
        assert_prints(&set, cases[i][1]);
    }
}

UNIT_TEST(bad_text_is_refused)
{
    static const char *const cases[] = {
        UUID_A,
        UUID_A ":",
        UUID_A ":0",
        UUID_A ":5-4",
        UUID_A ":1-",
        UUID_A ":tag",
        UUID_A ":t-g:1",
        UUID_A ":9223372036854775808",
        "3e11:1",
        "0-1",
        "0-1-2-3",
        "4294967296-1-1",
        UUID_A ":1::2",
        "x",
        UUID_A ":1,0-1-1",
        UUID_A ":a23456789012345678901234567890123:1",
    };
    LOCAL_SET(set);
    for (size_t i = 0; i < ZT_COUNT(cases); i++) {
        struct zt_error err;
        assert_false(zt_gtid_set_parse(&set, cases[i], &err));
        assert_non_null(strstr(err.message, "is not a set of GTIDs"));
    }
}

static void assert_wire(const char *text, const char *expected)
{
    LOCAL_SET(set);
    ZT_LOCAL_BUF(wire);
    ZT_LOCAL_BUF(hex);
    parse(&set, text);
    zt_gtid_set_add_wire(&wire, &set);
    zt_buf_add_hex(&hex, zt_buf_bytes(&wire));
    assert_string_equal(zt_buf_text(&hex), expected);
}

UNIT_TEST(the_wire_form_has_tags_only_if_needed)
{
    assert_wire("", "0000000000000000");
    assert_wire(UUID_B ":1-3:5",
                "0100000000000000aaaaaaaa0000000000000000000000010200000000000000"
                "0100000000000000040000000000000005000000000000000600000000000000");
    assert_wire(UUID_B ":1:ab:2", "0102000000000001aaaaaaaa00000000000000000000000100"
                                  "010000000000000001000000000000000200000000000000"
                                  "aaaaaaaa000000000000000000000001046162"
                                  "010000000000000002000000000000000300000000000000");
}

UNIT_TEST(a_domain_keeps_its_last_gtid)
{
    LOCAL_SET(set);
    LOCAL_SET(earlier);
    parse(&set, "0-1-7");
    zt_gtid_set_copy(&earlier, &set);
    struct zt_gtid gtid = {.is_mariadb = true, .server_id = 2, .number = 9};
    assert_false(zt_gtid_set_contains(&set, &gtid));
    zt_gtid_set_insert(&set, &gtid);
    assert_true(zt_gtid_set_contains(&set, &gtid));
    gtid.domain = 3;
    zt_gtid_set_insert(&set, &gtid);
    assert_prints(&set, "0-2-9,3-2-9");
    assert_true(zt_gtid_set_covers(&set, &earlier));
    assert_false(zt_gtid_set_covers(&earlier, &set));
}

static struct zt_gtid nth_gtid(uint64_t n)
{
    return (struct zt_gtid){.number = n / 4 + 1, .uuid = {n & 1}, .tag = {n & 2 ? 't' : 0}};
}

UNIT_TEST(a_set_equals_a_table_of_flags)
{
    uint64_t seed = 1;
    bool is_in[160] = {0};
    LOCAL_SET(set);
    LOCAL_SET(earlier);
    for (int round = 0; round < 800; round++) {
        uint64_t n = unit_random(&seed) % ZT_COUNT(is_in);
        struct zt_gtid gtid = nth_gtid(n);
        ZT_LOCAL_BUF(text);
        zt_gtid_set_add_text(&text, &set);
        parse(&earlier, zt_buf_text(&text));
        assert_prints(&earlier, zt_buf_text(&text));
        zt_gtid_set_insert(&set, &gtid);
        assert_true(zt_gtid_set_covers(&set, &earlier));
        assert_int_equal(zt_gtid_set_covers(&earlier, &set), is_in[n]);
        is_in[n] = true;
        for (size_t i = 0; i < ZT_COUNT(is_in); i++) {
            gtid = nth_gtid(i);
            assert_int_equal(zt_gtid_set_contains(&set, &gtid), is_in[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_put_in_order),
        cmocka_unit_test(bad_text_is_refused),
        cmocka_unit_test(the_wire_form_has_tags_only_if_needed),
        cmocka_unit_test(a_domain_keeps_its_last_gtid),
        cmocka_unit_test(a_set_equals_a_table_of_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
