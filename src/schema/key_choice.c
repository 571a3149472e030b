#include "schema/key_choice.h"

#include "model/key.h"

#define START_OVER                                                                                 \
    "or start this table's history over with `ziptail forget`, after a backup and an export"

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

bool zt_key_check_setting(const struct zt_table *table, const struct zt_capture_rules *rules,
                          struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_schema *stored = zt_table_schema(table);
    for (size_t i = 0; i < rules->key.count; i++) {
        if (zt_table_resolve(table, rules->key.items[i]) == 0) {
            return true;
        }
    }
    return rules->key.count == 0 ||
           is_listed_key(table, &rules->key, stored, stored->key, stored->key_count) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "`key` has changed, but history is stored by %s: put that back, " START_OVER,
                   key_text(&arena, stored, stored->key, stored->key_count));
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

static bool check_continuity(const struct zt_schema *stored, const struct zt_schema *schema,
                             const struct zt_table_index *index, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    if (!has_same_columns(stored, schema, index)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the key is now %s, but history is stored by %s: keep a unique index on "
                       "those columns and list them under `key`, " START_OVER,
                       key_text(&arena, schema, index->parts, index->part_count),
                       key_text(&arena, stored, stored->key, stored->key_count));
    }
    for (size_t i = 0; i < index->part_count; i++) {
        const struct zt_column *before = &stored->columns[stored->key[i].column];
        const struct zt_column *after = &schema->columns[index->parts[i].column];
        if (!zt_key_survives(before, after)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "the key column %s has changed from %s%s%s to %s%s%s, and a key may "
                           "only widen: change it back, " START_OVER,
                           after->name, before->sql_type, before->charset[0] ? " in " : "",
                           before->charset, after->sql_type, after->charset[0] ? " in " : "",
                           after->charset);
        }
    }
    return true;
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

bool zt_key_choose(struct zt_arena *arena, const struct zt_table *table,
                   const struct zt_capture_rules *rules, const struct zt_definition *live,
                   struct zt_schema *schema, struct zt_error *err)
{
    const struct zt_schema *stored = table->schema_count ? zt_table_schema(table) : NULL;
    const struct zt_table_index *chosen = NULL;
    unsigned best = 0;
    for (size_t i = 0; i < live->index_count; i++) {
        const struct zt_table_index *index = &live->indexes[i];
        bool is_primary = strcmp(index->name, "PRIMARY") == 0;
        bool suits = rules->key.count ? is_listed_key(table, &rules->key, schema, index->parts,
                                                      index->part_count)
                                      : is_primary;
        unsigned rank = 1U + is_primary + (stored && has_same_columns(stored, schema, index)) * 2U;
        if (suits && rank > best) {
            chosen = index;
            best = rank;
        }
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
    return !stored || check_continuity(stored, schema, chosen, err);
}
