/* Batches that wait for their transaction: in memory, or compressed in a nameless file once they
 * are many. */
#ifndef ZT_TARGET_STAGING_H
#define ZT_TARGET_STAGING_H

#include "base/temp_file.h"
#include "target/outbox.h"

/* Set the folder and zero the rest. Free it with zt_staging_free(). */
struct zt_staging {
    const char *folder;
    bool has_file;
    struct zt_temp_file file;
    off_t file_size;
    struct zt_buf tail; /* what comes after the file */
};

/* A zt_row_batch_taker, whose context is the staging. */
ZT_MUST_CHECK bool zt_staging_add(void *context, struct zt_row_batch *batch, struct zt_error *err);

/* Sees one batch, borrowed for the call. */
typedef bool zt_row_batch_visitor(void *context, const struct zt_row_batch *batch,
                                  struct zt_error *err);

/* After the last batch is added: visits them in order. */
ZT_MUST_CHECK bool zt_staging_visit(struct zt_staging *staging, zt_row_batch_visitor *visit,
                                    void *context, struct zt_error *err);
void zt_staging_free(struct zt_staging *staging);

#endif
