#include "reconcile/rescan.h"

#include "base/log.h"
#include "capture/departures.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "reconcile/compare.h"
#include "schema/ancestry.h"

struct mender {
    struct zt_scan_job *job;
    struct zt_operation operation;
    /* Set if a later cascade must not be dated at this rescan's statement. */
    struct zt_comparer *of_old_columns;
    uint64_t differences, postponed;
    bool has_new_rows, has_later_cascade;
};

static struct zt_comparer *compare_old_columns(const struct zt_survey *survey)
{
    const struct zt_table *draft = &survey->draft;
    struct zt_comparer *comparer = zt_comparer_new(draft);
    const struct zt_schema *schema = zt_table_schema(draft);
    const struct zt_schema *old = zt_table_schema(survey->table);
    old -= old > survey->table->schemas && old->since >= survey->table->suspension.since;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (zt_schema_find_id(old, schema->columns[i].id) == ZT_NOT_FOUND) {
            zt_comparer_leave_out(comparer, schema->columns[i].id);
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
    mender->has_new_rows |= !difference->stored;
    return zt_writer_put(mender->job->writer, mender->job->table, difference->key,
                         &mender->operation, err);
}

static void note_revision(const struct mender *mender, const struct zt_survey *survey)
{
    struct zt_scan_job *job = mender->job;
    struct zt_table *table = job->table;
    struct zt_arena *arena = zt_writer_save_table(job->writer, table);
    int64_t time = mender->operation.time.micros;
    bool is_late = time < zt_end_of_complete_days(&zt_writer_state(job->writer)->progress);
    bool has_repaired = mender->operation.origin == ZT_ORIGIN_REPAIR && mender->differences > 0;
    if ((is_late && (mender->differences > 0 || survey->has_changed)) || has_repaired) {
        table->revision++;
    }
    if (has_repaired) {
        *ZT_APPEND(arena, table->repairs, table->repair_count) = time;
    }
}

/* Whether a cascade has cost a version or its date, or may have without a trace. */
static bool has_lost_to_cascade(const struct mender *mender)
{
    const struct zt_table *table = mender->job->table;
    /* A row that the statement added may be gone again, or show a later value. */
    bool hides_new_rows = mender->has_later_cascade && !table->suspension.impact.adds_no_row &&
                          !table->suspension.changed_no_row;
    return hides_new_rows || mender->postponed > 0 || table->has_covered_cascade ||
           (table->cascaded_since && mender->differences > 0);
}

static void settle_record(const struct mender *mender, const struct zt_survey *survey)
{
    struct zt_scan_job *job = mender->job;
    struct zt_table *table = job->table;
    int64_t time = mender->operation.time.micros;
    if (table->state == ZT_TABLE_SUSPENDED && table->suspension.has_gap) {
        zt_scan_job_add_gap(
            job, (struct zt_gap){table->suspension.since, time, table->suspension.cause});
    }
    if (has_lost_to_cascade(mender)) {
        zt_scan_job_add_gap(
            job,
            (struct zt_gap){table->cascaded_since ? ZT_MIN(table->cascaded_since, time) : time,
                            ZT_MAX(time, zt_rewind_cascade_time(survey->rewind, survey->index)),
                            "changes that foreign keys cascaded"});
    }
    zt_scan_job_admit_unlogged_rows(job, time);
    /* The cause may have been an ancestor's rows that did not fit its definition. */
    if (table->cascaded_since && !zt_table_has_cause_in_log(table)) {
        zt_ancestry_forget(zt_writer_save_table(job->writer, table), table);
    }
    zt_table_finish_rescan(table, survey->live.exists, mender->postponed > 0 ? time : 0);
    zt_scan_job_doubt_keys(job, time);
    zt_writer_save_table(job->writer, table);
}

bool zt_rescan_finish(struct zt_scan_job *job, struct zt_error *err)
{
    struct zt_survey *survey = &job->survey;
    const struct zt_table *table = job->table;
    const struct zt_suspension *suspension = &table->suspension;
    bool is_suspended = table->state == ZT_TABLE_SUSPENDED;
    bool has_cause_in_log = zt_table_has_cause_in_log(table);
    bool is_one_statement = has_cause_in_log && !suspension->has_gap;
    bool has_later_cascade = has_cause_in_log && survey->live.exists &&
                             zt_rewind_cascade_time(survey->rewind, survey->index);
    int64_t time = zt_scan_job_time(job);
    struct mender mender = {
        .job = job,
        .operation = {.origin =
                          job->purpose == ZT_SCAN_REPAIR ? ZT_ORIGIN_REPAIR : ZT_ORIGIN_RESCAN,
                      .time.micros = time,
                      .schema = (uint32_t)survey->draft.schema_count - 1},
        .of_old_columns = has_later_cascade ? compare_old_columns(survey) : NULL,
        .has_later_cascade = has_later_cascade,
    };
    if (survey->live.exists) {
        zt_departures_note_replacement(zt_writer_save_table(job->writer, job->table), job->table);
    } else if (!has_cause_in_log) {
        zt_departures_note_loss(job->writer, job->table);
    }
    zt_scan_job_admit_misreading(job, time);
    /* Even the same definition may bring back a column's name that was noted as dropped. */
    bool adopts = survey->live.exists &&
                  (survey->has_changed || is_suspended || zt_table_awaits_confirmation(table) ||
                   zt_survey_has_other_keys(survey));
    struct zt_view *view = zt_view_open_table(job->store, table->id, err);
    bool ok = view && (!adopts || zt_scan_job_adopt(job, time, err)) &&
              zt_compare(survey, view, mend, &mender, err);
    zt_view_close(view);
    zt_comparer_free(mender.of_old_columns);
    if (!ok) {
        return false;
    }
    zt_writer_end(job->writer, zt_bytes_text(is_one_statement ? suspension->transaction : ""));
    if (is_suspended || mender.differences > 0) {
        zt_log_info("rescanned %s.%s: %llu rows, %llu differences", table->database, table->name,
                    (unsigned long long)survey->rows, (unsigned long long)mender.differences);
    }
    note_revision(&mender, survey);
    if (!has_cause_in_log || mender.has_new_rows) {
        zt_scan_job_admit_cascades(job);
    }
    if (!survey->is_blurred) {
        settle_record(&mender, survey);
    }
    return true;
}
