/* How to read a table so that the server visits each row once. */
#ifndef ZT_SOURCE_SCAN_PLAN_H
#define ZT_SOURCE_SCAN_PLAN_H

#include "model/schema.h"
#include "sql/connection.h"

/* Best first. Bookmarks in the store hold these numbers. */
enum zt_scan_method {
    ZT_SCAN_BY_KEY,         /* ranges of the key's index */
    ZT_SCAN_BY_PRIMARY_KEY, /* ranges of the primary key, where that is another index */
    /* The optimizer cannot seek or order by a prefix or a SET. HANDLER can, but gives only what
     * SELECT * does. */
    ZT_SCAN_BY_HANDLER,
    ZT_SCAN_IN_ONE_PASS, /* one statement, in no order */
};

struct zt_scan_plan {
    enum zt_scan_method method;
    struct zt_bytes table;  /* quoted */
    struct zt_schema order; /* the table's schema, with the index to go by for its key */
    const char **names;     /* of the stored columns */
    size_t name_count;
    bool blocks_writers; /* in one pass, on an engine that locks whole tables */
};

/* The plan borrows from the schema, and the rest lives in `arena`. */
ZT_MUST_CHECK bool zt_scan_plan(struct zt_sql *sql, struct zt_arena *arena, const char *database,
                                const char *table, const struct zt_schema *schema,
                                struct zt_scan_plan *plan, struct zt_error *err);

/* Visits up to `limit` rows after `key`, or from the first if that is empty; not for one pass.
 * No lock outlasts the call. */
ZT_MUST_CHECK bool zt_scan_read_chunk(struct zt_sql *sql, const struct zt_scan_plan *plan,
                                      struct zt_bytes key, uint64_t limit, zt_row_visitor *visit,
                                      void *context, struct zt_error *err);

#endif
