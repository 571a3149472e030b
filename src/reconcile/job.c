#include "reconcile/job.h"

#include "base/log.h"
#include "capture/ledger.h"
#include "schema/identity.h"

/* On a source where statements are logged as text all day, no scan would ever count. Each of them
 * brings a rescan of its own, which mends what an earlier one took too early. */
#define SETBACKS_BEFORE_TOLERANCE 2
#define MAX_SETBACKS_BY_MISFITS 4

bool zt_job_prepare_survey(const struct zt_reconcile_job *job, const char *activity,
                           struct zt_survey *survey, struct zt_error *err)
{
    *survey = (struct zt_survey){
        .source = job->source,
        .table = job->table,
        .position = &zt_writer_state(job->writer)->progress.position,
        .view = zt_view_open(job->store, err),
        .tolerates_unlogged_rows = job->setbacks >= SETBACKS_BEFORE_TOLERANCE,
        .activity = activity,
    };
    return survey->view;
}

void zt_job_end_survey(struct zt_survey *survey)
{
    zt_survey_end(survey);
    zt_view_close(survey->view);
}

bool zt_job_put_off(struct zt_reconcile_job *job, const struct zt_survey *survey,
                    struct zt_error *err)
{
    const struct zt_disruption *disruption = zt_rewind_disruption(survey->rewind);
    const struct zt_log_place *after = &disruption->after.place;
    if (disruption->has_misfit && !disruption->has_ddl &&
        job->setbacks >= MAX_SETBACKS_BY_MISFITS) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "before %s:%llu the log keeps having %s, even right after ziptail has read "
                       "the table's definition: exclude that column or rebuild the table",
                       after->file, (unsigned long long)after->offset, disruption->cause);
    }
    zt_log_info("%s %s.%s has to wait until %s:%llu: up to there the log has %s", survey->activity,
                job->table->database, job->table->name, after->file,
                (unsigned long long)after->offset, disruption->cause);
    job->is_put_off = true;
    job->not_before = *after;
    return true;
}

bool zt_job_adopt(struct zt_reconcile_job *job, const struct zt_survey *survey, int64_t since,
                  struct zt_error *err)
{
    bool has_changed = false;
    zt_writer_save_table(job->writer, job->table);
    return zt_identity_adopt(&zt_writer_state(job->writer)->arena, job->table,
                             job->source->settings, &survey->live, since, &has_changed, err);
}

void zt_job_admit_unlogged_rows(struct zt_reconcile_job *job, const struct zt_survey *survey,
                                int64_t since)
{
    const struct zt_disruption *disruption = zt_rewind_disruption(survey->rewind);
    if (disruption->has_unlogged_rows) {
        zt_ledger_add_gap(
            job->writer, job->table,
            (struct zt_gap){since, ZT_MAX(since, disruption->time), disruption->cause});
    }
}
