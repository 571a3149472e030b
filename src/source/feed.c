#include "source/feed.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/stop.h"
#include "base/thread.h"
#include "base/time.h"
#include "base/wire.h"
#include "sql/dump.h"

#define FULL_BYTES (2 * ZT_MIB)
/* In a steady flow the reader waits a moment for this much, so as not to wake for each event. */
#define BATCH_BYTES (256 * ZT_KIB)
#define BATCH_WAIT (ZT_SECOND / 2000)
#define IDLE_WAIT (ZT_SECOND / 10)

struct zt_feed {
    struct zt_sql *sql;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct zt_buf filling;
    size_t wake_at; /* the size that the reader waits for, or 0 */
    bool is_stopping;
    enum zt_step ending; /* ZT_STEP_ITEM until the dump is over */
    struct zt_error error;

    /* The reader's own: */
    struct zt_buf draining;
    struct zt_reader unread;
    bool is_idle;
};

static void *fetch(void *context)
{
    struct zt_feed *feed = context;
    for (bool goes_on = true; goes_on;) {
        struct zt_bytes event;
        enum zt_step step = zt_dump_next(feed->sql, &event, &feed->error);
        pthread_mutex_lock(&feed->lock);
        while (feed->filling.size >= FULL_BYTES && !feed->is_stopping) {
            pthread_cond_wait(&feed->changed, &feed->lock);
        }
        if (step == ZT_STEP_ITEM) {
            zt_write_sized(&feed->filling, event);
        }
        feed->ending = step;
        goes_on = step == ZT_STEP_ITEM && !feed->is_stopping;
        if (!goes_on || (feed->wake_at && feed->filling.size >= feed->wake_at)) {
            feed->wake_at = 0;
            pthread_cond_broadcast(&feed->changed);
        }
        pthread_mutex_unlock(&feed->lock);
    }
    return NULL;
}

struct zt_feed *zt_feed_start(struct zt_sql *sql)
{
    struct zt_feed *feed = zt_alloc(1, sizeof *feed);
    pthread_condattr_t monotonic;
    feed->sql = sql;
    pthread_mutex_init(&feed->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&feed->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    feed->thread = zt_thread_start("feed", fetch, feed);
    return feed;
}

void zt_feed_stop(struct zt_feed *feed)
{
    if (!feed) {
        return;
    }
    pthread_mutex_lock(&feed->lock);
    feed->is_stopping = true;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    zt_sql_interrupt(feed->sql);
    pthread_join(feed->thread, NULL);

    zt_sql_close(feed->sql);
    pthread_cond_destroy(&feed->changed);
    pthread_mutex_destroy(&feed->lock);
    zt_buf_free(&feed->filling);
    zt_buf_free(&feed->draining);
    free(feed);
}

static enum zt_read refill(struct zt_feed *feed, struct zt_error *err)
{
    size_t wanted = feed->is_idle ? 1 : BATCH_BYTES;
    int64_t deadline = zt_monotonic_now() + (feed->is_idle ? IDLE_WAIT : BATCH_WAIT);
    if (feed->draining.capacity > 4 * FULL_BYTES) {
        zt_buf_free(&feed->draining); /* it held one huge event */
    }
    feed->draining.size = 0;

    pthread_mutex_lock(&feed->lock);
    if (feed->filling.size < wanted && feed->ending == ZT_STEP_ITEM) {
        feed->wake_at = wanted;
        pthread_cond_timedwait(
            &feed->changed, &feed->lock,
            &(struct timespec){deadline / ZT_SECOND, deadline % ZT_SECOND * 1000});
        feed->wake_at = 0;
    }
    zt_buf_swap(&feed->filling, &feed->draining);
    enum zt_step ending = feed->ending;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);

    feed->unread = zt_reader_of(zt_buf_bytes(&feed->draining));
    feed->is_idle = feed->unread.left == 0;
    if (!zt_keep_going(err)) {
        return ZT_READ_ERROR;
    }
    if (!feed->is_idle) {
        return ZT_READ_ITEM;
    }
    if (ending == ZT_STEP_ERROR) {
        *err = feed->error;
        return ZT_READ_ERROR;
    }
    return ending == ZT_STEP_END ? ZT_READ_END : ZT_READ_IDLE;
}

enum zt_read zt_feed_next(struct zt_feed *feed, struct zt_bytes *event, struct zt_error *err)
{
    enum zt_read read = feed->unread.left > 0 ? ZT_READ_ITEM : refill(feed, err);
    if (read == ZT_READ_ITEM) {
        *event = zt_read_sized(&feed->unread);
    }
    return read;
}
