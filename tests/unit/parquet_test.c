/* What the readers in test_parquet.py cannot be shown: values that MySQL does not hold, and edges
 * that take many rows to reach. */
#include "unit.h"

#include <math.h>

#include "parquet/packing.h"
#include "parquet/row.h"
#include "parquet/statistics.h"

#define MOST_VALUES 300

static struct zt_statistics statistics_of(struct zt_parquet_column column, const struct zt_buf *row)
{
    struct zt_bytes values[MOST_VALUES];
    size_t count = 0;
    for (const uint8_t *at = row->data; at < row->data + row->size;) {
        count += zt_parquet_take(&at, &values[count]);
    }
    return zt_statistics_of(&column, values, count);
}

static struct zt_statistics of_doubles(const double *reals, size_t count)
{
    ZT_LOCAL_BUF(row);
    for (size_t i = 0; i < count; i++) {
        zt_parquet_put_number(&row, (union zt_double_bits){reals[i]}.bits, sizeof(double));
    }
    return statistics_of((struct zt_parquet_column){.type = ZT_PARQUET_DOUBLE}, &row);
}

static double double_of(const struct zt_bound *bound)
{
    struct zt_reader in = zt_reader_of(zt_bytes_of(bound->bytes, bound->size));
    return zt_read_double(&in);
}

UNIT_TEST(a_nan_leaves_no_bounds_and_a_zero_takes_in_both)
{
    assert_false(of_doubles((double[]){NAN, 1}, 2).has_bounds);
    assert_false(of_doubles((double[]){1, 2, -NAN}, 3).has_bounds);
    struct zt_statistics wide = of_doubles((double[]){-1, INFINITY, -2, 3}, 4);
    assert_true(double_of(&wide.min) == -2 && double_of(&wide.max) == INFINITY);
    for (int sign = -1; sign <= 1; sign += 2) {
        struct zt_statistics zero = of_doubles((double[]){copysign(0, sign)}, 1);
        assert_true(signbit(double_of(&zero.min)) && !signbit(double_of(&zero.max)));
    }
}

/* `count` of `piece`, after `start`. */
static void repeat(struct zt_buf *out, const char *start, const char *piece, size_t count)
{
    zt_buf_set(out, zt_bytes_text(start));
    for (size_t i = 0; i < count; i++) {
        zt_buf_add_text(out, piece);
    }
}

UNIT_TEST(a_long_value_lies_between_short_bounds_of_its_type)
{
    static const struct {
        enum zt_parquet_type type;
        const char *start, *piece;
        size_t kept;      /* of the pieces, in the upper bound */
        const char *last; /* NULL: there is no such bound */
    } cases[] = {
        {ZT_PARQUET_STRING, "", "a", 63, "b"},
        {ZT_PARQUET_STRING, "", "\x7F", 63, "\xC2\x80"},
        {ZT_PARQUET_STRING, "ab", "\xE4\xB8\xBF", 19, "\xE4\xB9\x80"},
        {ZT_PARQUET_STRING, "", "\xF4\x8F\xBF\xBF", 0, NULL},
        {ZT_PARQUET_STRING, "", "\xED\x9F\xBF", 0, NULL}, /* a surrogate would be next */
        {ZT_PARQUET_BYTES, "", "\xFE", 63, "\xFF"},
        {ZT_PARQUET_BYTES, "", "\xFF", 0, NULL},
    };
    ZT_LOCAL_BUF(value);
    ZT_LOCAL_BUF(max);
    for (size_t i = 0; i < ZT_COUNT(cases); i++) {
        ZT_LOCAL_BUF(row);
        repeat(&value, cases[i].start, cases[i].piece, 70);
        zt_parquet_put_bytes(&row, zt_buf_bytes(&value));
        struct zt_statistics found =
            statistics_of((struct zt_parquet_column){.type = cases[i].type}, &row);
        assert_int_equal(found.has_bounds, cases[i].last != NULL);
        if (cases[i].last) {
            repeat(&max, cases[i].start, cases[i].piece, cases[i].kept);
            assert_int_equal(found.min.size, max.size + strlen(cases[i].piece));
            assert_memory_equal(found.min.bytes, value.data, found.min.size);
            zt_buf_add_text(&max, cases[i].last);
            assert_int_equal(found.max.size, max.size);
            assert_memory_equal(found.max.bytes, max.data, max.size);
            assert_false(found.min.is_exact || found.max.is_exact);
        }
    }
}

UNIT_TEST(a_decimal_that_does_not_fit_is_refused)
{
    const struct zt_parquet_column column = {"", ZT_PARQUET_DECIMAL, 4, 2};
    ZT_LOCAL_BUF(row);
    assert_false(zt_parquet_put_whole(&row, &column, 100, true));
    assert_false(zt_parquet_put_decimal(&row, &column, LITERAL_BYTES("100.5")));
    assert_false(zt_parquet_put_decimal(&row, &column, LITERAL_BYTES("0.001")));
    assert_true(zt_parquet_put_whole(&row, &column, 99, false));
    assert_true(zt_parquet_put_decimal(&row, &column, LITERAL_BYTES("-0.1")));
    assert_int_equal(row.size, 10);
    assert_memory_equal(row.data, "\5\xAC\x26\0\0\5\xF6\xFF\xFF\xFF", 10);
}

/* By the format's grammar, one bit at a time. */
static void assert_runs_hold(struct zt_bytes bytes, const uint32_t *numbers, size_t count,
                             unsigned width)
{
    struct zt_reader in = zt_reader_of(bytes);
    for (size_t at = 0; at < count;) {
        uint64_t header = zt_read_varint(&in);
        bool is_packed = header & 1;
        size_t length = (header >> 1) * (is_packed ? 8 : 1);
        struct zt_bytes data = zt_read_bytes(&in, is_packed ? length / 8 * width : (width + 7) / 8);
        assert_true(!in.overrun && length > 0 && at + length < count + (is_packed ? 8 : 1));
        for (size_t i = 0; i < length && at < count; i++, at++) {
            for (unsigned bit = 0; bit < width; bit++) {
                size_t place = (is_packed ? i * width : 0) + bit;
                assert_int_equal(data.data[place / 8] >> place % 8 & 1, numbers[at] >> bit & 1);
            }
        }
    }
    assert_int_equal(in.left, 0);
}

UNIT_TEST(runs_of_every_width_and_length_read_back)
{
    uint64_t seed = 1;
    uint32_t numbers[MOST_VALUES];
    for (unsigned round = 0; round < 2000; round++) {
        unsigned width = 1 + round % 32;
        size_t count = unit_random(&seed) % MOST_VALUES;
        uint64_t mean_run = 1 + unit_random(&seed) % 40;
        for (size_t i = 0; i < count; i++) {
            bool is_new = i == 0 || unit_random(&seed) % mean_run == 0;
            numbers[i] = is_new ? (uint32_t)(unit_random(&seed) >> (64 - width)) : numbers[i - 1];
        }
        ZT_LOCAL_BUF(out);
        zt_runs_add(&out, numbers, count, width);
        assert_runs_hold(zt_buf_bytes(&out), numbers, count, width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nan_leaves_no_bounds_and_a_zero_takes_in_both),
        cmocka_unit_test(a_long_value_lies_between_short_bounds_of_its_type),
        cmocka_unit_test(a_decimal_that_does_not_fit_is_refused),
        cmocka_unit_test(runs_of_every_width_and_length_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
