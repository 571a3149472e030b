/* The rows go through a scratch store: a scanned one as its key's first load, and each
 * before-image as a transaction of its own, so that a chain has them in the log's order. */
#include "reconcile/rewind.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/index.h"
#include "base/log.h"
#include "base/stop.h"
#include "capture/assembler.h"
#include "capture/changes.h"
#include "model/key.h"
#include "source/visibility.h"
#include "store/scratch.h"

#define RETRY_PAUSE (ZT_SECOND / 50)

struct zt_rewind {
    struct zt_rewind_setup setup;
    struct zt_watch watch;
    struct zt_changes *changes;
    struct zt_position position;
    uint64_t transactions;
    int64_t earliest_time, current_time, cascade_time;
    struct zt_index prepared; /* the XA transactions whose rows have been read */
    struct zt_disruption disruption;
    bool is_disrupting; /* the current transaction */

    struct zt_scratch scratch; /* opened for the first row */
    struct zt_buf key, other_key, row;
};

static bool open_scratch(struct zt_rewind *rewind, struct zt_error *err)
{
    return zt_scratch_open(&rewind->scratch, rewind->setup.source->settings->store_path,
                           rewind->setup.schema, err);
}

static bool put_image(struct zt_rewind *rewind, const struct zt_buf *key, struct zt_bytes row,
                      struct zt_error *err)
{
    struct zt_operation operation = {.kind = row.size ? ZT_OP_OPEN : ZT_OP_CLOSE, .row = row};
    return zt_writer_put(rewind->scratch.writer, rewind->scratch.table, zt_buf_bytes(key),
                         &operation, err);
}

static bool take_row(void *context, size_t table, struct zt_bytes before, struct zt_bytes after,
                     struct zt_error *err)
{
    (void)table;
    struct zt_rewind *rewind = context;
    if (rewind->disruption.has_ddl || rewind->disruption.has_misfit) {
        return true; /* nobody will ask for the rows */
    }
    zt_key_of_row(&rewind->key, rewind->setup.schema, before.size ? before : after);
    if (!open_scratch(rewind, err) || !put_image(rewind, &rewind->key, before, err)) {
        return false;
    }
    if (before.size && after.size) {
        zt_key_of_row(&rewind->other_key, rewind->setup.schema, after);
        if (!zt_bytes_equal(zt_buf_bytes(&rewind->key), zt_buf_bytes(&rewind->other_key)) &&
            !put_image(rewind, &rewind->other_key, (struct zt_bytes){0}, err)) {
            return false;
        }
    }
    zt_writer_end(rewind->scratch.writer, (struct zt_bytes){0});
    return !zt_writer_is_full(rewind->scratch.writer) ||
           zt_writer_commit(rewind->scratch.writer, false, err);
}

static void disrupt(struct zt_rewind *rewind, bool *kind, const char *cause)
{
    *kind = rewind->is_disrupting = true;
    snprintf(rewind->disruption.cause, sizeof rewind->disruption.cause, "%s", cause);
}

static bool take_ddl(void *context, size_t table, const struct zt_touch *touch,
                     struct zt_error *err)
{
    (void)table, (void)touch, (void)err;
    struct zt_rewind *rewind = context;
    disrupt(rewind, &rewind->disruption.has_ddl, "DDL on the table");
    return true;
}

static void take_unclear(void *context, size_t table, bool rows_still_fit, const char *cause)
{
    (void)table;
    struct zt_rewind *rewind = context;
    struct zt_disruption *disruption = &rewind->disruption;
    /* Rows after DDL may well fit the schema that it made, so they need not be waited out. */
    if (rewind->setup.schema && (rows_still_fit || !disruption->has_ddl)) {
        disrupt(rewind, rows_still_fit ? &disruption->has_unlogged_rows : &disruption->has_misfit,
                cause);
    }
}

static void take_cascade(void *context, size_t table)
{
    struct zt_rewind *rewind = context;
    rewind->cascade_time = rewind->current_time;
    if (rewind->setup.minds_cascades) {
        take_unclear(context, table, true, "a change that foreign keys may have cascaded");
    }
}

struct zt_rewind *zt_rewind_new(struct zt_rewind_setup setup)
{
    struct zt_rewind *rewind = zt_alloc(1, sizeof *rewind);
    rewind->setup = setup;
    rewind->earliest_time = INT64_MAX;
    zt_position_copy(&rewind->position, setup.position);
    return rewind;
}

void zt_rewind_free(struct zt_rewind *rewind)
{
    if (!rewind) {
        return;
    }
    zt_scratch_close(&rewind->scratch);
    zt_changes_free(rewind->changes);
    zt_arena_free(&rewind->watch.arena);
    zt_index_free(&rewind->prepared);
    zt_position_free(&rewind->position);
    zt_position_free(&rewind->disruption.after);
    zt_buf_free(&rewind->key);
    zt_buf_free(&rewind->other_key);
    zt_buf_free(&rewind->row);
    free(rewind);
}

/* A prepared transaction holds its rows' locks, so its before-images are true whatever its fate. */
static bool take_transaction(struct zt_rewind *rewind, const struct zt_transaction *transaction,
                             struct zt_error *err)
{
    enum zt_ending ending = transaction->ending;
    if (ending == ZT_ENDING_NONE) {
        return true;
    }
    rewind->transactions++;
    rewind->current_time = transaction->time;
    rewind->earliest_time = ZT_MIN(rewind->earliest_time, transaction->time);
    zt_changes_begin(rewind->changes);
    bool is_known =
        ending == ZT_ENDING_COMMIT || zt_index_put(&rewind->prepared, transaction->xid,
                                                   ending == ZT_ENDING_XA_PREPARE ? rewind : NULL);
    if (ending == ZT_ENDING_XA_COMMIT && !is_known) {
        if (rewind->setup.view &&
            !zt_view_read_parked(rewind->setup.view, transaction->xid, zt_changes_read,
                                 rewind->changes, &is_known, err)) {
            return false;
        }
        if (!is_known) {
            zt_changes_miss_prepare(rewind->changes);
        }
    }
    return zt_tape_play(transaction->tape, zt_changes_read, rewind->changes, err);
}

/* ZT_READ_ITEM once it is there. */
static enum zt_read read_up_to(struct zt_rewind *rewind, struct zt_assembler *assembler,
                               const struct zt_log_place *goal, struct zt_error *err)
{
    while (!zt_assembler_has_reached(assembler, goal)) {
        const struct zt_transaction *transaction = NULL;
        enum zt_read read = zt_assembler_next(assembler, &transaction, err);
        if (read == ZT_READ_IDLE) {
            continue;
        }
        if (read != ZT_READ_ITEM) {
            return zt_assembler_has_reached(assembler, goal) ? ZT_READ_ITEM : read;
        }
        if (!take_transaction(rewind, transaction, err)) {
            return ZT_READ_ERROR;
        }
        zt_assembler_accept(assembler);
        if (rewind->is_disrupting) {
            rewind->is_disrupting = false;
            rewind->disruption.time = transaction->time;
            zt_position_copy(&rewind->disruption.after, zt_assembler_position(assembler));
        }
    }
    return ZT_READ_ITEM;
}

static bool start_watching(struct zt_rewind *rewind, struct zt_error *err)
{
    const struct zt_rewind_setup *setup = &rewind->setup;
    if (!zt_watch_add(&rewind->watch, setup->source, setup->database, setup->table, err)) {
        return false;
    }
    rewind->changes =
        zt_changes_new(&rewind->watch, (struct zt_change_sink){take_row, take_ddl, take_unclear,
                                                               take_cascade, rewind});
    zt_changes_set_schema(rewind->changes, 0, setup->schema);
    return true;
}

bool zt_rewind_advance(struct zt_rewind *rewind, struct zt_error *err)
{
    struct zt_probe probe;
    if ((!rewind->changes && !start_watching(rewind, err)) ||
        !zt_source_probe(rewind->setup.source, &probe, err)) {
        return false;
    }
    /* The server sends only what it has synced, which can be less than it has written. */
    enum zt_read read = ZT_READ_END;
    do {
        struct zt_assembler *assembler =
            zt_assembler_open(rewind->setup.source, &rewind->watch, &rewind->position, 0, err);
        if (!assembler) {
            return false;
        }
        read = read_up_to(rewind, assembler, &probe.end, err);
        zt_position_copy(&rewind->position, zt_assembler_position(assembler));
        zt_assembler_close(assembler);
    } while (read == ZT_READ_END && zt_pause(RETRY_PAUSE, err));
    return read == ZT_READ_ITEM;
}

bool zt_rewind_settle(struct zt_rewind *rewind, struct zt_error *err)
{
    for (bool is_visible = false;;) {
        if (!zt_rewind_advance(rewind, err) ||
            !zt_position_is_visible(rewind->setup.source, rewind->setup.position,
                                    rewind->transactions, &is_visible, err)) {
            return false;
        }
        if (is_visible) {
            return true;
        }
        zt_log_progress("waiting for the source to finish commits that it has logged");
        if (!zt_pause(5 * RETRY_PAUSE, err)) {
            return false;
        }
    }
}

const struct zt_disruption *zt_rewind_disruption(const struct zt_rewind *rewind)
{
    return &rewind->disruption;
}

int64_t zt_rewind_earliest_time(const struct zt_rewind *rewind)
{
    return rewind->earliest_time;
}

int64_t zt_rewind_cascade_time(const struct zt_rewind *rewind)
{
    return rewind->cascade_time;
}

bool zt_rewind_add_scanned(struct zt_rewind *rewind, struct zt_bytes row, struct zt_error *err)
{
    struct zt_operation operation = {.kind = ZT_OP_OPEN, .origin = ZT_ORIGIN_LOAD, .row = row};
    zt_key_of_row(&rewind->key, rewind->setup.schema, row);
    return open_scratch(rewind, err) &&
           zt_writer_put_loaded(rewind->scratch.writer, rewind->scratch.table,
                                zt_buf_bytes(&rewind->key), &operation, err);
}

enum zt_step zt_rewind_next(struct zt_rewind *rewind, struct zt_bytes *key, struct zt_bytes *row,
                            struct zt_error *err)
{
    enum zt_step step = zt_scratch_next_key(&rewind->scratch, key, err);
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    struct zt_operation operation = {0};
    rewind->row.size = 0;
    while (operation.sequence == 0 &&
           (step = zt_cursor_next(rewind->scratch.cursor, &operation, err)) == ZT_STEP_ITEM) {
        zt_buf_set(&rewind->row, operation.row);
    }
    *row = zt_buf_bytes(&rewind->row);
    return step == ZT_STEP_ERROR ? step : ZT_STEP_ITEM;
}
