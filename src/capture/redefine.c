#include "capture/redefine.h"

#include "capture/relatives.h"
#include "model/key.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "model/value.h"
#include "schema/identity.h"
#include "schema/soft_delete.h"
#include "source/labels.h"

/* What a statement leaves under the table's name. */
struct result {
    struct zt_evolution evolution;
    /* For each column. NULL for a table that owes nothing to the old one. */
    const struct zt_lineage *lineages;
    struct zt_touch touch; /* with the renames and drops that a copy has seen too */
    bool adds_no_row, removes_no_row;
};

/* The table itself, seen as a copy that nothing has happened to. */
static struct zt_relative own_copy(struct zt_arena *arena, const struct zt_table *table)
{
    const struct zt_schema *schema = zt_table_schema(table);
    size_t count = table->definition.schema.column_count;
    struct zt_relative copy = {.lineages = zt_arena_alloc(arena, count, sizeof *copy.lineages)};
    for (size_t i = 0; zt_table_takes_rows(table) && i < ZT_MIN(count, schema->column_count); i++) {
        copy.lineages[i] = (struct zt_lineage){.column_id = schema->columns[i].id, .is_kept = true};
    }
    return copy;
}

static void take_renames(struct zt_arena *arena, const struct zt_table *table,
                         struct result *result)
{
    const struct zt_schema *schema = &result->evolution.definition.schema;
    struct zt_touch *touch = &result->touch;
    bool *stays = zt_arena_alloc(arena, table->column_name_count + 1, sizeof *stays);
    *touch = (struct zt_touch){0};
    for (size_t i = 0; i < schema->column_count; i++) {
        uint32_t id = result->lineages[i].column_id;
        if (id && !table->column_names[id - 1].is_dropped) {
            stays[id] = true;
            *ZT_APPEND(arena, touch->renamed_columns, touch->renamed_column_count) =
                (struct zt_rename){table->column_names[id - 1].name, schema->columns[i].name};
        }
    }
    for (size_t id = 1; id <= table->column_name_count; id++) {
        if (!stays[id] && !table->column_names[id - 1].is_dropped) {
            *ZT_APPEND(arena, touch->dropped_columns, touch->dropped_column_count) =
                table->column_names[id - 1].name;
        }
    }
}

static struct result work_out(struct zt_arena *arena, const struct zt_family *family,
                              struct zt_table_name name)
{
    const struct zt_table *table = family->table;
    struct result result = {.evolution = zt_family_evolve(arena, family, name)};
    if (family->ddl->touch && !family->ddl->entry->is_in_doubt) {
        result.touch = *family->ddl->touch;
    }
    const struct zt_evolution *evolution = &result.evolution;
    if (!evolution->is_known || !evolution->definition.exists) {
        return result;
    }
    const struct zt_relative *copy = zt_family_find(family, evolution->origin);
    if (zt_family_is_own_name(family, evolution->origin)) {
        struct zt_relative own = own_copy(arena, table);
        result.lineages = zt_lineages_follow(arena, &own, evolution);
        result.adds_no_row = evolution->adds_no_row;
        result.removes_no_row = evolution->removes_no_row;
    } else if (copy && copy->lineage_count > 0) {
        result.lineages = zt_lineages_follow(arena, copy, evolution);
        /* Under a new unique index, those tools drop the rows that do not fit. */
        result.adds_no_row = zt_family_is_working_copy(family, copy) && evolution->adds_no_row;
        take_renames(arena, table, &result);
    }
    return result;
}

/* Whether the stored rows hold this column's values as the source had them. */
static bool was_stored(const struct zt_table *table, const struct zt_column *column)
{
    const struct zt_schema *before = zt_table_schema(table);
    size_t index = zt_schema_find_id(before, column->id);
    return index != ZT_NOT_FOUND && !before->columns[index].is_excluded;
}

/* A stored row reads as NULL in a column that it lacks, unless that column has been there before.
 */
static void list_defaults(struct zt_arena *arena, const struct zt_table *table,
                          struct zt_schema *schema, const struct zt_lineage *lineages)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        struct zt_bytes constant = lineages[i].constant;
        if (constant.size > 0 && !column->is_excluded &&
            (column->id <= table->column_name_count ||
             !zt_bytes_equal(constant, zt_null_encoding()))) {
            *ZT_APPEND(arena, schema->defaults, schema->default_count) = (struct zt_default){
                column->id,
                zt_bytes_of(zt_arena_copy(arena, constant.data, constant.size), constant.size)};
        }
    }
}

static struct zt_redefined judge(struct zt_arena *arena, const struct zt_table *table,
                                 struct zt_table *draft, const struct result *result)
{
    struct zt_schema *schema = &draft->schemas[draft->schema_count - 1];
    struct zt_redefined redefined = {.is_read = true};
    if (!result->lineages) {
        return redefined;
    }
    if (draft->schema_count > table->schema_count) {
        list_defaults(arena, table, schema, result->lineages);
        redefined.has_defaults = schema->default_count > 0;
    }
    /* The settings may have changed too, and then their rescan is still to come. */
    if (!result->adds_no_row || !zt_table_takes_rows(table) ||
        draft->soft_delete_column != table->soft_delete_column ||
        !zt_same_text(draft->soft_delete_value, table->soft_delete_value)) {
        return redefined;
    }
    struct zt_impact impact = {true, result->removes_no_row, NULL, 0};
    redefined.keeps_rows = result->removes_no_row;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        const struct zt_lineage *lineage = &result->lineages[i];
        bool is_same =
            lineage->is_kept && lineage->column_id == column->id && was_stored(table, column);
        bool is_default = lineage->constant.size > 0 && draft->schema_count > table->schema_count;
        if (!is_same && (zt_schema_is_key(schema, i) || column->id == draft->soft_delete_column)) {
            return (struct zt_redefined){.is_read = true, .has_defaults = redefined.has_defaults};
        }
        if (is_same || is_default) {
            *ZT_APPEND(arena, impact.kept_columns, impact.kept_count) = column->id;
        } else {
            redefined.keeps_rows &= column->is_excluded;
        }
    }
    redefined.impact = impact;
    return redefined;
}

/* `draft` starts as a shallow copy of the table. */
static bool adopt(struct zt_arena *arena, const struct zt_table *table, struct zt_table *draft,
                  const struct result *result, struct zt_redefinition how, enum zt_key_rule rule,
                  struct zt_redefined *redefined, struct zt_error *err)
{
    struct zt_soft_delete soft_delete = {0};
    bool has_changed = false;
    zt_identity_follow(arena, draft, &result->touch);
    bool ok = zt_identity_adopt_by(arena, draft, how.settings, rule, &result->evolution.definition,
                                   how.time, &has_changed, err) &&
              zt_soft_delete_prepare(&soft_delete, draft, err);
    zt_buf_free(&soft_delete.value);
    if (!ok) {
        return false;
    }
    *redefined = judge(arena, table, draft, result);
    draft->unconfirmed_since =
        table->unconfirmed_since ? table->unconfirmed_since : ZT_MAX(how.time, 1);
    if (!zt_table_is_detached(draft)) {
        zt_table_note_definition(draft);
    }
    return true;
}

/* Whatever makes this fail, a rescan meets it too, and holds the table if need be. */
static struct zt_redefined try_to_adopt(struct zt_arena *arena, struct zt_table *table,
                                        const struct result *result, struct zt_redefinition how)
{
    struct zt_table draft = *table;
    struct zt_redefined redefined;
    struct zt_error unsuited;
    if (!adopt(arena, table, &draft, result, how, ZT_KEY_CONFIGURED_SO_FAR, &redefined,
               &unsuited)) {
        return (struct zt_redefined){0};
    }
    if (how.has_no_chains || zt_key_continues(zt_table_schema(table), zt_table_schema(&draft))) {
        *table = draft;
        return redefined;
    }
    zt_identity_follow(arena, table, &result->touch);
    table->definition = draft.definition;
    zt_table_note_key_change(
        arena, table,
        (struct zt_key_change){.since = how.time,
                               .lineages = (struct zt_lineage *)result->lineages,
                               .lineage_count =
                                   result->lineages ? table->definition.schema.column_count : 0,
                               .adds_no_row = result->adds_no_row,
                               .removes_no_row = result->removes_no_row});
    return (struct zt_redefined){.needs_refile = true};
}

void zt_redefine_key(struct zt_arena *arena, struct zt_table *table,
                     const struct zt_definition *live, int64_t time)
{
    struct zt_key_change change = {.since = time};
    if (table->definition.exists && !zt_definition_difference(arena, &table->definition, live)) {
        struct zt_relative own = own_copy(arena, table);
        change = (struct zt_key_change){time, "", own.lineages, live->schema.column_count, true,
                                        true, 0};
    }
    table->definition = zt_definition_copy(arena, live);
    zt_table_note_key_change(arena, table, change);
}

bool zt_redefine_resume(struct zt_arena *arena, struct zt_table *table,
                        const struct zt_settings *settings, enum zt_key_rule rule,
                        struct zt_redefined *redefined, struct zt_error *err)
{
    struct zt_key_change change = table->key_change;
    struct result result = {.evolution.definition = table->definition,
                            .lineages = change.lineage_count ? change.lineages : NULL,
                            .adds_no_row = change.adds_no_row,
                            .removes_no_row = change.removes_no_row};
    table->key_change = (struct zt_key_change){0};
    zt_table_release(table);
    struct zt_table before = *table;
    return adopt(arena, &before, table, &result,
                 (struct zt_redefinition){.settings = settings, .time = change.since}, rule,
                 redefined, err);
}

static bool may_adopt(const struct zt_table *table, const struct zt_touch *touch)
{
    return touch && (touch->effect == ZT_EFFECT_CHANGED || touch->effect == ZT_EFFECT_COSMETIC) &&
           !zt_table_is_detached(table) && !zt_schema_has_unconfirmed_label(zt_table_schema(table));
}

struct zt_redefined zt_redefine(struct zt_arena *arena, struct zt_table *table,
                                struct zt_redefinition how)
{
    ZT_LOCAL_ARENA(work);
    struct zt_table_name name = how.successor.table ? how.successor : zt_table_own_name(table);
    struct zt_touch moved;
    const struct zt_touch *touch = how.ddl->touch;
    if (how.successor.table) {
        moved = *touch;
        moved.effect = ZT_EFFECT_CHANGED;
        touch = &moved;
    }
    struct zt_family family = {table, how.server, how.ddl};
    struct result result = work_out(&work, &family, name);
    const struct zt_definition *definition = &result.evolution.definition;
    bool is_on_ancestor = zt_family_has_ancestor_in(&family);
    size_t relative_count = 0;
    struct zt_relative *relatives = zt_family_follow(arena, &family, &relative_count);
    table->relatives = relatives;
    table->relative_count = relative_count;

    struct zt_redefined redefined = {0};
    if (definition->exists && may_adopt(table, touch)) {
        redefined = try_to_adopt(arena, table, &result, how);
    }
    if (redefined.is_read || redefined.needs_refile) {
        return redefined;
    }
    if (touch) {
        zt_identity_follow(arena, table, &result.touch);
    }
    if (!touch && !definition->exists && !is_on_ancestor) {
        return redefined;
    }
    /* While rows are read, the definition must be that of the newest schema. */
    bool is_usable = !touch || touch->effect == ZT_EFFECT_CHANGED ||
                     zt_schema_equal(&definition->schema, &table->definition.schema);
    table->definition = is_usable ? zt_definition_copy(arena, definition) : zt_definition_absent();
    return redefined;
}
