#include "capture/capture.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/multimap.h"
#include "capture/changes.h"
#include "capture/departures.h"
#include "capture/key_audit.h"
#include "capture/open_rows.h"
#include "capture/prepared.h"
#include "capture/redefine.h"
#include "capture/relatives.h"
#include "model/key.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "schema/ancestry.h"
#include "schema/soft_delete.h"
#include "source/ddl_settings.h"
#include "store/references.h"

#define MAX_PREDECESSORS (1u << 19)

struct tracked {
    struct zt_table *table;
    const struct zt_schema *schema;
    struct zt_soft_delete soft_delete;
    struct zt_key_audit *audit;   /* while it is keyless; opened for the first row after a commit */
    struct zt_references *stored; /* likewise, while a cascade awaits its rescan */
    uint64_t written_in, unclear_in; /* the last such transaction, by its number here */
};

struct zt_capture {
    struct zt_capture_setup setup;
    struct zt_changes *changes;
    struct zt_cascades *cascades;
    int64_t complete_until, late_before; /* the second is worked out from the first */
    uint64_t late_in;                    /* the last late transaction, by its number */
    struct zt_buf key, old_key, label;

    /* Of the current transaction: */
    const struct zt_transaction *transaction;
    struct zt_capture_tally *tally;
    uint64_t number, operations;
    bool must_repeat, has_fill;
    enum zt_origin origin;           /* of the row at hand */
    struct zt_multimap predecessors; /* by table and key */
    bool has_forgotten_move;         /* of a soft-deleted row, since that map was full */

    bool has_audits;
    struct zt_settings_cache server;
    size_t table_count;
    struct tracked tables[];
};

static void choose_schema(struct zt_capture *capture, size_t index)
{
    struct tracked *tracked = &capture->tables[index];
    const struct zt_table *table = tracked->table;
    tracked->schema = zt_table_takes_rows(table) ? zt_table_schema(table) : NULL;
    zt_changes_set_schema(capture->changes, index, tracked->schema, table->suspension.is_keyless);
}

static bool is_loaded(const struct tracked *tracked)
{
    return tracked->table->state != ZT_TABLE_UNLOADED;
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
    if (capture->transaction->time < capture->late_before) {
        tracked->table->revision++;
        zt_writer_save_table(capture->setup.writer, tracked->table);
        capture->tally->late_commits += capture->late_in != capture->number;
        capture->late_in = capture->number;
    }
}

/* No row closes the key's chain. */
static enum zt_operation_kind kind_of(const struct tracked *tracked, struct zt_bytes row)
{
    return row.size == 0                                    ? ZT_OP_CLOSE
           : zt_is_soft_deleted(&tracked->soft_delete, row) ? ZT_OP_SOFT_DELETE
                                                            : ZT_OP_OPEN;
}

static bool put(struct zt_capture *capture, struct tracked *tracked, struct zt_bytes key,
                struct zt_bytes row, enum zt_predecessor predecessor, struct zt_error *err)
{
    struct zt_operation operation = {
        .kind = kind_of(tracked, row),
        .origin = capture->origin,
        .time.micros = capture->transaction->time,
        .schema = (uint32_t)tracked->table->schema_count - 1,
        .predecessor = predecessor,
        .row = row,
    };
    if (tracked->written_in != capture->number) {
        note_first_write(capture, tracked);
    }
    capture->operations++;
    return zt_writer_put(capture->setup.writer, tracked->table, key, &operation, err);
}

static void suspend(struct zt_capture *capture, size_t index, struct zt_suspension cause)
{
    struct tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    if (!is_loaded(tracked) || (table->state == ZT_TABLE_DROPPED && cause.rows_still_fit) ||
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
    cause.transaction = label_of(capture);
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
    choose_schema(capture, index);
}

static void take_unclear(void *context, size_t index, bool rows_still_fit, const char *cause)
{
    suspend(context, index,
            (struct zt_suspension){.cause = cause,
                                   .rows_still_fit = rows_still_fit,
                                   .doubts_definition = !rows_still_fit});
}

static bool audit_row(struct zt_capture *capture, size_t index, struct zt_bytes before,
                      struct zt_bytes after, struct zt_error *err)
{
    struct tracked *tracked = &capture->tables[index];
    if (!tracked->audit) {
        tracked->audit = zt_key_audit_open(capture->setup.store, tracked->table, err);
        capture->has_audits = true;
    }
    bool is_sound = true;
    bool ok = tracked->audit;
    for (int is_after = 0; ok && is_after <= 1; is_after++) {
        struct zt_bytes row = is_after ? after : before;
        if (row.size > 0) {
            zt_key_of_row(&capture->key, tracked->schema, row);
            enum zt_operation_kind kind = kind_of(tracked, row);
            ok = zt_key_audit_step(tracked->audit, zt_buf_bytes(&capture->key),
                                   is_after ? ZT_OP_CLOSE : kind, is_after ? kind : ZT_OP_CLOSE,
                                   &is_sound, err);
        }
    }
    if (!is_sound) {
        take_unclear(capture, index, false,
                     "rows that may share a key, which no index keeps unique");
    }
    return ok;
}

/* What the key held before the transaction, given the row that it has now, and whether that `moves`
 * to another key. A later write replaces the operation, so the answer is remembered. */
static enum zt_predecessor predecessor_of(struct zt_capture *capture, size_t index,
                                          struct zt_bytes key, struct zt_bytes row, bool moves)
{
    const struct tracked *tracked = &capture->tables[index];
    struct zt_multimap *seen = &capture->predecessors;
    if (!tracked->table->soft_delete_column) {
        return ZT_PREDECESSOR_UNKNOWN;
    }
    /* One hash alone would confuse some keys of a large transaction. */
    const uint32_t kinds = ZT_PREDECESSOR_DISPLACED + 1;
    uint32_t hash = libdeflate_crc32((uint32_t)index, key.data, key.size);
    uint32_t check = libdeflate_adler32((uint32_t)index, key.data, key.size) * kinds;
    enum zt_predecessor known = ZT_PREDECESSOR_UNKNOWN;
    for (uint32_t place = 0, entry = 0;
         seen->count > 0 && zt_multimap_next(seen, hash, &place, &entry);) {
        if (entry - check < kinds && entry - check > known) {
            known = (enum zt_predecessor)(entry - check);
        }
    }
    enum zt_predecessor found = known;
    if (!known && !capture->has_forgotten_move) {
        enum zt_operation_kind kind = kind_of(tracked, row);
        found = kind == ZT_OP_CLOSE         ? ZT_PREDECESSOR_NONE
                : kind == ZT_OP_SOFT_DELETE ? ZT_PREDECESSOR_SOFT_DELETED
                                            : ZT_PREDECESSOR_UNKNOWN;
    }
    if (found == ZT_PREDECESSOR_SOFT_DELETED && (moves || row.size == 0)) {
        found = ZT_PREDECESSOR_DISPLACED;
    }
    if (found != known && (known || seen->count < MAX_PREDECESSORS)) {
        zt_multimap_add(seen, hash, check + found);
    } else if (found != known && found == ZT_PREDECESSOR_DISPLACED) {
        capture->has_forgotten_move = true;
    }
    return found;
}

/* Call where the log overwrites what a cascade may have left. */
static void cover_cascade(struct zt_capture *capture, struct zt_table *table)
{
    table->has_covered_cascade = true;
    zt_writer_save_table(capture->setup.writer, table);
}

/* A cascade that was not worked out shows where an event finds another row than the stored one. */
static bool expect_row(struct zt_capture *capture, struct tracked *tracked, struct zt_bytes key,
                       struct zt_bytes row, struct zt_error *err)
{
    struct zt_table *table = tracked->table;
    if (!table->cascaded_since || table->has_covered_cascade || table->state != ZT_TABLE_FOLLOWED) {
        return true;
    }
    if (!tracked->stored) {
        tracked->stored = zt_references_new(capture->setup.writer, table, NULL, 0);
        capture->has_audits = true;
    }
    struct zt_bytes stored;
    if (!zt_references_find_row(tracked->stored, key, &stored, err)) {
        return false;
    }
    if (kind_of(tracked, row) == ZT_OP_OPEN ? !zt_bytes_equal(stored, row) : stored.size > 0) {
        cover_cascade(capture, table);
    }
    return true;
}

static bool take_row(void *context, size_t index, struct zt_bytes before, struct zt_bytes after,
                     struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct tracked *tracked = &capture->tables[index];
    if (tracked->schema && tracked->table->suspension.is_keyless &&
        !audit_row(capture, index, before, after, err)) {
        return false;
    }
    if (!tracked->schema || tracked->unclear_in == capture->number ||
        zt_bytes_equal(before, after)) {
        return true;
    }
    zt_key_of_row(&capture->key, tracked->schema, after.size ? after : before);
    struct zt_bytes key = zt_buf_bytes(&capture->key);
    if (before.size && after.size) {
        zt_key_of_row(&capture->old_key, tracked->schema, before);
        struct zt_bytes old_key = zt_buf_bytes(&capture->old_key);
        if (!zt_bytes_equal(old_key, key)) {
            if (!expect_row(capture, tracked, old_key, before, err) ||
                !put(capture, tracked, old_key, (struct zt_bytes){0},
                     predecessor_of(capture, index, old_key, before, true), err)) {
                return false;
            }
            before = (struct zt_bytes){0};
        }
    }
    return expect_row(capture, tracked, key, before, err) &&
           put(capture, tracked, key, after, predecessor_of(capture, index, key, before, false),
               err);
}

static bool take_cascaded_row(void *context, size_t index, struct zt_bytes before,
                              struct zt_bytes after, struct zt_error *err)
{
    struct zt_capture *capture = context;
    capture->origin = ZT_ORIGIN_CASCADE;
    bool ok = take_row(capture, index, before, after, err);
    capture->origin = ZT_ORIGIN_BINLOG;
    return ok;
}

static void note_cascade(struct zt_capture *capture, size_t index, int64_t since)
{
    struct tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    if (is_loaded(tracked) && table->state != ZT_TABLE_DROPPED &&
        (!table->cascaded_since || since < table->cascaded_since)) {
        zt_table_note_cascade(table, since);
        zt_writer_save_table(capture->setup.writer, table);
        capture->tally->needs_rescan = true;
    }
}

static void take_cascade(void *context, size_t index)
{
    struct zt_capture *capture = context;
    note_cascade(capture, index, capture->transaction->time);
}

static bool awaits_earlier_cascade(const struct zt_capture *capture, const struct zt_table *table)
{
    return table->cascaded_since && table->cascaded_since < capture->transaction->time;
}

static bool close_all(struct zt_capture *capture, struct tracked *tracked, struct zt_error *err)
{
    if (awaits_earlier_cascade(capture, tracked->table)) {
        cover_cascade(capture, tracked->table);
    }
    struct zt_view *view = zt_view_open_table(capture->setup.store, tracked->table->id, err);
    if (!view) {
        return false;
    }
    struct zt_open_rows rows = {.cursor = zt_cursor_open(view, tracked->table)};
    enum zt_step step;
    while ((step = zt_open_rows_next(&rows, err)) == ZT_STEP_ITEM &&
           put(capture, tracked, rows.key, (struct zt_bytes){0}, ZT_PREDECESSOR_UNKNOWN, err)) {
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
    if (touch->effect == ZT_EFFECT_COSMETIC) {
        suspend(capture, index,
                (struct zt_suspension){.cause = ZT_CAUSE_KEY_INDEX,
                                       .rows_still_fit = true,
                                       .is_keyless = true,
                                       .changed_no_row = true});
        return true;
    }
    zt_writer_save_table(writer, table);
    /* A detached table's history may reach past this statement, as an imported one's does. */
    if (touch->effect == ZT_EFFECT_CHANGED || zt_table_is_detached(table)) {
        suspend(capture, index, (struct zt_suspension){.cause = ZT_CAUSE_DDL});
        return true;
    }
    bool is_dropped = touch->effect == ZT_EFFECT_DROPPED;
    zt_log_warning("%s.%s was %s by transaction %s: its chains close", table->database, table->name,
                   is_dropped ? "dropped or renamed" : "truncated", label_of(capture));
    if (is_dropped && table->state == ZT_TABLE_SUSPENDED) {
        suspend(capture, index, (struct zt_suspension){.cause = ZT_CAUSE_DDL});
    } else if (is_dropped) {
        zt_table_note_drop(table);
        choose_schema(capture, index);
    }
    return close_all(capture, tracked, err);
}

/* A rescan that is due anyway finds the defaults too, in rows that may not fit the schema yet. */
static void take_values(struct zt_capture *capture, size_t index, struct zt_redefined redefined)
{
    struct zt_table *table = capture->tables[index].table;
    if (!redefined.keeps_rows || (redefined.has_defaults && table->state != ZT_TABLE_FOLLOWED)) {
        suspend(capture, index,
                (struct zt_suspension){
                    .cause = ZT_CAUSE_DDL, .rows_still_fit = true, .impact = redefined.impact});
        return;
    }
    zt_log_info("%s.%s was altered by transaction %s, which changes no value", table->database,
                table->name, label_of(capture));
    if (redefined.has_defaults) {
        table->schemas[table->schema_count - 1].fill_sequence =
            zt_writer_keep_sequence(capture->setup.writer);
        capture->has_fill = true;
    }
}

static void follow_rename(struct zt_capture *capture, size_t index, struct zt_table_name successor,
                          bool is_read)
{
    struct zt_table *table = capture->tables[index].table;
    zt_log_info("%s.%s was renamed to %s.%s by transaction %s, and its history goes on",
                table->database, table->name, successor.database, successor.table,
                label_of(capture));
    zt_renaming_move(zt_writer_save_table(capture->setup.writer, table), table, successor,
                     capture->setup.source->server.folds_names);
    capture->tally->outdates_watch = true;
    if (!is_read) {
        suspend(capture, index, (struct zt_suspension){.cause = ZT_CAUSE_DDL});
    }
}

static struct zt_redefined redefine(struct zt_capture *capture, size_t index,
                                    struct zt_redefinition how)
{
    struct zt_table *table = capture->tables[index].table;
    struct zt_arena *arena = zt_writer_save_table(capture->setup.writer, table);
    int64_t misread_since =
        zt_family_disprove(arena, table, how.ddl->statement, &capture->transaction->start->place,
                           how.server->folds_names);
    if (misread_since) {
        note_cascade(capture, index, ZT_MIN(misread_since, how.time));
    }
    bool had_ancestors = zt_definition_has_acting_key(&table->definition);
    struct zt_redefined redefined = zt_redefine(arena, table, how);
    capture->tally->outdates_watch |= had_ancestors || how.ddl->may_move_foreign_keys ||
                                      zt_definition_has_acting_key(&table->definition);
    return redefined;
}

static bool evolve(void *context, size_t index, const struct zt_table_ddl *ddl, bool *is_read,
                   struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct zt_source *source = capture->setup.source;
    struct tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    bool folds_names = source->server.folds_names;
    if (!is_loaded(tracked)) {
        return true;
    }
    if (ddl->touch && table->arrival.time == capture->transaction->time &&
        zt_same_text(table->arrival.transaction, label_of(capture))) {
        *is_read = true; /* by capture/arrivals.h */
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_table_name successor = zt_departures_take_ddl(
        &arena, capture->setup.writer, table, capture->transaction, ddl, capture->setup.watch);
    capture->tally->has_stray |= zt_departures_has_stray(table, folds_names);
    if (ddl->touch && ddl->touch->dropped_column_count > 0 &&
        awaits_earlier_cascade(capture, table)) {
        cover_cascade(capture, table);
    }
    if (!ddl->touch && !zt_family_is_touched(table, ddl->statement, folds_names)) {
        return true;
    }
    const struct zt_server_settings *server =
        zt_server_settings_get(&capture->server, source->sql, err);
    if (!server) {
        return false;
    }
    size_t schema_count = table->schema_count;
    int64_t time = capture->transaction->time;
    struct zt_arena *own = zt_writer_save_table(capture->setup.writer, table);
    struct zt_redefined redefined =
        redefine(capture, index,
                 (struct zt_redefinition){source->settings, server, ddl, time, successor, false});
    if (redefined.needs_refile) {
        table->key_change.transaction = zt_arena_text(own, label_of(capture));
        capture->tally->needs_rescan = true;
        choose_schema(capture, index);
    }
    *is_read = redefined.is_read || redefined.needs_refile;
    if (successor.table) {
        follow_rename(capture, index, successor, *is_read);
        *is_read = true;
    }
    if (!redefined.is_read) {
        return true;
    }
    table->revision +=
        table->schema_count > schema_count &&
        time < zt_end_of_complete_days(&zt_writer_state(capture->setup.writer)->progress);
    choose_schema(capture, index);
    take_values(capture, index, redefined);
    zt_buf_free(&tracked->soft_delete.value);
    tracked->soft_delete = (struct zt_soft_delete){0};
    return zt_soft_delete_prepare(&tracked->soft_delete, table, err);
}

struct zt_capture *zt_capture_new(struct zt_capture_setup setup, struct zt_error *err)
{
    size_t count = setup.watch->followed_count;
    struct zt_capture *capture = zt_alloc(1, sizeof *capture + count * sizeof(struct tracked));
    capture->setup = setup;
    capture->table_count = count;
    capture->late_before = INT64_MIN;
    capture->cascades = zt_cascades_new(setup.watch, setup.writer, setup.tables);
    capture->changes = zt_changes_new(setup.watch, capture->cascades);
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
        const struct tracked *tracked = &capture->tables[i];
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
            choose_schema(capture, i);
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
                     (struct zt_change_sink){take_row, take_cascaded_row, take_ddl, take_unclear,
                                             take_cascade, evolve, capture});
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
        label_of(capture);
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
