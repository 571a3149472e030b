#include "capture/redefine.h"

#include "binlog/query.h"
#include "model/value.h"
#include "schema/evolution/evolution.h"
#include "schema/identity.h"
#include "schema/soft_delete.h"
#include "source/labels.h"

struct lookup {
    const struct zt_table *table;
    struct zt_table_name name; /* as the statement spells it */
};

static bool is_same_name(struct zt_table_name a, struct zt_table_name b)
{
    return a.table && b.table && strcmp(a.table, b.table) == 0 &&
           strcmp(a.database, b.database) == 0;
}

static const struct zt_definition *find_table(void *owner, struct zt_table_name name)
{
    const struct lookup *lookup = owner;
    return is_same_name(name, lookup->name) ? &lookup->table->definition : NULL;
}

/* The log does not have it, and the catalog's may be a later one. */
static const char *find_database_collation(void *owner, const char *database)
{
    (void)owner, (void)database;
    return NULL;
}

static bool is_null(struct zt_bytes value)
{
    ZT_LOCAL_BUF(null);
    zt_put_null(&null);
    return zt_bytes_equal(value, zt_buf_bytes(&null));
}

/* A stored row reads as NULL in a column that it lacks, unless that column has been there before.
 */
static bool keeps_stored_rows(const struct zt_table *table, const struct zt_table *draft,
                              const struct zt_evolution *evolution)
{
    const struct zt_schema *before = zt_table_schema(table);
    const struct zt_schema *after = zt_table_schema(draft);
    for (size_t i = 0; i < after->column_count; i++) {
        const struct zt_column_origin *origin = &evolution->columns[i];
        const struct zt_column *column = &after->columns[i];
        bool is_kept = origin->values == ZT_COLUMN_SAME && origin->before < before->column_count &&
                       before->columns[origin->before].id == column->id &&
                       before->columns[origin->before].is_excluded == column->is_excluded;
        bool is_empty = origin->values == ZT_COLUMN_CONSTANT && is_null(origin->constant) &&
                        column->id > table->column_name_count;
        if (!is_kept && !is_empty) {
            return false;
        }
    }
    /* The settings may have changed too, and then their rescan is still to come. */
    return draft->soft_delete_column == table->soft_delete_column &&
           zt_same_text(draft->soft_delete_value, table->soft_delete_value);
}

/* Whatever makes this fail, a rescan meets it too, and holds the table if need be. */
static bool adopt(struct zt_arena *arena, struct zt_table *table,
                  const struct zt_evolution *evolution, struct zt_redefinition how)
{
    struct zt_table draft = *table;
    struct zt_soft_delete soft_delete = {0};
    struct zt_error unsuited;
    bool has_changed = false;
    zt_identity_follow(arena, &draft, how.ddl->touch);
    bool ok = !zt_schema_has_unconfirmed_label(zt_table_schema(table)) &&
              zt_identity_adopt(arena, &draft, how.settings, &evolution->definition, how.time,
                                &has_changed, &unsuited) &&
              zt_soft_delete_prepare(&soft_delete, &draft, &unsuited) &&
              keeps_stored_rows(table, &draft, evolution);
    zt_buf_free(&soft_delete.value);
    if (ok) {
        draft.unconfirmed_since =
            table->unconfirmed_since ? table->unconfirmed_since : ZT_MAX(how.time, 1);
        *table = draft;
    }
    return ok;
}

bool zt_redefine(struct zt_arena *arena, struct zt_table *table, struct zt_redefinition how)
{
    ZT_LOCAL_ARENA(work);
    const struct zt_touch *touch = how.ddl->touch;
    struct lookup lookup = {table, {touch->database, touch->table}};
    struct zt_evolution evolution = {0};
    if (touch->table && table->definition.exists && !how.ddl->entry->is_in_doubt) {
        struct zt_evolution_context context = {how.server,
                                               zt_query_settings(how.ddl->entry->status),
                                               find_table, find_database_collation, &lookup};
        evolution = zt_evolve_table(&work, how.ddl->statement, &context, lookup.name);
    }
    bool is_known = evolution.is_known && evolution.definition.exists &&
                    is_same_name(evolution.origin, lookup.name);
    if (is_known && touch->effect == ZT_EFFECT_CHANGED && evolution.values == ZT_VALUES_KEPT &&
        table->state == ZT_TABLE_FOLLOWED && !how.ddl->may_move_foreign_keys &&
        adopt(arena, table, &evolution, how)) {
        return true;
    }
    is_known = is_known && touch->effect != ZT_EFFECT_CHANGED &&
               zt_schema_equal(&evolution.definition.schema, &table->definition.schema);
    table->definition =
        is_known ? zt_definition_copy(arena, &evolution.definition) : zt_definition_absent();
    return false;
}
