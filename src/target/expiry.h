/* Takes the rows that `retain` has removed out of a mapping's tables, with no rebuild. */
#ifndef ZT_TARGET_EXPIRY_H
#define ZT_TARGET_EXPIRY_H

#include "target/job.h"

/* Whether all that the place's table holds is from before that day. */
bool zt_expiry_takes_table(const struct zt_mapping *mapping, struct zt_place place, int64_t day);
/* An SQL condition that a zipper row is, in `arena`. The day may be ZT_NO_DAY. */
const char *zt_expiry_condition(struct zt_arena *arena, const struct zt_mapping *mapping,
                                int64_t day);

/* For a job that is listed and planned, and has no obstacle; it may meet one. The increment that
 * follows commits the new day, and until then this may be run again. */
ZT_MUST_CHECK bool zt_expiry_apply(struct zt_job *job, const char **obstacle, struct zt_error *err);

#endif
