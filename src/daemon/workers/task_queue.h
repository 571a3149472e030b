/* The cohorts that are apart from the main one, while no worker has them: those that wait for a
 * worker, and those that have come back for the apply loop. Safe from any thread. A cohort that is
 * put here is handed over, and one that is taken is the taker's. */
#ifndef ZT_DAEMON_WORKERS_TASK_QUEUE_H
#define ZT_DAEMON_WORKERS_TASK_QUEUE_H

#include "daemon/cohort.h"

/* Tables to hold against the catalog, by id. The answer is the same, with only those that differ.
 */
struct zt_review {
    struct zt_buf ids; /* each a uint32_t */
    unsigned failures;
    int64_t retry_at;
};

/* About a second's work. A task with more rows is large. */
#define ZT_SMALL_TASK_ROWS 100000

/* What a worker is given: a cohort or a review, and the configuration, which it releases. */
struct zt_task {
    struct zt_cohort *cohort;
    struct zt_review *review;
    struct zt_configuration *configuration;
    bool is_large;
};

struct zt_task_queue;

/* It holds the configuration. Freeing it frees all that it has. */
struct zt_task_queue *zt_task_queue_new(struct zt_configuration *configuration);
void zt_task_queue_free(struct zt_task_queue *queue);
/* Also has all that waits after a failure tried again now. */
void zt_task_queue_configure(struct zt_task_queue *queue, struct zt_configuration *configuration);

/* For a worker, from the cohort's `retry_at` on; INT64_MAX is never. */
void zt_task_queue_put(struct zt_task_queue *queue, struct zt_cohort *cohort);
void zt_task_queue_put_review(struct zt_task_queue *queue, struct zt_review *review);

/* Waits up to `micros` for a task. Large ones never take all the workers. */
bool zt_task_queue_take(struct zt_task_queue *queue, int64_t micros, struct zt_task *task);
/* Once all that came of the task has been put back or returned. */
void zt_task_queue_end_task(struct zt_task_queue *queue, const struct zt_task *task);
/* Whether a task waits that a free worker could take. */
bool zt_task_queue_is_waiting(struct zt_task_queue *queue);

/* For the apply loop. */
void zt_task_queue_return(struct zt_task_queue *queue, struct zt_cohort *cohort);
void zt_task_queue_return_review(struct zt_task_queue *queue, struct zt_review *review);
/* A failure that ends the session. The first is kept. */
void zt_task_queue_fail(struct zt_task_queue *queue, const struct zt_error *failure);
/* Ends all waits for a task, for good. */
void zt_task_queue_close(struct zt_task_queue *queue);

/* What has happened since it was last asked for. */
struct zt_news {
    struct zt_cohort *returned; /* a list */
    struct zt_review *review;
    size_t busy;    /* tasks that are under way, or wait for their first try */
    size_t held;    /* tables that have been found unusable under this configuration */
    size_t failing; /* those, and all others whose last try failed */
    struct zt_error first_failure;
};

/* Cheap enough for every transaction. */
bool zt_task_queue_has_news(struct zt_task_queue *queue);
/* Waits up to `micros` for some. Fills `news` even if the session has failed. */
ZT_MUST_CHECK bool zt_task_queue_take_news(struct zt_task_queue *queue, int64_t micros,
                                           struct zt_news *news, struct zt_error *err);

void zt_review_free(struct zt_review *review); /* accepts NULL */

#endif
