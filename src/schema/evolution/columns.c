/* The server keeps the old columns in their order, with the changed ones in place. Then it goes
 * through the clauses, and appends or moves each one's column. */
#include "schema/evolution/columns.h"

#include <sys/queue.h>

#include "base/text.h"
#include "schema/column_type.h"
#include "schema/evolution/collation.h"
#include "schema/evolution/column.h"

#define GENERATED_KEY "my_row_id"
#define GENERATES_KEYS 80030 /* the version from which MySQL can */

struct slot {
    TAILQ_ENTRY(slot) neighbours;
    const char *name; /* the new one */
    struct zt_column_source source;
    const struct zt_clause *clause; /* the one that adds or changes it */
    const struct zt_clause *visibility;
    bool is_dropped;
    size_t index;
};

struct layout {
    struct zt_revision *revision;
    struct zt_work *work;
    TAILQ_HEAD(, slot) order;
    size_t count;
    struct zt_index by_old_name;
    struct zt_index added; /* the names that clauses have given so far */
};

static struct slot *find(struct zt_work *work, const struct zt_index *index, const char *name)
{
    return zt_index_get(index, zt_text_lower(work->arena, name));
}

static bool note(struct zt_work *work, struct zt_index *index, struct slot *slot)
{
    return !zt_index_put(index, zt_text_lower(work->arena, slot->name), slot);
}

/* Clauses name old columns as they were before the statement. */
static bool mark(struct layout *layout, const struct zt_clause *clause)
{
    struct slot *slot = find(layout->work, &layout->by_old_name, clause->name);
    bool drops = clause->kind == ZT_CLAUSE_DROP_COLUMN;
    if (!slot || (slot->is_dropped && drops)) {
        /* MariaDB lets a clause change a column that the same statement adds. */
        return clause->is_conditional &&
               (drops || !find(layout->work, &layout->added, clause->name));
    }
    if (slot->is_dropped || slot->clause) {
        return false;
    }
    slot->is_dropped = drops;
    if (!drops) {
        slot->clause = clause;
        slot->name = clause->new_name;
        slot->source.said = clause->column;
    }
    return true;
}

static bool place(struct layout *layout, struct slot *slot)
{
    const struct zt_clause *clause = slot->clause;
    struct slot *after =
        clause->after ? find(layout->work, &layout->revision->by_name, clause->after) : NULL;
    if (clause->after && (!after || after == slot)) {
        return false;
    }
    if (clause->is_first || after) {
        TAILQ_REMOVE(&layout->order, slot, neighbours);
    }
    if (after) {
        TAILQ_INSERT_AFTER(&layout->order, after, slot, neighbours);
    } else if (clause->is_first) {
        TAILQ_INSERT_HEAD(&layout->order, slot, neighbours);
    }
    return true;
}

static bool append(struct layout *layout, struct slot *slot)
{
    TAILQ_INSERT_TAIL(&layout->order, slot, neighbours);
    return note(layout->work, &layout->revision->by_name, slot) &&
           ++layout->count <= ZT_MAX_COLUMNS;
}

static bool add(struct layout *layout, const struct zt_clause *clause)
{
    struct zt_work *work = layout->work;
    if (clause->is_conditional && (find(work, &layout->by_old_name, clause->new_name) ||
                                   find(work, &layout->added, clause->new_name))) {
        return !clause->column->has_keys;
    }
    struct slot *slot = zt_arena_alloc(work->arena, 1, sizeof *slot);
    *slot = (struct slot){.name = clause->new_name,
                          .source = {ZT_NOT_FOUND, .said = clause->column},
                          .clause = clause};
    note(work, &layout->added, slot);
    return append(layout, slot) && place(layout, slot);
}

static bool take_clause(struct layout *layout, const struct zt_clause *clause)
{
    struct slot *slot = NULL;
    switch (clause->kind) {
    case ZT_CLAUSE_ADD_COLUMN:
        return add(layout, clause);
    case ZT_CLAUSE_CHANGE_COLUMN:
        slot = find(layout->work, &layout->by_old_name, clause->name);
        if (!slot) {
            return !clause->column || !clause->column->has_keys;
        }
        note(layout->work, &layout->added, slot);
        return place(layout, slot);
    default:
        return true;
    }
}

static bool keep_old_columns(struct layout *layout)
{
    const struct zt_action *action = layout->revision->action;
    const struct zt_schema *old = &layout->revision->old->schema;
    struct slot *slots = zt_arena_alloc(layout->work->arena, old->column_count, sizeof *slots);
    bool ok = true;
    for (size_t i = 0; i < old->column_count; i++) {
        slots[i] = (struct slot){.name = old->columns[i].name, .source.before = i};
        ok &= note(layout->work, &layout->by_old_name, &slots[i]);
    }
    struct slot any_new = {0};
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        const struct zt_clause *clause = &action->clauses[i];
        if (clause->kind == ZT_CLAUSE_DROP_COLUMN || clause->kind == ZT_CLAUSE_CHANGE_COLUMN) {
            ok = mark(layout, clause);
        }
        if (clause->kind == ZT_CLAUSE_ADD_COLUMN || clause->kind == ZT_CLAUSE_CHANGE_COLUMN) {
            any_new.name = clause->new_name;
            note(layout->work, &layout->added, &any_new);
        }
    }
    zt_index_free(&layout->added);
    for (size_t i = 0; ok && i < old->column_count; i++) {
        ok = slots[i].is_dropped || append(layout, &slots[i]);
    }
    return ok;
}

/* ALTER COLUMN. */
static void take_setting(struct layout *layout, const struct zt_clause *clause)
{
    enum zt_clause_kind kind = clause->kind;
    if (kind != ZT_CLAUSE_CHANGE_DEFAULT && kind != ZT_CLAUSE_SET_VISIBLE &&
        kind != ZT_CLAUSE_SET_INVISIBLE) {
        return;
    }
    struct slot *slot = find(layout->work, &layout->revision->by_name, clause->name);
    if (slot && kind == ZT_CLAUSE_CHANGE_DEFAULT) {
        slot->source.has_other_default = true;
    } else if (slot) {
        slot->visibility = clause;
    }
}

/* MySQL keeps a generated invisible primary key before a column that is to be FIRST. */
static bool keep_generated_key_first(struct layout *layout)
{
    const struct zt_definition *old = layout->revision->old;
    struct slot *slot = find(layout->work, &layout->by_old_name, GENERATED_KEY);
    if (!slot || slot->source.before != 0 || slot->is_dropped ||
        slot == TAILQ_FIRST(&layout->order) || !zt_is_mysql_from(layout->work, GENERATES_KEYS)) {
        return true;
    }
    TAILQ_REMOVE(&layout->order, slot, neighbours);
    TAILQ_INSERT_HEAD(&layout->order, slot, neighbours);
    bool is_key = false;
    for (size_t i = 0; i < old->index_count; i++) {
        is_key |= strcmp(old->indexes[i].name, ZT_PRIMARY) == 0 &&
                  old->indexes[i].part_count == 1 && old->indexes[i].parts[0].column == 0;
    }
    is_key &=
        strcmp(old->engine, "InnoDB") == 0 && strcmp(layout->revision->new.engine, "InnoDB") == 0;
    return (is_key && old->traits[0].is_invisible && old->traits[0].is_auto_increment &&
            strcmp(old->schema.columns[0].sql_type, "bigint unsigned") == 0 && !slot->clause &&
            !slot->visibility) ||
           zt_give_up(layout->work, "a column that may be a generated invisible primary key");
}

static bool lay_out(struct layout *layout)
{
    const struct zt_action *action = layout->revision->action;
    bool ok = keep_old_columns(layout);
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        ok = take_clause(layout, &action->clauses[i]);
    }
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        take_setting(layout, &action->clauses[i]);
    }
    return (ok && layout->count > 0 && keep_generated_key_first(layout)) ||
           zt_give_up(layout->work, ZT_MISFIT);
}

static bool fill(struct zt_revision *revision, const struct slot *slot,
                 const struct zt_collation *inherited, const struct zt_collation *conversion)
{
    struct zt_work *work = revision->work;
    struct zt_column *column = &revision->new.schema.columns[slot->index];
    const struct zt_column_syntax *said = slot->source.said;
    revision->sources[slot->index] = slot->source;
    if (slot->source.before != ZT_NOT_FOUND) {
        revision->successors[slot->source.before] = slot->index;
    }
    if (!said) {
        *column = revision->old->schema.columns[slot->source.before];
        column->name = slot->name;
        revision->new.traits[slot->index] = revision->old->traits[slot->source.before];
        return !conversion || zt_column_convert(work, conversion, column);
    }
    column->name = slot->name;
    revision->new.traits[slot->index] = said->traits;
    if (!zt_column_define(work, said, inherited, column)) {
        return false;
    }
    /* Servers differ on which collation wins, and on what sizes a changed TEXT or BLOB. */
    bool is_resized = zt_column_is_large(column) && slot->source.before != ZT_NOT_FOUND;
    return !conversion ||
           (!is_resized &&
            (!column->charset[0] || strcmp(column->collation, conversion->name) == 0)) ||
           zt_give_up(work, "a column that is both declared and converted");
}

bool zt_columns_revise(struct zt_revision *revision, const struct zt_collation *conversion)
{
    struct zt_arena *arena = revision->work->arena;
    struct zt_definition *new = &revision->new;
    struct layout layout = {.revision = revision, .work = revision->work};
    TAILQ_INIT(&layout.order);
    bool ok = lay_out(&layout);
    zt_index_free(&layout.by_old_name);
    zt_index_free(&layout.added);

    new->schema.column_count = new->trait_count = layout.count;
    new->schema.columns = zt_arena_alloc(arena, layout.count, sizeof *new->schema.columns);
    new->traits = zt_arena_alloc(arena, layout.count, sizeof *new->traits);
    revision->sources = zt_arena_alloc(arena, layout.count, sizeof *revision->sources);
    size_t old_count = revision->old->schema.column_count;
    revision->successors = zt_arena_alloc(arena, old_count, sizeof *revision->successors);
    for (size_t i = 0; i < old_count; i++) {
        revision->successors[i] = ZT_NOT_FOUND;
    }
    const struct zt_collation *inherited =
        zt_collation_by_name(revision->work->server, new->collation);
    size_t index = 0;
    for (struct slot *slot = TAILQ_FIRST(&layout.order); ok && slot;
         slot = TAILQ_NEXT(slot, neighbours)) {
        slot->index = index++;
        ok = fill(revision, slot, inherited, conversion);
        if (slot->visibility) {
            new->traits[slot->index].is_invisible =
                slot->visibility->kind == ZT_CLAUSE_SET_INVISIBLE;
        }
    }
    return ok;
}

size_t zt_revision_find_column(const struct zt_revision *revision, const char *name)
{
    const struct slot *slot = name ? find(revision->work, &revision->by_name, name) : NULL;
    if (!slot) {
        zt_give_up(revision->work, ZT_MISFIT);
    }
    return slot ? slot->index : ZT_NOT_FOUND;
}
