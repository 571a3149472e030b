/* The source's log from a position on, as checked and decoded events. */
#ifndef ZT_SOURCE_STREAM_H
#define ZT_SOURCE_STREAM_H

#include "binlog/event.h"
#include "source/feed.h"
#include "source/source.h"

struct zt_stream;

/* Proves that the server's log continues the position; see zt_log_loss_of(). With a `server_id`
 * of 0 the stream ends where the log does, and disturbs no other reader. The caller closes it. */
struct zt_stream *zt_stream_open(struct zt_source *source, const struct zt_position *from,
                                 uint32_t server_id, struct zt_error *err);
void zt_stream_close(struct zt_stream *stream); /* accepts NULL */

/* The event is borrowed until the next call. Compressed transactions come unpacked. */
ZT_MUST_CHECK enum zt_read zt_stream_next(struct zt_stream *stream, struct zt_event *event,
                                          struct zt_error *err);

/* Moves the position to just after the last event, which ended the transaction with this GTID;
 * NULL if it lay between transactions. */
void zt_stream_mark(struct zt_stream *stream, const struct zt_gtid *gtid);

/* Gives a position without GTIDs the set of all that lies before it. */
void zt_stream_adopt_gtids(struct zt_stream *stream, const struct zt_gtid_set *gtids);

/* As of the last mark. Its place can be compared with the server's, even when `server` is "". */
const struct zt_position *zt_stream_position(const struct zt_stream *stream);
/* False until the first events have shown that the log continues the position. */
bool zt_stream_is_proven(const struct zt_stream *stream);

/* Makes `err`, which has the cause, say that the last event cannot be read. Returns false. */
bool zt_stream_reject(const struct zt_stream *stream, struct zt_error *err);

#endif
