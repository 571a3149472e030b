#include "source/scan_query.h"

#include <float.h>

#include "base/charset.h"
#include "base/text.h"
#include "model/value_text.h"
#include "sql/literal.h"
#include "sql/quote.h"

void zt_scan_key_of_row(struct zt_buf *key, const struct zt_schema *schema, struct zt_bytes row)
{
    key->size = 0;
    for (size_t i = 0; i < schema->key_count; i++) {
        zt_buf_add_bytes(key, zt_row_cell(schema, row, schema->key[i].column));
    }
}

static const char *selection_of(const struct zt_column *column)
{
    switch (column->type) {
    case ZT_TYPE_FLOAT:
        return "%N * 1e0"; /* as it is, it would be printed rounded */
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
    case ZT_TYPE_BIT:
        return "CAST(%N AS UNSIGNED)";
    case ZT_TYPE_YEAR:
        /* MariaDB still has a two-digit YEAR, and MySQL 9 takes no YEAR for YEAR(). */
        return strcmp(column->sql_type, "year(2)") == 0 ? "YEAR(%N)" : "%N";
    default:
        return "%N";
    }
}

bool zt_put_selected(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    uint64_t number = 0;
    return column->label_count > 0
               ? zt_text_to_number(text, &number) && zt_put_choice(row, column, number)
               : zt_put_from_text(row, column, text);
}

bool zt_is_printed_exactly(const struct zt_column *column)
{
    for (size_t i = 0; i < column->label_count; i++) {
        struct zt_bytes label = column->labels[i];
        /* No label prints as '', and the catalog prints '?' for what it cannot. */
        if (label.size == 0 || zt_bytes_have(label, '?') || !zt_column_is_utf8(column)) {
            return false;
        }
    }
    if (column->type == ZT_TYPE_FLOAT) {
        return column->length == sizeof(double) && !strchr(column->sql_type, '(');
    }
    return strcmp(column->sql_type, "year(2)") != 0;
}

bool zt_put_printed(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    if (column->type == ZT_TYPE_BIT) {
        struct zt_reader in = zt_reader_of(text);
        zt_put_unsigned(row, zt_read_be(&in, ZT_MIN(text.size, sizeof(uint64_t))));
        return in.left == 0;
    }
    if (column->label_count == 0) {
        return zt_put_from_text(row, column, text);
    }
    ZT_LOCAL_BUF(labels);
    return text.size == 0 ? zt_put_choice(row, column, 0)
                          : zt_charset_to_utf8(&labels, column->charset, text) &&
                                zt_put_from_text(row, column, zt_buf_bytes(&labels));
}

static void add_comparison(struct zt_buf *out, const struct zt_column *column, const char *relation,
                           const struct zt_value *value)
{
    /* A SET is compared as a double, which may round; but a cast keeps it from its index. */
    uint64_t bits = 0;
    bool would_round = column->type == ZT_TYPE_SET && zt_choice_number(column, value, &bits) &&
                       bits >> DBL_MANT_DIG;
    zt_sql_format(out, would_round ? selection_of(column) : "%N", column->name);
    zt_sql_format(out, " %s ", relation);
    zt_sql_add_literal(out, column, value);
}

/* The server seeks in an index on an ENUM only for equality. */
static void add_later_labels(struct zt_buf *out, const struct zt_column *column, bool is_descending,
                             const struct zt_value *value)
{
    uint64_t number = 0;
    if (value->kind == ZT_VALUE_BYTES) {
        number = zt_column_find_label(column, value->bytes) + 1;
    }
    zt_buf_add_text(out, "(FALSE");
    for (uint64_t other = 0; other <= column->label_count; other++) {
        if (is_descending ? other < number : other > number) {
            zt_sql_format(out, " OR %N = %U", column->name, other);
        }
    }
    zt_buf_add_byte(out, ')');
}

/* Steps `in` over the parts that it compares. */
static void add_equal_parts(struct zt_buf *out, const struct zt_schema *schema, size_t count,
                            struct zt_reader *in)
{
    zt_buf_add_text(out, "TRUE");
    for (size_t i = 0; i < count; i++) {
        struct zt_value value = zt_value_read(in);
        zt_buf_add_text(out, " AND ");
        add_comparison(out, &schema->columns[schema->key[i].column], "=", &value);
    }
}

void zt_scan_add_match(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key)
{
    struct zt_reader in = zt_reader_of(key);
    add_equal_parts(out, schema, schema->key_count, &in);
}

/* Spelled out, because (a, b) > (1, 2) does not seek on every server. */
static void add_after(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key)
{
    for (size_t i = 0; i < schema->key_count; i++) {
        const struct zt_key_part *part = &schema->key[i];
        const struct zt_column *column = &schema->columns[part->column];
        struct zt_reader in = zt_reader_of(key);
        zt_buf_add_text(out, i ? " OR " : " WHERE ");
        add_equal_parts(out, schema, i, &in);
        zt_buf_add_text(out, " AND ");
        struct zt_value value = zt_value_read(&in);
        if (column->type == ZT_TYPE_ENUM) {
            add_later_labels(out, column, part->is_descending, &value);
        } else {
            add_comparison(out, column, part->is_descending ? "<" : ">", &value);
        }
    }
}

void zt_scan_add_select(struct zt_buf *out, struct zt_bytes table, const struct zt_schema *schema)
{
    const char *separator = "SELECT ";
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        if (!column->is_excluded) {
            zt_buf_add_text(out, separator);
            zt_sql_format(out, selection_of(column), column->name);
            separator = ", ";
        }
    }
    zt_buf_add_text(out, " FROM ");
    zt_buf_add_bytes(out, table);
}

void zt_scan_add_range(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key,
                       uint64_t limit)
{
    zt_sql_format(out, " FORCE INDEX (%N)", schema->key_index);
    if (key.size > 0) {
        add_after(out, schema, key);
    }
    for (size_t i = 0; i < schema->key_count; i++) {
        const struct zt_key_part *part = &schema->key[i];
        zt_sql_format(out, "%s%N%s", i ? ", " : " ORDER BY ", schema->columns[part->column].name,
                      part->is_descending ? " DESC" : "");
    }
    zt_sql_format(out, " LIMIT %U", limit);
}

void zt_scan_add_handler_read(struct zt_buf *out, const char *handler,
                              const struct zt_schema *schema, struct zt_bytes key, uint64_t limit)
{
    struct zt_reader in = zt_reader_of(key);
    zt_sql_format(out, "HANDLER %N READ %N ", handler, schema->key_index);
    for (size_t i = 0; key.size > 0 && i < schema->key_count; i++) {
        struct zt_value value = zt_value_read(&in);
        zt_buf_add_text(out, i ? ", " : "> (");
        zt_sql_add_literal(out, &schema->columns[schema->key[i].column], &value);
    }
    zt_sql_format(out, "%s LIMIT %U", key.size > 0 ? ")" : "FIRST", limit);
}
