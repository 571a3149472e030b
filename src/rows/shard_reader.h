/* One shard's operations, with keys and rows as the merged table has them. It reads a block at a
 * time and keeps no cursor in between, since a thousand open cursors would take too much memory. */
#ifndef ZT_ROWS_SHARD_READER_H
#define ZT_ROWS_SHARD_READER_H

#include "base/wire.h"
#include "store/shards.h"
#include "store/view.h"

/* It borrows everything. */
struct zt_shard_reader {
    /* The caller sets these, and zeroes the rest. */
    struct zt_view *view;
    const struct zt_mapping *mapping;
    const struct zt_shard *shard;
    const struct zt_key_list *keys; /* of the merged table; NULL for all */
    uint64_t last_sequence;
    size_t block_size;

    /* Where it stands. Both are borrowed until the next step. */
    struct zt_bytes key;
    /* Its schema is the shard's own. What it carried has come before it: only that size is left. */
    struct zt_operation operation;

    struct zt_buf block;
    struct zt_reader unread;
    size_t next_key;
    struct zt_buf last_key; /* the shard's own, with the sequence from which its chain goes on */
    uint64_t next_sequence; /* 0 before the first block */
    bool has_ended;
};

ZT_MUST_CHECK enum zt_step zt_shard_reader_next(struct zt_shard_reader *reader,
                                                struct zt_error *err);
void zt_shard_reader_free(struct zt_shard_reader *reader);

#endif
