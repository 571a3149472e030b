/* A table's foreign keys, from the catalog. */
#ifndef ZT_SOURCE_FOREIGN_KEYS_H
#define ZT_SOURCE_FOREIGN_KEYS_H

#include "model/table.h"
#include "sql/connection.h"

/* Adds them to a definition, in `arena`. They list only the columns that it has already. */
ZT_MUST_CHECK bool zt_foreign_keys_read(struct zt_sql *sql, struct zt_arena *arena,
                                        const char *database, const char *table,
                                        struct zt_definition *definition, struct zt_error *err);

#endif
