#include "daemon/catch_up.h"

#include "base/log.h"
#include "base/stop.h"
#include "daemon/applier.h"

#define COMMIT_EVERY ZT_SECOND
#define TURN (2 * ZT_SECOND)
#define RETRY_PAUSE (ZT_SECOND / 50)

static bool has_reached(const struct zt_applier *applier, const struct zt_position *goal)
{
    const struct zt_position *position = zt_applier_position(applier);
    return position->has_gtids && goal->has_gtids
               ? zt_position_reached(position, goal)
               : zt_assembler_has_reached(applier->assembler, &goal->place);
}

/* All that the main cohort knew there now holds for this one too. */
static bool take_goal(struct zt_applier *applier, struct zt_error *err)
{
    struct zt_progress *goal = &applier->cohort->goal;
    struct zt_progress *progress = zt_cohort_progress(applier->cohort);
    zt_applier_close(applier);
    zt_position_copy(&progress->position, &goal->position);
    progress->position_time = goal->position_time;
    progress->complete_until = ZT_MAX(progress->complete_until, goal->complete_until);
    progress->caught_up_at = goal->caught_up_at;
    goal->has_position = false;
    return zt_applier_commit(applier, false, err);
}

static bool go_on(struct zt_worker *worker, struct zt_applier *applier, struct zt_error *err)
{
    struct zt_cohort *cohort = applier->cohort;
    int64_t started = zt_monotonic_now();
    while (!has_reached(applier, &cohort->goal.position)) {
        const struct zt_transaction *transaction = NULL;
        enum zt_read read = zt_applier_step(applier, &transaction, err);
        if (read == ZT_READ_ERROR) {
            return false;
        }
        if (read == ZT_READ_END && !has_reached(applier, &cohort->goal.position)) {
            return zt_applier_commit(applier, false, err) && zt_pause(RETRY_PAUSE, err);
        }
        if (transaction && zt_applier_finds_due(applier)) {
            return zt_applier_commit(applier, false, err);
        }
        int64_t now = zt_monotonic_now();
        if (now - applier->committed_at < COMMIT_EVERY) {
            continue;
        }
        const struct zt_table *first = cohort->members[0]->table;
        zt_log_progress("%s.%s%s catching up: at %s", first->database, first->name,
                        cohort->count > 1 ? " and others are" : " is",
                        zt_instant_text(zt_cohort_progress(cohort)->position_time).text);
        if (!zt_applier_commit(applier, false, err)) {
            return false;
        }
        if (now - started >= TURN && transaction && zt_task_queue_is_waiting(worker->setup.queue)) {
            return true;
        }
    }
    return take_goal(applier, err);
}

bool zt_catch_up(struct zt_worker *worker, struct zt_cohort *cohort, struct zt_error *err)
{
    struct zt_applier applier = {.source = &worker->source,
                                 .store = worker->setup.store,
                                 .activity = worker->setup.activity,
                                 .cohort = cohort};
    bool ok = zt_applier_open(&applier, 0, err) && go_on(worker, &applier, err);
    zt_applier_close(&applier);
    return ok;
}
