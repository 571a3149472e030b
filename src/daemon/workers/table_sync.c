#include "daemon/workers/table_sync.h"

#include <stdlib.h>

#include "base/log.h"
#include "daemon/catch_up.h"
#include "daemon/workers/removals.h"
#include "model/renaming.h"
#include "reconcile/key_change.h"
#include "reconcile/reconcile.h"
#include "schema/identity.h"
#include "source/resume.h"

/* Small tables are scanned together, so that they share their readings of the log. A batch takes
 * about a second. */
#define BATCH_TABLES 250
#define BATCH_ROWS 100000
#define LONGEST_REST_IN_PLACE (30 * ZT_SECOND)

struct sync {
    struct zt_worker *worker;
    struct zt_task_queue *queue;
    const struct zt_settings *settings;
    struct zt_cohort *cohort; /* NULL once it has been handed on */
};

static bool requeue(struct sync *sync)
{
    zt_task_queue_put(sync->queue, sync->cohort);
    sync->cohort = NULL;
    return true;
}

static bool hand_back(struct sync *sync)
{
    zt_task_queue_return(sync->queue, sync->cohort);
    sync->cohort = NULL;
    return true;
}

/* The members that pass the test, as a cohort that is no longer the sync's. */
static struct zt_cohort *take_out(struct sync *sync, zt_member_test *test, const void *context,
                                  struct zt_error *err)
{
    struct zt_cohort *cohort = sync->cohort;
    if (zt_cohort_count(cohort, test, context) < cohort->count) {
        return zt_cohort_split(cohort, test, context, err);
    }
    sync->cohort = NULL;
    return cohort;
}

static bool maps_other_tables(const struct zt_settings *settings)
{
    for (size_t i = 1; i < settings->mapping_count; i++) {
        if (!zt_same_source(&settings->mappings[0].source, &settings->mappings[i].source)) {
            return true;
        }
    }
    return settings->pattern_count > 0;
}

/* Hands a cohort to the queue for a later try, held if only a person can help. */
static bool postpone(struct sync *sync, struct zt_cohort *cohort, const struct zt_error *failure,
                     bool holds, struct zt_error *err)
{
    struct zt_table *table = cohort->members[0]->table;
    struct zt_error named = *failure;
    zt_error_prefix(&named, "%s.%s", table->database, table->name);
    if (strcmp(named.message, cohort->failure.message) != 0 &&
        (maps_other_tables(sync->settings) || !(holds || sync->worker->setup.is_once))) {
        zt_log_error("%s.%s%s %s: %s", table->database, table->name,
                     cohort->count > 1 ? " and others" : "",
                     holds ? "is held, and the other tables go on" : "must wait", failure->message);
    }
    for (size_t i = 0; i < cohort->count; i++) {
        cohort->members[i]->schedule.failures++;
        zt_activity_note_setback(sync->worker->setup.activity, cohort->members[i]->table,
                                 holds ? NULL : failure->message);
    }
    cohort->failure = named;
    cohort->retry_at =
        zt_worker_retry_time(sync->worker, failure, cohort->members[0]->schedule.failures);
    if (holds && !(table->hold.problem && strcmp(table->hold.problem, failure->message) == 0)) {
        zt_table_hold(zt_writer_save_table(cohort->writer, table), table,
                      (struct zt_hold){failure->message, zt_is_lost_log(failure)});
        if (!zt_writer_commit(cohort->writer, false, err)) {
            zt_cohort_free(cohort);
            return false;
        }
    }
    zt_task_queue_put(sync->queue, cohort);
    return true;
}

static bool set_aside(struct sync *sync, const struct zt_member *member,
                      const struct zt_error *problem, struct zt_error *err)
{
    struct zt_cohort *alone = take_out(sync, zt_member_is, member, err);
    return alone && postpone(sync, alone, problem, problem->kind == ZT_NEEDS_FIX, err);
}

static void note_success(struct sync *sync)
{
    struct zt_cohort *cohort = sync->cohort;
    cohort->failure = (struct zt_error){0};
    cohort->retry_at = 0;
    for (size_t i = 0; i < cohort->count; i++) {
        zt_activity_note_setback(sync->worker->setup.activity, cohort->members[i]->table, NULL);
    }
}

/* Only a survey proves it mended, but that reads all the log since the table was held. */
static bool look_at_held(struct sync *sync, struct zt_error *err)
{
    struct zt_member *member = sync->cohort->members[0];
    struct zt_table *table = member->table;
    struct zt_survey survey = {.source = &sync->worker->source, .table = table};
    struct zt_error problem;
    bool suits = zt_survey_define(&survey, &problem);
    zt_survey_end(&survey);
    if (survey.is_passed_over) {
        zt_cohort_pass_over(sync->cohort, member, survey.is_skipped ? problem.message : NULL);
        return zt_writer_commit(sync->cohort->writer, false, err) && hand_back(sync);
    }
    if (!suits) {
        *err = problem;
        return zt_is_table_problem(&problem) && set_aside(sync, member, &problem, err);
    }
    member->schedule.is_due = !zt_table_needs_no_log(table);
    if (member->schedule.is_due) {
        return true;
    }
    zt_log_info("%s.%s is no longer held", table->database, table->name);
    zt_table_release(table);
    zt_writer_save_table(sync->cohort->writer, table);
    note_success(sync);
    return zt_writer_commit(sync->cohort->writer, false, err) && hand_back(sync);
}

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
static void choose_batch(struct sync *sync, struct batch *batch)
{
    uint64_t rate = sync->settings->scan_rows_per_second;
    uint64_t most_rows = rate ? ZT_MIN(rate, BATCH_ROWS) : BATCH_ROWS;
    uint64_t rows = 0;
    const struct zt_member *large = NULL;
    for (size_t i = 0; i < sync->cohort->count && batch->count < BATCH_TABLES && rows <= most_rows;
         i++) {
        struct zt_member *member = sync->cohort->members[i];
        if (!member->schedule.is_due) {
            continue;
        }
        /* A definition is confirmed without reading a row. */
        if (zt_schedule_job(&member->schedule, member->table).purpose == ZT_SCAN_REVIEW &&
            !member->schedule.is_suspect && zt_table_awaits_confirmation(member->table)) {
            member->expected_rows = 0;
        } else if (!member->has_estimate) {
            member->expected_rows = zt_scan_estimate(&sync->worker->source, member->table->database,
                                                     member->table->name);
            member->has_estimate = true;
        }
        if (member->expected_rows > most_rows ||
            zt_reconcile_goes_back(sync->settings, member->table)) {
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

static bool take_outcomes(struct sync *sync, const struct zt_scan_job *jobs,
                          const struct batch *batch, int64_t took, struct zt_error *err)
{
    struct zt_cohort *cohort = sync->cohort;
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
            zt_activity_answer_repair(sync->worker->setup.activity, member->table->id, true);
        }
    }
    cohort->is_large = false;
    for (size_t i = 0; has_failures && i < batch->count; i++) {
        if (jobs[i].outcome == ZT_SCAN_FAILED && !jobs[i].survey.is_passed_over &&
            !set_aside(sync, batch->members[i], &jobs[i].survey.problem, err)) {
            return false;
        }
    }
    if (!sync->cohort) {
        return true;
    }
    note_success(sync);
    cohort->goal.has_position = false;
    cohort->sent_at = 0;
    return zt_cohort_read_ancestors(cohort, &sync->worker->source, err) && hand_back(sync);
}

static bool scan_batch(struct sync *sync, const struct batch *batch, struct zt_error *err)
{
    struct zt_worker *worker = sync->worker;
    struct zt_cohort *cohort = sync->cohort;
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
    ok = ok && take_outcomes(sync, jobs, batch, zt_monotonic_now() - started, err);
    free(jobs);
    return ok;
}

static bool scan(struct sync *sync, struct zt_error *err)
{
    const struct zt_member *members[BATCH_TABLES];
    struct batch batch = {.members = members};
    choose_batch(sync, &batch);
    struct zt_cohort *chosen = take_out(sync, is_in_batch, &batch, err);
    if (!chosen) {
        return false;
    }
    if (sync->cohort) {
        requeue(sync);
    }
    sync->cohort = chosen;
    chosen->is_large = batch.is_large;
    return batch.is_large && !sync->worker->task.is_large ? requeue(sync)
                                                          : scan_batch(sync, &batch, err);
}

/* Those that lose nothing by it rejoin the main cohort without catching up. */
static bool send_home(struct sync *sync, struct zt_error *err)
{
    struct zt_cohort *cohort = sync->cohort;
    /* A load goes back from a place in this server's log. */
    if (cohort->count == 1 && cohort->members[0]->is_mapped &&
        zt_reconcile_goes_back(sync->settings, cohort->members[0]->table) &&
        strcmp(zt_cohort_progress(cohort)->position.server, sync->worker->setup.source_identity) !=
            0) {
        zt_cohort_detach(cohort, "");
    }
    if (!zt_writer_commit(cohort->writer, false, err)) {
        return false;
    }
    if (cohort->count > 0 && zt_cohort_count(cohort, zt_member_needs_no_log, NULL) == 0) {
        return true;
    }
    struct zt_cohort *going = take_out(sync, zt_member_needs_no_log, NULL, err);
    if (going) {
        zt_task_queue_return(sync->queue, going);
    }
    return going;
}

/* A short rest is spent right after the statement, where a rescan can still be exact. For a long
 * one the table takes a gap and goes on with the stream, lest the source purge the log. */
static bool send_to_rest(struct sync *sync, struct zt_error *err)
{
    if (sync->worker->setup.is_once) {
        return true;
    }
    struct batch resting = {.members = zt_alloc(sync->cohort->count, sizeof(struct zt_member *))};
    int64_t longest = 0;
    for (size_t i = 0; i < sync->cohort->count; i++) {
        struct zt_member *member = sync->cohort->members[i];
        int64_t left =
            member->schedule.is_due ? zt_schedule_rest_left(&member->schedule, member->table) : 0;
        if (left > LONGEST_REST_IN_PLACE) {
            zt_table_put_off(member->table);
            zt_writer_save_table(sync->cohort->writer, member->table);
            member->schedule.is_due = false;
        } else if (left > 0) {
            resting.members[resting.count++] = member;
            longest = ZT_MAX(longest, left);
        }
    }
    bool ok = zt_writer_commit(sync->cohort->writer, false, err);
    if (ok && resting.count > 0) {
        struct zt_cohort *cohort = take_out(sync, is_in_batch, &resting, err);
        if ((ok = cohort)) {
            cohort->retry_at = zt_monotonic_now() + longest;
            zt_task_queue_put(sync->queue, cohort);
        }
    }
    free((void *)resting.members);
    return ok;
}

static bool has_setbacks(const struct zt_member *member, const void *context)
{
    (void)context;
    return member->schedule.setbacks > 0;
}

/* It needs no source, and comes before all else, so that a held table has it too. */
static bool remove_history(struct sync *sync, struct zt_error *err)
{
    const struct zt_worker_setup *setup = &sync->worker->setup;
    const struct zt_member *member =
        zt_removals_find(setup->store, setup->activity, sync->cohort, sync->cohort->count == 1);
    if (member && sync->cohort->count > 1) {
        struct zt_cohort *alone = take_out(sync, zt_member_is, member, err);
        if (!alone) {
            return false;
        }
        requeue(sync);
        sync->cohort = alone;
    }
    bool ok = !member || zt_removals_run(setup->store, setup->activity, sync->cohort, err);
    if (sync->cohort->is_for_removal) {
        sync->cohort->is_for_removal = false;
        atomic_fetch_sub(&setup->activity->removals, 1);
    }
    if (!sync->cohort->writer) {
        zt_cohort_free(sync->cohort);
        sync->cohort = NULL;
        return false;
    }
    return ok;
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

static bool change_key(struct sync *sync, struct zt_error *err)
{
    struct zt_worker *worker = sync->worker;
    struct zt_cohort *cohort = take_out(sync, zt_member_is, find_key_change(sync->cohort), err);
    if (!cohort) {
        return false;
    }
    if (sync->cohort) {
        requeue(sync);
    }
    sync->cohort = cohort;
    struct zt_member *member = cohort->members[0];
    struct zt_table *table = member->table;
    struct zt_key_job job = {&worker->source, worker->setup.store, cohort->writer, table,
                             .is_retry = member->schedule.is_key_refused && table->hold.problem};
    cohort->is_large = !job.is_retry && table->loaded_rows > BATCH_ROWS;
    if (cohort->is_large && !worker->task.is_large) {
        return requeue(sync);
    }
    cohort->is_large = false;
    if (!zt_worker_connect(worker, err) || !zt_writer_commit(cohort->writer, false, err) ||
        !zt_key_change_settle(&job, err)) {
        return false;
    }
    member->schedule.is_key_refused = job.problem.kind;
    if (job.problem.kind) {
        return set_aside(sync, member, &job.problem, err);
    }
    if (job.retired) {
        member->schedule = (struct zt_schedule){0};
        zt_cohort_enlist(cohort, job.retired);
    }
    member->schedule.is_due = table->state == ZT_TABLE_SUSPENDED;
    member->has_ancestors = false;
    cohort->goal.has_position = false;
    cohort->sent_at = 0;
    note_success(sync);
    return requeue(sync);
}

static bool step(struct sync *sync, struct zt_error *err)
{
    zt_cohort_configure(sync->cohort, sync->worker->task.configuration);
    if (!remove_history(sync, err)) {
        return false;
    }
    if (find_key_change(sync->cohort)) {
        return change_key(sync, err);
    }
    if (!send_home(sync, err) || (sync->cohort && !zt_worker_connect(sync->worker, err)) ||
        (sync->cohort && zt_cohort_is_held(sync->cohort) && !look_at_held(sync, err))) {
        return false;
    }
    struct zt_cohort *cohort = sync->cohort;
    if (!cohort) {
        return true;
    }
    /* After a failover, its place is the old server's until it has moved. */
    if (zt_cohort_count(cohort, has_setbacks, NULL) == 0) {
        zt_cohort_mark_due(
            cohort, (struct zt_stream_mark){.place = &zt_cohort_progress(cohort)->position.place});
    }
    if (!send_to_rest(sync, err)) {
        return false;
    }
    if (!sync->cohort) {
        return true;
    }
    if (zt_cohort_count(cohort, zt_member_is_due, NULL) > 0) {
        return scan(sync, err);
    }
    if (cohort->goal.has_position ? !zt_catch_up(sync->worker, cohort, err)
                                  : !zt_cohort_read_ancestors(cohort, &sync->worker->source, err)) {
        return false;
    }
    note_success(sync);
    return cohort->goal.has_position ? requeue(sync) : hand_back(sync);
}

static bool is_unloaded(const struct zt_member *member, const void *context)
{
    (void)context;
    return member->table->state == ZT_TABLE_UNLOADED;
}

/* Another server may still have the log, so only a person, or a long hold, gives it up. */
static bool take_lost_log(struct sync *sync, const struct zt_error *loss, struct zt_error *err)
{
    struct zt_cohort *cohort = sync->cohort;
    struct zt_table *first = cohort->members[0]->table;
    bool was_held =
        first->hold.problem && !first->hold.is_log_lost && zt_log_loss_of(loss) == ZT_LOG_PURGED;
    bool is_renamed = cohort->count == 1 && zt_table_awaits_rename(first) &&
                      zt_log_loss_of(loss) == ZT_LOG_PURGED;
    if (!was_held && !is_renamed && !cohort->may_resync &&
        zt_cohort_count(cohort, is_unloaded, NULL) < cohort->count) {
        bool ok = true;
        while (ok && sync->cohort) {
            ok = set_aside(sync, cohort->members[0], loss, err);
        }
        return ok;
    }
    zt_log_warning("%s.%s%s again from the end of the log: %.*s", first->database, first->name,
                   cohort->count > 1 ? " and others start" : " starts",
                   (int)zt_lost_log_cause_size(loss), loss->message);
    zt_cohort_detach(cohort, was_held ? "the source purged its binlog while the table was held"
                                      : "the source's binlog was lost");
    zt_table_release(first);
    note_success(sync);
    return zt_writer_commit(cohort->writer, false, err) && hand_back(sync);
}

static bool recover(struct sync *sync, const struct zt_error *failure, struct zt_error *err)
{
    enum zt_recovery recovery = zt_worker_recover(sync->worker, failure);
    if (recovery == ZT_RECOVERY_NONE) {
        return true;
    }
    if (!sync->cohort) {
        *err = *failure;
        return false;
    }
    if (!zt_cohort_reset(sync->cohort, err)) {
        return false;
    }
    if (recovery == ZT_RECOVERY_AT_ONCE) {
        return requeue(sync);
    }
    if (zt_is_lost_log(failure)) {
        return take_lost_log(sync, failure, err);
    }
    struct zt_cohort *cohort = sync->cohort;
    sync->cohort = NULL;
    return postpone(sync, cohort, failure, false, err);
}

void zt_table_sync(struct zt_worker *worker, struct zt_cohort *cohort)
{
    struct sync sync = {worker, worker->setup.queue, &worker->task.configuration->settings, cohort};
    struct zt_error failure;
    struct zt_error fatal;
    if (!step(&sync, &failure) && !recover(&sync, &failure, &fatal)) {
        zt_task_queue_fail(sync.queue, &fatal);
    }
    zt_cohort_free(sync.cohort);
}
