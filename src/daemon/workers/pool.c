#include "daemon/workers/pool.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/thread.h"
#include "daemon/workers/review.h"
#include "daemon/workers/table_sync.h"

#define WORKER_COUNT 4
#define KEEP_CONNECTION_FOR (15 * ZT_SECOND)

struct zt_worker_pool {
    struct zt_worker workers[WORKER_COUNT];
};

static void *work(void *context)
{
    struct zt_worker *worker = context;
    struct zt_task *task = &worker->task;
    zt_stop_also_on(&worker->is_cancelled);
    while (!atomic_load(&worker->is_closing)) {
        if (!zt_task_queue_take(worker->setup.queue, KEEP_CONNECTION_FOR, task)) {
            zt_worker_disconnect(worker);
            continue;
        }
        if (task->cohort) {
            zt_table_sync(worker);
        } else {
            zt_review_run(worker, task->review);
        }
        zt_task_queue_end_task(worker->setup.queue, task);
        zt_configuration_release(task->configuration);
    }
    zt_worker_disconnect(worker);
    return NULL;
}

struct zt_worker_pool *zt_worker_pool_start(struct zt_worker_setup setup)
{
    struct zt_worker_pool *pool = zt_alloc(1, sizeof *pool);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        struct zt_worker *worker = &pool->workers[i];
        worker->setup = setup;
        pthread_mutex_init(&worker->lock, NULL);
        worker->thread = zt_thread_start("worker", work, worker);
    }
    return pool;
}

void zt_worker_pool_reconfigure(struct zt_worker_pool *pool, const struct zt_settings *settings)
{
    for (size_t i = 0; pool && i < WORKER_COUNT; i++) {
        zt_worker_cancel_outdated(&pool->workers[i], settings);
    }
}

void zt_worker_pool_stop(struct zt_worker_pool *pool)
{
    if (!pool) {
        return;
    }
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        zt_worker_cancel_all(&pool->workers[i]);
    }
    zt_task_queue_close(pool->workers[0].setup.queue);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        pthread_join(pool->workers[i].thread, NULL);
        pthread_mutex_destroy(&pool->workers[i].lock);
    }
    free(pool);
}
