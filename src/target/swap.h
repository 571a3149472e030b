/* Puts a rebuild's tables in the place of the published ones, all at once. */
#ifndef ZT_TARGET_SWAP_H
#define ZT_TARGET_SWAP_H

#include "target/unchanged.h"

struct zt_swap {
    struct zt_successor {
        struct zt_place place;
        const char *work_name;
    } * successors;
    size_t count;
    struct zt_unchanged kept; /* these have no successor, and stay */
    bool needs_bridge;
    /* If one is needed, a work table with the successors' open and expired rows, for the view to
     * show meanwhile. Without it there is no view during the swap. */
    const char *bridge;
};

/* Fails if a user's foreign key refers to a published table: it would follow the old one away. */
ZT_MUST_CHECK bool zt_swap_begin(struct zt_job *job, struct zt_error *err);

/* Whether there are so many tables that it pays to find those that can stay. */
bool zt_swap_is_dear(struct zt_job *job);

/* Gives the successors their indexes, and sets `needs_bridge`. Readers see no change. */
ZT_MUST_CHECK bool zt_swap_prepare(struct zt_job *job, struct zt_swap *swap, struct zt_error *err);

/* Also writes `job->next`, and drops the old tables. */
ZT_MUST_CHECK bool zt_swap_in(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err);

#endif
