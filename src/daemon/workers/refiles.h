/* Settling a member's key change on a worker, as reconcile/key_change.h has it. */
#ifndef ZT_DAEMON_WORKERS_REFILES_H
#define ZT_DAEMON_WORKERS_REFILES_H

#include "daemon/workers/worker.h"

/* For a member that awaits its refile. The cohort must be committed, and is all handed on. */
ZT_MUST_CHECK bool zt_refiles_run(struct zt_worker *worker, const struct zt_member *waiting,
                                  struct zt_error *err);

#endif
