/* The few threads that take tasks from the queue. */
#ifndef ZT_DAEMON_WORKERS_POOL_H
#define ZT_DAEMON_WORKERS_POOL_H

#include "daemon/workers/worker.h"

struct zt_worker_pool;

struct zt_worker_pool *zt_worker_pool_start(struct zt_worker_setup setup);
/* Starts over the scans that these settings would do differently. Accepts NULL. */
void zt_worker_pool_reconfigure(struct zt_worker_pool *pool, const struct zt_settings *settings);
/* Closes the queue, cuts their tasks short, and frees them. Accepts NULL. */
void zt_worker_pool_stop(struct zt_worker_pool *pool);

#endif
