#include "schema/evolution/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/value.h"
#include "schema/column_type.h"

#define MAX_DIGITS 65 /* a DECIMAL's. A longer literal is a double */
#define MAX_SCALE 30  /* likewise */
#define MAX_EXPONENT 400

struct number {
    bool is_negative;
    struct zt_bytes whole, fraction; /* the first has no leading zeros */
    bool has_exponent;
    long exponent;
};

static bool parse(struct zt_bytes text, struct number *number)
{
    struct zt_reader in = zt_reader_of(text);
    *number = (struct number){.is_negative = zt_read_if(&in, "-")};
    if (!number->is_negative) {
        zt_read_if(&in, "+");
    }
    bool has_zeros = false;
    while (zt_read_if(&in, "0")) {
        has_zeros = true;
    }
    number->whole = zt_read_digits(&in);
    if (zt_read_if(&in, ".")) {
        number->fraction = zt_read_digits(&in);
    }
    number->has_exponent = zt_read_if(&in, "e") || zt_read_if(&in, "E");
    if (number->has_exponent) {
        bool is_negative = !zt_read_if(&in, "+") && zt_read_if(&in, "-");
        uint64_t size = 0;
        if (!zt_text_to_number(zt_read_digits(&in), &size) || size > MAX_EXPONENT) {
            return false;
        }
        number->exponent = is_negative ? -(long)size : (long)size;
    }
    size_t digits = number->whole.size + number->fraction.size;
    return in.left == 0 && (has_zeros || digits > 0) && digits <= MAX_DIGITS;
}

/* Place 0 is the first after the point, and -1 the last before it. */
static uint8_t digit_at(const struct number *number, long place)
{
    long at = place + number->exponent;
    if (at < 0) {
        return (size_t)-at <= number->whole.size ? number->whole.data[number->whole.size + at]
                                                 : '0';
    }
    return (size_t)at < number->fraction.size ? number->fraction.data[at] : '0';
}

static bool has_digits_from(const struct number *number, long place)
{
    for (; place + number->exponent < (long)number->fraction.size; place++) {
        if (digit_at(number, place) != '0') {
            return true;
        }
    }
    return false;
}

/* Rounds half away from zero. Gives the count of digits before the point, less leading zeros. */
static size_t add_rounded(struct zt_buf *out, const struct number *number, uint32_t scale)
{
    zt_buf_add_text(out, number->is_negative ? "-0" : "0");
    for (long place = -((long)number->whole.size + number->exponent); place < 0; place++) {
        zt_buf_add_byte(out, digit_at(number, place));
    }
    size_t point = out->size;
    zt_buf_add_byte(out, '.');
    for (long place = 0; place < scale; place++) {
        zt_buf_add_byte(out, digit_at(number, place));
    }
    bool carries = digit_at(number, scale) >= '5';
    for (size_t at = out->size; carries && at-- > 0;) {
        if (at != point) {
            carries = out->data[at] == '9';
            out->data[at] = carries ? '0' : out->data[at] + 1;
        }
    }
    return point - strspn(zt_buf_text(out), "-0");
}

static bool put_exact(struct zt_buf *row, const struct zt_column *column,
                      const struct number *number)
{
    if (column->scale > MAX_DIGITS) {
        return false;
    }
    /* With an exponent it has been a double, which rounds otherwise and holds fewer digits. */
    if ((number->has_exponent || column->type == ZT_TYPE_BIT) &&
        has_digits_from(number, column->scale)) {
        return false;
    }
    ZT_LOCAL_BUF(text);
    size_t whole_digits = add_rounded(&text, number, column->scale);
    size_t start = row->size;
    if ((number->has_exponent &&
         ZT_MAX(whole_digits, number->whole.size + number->fraction.size) > DBL_DIG) ||
        (number->is_negative && column->is_unsigned) || !zt_put_decimal(row, zt_buf_bytes(&text))) {
        return false;
    }
    if (column->type == ZT_TYPE_DECIMAL) {
        return whole_digits + column->scale <= column->length;
    }
    return zt_column_holds_integer(column,
                                   zt_value_of(zt_bytes_of(row->data + start, row->size - start)));
}

/* As the server does, in doubles, and with the whole part set aside. */
static bool round_real(const struct zt_column *column, double *real)
{
    char *rest = NULL;
    double digits = strtod(strchr(column->sql_type, '(') + 1, &rest);
    double scale = strtod(rest + 1, NULL);
    double unit = pow(10, scale);
    double whole = floor(*real);
    *real = whole + rint((*real - whole) * unit) / unit;
    return scale <= DBL_DIG && fabs(*real) <= pow(10, digits - scale) - 1 / unit;
}

static bool put_real(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text,
                     const struct number *number)
{
    ZT_LOCAL_BUF(copy);
    zt_buf_add_bytes(&copy, text);
    double real = strtod(zt_buf_text(&copy), NULL);
    bool is_float = column->length == sizeof(float);
    if ((zt_float_is_rounded(column) && !round_real(column, &real)) ||
        fabs(real) > (is_float ? FLT_MAX : DBL_MAX)) {
        return false;
    }
    real = is_float ? (float)real : real;
    zt_put_real(row, real);
    /* Whether a zero keeps its sign depends on the way that it came. */
    return !number->is_negative || (real != 0 && !column->is_unsigned);
}

bool zt_put_number(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    struct number number;
    return parse(text, &number) &&
           (column->type == ZT_TYPE_FLOAT ? put_real(row, column, text, &number)
                                          : put_exact(row, column, &number));
}

bool zt_put_year(struct zt_buf *row, struct zt_bytes text, bool is_string)
{
    uint64_t year = 0;
    if (!zt_text_to_number(text, &year)) {
        return false;
    }
    if (year < 100 && (year > 0 || (is_string && text.size != 4))) {
        year += year < 70 ? 2000 : 1900;
    }
    zt_put_unsigned(row, year);
    return year == 0 || (year >= 1901 && year <= 2155);
}

bool zt_number_add_text(struct zt_buf *out, struct zt_bytes text)
{
    struct number number;
    if (!parse(text, &number) || number.has_exponent || number.fraction.size > MAX_SCALE) {
        return false;
    }
    zt_buf_add(out, "-", number.is_negative);
    zt_buf_add(out, "0", number.whole.size == 0);
    zt_buf_add_bytes(out, number.whole);
    zt_buf_add(out, ".", number.fraction.size > 0);
    zt_buf_add_bytes(out, number.fraction);
    return !number.is_negative || number.whole.size > 0 || has_digits_from(&number, 0);
}
