/* Which databases and tables the source has, as far as our user may see. Results live in `arena`.
 */
#ifndef ZT_SOURCE_LISTING_H
#define ZT_SOURCE_LISTING_H

#include "model/discovery.h"
#include "sql/connection.h"

enum zt_table_kind {
    ZT_KIND_TABLE,
    ZT_KIND_VERSIONED, /* MariaDB's WITH SYSTEM VERSIONING */
    ZT_KIND_VIEW,      /* or whatever else has no rows of its own */
    ZT_KIND_PUBLISHED, /* by some ziptail */
};

struct zt_listed_table {
    struct zt_table_name name;
    enum zt_table_kind kind;
};

struct zt_listed_tables {
    struct zt_listed_table *items;
    size_t count;
};

ZT_MUST_CHECK bool zt_list_databases(struct zt_sql *sql, struct zt_arena *arena,
                                     struct zt_database **databases, size_t *count,
                                     struct zt_error *err);
/* Appends that table, or all of the database in order if the name has no table. */
ZT_MUST_CHECK bool zt_list_tables(struct zt_sql *sql, struct zt_arena *arena,
                                  struct zt_table_name name, struct zt_listed_tables *listing,
                                  struct zt_error *err);
/* Appends the database's tables that have the column, with no kind. */
ZT_MUST_CHECK bool zt_list_tables_with(struct zt_sql *sql, struct zt_arena *arena,
                                       const char *database, const char *column,
                                       struct zt_listed_tables *listing, struct zt_error *err);

#endif
