/* A dump's events, fetched ahead on a thread of their own. */
#ifndef ZT_SOURCE_FEED_H
#define ZT_SOURCE_FEED_H

#include "sql/connection.h"

enum zt_read {
    ZT_READ_ITEM,
    ZT_READ_IDLE, /* nothing yet: comes at once when the flow stops, then ten times a second */
    ZT_READ_END,
    ZT_READ_ERROR,
};

struct zt_feed;

/* Takes over a connection on which a dump has started. The caller stops the feed. */
struct zt_feed *zt_feed_start(struct zt_sql *sql);
void zt_feed_stop(struct zt_feed *feed); /* accepts NULL */

/* The event is borrowed until the next call. */
ZT_MUST_CHECK enum zt_read zt_feed_next(struct zt_feed *feed, struct zt_bytes *event,
                                        struct zt_error *err);

#endif
