/* The tables whose changes can reach a table through foreign keys. */
#ifndef ZT_SOURCE_ANCESTORS_H
#define ZT_SOURCE_ANCESTORS_H

#include "model/table.h"
#include "source/source.h"

struct zt_ancestor {
    const char *database, *table;
    bool on_delete, on_update; /* which of its changes cascade that far */
    bool is_hidden;            /* we may not see its own foreign keys */
};

struct zt_ancestors {
    struct zt_ancestor *items;
    size_t count;
    bool is_hidden; /* we may not see the table's own foreign keys, so there are none here */
    bool is_traced; /* they are those at the table's position, and its record has their definitions
                     */
};

/* None if the source has no such table. The result lives in `arena`. */
ZT_MUST_CHECK bool zt_ancestors_read(struct zt_source *source, struct zt_arena *arena,
                                     const char *database, const char *table,
                                     struct zt_ancestors *ancestors, struct zt_error *err);

/* Brings the ancestors among a table's relatives in line with its definition, from the catalog
 * where the record lacks one, and under `retries` where it had found none. The table stands at
 * that place and time. Edits the record by replacing its arrays with new ones in `arena`. */
ZT_MUST_CHECK bool zt_ancestors_define(struct zt_source *source, struct zt_arena *arena,
                                       struct zt_table *table, const struct zt_log_place *place,
                                       int64_t time, bool retries, struct zt_error *err);

/* Whether that may have anything to do. */
bool zt_ancestors_are_outdated(const struct zt_source *source, const struct zt_table *table,
                               const struct zt_log_place *place);

/* Those of the record if it has all, and the source may hide cascades. Otherwise the catalog's too.
 * The result lives in `arena`, and borrows the names. */
struct zt_ancestors zt_ancestors_choose(const struct zt_source *source, struct zt_arena *arena,
                                        const struct zt_table *table,
                                        const struct zt_ancestors *of_catalog);

#endif
