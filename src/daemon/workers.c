#include "daemon/workers.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/thread.h"
#include "daemon/review.h"
#include "daemon/table_sync.h"

#define WORKER_COUNT 4
#define KEEP_CONNECTION_FOR (15 * ZT_SECOND)

struct zt_workers {
    struct zt_worker items[WORKER_COUNT];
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
            zt_table_sync(worker, task->cohort);
        } else {
            zt_review_run(worker, task->review);
        }
        zt_task_queue_end_task(worker->setup.queue, task);
        zt_configuration_release(task->configuration);
    }
    zt_worker_disconnect(worker);
    return NULL;
}

struct zt_workers *zt_workers_start(struct zt_worker_setup setup)
{
    struct zt_workers *workers = zt_alloc(1, sizeof *workers);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        struct zt_worker *worker = &workers->items[i];
        worker->setup = setup;
        pthread_mutex_init(&worker->lock, NULL);
        worker->thread = zt_thread_start("worker", work, worker);
    }
    return workers;
}

void zt_workers_reconfigure(struct zt_workers *workers, const struct zt_settings *settings)
{
    for (size_t i = 0; workers && i < WORKER_COUNT; i++) {
        zt_worker_cancel_outdated(&workers->items[i], settings);
    }
}

void zt_workers_stop(struct zt_workers *workers)
{
    if (!workers) {
        return;
    }
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        zt_worker_cancel_all(&workers->items[i]);
    }
    zt_task_queue_close(workers->items[0].setup.queue);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        pthread_join(workers->items[i].thread, NULL);
        pthread_mutex_destroy(&workers->items[i].lock);
    }
    free(workers);
}
