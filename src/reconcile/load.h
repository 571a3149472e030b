/* A table's first load. */
#ifndef ZT_RECONCILE_LOAD_H
#define ZT_RECONCILE_LOAD_H

#include "reconcile/job.h"

/* Goes on from an earlier attempt at the same position, and commits as it goes. */
ZT_MUST_CHECK bool zt_load(struct zt_reconcile_job *job, struct zt_error *err);

/* Fails with ZT_NEEDS_FIX unless a surveyed table that was never loaded can be. */
ZT_MUST_CHECK bool zt_load_check(const struct zt_survey *survey, struct zt_error *err);

#endif
