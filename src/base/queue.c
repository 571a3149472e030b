#include "base/queue.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/time.h"

#define NOBODY_WAITS SIZE_MAX

struct zt_queue {
    struct zt_error failure; /* first, to keep the lock off the cache line of the queue's owner */
    size_t capacity;
    pthread_mutex_t lock; /* guards all that changes */
    pthread_cond_t has_room, has_gathered;
    struct zt_buf messages;
    size_t wake_at; /* the least size that a taker waits for */
    bool is_closed, has_failed;
};

struct zt_queue *zt_queue_new(size_t capacity)
{
    struct zt_queue *queue = zt_alloc(1, sizeof *queue);
    queue->capacity = capacity;
    queue->wake_at = NOBODY_WAITS;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_room, NULL);

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->has_gathered, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return queue;
}

void zt_queue_free(struct zt_queue *queue)
{
    if (!queue) {
        return;
    }
    pthread_cond_destroy(&queue->has_gathered);
    pthread_cond_destroy(&queue->has_room);
    pthread_mutex_destroy(&queue->lock);
    zt_buf_free(&queue->messages);
    free(queue);
}

void zt_queue_close(struct zt_queue *queue, const struct zt_error *failure)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    if (failure && !queue->has_failed) {
        queue->has_failed = true;
        queue->failure = *failure;
    }
    pthread_cond_broadcast(&queue->has_room);
    pthread_cond_broadcast(&queue->has_gathered);
    pthread_mutex_unlock(&queue->lock);
}

bool zt_queue_went_well(struct zt_queue *queue, struct zt_error *err)
{
    pthread_mutex_lock(&queue->lock);
    bool ok = !queue->has_failed;
    if (!ok) {
        *err = queue->failure;
    }
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

bool zt_queue_put(struct zt_queue *queue, struct zt_bytes message, struct zt_error *err)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->messages.size >= queue->capacity && !queue->is_closed) {
        pthread_cond_wait(&queue->has_room, &queue->lock);
    }
    bool is_open = !queue->is_closed;
    if (is_open) {
        zt_write_sized(&queue->messages, message);
    }
    if (queue->messages.size >= queue->wake_at) {
        queue->wake_at = NOBODY_WAITS;
        pthread_cond_broadcast(&queue->has_gathered);
    }
    pthread_mutex_unlock(&queue->lock);
    return is_open ||
           (zt_queue_went_well(queue, err) && ZT_FAIL(err, ZT_STOPPED, "the work was called off"));
}

/* Call with the lock held. `deadline` may be NULL. */
static void gather(struct zt_queue *queue, size_t size, const struct timespec *deadline)
{
    for (int timed_out = 0; queue->messages.size < size && !queue->is_closed && !timed_out;) {
        queue->wake_at = ZT_MIN(queue->wake_at, size);
        timed_out = deadline ? pthread_cond_timedwait(&queue->has_gathered, &queue->lock, deadline)
                             : pthread_cond_wait(&queue->has_gathered, &queue->lock);
    }
}

bool zt_queue_await(struct zt_queue *queue, size_t size, int64_t micros)
{
    int64_t deadline = zt_monotonic_now() + micros;
    pthread_mutex_lock(&queue->lock);
    gather(queue, size, &(struct timespec){deadline / ZT_SECOND, deadline % ZT_SECOND * 1000});
    bool is_ready = queue->messages.size > 0 || queue->is_closed;
    pthread_mutex_unlock(&queue->lock);
    return is_ready;
}

/* The inbox and the queue trade buffers. */
static enum zt_step refill(struct zt_queue *queue, struct zt_inbox *inbox, struct zt_error *err)
{
    if (inbox->messages.capacity > 4 * queue->capacity) {
        zt_buf_free(&inbox->messages); /* a huge message stretched it */
    }
    inbox->messages.size = 0;

    pthread_mutex_lock(&queue->lock);
    gather(queue, 1, NULL);
    zt_buf_swap(&queue->messages, &inbox->messages);
    pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);

    inbox->unread = zt_reader_of(zt_buf_bytes(&inbox->messages));
    return !zt_inbox_is_empty(inbox)        ? ZT_STEP_ITEM
           : zt_queue_went_well(queue, err) ? ZT_STEP_END
                                            : ZT_STEP_ERROR;
}

enum zt_step zt_queue_take(struct zt_queue *queue, struct zt_inbox *inbox, struct zt_bytes *message,
                           struct zt_error *err)
{
    enum zt_step step = zt_inbox_is_empty(inbox) ? refill(queue, inbox, err) : ZT_STEP_ITEM;
    if (step == ZT_STEP_ITEM) {
        *message = zt_read_sized(&inbox->unread);
    }
    return step;
}

enum zt_step zt_queue_take_item(struct zt_queue *queue, struct zt_inbox *inbox, void *item,
                                size_t size, struct zt_error *err)
{
    struct zt_bytes message;
    enum zt_step step = zt_queue_take(queue, inbox, &message, err);
    if (step == ZT_STEP_ITEM) {
        assert(message.size == size);
        memcpy(item, message.data, size);
    }
    return step;
}

void zt_inbox_free(struct zt_inbox *inbox)
{
    zt_buf_free(&inbox->messages);
    *inbox = (struct zt_inbox){0};
}
