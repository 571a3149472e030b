/* The indexes that users have added to our tables. */
#ifndef ZT_TARGET_INDEXES_H
#define ZT_TARGET_INDEXES_H

#include "target/job.h"

/* Gives the table `successor` the indexes of `old`, on the same columns under their new names.
 * One that it cannot have is left out, with a warning. */
ZT_MUST_CHECK bool zt_indexes_copy(struct zt_job *job, const struct zt_item *old,
                                   const char *successor, struct zt_error *err);

#endif
