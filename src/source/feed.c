#include "source/feed.h"

#include <stdlib.h>

#include "base/queue.h"
#include "base/stop.h"
#include "base/thread.h"
#include "base/time.h"
#include "sql/dump.h"

#define FULL_BYTES (2 * ZT_MIB)
/* In a steady flow the reader waits a moment for this much, so as not to wake for each event. */
#define BATCH_BYTES (256 * ZT_KIB)
#define BATCH_WAIT (ZT_SECOND / 2000)
#define IDLE_WAIT (ZT_SECOND / 10)

struct zt_feed {
    struct zt_sql *sql;
    pthread_t thread;
    struct zt_queue *events;

    /* The reader's own: */
    struct zt_inbox inbox;
    bool is_idle;
};

static void *fetch(void *context)
{
    const struct zt_feed *feed = context;
    /* Read once, since the reader keeps writing to that cache line. */
    struct zt_sql *sql = feed->sql;
    struct zt_queue *events = feed->events;
    struct zt_bytes event;
    struct zt_error err;
    enum zt_step step;
    do {
        step = zt_dump_next(sql, &event, &err);
    } while (step == ZT_STEP_ITEM && zt_queue_put(events, event, &err));
    zt_queue_close(events, step == ZT_STEP_ERROR ? &err : NULL);
    return NULL;
}

struct zt_feed *zt_feed_start(struct zt_sql *sql)
{
    struct zt_feed *feed = zt_alloc(1, sizeof *feed);
    feed->sql = sql;
    feed->events = zt_queue_new(FULL_BYTES);
    feed->thread = zt_thread_start("feed", fetch, feed);
    return feed;
}

void zt_feed_stop(struct zt_feed *feed)
{
    if (!feed) {
        return;
    }
    zt_queue_close(feed->events, NULL);
    zt_sql_interrupt(feed->sql);
    pthread_join(feed->thread, NULL);

    zt_sql_close(feed->sql);
    zt_queue_free(feed->events);
    zt_inbox_free(&feed->inbox);
    free(feed);
}

enum zt_read zt_feed_next(struct zt_feed *feed, struct zt_bytes *event, struct zt_error *err)
{
    if (zt_inbox_is_empty(&feed->inbox)) {
        feed->is_idle = feed->is_idle ? !zt_queue_await(feed->events, 1, IDLE_WAIT)
                                      : !zt_queue_await(feed->events, BATCH_BYTES, BATCH_WAIT);
        if (!zt_keep_going(err)) {
            return ZT_READ_ERROR;
        }
        if (feed->is_idle) {
            return ZT_READ_IDLE;
        }
    }
    enum zt_step step = zt_queue_take(feed->events, &feed->inbox, event, err);
    return step == ZT_STEP_ITEM ? ZT_READ_ITEM : step == ZT_STEP_END ? ZT_READ_END : ZT_READ_ERROR;
}
