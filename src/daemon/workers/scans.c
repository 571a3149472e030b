#include "daemon/workers/scans.h"

#include <stdlib.h>

#include "daemon/workers/failures.h"
#include "daemon/workers/handover.h"
#include "reconcile/reconcile.h"

/* Small tables are scanned together, so that they share their readings of the log. */
#define BATCH_TABLES 250
#define LONGEST_REST_IN_PLACE (30 * ZT_SECOND)

struct batch {
    const struct zt_member **members;
    size_t count;
    bool is_large;
};

static bool is_in_batch(const struct zt_member *member, const void *context)
{
    const struct batch *batch = context;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->members[i] == member) {
            return true;
        }
    }
    return false;
}

/* As many small tables as fit, or else one large one. */
static void choose_batch(struct zt_worker *worker, struct batch *batch)
{
    uint64_t rate = worker->task.configuration->settings.scan_rows_per_second;
    uint64_t most_rows = rate ? ZT_MIN(rate, ZT_SMALL_TASK_ROWS) : ZT_SMALL_TASK_ROWS;
    uint64_t rows = 0;
    const struct zt_member *large = NULL;
    for (size_t i = 0;
         i < worker->task.cohort->count && batch->count < BATCH_TABLES && rows <= most_rows; i++) {
        struct zt_member *member = worker->task.cohort->members[i];
        if (!member->schedule.is_due) {
            continue;
        }
        /* A definition is confirmed without reading a row. */
        if (zt_schedule_job(&member->schedule, member->table).purpose == ZT_SCAN_REVIEW &&
            !member->schedule.is_suspect && zt_table_awaits_confirmation(member->table)) {
            member->expected_rows = 0;
        } else if (!member->has_estimate) {
            member->expected_rows =
                zt_scan_estimate(&worker->source, member->table->database, member->table->name);
            member->has_estimate = true;
        }
        if (member->expected_rows > most_rows ||
            zt_reconcile_goes_back(&worker->task.configuration->settings, member->table)) {
            large = large ? large : member;
        } else {
            batch->members[batch->count++] = member;
            rows += member->expected_rows;
        }
    }
    if (batch->count == 0) {
        batch->members[batch->count++] = large;
        batch->is_large = true;
    }
}

static bool take_outcomes(struct zt_worker *worker, const struct zt_scan_job *jobs,
                          const struct batch *batch, int64_t took, struct zt_error *err)
{
    struct zt_cohort *cohort = worker->task.cohort;
    bool has_failures = false;
    for (size_t i = 0; i < batch->count; i++) {
        struct zt_member *member = cohort->members[i];
        zt_schedule_note(&member->schedule, &jobs[i], took);
        member->has_estimate = member->has_ancestors = false;
        const struct zt_survey *survey = &jobs[i].survey;
        if (jobs[i].outcome == ZT_SCAN_FAILED && survey->is_passed_over) {
            zt_cohort_pass_over(cohort, member,
                                survey->is_skipped ? survey->problem.message : NULL);
        }
        has_failures |= jobs[i].outcome == ZT_SCAN_FAILED;
        if (jobs[i].purpose == ZT_SCAN_REPAIR && jobs[i].outcome == ZT_SCAN_DONE) {
            zt_activity_answer_repair(worker->setup.activity, member->table->id, true);
        }
    }
    cohort->is_large = false;
    for (size_t i = 0; has_failures && i < batch->count; i++) {
        if (jobs[i].outcome == ZT_SCAN_FAILED && !jobs[i].survey.is_passed_over &&
            !zt_failures_set_aside(worker, batch->members[i], &jobs[i].survey.problem, err)) {
            return false;
        }
    }
    if (!worker->task.cohort) {
        return true;
    }
    zt_failures_clear(worker);
    zt_cohort_forget_goal(cohort);
    return zt_cohort_read_ancestors(cohort, &worker->source, err) && zt_hand_back(worker);
}

static bool scan_batch(struct zt_worker *worker, const struct batch *batch, struct zt_error *err)
{
    struct zt_cohort *cohort = worker->task.cohort;
    struct zt_scan_job *jobs = zt_alloc(cohort->count, sizeof *jobs);
    for (size_t i = 0; i < cohort->count; i++) {
        jobs[i] = zt_schedule_job(&cohort->members[i]->schedule, cohort->members[i]->table);
        jobs[i].expected_rows = cohort->members[i]->expected_rows;
    }
    int64_t started = zt_monotonic_now();
    zt_worker_note_scan(worker, cohort);
    bool ok = zt_reconcile(&worker->source, worker->setup.store, cohort->writer, jobs,
                           cohort->count, err);
    zt_worker_note_scan(worker, NULL);
    ok = ok && take_outcomes(worker, jobs, batch, zt_monotonic_now() - started, err);
    free(jobs);
    return ok;
}

bool zt_scans_run(struct zt_worker *worker, struct zt_error *err)
{
    const struct zt_member *members[BATCH_TABLES];
    struct batch batch = {.members = members};
    choose_batch(worker, &batch);
    if (!zt_keep_only(worker, is_in_batch, &batch, err)) {
        return false;
    }
    worker->task.cohort->is_large = batch.is_large;
    return batch.is_large && !worker->task.is_large ? zt_requeue(worker)
                                                    : scan_batch(worker, &batch, err);
}

bool zt_scans_send_to_rest(struct zt_worker *worker, struct zt_error *err)
{
    if (worker->setup.is_once) {
        return true;
    }
    struct batch resting = {.members =
                                zt_alloc(worker->task.cohort->count, sizeof(struct zt_member *))};
    int64_t longest = 0;
    for (size_t i = 0; i < worker->task.cohort->count; i++) {
        struct zt_member *member = worker->task.cohort->members[i];
        int64_t left =
            member->schedule.is_due ? zt_schedule_rest_left(&member->schedule, member->table) : 0;
        if (left > LONGEST_REST_IN_PLACE) {
            zt_table_put_off(member->table);
            zt_writer_save_table(worker->task.cohort->writer, member->table);
            member->schedule.is_due = false;
        } else if (left > 0) {
            resting.members[resting.count++] = member;
            longest = ZT_MAX(longest, left);
        }
    }
    bool ok = zt_writer_commit(worker->task.cohort->writer, false, err);
    if (ok && resting.count > 0) {
        struct zt_cohort *cohort = zt_take_out(worker, is_in_batch, &resting, err);
        if ((ok = cohort)) {
            cohort->retry_at = zt_monotonic_now() + longest;
            zt_task_queue_put(worker->setup.queue, cohort);
        }
    }
    free((void *)resting.members);
    return ok;
}
