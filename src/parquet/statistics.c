#include "parquet/statistics.h"

#include <math.h>
#include <unistr.h>

#include "parquet/row.h"

#define SIGN_BIT 0x80

static double real_of(struct zt_bytes value)
{
    uint64_t bits = (uint64_t)zt_parquet_integer_of(value);
    return value.size == sizeof(float) ? (union zt_float_bits){.bits = (uint32_t)bits}.real
                                       : (union zt_double_bits){.bits = bits}.real;
}

/* As zt_bytes_compare(), whose call would cost more than the few words that mostly decide. */
static inline bool sorts_before(struct zt_bytes a, struct zt_bytes b)
{
    size_t shared = ZT_MIN(a.size, b.size);
    size_t at = 0;
    for (uint64_t a_word, b_word; at + sizeof a_word <= shared; at += sizeof a_word) {
        memcpy(&a_word, a.data + at, sizeof a_word);
        memcpy(&b_word, b.data + at, sizeof b_word);
        if (a_word != b_word) {
            return be64toh(a_word) < be64toh(b_word);
        }
    }
    while (at < shared && a.data[at] == b.data[at]) {
        at++;
    }
    return at < shared ? a.data[at] < b.data[at] : a.size < b.size;
}

static inline bool is_less(enum zt_physical_type type, struct zt_bytes a, struct zt_bytes b)
{
    switch (type) {
    case ZT_PHYSICAL_INT32:
    case ZT_PHYSICAL_INT64:
        return zt_parquet_integer_of(a) < zt_parquet_integer_of(b);
    case ZT_PHYSICAL_FLOAT:
    case ZT_PHYSICAL_DOUBLE:
        return real_of(a) < real_of(b);
    case ZT_PHYSICAL_FIXED:
        return (a.data[0] ^ b.data[0]) & SIGN_BIT ? a.data[0] & SIGN_BIT : sorts_before(a, b);
    default:
        return sorts_before(a, b);
    }
}

/* Its start, which is a lower bound. A string is cut between characters. */
static struct zt_bound cut(struct zt_bytes value, bool is_string)
{
    struct zt_bound bound = {.size = ZT_MIN(value.size, ZT_BOUND_SIZE),
                             .is_exact = value.size <= ZT_BOUND_SIZE};
    while (is_string && !bound.is_exact && (value.data[bound.size] & 0xC0) == 0x80) {
        bound.size--;
    }
    memcpy(bound.bytes, value.data, bound.size);
    return bound;
}

/* These two make a value's start greater than the value. False if it is the greatest start. */
static bool raise_bytes(struct zt_bound *bound)
{
    while (bound->size > 0 && ++bound->bytes[bound->size - 1] == 0) {
        bound->size--;
    }
    return bound->size > 0;
}

static bool raise_string(struct zt_bound *bound)
{
    ucs4_t last = 0;
    for (const uint8_t *at = bound->bytes + bound->size; (at = u8_prev(&last, at, bound->bytes));) {
        size_t kept = (size_t)(at - bound->bytes);
        int size = u8_uctomb(bound->bytes + kept, last + 1, (int)(sizeof bound->bytes - kept));
        if (size > 0) {
            bound->size = kept + (size_t)size;
            return true;
        }
    }
    return false;
}

/* The two zeros are equal, so a bound must take in both. */
static void sign_zero(struct zt_bound *bound, uint8_t sign)
{
    if (real_of(zt_bytes_of(bound->bytes, bound->size)) == 0) {
        bound->bytes[bound->size - 1] = sign;
    }
}

struct zt_statistics zt_statistics_of(const struct zt_parquet_column *column,
                                      const struct zt_bytes *values, size_t count)
{
    enum zt_physical_type type = zt_physical_type_of(column);
    bool is_real = type == ZT_PHYSICAL_FLOAT || type == ZT_PHYSICAL_DOUBLE;
    bool is_string = column->type == ZT_PARQUET_STRING;
    if (count == 0) {
        return (struct zt_statistics){0};
    }
    struct zt_bytes min = values[0];
    struct zt_bytes max = values[0];
    for (size_t i = 0; i < count; i++) {
        if (is_real && isnan(real_of(values[i]))) {
            return (struct zt_statistics){0};
        }
        if (is_less(type, max, values[i])) {
            max = values[i];
        } else if (is_less(type, values[i], min)) {
            min = values[i];
        }
    }
    struct zt_statistics statistics = {true, cut(min, is_string), cut(max, is_string)};
    if (is_real) {
        sign_zero(&statistics.min, SIGN_BIT);
        sign_zero(&statistics.max, 0);
    } else if (!statistics.max.is_exact) {
        statistics.has_bounds = (is_string ? raise_string : raise_bytes)(&statistics.max);
    }
    return statistics;
}

void zt_statistics_describe(struct zt_thrift *thrift, unsigned field,
                            const struct zt_statistics *statistics, size_t null_count)
{
    const struct zt_bound *min = &statistics->min;
    const struct zt_bound *max = &statistics->max;
    zt_thrift_begin(thrift, field);
    zt_thrift_i64(thrift, 3, (int64_t)null_count);
    if (statistics->has_bounds) {
        zt_thrift_binary(thrift, 5, zt_bytes_of(max->bytes, max->size));
        zt_thrift_binary(thrift, 6, zt_bytes_of(min->bytes, min->size));
        zt_thrift_bool(thrift, 7, max->is_exact);
        zt_thrift_bool(thrift, 8, min->is_exact);
    }
    zt_thrift_end(thrift);
}
