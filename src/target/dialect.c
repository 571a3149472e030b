#include "target/dialect.h"

#include "zipper/types.h"

#define FIRST_MYSQL_WITH_VECTORS 90000
#define FIRST_MYSQL_8 80000

bool zt_dialect_is_mysql_57(const struct zt_server *server)
{
    return server->version < FIRST_MYSQL_8;
}

const char *zt_dialect_not_null(const struct zt_server *server, const struct zt_column *column)
{
    bool needs_default = column->type == ZT_TYPE_TIMESTAMP && zt_dialect_is_mysql_57(server);
    return needs_default ? "NOT NULL DEFAULT 0" : "NOT NULL";
}

bool zt_dialect_prepare(struct zt_sql *sql, struct zt_error *err)
{
    /* Notes report trimmed and rounded values. A changed row is deleted and inserted, which must
     * not cascade into a user's table. MySQL 5.7 lets only an administrator ask for explicit
     * defaults. */
    return zt_sql_runf(
        sql, err, "SET sql_notes = 1, unique_checks = 1, foreign_key_checks = 0%s",
        !zt_dialect_is_mysql_57(zt_sql_server(sql)) ? ", explicit_defaults_for_timestamp = 1" : "");
}

static bool find_collation(struct zt_sql *sql, const char *charset, const char *collation,
                           bool *is_known, struct zt_error *err)
{
    *is_known = zt_sql_runf(sql, err, "DO CONVERT('' USING %N) COLLATE %N", charset, collation);
    return *is_known || err->kind == ZT_FAILED;
}

static bool adapt_collation(struct zt_sql *sql, struct zt_arena *arena, struct zt_column *column,
                            bool is_key, struct zt_error *err)
{
    bool is_exact = is_key || zt_type_is_case_sensitive(column);
    /* The closest first. Of the binary ones, the first two tell 'a' from 'a '. */
    static const char *const exact[] = {"nopad_bin", "0900_bin", "bin"};
    static const char *const loose[] = {"unicode_520_ci", "general_ci", "bin"};
    const char *collation = column->collation;
    for (size_t i = 0;; i++) {
        bool is_known = false;
        if (!find_collation(sql, column->charset, collation, &is_known, err)) {
            return false;
        }
        if (is_known) {
            column->collation = collation;
            return true;
        }
        if (i == ZT_COUNT(exact)) {
            break;
        }
        collation = zt_arena_printf(arena, "%s_%s", column->charset, (is_exact ? exact : loose)[i]);
    }
    zt_type_make_unicode(column);
    column->collation = is_exact ? "utf8mb4_bin" : "utf8mb4_general_ci";
    return true;
}

bool zt_dialect_adapt(struct zt_sql *sql, struct zt_arena *arena, struct zt_column *column,
                      bool is_key, struct zt_error *err)
{
    const struct zt_server *server = zt_sql_server(sql);
    switch (column->type) {
    case ZT_TYPE_JSON:
        if (server->is_mariadb) {
            zt_type_make_text(column);
        }
        return true;
    case ZT_TYPE_UUID:
    case ZT_TYPE_INET:
        if (!server->is_mariadb) {
            zt_type_make_text(column);
        }
        return true;
    case ZT_TYPE_VECTOR:
        if (server->is_mariadb || server->version < FIRST_MYSQL_WITH_VECTORS) {
            zt_type_make_binary(column);
        }
        return true;
    default:
        return !(zt_column_is_text(column) || zt_type_has_labels(column)) ||
               adapt_collation(sql, arena, column, is_key, err);
    }
}
