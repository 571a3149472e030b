/* The chains of a table that stands for shards, as a cursor gives those of any other.
 *
 * A key is live while any shard has it, and shows the latest write among those that do. Operations
 * of different shards are ordered by their times, since a shard that was behind has later sequences
 * for the same transactions. Memory does not grow with the rows, and hardly with the shards. */
#ifndef ZT_ROWS_MERGER_H
#define ZT_ROWS_MERGER_H

#include "store/view.h"
#include "zipper/shape.h"

struct zt_merging {
    const struct zt_key_list *keys; /* NULL: all. A key that no shard has is passed over */
    /* Later operations are left out. Those of a new shard are later than all but UINT64_MAX. */
    uint64_t last_sequence;
    /* In each chain, the operations up to here must come first; see zt_merger_is_reordered(). */
    uint64_t passed_sequence;
    int64_t until;          /* operations from this instant on are left out too */
    bool refuses_conflicts; /* under `merge: true`, it fails on one with ZT_NEEDS_FIX */
};

struct zt_merger;

/* Borrows everything. The caller closes it before the view. */
struct zt_merger *zt_merger_open(struct zt_view *view, const struct zt_shape *shape,
                                 struct zt_merging merging);
void zt_merger_close(struct zt_merger *merger); /* accepts NULL */

/* As zt_cursor_next_key() and zt_cursor_next(). Times are instants, and never run backwards. */
ZT_MUST_CHECK enum zt_step zt_merger_next_key(struct zt_merger *merger, struct zt_bytes *key,
                                              struct zt_error *err);
ZT_MUST_CHECK enum zt_step zt_merger_next(struct zt_merger *merger, struct zt_operation *operation,
                                          struct zt_error *err);

/* Whether it has failed because an operation after `passed_sequence` is dated before another
 * shard's that is not. Rows that were settled may then have changed. */
bool zt_merger_is_reordered(const struct zt_merger *merger);

/* So far in the chain: when a shard other than the one that is shown last had the key. INT64_MAX if
 * one has it still, and INT64_MIN if none ever had. */
int64_t zt_merger_shared_until(const struct zt_merger *merger);

#endif
