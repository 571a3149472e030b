/* Sorts rows into one batch for each table, in bounded memory. */
#ifndef ZT_TARGET_OUTBOX_H
#define ZT_TARGET_OUTBOX_H

#include "target/batch.h"

/* Enough that a statement's own cost does not count. */
#define ZT_BATCH_BYTES ZT_MIB

/* May take the batch's text, by leaving an empty buffer in its stead. */
typedef bool zt_row_batch_taker(void *context, struct zt_row_batch *batch, struct zt_error *err);

/* Set the first four members and zero the rest. Free it with zt_outbox_free(). */
struct zt_outbox {
    const struct zt_server *server;
    size_t batch_size; /* the most text, unless one row has more */
    zt_row_batch_taker *take;
    void *context;

    struct zt_row_batch *batches; /* by place */
    size_t count;
    size_t held_size;
    uint64_t row_count; /* of all that was ever added */
};

ZT_MUST_CHECK bool zt_outbox_add(struct zt_outbox *outbox, const struct zt_row_batch *rows,
                                 struct zt_error *err);
/* Hands over every batch, full or not. */
ZT_MUST_CHECK bool zt_outbox_flush(struct zt_outbox *outbox, struct zt_error *err);
void zt_outbox_free(struct zt_outbox *outbox);

#endif
