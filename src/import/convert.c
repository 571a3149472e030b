#include "import/convert.h"

#include <stdio.h>
#include <unistr.h>

#include "base/charset.h"
#include "model/json/parse.h"
#include "model/value_text.h"
#include "schema/column_type.h"
#include "sql/quote.h"

void zt_convert_add_selection(struct zt_buf *out, const struct zt_column *from)
{
    zt_sql_format(out,
                  from->type == ZT_TYPE_FLOAT ? "%N * 1e0"
                  : from->type == ZT_TYPE_BIT ? "CAST(%N AS UNSIGNED)"
                                              : "%N",
                  from->name);
}

static struct zt_bytes trim_end(struct zt_bytes text)
{
    while (text.size > 0 && text.data[text.size - 1] == ' ') {
        text.size--;
    }
    return text;
}

static struct zt_bytes trim(struct zt_bytes text)
{
    while (text.size > 0 && text.data[0] == ' ') {
        text = zt_bytes_of(text.data + 1, text.size - 1);
    }
    return trim_end(text);
}

/* As MySQL prints it; or a day as people type it, with or without a time. */
static bool parse_civil(struct zt_bytes text, struct zt_civil *civil)
{
    char date[64];
    char clock[80];
    struct zt_error unused;
    int64_t day = 0;
    if (zt_civil_parse(text, civil)) {
        return true;
    }
    if (text.size == 0 || text.size >= sizeof date) {
        return false;
    }
    snprintf(date, sizeof date, "%.*s", (int)text.size, text.data);
    char *time = date + strcspn(date, " T");
    if (text.size == 14 && strspn(date, "0123456789") == 14) {
        time = date + 8;
        snprintf(clock, sizeof clock, "0000-00-00 %.2s:%.2s:%.2s", time, time + 2, time + 4);
    } else {
        snprintf(clock, sizeof clock, "0000-00-00 %s%s", *time ? time + 1 : "00:00",
                 strchr(time, ':') == strrchr(time, ':') ? ":00" : "");
    }
    *time = '\0';
    if (!zt_day_parse(date, &day, &unused) || !zt_civil_parse(zt_bytes_text(clock), civil)) {
        return false;
    }
    struct zt_civil midnight = zt_civil_from_micros(day * ZT_DAY);
    civil->year = midnight.year;
    civil->month = midnight.month;
    civil->day = midnight.day;
    return true;
}

bool zt_convert_moment(const struct zt_column *from, struct zt_bytes text, struct zt_moment *moment)
{
    struct zt_civil civil;
    if (!parse_civil(trim(text), &civil) || !zt_civil_is_real(&civil)) {
        return false;
    }
    *moment = (struct zt_moment){zt_civil_to_micros(&civil), from->type != ZT_TYPE_TIMESTAMP};
    return true;
}

static bool fraction_fits(int64_t micros, uint32_t digits)
{
    int64_t step = ZT_SECOND;
    for (uint32_t i = 0; i < digits; i++) {
        step /= 10;
    }
    return micros % step == 0;
}

static bool convert_time(struct zt_buf *row, const struct zt_column *from,
                         const struct zt_column *to, struct zt_bytes text)
{
    struct zt_civil civil;
    struct zt_moment moment;
    if (!parse_civil(text, &civil)) {
        return false;
    }
    bool is_real = zt_convert_moment(from, text, &moment);
    if (to->type == ZT_TYPE_TIMESTAMP) {
        int64_t instant = is_real ? zt_moment_instant(moment) : 0;
        zt_put_timestamp(row, instant);
        return (is_real ? instant >= ZT_SECOND && instant / ZT_SECOND <= INT32_MAX
                        : civil.year == 0) &&
               fraction_fits(instant, to->scale);
    }
    if (is_real && !moment.is_wall) {
        civil = zt_civil_from_micros(zt_wall_of(moment.micros));
    }
    zt_put_datetime(row, &civil);
    return fraction_fits(civil.microsecond, to->scale) &&
           (to->type != ZT_TYPE_DATE || (civil.hour | civil.minute | civil.second) == 0);
}

static bool integer_fits(const struct zt_column *column, struct zt_value value)
{
    if (column->type == ZT_TYPE_YEAR) {
        return value.kind == ZT_VALUE_UNSIGNED &&
               (value.number == 0 || (value.number >= 1901 && value.number <= 2155));
    }
    return zt_column_holds_integer(column, value);
}

static bool decimal_fits(const struct zt_column *column, struct zt_value value)
{
    ZT_LOCAL_BUF(text);
    zt_value_add_text(&text, &(struct zt_column){.type = ZT_TYPE_DECIMAL}, &value);
    const char *sign = zt_buf_text(&text);
    const char *digits = sign + strspn(sign, "-0");
    size_t whole = strcspn(digits, ".");
    size_t fraction = digits[whole] ? strlen(digits + whole + 1) : 0;
    return whole <= column->length - column->scale && fraction <= column->scale &&
           !(column->is_unsigned && *sign == '-');
}

static bool convert_number(struct zt_buf *row, const struct zt_column *to, struct zt_bytes text)
{
    size_t start = row->size;
    if (!zt_put_decimal(row, text)) {
        return false;
    }
    struct zt_value value = zt_value_of(zt_bytes_of(row->data + start, row->size - start));
    return to->type == ZT_TYPE_DECIMAL ? decimal_fits(to, value) : integer_fits(to, value);
}

static bool convert_text(struct zt_buf *row, const struct zt_column *from,
                         const struct zt_column *to, struct zt_bytes original, struct zt_bytes utf8,
                         bool is_exact)
{
    ZT_LOCAL_BUF(text);
    struct zt_bytes kept = to->type == ZT_TYPE_CHAR ? trim_end(utf8) : utf8;
    size_t characters = u8_mbsnlen(kept.data, kept.size);
    if (strcmp(from->charset, to->charset) == 0 && kept.size == utf8.size) {
        zt_buf_add_bytes(&text, original); /* some legacy codes have no Unicode form */
    } else if (!is_exact || !zt_charset_from_utf8(&text, to->charset, kept)) {
        return false;
    }
    zt_put_bytes(row, zt_buf_bytes(&text));
    return text.size <= zt_column_capacity(to) &&
           (to->type == ZT_TYPE_TEXT || characters <= to->length);
}

static bool convert_binary(struct zt_buf *row, const struct zt_column *to, struct zt_bytes bytes)
{
    ZT_LOCAL_BUF(padded);
    zt_buf_add_bytes(&padded, bytes);
    while (to->type == ZT_TYPE_BINARY && padded.size < to->length) {
        zt_buf_add_byte(&padded, 0);
    }
    zt_put_bytes(row, zt_buf_bytes(&padded));
    return to->type == ZT_TYPE_GEOMETRY || to->type == ZT_TYPE_VECTOR ||
           bytes.size <= zt_column_capacity(to);
}

static bool convert_json(struct zt_buf *row, struct zt_bytes text)
{
    ZT_LOCAL_BUF(document);
    struct zt_error unused;
    bool ok = zt_json_parse(&document, text, &unused);
    zt_put_json(row, zt_buf_bytes(&document));
    return ok;
}

static bool convert_scalar(struct zt_buf *row, const struct zt_column *from,
                           const struct zt_column *to, struct zt_bytes text)
{
    if (text.size == 0) {
        zt_put_null(row); /* what a table of strings has for no number or date */
        return true;
    }
    switch (to->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
    case ZT_TYPE_DECIMAL:
        return convert_number(row, to, text);
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
        return convert_time(row, from, to, text);
    case ZT_TYPE_JSON:
        return convert_json(row, text);
    default: {
        size_t start = row->size;
        return zt_put_from_text(row, to, text) &&
               (to->type != ZT_TYPE_TIME ||
                fraction_fits(
                    zt_value_of(zt_bytes_of(row->data + start, row->size - start)).integer,
                    to->scale));
    }
    }
}

bool zt_convert(struct zt_buf *row, const struct zt_column *from, const struct zt_column *to,
                struct zt_bytes text)
{
    if (!text.data) {
        zt_put_null(row);
        return true;
    }
    ZT_LOCAL_BUF(converted);
    bool is_exact = true;
    struct zt_bytes utf8 = text;
    if (from->charset[0] && strncmp(from->charset, "utf8", 4) != 0 &&
        strcmp(from->charset, "binary") != 0) {
        is_exact = zt_charset_to_utf8(&converted, from->charset, text);
        utf8 = zt_buf_bytes(&converted);
    }
    switch (to->type) {
    case ZT_TYPE_CHAR:
    case ZT_TYPE_VARCHAR:
    case ZT_TYPE_TEXT:
        return convert_text(row, from, to, text, utf8, is_exact);
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
    case ZT_TYPE_BLOB:
    case ZT_TYPE_GEOMETRY:
    case ZT_TYPE_VECTOR:
        return convert_binary(row, to, text);
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return zt_put_from_text(row, to, utf8) || (utf8.size == 0 && zt_put_choice(row, to, 0));
    default:
        return convert_scalar(row, from, to, trim(utf8));
    }
}
