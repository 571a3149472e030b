/* Writes sorted operations into the database, with their change index. Until the committed
 * sequence passes them they are unseen, and the index is the list of what to take back. */
#ifndef ZT_STORE_SPILL_H
#define ZT_STORE_SPILL_H

#include "base/queue.h"
#include "store/handle.h"
#include "store/sorter.h"

struct zt_spiller {
    struct zt_store *store;
    struct zt_batch *batch; /* takes all that is not ingested; its owner writes it */
    uint64_t serial;        /* of the last record of changes */
    struct zt_queue *turn;  /* if set, nothing is ingested before this is closed */
};

/* Fails if the turn was closed with a failure. */
ZT_MUST_CHECK bool zt_spiller_await_turn(const struct zt_spiller *spiller, struct zt_error *err);

/* The run's records are chain keys and operations; an empty value deletes. `last_sequence` is
 * the highest among them, and 0 for a first load, which is not indexed. */
ZT_MUST_CHECK bool zt_spill(struct zt_spiller *spiller, struct zt_run run, uint64_t last_sequence,
                            struct zt_error *err);
/* The same for all of a sorter, which it empties. It writes the batch too. */
ZT_MUST_CHECK bool zt_spill_sorter(struct zt_spiller *spiller, struct zt_sorter *sorter,
                                   uint64_t last_sequence, struct zt_error *err);

#endif
