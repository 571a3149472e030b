/* Bringing one table from an earlier position up to the store's. */
#ifndef ZT_RECONCILE_REPLAY_H
#define ZT_RECONCILE_REPLAY_H

#include "reconcile/job.h"

/* The log between the two must hold nothing unclear for the table. Does not commit. */
ZT_MUST_CHECK bool zt_replay(struct zt_reconcile_job *job, const struct zt_position *from,
                             struct zt_error *err);

#endif
