/* A bounded queue of messages between threads. Any number of threads may put and take.
 *
 * A message is bytes, which the queue copies. A taker gets all that has gathered in one step and
 * reads it with no lock, so small messages are cheap. Either side ends the flow by closing the
 * queue, and that is also how a failure reaches the other side. */
#ifndef ZT_BASE_QUEUE_H
#define ZT_BASE_QUEUE_H

#include "base/error.h"
#include "base/wire.h"

/* The capacity of a queue that holds one message, so that takers share the work evenly. */
#define ZT_QUEUE_ONE_MESSAGE 1

struct zt_queue;

/* It is full while it holds `capacity` bytes or more; until then a message of any size fits. */
struct zt_queue *zt_queue_new(size_t capacity);
void zt_queue_free(struct zt_queue *queue); /* once no thread uses it; accepts NULL */

/* Ends all waits. What is queued can still be taken. `failure` may be NULL; the first one is kept,
 * even if the queue is closed already. */
void zt_queue_close(struct zt_queue *queue, const struct zt_error *failure);
/* Fails if it was closed with a failure. */
ZT_MUST_CHECK bool zt_queue_went_well(struct zt_queue *queue, struct zt_error *err);

/* Waits for room. Fails once the queue is closed: with its failure, or else as ZT_STOPPED. */
ZT_MUST_CHECK bool zt_queue_put(struct zt_queue *queue, struct zt_bytes message,
                                struct zt_error *err);

/* The messages that one taker has got and not yet read. {0} is an empty one. */
struct zt_inbox {
    struct zt_buf messages;
    struct zt_reader unread;
};
#define ZT_LOCAL_INBOX(name) ZT_SCOPED(zt_inbox_free) struct zt_inbox name = {0}
void zt_inbox_free(struct zt_inbox *inbox);

static inline bool zt_inbox_is_empty(const struct zt_inbox *inbox)
{
    return inbox->unread.left == 0;
}

/* Waits for the next message, which is borrowed until the next call with that inbox. After a closed
 * queue's last message comes its failure, or else the end. */
ZT_MUST_CHECK enum zt_step zt_queue_take(struct zt_queue *queue, struct zt_inbox *inbox,
                                         struct zt_bytes *message, struct zt_error *err);
/* The same, for a message that is a struct: copies its `size` bytes to `item`. */
ZT_MUST_CHECK enum zt_step zt_queue_take_item(struct zt_queue *queue, struct zt_inbox *inbox,
                                              void *item, size_t size, struct zt_error *err);

/* Waits up to `micros` for `size` bytes to gather, which is at most the capacity. Says whether the
 * queue then has any message, or is closed: a sole taker's next take will not wait. */
bool zt_queue_await(struct zt_queue *queue, size_t size, int64_t micros);

#endif
