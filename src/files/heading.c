#include "files/heading.h"

enum zt_family zt_family_of(const struct zt_column *column)
{
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
        return ZT_FAMILY_EXACT;
    case ZT_TYPE_FLOAT:
        return ZT_FAMILY_REAL;
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
        return ZT_FAMILY_DATETIME;
    case ZT_TYPE_TIMESTAMP:
        return ZT_FAMILY_TIMESTAMP;
    case ZT_TYPE_TIME:
        return ZT_FAMILY_TIME;
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
    case ZT_TYPE_BLOB:
    case ZT_TYPE_GEOMETRY:
    case ZT_TYPE_VECTOR:
        return ZT_FAMILY_BINARY;
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return zt_column_is_utf8(column) ? ZT_FAMILY_TEXT : ZT_FAMILY_BINARY;
    case ZT_TYPE_JSON:
        return ZT_FAMILY_JSON;
    default:
        return ZT_FAMILY_TEXT;
    }
}

struct zt_column zt_heading_added(const char *name, enum zt_type type)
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
