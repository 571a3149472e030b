#include "daemon/workers/refiles.h"

#include "daemon/workers/failures.h"
#include "daemon/workers/handover.h"
#include "reconcile/key_change.h"

bool zt_refiles_run(struct zt_worker *worker, const struct zt_member *waiting, struct zt_error *err)
{
    if (!zt_keep_only(worker, zt_member_is, waiting, err)) {
        return false;
    }
    struct zt_cohort *cohort = worker->task.cohort;
    struct zt_member *member = cohort->members[0];
    struct zt_table *table = member->table;
    struct zt_key_job job = {&worker->source, worker->setup.store, cohort->writer, table,
                             .is_retry = member->schedule.is_key_refused && table->hold.problem};
    cohort->is_large = !job.is_retry && table->loaded_rows > ZT_SMALL_TASK_ROWS;
    if (cohort->is_large && !worker->task.is_large) {
        return zt_requeue(worker);
    }
    cohort->is_large = false;
    if (!zt_worker_connect(worker, err) || !zt_key_change_settle(&job, err)) {
        return false;
    }
    member->schedule.is_key_refused = job.problem.kind;
    if (job.problem.kind) {
        return zt_failures_set_aside(worker, member, &job.problem, err);
    }
    if (job.retired) {
        member->schedule = (struct zt_schedule){0};
        zt_cohort_enlist(cohort, job.retired);
    }
    member->schedule.is_due = table->state == ZT_TABLE_SUSPENDED;
    member->has_ancestors = false;
    zt_cohort_forget_goal(cohort);
    zt_failures_clear(worker);
    return zt_requeue(worker);
}
