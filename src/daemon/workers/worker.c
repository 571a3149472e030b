#include "daemon/workers/worker.h"

#include <stdlib.h>

#include "base/stop.h"
#include "schema/identity.h"

#define MOST_DOUBLINGS 7
/* Unless a scan has failed halfway, a try costs the source next to nothing. */
#define LONGEST_CHEAP_PAUSE (8 * ZT_SECOND)

bool zt_worker_connect(struct zt_worker *worker, struct zt_error *err)
{
    struct zt_source *source = &worker->source;
    const struct zt_settings *settings = &worker->task.configuration->settings;
    source->settings = settings;
    worker->is_connection_new = !worker->connected_under;
    if (!worker->is_connection_new) {
        return true;
    }
    worker->connected_under = zt_configuration_hold(worker->task.configuration);
    if (!zt_source_open(source, settings, err)) {
        return false;
    }
    pthread_mutex_lock(&worker->lock);
    worker->interruptible = source->sql;
    pthread_mutex_unlock(&worker->lock);
    if (strcmp(source->identity, worker->setup.source_identity) != 0) {
        zt_source_fail_as_other_server(worker->setup.source_identity, source->identity, err);
        zt_task_queue_fail(worker->setup.queue, err);
        return false;
    }
    /* A table that is locked must not keep the others of its batch waiting. */
    return zt_keep_going(err) &&
           (worker->setup.is_once || zt_sql_runf(source->sql, err, "SET lock_wait_timeout = 1"));
}

void zt_worker_disconnect(struct zt_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->interruptible = NULL;
    pthread_mutex_unlock(&worker->lock);
    zt_source_close(&worker->source);
    zt_configuration_release(worker->connected_under);
    worker->connected_under = NULL;
}

void zt_worker_note_scan(struct zt_worker *worker, const struct zt_cohort *cohort)
{
    size_t count = cohort ? cohort->count : 0;
    const struct zt_capture_rules **rules = count ? zt_alloc(count, sizeof(void *)) : NULL;
    for (size_t i = 0; i < count; i++) {
        rules[i] = zt_rules_of(&cohort->configuration->settings, cohort->members[i]->table);
    }
    pthread_mutex_lock(&worker->lock);
    free(worker->scanned);
    worker->scanned = rules;
    worker->scanned_count = count;
    pthread_mutex_unlock(&worker->lock);
}

enum zt_recovery zt_worker_recover(struct zt_worker *worker, const struct zt_error *failure)
{
    bool was_stale = !worker->is_connection_new && failure->kind == ZT_UNREACHABLE;
    zt_worker_disconnect(worker);
    pthread_mutex_lock(&worker->lock);
    bool was_cancelled = atomic_exchange(&worker->is_cancelled, atomic_load(&worker->is_closing));
    pthread_mutex_unlock(&worker->lock);
    if (zt_stop_requested()) {
        return ZT_RECOVERY_NONE;
    }
    if (was_cancelled || (was_stale && !worker->setup.is_once)) {
        return ZT_RECOVERY_AT_ONCE;
    }
    /* The rest are the store's. */
    if (failure->kind == ZT_UNREACHABLE || failure->sql_code != 0 ||
        zt_sql_is_refused_login(failure)) {
        return ZT_RECOVERY_LATER;
    }
    zt_task_queue_fail(worker->setup.queue, failure);
    return ZT_RECOVERY_NONE;
}

int64_t zt_worker_retry_time(const struct zt_worker *worker, const struct zt_error *failure,
                             unsigned failures)
{
    int64_t pause = ZT_SECOND / 2 << ZT_MIN(failures, MOST_DOUBLINGS);
    if (zt_sql_is_refused_login(failure)) {
        pause = ZT_REFUSED_LOGIN_PAUSE;
    } else if (failure->kind != ZT_FAILED) {
        pause = ZT_MIN(pause, LONGEST_CHEAP_PAUSE);
    }
    return worker->setup.is_once ? INT64_MAX : zt_monotonic_now() + pause;
}

static void cancel_and_unlock(struct zt_worker *worker, bool cancels)
{
    if (cancels) {
        atomic_store(&worker->is_cancelled, true);
    }
    if (cancels && worker->interruptible) {
        zt_sql_interrupt(worker->interruptible);
    }
    pthread_mutex_unlock(&worker->lock);
}

void zt_worker_cancel_outdated(struct zt_worker *worker, const struct zt_settings *settings)
{
    bool is_outdated = false;
    pthread_mutex_lock(&worker->lock);
    for (size_t i = 0; i < worker->scanned_count && !is_outdated; i++) {
        const struct zt_capture_rules *old = worker->scanned[i];
        const struct zt_capture_rules *new = zt_rules_of(
            settings, &(struct zt_table){.database = old->database, .name = old->table});
        is_outdated = !new || !zt_same_rules(old, new);
    }
    cancel_and_unlock(worker, is_outdated);
}

void zt_worker_cancel_all(struct zt_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    atomic_store(&worker->is_closing, true);
    cancel_and_unlock(worker, true);
}
