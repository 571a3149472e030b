#include "schema/evolution/constant.h"

#include <strings.h>
#include <unistr.h>

#include "base/charset.h"
#include "model/json/document.h"
#include "model/json/parse.h"
#include "model/value_text.h"
#include "schema/column_type.h"
#include "schema/evolution/collation.h"
#include "schema/evolution/number.h"
#include "schema/evolution/temporal.h"

static void put_padded(struct zt_buf *row, struct zt_buf *bytes, size_t size)
{
    while (bytes->size < size) {
        zt_buf_add_byte(bytes, 0);
    }
    zt_put_bytes(row, zt_buf_bytes(bytes));
}

/* Of a NOT NULL column without a default. */
static bool put_implicit(struct zt_buf *row, const struct zt_column *column)
{
    ZT_LOCAL_BUF(bytes);
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
        zt_put_unsigned(row, 0);
        return true;
    case ZT_TYPE_FLOAT:
        zt_put_real(row, 0);
        return true;
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
        zt_put_datetime(row, &(struct zt_civil){0});
        return true;
    case ZT_TYPE_TIMESTAMP:
        zt_put_timestamp(row, 0);
        return true;
    case ZT_TYPE_TIME:
        zt_put_time(row, 0);
        return true;
    case ZT_TYPE_BINARY:
    case ZT_TYPE_UUID:
    case ZT_TYPE_INET:
        put_padded(row, &bytes, column->length);
        return true;
    case ZT_TYPE_ENUM:
        return zt_put_choice(row, column, 1);
    case ZT_TYPE_JSON:
        zt_json_put_mark(&bytes, ZT_JSON_NULL);
        zt_put_json(row, zt_buf_bytes(&bytes));
        return true;
    default:
        put_padded(row, &bytes, 0);
        return true;
    }
}

static bool is_bytes(const struct zt_literal *said)
{
    return said->kind == ZT_LITERAL_BINARY || said->kind == ZT_LITERAL_HEX_STRING;
}

static bool is_quoted(const struct zt_literal *said)
{
    return said->kind == ZT_LITERAL_STRING || said->kind == ZT_LITERAL_DATE ||
           said->kind == ZT_LITERAL_TIME;
}

static bool add_big_endian(struct zt_buf *digits, struct zt_bytes bytes)
{
    struct zt_reader in = zt_reader_of(bytes);
    zt_buf_add_digits(digits, zt_read_be(&in, ZT_MIN(bytes.size, sizeof(uint64_t))), 1);
    return in.left == 0;
}

/* For the types that parse ASCII. */
static bool add_ascii(const struct zt_work *work, struct zt_buf *out, const struct zt_literal *said)
{
    if (said->kind == ZT_LITERAL_NUMBER) {
        zt_buf_add_bytes(out, said->bytes);
        return true;
    }
    return is_quoted(said) && zt_literal_add_as(work, out, said, "ascii");
}

static bool put_numeric(const struct zt_work *work, struct zt_buf *row,
                        const struct zt_column *column, const struct zt_literal *said)
{
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(bytes);
    bool ok = false;
    if (column->type == ZT_TYPE_BIT && said->kind != ZT_LITERAL_NUMBER) {
        ok = zt_literal_add_as(work, &bytes, said, "binary") &&
             add_big_endian(&text, zt_buf_bytes(&bytes));
    } else if (is_bytes(said)) {
        /* MariaDB reads x'31' as the string '1'. */
        ok = (said->kind == ZT_LITERAL_BINARY || !work->server->is_mariadb) &&
             said->bytes.size < sizeof(uint64_t) && add_big_endian(&text, said->bytes);
    } else {
        ok = add_ascii(work, &text, said);
    }
    if (column->type == ZT_TYPE_YEAR) {
        return ok && zt_put_year(row, zt_buf_bytes(&text), said->kind == ZT_LITERAL_STRING);
    }
    return ok && zt_put_number(row, column, zt_buf_bytes(&text));
}

static bool add_string(const struct zt_work *work, struct zt_buf *out,
                       const struct zt_literal *said, const char *charset)
{
    ZT_LOCAL_BUF(digits);
    if (said->kind == ZT_LITERAL_NUMBER) {
        return zt_number_add_text(&digits, said->bytes) &&
               zt_charset_from_utf8(out, charset, zt_buf_bytes(&digits));
    }
    return zt_literal_add_as(work, out, said, charset);
}

static void strip_spaces(struct zt_buf *text, const char *charset)
{
    ZT_LOCAL_BUF(space);
    if (zt_charset_from_utf8(&space, charset, zt_bytes_text(" "))) {
        while (text->size >= space.size &&
               memcmp(text->data + text->size - space.size, space.data, space.size) == 0) {
            text->size -= space.size;
        }
    }
}

static bool put_string(const struct zt_work *work, struct zt_buf *row,
                       const struct zt_column *column, const struct zt_literal *said)
{
    ZT_LOCAL_BUF(bytes);
    ZT_LOCAL_BUF(utf8);
    bool is_text = zt_column_is_text(column);
    if (!add_string(work, &bytes, said, is_text ? column->charset : "binary")) {
        return false;
    }
    if (column->type == ZT_TYPE_CHAR) {
        strip_spaces(&bytes, column->charset);
    }
    if (is_text && column->type != ZT_TYPE_TEXT) {
        zt_charset_to_utf8(&utf8, column->charset, zt_buf_bytes(&bytes));
    }
    bool fits = bytes.size <= zt_column_capacity(column) &&
                (utf8.size == 0 || u8_mbsnlen(utf8.data, utf8.size) <= column->length);
    put_padded(row, &bytes, column->type == ZT_TYPE_BINARY ? column->length : 0);
    return fits;
}

/* The server takes the first label that its collation finds equal. */
static size_t find_label(const struct zt_column *column, struct zt_bytes wanted)
{
    size_t found = zt_column_find_label(column, wanted);
    for (size_t i = 0; found == ZT_NOT_FOUND && i < column->label_count; i++) {
        struct zt_bytes label = column->labels[i];
        if (label.size == wanted.size && strstr(column->collation, "_ci") &&
            strncasecmp((const char *)label.data, (const char *)wanted.data, label.size) == 0) {
            found = i;
        }
    }
    return found;
}

static bool find_choice(const struct zt_column *column, struct zt_bytes text, uint64_t *number)
{
    if (column->type == ZT_TYPE_ENUM) {
        size_t index = find_label(column, text);
        *number = index + 1;
        return index != ZT_NOT_FOUND;
    }
    *number = 0;
    for (struct zt_reader in = zt_reader_of(text); in.left > 0;) {
        const uint8_t *comma = memchr(in.at, ',', in.left);
        struct zt_bytes label = zt_read_bytes(&in, comma ? (size_t)(comma - in.at) : in.left);
        size_t index = find_label(column, label);
        if (index >= 64 || label.size == 0 || (zt_read_if(&in, ",") && in.left == 0)) {
            return false;
        }
        *number |= UINT64_C(1) << index;
    }
    return true;
}

static bool put_choice(const struct zt_work *work, struct zt_buf *row,
                       const struct zt_column *column, const struct zt_literal *said)
{
    ZT_LOCAL_BUF(bytes);
    ZT_LOCAL_BUF(utf8);
    uint64_t number = 0;
    /* Some servers count the labels by a number, and some take it for a label. */
    if (said->kind == ZT_LITERAL_NUMBER ||
        (column->type == ZT_TYPE_SET && column->label_count > 64)) {
        return false;
    }
    /* Strict mode refuses labels that are alike. */
    if (!(zt_has_mode(work, ZT_MODES_STRICT) || zt_labels_are_distinct(column)) ||
        !zt_literal_add_as(work, &bytes, said, column->charset)) {
        return false;
    }
    if (zt_column_is_utf8(column)) {
        zt_charset_to_utf8(&utf8, column->charset, zt_buf_bytes(&bytes));
        strip_spaces(&utf8, "utf8mb4");
        zt_buf_swap(&bytes, &utf8);
    }
    zt_buf_text(&bytes); /* so that it has data even when it is empty */
    return find_choice(column, zt_buf_bytes(&bytes), &number) && zt_put_choice(row, column, number);
}

/* Without numbers, whose types the server chooses by rules of its own. */
static bool put_document(const struct zt_work *work, struct zt_buf *row,
                         const struct zt_literal *said)
{
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(document);
    struct zt_error ignored;
    bool ok = said->kind == ZT_LITERAL_STRING && add_ascii(work, &text, said) &&
              !strpbrk(zt_buf_text(&text), "0123456789") &&
              zt_json_parse(&document, zt_buf_bytes(&text), &ignored);
    zt_put_json(row, zt_buf_bytes(&document));
    return ok;
}

static bool put_literal(const struct zt_work *work, struct zt_buf *row,
                        const struct zt_column *column, const struct zt_literal *said)
{
    ZT_LOCAL_BUF(text);
    bool is_date = column->type >= ZT_TYPE_DATE && column->type <= ZT_TYPE_TIMESTAMP;
    if ((said->kind == ZT_LITERAL_DATE && !is_date) ||
        (said->kind == ZT_LITERAL_TIME && column->type != ZT_TYPE_TIME)) {
        return false;
    }
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
    case ZT_TYPE_FLOAT:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
        return put_numeric(work, row, column, said);
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return add_ascii(work, &text, said) &&
               zt_put_temporal(work, row, column, zt_buf_bytes(&text),
                               said->kind == ZT_LITERAL_NUMBER);
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return put_choice(work, row, column, said);
    case ZT_TYPE_UUID:
    case ZT_TYPE_INET:
        return said->kind == ZT_LITERAL_STRING && !said->has_introducer &&
               strcmp(said->charset, "binary") != 0 && add_ascii(work, &text, said) &&
               zt_put_from_text(row, column, zt_buf_bytes(&text));
    case ZT_TYPE_JSON:
        return put_document(work, row, said);
    case ZT_TYPE_GEOMETRY:
    case ZT_TYPE_VECTOR:
        return false;
    default:
        return put_string(work, row, column, said);
    }
}

/* The types that the server keeps apart from the row's other values. */
static bool is_blob(const struct zt_column *column)
{
    return zt_column_is_large(column) || column->type == ZT_TYPE_JSON ||
           column->type == ZT_TYPE_GEOMETRY || column->type == ZT_TYPE_VECTOR;
}

/* The server prints an expression and reads it back, MariaDB in the table's character set. Only
 * plain strings surely survive that. */
static bool survives_printing(const struct zt_literal *said, const char *table_collation)
{
    for (size_t i = 0; is_quoted(said) && i < said->bytes.size; i++) {
        uint8_t byte = said->bytes.data[i];
        if (byte < ' ' || byte > '~' || byte == '\\' || byte == '\'') {
            return false;
        }
    }
    return !is_bytes(said) && zt_extends_ascii(table_collation);
}

bool zt_put_default(const struct zt_work *work, struct zt_buf *row, const struct zt_column *column,
                    const struct zt_literal *said, const char *table_collation)
{
    bool is_mariadb = work->server->is_mariadb;
    if (said->kind == ZT_LITERAL_EXPRESSION || strcmp(column->sql_type, "year(2)") == 0) {
        return false;
    }
    /* MySQL drops the '' that it allows, outside strict mode, as a large type's default. */
    bool is_dropped = !is_mariadb && is_blob(column) && !said->is_in_brackets;
    if (said->kind == ZT_LITERAL_NONE || said->kind == ZT_LITERAL_NULL || is_dropped) {
        if (column->is_nullable) {
            zt_put_null(row);
            return true;
        }
        return !said->is_in_brackets && put_implicit(row, column);
    }
    bool is_expression = is_mariadb ? is_blob(column) : said->is_in_brackets;
    return (!is_expression || survives_printing(said, table_collation)) &&
           put_literal(work, row, column, said);
}
