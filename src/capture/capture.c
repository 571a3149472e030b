#include "capture/capture.h"

#include <stdlib.h>

#include "capture/ddl.h"
#include "capture/operations.h"
#include "capture/prepared.h"

struct zt_capture *zt_capture_new(struct zt_capture_setup setup, struct zt_error *err)
{
    size_t count = setup.watch->followed_count;
    struct zt_capture *capture = zt_alloc(1, sizeof *capture + count * sizeof(struct zt_tracked));
    capture->setup = setup;
    capture->table_count = count;
    capture->late_before = INT64_MIN;
    capture->cascades = zt_cascades_new(setup.watch, setup.writer, setup.tables);
    capture->changes = zt_changes_new(setup.watch, capture->cascades);
    for (size_t i = 0; i < count; i++) {
        struct zt_tracked *tracked = &capture->tables[i];
        tracked->table = setup.tables[i];
        zt_capture_choose_schema(capture, i);
        if (tracked->schema &&
            !zt_soft_delete_prepare(&tracked->soft_delete, tracked->table, err)) {
            zt_capture_free(capture);
            return NULL;
        }
    }
    return capture;
}

void zt_capture_note_commit(struct zt_capture *capture)
{
    for (size_t i = 0; capture->has_audits && i < capture->table_count; i++) {
        zt_key_audit_close(capture->tables[i].audit);
        zt_references_free(capture->tables[i].stored);
        capture->tables[i].audit = NULL;
        capture->tables[i].stored = NULL;
    }
    capture->has_audits = false;
    zt_cascades_rest(capture->cascades);
}

void zt_capture_free(struct zt_capture *capture)
{
    if (!capture) {
        return;
    }
    zt_capture_note_commit(capture);
    for (size_t i = 0; i < capture->table_count; i++) {
        zt_buf_free(&capture->tables[i].soft_delete.value);
    }
    zt_changes_free(capture->changes);
    zt_cascades_free(capture->cascades);
    zt_arena_free(&capture->server.arena);
    zt_multimap_free(&capture->predecessors);
    zt_buf_free(&capture->key);
    zt_buf_free(&capture->old_key);
    zt_buf_free(&capture->label);
    free(capture);
}

static bool park(struct zt_capture *capture, struct zt_error *err)
{
    const struct zt_transaction *transaction = capture->transaction;
    struct zt_prepared prepared = {.writer = capture->setup.writer,
                                   .xid = transaction->xid,
                                   .tables = capture->setup.tables,
                                   .table_count = capture->table_count,
                                   .cascades = capture->cascades};
    zt_writer_unpark(prepared.writer, prepared.xid);
    /* By the commit, a scan may have found that a table's last schema still holds. */
    for (size_t i = 0; i < capture->table_count; i++) {
        const struct zt_tracked *tracked = &capture->tables[i];
        if (!tracked->schema && tracked->table->schema_count > 0) {
            zt_changes_set_schema(capture->changes, i, zt_table_schema(tracked->table), false);
        }
    }
    zt_cascades_begin(capture->cascades, transaction->time);
    zt_changes_begin(capture->changes, zt_prepared_sink(&prepared));
    bool ok =
        zt_writer_park(prepared.writer, prepared.xid, 0, (struct zt_bytes){0}, err) &&
        zt_transaction_buffer_visit(transaction->buffer, zt_changes_read, capture->changes, err);
    for (size_t i = 0; i < capture->table_count; i++) {
        if (!capture->tables[i].schema) {
            zt_capture_choose_schema(capture, i);
        }
    }
    return zt_prepared_finish(&prepared, ok, err);
}

static bool read_parked(void *context, const struct zt_parked_part *part, struct zt_error *err)
{
    struct zt_capture *capture = context;
    for (size_t i = 0; part->table != 0 && i < capture->table_count; i++) {
        if (capture->tables[i].table->id == part->table) {
            return zt_changes_read_parked(capture->changes, i, part, err);
        }
    }
    return part->table != 0 || zt_changes_read(capture->changes, part->bytes, err);
}

static bool read_changes(struct zt_capture *capture, struct zt_error *err)
{
    const struct zt_transaction *transaction = capture->transaction;
    bool is_parked = true;
    capture->must_repeat = false;
    capture->operations = 0;
    zt_cascades_begin(capture->cascades, transaction->time);
    zt_changes_begin(capture->changes,
                     (struct zt_change_sink){.row = zt_capture_take_row,
                                             .cascaded_row = zt_capture_take_cascaded_row,
                                             .ddl = zt_capture_take_ddl,
                                             .unclear = zt_capture_take_unclear,
                                             .cascade = zt_capture_take_cascade,
                                             .evolve = zt_capture_evolve,
                                             .context = capture});
    if (transaction->ending == ZT_ENDING_XA_COMMIT &&
        !zt_writer_read_parked(capture->setup.writer, transaction->xid, read_parked, capture,
                               &is_parked, err)) {
        return false;
    }
    if (!is_parked) {
        zt_changes_miss_prepare(capture->changes);
    }
    return zt_transaction_buffer_visit(transaction->buffer, zt_changes_read, capture->changes, err);
}

static bool write_commit(struct zt_capture *capture, struct zt_error *err)
{
    struct zt_writer *writer = capture->setup.writer;
    capture->number++;
    zt_multimap_free(&capture->predecessors);
    capture->has_fill = capture->has_forgotten_move = false;
    bool ok = read_changes(capture, err);
    while (ok && capture->must_repeat) {
        ok = zt_writer_rollback(writer, err) && read_changes(capture, err);
    }
    if (ok && (capture->operations > 0 || capture->has_fill)) {
        zt_capture_label(capture);
        zt_writer_end(writer, zt_buf_bytes(&capture->label));
        capture->tally->operations += capture->operations;
    }
    return ok;
}

static bool write_ending(struct zt_capture *capture, struct zt_error *err)
{
    struct zt_writer *writer = capture->setup.writer;
    const struct zt_transaction *transaction = capture->transaction;
    switch (transaction->ending) {
    case ZT_ENDING_NONE:
        break;
    case ZT_ENDING_COMMIT:
        return zt_transaction_buffer_length(transaction->buffer) == 0 || write_commit(capture, err);
    case ZT_ENDING_XA_PREPARE:
        return park(capture, err);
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

bool zt_capture_apply(struct zt_capture *capture, const struct zt_transaction *transaction,
                      struct zt_capture_tally *tally, struct zt_error *err)
{
    capture->transaction = transaction;
    capture->tally = tally;
    /* What text has reached is noted by the indexes of this watch. */
    zt_cascades_allow_deferring(capture->cascades, capture->setup.may_defer &&
                                                       !transaction->has_ddl &&
                                                       !transaction->reach.tables);
    bool ok = write_ending(capture, err);
    tally->has_deferred = zt_cascades_defers_any(capture->cascades);
    return tally->has_deferred ? zt_writer_rollback(capture->setup.writer, err) : ok;
}

bool zt_capture_defers(const struct zt_capture *capture, const struct zt_table *table)
{
    for (size_t i = 0; i < capture->table_count; i++) {
        if (capture->tables[i].table == table) {
            return zt_cascades_defers(capture->cascades, i);
        }
    }
    return false;
}
