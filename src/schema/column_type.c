#include "schema/column_type.h"

#include <stdlib.h>

#include "schema/statement/literal.h"

/* What the numbers in parentheses mean. */
enum arguments {
    IGNORED,
    LENGTH_AND_SCALE,
    SCALE,
    LABELS,
};

static const struct known_type {
    const char *name;
    enum zt_type type;
    uint32_t length;
    enum arguments arguments;
} known_types[] = {
    {"tinyint", ZT_TYPE_INT, 1, IGNORED},
    {"smallint", ZT_TYPE_INT, 2, IGNORED},
    {"mediumint", ZT_TYPE_INT, 3, IGNORED},
    {"int", ZT_TYPE_INT, 4, IGNORED},
    {"bigint", ZT_TYPE_INT, 8, IGNORED},
    {"decimal", ZT_TYPE_DECIMAL, 0, LENGTH_AND_SCALE},
    {"float", ZT_TYPE_FLOAT, 4, IGNORED},
    {"double", ZT_TYPE_FLOAT, 8, IGNORED},
    {"bit", ZT_TYPE_BIT, 0, LENGTH_AND_SCALE},
    {"year", ZT_TYPE_YEAR, 0, IGNORED},
    {"date", ZT_TYPE_DATE, 0, IGNORED},
    {"datetime", ZT_TYPE_DATETIME, 0, SCALE},
    {"timestamp", ZT_TYPE_TIMESTAMP, 0, SCALE},
    {"time", ZT_TYPE_TIME, 0, SCALE},
    {"char", ZT_TYPE_CHAR, 0, LENGTH_AND_SCALE},
    {"varchar", ZT_TYPE_VARCHAR, 0, LENGTH_AND_SCALE},
    {"tinytext", ZT_TYPE_TEXT, 1, IGNORED},
    {"text", ZT_TYPE_TEXT, 2, IGNORED},
    {"mediumtext", ZT_TYPE_TEXT, 3, IGNORED},
    {"longtext", ZT_TYPE_TEXT, 4, IGNORED},
    {"binary", ZT_TYPE_BINARY, 0, LENGTH_AND_SCALE},
    {"varbinary", ZT_TYPE_VARBINARY, 0, LENGTH_AND_SCALE},
    {"tinyblob", ZT_TYPE_BLOB, 1, IGNORED},
    {"blob", ZT_TYPE_BLOB, 2, IGNORED},
    {"mediumblob", ZT_TYPE_BLOB, 3, IGNORED},
    {"longblob", ZT_TYPE_BLOB, 4, IGNORED},
    {"enum", ZT_TYPE_ENUM, 0, LABELS},
    {"set", ZT_TYPE_SET, 0, LABELS},
    {"json", ZT_TYPE_JSON, 0, IGNORED},
    {"geometry", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"point", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"linestring", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"polygon", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"multipoint", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"multilinestring", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"multipolygon", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"geometrycollection", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"geomcollection", ZT_TYPE_GEOMETRY, 0, IGNORED},
    {"vector", ZT_TYPE_VECTOR, 0, LENGTH_AND_SCALE},
    {"uuid", ZT_TYPE_UUID, 16, IGNORED},
    {"inet4", ZT_TYPE_INET, 4, IGNORED},
    {"inet6", ZT_TYPE_INET, 16, IGNORED},
};

/* ('a','b'), where a binary label may be x'FF'. */
static bool read_labels(struct zt_arena *arena, struct zt_bytes list, struct zt_column *column)
{
    struct zt_statement_input input = {.text = list, .charset = "binary"};
    struct zt_parser parser = {.arena = arena, .tokens = zt_tokens_start(&input)};
    struct zt_literal label;
    while (zt_parser_take(&parser, "(|,") && zt_literal_read_string(&parser, &label)) {
        *ZT_APPEND(arena, column->labels, column->label_count) = label.bytes;
    }
    return zt_parser_at(&parser, ")");
}

static const struct known_type *find_type(struct zt_bytes name, struct zt_column *column)
{
    for (size_t i = 0; i < ZT_COUNT(known_types); i++) {
        if (zt_bytes_equal(zt_bytes_text(known_types[i].name), name)) {
            column->type = known_types[i].type;
            column->length = known_types[i].length;
            column->sql_type = known_types[i].name;
            return &known_types[i];
        }
    }
    return NULL;
}

bool zt_column_type_find(const char *name, struct zt_column *column)
{
    return find_type(zt_bytes_text(name), column) != NULL;
}

bool zt_column_type_parse(struct zt_arena *arena, struct zt_bytes text, struct zt_column *column)
{
    char *type = zt_arena_copy(arena, text.data, text.size);
    size_t name_size = strcspn(type, "( ");
    const struct known_type *known = find_type(zt_bytes_of(type, name_size), column);
    if (!known) {
        return false;
    }
    if (known->arguments == LABELS) {
        struct zt_bytes list = zt_bytes_of(text.data + name_size, text.size - name_size);
        return read_labels(arena, list, column);
    }
    /* MariaDB notes compression and old formats in a comment. */
    char *comment = strstr(type, " /*");
    if (comment) {
        *comment = '\0';
    }
    column->sql_type = type;
    column->is_unsigned = strstr(type, " unsigned") != NULL;
    if (type[name_size] == '(' && known->arguments != IGNORED) {
        char *end = NULL;
        uint32_t first = (uint32_t)strtoul(type + name_size + 1, &end, 10);
        uint32_t second = *end == ',' ? (uint32_t)strtoul(end + 1, NULL, 10) : 0;
        column->length = known->arguments == SCALE ? 0 : first;
        column->scale = known->arguments == SCALE ? first : second;
    }
    return true;
}

bool zt_column_is_large(const struct zt_column *column)
{
    return column->type == ZT_TYPE_TEXT || column->type == ZT_TYPE_BLOB;
}

uint64_t zt_column_capacity(const struct zt_column *column)
{
    return zt_column_is_large(column) ? (UINT64_C(1) << 8 * column->length) - 1 : column->octets;
}

bool zt_column_holds_integer(const struct zt_column *column, struct zt_value value)
{
    bool is_signed = column->type == ZT_TYPE_INT && !column->is_unsigned;
    uint64_t bits = (uint64_t)column->length * (column->type == ZT_TYPE_INT ? 8 : 1) - is_signed;
    uint64_t size = value.kind == ZT_VALUE_NEGATIVE ? ~value.number : value.number;
    return (value.kind == ZT_VALUE_UNSIGNED || (value.kind == ZT_VALUE_NEGATIVE && is_signed)) &&
           (bits >= 64 || size >> bits == 0);
}
