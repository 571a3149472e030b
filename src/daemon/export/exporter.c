/* When rounds begin. What they do is in daemon/export/rounds.h. */
#include "daemon/export/exporter.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/thread.h"
#include "base/time.h"
#include "daemon/export/rounds.h"

/* Audits, and reviews out of turn, cost more with each table. After one, we rest this many times as
 * long as it took. */
#define REST_FACTOR 20
#define LONGEST_REST (10 * ZT_SECOND) /* for a review, which may have been blocked or failed */

struct zt_exporter {
    struct zt_export_rounds rounds;
    pthread_t thread;
    _Atomic(struct zt_configuration *) next;
    atomic_bool is_woken, is_stopping;

    /* On the monotonic clock: */
    int64_t due_at, reviewed_at, audited_at;
    bool wants_audit;
};

/* Returns when to look again. */
static int64_t begin_what_is_due(struct zt_exporter *exporter)
{
    struct zt_export_rounds *rounds = &exporter->rounds;
    const struct zt_settings *settings = &rounds->configuration->settings;
    int64_t now = zt_monotonic_now();
    if (!settings->target_database || !settings->export_every || rounds->is_reviewing ||
        zt_stop_requested()) {
        return INT64_MAX;
    }
    int64_t rest = ZT_MIN(REST_FACTOR * rounds->review_duration, LONGEST_REST);
    int64_t rested_at = exporter->reviewed_at + (rounds->is_unreachable ? LONGEST_REST : rest);
    bool is_due = now >= exporter->due_at;
    if (is_due) {
        exporter->due_at = now + settings->export_every;
        zt_export_rounds_make_due(rounds);
    }
    if (is_due || (rounds->wants_review && now >= rested_at)) {
        exporter->wants_audit |= is_due || !exporter->audited_at;
        exporter->reviewed_at = now;
        zt_export_rounds_review(rounds);
        return INT64_MAX;
    }
    /* After the review, so that an idle round needs one connection. */
    if (exporter->wants_audit && !rounds->is_auditing && !rounds->is_unreachable &&
        now >= exporter->audited_at + REST_FACTOR * rounds->audit_duration) {
        exporter->wants_audit = false;
        exporter->audited_at = now;
        zt_export_rounds_audit(rounds);
    }
    return rounds->wants_review ? ZT_MIN(rested_at, exporter->due_at) : exporter->due_at;
}

static void *repeat(void *context)
{
    struct zt_exporter *exporter = context;
    struct zt_export_rounds *rounds = &exporter->rounds;
    while (!atomic_load(&exporter->is_stopping)) {
        rounds->wants_review |= atomic_exchange(&exporter->is_woken, false);
        struct zt_configuration *next = atomic_exchange(&exporter->next, NULL);
        if (next && next != rounds->configuration) {
            if (!zt_configuration_same_reading(rounds->configuration, next)) {
                exporter->due_at = exporter->audited_at = 0;
            }
            /* What is under way is called off, and must not have to wait for the next round. */
            rounds->wants_review |= rounds->task_count > 0;
            zt_export_rounds_configure(rounds, next, NULL);
        }
        zt_configuration_release(next);
        zt_export_rounds_advance(rounds, begin_what_is_due(exporter));
    }
    zt_export_rounds_end(rounds);
    return NULL;
}

struct zt_exporter *zt_exporter_start(struct zt_configuration *configuration,
                                      struct zt_store *store, struct zt_export_listener listener)
{
    struct zt_exporter *exporter = zt_alloc(1, sizeof *exporter);
    exporter->rounds = (struct zt_export_rounds){
        .pool = zt_export_pool_new(),
        .log = {.listener = listener, .lock = PTHREAD_MUTEX_INITIALIZER},
        .store = store,
    };
    zt_export_rounds_configure(&exporter->rounds, configuration, NULL);
    exporter->due_at = zt_monotonic_now() + configuration->settings.export_every;
    exporter->thread = zt_thread_start("export-rounds", repeat, exporter);
    return exporter;
}

void zt_exporter_wake(struct zt_exporter *exporter)
{
    atomic_store(&exporter->is_woken, true);
    zt_export_pool_nudge(exporter->rounds.pool);
}

void zt_exporter_reconfigure(struct zt_exporter *exporter, struct zt_configuration *configuration)
{
    zt_configuration_release(
        atomic_exchange(&exporter->next, zt_configuration_hold(configuration)));
    zt_export_pool_nudge(exporter->rounds.pool);
}

void zt_exporter_stop(struct zt_exporter *exporter)
{
    if (exporter) {
        atomic_store(&exporter->is_stopping, true);
        zt_export_pool_nudge(exporter->rounds.pool);
        pthread_join(exporter->thread, NULL);
        zt_export_pool_free(exporter->rounds.pool);
        zt_configuration_release(atomic_load(&exporter->next));
        free(exporter);
    }
}
