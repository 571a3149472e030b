/* Sorts lines by day in bounded memory, and keeps the order of each day's. */
#ifndef ZT_FILES_SPOOL_H
#define ZT_FILES_SPOOL_H

#include "files/output.h"

struct zt_spool;

/* What exceeds about `max_bytes` waits in a nameless file in `folder`, which is borrowed. The
 * caller frees the result. */
struct zt_spool *zt_spool_new(const char *folder, size_t max_bytes);
void zt_spool_free(struct zt_spool *spool);

ZT_MUST_CHECK bool zt_spool_add(struct zt_spool *spool, int64_t day, struct zt_bytes line,
                                struct zt_error *err);

/* After the last line: the days that have any, in order, borrowed from the spool. */
size_t zt_spool_days(const struct zt_spool *spool, const int64_t **days);
/* Writes the lines of the day with this index. Take every day once, in order. */
ZT_MUST_CHECK bool zt_spool_copy(struct zt_spool *spool, size_t index, struct zt_output *output,
                                 struct zt_error *err);

#endif
