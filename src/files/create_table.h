/* The statements that declare a partitioned folder to Spark and to Hive. */
#ifndef ZT_FILES_CREATE_TABLE_H
#define ZT_FILES_CREATE_TABLE_H

#include "files/listing.h"

enum zt_dialect {
    ZT_DIALECT_SPARK,
    ZT_DIALECT_HIVE,
};

struct zt_external_table {
    const char *name;
    const struct zt_listing *listing;
    const char *partition_column;
    const char *folder; /* absolute */
    const char *time_zone;
    enum zt_format format;
};

/* Appends statements that can be run again after each export, and that drop nothing. */
void zt_create_table_add(struct zt_buf *out, const struct zt_external_table *table,
                         enum zt_dialect dialect);

#endif
