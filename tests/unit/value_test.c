/* Values, their text and their keys. */
#include <math.h>

#include "model/key.h"
#include "model/value_text.h"
#include "unit.h"

#define ROUNDS 20000
#define COLUMN(name, ...) (&(struct zt_column){.type = ZT_TYPE_##name, __VA_ARGS__})
#define TEXT(name, size, set) COLUMN(name, .length = (size), .charset = (set))
#define LABELLED(name, list) COLUMN(name, .labels = (list), .label_count = ZT_COUNT(list))
#define LABEL(text)                                                                                \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }

static struct zt_bytes abc[] = {LABEL("a"), LABEL("b"), LABEL("")};
static struct zt_bytes ab[] = {LABEL("a"), LABEL("b")};
static struct zt_bytes ba[] = {LABEL("b"), LABEL("a")};

static void assert_hex(const struct zt_buf *bytes, const char *expected)
{
    ZT_LOCAL_BUF(hex);
    zt_buf_add_hex(&hex, zt_buf_bytes(bytes));
    assert_string_equal(zt_buf_text(&hex), expected);
}

static void key_of(struct zt_buf *key, struct zt_column *column, const struct zt_buf *row)
{
    struct zt_schema schema = {
        .columns = column, .column_count = 1, .key = &(struct zt_key_part){0}, .key_count = 1};
    zt_key_of_row(key, &schema, zt_buf_bytes(row));
}

static void assert_stored(struct zt_column *column, const char *text, const char *row_hex,
                          const char *key_hex)
{
    ZT_LOCAL_BUF(row);
    ZT_LOCAL_BUF(key);
    assert_true(zt_put_from_text(&row, column, zt_bytes_text(text)));
    assert_hex(&row, row_hex);
    key_of(&key, column, &row);
    assert_hex(&key, key_hex);
}

/* Existing stores hold these bytes. */
UNIT_TEST(the_stored_form)
{
    assert_stored(COLUMN(INT, .length = 4), "63", "7f", "813f");
    assert_stored(COLUMN(INT, .length = 8), "300", "01ac02", "82012c");
    assert_stored(COLUMN(INT, .length = 1), "-2", "0201", "7efe");
    assert_stored(COLUMN(DECIMAL, .scale = 3), "01.500", "0303312e35", "0101312e3500");
    assert_stored(COLUMN(DECIMAL, .scale = 2), "-0.00", "40", "01013000");
    assert_stored(COLUMN(FLOAT, .length = 4), "1.5", "040000c03f", "bff8000000000000");
    assert_stored(COLUMN(FLOAT, .length = 8), "1.5", "040000c03f", "bff8000000000000");
    assert_stored(COLUMN(FLOAT, .length = 8), "0.1", "059a9999999999b93f", "bfb999999999999a");
    assert_stored(COLUMN(DATE, .scale = 0), "0000-00-01", "0680c60a", "85141dd76000");
    assert_stored(COLUMN(TIMESTAMP, .scale = 6), "1970-01-01 00:00:01", "0802", "830f4240");
    assert_stored(COLUMN(TIME, .scale = 6), "-00:00:00.000001", "0b01", "7f");
    assert_stored(TEXT(VARCHAR, 9, "ascii"), "ab", "826162", "61620001");
}

static void assert_prints_back(const struct zt_column *column, const char *text)
{
    ZT_LOCAL_BUF(row);
    ZT_LOCAL_BUF(printed);
    assert_true(zt_put_from_text(&row, column, zt_bytes_text(text)));
    struct zt_value value = zt_value_of(zt_buf_bytes(&row));
    zt_value_add_text(&printed, column, &value);
    assert_string_equal(zt_buf_text(&printed), text);
}

UNIT_TEST(text_reads_and_prints_back)
{
    assert_prints_back(COLUMN(INT, .length = 8), "-9223372036854775808");
    assert_prints_back(COLUMN(INT, .length = 8, .is_unsigned = true), "18446744073709551615");
    assert_prints_back(COLUMN(YEAR, .scale = 0), "0000");
    assert_prints_back(COLUMN(DECIMAL, .scale = 0), "-9223372036854775809");
    assert_prints_back(COLUMN(DECIMAL, .scale = 2), "18446744073709551616.00");
    assert_prints_back(COLUMN(DECIMAL, .scale = 30), "-0.500000000000000000000000000000");
    assert_prints_back(COLUMN(DECIMAL, .scale = 30), "7.000000000000000000000000000000");
    assert_prints_back(COLUMN(FLOAT, .length = 4), "16777215");
    assert_prints_back(COLUMN(FLOAT, .length = 4), "0.1");
    assert_prints_back(COLUMN(FLOAT, .length = 8), "0.9210526315789473");
    assert_prints_back(COLUMN(FLOAT, .length = 8), "-0");
    assert_prints_back(COLUMN(DATE, .scale = 0), "2023-02-31");
    assert_prints_back(COLUMN(DATETIME, .scale = 0), "2023-00-00 00:00:00");
    assert_prints_back(COLUMN(DATETIME, .scale = 6), "9999-12-31 23:59:59.999999");
    assert_prints_back(COLUMN(TIMESTAMP, .scale = 0), "0000-00-00 00:00:00");
    assert_prints_back(COLUMN(TIMESTAMP, .scale = 2), "2038-01-19 03:14:07.90");
    assert_prints_back(COLUMN(TIME, .scale = 0), "-838:59:59");
    assert_prints_back(COLUMN(TIME, .scale = 1), "-00:00:00.5");
    assert_prints_back(COLUMN(UUID, .scale = 0), "123e4567-e89b-12d3-a456-426614174000");
    assert_prints_back(COLUMN(INET, .length = 4), "192.0.2.1");
    assert_prints_back(COLUMN(INET, .length = 16), "2001:db8::1");
    assert_prints_back(LABELLED(SET, ab), "a,b");
    assert_prints_back(LABELLED(ENUM, abc), "");
}

static bool reads(const struct zt_column *column, const char *text)
{
    ZT_LOCAL_BUF(row);
    return zt_put_from_text(&row, column, zt_bytes_text(text));
}

UNIT_TEST(text_of_another_type_is_refused)
{
    assert_false(reads(COLUMN(INT, .length = 4), ""));
    assert_false(reads(COLUMN(INT, .length = 4), "1.5"));
    assert_false(reads(COLUMN(INT, .length = 8), "18446744073709551616"));
    assert_false(reads(COLUMN(DECIMAL, .scale = 2), "1,5"));
    assert_false(reads(COLUMN(FLOAT, .length = 4), "1e39"));
    assert_false(reads(COLUMN(FLOAT, .length = 8), "nan"));
    assert_false(reads(COLUMN(DATE, .scale = 0), "2024-01-01 10:00:00"));
    assert_false(reads(COLUMN(TIMESTAMP, .scale = 0), "2023-02-31 00:00:00"));
    assert_false(reads(COLUMN(TIMESTAMP, .scale = 0), "0000-01-01 00:00:00"));
    assert_false(reads(COLUMN(TIME, .scale = 0), "839:00:00"));
    assert_false(reads(COLUMN(TIME, .scale = 0), "10"));
    assert_false(reads(COLUMN(UUID, .scale = 0), "123e4567"));
    assert_false(reads(COLUMN(INET, .length = 4), "::1"));
    assert_false(reads(LABELLED(ENUM, ab), "c"));
    assert_false(reads(LABELLED(SET, ab), "a,c"));
}

UNIT_TEST(every_choice_is_its_own_value)
{
    const struct zt_column *columns[] = {LABELLED(ENUM, abc), LABELLED(SET, abc)};
    const uint64_t counts[] = {4, 8};
    for (size_t i = 0; i < ZT_COUNT(columns); i++) {
        ZT_LOCAL_BUF(row);
        for (uint64_t number = 0; number < counts[i]; number++, row.size = 0) {
            assert_true(zt_put_choice(&row, columns[i], number));
            struct zt_value value = zt_value_of(zt_buf_bytes(&row));
            uint64_t back = 0;
            assert_true(zt_choice_number(columns[i], &value, &back));
            assert_int_equal(back, number);
        }
        assert_false(zt_put_choice(&row, columns[i], counts[i]));
    }
}

UNIT_TEST(a_cut_value_reads_as_damage)
{
    static const uint8_t zeros[200];
    ZT_LOCAL_BUF(row);
    zt_put_unsigned(&row, UINT64_MAX);
    zt_put_real(&row, 0.1);
    zt_put_bytes(&row, zt_bytes_of(zeros, 127));
    zt_put_bytes(&row, zt_bytes_of(zeros, 128));
    zt_put_null(&row);
    for (size_t size = 0; size <= row.size; size++) {
        struct zt_reader in = zt_reader_of(zt_bytes_of(row.data, size));
        for (int i = 0; i < 5; i++) {
            zt_value_read(&in);
        }
        assert_int_equal(in.overrun, size < row.size);
    }
}

/* Of any magnitude, so that small, equal and neighbouring numbers are common. */
static int64_t random_integer(uint64_t *seed, unsigned bits)
{
    unsigned shift = 63 - (unsigned)(unit_random(seed) % bits);
    return (int64_t)unit_random(seed) >> shift;
}

/* Each appends a random value, and returns a number that is in the same order. */
typedef long double value_maker(struct zt_buf *row, uint64_t *seed);

static long double make_integer(struct zt_buf *row, uint64_t *seed)
{
    int64_t integer = random_integer(seed, 64);
    if (unit_random(seed) % 4 == 0) {
        zt_put_unsigned(row, (uint64_t)integer);
        return (uint64_t)integer;
    }
    zt_put_integer(row, integer);
    return integer;
}

static long double make_decimal(struct zt_buf *row, uint64_t *seed)
{
    ZT_LOCAL_BUF(text);
    int64_t thousandths = random_integer(seed, 40);
    zt_buf_printf(&text, "%.3f", (double)thousandths / 1000);
    assert_true(zt_put_decimal(row, zt_buf_bytes(&text)));
    return thousandths;
}

static long double make_real(struct zt_buf *row, uint64_t *seed)
{
    int exponent = (int)random_integer(seed, 10);
    double real = ldexp((double)random_integer(seed, 53), exponent);
    zt_put_real(row, real);
    return real;
}

static long double make_datetime(struct zt_buf *row, uint64_t *seed)
{
    int64_t micros = random_integer(seed, 56);
    struct zt_civil civil = zt_civil_from_micros(micros);
    zt_put_datetime(row, &civil);
    return micros;
}

static long double make_time(struct zt_buf *row, uint64_t *seed)
{
    int64_t micros = random_integer(seed, 22);
    micros *= unit_random(seed) % 2 ? ZT_SECOND : 1;
    zt_put_time(row, micros);
    return micros;
}

static long double make_bytes(struct zt_buf *row, uint64_t *seed)
{
    static const uint8_t alphabet[] = {0, 1, 0xFF};
    uint8_t bytes[4];
    size_t size = unit_random(seed) % (sizeof bytes + 1);
    uint64_t rank = 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        size_t letter = unit_random(seed) % sizeof alphabet;
        bytes[i] = alphabet[letter];
        rank = rank * 4 + (i < size ? letter + 1 : 0);
    }
    zt_put_bytes(row, zt_bytes_of(bytes, size));
    return rank;
}

static int order_of(long double a, long double b)
{
    return (a > b) - (a < b);
}

/* The key is the third column and then the first; the second is excluded. */
static void check_order(enum zt_type type, value_maker *make)
{
    struct zt_column columns[] = {
        {.type = ZT_TYPE_VARBINARY}, {.is_excluded = true}, {.type = type}};
    struct zt_key_part parts[] = {{.column = 2}, {.column = 0}};
    struct zt_schema schema = {.columns = columns, .column_count = 3, .key = parts, .key_count = 2};
    uint64_t seed = type;
    for (int round = 0; round < ROUNDS; round++) {
        struct zt_buf rows[2] = {0};
        struct zt_buf keys[2] = {0};
        long double minor[2];
        long double major[2];
        for (size_t i = 0; i < 2; i++) {
            minor[i] = make_bytes(&rows[i], &seed);
            major[i] = make(&rows[i], &seed);
            zt_key_of_row(&keys[i], &schema, zt_buf_bytes(&rows[i]));
        }
        int expected = order_of(major[0], major[1]);
        expected = expected ? expected : order_of(minor[0], minor[1]);
        /* Over the shorter key alone, since neither may be a prefix of the other. */
        int order = memcmp(keys[0].data, keys[1].data, ZT_MIN(keys[0].size, keys[1].size));
        assert_int_equal(order_of(order, 0), expected);
        assert_int_equal(zt_bytes_equal(zt_buf_bytes(&rows[0]), zt_buf_bytes(&rows[1])), !expected);
        for (size_t i = 0; i < 2; i++) {
            zt_buf_free(&rows[i]);
            zt_buf_free(&keys[i]);
        }
    }
}

UNIT_TEST(keys_sort_as_their_values)
{
    check_order(ZT_TYPE_INT, make_integer);
    check_order(ZT_TYPE_DECIMAL, make_decimal);
    check_order(ZT_TYPE_FLOAT, make_real);
    check_order(ZT_TYPE_DATETIME, make_datetime);
    check_order(ZT_TYPE_TIME, make_time);
    check_order(ZT_TYPE_VARBINARY, make_bytes);
}

static void assert_widens(const struct zt_column *narrow, const struct zt_column *wide)
{
    assert_true(zt_key_survives(narrow, wide));
    assert_false(zt_key_survives(wide, narrow));
}

UNIT_TEST(a_key_may_widen)
{
    assert_widens(COLUMN(INT, .length = 4), COLUMN(INT, .length = 8));
    assert_widens(COLUMN(DECIMAL, .length = 5, .scale = 2),
                  COLUMN(DECIMAL, .length = 9, .scale = 4));
    assert_widens(COLUMN(DATE, .scale = 0), COLUMN(DATETIME, .scale = 0));
    assert_widens(COLUMN(DATETIME, .scale = 0), COLUMN(DATETIME, .scale = 6));
    assert_widens(COLUMN(TIMESTAMP, .scale = 3), COLUMN(TIMESTAMP, .scale = 6));
    assert_widens(COLUMN(TIME, .scale = 0), COLUMN(TIME, .scale = 1));
    assert_widens(TEXT(CHAR, 8, "latin1"), TEXT(VARCHAR, 8, "latin1"));
    assert_widens(TEXT(VARCHAR, 8, "utf8mb3"), TEXT(VARCHAR, 8, "utf8mb4"));
    assert_widens(COLUMN(BINARY, .length = 4), COLUMN(VARBINARY, .length = 4));
    assert_widens(LABELLED(ENUM, ba), LABELLED(ENUM, abc));

    assert_false(zt_key_survives(COLUMN(DECIMAL, .length = 5, .scale = 2),
                                 COLUMN(DECIMAL, .length = 5, .scale = 3)));
    assert_false(zt_key_survives(COLUMN(INT, .length = 4), COLUMN(DECIMAL, .length = 20)));
    assert_false(zt_key_survives(COLUMN(BINARY, .length = 4), COLUMN(BINARY, .length = 8)));
    assert_false(zt_key_survives(TEXT(CHAR, 8, "latin1"), TEXT(CHAR, 8, "utf8mb4")));
    assert_false(zt_key_survives(LABELLED(SET, ab), LABELLED(SET, ba)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stored_form),
        cmocka_unit_test(text_reads_and_prints_back),
        cmocka_unit_test(text_of_another_type_is_refused),
        cmocka_unit_test(every_choice_is_its_own_value),
        cmocka_unit_test(a_cut_value_reads_as_damage),
        cmocka_unit_test(keys_sort_as_their_values),
        cmocka_unit_test(a_key_may_widen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
