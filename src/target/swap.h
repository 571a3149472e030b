/* Puts a rebuild's tables in the place of the published ones, all at once. */
#ifndef ZT_TARGET_SWAP_H
#define ZT_TARGET_SWAP_H

#include "target/job.h"

struct zt_successor {
    struct zt_place place;
    const char *work_name;
};

/* Also writes `job->next`, and drops the old tables. */
ZT_MUST_CHECK bool zt_swap_in(struct zt_job *job, const struct zt_successor *successors,
                              size_t count, struct zt_error *err);

/* Drops what a rebuild that was cut short has left. */
ZT_MUST_CHECK bool zt_swap_clean_up(struct zt_job *job, struct zt_error *err);

#endif
