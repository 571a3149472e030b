/* There are three generations: whole seconds as decimal digits (before MySQL 5.6), MariaDB 5.3's
 * counts of fractions under the same codes, and today's bit fields. */
#include "binlog/temporal.h"

#include "model/value.h"

#define MAX_SCALE 6
#define MAX_YEAR 9999
#define TIME_LIMIT (ZT_SECOND * 3600 * 839)
#define PACKED_FRACTION_BITS 24

/* Microseconds in the last of so many digits. */
static const uint32_t digit_unit[MAX_SCALE + 1] = {1000000, 100000, 10000, 1000, 100, 10, 1};

/* Two digits to a byte. */
static unsigned fraction_size(unsigned scale)
{
    return (scale + 1) / 2;
}

uint8_t zt_temporal_size(enum zt_column_code code, unsigned scale)
{
    static const uint8_t old_datetime[MAX_SCALE + 1] = {8, 6, 6, 7, 7, 7, 8};
    static const uint8_t old_time[MAX_SCALE + 1] = {3, 4, 4, 5, 5, 5, 6};
    if (scale > MAX_SCALE) {
        return 0;
    }
    switch (code) {
    case ZT_CODE_DATE:
        return 3;
    case ZT_CODE_DATETIME:
        return (uint8_t)(5 + fraction_size(scale));
    case ZT_CODE_TIME:
        return (uint8_t)(3 + fraction_size(scale));
    case ZT_CODE_OLD_DATETIME:
        return old_datetime[scale];
    case ZT_CODE_OLD_TIME:
        return old_time[scale];
    default:
        return (uint8_t)(4 + fraction_size(scale));
    }
}

static uint64_t in_microseconds(uint64_t fraction, unsigned scale)
{
    return fraction * digit_unit[scale + scale % 2];
}

static struct zt_civil time_of_fields(uint64_t fields, uint64_t microsecond)
{
    return (struct zt_civil){
        .hour = (unsigned)(fields >> 12),
        .minute = fields >> 6 & 63,
        .second = fields & 63,
        .microsecond = (unsigned)microsecond,
    };
}

static struct zt_civil datetime_of_fields(uint64_t fields, uint64_t microsecond)
{
    struct zt_civil civil = time_of_fields(fields & 0x1FFFF, microsecond);
    civil.day = fields >> 17 & 31;
    civil.month = (unsigned)(fields >> 22) % 13;
    civil.year = (unsigned)(fields >> 22) / 13;
    return civil;
}

/* From the number YYYYMMDDhhmmss. */
static struct zt_civil datetime_of_digits(uint64_t digits)
{
    return (struct zt_civil){
        .year = (unsigned)(digits / 10000000000),
        .month = (unsigned)(digits / 100000000 % 100),
        .day = (unsigned)(digits / 1000000 % 100),
        .hour = (unsigned)(digits / 10000 % 100),
        .minute = (unsigned)(digits / 100 % 100),
        .second = (unsigned)(digits % 100),
    };
}

static bool is_time(const struct zt_civil *civil)
{
    return civil->minute < 60 && civil->second < 60 && civil->microsecond < ZT_SECOND;
}

static bool is_datetime(const struct zt_civil *civil)
{
    return civil->year <= MAX_YEAR && civil->month <= 12 && civil->day <= 31 && civil->hour < 24 &&
           is_time(civil);
}

static bool put_datetime(struct zt_buf *row, struct zt_civil civil)
{
    if (!is_datetime(&civil)) {
        return false;
    }
    zt_put_datetime(row, &civil);
    return true;
}

static bool put_micros(struct zt_buf *row, int64_t micros)
{
    zt_put_time(row, micros);
    return micros > -TIME_LIMIT && micros < TIME_LIMIT;
}

static bool put_time(struct zt_buf *row, bool is_negative, struct zt_civil civil)
{
    int64_t seconds = ((int64_t)civil.hour * 60 + civil.minute) * 60 + civil.second;
    int64_t micros = seconds * ZT_SECOND + civil.microsecond;
    return is_time(&civil) && put_micros(row, is_negative ? -micros : micros);
}

static bool put_timestamp(struct zt_buf *row, uint64_t seconds, uint64_t microsecond)
{
    zt_put_timestamp(row, (int64_t)(seconds * ZT_SECOND + microsecond));
    return microsecond < ZT_SECOND;
}

/* The fields and the fraction are one number, offset by half its range. */
static bool put_new_time(struct zt_buf *row, struct zt_reader *in, unsigned scale)
{
    unsigned fraction_bits = 8 * fraction_size(scale);
    uint64_t zero = UINT64_C(0x800000) << fraction_bits;
    uint64_t number = zt_read_be(in, in->left);
    uint64_t length = number < zero ? zero - number : number - zero;
    uint64_t fraction = length & ((UINT64_C(1) << fraction_bits) - 1);
    return put_time(row, number < zero,
                    time_of_fields(length >> fraction_bits, in_microseconds(fraction, scale)));
}

static bool put_old_time(struct zt_buf *row, struct zt_reader *in, unsigned scale)
{
    if (scale > 0) {
        return put_micros(row,
                          (int64_t)(zt_read_be(in, in->left) * digit_unit[scale]) - TIME_LIMIT);
    }
    uint64_t number = zt_read_le(in, 3);
    bool is_negative = number >= 0x800000;
    unsigned digits = (unsigned)(is_negative ? 0x1000000 - number : number);
    return put_time(row, is_negative,
                    (struct zt_civil){.hour = digits / 10000,
                                      .minute = digits / 100 % 100,
                                      .second = digits % 100});
}

bool zt_temporal_put(struct zt_buf *row, enum zt_column_code code, unsigned scale,
                     struct zt_bytes image)
{
    struct zt_reader in = zt_reader_of(image);
    uint64_t number = 0;
    switch (code) {
    case ZT_CODE_DATE:
        number = zt_read_le(&in, 3);
        return put_datetime(row, (struct zt_civil){.year = (unsigned)(number >> 9),
                                                   .month = number >> 5 & 15,
                                                   .day = number & 31});
    case ZT_CODE_DATETIME:
        number = zt_read_be(&in, 5) ^ UINT64_C(0x8000000000);
        return put_datetime(
            row, datetime_of_fields(number, in_microseconds(zt_read_be(&in, in.left), scale)));
    case ZT_CODE_TIMESTAMP:
        number = zt_read_be(&in, 4);
        return put_timestamp(row, number, in_microseconds(zt_read_be(&in, in.left), scale));
    case ZT_CODE_TIME:
        return put_new_time(row, &in, scale);
    case ZT_CODE_OLD_DATETIME:
        /* MariaDB counts in months of 32 days and years of 13 months, as we do. */
        return put_datetime(
            row, scale > 0 ? zt_datetime_fields(zt_read_be(&in, in.left) * digit_unit[scale])
                           : datetime_of_digits(zt_read_le(&in, 8)));
    case ZT_CODE_OLD_TIMESTAMP:
        number = scale > 0 ? zt_read_be(&in, 4) : zt_read_le(&in, 4);
        return put_timestamp(row, number, zt_read_be(&in, in.left) * digit_unit[scale]);
    default:
        return put_old_time(row, &in, scale);
    }
}

bool zt_temporal_add_text(struct zt_buf *out, enum zt_column_code code, uint64_t packed)
{
    bool is_negative = packed >> 63;
    uint64_t length = is_negative ? 0 - packed : packed;
    uint64_t fields = length >> PACKED_FRACTION_BITS;
    uint64_t microsecond = length & ((1U << PACKED_FRACTION_BITS) - 1);
    if (code == ZT_CODE_OLD_TIME) {
        struct zt_civil time = time_of_fields(fields, microsecond);
        zt_buf_printf(out, "%s%02u:%02u:%02u.%06u", is_negative ? "-" : "", time.hour, time.minute,
                      time.second, time.microsecond);
        return is_time(&time);
    }
    struct zt_civil civil = datetime_of_fields(fields, microsecond);
    if (code == ZT_CODE_DATE) {
        zt_civil_add_date(out, &civil);
    } else {
        zt_civil_add_datetime(out, &civil, MAX_SCALE);
    }
    return !is_negative && is_datetime(&civil);
}
