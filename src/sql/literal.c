#include "sql/literal.h"

#include <math.h>

#include "model/value_text.h"
#include "sql/json_literal.h"
#include "sql/quote.h"

static void add_quoted(struct zt_buf *out, const struct zt_column *column,
                       const struct zt_value *value)
{
    zt_buf_add_byte(out, '\'');
    zt_value_add_text(out, column, value);
    zt_buf_add_byte(out, '\'');
}

/* With an exponent, or the server would read it as a DECIMAL. */
static void add_real(struct zt_buf *out, double real)
{
    if (real == 0 && signbit(real)) {
        zt_buf_add_text(out, "'-0e0'");
        return;
    }
    size_t start = out->size;
    zt_real_add_text(out, real);
    if (!memchr(out->data + start, 'e', out->size - start)) {
        zt_buf_add_text(out, "e0");
    }
}

static void add_bytes(struct zt_buf *out, const struct zt_column *column,
                      const struct zt_value *value)
{
    uint64_t number = 0;
    if (column->type == ZT_TYPE_ENUM || column->type == ZT_TYPE_SET) {
        if (zt_choice_number(column, value, &number)) {
            zt_buf_add_digits(out, number, 1);
        } else {
            zt_sql_add_string(out, value->bytes); /* the server will warn */
        }
    } else if (column->type == ZT_TYPE_UUID || column->type == ZT_TYPE_INET) {
        add_quoted(out, column, value);
    } else if (!zt_column_is_text(column)) {
        zt_sql_add_hex(out, value->bytes);
    } else if (zt_column_is_utf8(column)) {
        zt_sql_add_string(out, value->bytes);
    } else {
        zt_sql_format(out, "_%s ", column->charset);
        zt_sql_add_hex(out, value->bytes);
    }
}

void zt_sql_add_literal(struct zt_buf *out, const struct zt_column *column,
                        const struct zt_value *value)
{
    switch (value->kind) {
    case ZT_VALUE_NULL:
        zt_buf_add_text(out, "NULL");
        break;
    case ZT_VALUE_UNSIGNED:
    case ZT_VALUE_NEGATIVE:
    case ZT_VALUE_DECIMAL:
        zt_value_add_text(out, column, value);
        break;
    case ZT_VALUE_REAL:
        add_real(out, value->real);
        break;
    case ZT_VALUE_DATETIME:
    case ZT_VALUE_TIMESTAMP:
    case ZT_VALUE_TIME:
        add_quoted(out, column, value);
        break;
    case ZT_VALUE_BYTES:
        add_bytes(out, column, value);
        break;
    case ZT_VALUE_JSON:
        zt_sql_add_json(out, value->bytes);
        break;
    case ZT_VALUE_INVALID_ENUM:
        zt_buf_add_byte(out, '0');
        break;
    }
}
