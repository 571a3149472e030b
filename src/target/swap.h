/* Puts a rebuild's tables in the place of the published ones, all at once. */
#ifndef ZT_TARGET_SWAP_H
#define ZT_TARGET_SWAP_H

#include "target/job.h"

struct zt_swap {
    struct zt_successor {
        struct zt_place place;
        const char *work_name;
    } * successors;
    size_t count;
    bool needs_bridge;
    /* If one is needed, a work table with all the new open and expired rows, for the view to show
     * meanwhile. Without it there is no view during the swap. */
    const char *bridge;
};

/* Fails if a user's foreign key refers to a published table: it would follow the old one away. */
ZT_MUST_CHECK bool zt_swap_check(struct zt_job *job, struct zt_error *err);

/* Gives the successors their indexes, and sets `needs_bridge`. Readers see no change. */
ZT_MUST_CHECK bool zt_swap_prepare(struct zt_job *job, struct zt_swap *swap, struct zt_error *err);

/* Also writes `job->next`, and drops the old tables. */
ZT_MUST_CHECK bool zt_swap_in(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err);

#endif
