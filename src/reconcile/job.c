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

void zt_scan_job_admit_misreading(struct zt_scan_job *job, int64_t time)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_table *table = job->table;
    const struct zt_definition *live = &job->survey.live;
    const char *difference = table->unconfirmed_since && table->definition.exists && live->exists &&
                                     job->survey.has_changed
                                 ? zt_definition_difference(&arena, &table->definition, live)
                                 : NULL;
    if (difference) {
        zt_log_error("%s.%s is not as its DDL should have left it: %s", table->database,
                     table->name, difference);
        zt_scan_job_add_gap(job, (struct zt_gap){ZT_MIN(table->unconfirmed_since, time), time,
                                                 "DDL that was misread, or not logged"});
    }
}

int64_t zt_scan_job_time(const struct zt_scan_job *job)
{
    const struct zt_suspension *suspension = &job->table->suspension;
    int64_t now = zt_writer_state(job->writer)->progress.position_time;
    return zt_table_has_cause_in_log(job->table) && !suspension->has_gap
               ? suspension->since
               : ZT_MAX(now, suspension->since);
}

void zt_scan_job_doubt_keys(struct zt_scan_job *job, int64_t since)
{
    if (job->survey.live.exists &&
        zt_rewind_has_moved_keys(job->survey.rewind, job->survey.index)) {
        zt_table_note_cascade(job->table, since);
        zt_writer_save_table(job->writer, job->table);
    }
}

void zt_scan_job_admit_cascades(struct zt_scan_job *job)
{
    job->table->scanned_ahead_until = zt_rewind_cascade_time(job->survey.rewind, job->survey.index);
    zt_writer_save_table(job->writer, job->table);
}
