#include "source/catalog.h"

#include "base/charset.h"
#include "schema/column_type.h"
#include "source/foreign_keys.h"
#include "source/labels.h"
#include "sql/codes.h"

enum {
    NAME,
    TYPE,
    NULLABLE,
    OCTETS,
    CHARSET,
    COLLATION,
    COMMENT,
    EXTRA,
    SRID
};
static const char columns_query[] =
    "SELECT column_name, column_type, is_nullable, character_octet_length, character_set_name, "
    "collation_name, column_comment, extra /*!80003 , srs_id */ "
    "FROM information_schema.columns WHERE table_schema = %Q AND table_name = %Q "
    "ORDER BY ordinal_position";

enum {
    INDEX_NAME,
    INDEX_COLUMN,
    INDEX_PREFIX,
    INDEX_ORDER,
    INDEX_IS_PLAIN
};
/* The catalog sorts "e" and "é" as one name, though they are two indexes. */
static const char indexes_query[] =
    "SELECT index_name, column_name, sub_part, collation, non_unique "
    "FROM information_schema.statistics WHERE table_schema = %Q AND table_name = %Q "
    "ORDER BY CAST(index_name AS BINARY), seq_in_index";

enum {
    TABLE_KIND,
    TABLE_ENGINE,
    TABLE_COLLATION,
    TABLE_OPTIONS
};
static const char table_query[] =
    "SELECT table_type, engine, table_collation, create_options FROM information_schema.tables "
    "WHERE table_schema = %Q AND table_name = %Q";

static bool read_column(struct zt_arena *arena, const struct zt_result *rows, size_t row,
                        struct zt_column *column, struct zt_error *err)
{
    *column = (struct zt_column){
        .name = zt_result_text(rows, row, NAME),
        .is_nullable = strcmp(zt_result_text(rows, row, NULLABLE), "YES") == 0,
        .charset = zt_charset_modern_name(arena, zt_result_text(rows, row, CHARSET)),
        .collation = zt_charset_modern_name(arena, zt_result_text(rows, row, COLLATION)),
        .comment = zt_result_text(rows, row, COMMENT),
        .has_srid = zt_result_text(rows, row, SRID)[0] != '\0',
        .srid = (uint32_t)zt_result_number(rows, row, SRID),
    };
    if (!zt_column_type_parse(arena, rows->cells[row * rows->column_count + TYPE], column)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "column %s has the type %s, which ziptail cannot read: change its type",
                       column->name, zt_result_text(rows, row, TYPE));
    }
    if (column->type == ZT_TYPE_CHAR || column->type == ZT_TYPE_VARCHAR ||
        column->type == ZT_TYPE_BINARY || column->type == ZT_TYPE_VARBINARY) {
        column->octets = (uint32_t)zt_result_number(rows, row, OCTETS);
    }
    if (column->label_count > 0 && !column->charset[0]) {
        column->charset = column->collation = "binary";
    }
    return true;
}

static struct zt_column_traits traits_in(const char *extra)
{
    return (struct zt_column_traits){
        .is_generated = strstr(extra, "VIRTUAL GENERATED") || strstr(extra, "STORED GENERATED"),
        .is_auto_increment = strstr(extra, "auto_increment") != NULL,
        .has_on_update = strstr(extra, "on update") != NULL,
        .is_invisible = strstr(extra, "INVISIBLE") != NULL,
    };
}

static bool read_columns(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                         const char *name, struct zt_definition *table, struct zt_error *err)
{
    struct zt_result rows;
    if (!zt_sql_queryf(sql, arena, &rows, err, columns_query, database, name)) {
        return false;
    }
    table->schema.column_count = table->trait_count = rows.row_count;
    table->schema.columns = zt_arena_alloc(arena, rows.row_count, sizeof *table->schema.columns);
    table->traits = zt_arena_alloc(arena, rows.row_count, sizeof *table->traits);
    for (size_t i = 0; i < rows.row_count; i++) {
        struct zt_column *column = &table->schema.columns[i];
        if (!read_column(arena, &rows, i, column, err) ||
            !zt_labels_confirm(sql, arena, database, name, column, err)) {
            return false;
        }
        table->traits[i] = traits_in(zt_result_text(&rows, i, EXTRA));
    }
    return true;
}

bool zt_catalog_read_columns(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                             const char *name, struct zt_schema *schema, struct zt_error *err)
{
    struct zt_definition table = {.schema = *schema};
    bool ok = read_columns(sql, arena, database, name, &table, err);
    *schema = table.schema;
    return ok;
}

static bool read_indexes(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                         const char *name, struct zt_definition *table, struct zt_error *err)
{
    struct zt_result rows;
    if (!zt_sql_queryf(sql, arena, &rows, err, indexes_query, database, name)) {
        return false;
    }
    struct zt_table_index *indexes = NULL;
    size_t count = 0;
    for (size_t row = 0; row < rows.row_count;) {
        struct zt_table_index *index = ZT_APPEND(arena, indexes, count);
        index->name = zt_result_text(&rows, row, INDEX_NAME);
        index->is_unique = zt_result_number(&rows, row, INDEX_IS_PLAIN) == 0;
        for (; strcmp(zt_result_text(&rows, row, INDEX_NAME), index->name) == 0; row++) {
            struct zt_key_part part = {
                zt_schema_find_name(&table->schema, zt_result_text(&rows, row, INDEX_COLUMN)),
                .prefix = (uint32_t)zt_result_number(&rows, row, INDEX_PREFIX),
                .is_descending = strcmp(zt_result_text(&rows, row, INDEX_ORDER), "D") == 0,
            };
            if (part.column == ZT_NOT_FOUND) {
                index->has_expression = true;
            } else {
                *ZT_APPEND(arena, index->parts, index->part_count) = part;
            }
        }
    }
    zt_definition_set_indexes(arena, table, indexes, count);
    return true;
}

static bool check_kind(const char *kind, struct zt_error *err)
{
    if (strcmp(kind, "SYSTEM VERSIONED") == 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the table is WITH SYSTEM VERSIONING, whose log mixes old rows with current "
                       "ones: drop the versioning, or remove the mapping");
    }
    return strcmp(kind, "BASE TABLE") == 0 ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "it is a %s, which has no rows in the binlog: map a table",
                   kind);
}

bool zt_catalog_means_no_table(const struct zt_error *err)
{
    return err->sql_code == ZT_SQL_UNKNOWN_DATABASE || err->sql_code == ZT_SQL_UNKNOWN_TABLE;
}

static bool read_table(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                       const char *name, struct zt_definition *table, struct zt_error *err)
{
    struct zt_result found;
    /* This takes the metadata lock, and is refused if a grant covers only some columns. */
    if (!zt_sql_runf(sql, err, "SELECT * FROM %N.%N LIMIT 0", database, name)) {
        if (err->kind == ZT_NEEDS_FIX) {
            zt_error_set(err, ZT_NEEDS_FIX, "%s; GRANT SELECT on the whole table to source.user",
                         err->message);
        }
        return zt_catalog_means_no_table(err);
    }
    if (!zt_sql_queryf(sql, arena, &found, err, table_query, database, name)) {
        return false;
    }
    table->exists = true;
    table->engine = zt_result_text(&found, 0, TABLE_ENGINE);
    table->collation = zt_charset_modern_name(arena, zt_result_text(&found, 0, TABLE_COLLATION));
    table->is_partitioned = strstr(zt_result_text(&found, 0, TABLE_OPTIONS), "partitioned") != NULL;
    return check_kind(zt_result_text(&found, 0, TABLE_KIND), err) &&
           read_columns(sql, arena, database, name, table, err) &&
           read_indexes(sql, arena, database, name, table, err) &&
           zt_foreign_keys_read(sql, arena, database, name, table, err);
}

bool zt_catalog_read(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                     const char *name, struct zt_definition *table, struct zt_error *err)
{
    *table = zt_definition_absent();
    /* The transaction holds the lock, so that all the answers describe one version. */
    if (!zt_sql_runf(sql, err, "START TRANSACTION READ ONLY")) {
        return false;
    }
    bool ok = read_table(sql, arena, database, name, table, err);
    struct zt_error later;
    return zt_sql_runf(sql, ok ? err : &later, "COMMIT") && ok;
}
