#include "daemon/workers/task_queue.h"

#include <pthread.h>
#include <stdlib.h>

/* So a small table never waits for a large one, nor a rescan for first loads. */
#define MOST_LARGE_TASKS 3
#define MOST_BESIDE_A_LARGE_LOAD 1

struct zt_task_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct zt_configuration *configuration;
    struct zt_cohort *waiting, *returned; /* lists, oldest first */
    struct zt_review *review, *answer;
    size_t running, running_large;
    atomic_bool has_news;
    bool is_closed;
    struct zt_error failure;
};

void zt_review_free(struct zt_review *review)
{
    if (review) {
        zt_buf_free(&review->ids);
        free(review);
    }
}

struct zt_task_queue *zt_task_queue_new(struct zt_configuration *configuration)
{
    struct zt_task_queue *queue = zt_alloc(1, sizeof *queue);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    queue->configuration = zt_configuration_hold(configuration);
    return queue;
}

void zt_task_queue_free(struct zt_task_queue *queue)
{
    zt_cohort_free_list(queue->waiting);
    zt_cohort_free_list(queue->returned);
    zt_review_free(queue->review);
    zt_review_free(queue->answer);
    zt_configuration_release(queue->configuration);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static void announce_and_unlock(struct zt_task_queue *queue)
{
    atomic_store(&queue->has_news, true);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static void wait_until(struct zt_task_queue *queue, int64_t deadline)
{
    pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC,
                           &(struct timespec){deadline / ZT_SECOND, deadline % ZT_SECOND * 1000});
}

void zt_task_queue_configure(struct zt_task_queue *queue, struct zt_configuration *configuration)
{
    pthread_mutex_lock(&queue->lock);
    zt_configuration_release(queue->configuration);
    queue->configuration = zt_configuration_hold(configuration);
    if (queue->review) {
        queue->review->retry_at = 0;
    }
    announce_and_unlock(queue);
}

static void append(struct zt_cohort **list, struct zt_cohort *cohort)
{
    while (*list) {
        list = &(*list)->next;
    }
    cohort->next = NULL;
    *list = cohort;
}

void zt_task_queue_put(struct zt_task_queue *queue, struct zt_cohort *cohort)
{
    zt_writer_trim(cohort->writer);
    pthread_mutex_lock(&queue->lock);
    append(&queue->waiting, cohort);
    announce_and_unlock(queue);
}

void zt_task_queue_put_review(struct zt_task_queue *queue, struct zt_review *review)
{
    pthread_mutex_lock(&queue->lock);
    queue->review = review;
    announce_and_unlock(queue);
}

static bool is_outdated(const struct zt_task_queue *queue, const struct zt_cohort *cohort)
{
    return cohort->configuration != queue->configuration;
}

static bool has_room_for(const struct zt_task_queue *queue, const struct zt_cohort *cohort)
{
    if (!cohort->is_large) {
        return true;
    }
    return cohort->members[0]->table->state == ZT_TABLE_UNLOADED
               ? queue->running_large <= MOST_BESIDE_A_LARGE_LOAD
               : queue->running_large < MOST_LARGE_TASKS;
}

/* The link to the cohort whose turn it is; or NULL, after lowering *wake_at to the next retry. */
static struct zt_cohort **find_next(struct zt_task_queue *queue, int64_t now, int64_t *wake_at)
{
    struct zt_cohort **first = NULL;
    for (struct zt_cohort **link = &queue->waiting; *link; link = &(*link)->next) {
        struct zt_cohort *cohort = *link;
        if (is_outdated(queue, cohort)) {
            cohort->is_large = false; /* it may be gone, which needs no such turn */
        } else if (cohort->retry_at > now) {
            *wake_at = ZT_MIN(*wake_at, cohort->retry_at);
            continue;
        }
        if ((!first || cohort->is_awaited) && has_room_for(queue, cohort)) {
            first = link;
        }
    }
    return first;
}

bool zt_task_queue_take(struct zt_task_queue *queue, int64_t micros, struct zt_task *task)
{
    int64_t now = zt_monotonic_now();
    int64_t deadline = now + micros;
    *task = (struct zt_task){0};
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed) {
        int64_t wake_at = queue->review ? ZT_MIN(deadline, queue->review->retry_at) : deadline;
        struct zt_cohort **link = find_next(queue, now, &wake_at);
        if (link) {
            *task = (struct zt_task){.cohort = *link, .is_large = (*link)->is_large};
            *link = task->cohort->next;
            task->cohort->is_awaited = false;
        } else if (queue->review && queue->review->retry_at <= now) {
            task->review = queue->review;
            queue->review = NULL;
        }
        if (task->cohort || task->review) {
            task->configuration = zt_configuration_hold(queue->configuration);
            queue->running++;
            queue->running_large += task->is_large;
            break;
        }
        if (now >= deadline) {
            break;
        }
        wait_until(queue, wake_at);
        now = zt_monotonic_now();
    }
    pthread_mutex_unlock(&queue->lock);
    return task->configuration;
}

void zt_task_queue_end_task(struct zt_task_queue *queue, const struct zt_task *task)
{
    pthread_mutex_lock(&queue->lock);
    queue->running--;
    queue->running_large -= task->is_large;
    announce_and_unlock(queue);
}

bool zt_task_queue_is_waiting(struct zt_task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool is_waiting = find_next(queue, zt_monotonic_now(), &(int64_t){INT64_MAX});
    pthread_mutex_unlock(&queue->lock);
    return is_waiting;
}

void zt_task_queue_return(struct zt_task_queue *queue, struct zt_cohort *cohort)
{
    zt_writer_trim(cohort->writer);
    pthread_mutex_lock(&queue->lock);
    append(&queue->returned, cohort);
    announce_and_unlock(queue);
}

void zt_task_queue_return_review(struct zt_task_queue *queue, struct zt_review *review)
{
    pthread_mutex_lock(&queue->lock);
    queue->answer = review;
    announce_and_unlock(queue);
}

void zt_task_queue_fail(struct zt_task_queue *queue, const struct zt_error *failure)
{
    pthread_mutex_lock(&queue->lock);
    if (!queue->failure.kind) {
        queue->failure = *failure;
    }
    announce_and_unlock(queue);
}

void zt_task_queue_close(struct zt_task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    announce_and_unlock(queue);
}

bool zt_task_queue_has_news(struct zt_task_queue *queue)
{
    return atomic_load_explicit(&queue->has_news, memory_order_relaxed);
}

static void count_waiting(const struct zt_task_queue *queue, struct zt_news *news)
{
    for (const struct zt_cohort *cohort = queue->waiting; cohort; cohort = cohort->next) {
        news->busy += !cohort->failure.kind || is_outdated(queue, cohort);
        if (!cohort->failure.kind || is_outdated(queue, cohort)) {
            continue;
        }
        /* What needs a person decides the exit status. */
        bool is_held = zt_cohort_is_held(cohort) && cohort->failure.kind == ZT_NEEDS_FIX;
        if (news->failing == 0 || (is_held && news->held == 0)) {
            news->first_failure = cohort->failure;
        }
        news->held += is_held;
        news->failing += cohort->count;
    }
}

bool zt_task_queue_take_news(struct zt_task_queue *queue, int64_t micros, struct zt_news *news,
                             struct zt_error *err)
{
    pthread_mutex_lock(&queue->lock);
    if (micros > 0 && !atomic_load(&queue->has_news)) {
        wait_until(queue, zt_monotonic_now() + micros);
    }
    atomic_store(&queue->has_news, false);
    *news = (struct zt_news){.returned = queue->returned,
                             .review = queue->answer,
                             .busy = queue->running + (queue->review != NULL)};
    queue->returned = NULL;
    queue->answer = NULL;
    count_waiting(queue, news);
    bool ok = !queue->failure.kind;
    if (!ok) {
        *err = queue->failure;
    }
    pthread_mutex_unlock(&queue->lock);
    return ok;
}
