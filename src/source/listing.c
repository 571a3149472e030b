#include "source/listing.h"

#include "base/charset.h"
#include "base/text.h"
#include "model/pattern.h"

enum {
    DATABASE,
    TABLE,
    TYPE,
    COMMENT
};
#define TABLES_QUERY                                                                               \
    "SELECT table_schema, table_name, table_type, table_comment FROM information_schema.tables "   \
    "WHERE table_schema = %Q "

bool zt_list_databases(struct zt_sql *sql, struct zt_arena *arena, struct zt_database **databases,
                       size_t *count, struct zt_error *err)
{
    struct zt_result rows;
    if (!zt_sql_queryf(sql, arena, &rows, err,
                       "SELECT schema_name, default_collation_name FROM "
                       "information_schema.schemata ORDER BY CAST(schema_name AS BINARY)")) {
        return false;
    }
    *count = rows.row_count;
    *databases = zt_arena_alloc(arena, rows.row_count, sizeof **databases);
    for (size_t i = 0; i < rows.row_count; i++) {
        (*databases)[i] =
            (struct zt_database){zt_result_text(&rows, i, 0),
                                 zt_charset_modern_name(arena, zt_result_text(&rows, i, 1))};
    }
    return true;
}

static enum zt_table_kind kind_of(const char *type, const char *comment)
{
    if (strcmp(type, "BASE TABLE") != 0) {
        return strcmp(type, "SYSTEM VERSIONED") == 0 ? ZT_KIND_VERSIONED : ZT_KIND_VIEW;
    }
    return strncmp(comment, ZT_PUBLISHED_COMMENT, strlen(ZT_PUBLISHED_COMMENT)) == 0
               ? ZT_KIND_PUBLISHED
               : ZT_KIND_TABLE;
}

static struct zt_table_name name_in(const struct zt_result *rows, size_t row)
{
    return (struct zt_table_name){zt_result_text(rows, row, DATABASE),
                                  zt_result_text(rows, row, TABLE)};
}

bool zt_list_tables(struct zt_sql *sql, struct zt_arena *arena, struct zt_table_name name,
                    struct zt_listed_tables *listing, struct zt_error *err)
{
    struct zt_result rows;
    if (name.table
            ? !zt_sql_queryf(sql, arena, &rows, err, TABLES_QUERY "AND table_name = %Q",
                             name.database, name.table)
            : !zt_sql_queryf(sql, arena, &rows, err,
                             TABLES_QUERY "ORDER BY CAST(table_name AS BINARY)", name.database)) {
        return false;
    }
    for (size_t i = 0; i < rows.row_count; i++) {
        *ZT_APPEND(arena, listing->items, listing->count) =
            (struct zt_listed_table){name_in(&rows, i), kind_of(zt_result_text(&rows, i, TYPE),
                                                                zt_result_text(&rows, i, COMMENT))};
    }
    return true;
}

bool zt_list_tables_with(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                         const char *column, struct zt_listed_tables *listing, struct zt_error *err)
{
    struct zt_result rows;
    if (!zt_sql_queryf(sql, arena, &rows, err,
                       "SELECT table_schema, table_name, column_name FROM "
                       "information_schema.columns WHERE table_schema = %Q AND column_name = %Q",
                       database, column)) {
        return false;
    }
    for (size_t i = 0; i < rows.row_count; i++) {
        /* The catalog takes "e" for "é". */
        if (zt_text_same_name(zt_result_text(&rows, i, 2), column)) {
            ZT_APPEND(arena, listing->items, listing->count)->name = name_in(&rows, i);
        }
    }
    return true;
}
