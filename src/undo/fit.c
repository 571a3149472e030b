#include "undo/fit.h"

#include <unistr.h>

#include "base/charset.h"
#include "base/text.h"
#include "model/value_text.h"
#include "rows/columns.h"
#include "sql/literal.h"
#include "zipper/types.h"

/* Text becomes UTF-8 in `text`, as labels are. */
static struct zt_value as_label(struct zt_buf *text, struct zt_cell cell)
{
    struct zt_value value = zt_value_of(cell.value);
    if (value.kind == ZT_VALUE_BYTES && zt_column_is_text(cell.column)) {
        zt_charset_to_utf8(text, cell.column->charset, value.bytes);
        value.bytes = zt_buf_bytes(text);
    }
    return value;
}

static bool holds_integer(const struct zt_column *column, struct zt_value value)
{
    uint64_t most = UINT64_MAX >> (64 - 8 * column->length + !column->is_unsigned);
    return value.kind == ZT_VALUE_UNSIGNED
               ? value.number <= most
               : !column->is_unsigned && ~(uint64_t)value.integer <= most;
}

static bool holds_digits(const struct zt_column *column, struct zt_cell cell)
{
    ZT_LOCAL_BUF(text);
    struct zt_value value = zt_value_of(cell.value);
    zt_value_add_text(&text, cell.column, &value);
    const char *number = zt_buf_text(&text);
    return (number[0] != '-' || !column->is_unsigned) &&
           strcspn(number + strspn(number, "-0"), ".") <= column->length - column->scale;
}

static bool holds_text(const struct zt_column *column, struct zt_cell cell)
{
    const struct zt_column *then = cell.column;
    if (then->type == column->type && then->length <= column->length &&
        strcmp(then->charset, column->charset) == 0) {
        return true;
    }
    ZT_LOCAL_BUF(unicode);
    ZT_LOCAL_BUF(converted);
    struct zt_bytes text = as_label(&unicode, cell).bytes;
    return (column->type == ZT_TYPE_TEXT || u8_mbsnlen(text.data, text.size) <= column->length) &&
           (strcmp(then->charset, column->charset) == 0 ||
            zt_charset_from_utf8(&converted, column->charset, text));
}

/* Then a label that is not listed goes as text, which the server looks up. */
static bool hides_a_label(const struct zt_column *column)
{
    bool hides = false;
    for (size_t i = 0; i < column->label_count; i++) {
        hides |= zt_label_is_unconfirmed(column->labels[i]);
    }
    return hides;
}

bool zt_undo_fits(const struct zt_column *today, struct zt_cell cell)
{
    struct zt_value value = zt_value_of(cell.value);
    bool is_integer = value.kind == ZT_VALUE_UNSIGNED || value.kind == ZT_VALUE_NEGATIVE;
    if (value.kind == ZT_VALUE_NULL) {
        return today->is_nullable;
    }
    if (today->type == ZT_TYPE_INT && is_integer) {
        return holds_integer(today, value);
    }
    if (today->type == ZT_TYPE_DECIMAL && (is_integer || value.kind == ZT_VALUE_DECIMAL)) {
        return holds_digits(today, cell);
    }
    if (zt_type_has_labels(today) && zt_type_has_labels(cell.column)) {
        uint64_t number = 0;
        /* The server would take digits that are no label for another label's number. */
        return value.kind != ZT_VALUE_BYTES || zt_choice_number(today, &value, &number) ||
               (hides_a_label(today) && !zt_text_to_number(value.bytes, &number));
    }
    return !zt_column_is_text(today) || !zt_column_is_text(cell.column) || holds_text(today, cell);
}

static size_t fraction_digits(struct zt_value value)
{
    const uint8_t *point =
        value.kind == ZT_VALUE_DECIMAL ? memchr(value.bytes.data, '.', value.bytes.size) : NULL;
    return point ? (size_t)(value.bytes.data + value.bytes.size - point) - 1 : 0;
}

/* CHAR drops trailing spaces, and TEXT those that do not fit. */
static bool may_lose_spaces(const struct zt_column *today, struct zt_cell cell)
{
    ZT_LOCAL_BUF(unicode);
    struct zt_bytes text = as_label(&unicode, cell).bytes;
    return today->type != ZT_TYPE_VARCHAR && text.size > 0 && text.data[text.size - 1] == ' ';
}

bool zt_undo_is_converted(const struct zt_column *today, struct zt_cell cell)
{
    const struct zt_column *then = cell.column;
    struct zt_value value = zt_value_of(cell.value);
    if (value.kind == ZT_VALUE_NULL ||
        (strcmp(then->sql_type, today->sql_type) == 0 && then->type == today->type &&
         strcmp(then->charset, today->charset) == 0)) {
        return false;
    }
    switch (today->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
        return (then->type != ZT_TYPE_INT && then->type != ZT_TYPE_DECIMAL) ||
               fraction_digits(value) > (today->type == ZT_TYPE_DECIMAL ? today->scale : 0);
    case ZT_TYPE_FLOAT:
        return then->type != ZT_TYPE_FLOAT || strcmp(today->sql_type, "double") != 0;
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return then->type != today->type || then->scale > today->scale;
    case ZT_TYPE_CHAR:
    case ZT_TYPE_VARCHAR:
    case ZT_TYPE_TEXT:
        return !zt_column_is_text(then) || may_lose_spaces(today, cell);
    case ZT_TYPE_BINARY:
        return !zt_type_is_binary(then) || value.bytes.size < today->length;
    case ZT_TYPE_VARBINARY:
    case ZT_TYPE_BLOB:
        return !zt_type_is_binary(then);
    default:
        return then->type != today->type;
    }
}

bool zt_undo_is_shifted(const struct zt_column *today, struct zt_cell cell)
{
    return zt_value_of(cell.value).kind != ZT_VALUE_NULL &&
           (cell.column->type == ZT_TYPE_TIMESTAMP) != (today->type == ZT_TYPE_TIMESTAMP);
}

void zt_undo_add_literal(struct zt_buf *out, const struct zt_column *today, struct zt_cell cell)
{
    struct zt_value value = zt_value_of(cell.value);
    if (value.kind != ZT_VALUE_NULL && zt_type_has_labels(today)) {
        ZT_LOCAL_BUF(text);
        value = as_label(&text, cell);
        zt_sql_add_literal(out, value.kind == ZT_VALUE_BYTES ? today : cell.column, &value);
    } else if (value.kind != ZT_VALUE_NULL && zt_type_has_labels(cell.column) &&
               !zt_type_is_number(today)) {
        struct zt_column text = zt_added_column("", ZT_TYPE_TEXT);
        struct zt_value empty = {.kind = ZT_VALUE_BYTES};
        zt_sql_add_literal(out, &text, value.kind == ZT_VALUE_BYTES ? &value : &empty);
    } else {
        zt_sql_add_literal(out, cell.column, &value);
    }
}
