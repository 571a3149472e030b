/* What does not fit goes to the scratch store, where a tally's parts are one key's chain. */
#include "diff/tallies.h"

#include <stdlib.h>

#include "base/wire.h"

void zt_tallies_free(struct zt_tallies *tallies)
{
    zt_scratch_close(&tallies->scratch);
    free(tallies->items);
}

static int compare(const void *left, const void *right)
{
    const struct zt_tally *a = left;
    const struct zt_tally *b = right;
    return a->time != b->time           ? (a->time < b->time ? -1 : 1)
           : a->sequence != b->sequence ? (a->sequence < b->sequence ? -1 : 1)
                                        : (a->table > b->table) - (a->table < b->table);
}

static void add_keys(struct zt_tally *sum, const struct zt_tally *part)
{
    for (size_t i = 0; i < ZT_CHANGE_TYPES; i++) {
        sum->keys[i] += part->keys[i];
    }
}

static void append(struct zt_tallies *tallies, const struct zt_tally *tally)
{
    if (tallies->count > 0 && compare(&tallies->items[tallies->count - 1], tally) == 0) {
        add_keys(&tallies->items[tallies->count - 1], tally);
    } else {
        tallies->items[tallies->count++] = *tally;
    }
}

static void sum_up(struct zt_tallies *tallies)
{
    size_t count = tallies->count;
    if (count > 1) {
        qsort(tallies->items, count, sizeof *tallies->items, compare);
    }
    tallies->count = 0;
    for (size_t i = 0; i < count; i++) {
        append(tallies, &tallies->items[i]);
    }
}

static bool spill(struct zt_tallies *tallies, struct zt_error *err)
{
    struct zt_scratch *scratch = &tallies->scratch;
    ZT_LOCAL_BUF(key);
    bool ok = zt_scratch_open(scratch, tallies->folder, err);
    for (size_t i = 0; ok && i < tallies->count; i++) {
        const struct zt_tally *tally = &tallies->items[i];
        key.size = 0;
        zt_write_be(&key, (uint64_t)tally->time ^ (UINT64_C(1) << 63), sizeof tally->time);
        zt_write_be(&key, tally->sequence, sizeof tally->sequence);
        zt_write_be(&key, tally->table, sizeof tally->table);
        struct zt_operation part = {.row = zt_bytes_of(tally, sizeof *tally)};
        ok = zt_writer_put(scratch->writer, scratch->table, zt_buf_bytes(&key), &part, err);
    }
    tallies->count = 0;
    if (ok) {
        zt_writer_end(scratch->writer, (struct zt_bytes){0});
    }
    return ok && zt_writer_commit(scratch->writer, false, err);
}

bool zt_tallies_add(struct zt_tallies *tallies, const struct zt_tally *tally, struct zt_error *err)
{
    if (!tallies->items) {
        tallies->items = zt_alloc(tallies->limit, sizeof *tallies->items);
    }
    append(tallies, tally);
    if (tallies->count < tallies->limit) {
        return true;
    }
    sum_up(tallies);
    return tallies->count < tallies->limit / 2 || spill(tallies, err);
}

static bool visit_spilled(struct zt_scratch *scratch, zt_tally_visitor *visit, void *context,
                          struct zt_error *err)
{
    struct zt_bytes key;
    enum zt_step step;
    zt_scratch_rewind(scratch);
    while ((step = zt_scratch_next_key(scratch, &key, err)) == ZT_STEP_ITEM) {
        struct zt_tally sum = {0};
        struct zt_operation part;
        while ((step = zt_cursor_next(scratch->cursor, &part, err)) == ZT_STEP_ITEM) {
            struct zt_tally earlier = sum;
            memcpy(&sum, part.row.data, sizeof sum);
            add_keys(&sum, &earlier);
        }
        if (step == ZT_STEP_ERROR || !visit(context, &sum, err)) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

bool zt_tallies_visit(struct zt_tallies *tallies, zt_tally_visitor *visit, void *context,
                      struct zt_error *err)
{
    sum_up(tallies);
    if (tallies->scratch.table) {
        return (tallies->count == 0 || spill(tallies, err)) &&
               visit_spilled(&tallies->scratch, visit, context, err);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < tallies->count; i++) {
        ok = visit(context, &tallies->items[i], err);
    }
    return ok;
}
