#include "target/outbox.h"

#include <stdlib.h>

#define MOST_HELD (10 * ZT_MIB)

static struct zt_row_batch *batch_for(struct zt_outbox *outbox, const struct zt_row_batch *rows)
{
    size_t low = 0;
    for (size_t high = outbox->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = zt_place_compare(outbox->batches[middle].place, rows->place);
        if (order == 0) {
            return &outbox->batches[middle];
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    outbox->batches = zt_realloc(outbox->batches, outbox->count + 1, sizeof *outbox->batches);
    struct zt_row_batch *batch = &outbox->batches[low];
    memmove(batch + 1, batch, (outbox->count++ - low) * sizeof *batch);
    *batch = (struct zt_row_batch){.kind = rows->kind, .place = rows->place, .form = rows->form};
    return batch;
}

static bool hand_over(struct zt_outbox *outbox, struct zt_row_batch *batch, struct zt_error *err)
{
    outbox->held_size -= batch->text.size;
    bool ok = batch->row_count == 0 || outbox->take(outbox->context, batch, err);
    zt_buf_free(&batch->text);
    batch->row_count = 0;
    batch->invalid_enums = 0;
    return ok;
}

/* The smaller batches go on growing, so that each statement carries more. */
static bool hand_over_from(struct zt_outbox *outbox, size_t least_size, struct zt_error *err)
{
    for (size_t i = 0; i < outbox->count; i++) {
        struct zt_row_batch *batch = &outbox->batches[i];
        if (batch->text.size >= least_size && !hand_over(outbox, batch, err)) {
            return false;
        }
    }
    return true;
}

bool zt_outbox_add(struct zt_outbox *outbox, const struct zt_row_batch *rows, struct zt_error *err)
{
    struct zt_row_batch *batch = batch_for(outbox, rows);
    if (!zt_row_batch_has_room(outbox->server, batch, rows, outbox->batch_size) &&
        !hand_over(outbox, batch, err)) {
        return false;
    }
    size_t size_before = batch->text.size;
    zt_row_batch_append(batch, rows);
    outbox->held_size += batch->text.size - size_before;
    outbox->row_count += rows->row_count;
    return outbox->held_size < MOST_HELD ||
           hand_over_from(outbox, outbox->held_size / outbox->count, err);
}

bool zt_outbox_flush(struct zt_outbox *outbox, struct zt_error *err)
{
    return hand_over_from(outbox, 0, err);
}

void zt_outbox_free(struct zt_outbox *outbox)
{
    for (size_t i = 0; i < outbox->count; i++) {
        zt_buf_free(&outbox->batches[i].text);
    }
    free(outbox->batches);
}
