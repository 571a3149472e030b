/* Every chain of a table, read by a thread of its own. RocksDB is about half the work of a whole
 * export, and this lets the caller do the other half meanwhile. */
#ifndef ZT_STORE_READ_AHEAD_H
#define ZT_STORE_READ_AHEAD_H

#include "store/view.h"

struct zt_read_ahead;

/* Where a chain is cut short, since the caller is unlikely to want the rest: after so many
 * operations, or after the first that is stamped at that instant or later. */
struct zt_chain_limit {
    size_t count;
    int64_t time;
};

/* The caller closes it before the view, and may have cursors of its own meanwhile. */
struct zt_read_ahead *zt_read_ahead_open(struct zt_view *view, const struct zt_table *table,
                                         struct zt_chain_limit limit);
void zt_read_ahead_close(struct zt_read_ahead *reader); /* accepts NULL */

/* As zt_cursor_next_key() and zt_cursor_next(). */
ZT_MUST_CHECK enum zt_step zt_read_ahead_next_key(struct zt_read_ahead *reader,
                                                  struct zt_bytes *key, struct zt_error *err);
ZT_MUST_CHECK enum zt_step zt_read_ahead_next(struct zt_read_ahead *reader,
                                              struct zt_operation *operation, struct zt_error *err);
/* Whether the chain's operations so far have reached the limit, so that any more need a cursor. */
bool zt_read_ahead_is_cut_short(const struct zt_read_ahead *reader);

#endif
