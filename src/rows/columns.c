#include "rows/columns.h"

#include "rows/row_id.h"
#include "zipper/types.h"
#include "zipper/zipper.h"

struct zt_column zt_added_column(const char *name, enum zt_type type)
{
    return (struct zt_column){
        .name = name,
        .type = type,
        .sql_type = "",
        .scale = type == ZT_TYPE_DATETIME || type == ZT_TYPE_TIMESTAMP ? 6 : 0,
        .charset = type == ZT_TYPE_TEXT ? "utf8mb4" : "",
        .collation = "",
        .comment = "",
    };
}

static struct zt_column ascii_column(const char *name, enum zt_type type, uint32_t length)
{
    struct zt_column column = zt_added_column(name, type);
    column.length = column.octets = length;
    column.charset = "ascii";
    column.collation = "ascii_general_ci";
    return column;
}

size_t zt_added_columns(const struct zt_mapping *mapping, bool is_changes,
                        struct zt_column columns[ZT_MOST_ADDED_COLUMNS])
{
    if (is_changes) {
        columns[0] = ascii_column(ZT_CHANGE_TYPE_COLUMN, ZT_TYPE_VARCHAR, sizeof "insert" - 1);
        return 1;
    }
    enum zt_type type = mapping->is_instant ? ZT_TYPE_DATETIME : ZT_TYPE_DATE;
    columns[0] = zt_added_column(mapping->start_column, type);
    columns[1] = zt_added_column(mapping->end_column, type);
    columns[1].is_nullable = mapping->has_null_end;
    size_t count = 2;
    if (mapping->id_column) {
        columns[count++] = ascii_column(mapping->id_column, ZT_TYPE_CHAR, ZT_ROW_ID_LENGTH);
    }
    if (mapping->current_column) {
        columns[count] = zt_added_column(mapping->current_column, ZT_TYPE_INT);
        columns[count++].length = 1;
    }
    return count;
}

struct zt_column *zt_row_columns(struct zt_arena *arena, const struct zt_shape *shape,
                                 bool is_changes, size_t *count)
{
    struct zt_column *columns =
        zt_arena_alloc(arena, shape->column_count + ZT_MOST_ADDED_COLUMNS, sizeof *columns);
    for (size_t i = 0; i < shape->column_count; i++) {
        columns[i] = zt_type_merge(arena, &shape->columns[i], shape->schema_count);
    }
    *count = shape->column_count +
             zt_added_columns(shape->mapping, is_changes, columns + shape->column_count);
    return columns;
}
