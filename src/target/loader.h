/* Sends a rebuild's batches over connections of its own, while the caller makes more. */
#ifndef ZT_TARGET_LOADER_H
#define ZT_TARGET_LOADER_H

#include "target/batch.h"

struct zt_loader;

/* A small rebuild, or one that gets no more connections, goes over `sql`, on the caller's thread.
 * The caller ends the result with zt_loader_finish(). */
struct zt_loader *zt_loader_new(struct zt_sql *sql, const char *database);

/* Takes the batch's text, and borrows `table` until the end. May report an earlier batch's
 * failure. */
ZT_MUST_CHECK bool zt_loader_send(struct zt_loader *loader, const char *table,
                                  struct zt_row_batch *batch, struct zt_error *err);

/* Waits until every batch is committed, and frees the loader. */
ZT_MUST_CHECK bool zt_loader_finish(struct zt_loader *loader, struct zt_error *err);

#endif
