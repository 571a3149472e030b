/* What a worker does with a cohort that is apart from the main one. */
#ifndef ZT_DAEMON_WORKERS_TABLE_SYNC_H
#define ZT_DAEMON_WORKERS_TABLE_SYNC_H

#include "daemon/workers/worker.h"

/* Takes the task's cohort one step on: removes history, refiles, looks whether a held table is
 * mended, scans the members that are due, or catches up. Hands it, or the parts that it is split
 * into, to the queue again: for the next step, or for the apply loop once there is none. */
void zt_table_sync(struct zt_worker *worker);

#endif
