/* What a worker does with a cohort that is apart from the main one. */
#ifndef ZT_DAEMON_WORKERS_TABLE_SYNC_H
#define ZT_DAEMON_WORKERS_TABLE_SYNC_H

#include "daemon/workers/worker.h"

/* Takes it one step on: looks whether a held table is mended, scans the members that are due, or
 * catches up. Takes over the cohort, and hands it, or the parts that it is split into, to the queue
 * again: for the next step, or for the apply loop once there is none. */
void zt_table_sync(struct zt_worker *worker, struct zt_cohort *cohort);

#endif
