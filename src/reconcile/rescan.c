#include "reconcile/rescan.h"

#include "base/log.h"
#include "capture/ledger.h"
#include "reconcile/compare.h"

struct mender {
    struct zt_reconcile_job *job;
    struct zt_operation operation;
    /* Set if a later cascade must not be dated at this rescan's statement. */
    struct zt_comparer *of_old_columns;
    uint64_t differences, postponed;
};

static struct zt_comparer *compare_old_columns(const struct zt_survey *survey)
{
    struct zt_comparer *comparer = zt_comparer_new(&survey->draft);
    const struct zt_schema *schema = zt_table_schema(&survey->draft);
    for (size_t i = 0; i < schema->column_count; i++) {
        uint32_t id = schema->columns[i].id;
        if (zt_schema_find_id(zt_table_schema(survey->table), id) == ZT_NOT_FOUND) {
            zt_comparer_leave_out(comparer, id);
        }
    }
    return comparer;
}

/* A cascade brings no new row, and no value in a column that the statement added. */
static bool may_be_cascaded(const struct mender *mender, const struct zt_difference *difference)
{
    uint32_t schema = mender->operation.schema;
    return mender->of_old_columns && difference->stored &&
           (difference->row.size == 0 ||
            zt_comparer_differ(mender->of_old_columns, difference->stored, schema, difference->row,
                               schema));
}

static bool mend(void *context, const struct zt_difference *difference, struct zt_error *err)
{
    struct mender *mender = context;
    if (may_be_cascaded(mender, difference)) {
        mender->postponed++;
        return true;
    }
    mender->operation.kind = difference->mend;
    mender->operation.row = difference->row;
    mender->differences++;
    return zt_writer_put(mender->job->writer, mender->job->table, difference->key,
                         &mender->operation, err);
}

static void add_gap(struct zt_reconcile_job *job, struct zt_gap gap)
{
    zt_log_warning("%s.%s has a gap from %s to %s, whose changes are known only by their result. "
                   "The cause: %s",
                   job->table->database, job->table->name, zt_instant_text(gap.from).text,
                   zt_instant_text(gap.to).text, gap.cause);
    zt_ledger_add_gap(job->writer, job->table, gap);
}

static void settle_record(const struct mender *mender, const struct zt_survey *survey)
{
    struct zt_reconcile_job *job = mender->job;
    struct zt_table *table = job->table;
    int64_t time = mender->operation.time.micros;
    if (table->state == ZT_TABLE_SUSPENDED && table->suspension.has_gap) {
        add_gap(job, (struct zt_gap){table->suspension.since, time, table->suspension.cause});
    }
    if ((table->cascaded_since && mender->differences > 0) || mender->postponed > 0) {
        add_gap(job,
                (struct zt_gap){table->cascaded_since ? ZT_MIN(table->cascaded_since, time) : time,
                                ZT_MAX(time, zt_rewind_cascade_time(survey->rewind)),
                                "changes that foreign keys cascaded"});
    }
    zt_job_admit_unlogged_rows(job, survey, time);
    bool is_late = time < zt_end_of_complete_days(&zt_writer_state(job->writer)->progress);
    if ((is_late && (mender->differences > 0 || survey->has_changed)) ||
        (mender->operation.origin == ZT_ORIGIN_REPAIR && mender->differences > 0)) {
        zt_ledger_raise_revision(job->writer, table);
    }
    table->state = survey->live.exists ? ZT_TABLE_FOLLOWED : ZT_TABLE_DROPPED;
    table->suspension = (struct zt_suspension){0};
    table->cascaded_since = mender->postponed > 0 ? time : 0;
    zt_writer_save_table(job->writer, table);
}

static bool store_differences(struct zt_reconcile_job *job, struct zt_survey *survey,
                              enum zt_origin origin, struct zt_error *err)
{
    const struct zt_table *table = job->table;
    const struct zt_suspension *suspension = &table->suspension;
    bool is_suspended = table->state == ZT_TABLE_SUSPENDED;
    bool has_cause_in_log = is_suspended && suspension->transaction[0];
    bool is_one_statement = has_cause_in_log && !suspension->has_gap;
    int64_t now = zt_writer_state(job->writer)->progress.position_time;
    int64_t time =
        is_one_statement ? suspension->since : ZT_MAX(now, is_suspended ? suspension->since : now);
    struct mender mender = {
        .job = job,
        .operation = {.origin = origin,
                      .time.micros = time,
                      .schema = (uint32_t)survey->draft.schema_count - 1},
        .of_old_columns =
            has_cause_in_log && survey->live.exists && zt_rewind_cascade_time(survey->rewind)
                ? compare_old_columns(survey)
                : NULL,
    };
    /* Even the same definition may bring back a column's name that was noted as dropped. */
    bool adopts = survey->live.exists && (survey->has_changed || is_suspended);
    bool ok =
        (!adopts || zt_job_adopt(job, survey, time, err)) && zt_compare(survey, mend, &mender, err);
    zt_comparer_free(mender.of_old_columns);
    if (!ok) {
        return false;
    }
    zt_writer_end(job->writer, zt_bytes_text(is_one_statement ? suspension->transaction : ""));
    if (is_suspended || mender.differences > 0) {
        zt_log_info("rescanned %s.%s: %llu rows, %llu differences", table->database, table->name,
                    (unsigned long long)survey->rows, (unsigned long long)mender.differences);
    }
    settle_record(&mender, survey);
    return zt_writer_commit(job->writer, true, err);
}

static bool put_off(struct zt_reconcile_job *job, const struct zt_survey *survey,
                    struct zt_error *err)
{
    if (job->table->state == ZT_TABLE_SUSPENDED) {
        job->table->suspension.has_gap = true;
        zt_writer_save_table(job->writer, job->table);
    }
    return zt_job_put_off(job, survey, err);
}

bool zt_rescan(struct zt_reconcile_job *job, enum zt_origin origin, struct zt_error *err)
{
    struct zt_survey survey;
    bool ok = zt_job_prepare_survey(job, "rescanning", &survey, err) &&
              zt_survey_begin(&survey, err) && zt_survey_scan(&survey, NULL, err) &&
              (zt_survey_is_spoilt(&survey) ? put_off(job, &survey, err)
                                            : store_differences(job, &survey, origin, err));
    zt_job_end_survey(&survey);
    return ok;
}
