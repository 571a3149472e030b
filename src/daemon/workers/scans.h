/* Scanning the members of a worker's cohort that are due, a batch at a time. */
#ifndef ZT_DAEMON_WORKERS_SCANS_H
#define ZT_DAEMON_WORKERS_SCANS_H

#include "daemon/workers/worker.h"

/* Hands on those whose rescan for a statement logged as text is yet to wait. A short rest is spent
 * right after the statement, where a rescan can still be exact. For a long one the table takes a
 * gap and goes on with the stream, lest the source purge the log. */
ZT_MUST_CHECK bool zt_scans_send_to_rest(struct zt_worker *worker, struct zt_error *err);
/* Scans one batch, and hands all of the cohort on. A member must be due, and the worker connected.
 */
ZT_MUST_CHECK bool zt_scans_run(struct zt_worker *worker, struct zt_error *err);

#endif
