#include "daemon/workers/failures.h"

#include "base/log.h"
#include "daemon/workers/handover.h"
#include "model/renaming.h"
#include "source/log_loss.h"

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
static bool postpone(struct zt_worker *worker, struct zt_cohort *cohort,
                     const struct zt_error *failure, bool holds, struct zt_error *err)
{
    struct zt_table *table = cohort->members[0]->table;
    struct zt_error named = *failure;
    zt_error_prefix(&named, "%s.%s", table->database, table->name);
    if (strcmp(named.message, cohort->failure.message) != 0 &&
        (maps_other_tables(&worker->task.configuration->settings) ||
         !(holds || worker->setup.is_once))) {
        zt_log_error("%s.%s%s %s: %s", table->database, table->name,
                     cohort->count > 1 ? " and others" : "",
                     holds ? "is held, and the other tables go on" : "must wait", failure->message);
    }
    for (size_t i = 0; i < cohort->count; i++) {
        cohort->members[i]->schedule.failures++;
        zt_activity_note_setback(worker->setup.activity, cohort->members[i]->table,
                                 holds ? NULL : failure->message);
    }
    cohort->failure = named;
    cohort->retry_at = zt_worker_retry_time(worker, failure, cohort->members[0]->schedule.failures);
    if (holds && !(table->hold.problem && strcmp(table->hold.problem, failure->message) == 0)) {
        zt_table_hold(zt_writer_save_table(cohort->writer, table), table,
                      (struct zt_hold){failure->message, zt_is_lost_log(failure)});
        if (!zt_writer_commit(cohort->writer, false, err)) {
            zt_cohort_free(cohort);
            return false;
        }
    }
    zt_task_queue_put(worker->setup.queue, cohort);
    return true;
}

bool zt_failures_set_aside(struct zt_worker *worker, const struct zt_member *member,
                           const struct zt_error *problem, struct zt_error *err)
{
    struct zt_cohort *alone = zt_take_out(worker, zt_member_is, member, err);
    return alone && postpone(worker, alone, problem, problem->kind == ZT_NEEDS_FIX, err);
}

void zt_failures_clear(struct zt_worker *worker)
{
    struct zt_cohort *cohort = worker->task.cohort;
    cohort->failure = (struct zt_error){0};
    cohort->retry_at = 0;
    for (size_t i = 0; i < cohort->count; i++) {
        zt_activity_note_setback(worker->setup.activity, cohort->members[i]->table, NULL);
    }
}

/* Only a survey proves it mended, but that reads all the log since the table was held. */
bool zt_failures_look_at_held(struct zt_worker *worker, struct zt_error *err)
{
    struct zt_member *member = worker->task.cohort->members[0];
    struct zt_table *table = member->table;
    struct zt_survey survey = {.source = &worker->source, .table = table};
    struct zt_error problem;
    bool suits = zt_survey_define(&survey, &problem);
    zt_survey_end(&survey);
    if (survey.is_passed_over) {
        zt_cohort_pass_over(worker->task.cohort, member,
                            survey.is_skipped ? problem.message : NULL);
        return zt_writer_commit(worker->task.cohort->writer, false, err) && zt_hand_back(worker);
    }
    if (!suits) {
        *err = problem;
        return zt_is_table_problem(&problem) &&
               zt_failures_set_aside(worker, member, &problem, err);
    }
    member->schedule.is_due = !zt_table_needs_no_log(table);
    if (member->schedule.is_due) {
        return true;
    }
    zt_log_info("%s.%s is no longer held", table->database, table->name);
    zt_table_release(table);
    zt_writer_save_table(worker->task.cohort->writer, table);
    zt_failures_clear(worker);
    return zt_writer_commit(worker->task.cohort->writer, false, err) && zt_hand_back(worker);
}

static bool is_unloaded(const struct zt_member *member, const void *context)
{
    (void)context;
    return member->table->state == ZT_TABLE_UNLOADED;
}

/* Another server may still have the log, so only a person, or a long hold, gives it up. */
static bool take_lost_log(struct zt_worker *worker, const struct zt_error *loss,
                          struct zt_error *err)
{
    struct zt_cohort *cohort = worker->task.cohort;
    struct zt_table *first = cohort->members[0]->table;
    bool was_held =
        first->hold.problem && !first->hold.is_log_lost && zt_log_loss_of(loss) == ZT_LOG_PURGED;
    bool is_renamed = cohort->count == 1 && zt_table_awaits_rename(first) &&
                      zt_log_loss_of(loss) == ZT_LOG_PURGED;
    if (!was_held && !is_renamed && !cohort->may_resync &&
        zt_cohort_count(cohort, is_unloaded, NULL) < cohort->count) {
        bool ok = true;
        while (ok && worker->task.cohort) {
            ok = zt_failures_set_aside(worker, cohort->members[0], loss, err);
        }
        return ok;
    }
    zt_log_warning("%s.%s%s again from the end of the log: %.*s", first->database, first->name,
                   cohort->count > 1 ? " and others start" : " starts",
                   (int)zt_lost_log_cause_size(loss), loss->message);
    zt_cohort_detach(cohort, was_held ? "the source purged its binlog while the table was held"
                                      : "the source's binlog was lost");
    zt_table_release(first);
    zt_failures_clear(worker);
    return zt_writer_commit(cohort->writer, false, err) && zt_hand_back(worker);
}

bool zt_failures_recover(struct zt_worker *worker, const struct zt_error *failure,
                         struct zt_error *err)
{
    enum zt_recovery recovery = zt_worker_recover(worker, failure);
    if (recovery == ZT_RECOVERY_NONE) {
        return true;
    }
    if (!worker->task.cohort) {
        *err = *failure;
        return false;
    }
    if (!zt_cohort_reset(worker->task.cohort, err)) {
        return false;
    }
    if (recovery == ZT_RECOVERY_AT_ONCE) {
        return zt_requeue(worker);
    }
    if (zt_is_lost_log(failure)) {
        return take_lost_log(worker, failure, err);
    }
    struct zt_cohort *cohort = worker->task.cohort;
    worker->task.cohort = NULL;
    return postpone(worker, cohort, failure, false, err);
}
