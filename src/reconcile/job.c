#include "reconcile/job.h"

#include "base/log.h"
#include "model/table_state.h"
#include "schema/identity.h"

bool zt_scan_job_adopt(struct zt_scan_job *job, int64_t since, struct zt_error *err)
{
    bool has_changed = false;
    return zt_identity_adopt(zt_writer_save_table(job->writer, job->table), job->table,
                             job->survey.source->settings, &job->survey.live, since, &has_changed,
                             err);
}

void zt_scan_job_add_gap(struct zt_scan_job *job, struct zt_gap gap)
{
    zt_log_warning("%s.%s has a gap from %s to %s, whose changes are known only by their result. "
                   "The cause: %s",
                   job->table->database, job->table->name, zt_instant_text(gap.from).text,
                   zt_instant_text(gap.to).text, gap.cause);
    zt_table_add_gap(zt_writer_save_table(job->writer, job->table), job->table, gap);
}

void zt_scan_job_admit_unlogged_rows(struct zt_scan_job *job, int64_t since)
{
    const struct zt_disruption *disruption = zt_survey_disruption(&job->survey);
    if (disruption->has_unlogged_rows) {
        zt_scan_job_add_gap(
            job, (struct zt_gap){since, ZT_MAX(since, disruption->time), disruption->cause});
    }
}
