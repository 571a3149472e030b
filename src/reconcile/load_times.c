#include "reconcile/load_times.h"

#include "model/value.h"

static bool find(const struct zt_capture_rules *rules, const struct zt_schema *schema,
                 const char *setting, const char *name, size_t *index, struct zt_error *err)
{
    *index = name ? zt_schema_find_name(schema, name) : ZT_NOT_FOUND;
    if (*index == ZT_NOT_FOUND) {
        return !name || zt_rules_allow_missing(rules, name) ||
               ZT_FAIL(err, ZT_NEEDS_FIX,
                       "there is no column %s, which `first_load.%s` names: check its "
                       "spelling",
                       name, setting);
    }
    const struct zt_column *column = &schema->columns[*index];
    if (column->is_excluded) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "`first_load.%s` names %s, which is not stored: add it to `include`",
                       setting, name);
    }
    return column->type == ZT_TYPE_DATE || column->type == ZT_TYPE_DATETIME ||
           column->type == ZT_TYPE_TIMESTAMP ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "`first_load.%s` names %s, which is %s: name a DATE, DATETIME or TIMESTAMP "
                   "column",
                   setting, name, column->sql_type);
}

bool zt_load_columns_find(const struct zt_capture_rules *rules, const struct zt_schema *schema,
                          struct zt_load_columns *columns, struct zt_error *err)
{
    return find(rules, schema, "start_from", rules->start_from, &columns->start_from, err) &&
           find(rules, schema, "deleted_at", rules->deleted_at, &columns->deleted_at, err);
}

struct zt_moment zt_row_moment(const struct zt_schema *schema, struct zt_bytes row, size_t column,
                               struct zt_moment otherwise)
{
    if (column == ZT_NOT_FOUND) {
        return otherwise;
    }
    struct zt_value value = zt_value_of(zt_row_cell(schema, row, column));
    if (value.kind == ZT_VALUE_TIMESTAMP && value.integer != 0) {
        return (struct zt_moment){value.integer, false};
    }
    if (value.kind == ZT_VALUE_DATETIME) {
        struct zt_civil civil = zt_datetime_fields(value.number);
        if (zt_civil_is_real(&civil)) {
            return (struct zt_moment){zt_civil_to_micros(&civil), true};
        }
    }
    return otherwise;
}
