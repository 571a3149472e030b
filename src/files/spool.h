/* Sorts rows by day in bounded memory, and keeps the order of each day's. */
#ifndef ZT_FILES_SPOOL_H
#define ZT_FILES_SPOOL_H

#include "base/buffer.h"
#include "base/error.h"

struct zt_spool;

/* What exceeds about `max_bytes` waits in a nameless file in `folder`, which is borrowed. The
 * caller frees the result. */
struct zt_spool *zt_spool_new(const char *folder, size_t max_bytes);
void zt_spool_free(struct zt_spool *spool);

ZT_MUST_CHECK bool zt_spool_add(struct zt_spool *spool, int64_t day, struct zt_bytes row,
                                struct zt_error *err);

/* After the last row: the days that have any, in order, borrowed from the spool. */
size_t zt_spool_days(const struct zt_spool *spool, const int64_t **days);

/* The row is borrowed for the call. False stops the reading. */
typedef bool zt_spooled_row_visitor(void *context, struct zt_bytes row, struct zt_error *err);

/* The rows of the day with this index. Take every day once, in order. */
ZT_MUST_CHECK bool zt_spool_read(struct zt_spool *spool, size_t index,
                                 zt_spooled_row_visitor *visit, void *context,
                                 struct zt_error *err);

#endif
