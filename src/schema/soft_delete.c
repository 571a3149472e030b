#include "schema/soft_delete.h"

#include <strings.h>

#include "base/charset.h"
#include "model/value_text.h"

static bool encode(struct zt_buf *out, const struct zt_column *column, const char *text)
{
    ZT_LOCAL_BUF(bytes);
    if (column->type == ZT_TYPE_INT || column->type == ZT_TYPE_BIT) {
        text = strcasecmp(text, "true") == 0 ? "1" : strcasecmp(text, "false") == 0 ? "0" : text;
    }
    if (!zt_column_is_text(column)) {
        zt_buf_add_text(&bytes, text);
    } else if (!zt_charset_from_utf8(&bytes, column->charset, zt_bytes_text(text))) {
        return false;
    }
    while (column->type == ZT_TYPE_BINARY && bytes.size < column->length) {
        zt_buf_add_byte(&bytes, 0);
    }
    return zt_put_from_text(out, column, zt_buf_bytes(&bytes));
}

bool zt_soft_delete_prepare(struct zt_soft_delete *test, const struct zt_table *table,
                            struct zt_error *err)
{
    test->schema = table->soft_delete_column ? zt_table_schema(table) : NULL;
    test->value.size = 0;
    if (!test->schema) {
        return true;
    }
    test->column = zt_schema_find_id(test->schema, table->soft_delete_column);
    const struct zt_column *column = &test->schema->columns[test->column];
    return !table->soft_delete_value || encode(&test->value, column, table->soft_delete_value) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "soft_delete.value is '%s', which the column %s (%s) cannot hold: give the "
                   "value as a SELECT prints it",
                   table->soft_delete_value, column->name, column->sql_type);
}

static bool is_zero(struct zt_value value)
{
    switch (value.kind) {
    case ZT_VALUE_NULL:
    case ZT_VALUE_INVALID_ENUM:
        return true;
    case ZT_VALUE_REAL:
        return value.real == 0;
    case ZT_VALUE_BYTES:
        return value.bytes.size == 0 ||
               (value.bytes.size == 1 && (value.bytes.data[0] == '0' || value.bytes.data[0] == 0));
    case ZT_VALUE_DECIMAL:
    case ZT_VALUE_JSON:
        return false;
    default:
        return value.number == 0;
    }
}

bool zt_is_soft_deleted(const struct zt_soft_delete *test, struct zt_bytes row)
{
    if (!test->schema) {
        return false;
    }
    struct zt_bytes cell = zt_row_cell(test->schema, row, test->column);
    return test->value.size ? zt_bytes_equal(cell, zt_buf_bytes(&test->value))
                            : !is_zero(zt_value_of(cell));
}
