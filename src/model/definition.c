#include "model/definition.h"

#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

struct zt_definition zt_definition_absent(void)
{
    return (struct zt_definition){.schema.key_index = "", .collation = "", .engine = ""};
}

static int by_name(const void *a, const void *b)
{
    return strcasecmp(((const struct zt_table_index *)a)->name,
                      ((const struct zt_table_index *)b)->name);
}

static bool can_be_key(const struct zt_schema *schema, const struct zt_table_index *index)
{
    bool can = index->is_unique && !index->has_expression;
    for (size_t i = 0; can && i < index->part_count; i++) {
        can = !schema->columns[index->parts[i].column].is_nullable;
    }
    return can;
}

void zt_definition_set_indexes(struct zt_arena *arena, struct zt_definition *definition,
                               const struct zt_table_index *indexes, size_t count)
{
    struct zt_table_index *sorted = (void *)zt_arena_copy(arena, indexes, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_name);
    definition->indexes = definition->other_indexes = NULL;
    definition->index_count = definition->other_index_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (can_be_key(&definition->schema, &sorted[i])) {
            *ZT_APPEND(arena, definition->indexes, definition->index_count) = sorted[i];
        } else {
            *ZT_APPEND(arena, definition->other_indexes, definition->other_index_count) = sorted[i];
        }
    }
}

const struct zt_table_index *zt_definition_index(const struct zt_definition *definition,
                                                 size_t number)
{
    if (number < definition->index_count) {
        return &definition->indexes[number];
    }
    number -= definition->index_count;
    return number < definition->other_index_count ? &definition->other_indexes[number] : NULL;
}

#define COPY(arena, items, count) ((void *)zt_arena_copy(arena, items, (count) * sizeof *(items)))

static struct zt_table_index *copy_indexes(struct zt_arena *arena,
                                           const struct zt_table_index *indexes, size_t count)
{
    struct zt_table_index *copy = COPY(arena, indexes, count);
    for (size_t i = 0; i < count; i++) {
        copy[i].name = zt_arena_text(arena, copy[i].name);
        copy[i].parts = COPY(arena, copy[i].parts, copy[i].part_count);
    }
    return copy;
}

static void own_foreign_key(struct zt_arena *arena, struct zt_foreign_key *key)
{
    key->name = zt_arena_text(arena, key->name);
    key->parent_database = zt_arena_text(arena, key->parent_database);
    key->parent_table = zt_arena_text(arena, key->parent_table);
    key->references = COPY(arena, key->references, key->reference_count);
    for (size_t i = 0; i < key->reference_count; i++) {
        key->references[i].parent_column = zt_arena_text(arena, key->references[i].parent_column);
    }
}

struct zt_definition zt_definition_copy(struct zt_arena *arena,
                                        const struct zt_definition *definition)
{
    struct zt_definition copy = *definition;
    copy.schema = zt_schema_copy(arena, &definition->schema);
    copy.traits = COPY(arena, copy.traits, copy.trait_count);
    copy.indexes = copy_indexes(arena, copy.indexes, copy.index_count);
    copy.other_indexes = copy_indexes(arena, copy.other_indexes, copy.other_index_count);
    copy.foreign_keys = COPY(arena, copy.foreign_keys, copy.foreign_key_count);
    for (size_t i = 0; i < copy.foreign_key_count; i++) {
        own_foreign_key(arena, &copy.foreign_keys[i]);
    }
    copy.collation = zt_arena_text(arena, copy.collation);
    copy.engine = zt_arena_text(arena, copy.engine);
    return copy;
}

static bool columns_match(struct zt_column a, struct zt_column b)
{
    bool match = a.label_count == b.label_count;
    for (size_t i = 0; match && i < a.label_count; i++) {
        match = zt_bytes_equal(a.labels[i], b.labels[i]) ||
                (zt_column_is_utf8(&a) &&
                 (zt_label_is_unconfirmed(a.labels[i]) || zt_label_is_unconfirmed(b.labels[i])));
    }
    a.label_count = b.label_count = 0;
    return match && zt_column_equal(&a, &b);
}

static bool indexes_match(const struct zt_table_index *a, const struct zt_table_index *b)
{
    return a->is_unique == b->is_unique && a->has_expression == b->has_expression &&
           (a->is_in_doubt || b->is_in_doubt || strcmp(a->name, b->name) == 0) &&
           a->part_count == b->part_count && zt_key_parts_equal(a->parts, b->parts, a->part_count);
}

static bool foreign_keys_match(const struct zt_foreign_key *a, const struct zt_foreign_key *b)
{
    bool match = zt_text_same_name(a->name, b->name) && a->on_delete == b->on_delete &&
                 a->on_update == b->on_update && a->reference_count == b->reference_count &&
                 strcmp(a->parent_database, b->parent_database) == 0 &&
                 strcmp(a->parent_table, b->parent_table) == 0;
    for (size_t i = 0; match && i < a->reference_count; i++) {
        match = a->references[i].column == b->references[i].column &&
                zt_text_same_name(a->references[i].parent_column, b->references[i].parent_column);
    }
    return match;
}

static const struct zt_foreign_key *find_surplus_key(const struct zt_definition *a,
                                                     const struct zt_definition *b)
{
    for (size_t i = 0; i < a->foreign_key_count; i++) {
        bool is_found = false;
        for (size_t k = 0; !is_found && k < b->foreign_key_count; k++) {
            is_found = foreign_keys_match(&a->foreign_keys[i], &b->foreign_keys[k]);
        }
        if (!is_found) {
            return &a->foreign_keys[i];
        }
    }
    return NULL;
}

bool zt_definitions_share_foreign_keys(const struct zt_definition *a, const struct zt_definition *b)
{
    return !find_surplus_key(a, b) && !find_surplus_key(b, a);
}

/* A unique index or a foreign key that `a` has and `b` lacks. */
static const char *find_surplus(struct zt_arena *arena, const struct zt_definition *a,
                                const struct zt_definition *b)
{
    const struct zt_table_index *index = NULL;
    for (size_t i = 0; (index = zt_definition_index(a, i)); i++) {
        bool is_found = !index->is_unique;
        for (size_t k = 0; !is_found && zt_definition_index(b, k); k++) {
            is_found = indexes_match(index, zt_definition_index(b, k));
        }
        if (!is_found) {
            return zt_arena_printf(arena, "the index %s", index->name);
        }
    }
    const struct zt_foreign_key *key = find_surplus_key(a, b);
    return key ? zt_arena_printf(arena, "the foreign key %s", key->name) : NULL;
}

const char *zt_definition_difference(struct zt_arena *arena, const struct zt_definition *a,
                                     const struct zt_definition *b)
{
    if (a->exists != b->exists) {
        return "whether the table exists";
    }
    if (a->schema.column_count != b->schema.column_count) {
        return "the number of columns";
    }
    size_t timestamps = 0;
    for (size_t i = 0; i < a->schema.column_count; i++) {
        const struct zt_column *column = &a->schema.columns[i];
        struct zt_column_traits traits = a->traits[i];
        if (column->type == ZT_TYPE_TIMESTAMP && timestamps++ == 0 && !column->is_nullable) {
            traits.has_on_update = b->traits[i].has_on_update;
        }
        if (!columns_match(*column, b->schema.columns[i]) ||
            memcmp(&traits, &b->traits[i], sizeof traits) != 0) {
            return zt_arena_printf(arena, "the column %s", column->name);
        }
    }
    if (strcmp(a->collation, b->collation) != 0) {
        return "the default collation";
    }
    if (strcmp(a->engine, b->engine) != 0) {
        return "the engine";
    }
    if (a->is_partitioned != b->is_partitioned) {
        return "whether the table is partitioned";
    }
    const char *surplus = find_surplus(arena, a, b);
    return surplus ? surplus : find_surplus(arena, b, a);
}
