#include "capture/relatives.h"

#include "base/text.h"
#include "binlog/query.h"
#include "model/table_state.h"
#include "schema/statement/syntax.h"

/* Copies that are never swapped in, such as archives, give way to newer ones. */
#define MOST_COPIES 4

static bool is_same_word(const char *a, const char *b, bool folds_names)
{
    return folds_names ? zt_text_same_name(a, b) : strcmp(a, b) == 0;
}

/* A name with no table is all of its database. */
static bool covers(struct zt_table_name name, const char *database, const char *table,
                   bool folds_names)
{
    return name.database && is_same_word(name.database, database, folds_names) &&
           (!name.table || is_same_word(name.table, table, folds_names));
}

/* Whether it is the table's name with that ending, after some underscores or none. */
static bool is_named_after(const struct zt_table *table, const char *name, const char *ending,
                           bool folds_names)
{
    size_t size = strlen(name);
    size_t stem = strlen(table->name) + strlen(ending);
    if (size < stem || strspn(name, "_") < size - stem ||
        strcmp(name + size - strlen(ending), ending) != 0) {
        return false;
    }
    ZT_LOCAL_ARENA(arena);
    return is_same_word(zt_arena_copy(&arena, name + size - stem, strlen(table->name)), table->name,
                        folds_names);
}

static bool makes_copy(const struct zt_table *table, const struct zt_action *action,
                       bool folds_names)
{
    static const char *const endings[] = {"_new", "_gho", "_tmp", "_copy"};
    bool is_like = action->kind == ZT_ACTION_CREATE_LIKE;
    if ((!is_like && action->kind != ZT_ACTION_CREATE) || !action->name.table ||
        !is_same_word(action->name.database, table->database, folds_names) ||
        is_same_word(action->name.table, table->name, folds_names)) {
        return false;
    }
    bool is_copy = is_like && covers(action->other, table->database, table->name, folds_names);
    for (size_t i = 0; !is_copy && i < ZT_COUNT(endings); i++) {
        is_copy = is_named_after(table, action->name.table, endings[i], folds_names);
    }
    return is_copy;
}

static bool names(const struct zt_statement *statement, const struct zt_relative *relative,
                  bool folds_names)
{
    for (size_t i = 0; i < statement->touch_count; i++) {
        const struct zt_touch *touch = &statement->touches[i];
        if (covers((struct zt_table_name){touch->database, touch->table}, relative->database,
                   relative->name, folds_names)) {
            return true;
        }
    }
    return false;
}

bool zt_family_is_touched(const struct zt_table *table, const struct zt_statement *statement,
                          bool folds_names)
{
    bool is_touched = false;
    for (size_t i = 0; !is_touched && i < statement->action_count; i++) {
        is_touched = makes_copy(table, &statement->actions[i], folds_names);
    }
    for (size_t i = 0; !is_touched && i < table->relative_count; i++) {
        is_touched = names(statement, &table->relatives[i], folds_names);
    }
    return is_touched;
}

bool zt_family_has_ancestor_in(const struct zt_family *family)
{
    for (size_t i = 0; i < family->table->relative_count; i++) {
        const struct zt_relative *relative = &family->table->relatives[i];
        if (relative->lineage_count == 0 &&
            names(family->ddl->statement, relative, family->server->folds_names)) {
            return true;
        }
    }
    return false;
}

int64_t zt_family_disprove(struct zt_arena *arena, struct zt_table *table,
                           const struct zt_statement *statement, const struct zt_log_place *place,
                           bool folds_names)
{
    int64_t since = 0;
    table->relatives = (void *)zt_arena_copy(arena, table->relatives,
                                             table->relative_count * sizeof *table->relatives);
    for (size_t i = 0; i < table->relative_count; i++) {
        struct zt_relative *relative = &table->relatives[i];
        if (relative->presumed_since && zt_log_place_compare(place, &relative->read_at) < 0 &&
            names(statement, relative, folds_names)) {
            since = since ? ZT_MIN(since, relative->presumed_since) : relative->presumed_since;
            relative->definition = zt_definition_absent();
        }
    }
    return since;
}

bool zt_family_is_own_name(const struct zt_family *family, struct zt_table_name name)
{
    return name.table &&
           covers(name, family->table->database, family->table->name, family->server->folds_names);
}

const struct zt_relative *zt_family_find(const struct zt_family *family, struct zt_table_name name)
{
    for (size_t i = 0; name.table && i < family->table->relative_count; i++) {
        const struct zt_relative *relative = &family->table->relatives[i];
        if (covers(name, relative->database, relative->name, family->server->folds_names)) {
            return relative;
        }
    }
    return NULL;
}

bool zt_family_is_working_copy(const struct zt_family *family, const struct zt_relative *relative)
{
    bool folds_names = family->server->folds_names;
    return relative->lineage_count > 0 && relative->name[0] == '_' &&
           (is_named_after(family->table, relative->name, "_new", folds_names) ||
            is_named_after(family->table, relative->name, "_gho", folds_names));
}

static const struct zt_definition *find_table(void *owner, struct zt_table_name name)
{
    const struct zt_family *family = owner;
    if (zt_family_is_own_name(family, name)) {
        const struct zt_table *table = family->table;
        return table->definition.exists && !table->suspension.doubts_definition ? &table->definition
                                                                                : NULL;
    }
    const struct zt_relative *relative = zt_family_find(family, name);
    return relative ? &relative->definition : NULL;
}

/* The log does not have it, and the catalog's may be a later one. */
static const char *find_database_collation(void *owner, const char *database)
{
    (void)owner, (void)database;
    return NULL;
}

struct zt_evolution zt_family_evolve(struct zt_arena *arena, const struct zt_family *family,
                                     struct zt_table_name name)
{
    const struct zt_ddl_entry *entry = family->ddl->entry;
    if (entry->is_in_doubt) {
        return (struct zt_evolution){.definition = zt_definition_absent()};
    }
    struct zt_evolution_context context = {family->server, zt_query_settings(entry->status),
                                           find_table, find_database_collation, (void *)family};
    return zt_evolve_table(arena, family->ddl->statement, &context, name);
}

struct zt_lineage *zt_lineages_follow(struct zt_arena *arena, const struct zt_relative *copy,
                                      const struct zt_evolution *evolution)
{
    size_t count = evolution->definition.schema.column_count;
    struct zt_lineage *lineages = zt_arena_alloc(arena, count, sizeof *lineages);
    for (size_t i = 0; i < count; i++) {
        const struct zt_column_origin *origin = &evolution->columns[i];
        struct zt_lineage *lineage = &lineages[i];
        if (origin->before != ZT_NOT_FOUND) {
            *lineage = copy->lineages[origin->before];
            lineage->is_kept &= origin->values == ZT_COLUMN_SAME ||
                                (origin->values == ZT_COLUMN_CONVERTED && lineage->column_id);
        } else if (origin->values == ZT_COLUMN_CONSTANT) {
            *lineage = (struct zt_lineage){0, true, origin->constant};
        }
        struct zt_bytes *constant = &lineage->constant;
        constant->size = lineage->is_kept ? constant->size : 0;
        constant->data = (const void *)zt_arena_copy(arena, constant->data, constant->size);
    }
    return lineages;
}

/* A new copy's columns stand for the table's of the same names. */
static struct zt_lineage *begin_lineages(struct zt_arena *arena, const struct zt_table *table,
                                         const struct zt_schema *schema)
{
    const struct zt_schema *own = zt_table_schema(table);
    struct zt_lineage *lineages = zt_arena_alloc(arena, schema->column_count, sizeof *lineages);
    for (size_t i = 0; i < schema->column_count; i++) {
        struct zt_column column = schema->columns[i];
        size_t index = zt_schema_find_name(own, column.name);
        if (index != ZT_NOT_FOUND) {
            column.id = own->columns[index].id;
            column.is_excluded = own->columns[index].is_excluded;
            lineages[i].column_id = column.id;
            lineages[i].is_kept = zt_column_equal(&column, &own->columns[index]);
        }
    }
    return lineages;
}

/* False unless the statement leaves a table there whose definition is known. */
static bool meet(struct zt_arena *arena, const struct zt_family *family, struct zt_table_name name,
                 struct zt_evolution *evolution, struct zt_relative *relative)
{
    if (!name.table || zt_family_is_own_name(family, name)) {
        return false;
    }
    *evolution = zt_family_evolve(arena, family, name);
    *relative =
        (struct zt_relative){zt_arena_text(arena, name.database), zt_arena_text(arena, name.table),
                             .definition = evolution->definition};
    return evolution->is_known && evolution->definition.exists;
}

static bool follow(struct zt_arena *arena, const struct zt_family *family,
                   const struct zt_relative *old, struct zt_relative *new)
{
    ZT_LOCAL_ARENA(work);
    struct zt_table_name name = {old->database, old->name};
    if (!names(family->ddl->statement, old, family->server->folds_names)) {
        *new = *old;
        if (old->definition.foreign_key_count == 0 || !zt_family_has_ancestor_in(family)) {
            return true;
        }
        /* Its foreign keys follow their parents' renames. */
        new->definition = zt_family_evolve(arena, family, name).definition;
        return new->definition.exists;
    }
    struct zt_evolution evolution = zt_family_evolve(&work, family, name);
    if (!meet(arena, family, evolution.successor, &evolution, new)) {
        return false;
    }
    if (old->lineage_count > 0) {
        new->lineages = zt_lineages_follow(arena, old, &evolution);
        new->lineage_count = new->definition.schema.column_count;
    }
    return true;
}

static size_t make_room(const struct zt_family *family, struct zt_relative *relatives, size_t count)
{
    size_t copies = 0;
    size_t spare = ZT_NOT_FOUND;
    for (size_t i = count; i-- > 0;) {
        if (relatives[i].lineage_count > 0 && !zt_family_is_working_copy(family, &relatives[i])) {
            spare = i;
            copies++;
        }
    }
    if (copies < MOST_COPIES) {
        return count;
    }
    memmove(&relatives[spare], &relatives[spare + 1], (count - spare - 1) * sizeof *relatives);
    return count - 1;
}

struct zt_relative *zt_family_follow(struct zt_arena *arena, const struct zt_family *family,
                                     size_t *count)
{
    const struct zt_table *table = family->table;
    const struct zt_statement *statement = family->ddl->statement;
    struct zt_relative *relatives =
        zt_arena_alloc(arena, table->relative_count + 1, sizeof *relatives);
    *count = 0;
    for (size_t i = 0; i < table->relative_count; i++) {
        *count += follow(arena, family, &table->relatives[i], &relatives[*count]);
    }
    struct zt_evolution evolution;
    struct zt_relative copy;
    /* Without its definition, the table's newest schema may be out of date. */
    if (statement->action_count == 1 && table->definition.exists && zt_table_takes_rows(table) &&
        makes_copy(table, statement->actions, family->server->folds_names) &&
        meet(arena, family, statement->actions->name, &evolution, &copy) &&
        !evolution.origin.table) {
        copy.lineages = begin_lineages(arena, table, &copy.definition.schema);
        copy.lineage_count = copy.definition.schema.column_count;
        *count = make_room(family, relatives, *count);
        relatives[(*count)++] = copy;
    }
    return relatives;
}
