#include "source/catalog.h"

#include "source/column_type.h"
#include "source/labels.h"

enum {
    NAME,
    TYPE,
    NULLABLE,
    OCTETS,
    CHARSET,
    COLLATION,
    COMMENT,
    SRID
};
static const char columns_query[] =
    "SELECT column_name, column_type, is_nullable, character_octet_length, character_set_name, "
    "collation_name, column_comment /*!80003 , srs_id */ "
    "FROM information_schema.columns WHERE table_schema = %Q AND table_name = %Q "
    "ORDER BY ordinal_position";

enum {
    INDEX_NAME,
    INDEX_COLUMN,
    INDEX_PREFIX,
    INDEX_ORDER
};
static const char indexes_query[] =
    "SELECT index_name, column_name, sub_part, collation "
    "FROM information_schema.statistics WHERE table_schema = %Q AND table_name = %Q "
    "AND non_unique = 0 ORDER BY index_name, seq_in_index";

/* Older servers call utf8mb3 "utf8". */
static const char *modern_name(struct zt_arena *arena, const char *name)
{
    bool is_old = strcmp(name, "utf8") == 0 || strncmp(name, "utf8_", 5) == 0;
    return is_old ? zt_arena_printf(arena, "utf8mb3%s", name + 4) : name;
}

static bool read_column(struct zt_arena *arena, const struct zt_result *rows, size_t row,
                        struct zt_column *column, struct zt_error *err)
{
    *column = (struct zt_column){
        .name = zt_result_text(rows, row, NAME),
        .is_nullable = strcmp(zt_result_text(rows, row, NULLABLE), "YES") == 0,
        .charset = modern_name(arena, zt_result_text(rows, row, CHARSET)),
        .collation = modern_name(arena, zt_result_text(rows, row, COLLATION)),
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

bool zt_catalog_read_columns(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                             const char *name, struct zt_schema *schema, struct zt_error *err)
{
    struct zt_result rows;
    if (!zt_sql_queryf(sql, arena, &rows, err, columns_query, database, name)) {
        return false;
    }
    schema->column_count = rows.row_count;
    schema->columns = zt_arena_alloc(arena, rows.row_count, sizeof *schema->columns);
    for (size_t i = 0; i < rows.row_count; i++) {
        if (!read_column(arena, &rows, i, &schema->columns[i], err) ||
            !zt_labels_confirm(sql, arena, database, name, &schema->columns[i], err)) {
            return false;
        }
    }
    return true;
}

static void take_indexes(struct zt_arena *arena, const struct zt_result *rows,
                         struct zt_catalog_table *table)
{
    for (size_t row = 0; row < rows->row_count;) {
        struct zt_unique_index index = {.name = zt_result_text(rows, row, INDEX_NAME)};
        bool can_be_key = true;
        for (; strcmp(zt_result_text(rows, row, INDEX_NAME), index.name) == 0; row++) {
            size_t column =
                zt_schema_find_name(&table->schema, zt_result_text(rows, row, INDEX_COLUMN));
            can_be_key &= column != ZT_NOT_FOUND && !table->schema.columns[column].is_nullable;
            *ZT_APPEND(arena, index.parts, index.part_count) = (struct zt_key_part){
                .column = column,
                .prefix = (uint32_t)zt_result_number(rows, row, INDEX_PREFIX),
                .is_descending = strcmp(zt_result_text(rows, row, INDEX_ORDER), "D") == 0,
            };
        }
        if (can_be_key) {
            *ZT_APPEND(arena, table->indexes, table->index_count) = index;
        }
    }
}

static bool check_kind(struct zt_sql *sql, const char *database, const char *name,
                       struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result found;
    if (!zt_sql_queryf(sql, &arena, &found, err,
                       "SELECT table_type FROM information_schema.tables "
                       "WHERE table_schema = %Q AND table_name = %Q",
                       database, name)) {
        return false;
    }
    const char *kind = zt_result_text(&found, 0, 0);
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
    enum {
        UNKNOWN_DATABASE = 1049,
        NO_SUCH_TABLE = 1146
    };
    return err->sql_code == UNKNOWN_DATABASE || err->sql_code == NO_SUCH_TABLE;
}

static bool read_table(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                       const char *name, struct zt_catalog_table *table, struct zt_error *err)
{
    struct zt_result indexes;
    /* This takes the metadata lock, and is refused if a grant covers only some columns. */
    if (!zt_sql_runf(sql, err, "SELECT * FROM %N.%N LIMIT 0", database, name)) {
        if (err->kind == ZT_NEEDS_FIX) {
            zt_error_set(err, ZT_NEEDS_FIX, "%s; GRANT SELECT on the whole table to source.user",
                         err->message);
        }
        return zt_catalog_means_no_table(err);
    }
    table->exists = true;
    if (!zt_sql_queryf(sql, arena, &indexes, err, indexes_query, database, name)) {
        return false;
    }
    /* In MySQL, nothing else has an index. */
    bool is_base_table = indexes.row_count > 0 && !zt_sql_server(sql)->is_mariadb;
    if ((!is_base_table && !check_kind(sql, database, name, err)) ||
        !zt_catalog_read_columns(sql, arena, database, name, &table->schema, err)) {
        return false;
    }
    take_indexes(arena, &indexes, table);
    return true;
}

bool zt_catalog_read(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                     const char *name, struct zt_catalog_table *table, struct zt_error *err)
{
    *table = (struct zt_catalog_table){.schema.key_index = ""};
    /* The transaction holds the lock, so that all the answers describe one version. */
    if (!zt_sql_runf(sql, err, "START TRANSACTION READ ONLY")) {
        return false;
    }
    bool ok = read_table(sql, arena, database, name, table, err);
    struct zt_error later;
    return zt_sql_runf(sql, ok ? err : &later, "COMMIT") && ok;
}
