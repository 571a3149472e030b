/* Holding tables' records against the catalog and the settings, while their capture goes on. */
#ifndef ZT_DAEMON_WORKERS_REVIEW_H
#define ZT_DAEMON_WORKERS_REVIEW_H

#include "daemon/workers/worker.h"

/* Takes over the review, and hands it to the queue again: answered, or to be tried later. The
 * catalog may be ahead of a table's position, so only a survey can tell what a difference means. */
void zt_review_run(struct zt_worker *worker, struct zt_review *review);

#endif
