#include "model/value_text.h"

#include <arpa/inet.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/charset.h"
#include "base/text.h"
#include "model/json/print.h"

#define UUID_SIZE 16

/* MySQL reads a FLOAT as a double, checks its range and then rounds it; others round once. */
static bool reads_back(const char *text, double real, bool is_float)
{
    double wide = strtod(text, NULL);
    return wide == real ||
           (is_float && fabs(wide) <= FLT_MAX && (float)wide == real && strtof(text, NULL) == real);
}

static void add_shortest(struct zt_buf *out, double real, bool is_float)
{
    char text[40];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (reads_back(text, real, is_float)) {
            break;
        }
    }
    zt_buf_add_text(out, text);
}

void zt_real_add_text(struct zt_buf *out, double real)
{
    add_shortest(out, real, false);
}

static void add_number(struct zt_buf *out, const struct zt_column *column,
                       const struct zt_value *value)
{
    size_t decimals = 0;
    if (value->kind == ZT_VALUE_DECIMAL) {
        const uint8_t *point = memchr(value->bytes.data, '.', value->bytes.size);
        decimals = point ? value->bytes.size - (size_t)(point + 1 - value->bytes.data) : 0;
        zt_buf_add_bytes(out, value->bytes);
    } else if (value->kind == ZT_VALUE_NEGATIVE) {
        zt_buf_add_byte(out, '-');
        zt_buf_add_digits(out, 0 - value->number, 1);
    } else {
        zt_buf_add_digits(out, value->number, column->type == ZT_TYPE_YEAR ? 4 : 1);
    }
    if (column->type == ZT_TYPE_DECIMAL && decimals < column->scale) {
        zt_buf_add(out, ".", decimals == 0);
        zt_buf_add_digits(out, 0, (unsigned)(column->scale - decimals));
    }
}

static void add_datetime(struct zt_buf *out, const struct zt_column *column,
                         const struct zt_value *value)
{
    struct zt_civil civil = value->kind == ZT_VALUE_TIMESTAMP && value->integer != 0
                                ? zt_civil_from_micros(value->integer)
                                : zt_datetime_fields(value->number);
    if (column->type == ZT_TYPE_DATE) {
        zt_civil_add_date(out, &civil);
    } else {
        zt_civil_add_datetime(out, &civil, column->scale);
    }
}

static void add_time(struct zt_buf *out, const struct zt_column *column, int64_t micros)
{
    uint64_t length = micros < 0 ? 0 - (uint64_t)micros : (uint64_t)micros;
    unsigned long long seconds = length / ZT_SECOND;
    zt_buf_printf(out, "%s%02llu:%02llu:%02llu", micros < 0 ? "-" : "", seconds / 3600,
                  seconds / 60 % 60, seconds % 60);
    zt_add_fraction(out, (unsigned)(length % ZT_SECOND), column->scale);
}

static void add_bytes(struct zt_buf *out, const struct zt_column *column, struct zt_bytes bytes)
{
    if (column->type == ZT_TYPE_UUID && bytes.size == UUID_SIZE) {
        for (size_t i = 0; i < UUID_SIZE; i += 2) {
            zt_buf_add(out, "-", i >= 4 && i <= 10);
            zt_buf_add_hex(out, zt_bytes_of(bytes.data + i, 2));
        }
    } else if (column->type == ZT_TYPE_INET && (bytes.size == 4 || bytes.size == 16)) {
        char text[INET6_ADDRSTRLEN] = "";
        inet_ntop(bytes.size == 4 ? AF_INET : AF_INET6, bytes.data, text, sizeof text);
        zt_buf_add_text(out, text);
    } else {
        zt_buf_add_bytes(out, bytes);
    }
}

void zt_value_add_text(struct zt_buf *out, const struct zt_column *column,
                       const struct zt_value *value)
{
    switch (value->kind) {
    case ZT_VALUE_NULL:
    case ZT_VALUE_INVALID_ENUM:
        break;
    case ZT_VALUE_UNSIGNED:
    case ZT_VALUE_NEGATIVE:
    case ZT_VALUE_DECIMAL:
        add_number(out, column, value);
        break;
    case ZT_VALUE_REAL:
        add_shortest(out, value->real, column->length == sizeof(float));
        break;
    case ZT_VALUE_DATETIME:
    case ZT_VALUE_TIMESTAMP:
        add_datetime(out, column, value);
        break;
    case ZT_VALUE_TIME:
        add_time(out, column, value->integer);
        break;
    case ZT_VALUE_BYTES:
        add_bytes(out, column, value->bytes);
        break;
    case ZT_VALUE_JSON:
        zt_json_print(out, value->bytes);
        break;
    }
}

void zt_value_add_labelled(struct zt_buf *out, const struct zt_column *column,
                           const struct zt_value *value)
{
    const size_t most_bytes = 200;
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(utf8);
    zt_value_add_text(&text, column, value);
    text.size = ZT_MIN(text.size, most_bytes);
    if (zt_column_is_text(column)) {
        zt_charset_to_utf8(&utf8, column->charset, zt_buf_bytes(&text));
        zt_buf_swap(&text, &utf8);
    }
    zt_text_add_printable(out, zt_bytes_text(column->name));
    zt_buf_add_byte(out, '=');
    zt_text_add_printable(out, zt_buf_bytes(&text));
}

void zt_row_add_key_text(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes row)
{
    for (size_t i = 0; i < schema->key_count; i++) {
        size_t column = schema->key[i].column;
        struct zt_value value = zt_value_of(zt_row_cell(schema, row, column));
        zt_buf_add_text(out, i ? ", " : "");
        zt_value_add_labelled(out, &schema->columns[column], &value);
    }
}

static bool put_real(struct zt_buf *row, const struct zt_column *column, const char *text)
{
    char *end = NULL;
    double real = column->length == sizeof(float) ? strtof(text, &end) : strtod(text, &end);
    zt_put_real(row, real);
    return end != text && *end == 0 && isfinite(real);
}

static bool put_datetime(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    struct zt_civil civil;
    if (!zt_civil_parse(text, &civil)) {
        return false;
    }
    if (column->type == ZT_TYPE_TIMESTAMP) {
        bool is_zero = memcmp(&civil, &(struct zt_civil){0}, sizeof civil) == 0;
        zt_put_timestamp(row, is_zero ? 0 : zt_civil_to_micros(&civil));
        return is_zero || (civil.year >= 1970 && zt_civil_is_real(&civil));
    }
    zt_put_datetime(row, &civil);
    return column->type != ZT_TYPE_DATE ||
           (civil.hour | civil.minute | civil.second | civil.microsecond) == 0;
}

static bool put_time(struct zt_buf *row, const char *text)
{
    bool is_negative = text[0] == '-';
    const char *hours_at = text + is_negative;
    const char *rest = strchrnul(hours_at, ':');
    /* The hours run to 838, so only what follows them reads as a time of day. */
    char clock[40];
    snprintf(clock, sizeof clock, "0000-00-00 00%s", rest);
    uint64_t hours = 0;
    struct zt_civil civil;
    if (!zt_text_to_number(zt_bytes_of(hours_at, (size_t)(rest - hours_at)), &hours) ||
        hours > 838 || !zt_civil_parse(zt_bytes_text(clock), &civil)) {
        return false;
    }
    int64_t seconds = ((int64_t)hours * 60 + civil.minute) * 60 + civil.second;
    int64_t micros = seconds * ZT_SECOND + civil.microsecond;
    zt_put_time(row, is_negative ? -micros : micros);
    return true;
}

static bool put_uuid(struct zt_buf *row, const char *text)
{
    ZT_LOCAL_BUF(uuid);
    while (*text) {
        size_t digits = strcspn(text, "-");
        if (!zt_buf_add_unhex(&uuid, zt_bytes_of(text, digits))) {
            return false;
        }
        text += digits + (text[digits] == '-');
    }
    zt_put_bytes(row, zt_buf_bytes(&uuid));
    return uuid.size == UUID_SIZE;
}

static bool put_address(struct zt_buf *row, const struct zt_column *column, const char *text)
{
    uint8_t address[16] = {0};
    bool is_version_4 = column->length == 4;
    bool is_valid = inet_pton(is_version_4 ? AF_INET : AF_INET6, text, address) == 1;
    zt_put_bytes(row, zt_bytes_of(address, is_version_4 ? 4 : 16));
    return is_valid;
}

/* The types whose parsers need a NUL at the end. */
static bool put_short_text(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    char copy[400] = "";
    if (text.size == 0 || text.size >= sizeof copy) {
        return false;
    }
    memcpy(copy, text.data, text.size);
    switch (column->type) {
    case ZT_TYPE_FLOAT:
        return put_real(row, column, copy);
    case ZT_TYPE_TIME:
        return put_time(row, copy);
    case ZT_TYPE_UUID:
        return put_uuid(row, copy);
    default:
        return put_address(row, column, copy);
    }
}

static bool put_integer(struct zt_buf *row, struct zt_bytes text)
{
    size_t start = row->size;
    return text.size > 0 && !zt_bytes_have(text, '.') && zt_put_decimal(row, text) &&
           zt_value_of(zt_bytes_of(row->data + start, row->size - start)).kind != ZT_VALUE_DECIMAL;
}

static bool put_labels(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    uint64_t number = 0;
    return zt_choice_number(column, &(struct zt_value){ZT_VALUE_BYTES, .bytes = text}, &number) &&
           zt_put_choice(row, column, number);
}

bool zt_put_from_text(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
        return put_integer(row, text);
    case ZT_TYPE_DECIMAL:
        return zt_put_decimal(row, text);
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
        return put_datetime(row, column, text);
    case ZT_TYPE_FLOAT:
    case ZT_TYPE_TIME:
    case ZT_TYPE_UUID:
    case ZT_TYPE_INET:
        return put_short_text(row, column, text);
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return put_labels(row, column, text);
    case ZT_TYPE_JSON:
        return false;
    default:
        zt_put_bytes(row, text);
        return true;
    }
}
