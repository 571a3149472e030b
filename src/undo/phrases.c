#include "undo/phrases.h"

static void add_same_values(struct zt_script *script, const struct zt_column *column,
                            const char *left, const char *right)
{
    const char *as_bytes = "CAST(%s AS BINARY) <=> CAST(%s AS BINARY)";
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
    case ZT_TYPE_TIME:
        zt_script_add(script, "(%s <=> %s)", left, right);
        break;
    case ZT_TYPE_FLOAT: /* its text tells -0 from 0, but lacks digits */
    case ZT_TYPE_ENUM:  /* its number tells the invalid value from '' */
        zt_script_add(script, "(%s + 0 <=> %s + 0 AND ", left, right);
        zt_script_add(script, as_bytes, left, right);
        zt_script_add(script, ")");
        break;
    default:
        zt_script_add(script, "(");
        zt_script_add(script, as_bytes, left, right);
        zt_script_add(script, ")");
    }
}

void zt_undo_add_same(struct zt_script *script, const struct zt_column *column, const char *left,
                      const char *right)
{
    add_same_values(script, column, zt_script_text(script, "%s.%N", left, column->name),
                    zt_script_text(script, "%s.%N", right, column->name));
}

void zt_undo_add_key_match(struct zt_script *script, const struct zt_undo_table *table,
                           const char *source, const char *staged)
{
    for (size_t i = 0; i < table->key_count; i++) {
        zt_script_add(script, "%s%s.%N = %s.ziptail_key_%U", i ? " AND " : "", source,
                      table->columns[table->key[i].column].today->name, staged, (uint64_t)i);
    }
}

void zt_undo_add_exact_key_match(struct zt_script *script, const struct zt_undo_table *table)
{
    zt_undo_add_key_match(script, table, "t", "r");
    for (size_t i = 0; i < table->key_count; i++) {
        const struct zt_column *column = table->columns[table->key[i].column].today;
        if (zt_column_is_text(column)) {
            zt_script_add(script, " AND ");
            add_same_values(script, column, zt_script_text(script, "t.%N", column->name),
                            zt_script_text(script, "r.ziptail_key_%U", (uint64_t)i));
        }
    }
}

void zt_undo_add_rows(struct zt_script *script, const struct zt_undo_table *table, const char *join)
{
    zt_script_add(script, "%s r %s %s t ON ", table->restored, join, table->name);
    zt_undo_add_key_match(script, table, "t", "r");
}

void zt_undo_end_create(struct zt_script *script, const struct zt_undo_table *table, bool has_key,
                        const bool *is_wanted)
{
    const char *comma = "";
    zt_script_add(script, " ENGINE = InnoDB\n  SELECT t.* FROM (SELECT 1) one LEFT JOIN (SELECT ");
    for (size_t i = 0; has_key && i < table->key_count; i++, comma = ", ") {
        zt_script_add(script, "%s%N AS ziptail_key_%U", comma,
                      table->columns[table->key[i].column].today->name, (uint64_t)i);
    }
    for (size_t i = 0; is_wanted && i < table->column_count; i++) {
        if (is_wanted[i]) {
            zt_script_add(script, "%s%N", comma, table->columns[i].today->name);
            comma = ", ";
        }
    }
    zt_script_run(script, " FROM %s LIMIT 0) t ON FALSE LIMIT 0", table->name);
}
