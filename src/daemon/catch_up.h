/* Bringing a cohort up to the main stream, over a stream of its own. */
#ifndef ZT_DAEMON_CATCH_UP_H
#define ZT_DAEMON_CATCH_UP_H

#include "daemon/workers/worker.h"

/* Goes toward the cohort's goal, which it clears on getting there. It stops early where a member is
 * due for a scan, or to let other tasks have a turn. All is committed afterwards. */
ZT_MUST_CHECK bool zt_catch_up(struct zt_worker *worker, struct zt_cohort *cohort,
                               struct zt_error *err);

#endif
