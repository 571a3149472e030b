/* A table's foreign keys, and the tables whose changes can reach it through them. */
#ifndef ZT_SOURCE_FOREIGN_KEYS_H
#define ZT_SOURCE_FOREIGN_KEYS_H

#include "model/definition.h"
#include "source/source.h"

/* Adds them to a definition, in `arena`. They list only the columns that it has already. */
ZT_MUST_CHECK bool zt_foreign_keys_read(struct zt_sql *sql, struct zt_arena *arena,
                                        const char *database, const char *table,
                                        struct zt_definition *definition, struct zt_error *err);

struct zt_ancestor {
    const char *database, *table;
    bool on_delete, on_update; /* which of its changes cascade that far */
    bool is_hidden;            /* we may not see its own foreign keys */
};

struct zt_ancestors {
    struct zt_ancestor *items;
    size_t count;
    bool is_hidden; /* we may not see the table's own foreign keys, so there are none here */
};

/* None if the source has no such table. The result lives in `arena`. */
ZT_MUST_CHECK bool zt_ancestors_read(struct zt_source *source, struct zt_arena *arena,
                                     const char *database, const char *table,
                                     struct zt_ancestors *ancestors, struct zt_error *err);

#endif
