/* The few threads that take tasks from the queue. */
#ifndef ZT_DAEMON_WORKERS_H
#define ZT_DAEMON_WORKERS_H

#include "daemon/worker.h"

struct zt_workers;

struct zt_workers *zt_workers_start(struct zt_worker_setup setup);
/* Starts over the scans that these settings would do differently. Accepts NULL. */
void zt_workers_reconfigure(struct zt_workers *workers, const struct zt_settings *settings);
/* Closes the queue, cuts their tasks short, and frees them. Accepts NULL. */
void zt_workers_stop(struct zt_workers *workers);

#endif
