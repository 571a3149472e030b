/* Replaces all of a table's chains with others, in one atomic step and in bounded memory.
 *
 * The new ones are written under a new table id, which the record takes on in the last commit.
 * Until then readers see the old ones, and the next writer after a crash deletes the new. */
#ifndef ZT_STORE_REFILING_H
#define ZT_STORE_REFILING_H

#include "store/writer.h"

struct zt_refiling;

/* Commits. The writer may store no operation until the refiling is closed. */
struct zt_refiling *zt_refiling_begin(struct zt_writer *writer, struct zt_table *table,
                                      struct zt_error *err);
/* Deletes the new chains, unless it has finished. Accepts NULL, and suits ZT_SCOPED. */
void zt_refiling_close(struct zt_refiling **refiling);

/* The operation keeps its sequence, which must be committed. Fastest in key order. */
ZT_MUST_CHECK bool zt_refiling_put(struct zt_refiling *refiling, struct zt_bytes key,
                                   const struct zt_operation *operation, struct zt_error *err);

/* Gives the table the new chains, with its record as the caller has edited it by now. Commits. */
ZT_MUST_CHECK bool zt_refiling_finish(struct zt_refiling *refiling, struct zt_error *err);

#endif
