/* Every chain of a table, read by a thread of its own. RocksDB is about half the work of a whole
 * export, and this lets the caller do the other half meanwhile. */
#ifndef ZT_STORE_READ_AHEAD_H
#define ZT_STORE_READ_AHEAD_H

#include "store/view.h"

struct zt_read_ahead;

/* Until it is closed, the caller may use nothing of the view but its state. */
struct zt_read_ahead *zt_read_ahead_open(struct zt_view *view, const struct zt_table *table);
void zt_read_ahead_close(struct zt_read_ahead *reader);

/* The next operation, in a cursor's order, with its row borrowed until the next call.
 * *begins_chain says whether it is its key's first. Stop at the end or an error. */
ZT_MUST_CHECK enum zt_step zt_read_ahead_next(struct zt_read_ahead *reader,
                                              struct zt_operation *operation, bool *begins_chain,
                                              struct zt_error *err);

#endif
