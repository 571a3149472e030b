#include "parquet/column.h"

#define OPTIONAL 1

/* A type is named twice: by its ConvertedType for old readers, and by its LogicalType. */
enum {
    CONVERTED_UTF8 = 0,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_TIMESTAMP_MICROS = 10,
};

enum {
    LOGICAL_STRING = 1,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIMESTAMP = 8,
};

static const struct type {
    enum zt_physical_type physical;
    int32_t converted;
    unsigned logical; /* 0: the physical type says all */
} types[] = {
    [ZT_PARQUET_INT32] = {.physical = ZT_PHYSICAL_INT32},
    [ZT_PARQUET_INT64] = {.physical = ZT_PHYSICAL_INT64},
    [ZT_PARQUET_DECIMAL] = {ZT_PHYSICAL_FIXED, CONVERTED_DECIMAL, LOGICAL_DECIMAL},
    [ZT_PARQUET_FLOAT] = {.physical = ZT_PHYSICAL_FLOAT},
    [ZT_PARQUET_DOUBLE] = {.physical = ZT_PHYSICAL_DOUBLE},
    [ZT_PARQUET_DATE] = {ZT_PHYSICAL_INT32, CONVERTED_DATE, LOGICAL_DATE},
    [ZT_PARQUET_INSTANT] = {ZT_PHYSICAL_INT64, CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP},
    [ZT_PARQUET_LOCAL_TIME] = {ZT_PHYSICAL_INT64, CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP},
    [ZT_PARQUET_STRING] = {ZT_PHYSICAL_BYTES, CONVERTED_UTF8, LOGICAL_STRING},
    [ZT_PARQUET_BYTES] = {.physical = ZT_PHYSICAL_BYTES},
};

size_t zt_parquet_decimal_size(const struct zt_parquet_column *column)
{
    /* A digit takes under 3.322 bits, and the sign one. */
    size_t least = (column->precision * 3322 / 1000 + 2 + 7) / 8;
    return least <= sizeof(int32_t) ? sizeof(int32_t) : ZT_MAX(least, sizeof(int64_t));
}

enum zt_physical_type zt_physical_type_of(const struct zt_parquet_column *column)
{
    size_t size = column->type == ZT_PARQUET_DECIMAL ? zt_parquet_decimal_size(column) : 0;
    return size == sizeof(int32_t)   ? ZT_PHYSICAL_INT32
           : size == sizeof(int64_t) ? ZT_PHYSICAL_INT64
                                     : types[column->type].physical;
}

static void add_logical_type(struct zt_thrift *thrift, const struct zt_parquet_column *column)
{
    unsigned logical = types[column->type].logical;
    zt_thrift_begin(thrift, logical);
    if (logical == LOGICAL_DECIMAL) {
        zt_thrift_i32(thrift, 1, (int32_t)column->scale);
        zt_thrift_i32(thrift, 2, (int32_t)column->precision);
    } else if (logical == LOGICAL_TIMESTAMP) {
        zt_thrift_bool(thrift, 1, column->type == ZT_PARQUET_INSTANT);
        zt_thrift_begin(thrift, 2);
        zt_thrift_empty(thrift, 2); /* microseconds */
        zt_thrift_end(thrift);
    }
    zt_thrift_end(thrift);
}

void zt_parquet_column_describe(struct zt_thrift *thrift, const struct zt_parquet_column *column)
{
    const struct type *type = &types[column->type];
    enum zt_physical_type physical = zt_physical_type_of(column);
    zt_thrift_begin(thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_i32(thrift, 1, physical);
    if (physical == ZT_PHYSICAL_FIXED) {
        zt_thrift_i32(thrift, 2, (int32_t)zt_parquet_decimal_size(column));
    }
    zt_thrift_i32(thrift, 3, OPTIONAL);
    zt_thrift_binary(thrift, 4, zt_bytes_text(column->name));
    if (type->logical) {
        zt_thrift_i32(thrift, 6, type->converted);
        if (type->logical == LOGICAL_DECIMAL) {
            zt_thrift_i32(thrift, 7, (int32_t)column->scale);
            zt_thrift_i32(thrift, 8, (int32_t)column->precision);
        }
        zt_thrift_begin(thrift, 10);
        add_logical_type(thrift, column);
        zt_thrift_end(thrift);
    }
    zt_thrift_end(thrift);
}
