#include "target/dialect.h"

#include <unistr.h>

#include "zipper/types.h"

#define FIRST_MYSQL_WITH_VECTORS 90000
#define FIRST_MYSQL_8 80000
#define MAX_MYSQL_SCALE 30
#define MAX_MYSQL_LABEL_LENGTH 255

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

bool zt_dialect_read_innodb(struct zt_sql *sql, struct zt_innodb *innodb, struct zt_error *err)
{
    struct zt_result result;
    if (!zt_sql_recallf(sql, &result, err, "SELECT @@innodb_page_size, @@innodb_strict_mode + 0")) {
        return false;
    }
    size_t page_size = zt_result_number(&result, 0, 0);
    size_t in_smallest_page = zt_sql_server(sql)->is_mariadb ? 1173 : 768;
    *innodb = (struct zt_innodb){
        .page_size = page_size,
        .max_key_size = page_size > 8 * ZT_KIB   ? 3072
                        : page_size > 4 * ZT_KIB ? 1536
                                                 : in_smallest_page,
        .is_strict = zt_result_number(&result, 0, 1),
    };
    return true;
}

static bool has_long_label(const struct zt_column *column)
{
    for (size_t i = 0; i < column->label_count; i++) {
        struct zt_bytes label = column->labels[i];
        if (label.size > MAX_MYSQL_LABEL_LENGTH &&
            u8_mbsnlen(label.data, label.size) > MAX_MYSQL_LABEL_LENGTH) {
            return true;
        }
    }
    return false;
}

static bool find_collation(struct zt_sql *sql, const char *charset, const char *collation,
                           bool *is_known, struct zt_error *err)
{
    struct zt_result result;
    *is_known =
        zt_sql_recallf(sql, &result, err, "DO CONVERT('' USING %N) COLLATE %N", charset, collation);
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
    if (!server->is_mariadb && !zt_dialect_is_mysql_57(server) && has_long_label(column)) {
        zt_type_make_text(column);
    }
    switch (column->type) {
    case ZT_TYPE_DECIMAL:
        if (!server->is_mariadb && column->scale > MAX_MYSQL_SCALE) {
            zt_type_make_text(column);
        }
        return true;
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
