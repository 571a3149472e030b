#include "daemon/workers/table_sync.h"

#include "daemon/catch_up.h"
#include "daemon/workers/failures.h"
#include "daemon/workers/handover.h"
#include "daemon/workers/refiles.h"
#include "daemon/workers/removals.h"
#include "daemon/workers/scans.h"
#include "reconcile/reconcile.h"

/* Those that lose nothing by it rejoin the main cohort without catching up. */
static bool send_home(struct zt_worker *worker, struct zt_error *err)
{
    struct zt_cohort *cohort = worker->task.cohort;
    /* A load goes back from a place in this server's log. */
    if (cohort->count == 1 && cohort->members[0]->is_mapped &&
        zt_reconcile_goes_back(&worker->task.configuration->settings, cohort->members[0]->table) &&
        strcmp(zt_cohort_progress(cohort)->position.server, worker->setup.source_identity) != 0) {
        zt_cohort_detach(cohort, "");
        if (!zt_writer_commit(cohort->writer, false, err)) {
            return false;
        }
    }
    if (cohort->count > 0 && zt_cohort_count(cohort, zt_member_needs_no_log, NULL) == 0) {
        return true;
    }
    struct zt_cohort *going = zt_take_out(worker, zt_member_needs_no_log, NULL, err);
    if (going) {
        zt_task_queue_return(worker->setup.queue, going);
    }
    return going;
}

static bool has_setbacks(const struct zt_member *member, const void *context)
{
    (void)context;
    return member->schedule.setbacks > 0;
}

static const struct zt_member *find_key_change(const struct zt_cohort *cohort)
{
    for (size_t i = 0; i < cohort->count; i++) {
        if (zt_table_awaits_refile(cohort->members[i]->table)) {
            return cohort->members[i];
        }
    }
    return NULL;
}

static bool step(struct zt_worker *worker, struct zt_error *err)
{
    zt_cohort_configure(worker->task.cohort, worker->task.configuration);
    /* A failure takes the records back to their last commit, but not the members' configuration. */
    if (!zt_writer_commit(worker->task.cohort->writer, false, err)) {
        return false;
    }
    /* Before all else, so that a held table loses its history too. */
    if (!zt_removals_run(worker, err)) {
        return false;
    }
    const struct zt_member *waiting = find_key_change(worker->task.cohort);
    if (waiting) {
        return zt_refiles_run(worker, waiting, err);
    }
    if (!send_home(worker, err) || (worker->task.cohort && !zt_worker_connect(worker, err)) ||
        (worker->task.cohort && zt_cohort_is_held(worker->task.cohort) &&
         !zt_failures_look_at_held(worker, err))) {
        return false;
    }
    struct zt_cohort *cohort = worker->task.cohort;
    if (!cohort) {
        return true;
    }
    /* After a failover, its place is the old server's until it has moved. */
    if (zt_cohort_count(cohort, has_setbacks, NULL) == 0) {
        zt_cohort_mark_due(
            cohort, (struct zt_stream_mark){.place = &zt_cohort_progress(cohort)->position.place});
    }
    if (!zt_scans_send_to_rest(worker, err)) {
        return false;
    }
    if (!worker->task.cohort) {
        return true;
    }
    if (zt_cohort_count(cohort, zt_member_is_due, NULL) > 0) {
        return zt_scans_run(worker, err);
    }
    if (cohort->goal.has_position ? !zt_catch_up(worker, cohort, err)
                                  : !zt_cohort_read_ancestors(cohort, &worker->source, err)) {
        return false;
    }
    zt_failures_clear(worker);
    return cohort->goal.has_position ? zt_requeue(worker) : zt_hand_back(worker);
}

void zt_table_sync(struct zt_worker *worker)
{
    struct zt_error failure;
    struct zt_error fatal;
    if (!step(worker, &failure) && !zt_failures_recover(worker, &failure, &fatal)) {
        zt_task_queue_fail(worker->setup.queue, &fatal);
    }
    zt_cohort_free(worker->task.cohort);
}
