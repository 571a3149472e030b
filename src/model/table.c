#include "model/table.h"

#include "base/text.h"
#include "base/time.h"

const char *zt_table_index_name(struct zt_buf *out, const char *database, const char *name)
{
    out->size = 0;
    zt_buf_printf(out, "%zu %s%s", strlen(database), database, name);
    return zt_buf_text(out);
}

uint32_t zt_table_history_id(const struct zt_table *table)
{
    return table->first_id ? table->first_id : table->id;
}

bool zt_table_is_left_by(const struct zt_table *table, const struct zt_mapping *mapping)
{
    size_t count = ZT_MIN(table->key_change.old_publications, table->publication_count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(table->publications[i].target, mapping->target) == 0) {
            return false;
        }
    }
    return count > 0;
}

const struct zt_schema *zt_table_schema(const struct zt_table *table)
{
    return &table->schemas[table->schema_count - 1];
}

uint32_t zt_table_resolve(const struct zt_table *table, const char *name)
{
    for (size_t i = 0; i < table->alias_count; i++) {
        if (zt_text_same_name(table->aliases[i].name, name)) {
            return table->aliases[i].column_id;
        }
    }
    for (size_t i = table->schema_count; i > 0; i--) {
        const struct zt_schema *schema = &table->schemas[i - 1];
        size_t column = zt_schema_find_name(schema, name);
        if (column != ZT_NOT_FOUND) {
            return schema->columns[column].id;
        }
    }
    return 0;
}

bool zt_table_column_was_named(const struct zt_table *table, uint32_t id, const char *name)
{
    for (size_t s = 0; s < table->schema_count; s++) {
        size_t index = zt_schema_find_id(&table->schemas[s], id);
        if (index != ZT_NOT_FOUND &&
            zt_text_same_name(table->schemas[s].columns[index].name, name)) {
            return true;
        }
    }
    return false;
}

bool zt_table_stores_column(const struct zt_table *table, uint32_t id)
{
    const struct zt_schema *schema = zt_table_schema(table);
    size_t index = zt_schema_find_id(schema, id);
    return index != ZT_NOT_FOUND && !schema->columns[index].is_excluded;
}

int64_t zt_table_complete_until(const struct zt_table *table, int64_t cohort_complete_until)
{
    switch (table->state) {
    case ZT_TABLE_UNLOADED:
        return 0;
    case ZT_TABLE_SUSPENDED:
        return ZT_MIN(table->suspension.since, cohort_complete_until);
    default:
        return table->cascaded_since ? ZT_MIN(table->cascaded_since, cohort_complete_until)
                                     : cohort_complete_until;
    }
}

int64_t zt_table_complete_through(const struct zt_table *table, int64_t cohort_complete_until)
{
    int64_t until = table ? zt_table_complete_until(table, cohort_complete_until) : 0;
    return until > 0 ? zt_day_of(until) - 1 : ZT_NO_DAY;
}

int64_t zt_table_last_repair(const struct zt_table *table)
{
    return table->repair_count ? table->repairs[table->repair_count - 1] : 0;
}

bool zt_table_has_repair(const struct zt_table *table, int64_t instant)
{
    for (size_t i = 0; i < table->repair_count; i++) {
        if (table->repairs[i] == instant) {
            return true;
        }
    }
    return instant == 0;
}

struct zt_fingerprint zt_table_fingerprint(const struct zt_table *table,
                                           const struct zt_mapping *mapping)
{
    struct zt_table_name own = {table->database, table->name};
    return zt_mapping_fingerprint(mapping, table->first_name.table ? table->first_name : own);
}

uint64_t zt_table_revision(const struct zt_table *table, const struct zt_mapping *mapping)
{
    for (size_t i = 0; i < table->publication_count; i++) {
        const struct zt_publication *last = &table->publications[i];
        if (strcmp(last->target, mapping->target) == 0) {
            bool has_changed =
                strcmp(last->fingerprint, zt_table_fingerprint(table, mapping).text) != 0;
            return table->revision + last->changes + has_changed;
        }
    }
    return table->revision;
}

const struct zt_default *zt_table_first_default(const struct zt_table *table, uint32_t id,
                                                size_t *schema)
{
    for (*schema = 0; *schema < table->schema_count; ++*schema) {
        if (zt_schema_find_id(&table->schemas[*schema], id) != ZT_NOT_FOUND) {
            return zt_schema_find_default(&table->schemas[*schema], id);
        }
    }
    return NULL;
}

bool zt_impact_keeps(const struct zt_impact *impact, uint32_t column_id)
{
    for (size_t i = 0; i < impact->kept_count; i++) {
        if (impact->kept_columns[i] == column_id) {
            return true;
        }
    }
    return false;
}
