/* Plain indexes matter for their names alone: an index without one is called after its first
 * column, with "_2" and so on where that is taken. The list has every name that may be taken. */
#include "schema/evolution/indexes.h"

#include "base/text.h"
#include "schema/column_type.h"
#include "schema/evolution/foreign_keys.h"

#define MAX_NAME_STEM 61 /* the bytes that the server keeps before "_2" */
#define UNSURE_NAME "an index whose name the server chose"

struct entry {
    struct zt_table_index index;    /* a new one has no name until all are listed */
    const struct zt_clause *clause; /* NULL for an old one */
    const char *renamed_to;
    bool is_gone;
};

struct list {
    struct zt_revision *revision;
    struct zt_work *work;
    struct entry *entries;
    size_t count;
};

static bool bears(const struct entry *entry, const char *name)
{
    return entry->index.name && zt_text_same_name(entry->index.name, name);
}

static struct entry *find(const struct list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!list->entries[i].is_gone && bears(&list->entries[i], name)) {
            return &list->entries[i];
        }
    }
    return NULL;
}

/* For IF NOT EXISTS, an index exists even if the same statement drops it. */
static const struct zt_table_index *find_existing(const struct list *list, const char *name)
{
    for (size_t i = 0; name && i < list->count; i++) {
        const struct entry *entry = &list->entries[i];
        const struct zt_table_index *old = zt_definition_index(list->revision->old, i);
        if (old ? zt_text_same_name(old->name, name) : bears(entry, name)) {
            return old ? old : &entry->index;
        }
    }
    return NULL;
}

/* Whether the name, which `entry` may bear, could be that of some other unique index. */
static bool is_ambiguous(const struct list *list, const struct entry *entry)
{
    for (size_t i = 0; entry && entry->index.is_in_doubt && i < list->count; i++) {
        const struct entry *other = &list->entries[i];
        if (other->index.is_unique && other->index.is_in_doubt) {
            return !zt_give_up(list->work, UNSURE_NAME);
        }
    }
    return false;
}

static bool take_removal(struct list *list, const struct zt_clause *clause)
{
    struct entry *entry = find(list, clause->name);
    if (is_ambiguous(list, entry)) {
        return false;
    }
    if (clause->kind == ZT_CLAUSE_DROP_CONSTRAINT) {
        if (entry && entry->index.is_unique &&
            !zt_foreign_key_find(list->revision->old, clause->name)) {
            entry->is_gone = true;
        }
        return true;
    }
    if (entry) {
        entry->is_gone = clause->kind == ZT_CLAUSE_DROP_INDEX;
        entry->renamed_to = clause->new_name;
    }
    return entry || clause->is_conditional || zt_give_up(list->work, ZT_MISFIT);
}

/* A prefix that takes in the whole column is none. */
static uint32_t prefix_on(const struct zt_column *column, uint32_t prefix)
{
    bool is_unbounded = zt_column_is_large(column) || column->type == ZT_TYPE_GEOMETRY;
    return is_unbounded || (column->octets > 0 && prefix < column->length) ? prefix : 0;
}

static bool carry_over(struct list *list, struct entry *entry)
{
    const struct zt_revision *revision = list->revision;
    struct zt_table_index *index = &entry->index;
    struct zt_table_index old = *index;
    index->name = entry->renamed_to ? entry->renamed_to : old.name;
    index->parts = NULL;
    index->part_count = 0;
    for (size_t i = 0; i < old.part_count; i++) {
        struct zt_key_part part = old.parts[i];
        const struct zt_column *before = &revision->old->schema.columns[part.column];
        part.column = revision->successors[part.column];
        if (part.column != ZT_NOT_FOUND) {
            part.prefix = prefix_on(&revision->new.schema.columns[part.column], part.prefix);
            *ZT_APPEND(list->work->arena, index->parts, index->part_count) = part;
        } else if (zt_index_get(&revision->by_name,
                                zt_text_lower(list->work->arena, before->name))) {
            /* A column that takes a dropped one's name may take its place in indexes too. */
            index->is_in_doubt = true;
            if (index->is_unique) {
                return zt_give_up(list->work, "a key's column that is dropped and added again");
            }
        }
    }
    /* A name in doubt may be another index's, so it stays taken. */
    if (index->part_count == 0 && !index->has_expression) {
        entry->is_gone = !index->is_in_doubt;
        index->is_unique = false;
    }
    return true;
}

static bool read_parts(struct list *list, const struct zt_key_syntax *key,
                       struct zt_table_index *index)
{
    const struct zt_work *work = list->work;
    for (size_t i = 0; i < key->part_count; i++) {
        const struct zt_part_syntax *said = &key->parts[i];
        if (!said->column) {
            index->has_expression = true;
            continue;
        }
        size_t column = zt_revision_find_column(list->revision, said->column);
        if (column == ZT_NOT_FOUND) {
            return false;
        }
        *ZT_APPEND(work->arena, index->parts, index->part_count) = (struct zt_key_part){
            .column = column,
            .prefix = prefix_on(&list->revision->new.schema.columns[column], said->prefix),
            .is_descending =
                said->is_descending && (work->server->is_mariadb || zt_is_mysql_from(work, 80000)),
        };
    }
    return true;
}

static bool is_implied(const struct entry *entry)
{
    return entry->clause && entry->clause->kind == ZT_CLAUSE_ADD_FOREIGN_KEY;
}

static bool take_addition(struct list *list, const struct zt_clause *clause)
{
    const struct zt_key_syntax *key = clause->key;
    struct entry entry = {.index = {.name = clause->name, .is_unique = key->is_unique},
                          .clause = clause};
    if (!entry.index.name || (key->constraint && is_implied(&entry))) {
        entry.index.name = key->constraint;
    }
    if (clause->is_conditional && !is_implied(&entry)) {
        const char *name = entry.index.name ? entry.index.name : key->parts[0].column;
        const struct zt_table_index *taken = find_existing(list, name);
        if (taken) {
            return !taken->is_in_doubt || zt_give_up(list->work, UNSURE_NAME);
        }
    }
    if (!read_parts(list, key, &entry.index)) {
        return false;
    }
    *ZT_APPEND(list->work->arena, list->entries, list->count) = entry;
    return list->count <= ZT_MAX_INDEXES || zt_give_up(list->work, "too many indexes");
}

static bool starts_with(const struct zt_table_index *index, const struct zt_table_index *start)
{
    bool does = start->part_count <= index->part_count && !start->has_expression;
    for (size_t i = 0; does && i < start->part_count; i++) {
        does = index->parts[i].column == start->parts[i].column &&
               index->parts[i].prefix == start->parts[i].prefix;
    }
    return does;
}

/* Any old plain index may be one that a foreign key implied. */
static void settle_implied(struct entry *entry, const struct entry *other)
{
    bool may_be_implied = is_implied(entry) || (!entry->clause && !entry->index.is_unique);
    if (!may_be_implied || other == entry || other->is_gone || (!entry->clause && !other->clause) ||
        !starts_with(&other->index, &entry->index)) {
        return;
    }
    bool is_sure = is_implied(entry) && !other->index.has_expression &&
                   (other->clause ? !is_implied(other) && !other->clause->key->is_special
                                  : other->index.is_unique);
    /* MySQL makes the index anyway beside one that descends. */
    for (size_t i = 0; i < entry->index.part_count; i++) {
        is_sure &= !other->index.parts[i].is_descending;
    }
    entry->is_gone |= is_sure;
    entry->index.is_in_doubt = true;
}

static bool give_name(struct list *list, struct entry *entry)
{
    const struct zt_table_index *index = &entry->index;
    const char *stem = index->has_expression
                           ? "functional_index"
                           : list->revision->new.schema.columns[index->parts[0].column].name;
    const char *name = stem;
    for (unsigned number = 2;; number++) {
        const struct entry *taken = find(list, name);
        if (!taken && !zt_text_same_name(name, ZT_PRIMARY)) {
            break;
        }
        if (strlen(stem) > MAX_NAME_STEM) {
            return zt_give_up(list->work, UNSURE_NAME);
        }
        entry->index.is_in_doubt |= taken && taken->index.is_in_doubt;
        name = zt_arena_printf(list->work->arena, "%s_%u", stem, number);
    }
    entry->index.name = name;
    return true;
}

/* The server took the name, so a plain index that we had under it was gone. */
static bool claim_name(struct list *list, struct entry *entry)
{
    for (size_t i = 0; i < list->count; i++) {
        struct entry *other = &list->entries[i];
        if (other == entry || other->is_gone || !bears(other, entry->index.name)) {
            continue;
        }
        if (entry->index.is_in_doubt && !entry->index.is_unique) {
            entry->is_gone = true;
            return true;
        }
        if (!other->index.is_in_doubt || other->index.is_unique) {
            return zt_give_up(list->work, ZT_MISFIT);
        }
        other->is_gone = true;
    }
    return true;
}

static bool list_indexes(struct list *list)
{
    const struct zt_action *action = list->revision->action;
    const struct zt_table_index *old = NULL;
    while ((old = zt_definition_index(list->revision->old, list->count))) {
        ZT_APPEND(list->work->arena, list->entries, list->count)->index = *old;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        enum zt_clause_kind kind = action->clauses[i].kind;
        if (kind == ZT_CLAUSE_DROP_INDEX || kind == ZT_CLAUSE_RENAME_INDEX ||
            kind == ZT_CLAUSE_DROP_CONSTRAINT) {
            ok = take_removal(list, &action->clauses[i]);
        }
    }
    for (size_t i = 0; ok && i < list->count; i++) {
        ok = list->entries[i].is_gone || carry_over(list, &list->entries[i]);
    }
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        const struct zt_clause *clause = &action->clauses[i];
        if (clause->kind == ZT_CLAUSE_ADD_INDEX || zt_adds_foreign_key(list->revision, clause)) {
            ok = take_addition(list, clause);
        }
    }
    return ok;
}

/* A hash shows no direction: MEMORY's indexes are hashes, as are MariaDB's long unique ones. And
 * the server chooses the prefix of a geometry, and MySQL that of a column that becomes a TEXT. */
static bool has_sure_parts(const struct list *list, const struct entry *entry)
{
    const struct zt_revision *revision = list->revision;
    const struct zt_table_index *index = &entry->index;
    bool may_be_hash = strcmp(revision->new.engine, "MEMORY") == 0 ||
                       (list->work->server->is_mariadb && strcmp(index->name, ZT_PRIMARY) != 0);
    bool is_new = entry->clause || revision->action->conversion.charset || revision->action->engine;
    bool is_odd = !entry->clause && strcmp(revision->old->engine, "MEMORY") == 0 &&
                  strcmp(revision->new.engine, "MEMORY") != 0;
    for (size_t i = 0; i < index->part_count; i++) {
        const struct zt_key_part *part = &index->parts[i];
        const struct zt_column *column = &revision->new.schema.columns[part->column];
        is_odd |=
            (part->is_descending && may_be_hash) || column->type == ZT_TYPE_GEOMETRY ||
            (zt_column_is_large(column) && part->prefix == 0 && !list->work->server->is_mariadb);
        is_new |= revision->sources[part->column].said != NULL;
    }
    return !(index->is_unique && is_new && is_odd) ||
           zt_give_up(list->work, "a unique index whose parts the server may change");
}

bool zt_indexes_revise(struct zt_revision *revision)
{
    struct list list = {.revision = revision, .work = revision->work};
    if (!list_indexes(&list)) {
        return false;
    }
    for (size_t i = 0; i < list.count * list.count; i++) {
        settle_implied(&list.entries[i / list.count], &list.entries[i % list.count]);
    }
    for (size_t i = 0; i < list.count; i++) {
        struct entry *entry = &list.entries[i];
        if (!entry->is_gone && !(entry->index.name ? claim_name : give_name)(&list, entry)) {
            return false;
        }
    }
    struct zt_table_index *indexes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct zt_table_index *index = &list.entries[i].index;
        if (list.entries[i].is_gone) {
            continue;
        }
        if (!has_sure_parts(&list, &list.entries[i])) {
            return false;
        }
        for (size_t k = 0; k < index->part_count && strcmp(index->name, ZT_PRIMARY) == 0; k++) {
            revision->new.schema.columns[index->parts[k].column].is_nullable = false;
        }
        *ZT_APPEND(revision->work->arena, indexes, count) = *index;
    }
    zt_definition_set_indexes(revision->work->arena, &revision->new, indexes, count);
    return true;
}
