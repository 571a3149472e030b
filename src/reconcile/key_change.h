/* Settling a table's key change, where it stands. Its history goes on under the new key if it fits
 * that. If not, it waits for a person, who can have it end and another begin. */
#ifndef ZT_RECONCILE_KEY_CHANGE_H
#define ZT_RECONCILE_KEY_CHANGE_H

#include "source/source.h"
#include "store/writer.h"

struct zt_key_job {
    /* The caller sets these, which are borrowed: */
    struct zt_source *source; /* only the catalog is read, and only for a table that is held */
    struct zt_store *store;
    struct zt_writer *writer;
    struct zt_table *table;
    bool is_retry; /* it is held for the problem of a try under these very settings */

    struct zt_error problem;  /* unless its kind is 0, the change still waits */
    struct zt_table *retired; /* the writer's new table, if the old history has ended */
};

/* The writer must be committed, and is again afterwards. After a failure, close it. */
ZT_MUST_CHECK bool zt_key_change_settle(struct zt_key_job *job, struct zt_error *err);

#endif
