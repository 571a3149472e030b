/* Takes the operations that a writer has gathered to the database. Full lots are sorted and
 * compressed on threads of their own, side by side, and reach the database in their order. */
#ifndef ZT_STORE_WRITE_BEHIND_H
#define ZT_STORE_WRITE_BEHIND_H

#include "store/spill.h"

/* What has gathered in memory. {0} is an empty one. */
struct zt_lot {
    struct zt_sorter loaded, changes;
    /* The rest of the changes are the current transaction's. They get records of changes to
     * themselves, so that they can be taken back. */
    size_t ended_count;
    uint64_t ended_sequence, current_sequence; /* set when the lot is passed on */
};

static inline size_t zt_lot_memory(const struct zt_lot *lot)
{
    return zt_sorter_memory(&lot->loaded) + zt_sorter_memory(&lot->changes);
}

/* Leaves it empty and usable. */
void zt_lot_free(struct zt_lot *lot);

/* One thread at a time; a store may have several at work. Once a lot has failed, no later one is
 * written. */
struct zt_write_behind {
    size_t width;                 /* the most lots, the one being filled included */
    struct zt_lot_writer *oldest; /* of a list */
    size_t count;
    struct zt_queue *turn; /* for the next lot */
};

/* An idle one, whose width follows the cores. The caller frees it. */
struct zt_write_behind zt_write_behind_new(void);

/* Starts to write the lot, and leaves an empty one in its place, which it may have to wait for. Of
 * the spiller it uses the store and the serial. */
ZT_MUST_CHECK bool zt_write_behind_start(struct zt_write_behind *behind, struct zt_spiller *spiller,
                                         struct zt_lot *lot, struct zt_error *err);
/* Returns once all that it took is in the database, and leaves it idle. */
ZT_MUST_CHECK bool zt_write_behind_wait(struct zt_write_behind *behind, struct zt_error *err);
/* The same, with a last lot that the calling thread spills and empties. The spiller's batch is then
 * the caller's to write. */
ZT_MUST_CHECK bool zt_write_behind_finish(struct zt_write_behind *behind,
                                          struct zt_spiller *spiller, struct zt_lot *lot,
                                          struct zt_error *err);
/* Waits too, for a caller that does not care how it ends. */
void zt_write_behind_free(struct zt_write_behind *behind);

#endif
