/* Finds the live rows that hold a foreign key's value, as a writer has left them, uncommitted
 * operations included.
 *
 * The index behind it is a cache of the chains. The first lookup builds it, and each later one
 * takes in what the change index lists since, so writing costs nothing and need not know of it. */
#ifndef ZT_STORE_REFERENCES_H
#define ZT_STORE_REFERENCES_H

#include "store/database.h"
#include "store/writer.h"

/* Indexes into a schema's columns. */
struct zt_column_list {
    const size_t *columns;
    size_t count;
};

/* Replaces the contents of `value` with what a row holds there, less the trailing spaces that a
 * collation ignores. False if any of it is NULL, which refers to nothing. */
bool zt_reference_of_row(struct zt_buf *value, const struct zt_schema *schema,
                         struct zt_column_list list, struct zt_bytes row);

struct zt_references;

/* For stored columns of the table's newest schema, which must stay that. Borrows all. The caller
 * frees the result before the writer. */
struct zt_references *zt_references_new(struct zt_writer *writer, const struct zt_table *table,
                                        const struct zt_column_list *lists, size_t count);
void zt_references_free(struct zt_references *references); /* accepts NULL */

/* Brings the index up to date, as a lookup would, unless that takes more than so many keys. It then
 * clears *is_ready, and can only be freed. */
ZT_MUST_CHECK bool zt_references_prepare(struct zt_references *references, size_t most_keys,
                                         bool *is_ready, struct zt_error *err);

/* A key's live row in the newest schema, or none; borrowed until the next call. One that has no
 * lists serves for this alone, and leaves the index as it is. */
ZT_MUST_CHECK bool zt_references_find_row(struct zt_references *references, struct zt_bytes key,
                                          struct zt_bytes *row, struct zt_error *err);

/* The row is in the newest schema, and borrowed for the call. */
typedef bool zt_referrer_visitor(void *context, struct zt_bytes row, struct zt_error *err);

/* Visits the rows that have the value in one of the lists. The visitor may put operations and look
 * up others. It may see a row again that it leaves with that value. */
ZT_MUST_CHECK bool zt_references_visit(struct zt_references *references, size_t list,
                                       struct zt_bytes value, zt_referrer_visitor *visit,
                                       void *context, struct zt_error *err);

/* Deletes a table's index, for whoever alters or removes its committed operations or their
 * changes. No struct zt_references of it may be used across that. */
void zt_references_discard(struct zt_batch *batch, uint32_t table);
/* The same, if it has taken in any commit after that sequence. */
ZT_MUST_CHECK bool zt_references_discard_after(struct zt_db *db, uint32_t table, uint64_t sequence,
                                               struct zt_error *err);

#endif
