/* What becomes of a worker's cohort when its work fails: it is tried again later, or held until a
 * person has mended it, or gives up a log that is lost. Any of these may hand the cohort on. */
#ifndef ZT_DAEMON_WORKERS_FAILURES_H
#define ZT_DAEMON_WORKERS_FAILURES_H

#include "daemon/workers/worker.h"

/* For one member's own problem: that member waits alone, and is held if only a person can help. */
ZT_MUST_CHECK bool zt_failures_set_aside(struct zt_worker *worker, const struct zt_member *member,
                                         const struct zt_error *problem, struct zt_error *err);
/* For any other failure of a step. If this fails too, the session must end. */
ZT_MUST_CHECK bool zt_failures_recover(struct zt_worker *worker, const struct zt_error *failure,
                                       struct zt_error *err);
/* For a held cohort, once the worker is connected. It stays the worker's only if it seems mended,
 * and is then due for a scan. */
ZT_MUST_CHECK bool zt_failures_look_at_held(struct zt_worker *worker, struct zt_error *err);
/* After a step that went well. */
void zt_failures_clear(struct zt_worker *worker);

#endif
