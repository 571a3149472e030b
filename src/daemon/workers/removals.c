#include "daemon/workers/removals.h"

#include "base/log.h"
#include "daemon/workers/handover.h"

#define RETRY_AFTER (60 * ZT_SECOND)

static struct zt_removal describe(struct zt_store *store, const struct zt_cohort *cohort,
                                  const struct zt_member *member)
{
    return (struct zt_removal){store, &cohort->configuration->settings, cohort->writer,
                               member->table};
}

struct zt_member *zt_removals_find(struct zt_store *store, struct zt_activity *activity,
                                   const struct zt_cohort *cohort, bool or_due)
{
    struct zt_member *due = NULL;
    int64_t now = zt_monotonic_now();
    for (size_t i = 0; i < cohort->count; i++) {
        struct zt_member *member = cohort->members[i];
        struct zt_removal removal = describe(store, cohort, member);
        if (zt_orders_wait_for(&activity->orders, member->table)) {
            return member;
        }
        if (or_due && !due && now >= member->next_removal_at && zt_removal_is_due(&removal)) {
            due = member;
        }
    }
    return due;
}

static bool carry_out(struct zt_store *store, struct zt_activity *activity,
                      struct zt_cohort *cohort, struct zt_error *err)
{
    struct zt_member *member = cohort->members[0];
    struct zt_removal removal = describe(store, cohort, member);
    const struct zt_order *order = zt_orders_take(&activity->orders, member->table);
    bool ok = zt_removal_run(&removal, order, err);
    if (order) {
        zt_orders_answer(&activity->orders, ok ? NULL : err);
    }
    if (ok || err->kind == ZT_STOPPED || err->kind == ZT_DISK_FULL) {
        return ok;
    }
    if (!order) {
        zt_log_error("history of %s.%s is yet to be removed: %s", member->table->database,
                     member->table->name, err->message);
    }
    member->next_removal_at = zt_monotonic_now() + RETRY_AFTER;
    return zt_cohort_reset(cohort, err);
}

bool zt_removals_run(struct zt_worker *worker, struct zt_error *err)
{
    const struct zt_worker_setup *setup = &worker->setup;
    const struct zt_member *member = zt_removals_find(
        setup->store, setup->activity, worker->task.cohort, worker->task.cohort->count == 1);
    if (member && !zt_keep_only(worker, zt_member_is, member, err)) {
        return false;
    }
    bool ok = !member || carry_out(setup->store, setup->activity, worker->task.cohort, err);
    if (worker->task.cohort->is_for_removal) {
        worker->task.cohort->is_for_removal = false;
        atomic_fetch_sub(&setup->activity->removals, 1);
    }
    if (!worker->task.cohort->writer) {
        zt_cohort_free(worker->task.cohort);
        worker->task.cohort = NULL;
        return false;
    }
    return ok;
}
