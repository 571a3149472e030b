/* A transaction's entries, read as changes to the followed tables. A table is given by its index
 * in the watch. */
#ifndef ZT_CAPTURE_CHANGES_H
#define ZT_CAPTURE_CHANGES_H

#include "capture/cascades.h"
#include "capture/entry.h"
#include "capture/sink.h"
#include "capture/watch.h"
#include "model/schema.h"
#include "store/store.h"

struct zt_changes;

/* Borrows both. `cascades` may be NULL if the watch traces no table. The caller frees the result.
 */
struct zt_changes *zt_changes_new(const struct zt_watch *watch, struct zt_cascades *cascades);
void zt_changes_free(struct zt_changes *changes); /* accepts NULL */

/* The schema, borrowed, by which a table's rows are read. Under NULL, as at first, any row of it
 * is unclear. The sink may call this. */
void zt_changes_set_schema(struct zt_changes *changes, size_t table, const struct zt_schema *schema,
                           bool is_keyless);

/* Call before each transaction. */
void zt_changes_begin(struct zt_changes *changes, struct zt_change_sink sink);
/* A zt_entries_visitor, whose context is the `struct zt_changes`. */
ZT_MUST_CHECK bool zt_changes_read(void *context, struct zt_bytes entries, struct zt_error *err);
/* Reads one table's share of a prepared transaction. */
ZT_MUST_CHECK bool zt_changes_read_parked(struct zt_changes *changes, size_t table,
                                          const struct zt_parked_part *part, struct zt_error *err);
/* For an XA COMMIT whose rows were never seen: makes every table unclear. */
void zt_changes_miss_prepare(struct zt_changes *changes);

#endif
