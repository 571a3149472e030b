#include "capture/tracking.h"

#include "base/log.h"
#include "model/table_state.h"

void zt_capture_choose_schema(struct zt_capture *capture, size_t index)
{
    struct zt_tracked *tracked = &capture->tables[index];
    const struct zt_table *table = tracked->table;
    tracked->schema = zt_table_takes_rows(table) ? zt_table_schema(table) : NULL;
    zt_changes_set_schema(capture->changes, index, tracked->schema, table->suspension.is_keyless);
}

const char *zt_capture_label(struct zt_capture *capture)
{
    capture->label.size = 0;
    zt_transaction_add_label(&capture->label, capture->transaction);
    return zt_buf_text(&capture->label);
}

void zt_capture_suspend(struct zt_capture *capture, size_t index, struct zt_suspension cause)
{
    struct zt_tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    if (!zt_tracked_is_loaded(tracked) ||
        (table->state == ZT_TABLE_DROPPED && cause.rows_still_fit) ||
        (table->state == ZT_TABLE_SUSPENDED && !tracked->schema)) {
        return;
    }
    /* The record now stands after the transaction. */
    zt_cascades_allow_deferring(capture->cascades, false);
    /* The table gets all of the transaction from the rescan, and not half of it from here. */
    capture->must_repeat |=
        tracked->written_in == capture->number && tracked->unclear_in != capture->number;
    tracked->unclear_in = capture->number;
    cause.since = capture->transaction->time;
    cause.transaction = zt_capture_label(capture);
    if (table->state != ZT_TABLE_SUSPENDED || table->suspension.changed_no_row) {
        const char *advice =
            strcmp(cause.cause, ZT_CAUSE_TEXT) == 0 ? capture->transaction->reach.advice : NULL;
        zt_log_info("%s.%s needs a rescan: transaction %s has %s%s%s", table->database, table->name,
                    cause.transaction, cause.cause, advice ? ". " : "", advice ? advice : "");
        capture->tally->needs_rescan = true;
    }
    /* A table whose rows can no longer be read must not go on resting. */
    capture->tally->needs_rescan |= !cause.rows_still_fit;
    zt_table_suspend(zt_writer_save_table(capture->setup.writer, table), table, cause);
    zt_capture_choose_schema(capture, index);
}

void zt_capture_take_unclear(void *context, size_t index, bool rows_still_fit, const char *cause)
{
    zt_capture_suspend(context, index,
                       (struct zt_suspension){.cause = cause,
                                              .rows_still_fit = rows_still_fit,
                                              .doubts_definition = !rows_still_fit});
}

void zt_capture_cover_cascade(struct zt_capture *capture, struct zt_table *table)
{
    table->has_covered_cascade = true;
    zt_writer_save_table(capture->setup.writer, table);
}

void zt_capture_note_cascade(struct zt_capture *capture, size_t index, int64_t since)
{
    struct zt_tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    if (zt_tracked_is_loaded(tracked) && table->state != ZT_TABLE_DROPPED &&
        (!table->cascaded_since || since < table->cascaded_since)) {
        zt_table_note_cascade(table, since);
        zt_writer_save_table(capture->setup.writer, table);
        capture->tally->needs_rescan = true;
    }
}

void zt_capture_take_cascade(void *context, size_t index)
{
    struct zt_capture *capture = context;
    zt_capture_note_cascade(capture, index, capture->transaction->time);
}
