/* When a cohort's members lose history, as removal/removal.h has it. */
#ifndef ZT_DAEMON_WORKERS_REMOVALS_H
#define ZT_DAEMON_WORKERS_REMOVALS_H

#include "daemon/workers/worker.h"

/* A member that an order waits for, or else, if `or_due`, one that has such work by itself. NULL if
 * there is none. */
struct zt_member *zt_removals_find(struct zt_store *store, struct zt_activity *activity,
                                   const struct zt_cohort *cohort, bool or_due);
/* If a member of the worker's cohort has such work, keeps just that one, and does it. It needs no
 * source. It fails only for a stop or the store's trouble: any other cause goes to the command, or
 * else to the log, and is tried again later. */
ZT_MUST_CHECK bool zt_removals_run(struct zt_worker *worker, struct zt_error *err);

#endif
