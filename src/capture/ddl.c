#include "capture/ddl.h"

#include "base/log.h"
#include "capture/departures.h"
#include "capture/operations.h"
#include "capture/redefine.h"
#include "capture/relatives.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "schema/ancestry.h"

static bool awaits_earlier_cascade(const struct zt_capture *capture, const struct zt_table *table)
{
    return table->cascaded_since && table->cascaded_since < capture->transaction->time;
}

bool zt_capture_take_ddl(void *context, size_t index, const struct zt_touch *touch,
                         struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct zt_tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    struct zt_writer *writer = capture->setup.writer;
    if (!zt_tracked_is_loaded(tracked)) {
        return true;
    }
    if (touch->effect == ZT_EFFECT_COSMETIC) {
        zt_capture_suspend(capture, index,
                           (struct zt_suspension){.cause = ZT_CAUSE_KEY_INDEX,
                                                  .rows_still_fit = true,
                                                  .is_keyless = true,
                                                  .changed_no_row = true});
        return true;
    }
    zt_writer_save_table(writer, table);
    /* A detached table's history may reach past this statement, as an imported one's does. */
    if (touch->effect == ZT_EFFECT_CHANGED || zt_table_is_detached(table)) {
        zt_capture_suspend(capture, index, (struct zt_suspension){.cause = ZT_CAUSE_DDL});
        return true;
    }
    bool is_dropped = touch->effect == ZT_EFFECT_DROPPED;
    zt_log_warning("%s.%s was %s by transaction %s: its chains close", table->database, table->name,
                   is_dropped ? "dropped or renamed" : "truncated", zt_capture_label(capture));
    if (is_dropped && table->state == ZT_TABLE_SUSPENDED) {
        zt_capture_suspend(capture, index, (struct zt_suspension){.cause = ZT_CAUSE_DDL});
    } else if (is_dropped) {
        zt_table_note_drop(table);
        zt_capture_choose_schema(capture, index);
    }
    if (awaits_earlier_cascade(capture, table)) {
        zt_capture_cover_cascade(capture, table);
    }
    return zt_capture_close_all(capture, tracked, err);
}

/* A rescan that is due anyway finds the defaults too, in rows that may not fit the schema yet. */
static void take_values(struct zt_capture *capture, size_t index, struct zt_redefined redefined)
{
    struct zt_table *table = capture->tables[index].table;
    if (!redefined.keeps_rows || (redefined.has_defaults && table->state != ZT_TABLE_FOLLOWED)) {
        zt_capture_suspend(capture, index,
                           (struct zt_suspension){.cause = ZT_CAUSE_DDL,
                                                  .rows_still_fit = true,
                                                  .impact = redefined.impact});
        return;
    }
    zt_log_info("%s.%s was altered by transaction %s, which changes no value", table->database,
                table->name, zt_capture_label(capture));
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
                zt_capture_label(capture));
    zt_renaming_move(zt_writer_save_table(capture->setup.writer, table), table, successor,
                     capture->setup.source->server.folds_names);
    capture->tally->outdates_watch = true;
    if (!is_read) {
        zt_capture_suspend(capture, index, (struct zt_suspension){.cause = ZT_CAUSE_DDL});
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
        zt_capture_note_cascade(capture, index, ZT_MIN(misread_since, how.time));
    }
    bool had_ancestors = zt_definition_has_acting_key(&table->definition);
    struct zt_redefined redefined = zt_redefine(arena, table, how);
    capture->tally->outdates_watch |= had_ancestors || how.ddl->may_move_foreign_keys ||
                                      zt_definition_has_acting_key(&table->definition);
    return redefined;
}

bool zt_capture_evolve(void *context, size_t index, const struct zt_table_ddl *ddl, bool *is_read,
                       struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct zt_source *source = capture->setup.source;
    struct zt_tracked *tracked = &capture->tables[index];
    struct zt_table *table = tracked->table;
    bool folds_names = source->server.folds_names;
    if (!zt_tracked_is_loaded(tracked)) {
        return true;
    }
    if (ddl->touch && table->arrival.time == capture->transaction->time &&
        zt_same_text(table->arrival.transaction, zt_capture_label(capture))) {
        *is_read = true; /* by capture/arrivals.h */
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_table_name successor = zt_departures_take_ddl(
        &arena, capture->setup.writer, table, capture->transaction, ddl, capture->setup.watch);
    capture->tally->has_stray |= zt_departures_has_stray(table, folds_names);
    if (ddl->touch && ddl->touch->dropped_column_count > 0 &&
        awaits_earlier_cascade(capture, table)) {
        zt_capture_cover_cascade(capture, table);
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
        table->key_change.transaction = zt_arena_text(own, zt_capture_label(capture));
        capture->tally->needs_rescan = true;
        zt_capture_choose_schema(capture, index);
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
    zt_capture_choose_schema(capture, index);
    take_values(capture, index, redefined);
    zt_buf_free(&tracked->soft_delete.value);
    tracked->soft_delete = (struct zt_soft_delete){0};
    return zt_soft_delete_prepare(&tracked->soft_delete, table, err);
}
