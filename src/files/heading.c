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

/* Of an INT, BIT or YEAR column's greatest value. */
static uint32_t magnitude_bits(const struct zt_column *column)
{
    if (column->type == ZT_TYPE_INT) {
        return 8 * column->length - !column->is_unsigned;
    }
    return column->type == ZT_TYPE_BIT ? column->length : 12;
}

static enum zt_parquet_type warehouse_type(const struct zt_column *column)
{
    switch (zt_family_of(column)) {
    case ZT_FAMILY_EXACT:
        if (column->type == ZT_TYPE_DECIMAL) {
            return column->length <= ZT_PARQUET_MOST_DIGITS ? ZT_PARQUET_DECIMAL
                                                            : ZT_PARQUET_STRING;
        }
        return magnitude_bits(column) < 32   ? ZT_PARQUET_INT32
               : magnitude_bits(column) < 64 ? ZT_PARQUET_INT64
                                             : ZT_PARQUET_DECIMAL;
    case ZT_FAMILY_REAL:
        return column->length == sizeof(float) ? ZT_PARQUET_FLOAT : ZT_PARQUET_DOUBLE;
    case ZT_FAMILY_DATETIME:
        return column->type == ZT_TYPE_DATE ? ZT_PARQUET_DATE : ZT_PARQUET_LOCAL_TIME;
    case ZT_FAMILY_TIMESTAMP:
        return ZT_PARQUET_INSTANT;
    case ZT_FAMILY_BINARY:
        return ZT_PARQUET_BYTES;
    default:
        return ZT_PARQUET_STRING;
    }
}

struct zt_parquet_column zt_warehouse_column(const struct zt_column *column)
{
    const uint32_t digits_of_64_bits = 20;
    struct zt_parquet_column result = {.name = column->name, .type = warehouse_type(column)};
    if (result.type == ZT_PARQUET_DECIMAL) {
        bool is_decimal = column->type == ZT_TYPE_DECIMAL;
        result.precision = is_decimal ? column->length : digits_of_64_bits;
        result.scale = is_decimal ? column->scale : 0;
    }
    return result;
}
