#include "model/key.h"

#include "base/charset.h"
#include "model/value_text.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* The first byte of an integer: this plus its size, or less its size if it is negative. */
#define INTEGER_ZERO 0x80

static size_t significant_bytes(uint64_t number)
{
    return number ? 8 - (size_t)__builtin_clzll(number) / 8 : 0;
}

static void add_integer(struct zt_buf *key, uint64_t bits, bool is_negative)
{
    size_t size = significant_bytes(is_negative ? ~bits : bits);
    zt_buf_add_byte(key, (uint8_t)(is_negative ? INTEGER_ZERO - 1 - size : INTEGER_ZERO + size));
    zt_write_be(key, bits, size);
}

/* The sign, the count of whole digits, the digits and a 0; all inverted below zero. */
static void add_decimal(struct zt_buf *key, const struct zt_value *value)
{
    ZT_LOCAL_BUF(text);
    zt_value_add_text(&text, &(struct zt_column){.type = ZT_TYPE_DECIMAL}, value);
    const char *digits = zt_buf_text(&text);
    bool is_negative = digits[0] == '-';
    uint8_t invert = is_negative ? 0xFF : 0;
    digits += is_negative;

    zt_buf_add_byte(key, !is_negative);
    zt_buf_add_byte(key, (uint8_t)strcspn(digits, ".") ^ invert);
    for (; *digits; digits++) {
        zt_buf_add_byte(key, (uint8_t)*digits ^ invert);
    }
    zt_buf_add_byte(key, invert);
}

/* A 0 is written 0 255, and 0 1 ends the text. */
static void add_bytes(struct zt_buf *key, struct zt_bytes bytes)
{
    uint8_t *out = zt_buf_reserve(key, 2 * bytes.size + 2);
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = bytes.data[i];
        if (bytes.data[i] == 0) {
            *out++ = 0xFF;
        }
    }
    *out++ = 0;
    *out++ = 1;
    key->size = (size_t)(out - key->data);
}

static void add_part(struct zt_buf *key, const struct zt_column *column, struct zt_value value)
{
    if (column->type == ZT_TYPE_DECIMAL) {
        add_decimal(key, &value);
        return;
    }
    switch (value.kind) {
    case ZT_VALUE_UNSIGNED:
    case ZT_VALUE_DATETIME:
        add_integer(key, value.number, false);
        break;
    case ZT_VALUE_NEGATIVE:
    case ZT_VALUE_TIMESTAMP:
    case ZT_VALUE_TIME:
        add_integer(key, value.number, value.integer < 0);
        break;
    case ZT_VALUE_REAL:
        zt_write_be(key, value.number & SIGN_BIT ? ~value.number : value.number | SIGN_BIT, 8);
        break;
    case ZT_VALUE_DECIMAL:
    case ZT_VALUE_BYTES:
    case ZT_VALUE_JSON:
        add_bytes(key, value.bytes);
        break;
    case ZT_VALUE_NULL:
    case ZT_VALUE_INVALID_ENUM:
        zt_write_be(key, 0, 2);
        break;
    }
}

void zt_key_of_row(struct zt_buf *key, const struct zt_schema *schema, struct zt_bytes row)
{
    key->size = 0;
    for (size_t i = 0; i < schema->key_count; i++) {
        size_t column = schema->key[i].column;
        add_part(key, &schema->columns[column], zt_value_of(zt_row_cell(schema, row, column)));
    }
}

void zt_key_read_part(struct zt_reader *key, const struct zt_column *column, struct zt_buf *part)
{
    struct zt_reader ahead = *key;
    uint8_t first = zt_read_byte(&ahead);
    part->size = 0;
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        zt_buf_set(part, zt_read_bytes(key, first < INTEGER_ZERO ? INTEGER_ZERO - first
                                                                 : first - INTEGER_ZERO + 1));
        break;
    case ZT_TYPE_FLOAT:
        zt_buf_set(part, zt_read_bytes(key, 8));
        break;
    case ZT_TYPE_DECIMAL:
        zt_read_byte(&ahead);
        while (ahead.left > 0 && zt_read_byte(&ahead) != (first ? 0 : 0xFF)) {
        }
        zt_buf_set(part, zt_read_bytes(key, key->left - ahead.left));
        break;
    default:
        for (uint8_t byte; (byte = zt_read_byte(key)) != 0 || zt_read_byte(key) == 0xFF;) {
            zt_buf_add_byte(part, byte);
        }
    }
}

static bool is_bytes(const struct zt_column *column)
{
    return column->type == ZT_TYPE_VARBINARY || column->type == ZT_TYPE_BLOB;
}

static uint64_t most_characters(const struct zt_column *column)
{
    bool is_large = column->type == ZT_TYPE_TEXT || column->type == ZT_TYPE_BLOB;
    return is_large ? (UINT64_C(1) << 8 * column->length) - 1 : column->length;
}

static bool text_survives(const struct zt_column *before, const struct zt_column *after)
{
    bool same_bytes = strcmp(before->charset, after->charset) == 0 ||
                      (zt_column_is_utf8(after) && (strcmp(before->charset, "utf8mb3") == 0 ||
                                                    strcmp(before->charset, "ascii") == 0));
    bool is_trimmed = after->type == ZT_TYPE_CHAR && before->type != ZT_TYPE_CHAR;
    return same_bytes && !is_trimmed && most_characters(after) >= most_characters(before);
}

static bool labels_survive(const struct zt_column *before, const struct zt_column *after)
{
    size_t previous = 0;
    for (size_t i = 0; i < before->label_count; i++) {
        size_t index = zt_column_find_label(after, before->labels[i]);
        /* A SET prints its labels in their order. */
        if (index == ZT_NOT_FOUND || (after->type == ZT_TYPE_SET && index < previous)) {
            return false;
        }
        previous = index;
    }
    return true;
}

bool zt_key_survives(const struct zt_column *before, const struct zt_column *after)
{
    if (zt_column_is_text(before) && zt_column_is_text(after)) {
        return text_survives(before, after);
    }
    if ((is_bytes(before) || before->type == ZT_TYPE_BINARY) && is_bytes(after)) {
        return most_characters(after) >= most_characters(before);
    }
    if (before->type != after->type) {
        return before->type == ZT_TYPE_DATE && after->type == ZT_TYPE_DATETIME;
    }
    switch (before->type) {
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return labels_survive(before, after);
    case ZT_TYPE_BINARY:
    case ZT_TYPE_INET:
        return after->length == before->length;
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return after->scale >= before->scale;
    default:
        return after->scale >= before->scale &&
               after->length + before->scale >= before->length + after->scale;
    }
}

static const struct zt_column *key_column(const struct zt_schema *schema, size_t part)
{
    return &schema->columns[schema->key[part].column];
}

bool zt_key_has_same_columns(const struct zt_schema *before, const struct zt_schema *after)
{
    bool is_same = before->key_count == after->key_count;
    for (size_t i = 0; is_same && i < after->key_count; i++) {
        is_same = key_column(before, i)->id == key_column(after, i)->id;
    }
    return is_same;
}

bool zt_key_continues(const struct zt_schema *before, const struct zt_schema *after)
{
    bool continues = zt_key_has_same_columns(before, after);
    for (size_t i = 0; continues && i < after->key_count; i++) {
        continues = zt_key_survives(key_column(before, i), key_column(after, i));
    }
    return continues;
}

/* The character set of the values' bytes; NULL if they are no text. */
static const char *charset_of(const struct zt_column *column)
{
    bool has_labels = column->type == ZT_TYPE_ENUM || column->type == ZT_TYPE_SET;
    return has_labels ? "utf8mb4" : zt_column_is_text(column) ? column->charset : NULL;
}

/* Text that the column cannot hold ends with 0 2, where no live row's key does. */
static void add_recoded(struct zt_buf *key, const char *from, const char *to, struct zt_bytes text)
{
    ZT_LOCAL_BUF(unicode);
    ZT_LOCAL_BUF(recoded);
    bool is_exact = zt_charset_to_utf8(&unicode, from, text);
    bool fits = is_exact && zt_charset_from_utf8(&recoded, to, zt_buf_bytes(&unicode));
    add_bytes(key, is_exact ? zt_buf_bytes(fits ? &recoded : &unicode) : text);
    key->data[key->size - 1] += !fits;
}

/* By way of its text, which must stay the same. */
static bool add_cast(struct zt_buf *key, const struct zt_column *from, struct zt_value value,
                     const struct zt_column *to)
{
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(cell);
    ZT_LOCAL_BUF(check);
    zt_value_add_text(&text, from, &value);
    if (!zt_put_from_text(&cell, to, zt_buf_bytes(&text))) {
        return false;
    }
    value = zt_value_of(zt_buf_bytes(&cell));
    zt_value_add_text(&check, to, &value);
    add_part(key, to, value);
    return zt_bytes_equal(zt_buf_bytes(&check), zt_buf_bytes(&text));
}

/* Whether a value of the one type can stand as it is among keys of the other. */
static bool is_filed_alike(const struct zt_column *from, struct zt_value value,
                           const struct zt_column *to)
{
    switch (to->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
    case ZT_TYPE_DECIMAL:
        return value.kind == ZT_VALUE_UNSIGNED || value.kind == ZT_VALUE_NEGATIVE ||
               from->type == to->type;
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
        return value.kind == ZT_VALUE_DATETIME;
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
    case ZT_TYPE_BLOB:
        return value.kind == ZT_VALUE_BYTES;
    default:
        return from->type == to->type ||
               (value.kind == ZT_VALUE_BYTES && (is_bytes(from) || from->type == ZT_TYPE_BINARY) &&
                (charset_of(to) || to->type == ZT_TYPE_UUID || to->type == ZT_TYPE_INET));
    }
}

const struct zt_column *zt_key_of_earlier_row(struct zt_buf *key, const struct zt_schema *later,
                                              const struct zt_schema *schema, struct zt_bytes row)
{
    key->size = 0;
    for (size_t i = 0; i < later->key_count; i++) {
        const struct zt_column *to = key_column(later, i);
        size_t index = zt_schema_find_id(schema, to->id);
        struct zt_value value = zt_value_of(
            index == ZT_NOT_FOUND ? zt_null_encoding() : zt_row_cell(schema, row, index));
        if (value.kind == ZT_VALUE_NULL) {
            return to;
        }
        const struct zt_column *from = &schema->columns[index];
        bool is_text = value.kind == ZT_VALUE_BYTES && charset_of(from) && charset_of(to);
        if (is_text && strcmp(charset_of(from), charset_of(to)) != 0) {
            add_recoded(key, charset_of(from), charset_of(to), value.bytes);
        } else if (is_text || is_filed_alike(from, value, to)) {
            add_part(key, to, value);
        } else if (!add_cast(key, from, value, to)) {
            return to;
        }
    }
    return NULL;
}
