#include "capture/capture.h"

#include <stdlib.h>

#include "base/log.h"
#include "capture/changes.h"
#include "capture/ledger.h"
#include "capture/open_rows.h"
#include "model/key.h"
#include "schema/identity.h"
#include "schema/soft_delete.h"

struct tracked {
    struct zt_table *table;
    const struct zt_schema *schema;
    struct zt_soft_delete soft_delete;
    uint64_t written_in, unclear_in; /* the last such transaction, by its number here */
};

struct zt_capture {
    struct zt_capture_setup setup;
    struct zt_changes *changes;
    int64_t complete_until, late_before; /* the second is worked out from the first */
    uint64_t late_in;                    /* the last late transaction, by its number */
    struct zt_buf key, old_key, label;

    /* Of the current transaction: */
    const struct zt_transaction *transaction;
    struct zt_capture_tally *tally;
    uint64_t number, operations;
    bool must_repeat;

    struct tracked tables[];
};

static void choose_schema(struct zt_capture *capture, size_t index)
{
    struct tracked *tracked = &capture->tables[index];
    const struct zt_table *table = tracked->table;
    bool takes_rows =
        table && (table->state == ZT_TABLE_FOLLOWED ||
                  (table->state == ZT_TABLE_SUSPENDED && table->suspension.rows_still_fit));
    tracked->schema = takes_rows ? zt_table_schema(table) : NULL;
    zt_changes_set_schema(capture->changes, index, tracked->schema);
}

static bool is_loaded(const struct tracked *tracked)
{
    return tracked->table && tracked->table->state != ZT_TABLE_UNLOADED;
}

static const char *label_of(struct zt_capture *capture)
{
    capture->label.size = 0;
    zt_transaction_add_label(&capture->label, capture->transaction);
    return zt_buf_text(&capture->label);
}

static void note_first_write(struct zt_capture *capture, struct tracked *tracked)
{
    const struct zt_progress *progress = &zt_writer_state(capture->setup.writer)->progress;
    tracked->written_in = capture->number;
    if (capture->complete_until != progress->complete_until) {
        capture->complete_until = progress->complete_until;
        capture->late_before = zt_end_of_complete_days(progress);
    }
    if (capture->transaction->time < capture->late_before && !capture->setup.is_replay) {
        zt_ledger_raise_revision(capture->setup.writer, tracked->table);
        capture->tally->late_commits += capture->late_in != capture->number;
        capture->late_in = capture->number;
    }
}

/* No row closes the key's chain. */
static bool put(struct zt_capture *capture, struct tracked *tracked, struct zt_bytes key,
                struct zt_bytes row, struct zt_error *err)
{
    struct zt_operation operation = {
        .kind = row.size == 0                                    ? ZT_OP_CLOSE
                : zt_is_soft_deleted(&tracked->soft_delete, row) ? ZT_OP_SOFT_DELETE
                                                                 : ZT_OP_OPEN,
        .origin = ZT_ORIGIN_BINLOG,
        .time.micros = capture->transaction->time,
        .schema = (uint32_t)tracked->table->schema_count - 1,
        .row = row,
    };
    if (tracked->written_in != capture->number) {
        note_first_write(capture, tracked);
    }
    capture->operations++;
    return zt_writer_put(capture->setup.writer, tracked->table, key, &operation, err);
}

static bool take_row(void *context, size_t index, struct zt_bytes before, struct zt_bytes after,
                     struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct tracked *tracked = &capture->tables[index];
    if (tracked->unclear_in == capture->number || zt_bytes_equal(before, after)) {
        return true;
    }
    zt_key_of_row(&capture->key, tracked->schema, after.size ? after : before);
    struct zt_bytes key = zt_buf_bytes(&capture->key);
    if (before.size && after.size) {
        zt_key_of_row(&capture->old_key, tracked->schema, before);
        struct zt_bytes old_key = zt_buf_bytes(&capture->old_key);
        if (!zt_bytes_equal(old_key, key) &&
            !put(capture, tracked, old_key, (struct zt_bytes){0}, err)) {
            return false;
        }
    }
    return put(capture, tracked, key, after, err);
}

static void suspend(void *context, size_t index, bool rows_still_fit, const char *cause)
{
    struct zt_capture *capture = context;
    struct tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    if (!is_loaded(tracked) || (table->state == ZT_TABLE_DROPPED && rows_still_fit) ||
        (table->state == ZT_TABLE_SUSPENDED && !tracked->schema)) {
        return;
    }
    /* The table gets all of the transaction from the rescan, and not half of it from here. */
    capture->must_repeat |=
        tracked->written_in == capture->number && tracked->unclear_in != capture->number;
    tracked->unclear_in = capture->number;
    if (table->state != ZT_TABLE_SUSPENDED) {
        zt_log_info("%s.%s needs a rescan: transaction %s has %s", table->database, table->name,
                    label_of(capture), cause);
        capture->tally->needs_rescan = true;
    }
    zt_ledger_suspend(capture->setup.writer, table,
                      (struct zt_suspension){.since = capture->transaction->time,
                                             .cause = cause,
                                             .transaction = label_of(capture),
                                             .rows_still_fit = rows_still_fit});
    choose_schema(capture, index);
}

static bool close_all(struct zt_capture *capture, struct tracked *tracked, struct zt_error *err)
{
    struct zt_view *view = zt_view_open(capture->setup.store, err);
    if (!view) {
        return false;
    }
    struct zt_open_rows rows = {.cursor = zt_cursor_open(view, tracked->table)};
    enum zt_step step;
    while ((step = zt_open_rows_next(&rows, err)) == ZT_STEP_ITEM &&
           put(capture, tracked, rows.key, (struct zt_bytes){0}, err)) {
    }
    zt_open_rows_close(&rows);
    zt_view_close(view);
    return step == ZT_STEP_END;
}

static bool take_ddl(void *context, size_t index, const struct zt_touch *touch,
                     struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    struct zt_writer *writer = capture->setup.writer;
    if (!is_loaded(tracked)) {
        return true;
    }
    /* Its history may reach past this statement, as an imported one's does. */
    bool is_detached = table->state == ZT_TABLE_SUSPENDED && !table->suspension.transaction[0];
    zt_identity_follow(&zt_writer_state(writer)->arena, table, touch);
    zt_writer_save_table(writer, table);
    if (touch->effect == ZT_EFFECT_CHANGED || is_detached) {
        suspend(capture, index, false, "DDL on the table");
        return true;
    }
    bool is_dropped = touch->effect == ZT_EFFECT_DROPPED;
    zt_log_warning("%s.%s was %s by transaction %s: its chains close", table->database, table->name,
                   is_dropped ? "dropped or renamed" : "truncated", label_of(capture));
    if (is_dropped && table->state == ZT_TABLE_SUSPENDED) {
        suspend(capture, index, false, "DDL on the table");
    } else if (is_dropped) {
        table->state = ZT_TABLE_DROPPED;
        choose_schema(capture, index);
    }
    return close_all(capture, tracked, err);
}

static void take_cascade(void *context, size_t index)
{
    struct zt_capture *capture = context;
    struct tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    if (is_loaded(tracked) && table->state != ZT_TABLE_DROPPED && !table->cascaded_since) {
        table->cascaded_since = capture->transaction->time;
        zt_writer_save_table(capture->setup.writer, table);
        capture->tally->needs_rescan = true;
    }
}

struct zt_capture *zt_capture_new(struct zt_capture_setup setup, struct zt_error *err)
{
    size_t count = setup.watch->followed_count;
    struct zt_capture *capture = zt_alloc(1, sizeof *capture + count * sizeof(struct tracked));
    capture->setup = setup;
    capture->late_before = INT64_MIN;
    capture->changes = zt_changes_new(
        setup.watch, (struct zt_change_sink){take_row, take_ddl, suspend, take_cascade, capture});
    for (size_t i = 0; i < count; i++) {
        struct tracked *tracked = &capture->tables[i];
        tracked->table = setup.tables[i];
        choose_schema(capture, i);
        if (tracked->schema &&
            !zt_soft_delete_prepare(&tracked->soft_delete, tracked->table, err)) {
            zt_capture_free(capture);
            return NULL;
        }
    }
    return capture;
}

void zt_capture_free(struct zt_capture *capture)
{
    if (!capture) {
        return;
    }
    for (size_t i = 0; i < capture->setup.watch->followed_count; i++) {
        zt_buf_free(&capture->tables[i].soft_delete.value);
    }
    zt_changes_free(capture->changes);
    zt_buf_free(&capture->key);
    zt_buf_free(&capture->old_key);
    zt_buf_free(&capture->label);
    free(capture);
}

static bool park(void *context, struct zt_bytes part, struct zt_error *err)
{
    struct zt_capture *capture = context;
    return zt_writer_park(capture->setup.writer, capture->transaction->xid, part, err);
}

static bool read_changes(struct zt_capture *capture, struct zt_error *err)
{
    const struct zt_transaction *transaction = capture->transaction;
    bool is_parked = true;
    capture->must_repeat = false;
    capture->operations = 0;
    zt_changes_begin(capture->changes);
    if (transaction->ending == ZT_ENDING_XA_COMMIT &&
        !zt_writer_read_parked(capture->setup.writer, transaction->xid, zt_changes_read,
                               capture->changes, &is_parked, err)) {
        return false;
    }
    if (!is_parked) {
        zt_changes_miss_prepare(capture->changes);
    }
    return zt_tape_play(transaction->tape, zt_changes_read, capture->changes, err);
}

static bool write_commit(struct zt_capture *capture, struct zt_error *err)
{
    struct zt_writer *writer = capture->setup.writer;
    capture->number++;
    bool ok = read_changes(capture, err);
    while (ok && capture->must_repeat) {
        ok = zt_writer_rollback(writer, err) && read_changes(capture, err);
    }
    if (ok && capture->operations > 0) {
        label_of(capture);
        zt_writer_end(writer, zt_buf_bytes(&capture->label));
        capture->tally->operations += capture->operations;
    }
    return ok;
}

bool zt_capture_apply(struct zt_capture *capture, const struct zt_transaction *transaction,
                      struct zt_capture_tally *tally, struct zt_error *err)
{
    struct zt_writer *writer = capture->setup.writer;
    capture->transaction = transaction;
    capture->tally = tally;
    switch (transaction->ending) {
    case ZT_ENDING_NONE:
        break;
    case ZT_ENDING_COMMIT:
        return zt_tape_length(transaction->tape) == 0 || write_commit(capture, err);
    case ZT_ENDING_XA_PREPARE:
        zt_writer_unpark(writer, transaction->xid);
        return zt_tape_play(transaction->tape, park, capture, err);
    case ZT_ENDING_XA_COMMIT:
        if (!write_commit(capture, err)) {
            return false;
        }
        zt_writer_unpark(writer, transaction->xid);
        break;
    case ZT_ENDING_XA_ROLLBACK:
        zt_writer_unpark(writer, transaction->xid);
        break;
    }
    return true;
}
