/* One of the threads that scan tables and bring them up to the main stream, and its connection. */
#ifndef ZT_DAEMON_WORKERS_WORKER_H
#define ZT_DAEMON_WORKERS_WORKER_H

#include <pthread.h>

#include "daemon/activity.h"
#include "daemon/workers/task_queue.h"

/* Trying a wrong password often can get the account locked. */
#define ZT_REFUSED_LOGIN_PAUSE (15 * ZT_SECOND)

/* What the workers share. They borrow all of it. */
struct zt_worker_setup {
    struct zt_store *store;
    struct zt_activity *activity;
    struct zt_task_queue *queue;
    const char *source_identity; /* the server that the main stream reads */
    bool is_once;                /* what fails is not tried again */
};

struct zt_worker {
    struct zt_worker_setup setup;
    pthread_t thread;
    struct zt_task task;
    struct zt_source source; /* under the task's settings */
    struct zt_configuration *connected_under;
    bool is_connection_new;

    pthread_mutex_t lock; /* over the rest */
    atomic_bool is_cancelled, is_closing;
    struct zt_sql *interruptible;
    const struct zt_capture_rules **scanned; /* of the tables in the present scan */
    size_t scanned_count;
};

/* For the worker's own thread: */

/* Unless it is connected already. */
ZT_MUST_CHECK bool zt_worker_connect(struct zt_worker *worker, struct zt_error *err);
void zt_worker_disconnect(struct zt_worker *worker);
/* Says what it is scanning, so that a reload can cancel that; NULL when it has ended. */
void zt_worker_note_scan(struct zt_worker *worker, const struct zt_cohort *cohort);

enum zt_recovery {
    ZT_RECOVERY_AT_ONCE, /* it was cancelled, or its connection had gone stale */
    ZT_RECOVERY_LATER,
    ZT_RECOVERY_NONE, /* the session ends */
};

/* After a failure that is not one table's: drops the connection, and says how to go on. */
enum zt_recovery zt_worker_recover(struct zt_worker *worker, const struct zt_error *failure);
/* When to try again, on the monotonic clock, after that many failures in a row. */
int64_t zt_worker_retry_time(const struct zt_worker *worker, const struct zt_error *failure,
                             unsigned failures);

/* For other threads: */

/* Makes its task fail soon, if that is a scan which these settings would do differently. */
void zt_worker_cancel_outdated(struct zt_worker *worker, const struct zt_settings *settings);
/* The same for any task, and all later ones. */
void zt_worker_cancel_all(struct zt_worker *worker);

#endif
