/* The rows that an increment must remove and write, worked out before any is sent. */
#ifndef ZT_TARGET_DIFFERENCE_H
#define ZT_TARGET_DIFFERENCE_H

#include "target/job.h"
#include "target/staging.h"

struct zt_difference {
    struct zt_outbox removals, writes; /* emptied, but they still name each place and count rows */
    struct zt_staging staged_removals, staged_writes;
};

/* Between `job->published` and the job's view. If only a rebuild can make up that difference, it
 * fails with *obstacle set instead of `err`. Free it whatever the result, and do not move it. */
ZT_MUST_CHECK bool zt_difference_find(struct zt_difference *difference, struct zt_job *job,
                                      const char **obstacle, struct zt_error *err);
void zt_difference_free(struct zt_difference *difference);

#endif
