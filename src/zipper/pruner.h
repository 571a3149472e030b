/* Where `retain` cuts a chain, so that each mapping's rows from the horizon on stay as they are. */
#ifndef ZT_ZIPPER_PRUNER_H
#define ZT_ZIPPER_PRUNER_H

#include "zipper/zipper.h"

struct zt_cut {
    uint64_t count;         /* of operations that go, besides the one that is replaced; may be 0 */
    uint64_t last_sequence; /* they are all that the chain has up to here */
    /* If the key is live at the horizon: one of those, as it is to be stored from now on. */
    const struct zt_operation *replacement;
    uint64_t next_sequence; /* of the first that stays after them, or UINT64_MAX */
};

struct zt_pruner;

/* Borrows the shapes, which are of one table and have no `until`. The caller frees the result. */
struct zt_pruner *zt_pruner_new(const struct zt_shape *shapes, size_t count, int64_t horizon);
void zt_pruner_free(struct zt_pruner *pruner); /* accepts NULL */

/* Starts on another key, which may have another horizon. */
void zt_pruner_reset(struct zt_pruner *pruner, int64_t horizon);
/* Feed a chain oldest first, until it ends or this returns false. */
bool zt_pruner_feed(struct zt_pruner *pruner, const struct zt_operation *operation);
/* Once for each chain. The replacement is borrowed until the reset. */
struct zt_cut zt_pruner_cut(struct zt_pruner *pruner);

#endif
