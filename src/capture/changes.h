/* A transaction's entries, read as changes to the followed tables. A table is given by its index
 * in the watch. */
#ifndef ZT_CAPTURE_CHANGES_H
#define ZT_CAPTURE_CHANGES_H

#include "capture/entry.h"
#include "capture/watch.h"
#include "model/schema.h"

struct zt_change_sink {
    /* An insert has no `before`, and a delete no `after`. Both are borrowed for the call. */
    bool (*row)(void *context, size_t table, struct zt_bytes before, struct zt_bytes after,
                struct zt_error *err);
    /* Never cosmetic. */
    bool (*ddl)(void *context, size_t table, const struct zt_touch *touch, struct zt_error *err);
    /* Rows have changed, and the log does not say how. Unless `rows_still_fit`, the schema is in
     * doubt too. The cause is borrowed for the call. */
    void (*unclear)(void *context, size_t table, bool rows_still_fit, const char *cause);
    /* A foreign key may have changed rows. */
    void (*cascade)(void *context, size_t table);
    void *context;
};

struct zt_changes;

/* Borrows the watch. The caller frees the result. */
struct zt_changes *zt_changes_new(const struct zt_watch *watch, struct zt_change_sink sink);
void zt_changes_free(struct zt_changes *changes); /* accepts NULL */

/* The schema, borrowed, by which a table's rows are read. Under NULL, as at first, any row of it
 * is unclear. The sink may call this from `ddl` and `unclear`. */
void zt_changes_set_schema(struct zt_changes *changes, size_t table,
                           const struct zt_schema *schema);

/* Call before each transaction. */
void zt_changes_begin(struct zt_changes *changes);
/* A zt_part_visitor, whose context is the `struct zt_changes`. */
ZT_MUST_CHECK bool zt_changes_read(void *context, struct zt_bytes part, struct zt_error *err);
/* For an XA COMMIT whose rows were never seen: makes every table unclear. */
void zt_changes_miss_prepare(struct zt_changes *changes);

#endif
