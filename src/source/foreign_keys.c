/* Only SHOW CREATE TABLE shows the rules to every server's plain SELECT privilege. */
#include "source/foreign_keys.h"

#include "schema/statement/syntax.h"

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
