#include "schema/evolution/temporal.h"

#include "base/text.h"
#include "model/value.h"

#define FRACTION_DIGITS 6
#define MAX_TIME ((839 * INT64_C(3600) - 1) * ZT_SECOND)

static unsigned number_in(struct zt_bytes digits)
{
    uint64_t number = 0;
    return zt_text_to_number(digits, &number) ? (unsigned)number : 0;
}

/* One or two digits, after any one of the separators. */
static bool read_field(struct zt_reader *in, const char *separators, unsigned *field)
{
    uint8_t separator = zt_read_byte(in);
    struct zt_bytes digits = zt_read_digits(in);
    *field = number_in(digits);
    return separator && strchr(separators, separator) && digits.size >= 1 && digits.size <= 2;
}

/* Any fraction and then the end. Rounding can make it a whole second. */
static bool read_fraction(const struct zt_work *work, struct zt_reader *in, uint32_t scale,
                          unsigned *micros)
{
    struct zt_bytes digits = zt_read_if(in, ".") ? zt_read_digits(in) : (struct zt_bytes){0};
    bool rounds = work->server->is_mariadb ? zt_has_mode(work, ZT_MODE_MARIADB_ROUND_FRACTIONS)
                                           : !zt_has_mode(work, ZT_MODE_MYSQL_TRUNCATE_FRACTIONS);
    unsigned unit = 1;
    *micros = 0;
    for (size_t i = 0; i < FRACTION_DIGITS; i++) {
        *micros = *micros * 10 + (i < digits.size ? digits.data[i] - (unsigned)'0' : 0);
        unit *= i < scale ? 1 : 10;
    }
    *micros = (*micros + (rounds ? unit / 2 : 0)) / unit * unit;
    return in->left == 0 && digits.size <= FRACTION_DIGITS;
}

/* YYMMDD or YYYYMMDD, with or without HHMMSS. */
static bool read_packed(struct zt_bytes digits, struct zt_civil *civil, size_t *year_digits)
{
    unsigned *const fields[] = {&civil->month, &civil->day, &civil->hour, &civil->minute,
                                &civil->second};
    struct zt_reader in = zt_reader_of(digits);
    *year_digits = digits.size == 8 || digits.size == 14 ? 4 : 2;
    civil->year = number_in(zt_read_bytes(&in, *year_digits));
    for (size_t i = 0; i < ZT_COUNT(fields); i++) {
        *fields[i] = number_in(zt_read_bytes(&in, 2));
    }
    return *year_digits == 4 || digits.size == 6 || digits.size == 12;
}

static bool read_civil(struct zt_reader *in, bool is_number, struct zt_civil *civil)
{
    struct zt_bytes first = zt_read_digits(in);
    size_t year_digits = first.size;
    bool ok = first.size == 2 || first.size == 4;
    bool has_seconds = first.size >= 12;
    if (is_number && first.size > 0 && first.data[0] == '0') {
        return first.size == 1 && in->left == 0;
    }
    if (first.size > 4 || is_number) {
        ok = read_packed(first, civil, &year_digits);
    } else {
        civil->year = number_in(first);
        ok = ok && read_field(in, "-/.", &civil->month) && read_field(in, "-/.", &civil->day) &&
             (in->left == 0 ||
              (read_field(in, " T", &civil->hour) && read_field(in, ":", &civil->minute) &&
               (in->left == 0 || read_field(in, ":", &civil->second))));
        has_seconds = true;
    }
    if (year_digits == 2) {
        ok &= civil->month > 0;
        civil->year += civil->year < 70 ? 2000 : 1900;
    }
    return ok && (has_seconds || in->left == 0);
}

/* Whether the server would store the date as it is, in this sql_mode. */
static bool is_allowed(const struct zt_work *work, const struct zt_civil *civil)
{
    if (zt_civil_is_real(civil)) {
        return civil->year > 0;
    }
    if (civil->month > 12 || civil->day > 31 || civil->hour > 23 || civil->minute > 59 ||
        civil->second > 59 || civil->microsecond >= ZT_SECOND) {
        return false;
    }
    return civil->month == 0 || civil->day == 0 ? !zt_has_mode(work, ZT_MODES_NO_ZERO_DATES)
                                                : zt_has_mode(work, ZT_MODE_ALLOW_INVALID_DATES);
}

static bool put_timestamp(const struct zt_work *work, struct zt_buf *row,
                          const struct zt_civil *civil)
{
    int64_t offset = 0;
    if (!zt_civil_is_real(civil) || !zt_zone_offset(work, &offset)) {
        return false;
    }
    int64_t instant = zt_civil_to_micros(civil) - offset;
    zt_put_timestamp(row, instant);
    return instant >= ZT_SECOND && instant / ZT_SECOND <= INT32_MAX;
}

static bool put_date(const struct zt_work *work, struct zt_buf *row, const struct zt_column *column,
                     struct zt_reader in, bool is_number)
{
    struct zt_civil civil = {0};
    if (!read_civil(&in, is_number, &civil) ||
        !read_fraction(work, &in, column->scale, &civil.microsecond)) {
        return false;
    }
    if (civil.microsecond == ZT_SECOND) {
        civil.microsecond = 0;
        if (!zt_civil_is_real(&civil) || column->type == ZT_TYPE_DATE) {
            return false;
        }
        civil = zt_civil_from_micros(zt_civil_to_micros(&civil) + ZT_SECOND);
    }
    bool is_zero = memcmp(&civil, &(struct zt_civil){0}, sizeof civil) == 0;
    if (column->type == ZT_TYPE_TIMESTAMP && is_zero) {
        zt_put_timestamp(row, 0);
        return true;
    }
    if (column->type == ZT_TYPE_TIMESTAMP) {
        return put_timestamp(work, row, &civil);
    }
    bool ok = is_zero || (is_allowed(work, &civil) && civil.year <= 9999);
    if (column->type == ZT_TYPE_DATE) {
        civil = (struct zt_civil){civil.year, civil.month, .day = civil.day};
    }
    zt_put_datetime(row, &civil);
    return ok;
}

/* [D ]H:MM[:SS], or HHMMSS with as many digits as it needs. */
static bool put_time(const struct zt_work *work, struct zt_buf *row, const struct zt_column *column,
                     struct zt_reader in)
{
    bool is_negative = zt_read_if(&in, "-");
    struct zt_bytes first = zt_read_digits(&in);
    struct zt_civil clock = {.hour = number_in(first)};
    bool ok = first.size >= 1 && first.size <= 7;
    if (in.left == 0 || *in.at == '.') {
        clock.second = clock.hour % 100;
        clock.minute = clock.hour / 100 % 100;
        clock.hour /= 10000;
    } else {
        if (*in.at == ' ') {
            clock.day = clock.hour;
            ok &= read_field(&in, " ", &clock.hour);
        }
        ok = ok && read_field(&in, ":", &clock.minute) &&
             (in.left == 0 || read_field(&in, ":", &clock.second));
    }
    if (!ok || !read_fraction(work, &in, column->scale, &clock.microsecond)) {
        return false;
    }
    int64_t seconds = ((clock.day * INT64_C(24) + clock.hour) * 60 + clock.minute) * 60;
    int64_t micros = (seconds + clock.second) * ZT_SECOND + clock.microsecond;
    zt_put_time(row, is_negative ? -micros : micros);
    return clock.minute < 60 && clock.second < 60 && micros <= MAX_TIME;
}

bool zt_put_temporal(const struct zt_work *work, struct zt_buf *row, const struct zt_column *column,
                     struct zt_bytes text, bool is_number)
{
    return column->type == ZT_TYPE_TIME
               ? put_time(work, row, column, zt_reader_of(text))
               : put_date(work, row, column, zt_reader_of(text), is_number);
}
