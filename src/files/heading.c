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
