/* What `init` learns of the tables and patterns that it is given. */
#ifndef ZT_CLI_INIT_TABLES_H
#define ZT_CLI_INIT_TABLES_H

#include "config/draft.h"
#include "sql/connection.h"

/* Adds a table or a pattern to the draft, by its text alone. The database may be NULL. */
ZT_MUST_CHECK bool zt_init_add_table(struct zt_arena *arena, struct zt_draft *draft,
                                     const char *text, const char *default_database,
                                     struct zt_error *err);

/* Fills them all in from the catalog, in `arena`. A named table that cannot be followed is a
 * failure, and a pattern's is left out. */
ZT_MUST_CHECK bool zt_init_read_tables(struct zt_sql *sql, struct zt_arena *arena,
                                       struct zt_draft *draft, struct zt_error *err);

#endif
