/* Only SHOW CREATE TABLE shows the rules to every server's plain SELECT privilege. */
#include "source/foreign_keys.h"

#include "schema/statement/syntax.h"
#include "source/catalog.h"

static struct zt_foreign_key key_of(struct zt_arena *arena, const struct zt_key_syntax *said,
                                    const char *database, const struct zt_schema *schema)
{
    struct zt_foreign_key key = {
        .name = zt_arena_text(arena, said->constraint ? said->constraint : ""),
        .parent_database =
            zt_arena_text(arena, said->parent.database ? said->parent.database : database),
        .parent_table = zt_arena_text(arena, said->parent.table),
        .on_delete = said->on_delete,
        .on_update = said->on_update,
    };
    for (size_t i = 0; i < ZT_MIN(said->part_count, said->parent_part_count); i++) {
        const char *name = said->parts[i].column;
        const char *parent = said->parent_parts[i].column;
        size_t column = name && parent ? zt_schema_find_name(schema, name) : ZT_NOT_FOUND;
        if (column != ZT_NOT_FOUND) {
            *ZT_APPEND(arena, key.references, key.reference_count) =
                (struct zt_reference){column, zt_arena_text(arena, parent)};
        }
    }
    return key;
}

bool zt_foreign_keys_read(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                          const char *table, struct zt_definition *definition, struct zt_error *err)
{
    ZT_LOCAL_ARENA(scratch);
    struct zt_result created;
    if (!zt_sql_queryf(sql, &scratch, &created, err, "SHOW CREATE TABLE %N.%N", database, table)) {
        return false;
    }
    struct zt_statement_input input = {
        .text = created.row_count > 0 ? created.cells[1] : (struct zt_bytes){0},
        .charset = "utf8mb4",
        .is_mysql = !zt_sql_server(sql)->is_mariadb,
    };
    /* A column that the reader does not know hides no key from it. */
    struct zt_statement statement = zt_statement_read(&scratch, &input);
    for (size_t i = 0; statement.action_count > 0 && i < statement.actions->clause_count; i++) {
        const struct zt_clause *clause = &statement.actions->clauses[i];
        if (clause->kind == ZT_CLAUSE_ADD_FOREIGN_KEY) {
            *ZT_APPEND(arena, definition->foreign_keys, definition->foreign_key_count) =
                key_of(arena, clause->key, database, &definition->schema);
        }
    }
    return true;
}

struct search {
    struct zt_source *source;
    struct zt_arena *arena;
    struct zt_ancestors *found;
    bool has_grown;
};

static void note(struct search *search, struct zt_ancestor parent)
{
    struct zt_ancestors *found = search->found;
    for (size_t i = 0; i < found->count; i++) {
        struct zt_ancestor *known = &found->items[i];
        if (strcmp(known->database, parent.database) == 0 &&
            strcmp(known->table, parent.table) == 0) {
            search->has_grown |=
                parent.on_delete > known->on_delete || parent.on_update > known->on_update;
            known->on_delete |= parent.on_delete;
            known->on_update |= parent.on_update;
            return;
        }
    }
    if (parent.on_delete || parent.on_update) {
        *ZT_APPEND(search->arena, found->items, found->count) = parent;
    }
}

static bool visit_parents(struct search *search, struct zt_ancestor child, bool *is_hidden,
                          struct zt_error *err)
{
    struct zt_definition found = zt_definition_absent();
    if (!zt_foreign_keys_read(search->source->sql, search->arena, child.database, child.table,
                              &found, err)) {
        *is_hidden = err->kind == ZT_NEEDS_FIX;
        return *is_hidden || zt_catalog_means_no_table(err);
    }
    for (size_t i = 0; i < found.foreign_key_count; i++) {
        const struct zt_foreign_key *key = &found.foreign_keys[i];
        bool deletes = key->on_delete == ZT_FK_CASCADE;
        bool sets = !deletes && key->on_delete != ZT_FK_RESTRICT;
        note(search, (struct zt_ancestor){
                         key->parent_database, key->parent_table,
                         .on_delete = (child.on_delete && deletes) || (child.on_update && sets),
                         .on_update = child.on_update && key->on_update != ZT_FK_RESTRICT});
    }
    return true;
}

bool zt_ancestors_read(struct zt_source *source, struct zt_arena *arena, const char *database,
                       const char *table, struct zt_ancestors *ancestors, struct zt_error *err)
{
    struct search search = {source, arena, ancestors, true};
    *ancestors = (struct zt_ancestors){0};
    if (!visit_parents(&search, (struct zt_ancestor){database, table, true, true, false},
                       &ancestors->is_hidden, err)) {
        return false;
    }
    while (search.has_grown) {
        search.has_grown = false;
        for (size_t i = 0; i < ancestors->count; i++) {
            bool is_hidden = false;
            if (!visit_parents(&search, ancestors->items[i], &is_hidden, err)) {
                return false;
            }
            ancestors->items[i].is_hidden = is_hidden;
        }
    }
    return true;
}
