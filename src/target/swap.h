/* Puts new tables in the place of the published ones, all at once. */
#ifndef ZT_TARGET_SWAP_H
#define ZT_TARGET_SWAP_H

#include "target/unchanged.h"

/* For its form, whose key has room for open and expired rows alike. */
#define ZT_BRIDGE_PLACE ((struct zt_place){ZT_PLACE_EXPIRED, 0})

struct zt_swap {
    struct zt_successor {
        struct zt_place place;
        const char *work_name;
    } * successors;
    size_t count;
    struct zt_unchanged kept; /* these have no successor, and stay */
    bool suits_view;          /* the successors have all of its columns, whatever else differs */
    bool needs_bridge;
    /* If one is needed, a work table with the successors' open and expired rows, for the view to
     * show meanwhile. Without it there is no view during the swap. */
    const char *bridge;
};

/* Fails if a user's foreign key refers to a published table: it would follow the old one away. */
ZT_MUST_CHECK bool zt_swap_begin(struct zt_job *job, struct zt_error *err);

/* Whether there are so many tables that it pays to find those that can stay. */
bool zt_swap_is_dear(struct zt_job *job);

/* Gives the swap's empty bridge its rows. */
typedef bool zt_bridge_filler(void *context, struct zt_swap *swap, struct zt_error *err);

/* Gives the successors their indexes, and makes a bridge if need be. Readers see no change. */
ZT_MUST_CHECK bool zt_swap_prepare(struct zt_job *job, struct zt_swap *swap, zt_bridge_filler *fill,
                                   void *context, struct zt_error *err);

/* Also writes `job->next`, and drops the old tables. */
ZT_MUST_CHECK bool zt_swap_in(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err);

#endif
