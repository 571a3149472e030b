/* A Parquet file's columns. They are flat, and each may hold NULL. */
#ifndef ZT_PARQUET_COLUMN_H
#define ZT_PARQUET_COLUMN_H

#include "parquet/thrift.h"

#define ZT_PARQUET_MOST_DIGITS 38

enum zt_parquet_type {
    ZT_PARQUET_INT32,
    ZT_PARQUET_INT64,
    ZT_PARQUET_DECIMAL,
    ZT_PARQUET_FLOAT,
    ZT_PARQUET_DOUBLE,
    ZT_PARQUET_DATE,       /* days since 1970, in the Gregorian calendar also before 1582 */
    ZT_PARQUET_INSTANT,    /* microseconds since 1970 in UTC */
    ZT_PARQUET_LOCAL_TIME, /* the same, on a clock of no zone */
    ZT_PARQUET_STRING,     /* valid UTF-8 */
    ZT_PARQUET_BYTES,
};

struct zt_parquet_column {
    const char *name;
    enum zt_parquet_type type;
    uint32_t precision, scale; /* of a decimal */
};

/* How values are stored, by the format's numbers. */
enum zt_physical_type {
    ZT_PHYSICAL_INT32 = 1,
    ZT_PHYSICAL_INT64 = 2,
    ZT_PHYSICAL_FLOAT = 4,
    ZT_PHYSICAL_DOUBLE = 5,
    ZT_PHYSICAL_BYTES = 6,
    ZT_PHYSICAL_FIXED = 7, /* a long decimal: big-endian, in two's complement */
};

enum zt_physical_type zt_physical_type_of(const struct zt_parquet_column *column);
/* The bytes in each value of a decimal column. */
size_t zt_parquet_decimal_size(const struct zt_parquet_column *column);

/* Adds its SchemaElement to a list. */
void zt_parquet_column_describe(struct zt_thrift *thrift, const struct zt_parquet_column *column);

#endif
