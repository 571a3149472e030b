/* How a worker parts with its task's cohort, or with some of the members. The task's cohort is NULL
 * once it has none left. */
#ifndef ZT_DAEMON_WORKERS_HANDOVER_H
#define ZT_DAEMON_WORKERS_HANDOVER_H

#include "daemon/workers/worker.h"

/* To the queue, for a worker's next step. Both return true, so that they can end a condition. */
bool zt_requeue(struct zt_worker *worker);
/* To the apply loop. */
bool zt_hand_back(struct zt_worker *worker);

/* Each of these may commit. At least one member must pass the test. */

/* The members that pass, as a cohort that is the caller's. NULL on failure. */
struct zt_cohort *zt_take_out(struct zt_worker *worker, zt_member_test *test, const void *context,
                              struct zt_error *err);
/* Requeues the members that do not pass. */
ZT_MUST_CHECK bool zt_keep_only(struct zt_worker *worker, zt_member_test *test, const void *context,
                                struct zt_error *err);

#endif
