#include "target/type_sql.h"

#include "sql/quote.h"
#include "zipper/types.h"

static void add_labels(struct zt_buf *out, const struct zt_column *column)
{
    zt_buf_add_text(out, column->type == ZT_TYPE_ENUM ? "enum(" : "set(");
    for (size_t i = 0; i < column->label_count; i++) {
        zt_buf_add(out, ",", i > 0);
        (zt_column_is_utf8(column) ? zt_sql_add_string : zt_sql_add_hex)(out, column->labels[i]);
    }
    zt_buf_add_byte(out, ')');
}

/* The source's own spelling, if it still applies, keeps the display width and ZEROFILL. */
static void add_number(struct zt_buf *out, const struct zt_column *column)
{
    static const char *const sizes[] = {"", "tiny", "small", "medium", "", [8] = "big"};
    if (column->sql_type[0]) {
        zt_buf_add_text(out, column->sql_type);
        return;
    }
    if (column->type == ZT_TYPE_INT) {
        zt_buf_printf(out, "%sint", sizes[column->length]);
    } else if (column->type == ZT_TYPE_DECIMAL) {
        zt_buf_printf(out, "decimal(%u,%u)", column->length, column->scale);
    } else {
        zt_buf_add_text(out, column->length == sizeof(float) ? "float" : "double");
    }
    zt_buf_add_text(out, column->is_unsigned ? " unsigned" : "");
}

static void add_bare_type(struct zt_buf *out, const struct zt_column *column)
{
    static const char *const sizes[] = {"", "tiny", "", "medium", "long"};
    static const struct {
        const char *name;
        bool has_length, has_scale;
    } types[ZT_TYPE_COUNT] = {
        [ZT_TYPE_BIT] = {"bit", .has_length = true},
        [ZT_TYPE_YEAR] = {.name = "year"},
        [ZT_TYPE_DATE] = {.name = "date"},
        [ZT_TYPE_DATETIME] = {"datetime", .has_scale = true},
        [ZT_TYPE_TIMESTAMP] = {"timestamp", .has_scale = true},
        [ZT_TYPE_TIME] = {"time", .has_scale = true},
        [ZT_TYPE_CHAR] = {"char", .has_length = true},
        [ZT_TYPE_VARCHAR] = {"varchar", .has_length = true},
        [ZT_TYPE_BINARY] = {"binary", .has_length = true},
        [ZT_TYPE_VARBINARY] = {"varbinary", .has_length = true},
        [ZT_TYPE_JSON] = {.name = "json"},
        [ZT_TYPE_VECTOR] = {"vector", .has_length = true},
    };
    if (zt_type_is_number(column)) {
        add_number(out, column);
    } else if (zt_type_has_labels(column)) {
        add_labels(out, column);
    } else if (zt_type_is_large(column)) {
        zt_buf_add_text(out, sizes[column->length]);
        zt_buf_add_text(out, column->type == ZT_TYPE_TEXT ? "text" : "blob");
    } else if (types[column->type].has_length || types[column->type].has_scale) {
        zt_buf_printf(out, "%s(%u)", types[column->type].name,
                      types[column->type].has_length ? column->length : column->scale);
    } else if (types[column->type].name) {
        zt_buf_add_text(out, types[column->type].name);
    } else {
        bool is_new_spelling = strcmp(column->sql_type, "geomcollection") == 0;
        zt_buf_add_text(out, is_new_spelling ? "geometrycollection" : column->sql_type);
    }
}

void zt_type_add_sql(struct zt_buf *out, const struct zt_column *column)
{
    add_bare_type(out, column);
    if (zt_column_is_text(column) || zt_type_has_labels(column)) {
        zt_sql_format(out, " CHARACTER SET %N COLLATE %N", column->charset, column->collation);
    }
    if (column->type == ZT_TYPE_GEOMETRY && column->has_srid) {
        zt_buf_printf(out, " /*!80003 SRID %u */", column->srid);
    }
}
