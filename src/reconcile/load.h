/* A table's first load. */
#ifndef ZT_RECONCILE_LOAD_H
#define ZT_RECONCILE_LOAD_H

#include "reconcile/job.h"

/* Scans a sound survey into the store, for the table as it stood at `position` and `time`. Goes on
 * from an earlier attempt at the same position, and commits as it goes. */
ZT_MUST_CHECK bool zt_load_scan(struct zt_scan_job *job, const struct zt_position *position,
                                int64_t time, struct zt_error *err);
/* Once the rewind has passed the scan's end, and the survey is still sound. Does not commit. */
ZT_MUST_CHECK bool zt_load_finish(struct zt_scan_job *job, int64_t time, struct zt_error *err);
/* Otherwise, if it is spoilt: takes back what was stored. Does not commit. */
ZT_MUST_CHECK bool zt_load_abandon(struct zt_scan_job *job, struct zt_error *err);

#endif
