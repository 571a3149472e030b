/* Alters and removes operations that are committed: the one exception to chains that only grow.
 *
 * Unlike a writer's, these edits are seen as they are written, and outlive a crash. So the table's
 * record has `is_being_rewritten` from the beginning until a rewrite finishes, and the caller's
 * work must be such that it can be run again. */
#ifndef ZT_STORE_REWRITE_H
#define ZT_STORE_REWRITE_H

#include "store/view.h"
#include "store/writer.h"

struct zt_rewrite;

/* Commits, with the table's record as the caller has edited it. The writer may do nothing else
 * until the rewrite is closed. */
struct zt_rewrite *zt_rewrite_begin(struct zt_store *store, struct zt_writer *writer,
                                    struct zt_table *table, struct zt_error *err);
void zt_rewrite_close(struct zt_rewrite **rewrite); /* accepts NULL, and suits ZT_SCOPED */

/* The store as it stood at the beginning, with this table alone. Borrowed. */
struct zt_view *zt_rewrite_view(const struct zt_rewrite *rewrite);

/* Replaces the key's operation of the same sequence, or stores one that store/fills.h makes up. */
void zt_rewrite_put(struct zt_rewrite *rewrite, struct zt_bytes key,
                    const struct zt_operation *operation);
/* The same, and the change index lists it as of the table's last sequence, which the writer must
 * have taken since it was opened. */
ZT_MUST_CHECK bool zt_rewrite_insert(struct zt_rewrite *rewrite, struct zt_bytes key,
                                     const struct zt_operation *operation, struct zt_error *err);
/* Does nothing if none is stored. */
void zt_rewrite_delete(struct zt_rewrite *rewrite, struct zt_bytes key, uint64_t sequence);
/* Says that the edits so far may be written without those that follow. Call it often. */
ZT_MUST_CHECK bool zt_rewrite_advance(struct zt_rewrite *rewrite, struct zt_error *err);

/* A key as one record of the change index lists it. */
struct zt_listed_change {
    struct zt_bytes key;
    int64_t day;            /* in UTC, of its operations there */
    uint64_t last_sequence; /* none of those is later */
};

typedef bool zt_change_test(void *context, const struct zt_listed_change *change);

/* Takes out of the change index, as it was at the beginning, all that does not pass the test. */
ZT_MUST_CHECK bool zt_rewrite_filter_changes(struct zt_rewrite *rewrite, zt_change_test *keeps,
                                             void *context, struct zt_error *err);

/* Commits and syncs, with the table's record as it is then, and marks the table for
 * store/purge.h. */
ZT_MUST_CHECK bool zt_rewrite_finish(struct zt_rewrite *rewrite, struct zt_error *err);

#endif
