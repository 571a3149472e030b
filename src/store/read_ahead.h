/* Every chain of a table, read by a thread of its own. RocksDB is about half the work of a whole
 * export, and this lets the caller do the other half meanwhile. */
#ifndef ZT_STORE_READ_AHEAD_H
#define ZT_STORE_READ_AHEAD_H

#include "store/view.h"

struct zt_read_ahead;

/* It gives no more than the first `chain_limit` operations of a chain. The caller closes it before
 * the view, and may have cursors of its own meanwhile. */
struct zt_read_ahead *zt_read_ahead_open(struct zt_view *view, const struct zt_table *table,
                                         size_t chain_limit);
void zt_read_ahead_close(struct zt_read_ahead *reader); /* accepts NULL */

/* As zt_cursor_next_key() and zt_cursor_next(). */
ZT_MUST_CHECK enum zt_step zt_read_ahead_next_key(struct zt_read_ahead *reader,
                                                  struct zt_bytes *key, struct zt_error *err);
ZT_MUST_CHECK enum zt_step zt_read_ahead_next(struct zt_read_ahead *reader,
                                              struct zt_operation *operation, struct zt_error *err);

#endif
