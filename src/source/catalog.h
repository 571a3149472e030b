/* A table as the source describes it now. */
#ifndef ZT_SOURCE_CATALOG_H
#define ZT_SOURCE_CATALOG_H

#include "model/definition.h"
#include "sql/connection.h"

/* Waits for DDL that is under way on the table. Fails with ZT_NEEDS_FIX for a view, a table that
 * the user may read only in part, and one whose rows we cannot read exactly. The result lives in
 * `arena`. */
ZT_MUST_CHECK bool zt_catalog_read(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                                   const char *name, struct zt_definition *table,
                                   struct zt_error *err);

/* Just the columns, of a view too; none if the user sees no such table. */
ZT_MUST_CHECK bool zt_catalog_read_columns(struct zt_sql *sql, struct zt_arena *arena,
                                           const char *database, const char *name,
                                           struct zt_schema *schema, struct zt_error *err);

/* Whether a statement failed because its table or database does not exist. */
bool zt_catalog_means_no_table(const struct zt_error *err);

#endif
