#include "schema/key_choice.h"

#include "model/key.h"

static const char *key_text(struct zt_arena *arena, const struct zt_schema *schema,
                            const struct zt_key_part *parts, size_t count)
{
    ZT_LOCAL_BUF(text);
    for (size_t i = 0; i < count; i++) {
        zt_buf_printf(&text, "%s%s", i ? ", " : "[", schema->columns[parts[i].column].name);
    }
    return zt_arena_printf(arena, "%s]", zt_buf_text(&text));
}

/* In any order. */
static bool is_listed_key(const struct zt_table *table, const struct zt_names *listed,
                          const struct zt_schema *schema, const struct zt_key_part *parts,
                          size_t count)
{
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_listed = false;
        for (size_t n = 0; n < listed->count; n++) {
            is_listed |=
                zt_table_resolve(table, listed->items[n]) == schema->columns[parts[i].column].id;
        }
        matches += is_listed;
    }
    return matches == count && count == listed->count;
}

bool zt_key_is_listed(const struct zt_table *table, const struct zt_names *listed)
{
    const struct zt_schema *stored = zt_table_schema(table);
    return is_listed_key(table, listed, stored, stored->key, stored->key_count);
}

const char *zt_key_text(struct zt_arena *arena, const struct zt_schema *schema)
{
    return key_text(arena, schema, schema->key, schema->key_count);
}

static bool has_same_columns(const struct zt_schema *stored, const struct zt_schema *schema,
                             const struct zt_table_index *index)
{
    bool is_same = stored->key_count == index->part_count;
    for (size_t i = 0; is_same && i < index->part_count; i++) {
        is_same =
            stored->columns[stored->key[i].column].id == schema->columns[index->parts[i].column].id;
    }
    return is_same;
}

/* NULL if one of its columns is gone. */
static const struct zt_table_index *
stored_index(struct zt_arena *arena, const struct zt_schema *stored, const struct zt_schema *schema)
{
    struct zt_table_index *index = zt_arena_alloc(arena, 1, sizeof *index);
    index->name = stored->key_index;
    for (size_t i = 0; i < stored->key_count; i++) {
        struct zt_key_part part = stored->key[i];
        part.column = zt_schema_find_id(schema, stored->columns[part.column].id);
        if (part.column == ZT_NOT_FOUND) {
            return NULL;
        }
        *ZT_APPEND(arena, index->parts, index->part_count) = part;
    }
    return index;
}

static bool fail_for_no_index(const struct zt_capture_rules *rules,
                              const struct zt_definition *live, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *cause = rules->key.count ? "`key` matches no unique index on NOT NULL columns"
                                         : "the table has no primary key";
    if (live->index_count == 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "%s: add a primary key, or a unique index on NOT NULL columns and list "
                       "them under `key`",
                       cause);
    }
    return ZT_FAIL(
        err, ZT_NEEDS_FIX, "%s: add one, or set `key: %s`", cause,
        key_text(&arena, &live->schema, live->indexes[0].parts, live->indexes[0].part_count));
}

/* A pattern's `key` is for the tables that have its columns. */
static bool uses_listed_key(const struct zt_table *table, const struct zt_capture_rules *rules,
                            const struct zt_schema *schema)
{
    bool uses = rules->key.count > 0;
    for (size_t i = 0; uses && rules->is_matched && i < rules->key.count; i++) {
        uses = zt_table_resolve(table, rules->key.items[i]) ||
               zt_schema_find_name(schema, rules->key.items[i]) != ZT_NOT_FOUND;
    }
    return uses;
}

/* A pattern cannot name a key for each table, so any will do for one without a primary key. */
static bool takes_any_index(const struct zt_capture_rules *rules, const struct zt_definition *live)
{
    bool has_primary = false;
    for (size_t i = 0; i < live->index_count; i++) {
        has_primary |= strcmp(live->indexes[i].name, ZT_PRIMARY) == 0;
    }
    return rules->is_matched && !has_primary;
}

bool zt_key_is_usable(const struct zt_capture_rules *rules, const struct zt_definition *live,
                      struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_capture_rules matched = *rules;
    struct zt_schema schema = zt_schema_copy(&arena, &live->schema);
    struct zt_table table = {0};
    matched.is_matched = true;
    for (size_t i = 0; i < schema.column_count; i++) {
        schema.columns[i].id = (uint32_t)i + 1;
        *ZT_APPEND(&arena, table.aliases, table.alias_count) =
            (struct zt_alias){schema.columns[i].name, schema.columns[i].id};
    }
    return zt_key_choose(&arena, &table, &matched, ZT_KEY_CONFIGURED, live, &schema, err);
}

bool zt_key_choose(struct zt_arena *arena, const struct zt_table *table,
                   const struct zt_capture_rules *rules, enum zt_key_rule rule,
                   const struct zt_definition *live, struct zt_schema *schema, struct zt_error *err)
{
    const struct zt_schema *stored = table->schema_count ? zt_table_schema(table) : NULL;
    const struct zt_table_index *chosen = NULL;
    unsigned best = 0;
    for (size_t i = 0; i < live->index_count; i++) {
        const struct zt_table_index *index = &live->indexes[i];
        bool is_primary = strcmp(index->name, ZT_PRIMARY) == 0;
        bool suits =
            uses_listed_key(table, rules, schema)
                ? is_listed_key(table, &rules->key, schema, index->parts, index->part_count)
                : is_primary || takes_any_index(rules, live);
        bool is_stored = stored && has_same_columns(stored, schema, index);
        unsigned rank = 1U + is_primary + is_stored * 2U + suits * 4U;
        if ((suits || (is_stored && rule == ZT_KEY_CONFIGURED_SO_FAR)) && rank > best) {
            chosen = index;
            best = rank;
        }
    }
    if (stored && rule == ZT_KEY_STORED) {
        chosen = stored_index(arena, stored, schema);
    }
    if (!chosen) {
        return fail_for_no_index(rules, live, err);
    }
    for (size_t i = 0; i < chosen->part_count; i++) {
        const struct zt_column *column = &schema->columns[chosen->parts[i].column];
        if (column->is_excluded) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "%s is part of the key: list it under `mask`, not `exclude`",
                           column->name);
        }
    }
    schema->key_index = zt_arena_text(arena, chosen->name);
    schema->key_count = chosen->part_count;
    schema->key =
        (void *)zt_arena_copy(arena, chosen->parts, schema->key_count * sizeof *schema->key);
    return true;
}

static void impose_on(struct zt_arena *arena, struct zt_schema *schema,
                      const struct zt_schema *newest)
{
    struct zt_column *columns =
        zt_arena_alloc(arena, schema->column_count + newest->key_count, sizeof *columns);
    memcpy(columns, schema->columns, schema->column_count * sizeof *columns);
    schema->columns = columns;
    schema->key = zt_arena_alloc(arena, newest->key_count, sizeof *schema->key);
    schema->key_count = newest->key_count;
    for (size_t i = 0; i < newest->key_count; i++) {
        const struct zt_column *column = &newest->columns[newest->key[i].column];
        size_t index = zt_schema_find_id(schema, column->id);
        if (index == ZT_NOT_FOUND) {
            index = schema->column_count++;
            columns[index] = *column;
        }
        columns[index].is_excluded = false;
        schema->key[i] = newest->key[i];
        schema->key[i].column = index;
    }
}

void zt_key_impose(struct zt_arena *arena, struct zt_table *table)
{
    const struct zt_schema *newest = zt_table_schema(table);
    for (size_t s = 0; s + 1 < table->schema_count; s++) {
        if (!zt_key_has_same_columns(&table->schemas[s], newest)) {
            impose_on(arena, &table->schemas[s], newest);
        }
    }
}
