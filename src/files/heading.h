/* Which types of a file's columns are written alike. */
#ifndef ZT_FILES_HEADING_H
#define ZT_FILES_HEADING_H

#include "model/schema.h"
#include "parquet/column.h"

enum zt_family {
    ZT_FAMILY_TEXT,
    ZT_FAMILY_EXACT, /* integers and DECIMAL */
    ZT_FAMILY_REAL,
    ZT_FAMILY_DATETIME, /* DATE too */
    ZT_FAMILY_TIMESTAMP,
    ZT_FAMILY_TIME,
    ZT_FAMILY_BINARY,
    ZT_FAMILY_JSON,
};

enum zt_family zt_family_of(const struct zt_column *column);

/* Its type in Parquet, and so in Spark and Hive. Borrows the name. */
struct zt_parquet_column zt_warehouse_column(const struct zt_column *column);

#endif
