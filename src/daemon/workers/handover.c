#include "daemon/workers/handover.h"

bool zt_requeue(struct zt_worker *worker)
{
    zt_task_queue_put(worker->setup.queue, worker->task.cohort);
    worker->task.cohort = NULL;
    return true;
}

bool zt_hand_back(struct zt_worker *worker)
{
    zt_task_queue_return(worker->setup.queue, worker->task.cohort);
    worker->task.cohort = NULL;
    return true;
}

struct zt_cohort *zt_take_out(struct zt_worker *worker, zt_member_test *test, const void *context,
                              struct zt_error *err)
{
    struct zt_cohort *cohort = worker->task.cohort;
    if (zt_cohort_count(cohort, test, context) < cohort->count) {
        return zt_cohort_split(cohort, test, context, err);
    }
    worker->task.cohort = NULL;
    return cohort;
}

bool zt_keep_only(struct zt_worker *worker, zt_member_test *test, const void *context,
                  struct zt_error *err)
{
    struct zt_cohort *kept = zt_take_out(worker, test, context, err);
    if (!kept) {
        return false;
    }
    if (worker->task.cohort) {
        zt_requeue(worker);
    }
    worker->task.cohort = kept;
    return true;
}
