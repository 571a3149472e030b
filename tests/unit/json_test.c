#include "unit.h"

#include <math.h>
#include <stdlib.h>

#include "binlog/json_binary.h"
#include "binlog/json_diff.h"
#include "model/json/document.h"
#include "model/json/opaque.h"
#include "model/json/parse.h"
#include "model/json/print.h"
#include "source/json_scan.h"
#include "sql/json_literal.h"

static bool parse(struct zt_buf *document, const char *text)
{
    struct zt_error err;
    document->size = 0;
    return zt_json_parse(document, zt_bytes_text(text), &err);
}

static void assert_document(const struct zt_buf *document, const char *printed)
{
    ZT_LOCAL_BUF(text);
    zt_json_print(&text, zt_buf_bytes(document));
    assert_string_equal(zt_buf_text(&text), printed);
}

static void assert_prints(const char *text, const char *printed)
{
    ZT_LOCAL_BUF(document);
    assert_true(parse(&document, text));
    assert_document(&document, printed);
}

UNIT_TEST(what_mysql_prints_prints_the_same_again)
{
    static const char *const printed[] = {
        "[100000000000000.0, 1e15, 1.5e15, 1234567890123456.8, 1.2345678901234568e17, 1e23]",
        "[0.0000001, 0.000000000000001, 1e-16, -0.0000000000000012345678901234568, 5e-324]",
        "[0.0, -0.0, 2.50, 18446744073709551615, 18446744073709551616, -9223372036854775809]",
        "[7.120236347223045e-307, 1.7976931348623157e308]",
        "{\"\": null, \"b\": [], \"aa\": {\"键\": \"\\u0000\\b\\t\\n\\f\\r\\u001f\\\"\\\\/\"}}",
    };
    for (size_t i = 0; i < ZT_COUNT(printed); i++) {
        assert_prints(printed[i], printed[i]);
    }
}

UNIT_TEST(other_spellings_give_the_same_document)
{
    assert_prints(" {\"bb\":1,\r\n\"a\":2,\"\":3,\"a\":4} ", "{\"\": 3, \"a\": 4, \"bb\": 1}");
    assert_prints("[1E+2,\"\\ud840\\udc00\\/\\u00E9\"]", "[100.0, \"𠀀/é\"]");
    assert_prints("[-0, \"\x1f\"]", "[-0.0, \"\\u001f\"]"); /* as MySQL 5.7 prints them */
}

UNIT_TEST(every_double_reads_back)
{
    uint64_t seed = 1;
    ZT_LOCAL_BUF(text);
    for (int i = 0; i < 20000; i++) {
        double real = (union zt_double_bits){.bits = unit_random(&seed)}.real;
        if (isfinite(real)) {
            text.size = 0;
            zt_json_print_double(&text, real);
            assert_true(strtod(zt_buf_text(&text), NULL) == real);
        }
    }
}

UNIT_TEST(text_that_is_no_json_is_refused)
{
    static const char *const texts[] = {"",      "[1,]",  "{\"a\"}",     "{1:2}",   "01",  "1.",
                                        "1e",    "1e999", "\"\\ud840\"", "\"\\x\"", "\"a", "nul",
                                        "[] []", "-"};
    ZT_LOCAL_BUF(document);
    for (size_t i = 0; i < ZT_COUNT(texts); i++) {
        assert_false(parse(&document, texts[i]));
    }
}

/* Binary arrays, each of whose `width` elements is the very same next one. */
static void add_nested_arrays(struct zt_buf *binary, size_t depth, size_t width)
{
    size_t header = 4 + 3 * width;
    zt_buf_add_byte(binary, 2);
    for (; depth > 1; depth--) {
        zt_write_le(binary, width, 2);
        zt_write_le(binary, (depth - 1) * header + 4, 2);
        for (size_t i = 0; i < width; i++) {
            zt_buf_add_byte(binary, 2);
            zt_write_le(binary, header, 2);
        }
    }
    zt_buf_add_bytes(binary, LITERAL_BYTES("\0\0\4\0"));
}

static bool read_nested_arrays(size_t depth, size_t width)
{
    ZT_LOCAL_BUF(binary);
    ZT_LOCAL_BUF(document);
    ZT_LOCAL_BUF(scratch);
    add_nested_arrays(&binary, depth, width);
    return zt_json_binary_read(&document, zt_buf_bytes(&binary), 8, 0, &scratch);
}

UNIT_TEST(nesting_has_a_limit)
{
    for (size_t depth = ZT_JSON_MAX_DEPTH; depth <= ZT_JSON_MAX_DEPTH + 1; depth++) {
        char text[2 * ZT_JSON_MAX_DEPTH + 3] = "";
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        ZT_LOCAL_BUF(document);
        assert_int_equal(parse(&document, text), depth == ZT_JSON_MAX_DEPTH);
        assert_int_equal(read_nested_arrays(depth, 1), depth == ZT_JSON_MAX_DEPTH);
    }
}

UNIT_TEST(shared_offsets_cannot_multiply_a_document)
{
    assert_false(read_nested_arrays(100, 2));
}

UNIT_TEST(binary_values_that_servers_read_differently)
{
    ZT_LOCAL_BUF(document);
    ZT_LOCAL_BUF(scratch);
    assert_true(zt_json_binary_read(&document, LITERAL_BYTES("\x0F\xFD\1x"), 5, 0, &scratch));
    assert_document(&document, "\"base64:type253:eA==\"");
    document.size = 0;
    assert_true(zt_json_binary_read(&document, LITERAL_BYTES("\x0F\xFD\1x"), 8, 0, &scratch));
    assert_document(&document, "\"x\"");
}

static void assert_diff(const char *before, struct zt_bytes diff, const char *after)
{
    ZT_LOCAL_BUF(document);
    struct zt_json_diff_workspace workspace = {0};
    assert_true(parse(&document, before));
    bool fits = zt_json_diffs_apply(&document, diff, 8, &workspace);
    zt_json_diff_workspace_free(&workspace);
    assert_int_equal(fits, after != NULL);
    if (after) {
        assert_document(&document, after);
    }
}

UNIT_TEST(diffs_apply_only_where_they_fit)
{
#define TRUE_VALUE "\2\4\1"
    assert_diff("[1, 2]", LITERAL_BYTES("\0\7$[last]" TRUE_VALUE), "[1, true]");
    assert_diff("[1, 2]", LITERAL_BYTES("\1\4$[1]" TRUE_VALUE), "[1, true, 2]");
    assert_diff("[1, 2]", LITERAL_BYTES("\1\4$[9]" TRUE_VALUE), "[1, 2, true]");
    assert_diff("[1, 2]", LITERAL_BYTES("\1\x09$[last-5]" TRUE_VALUE), "[true, 1, 2]");
    assert_diff("{\"a\": 1, \"ab\": 2}", LITERAL_BYTES("\1\3$.z" TRUE_VALUE),
                "{\"a\": 1, \"z\": true, \"ab\": 2}");
    assert_diff("{\"a\": {\"\\\"\": [1]}}", LITERAL_BYTES("\2\x08$.a.\"\\\"\""), "{\"a\": {}}");

    assert_diff("[1, 2]", LITERAL_BYTES("\0\4$[2]" TRUE_VALUE), NULL);
    assert_diff("[1, 2]", LITERAL_BYTES("\2\3$.a"), NULL);
    assert_diff("[1, 2]", LITERAL_BYTES("\2\1$"), NULL);
    assert_diff("[1, 2]", LITERAL_BYTES("\3\4$[0]"), NULL);
    assert_diff("[1, 2]", LITERAL_BYTES("\0\4$[0]\2\4"), NULL);
    assert_diff("{\"a\": 1}", LITERAL_BYTES("\1\3$.a" TRUE_VALUE), NULL);
    assert_diff("{\"a\": 1}", LITERAL_BYTES("\1\5$.b.c" TRUE_VALUE), NULL);
}

UNIT_TEST(opaque_text_reads_back)
{
    uint8_t bytes[120];
    uint64_t seed = 2;
    for (size_t size = 0; size < sizeof bytes; bytes[size++] = (uint8_t)unit_random(&seed)) {
        ZT_LOCAL_BUF(text);
        ZT_LOCAL_BUF(again);
        uint8_t code = 0;
        zt_json_opaque_add_text(&text, 252, zt_bytes_of(bytes, size));
        assert_int_equal(strchr(zt_buf_text(&text), '\n') != NULL, size > 57);
        assert_true(zt_json_opaque_parse(&again, &code, zt_buf_bytes(&text)));
        assert_int_equal(code, 252);
        assert_true(zt_bytes_equal(zt_buf_bytes(&again), zt_bytes_of(bytes, size)));
    }
}

static void assert_literal(const char *text, const char *expected)
{
    ZT_LOCAL_BUF(document);
    ZT_LOCAL_BUF(literal);
    assert_true(parse(&document, text));
    zt_sql_add_json(&literal, zt_buf_bytes(&document));
    assert_string_equal(zt_buf_text(&literal), expected);
}

UNIT_TEST(a_literal_is_plain_text_where_that_is_exact)
{
    assert_literal("{\"it's\": [1, 0.5, \"\\n\"]}", "'{\"it''s\": [1, 0.5, \"\\\\n\"]}'");
    assert_literal("0.9210526315789473", "CAST(0.9210526315789473e0 AS JSON)");
    assert_literal("{\"a\": 2.50, \"b\": [0.5], \"'\": \"'\"}",
                   "CAST(JSON_OBJECT('''','''','a',2.50,'b',CAST('[0.5]' AS JSON)) AS JSON)");
}

static bool is_sure_on(unsigned version, const char *text)
{
    ZT_LOCAL_BUF(document);
    struct zt_error err;
    bool is_sure = false;
    assert_true(zt_json_scan_text(&(struct zt_server){.version = version}, &document,
                                  zt_bytes_text(text), &is_sure, &err));
    return is_sure;
}

UNIT_TEST(only_text_that_two_types_share_is_in_doubt)
{
    assert_true(is_sure_on(80402, "[1, 2.50, 1e30, \"2020-01-01 00:00:00\", \"10:00:00\", null]"));
    static const char *const doubtful[] = {"2.5", "\"2020-01-01\"", "\"-100:00:00.000000\"",
                                           "\"2020-01-01 00:00:00.000000\"", "\"base64:type15:\""};
    for (size_t i = 0; i < ZT_COUNT(doubtful); i++) {
        assert_false(is_sure_on(80402, doubtful[i]));
    }
    assert_false(is_sure_on(50720, "1"));
    assert_true(is_sure_on(50720, "1000000000000000"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_mysql_prints_prints_the_same_again),
        cmocka_unit_test(other_spellings_give_the_same_document),
        cmocka_unit_test(every_double_reads_back),
        cmocka_unit_test(text_that_is_no_json_is_refused),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(shared_offsets_cannot_multiply_a_document),
        cmocka_unit_test(binary_values_that_servers_read_differently),
        cmocka_unit_test(diffs_apply_only_where_they_fit),
        cmocka_unit_test(opaque_text_reads_back),
        cmocka_unit_test(a_literal_is_plain_text_where_that_is_exact),
        cmocka_unit_test(only_text_that_two_types_share_is_in_doubt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
