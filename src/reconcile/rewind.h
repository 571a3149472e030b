/* Tables' rows as they stood at one position, put together while writes go on, from one reading of
 * the log for all of them. A key's state there is the before-image of its first event after it, or
 * else the row that a scan found. */
#ifndef ZT_RECONCILE_REWIND_H
#define ZT_RECONCILE_REWIND_H

#include "reconcile/drift.h"
#include "source/source.h"
#include "store/view.h"

/* Changes after the position that the log gives no way to take back. */
struct zt_disruption {
    bool has_ddl, has_misfit, has_unlogged_rows;
    /* Of the last one. With a drift, DDL that blurs counts too, and nothing after the first DDL
     * that it cannot follow, since another drift can start there. */
    char cause[512];
    int64_t time;
    struct zt_position after;
    struct zt_log_place after_drift; /* the last DDL that a drift has followed */
};

/* It borrows all of these. */
struct zt_rewind_setup {
    struct zt_source *source;
    const struct zt_position *position;
    /* Has the XA transactions that this cohort has parked at the position; or NULL. */
    struct zt_view *view;
    uint32_t cohort;
    bool minds_cascades; /* count them as unlogged rows */
};

struct zt_rewind;

/* The caller frees the result. */
struct zt_rewind *zt_rewind_new(struct zt_rewind_setup setup);
void zt_rewind_free(struct zt_rewind *rewind); /* accepts NULL */

/* Before any of the log is read. The table gets the next index, from 0. With no schema, which is
 * borrowed, it looks for DDL alone. With a drift from that schema, borrowed too, it reads on
 * through the DDL which that can follow. */
ZT_MUST_CHECK bool zt_rewind_add_table(struct zt_rewind *rewind, const struct zt_table *table,
                                       const struct zt_schema *schema, struct zt_drift *drift,
                                       struct zt_error *err);

/* Reads on to the end of the log. */
ZT_MUST_CHECK bool zt_rewind_advance(struct zt_rewind *rewind, struct zt_error *err);
/* The same, until a scan would see all that lies before the position. */
ZT_MUST_CHECK bool zt_rewind_settle(struct zt_rewind *rewind, struct zt_error *err);

const struct zt_disruption *zt_rewind_disruption(const struct zt_rewind *rewind, size_t table);
/* The earliest time of a transaction after the position; INT64_MAX if there is none. */
int64_t zt_rewind_earliest_time(const struct zt_rewind *rewind);
/* The latest time of a change that foreign keys may have cascaded into the table, and that a scan
 * then sees too early; 0 if there is none. */
int64_t zt_rewind_cascade_time(const struct zt_rewind *rewind, size_t table);

/* Whether DDL may have changed its foreign keys, so that the catalog's are not the position's. */
bool zt_rewind_has_moved_keys(const struct zt_rewind *rewind, size_t table);

ZT_MUST_CHECK bool zt_rewind_add_scanned(struct zt_rewind *rewind, size_t table,
                                         struct zt_bytes row, struct zt_error *err);

/* The bytes are borrowed until the next one. */
struct zt_rewound_row {
    struct zt_bytes key;
    struct zt_bytes row; /* empty if the key was absent */
    uint32_t stage;      /* of the drift, in which that was seen */
};

/* Each key that was scanned or has an event, in order; no more may be added. Ask for the tables in
 * their order. */
ZT_MUST_CHECK enum zt_step zt_rewind_next(struct zt_rewind *rewind, size_t table,
                                          struct zt_rewound_row *found, struct zt_error *err);

#endif
