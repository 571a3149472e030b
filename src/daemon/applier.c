#include "daemon/applier.h"

#include "base/log.h"
#include "daemon/mappings/newcomers.h"
#include "schema/ancestry.h"

static bool watch_members(struct zt_applier *applier, struct zt_error *err)
{
    struct zt_cohort *cohort = applier->cohort;
    zt_capture_free(applier->capture);
    applier->capture = NULL;
    zt_watch_free(&applier->watch);
    applier->watch = zt_watch_new(applier->source, &cohort->configuration->settings);
    applier->watch.awaits_newcomers =
        applier->session && applier->watch.settings->pattern_count > 0;
    if (!zt_cohort_read_ancestors(cohort, applier->source, err)) {
        return false;
    }
    struct zt_table **tables =
        zt_arena_alloc(&applier->watch.arena, cohort->count, sizeof(struct zt_table *));
    for (size_t i = 0; i < cohort->count; i++) {
        struct zt_member *member = cohort->members[i];
        tables[applier->watch.followed_count] = member->table;
        if (member->is_mapped) {
            ZT_LOCAL_ARENA(arena);
            struct zt_ancestors ancestors =
                zt_ancestors_choose(applier->source, &arena, member->table, &member->ancestors);
            zt_watch_add(&applier->watch, member->table->database, member->table->name, &ancestors);
        }
    }
    applier->awaits_place = zt_cohort_awaited_place(cohort, &applier->awaited_place);
    applier->capture =
        zt_capture_new((struct zt_capture_setup){applier->source, applier->store, cohort->writer,
                                                 &applier->watch, tables, applier->session != NULL},
                       err);
    return applier->capture;
}

bool zt_applier_open(struct zt_applier *applier, uint32_t server_id, struct zt_error *err)
{
    applier->committed_at = zt_monotonic_now();
    if (watch_members(applier, err)) {
        applier->assembler =
            zt_assembler_open(applier->source, &applier->watch,
                              &zt_cohort_progress(applier->cohort)->position, server_id, err);
    }
    return applier->assembler;
}

void zt_applier_close(struct zt_applier *applier)
{
    zt_assembler_close(applier->assembler);
    zt_capture_free(applier->capture);
    zt_watch_free(&applier->watch);
    applier->assembler = NULL;
    applier->capture = NULL;
}

bool zt_applier_refresh(struct zt_applier *applier, struct zt_error *err)
{
    return !applier->assembler || watch_members(applier, err);
}

const struct zt_position *zt_applier_position(const struct zt_applier *applier)
{
    return applier->assembler ? zt_assembler_position(applier->assembler)
                              : &zt_cohort_progress(applier->cohort)->position;
}

bool zt_applier_commit(struct zt_applier *applier, bool sync, struct zt_error *err)
{
    struct zt_capture_tally *tally = &applier->tally;
    if (applier->is_dirty && applier->assembler) {
        zt_position_copy(&zt_cohort_progress(applier->cohort)->position,
                         zt_applier_position(applier));
    }
    if (!zt_writer_commit(applier->cohort->writer, sync, err)) {
        return false;
    }
    if (applier->capture) {
        zt_capture_note_commit(applier->capture);
    }
    atomic_fetch_add(&applier->activity->operations, tally->operations);
    atomic_fetch_add(&applier->activity->late_commits, tally->late_commits);
    if (tally->has_stray) {
        atomic_store(&applier->activity->has_stray, true);
    }
    tally->operations = tally->late_commits = 0;
    applier->is_dirty = false;
    applier->committed_at = zt_monotonic_now();
    return true;
}

static bool renew_watch(struct zt_applier *applier, struct zt_error *err)
{
    const struct zt_source *source = applier->source;
    applier->tally.outdates_watch = false;
    for (size_t i = 0; i < applier->cohort->count; i++) {
        struct zt_member *member = applier->cohort->members[i];
        member->has_ancestors &= !member->table->renaming.from.table &&
                                 (source->logs_cascades ||
                                  zt_ancestry_is_known(member->table, source->server.folds_names));
    }
    return zt_applier_commit(applier, false, err) && watch_members(applier, err);
}

static bool take_newcomers(struct zt_applier *applier, const struct zt_transaction *transaction,
                           struct zt_error *err)
{
    bool has_changed = false;
    if (transaction->announcements.size > 0 &&
        !zt_newcomers_take(applier->session, transaction, &has_changed, err)) {
        return false;
    }
    applier->tally.needs_rescan |= has_changed;
    return !has_changed || watch_members(applier, err);
}

static bool is_deferred(const struct zt_member *member, const void *capture)
{
    return zt_capture_defers(capture, member->table);
}

/* They take the transaction when they catch up, as a worker's. */
static bool send_deferred_away(struct zt_applier *applier, struct zt_error *err)
{
    struct zt_cohort *away =
        zt_applier_commit(applier, false, err)
            ? zt_cohort_split(applier->cohort, is_deferred, applier->capture, err)
            : NULL;
    if (!away) {
        return false;
    }
    const struct zt_table *first = away->members[0]->table;
    zt_log_info("%s.%s%s left behind, while stored rows are indexed for a cascade", first->database,
                first->name, away->count > 1 ? " and others are" : " is");
    zt_task_queue_put(applier->session->queue, away);
    return watch_members(applier, err);
}

static bool apply(struct zt_applier *applier, const struct zt_transaction *transaction,
                  struct zt_error *err)
{
    bool ok = zt_capture_apply(applier->capture, transaction, &applier->tally, err);
    while (ok && applier->tally.has_deferred) {
        ok = send_deferred_away(applier, err) &&
             zt_capture_apply(applier->capture, transaction, &applier->tally, err);
    }
    return ok;
}

enum zt_read zt_applier_step(struct zt_applier *applier, const struct zt_transaction **transaction,
                             struct zt_error *err)
{
    *transaction = NULL;
    enum zt_read read = zt_assembler_next(applier->assembler, transaction, err);
    if (read == ZT_READ_ERROR) {
        /* What came before is whole, and worth keeping. */
        struct zt_error later;
        if (!zt_applier_commit(applier, true, &later)) {
            *err = later;
        }
    }
    if (read != ZT_READ_ITEM) {
        return read;
    }
    if (((*transaction)->has_ddl && !zt_applier_commit(applier, false, err)) ||
        !take_newcomers(applier, *transaction, err) || !apply(applier, *transaction, err)) {
        return ZT_READ_ERROR;
    }
    zt_assembler_accept(applier->assembler);
    applier->is_dirty = true;
    if ((*transaction)->ending != ZT_ENDING_NONE) {
        zt_cohort_progress(applier->cohort)->position_time = (*transaction)->time;
    }
    return !applier->tally.outdates_watch || renew_watch(applier, err) ? ZT_READ_ITEM
                                                                       : ZT_READ_ERROR;
}

bool zt_applier_finds_due(struct zt_applier *applier)
{
    const struct zt_log_place *place = &zt_applier_position(applier)->place;
    if (!applier->tally.needs_rescan &&
        !(applier->awaits_place && zt_log_place_compare(place, &applier->awaited_place) >= 0)) {
        return false;
    }
    applier->tally.needs_rescan = false;
    applier->awaits_place = zt_cohort_awaited_place(applier->cohort, &applier->awaited_place);
    return zt_cohort_mark_due(applier->cohort, (struct zt_stream_mark){.place = place});
}
