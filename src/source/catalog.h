/* A table as the source describes it now. */
#ifndef ZT_SOURCE_CATALOG_H
#define ZT_SOURCE_CATALOG_H

#include "model/schema.h"
#include "sql/connection.h"

struct zt_unique_index {
    const char *name;
    struct zt_key_part *parts;
    size_t part_count;
};

struct zt_catalog_table {
    bool exists; /* false, too, if the user has no privilege on it */
    /* Columns alone: they have no ids yet, and no key is chosen. */
    struct zt_schema schema;
    /* Those that can be a key: on NOT NULL columns only. The primary key is "PRIMARY". */
    struct zt_unique_index *indexes;
    size_t index_count;
};

/* Waits for DDL that is under way on the table. Fails with ZT_NEEDS_FIX for a view, a table that
 * the user may read only in part, and one whose rows we cannot read exactly. The result lives in
 * `arena`. */
ZT_MUST_CHECK bool zt_catalog_read(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                                   const char *name, struct zt_catalog_table *table,
                                   struct zt_error *err);

#endif
