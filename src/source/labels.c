#include "source/labels.h"

#include "model/value.h"

static bool may_be_misprinted(const struct zt_column *column, struct zt_bytes label)
{
    bool is_binary = !zt_column_is_utf8(column);
    for (size_t i = 0; i < label.size; i++) {
        if (label.data[i] == '?' || (is_binary && label.data[i] >= 0x80)) {
            return true;
        }
    }
    return false;
}

/* The label in the first cell, or no row. */
static bool ask_for_label(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                          const char *table, const struct zt_column *column, size_t index,
                          struct zt_result *found, struct zt_error *err)
{
    const char *name = column->name;
    const char *charset = zt_column_is_utf8(column) ? "utf8mb4" : "binary";
    uint64_t number = column->type == ZT_TYPE_SET ? UINT64_C(1) << index : index + 1;
    if (zt_sql_server(sql)->version >= 80000) {
        /* A recursive query's column takes its type from the first row, and converts the next. */
        if (!zt_sql_queryf(sql, arena, found, err,
                           "WITH RECURSIVE c (n, label) AS (SELECT 0, t.%N FROM (SELECT 1) one "
                           "LEFT JOIN %N.%N t ON FALSE UNION ALL SELECT 1, %U FROM c WHERE n = 0)"
                           " SELECT CONVERT(label USING %s) FROM c WHERE n = 1",
                           name, database, table, number, charset)) {
            return false;
        }
        /* MySQL 8 makes that column plain text, and gives the number back. */
        if (zt_result_number(found, 0, 0) != number) {
            return true;
        }
    }
    if (column->type == ZT_TYPE_ENUM) {
        return zt_sql_queryf(sql, arena, found, err,
                             "SELECT CONVERT(%N USING %s) FROM %N.%N WHERE %N = %U LIMIT 1", name,
                             charset, database, table, name, number);
    }
    return zt_sql_queryf(sql, arena, found, err,
                         "SELECT SUBSTRING_INDEX(SUBSTRING_INDEX(CONVERT(%N USING %s), ',', "
                         "BIT_COUNT(%N & %U) + 1), ',', -1) FROM %N.%N WHERE %N & %U LIMIT 1",
                         name, charset, name, number - 1, database, table, name, number);
}

bool zt_labels_confirm(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                       const char *table, struct zt_column *column, struct zt_error *err)
{
    for (size_t i = 0; i < column->label_count; i++) {
        struct zt_bytes *label = &column->labels[i];
        struct zt_result found;
        if (!may_be_misprinted(column, *label)) {
            continue;
        }
        if (!ask_for_label(sql, arena, database, table, column, i, &found, err)) {
            return false;
        }
        if (found.row_count > 0) {
            *label = found.cells[0];
        } else if (zt_column_is_utf8(column)) {
            /* The number keeps two that print alike apart. */
            *label = zt_bytes_text(zt_arena_printf(arena, "%s%zu ", label->data, i + 1));
        }
    }
    return true;
}

static bool has_unconfirmed_label(const struct zt_column *column)
{
    for (size_t i = 0; i < column->label_count; i++) {
        if (zt_label_is_unconfirmed(column->labels[i])) {
            return !column->is_excluded && zt_column_is_utf8(column);
        }
    }
    return false;
}

bool zt_schema_has_unconfirmed_label(const struct zt_schema *schema)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        if (has_unconfirmed_label(&schema->columns[i])) {
            return true;
        }
    }
    return false;
}

bool zt_row_has_unconfirmed_label(const struct zt_schema *schema, struct zt_bytes row)
{
    for (size_t i = 0; row.size > 0 && i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        if (!has_unconfirmed_label(column)) {
            continue;
        }
        struct zt_value value = zt_value_of(zt_row_cell(schema, row, i));
        if (value.kind == ZT_VALUE_BYTES &&
            (zt_label_is_unconfirmed(value.bytes) ||
             (column->type == ZT_TYPE_SET && value.bytes.size > 0 &&
              memmem(value.bytes.data, value.bytes.size, " ,", 2)))) {
            return true;
        }
    }
    return false;
}
