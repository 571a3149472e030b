/* Rounds of exports. A round reviews all mappings at once, and gives a turn in the pool to each
 * that needs one. It does not wait for those: the next round passes over a mapping that is still
 * busy. An audit, beside the rounds, finds the mappings whose tables someone has dropped.
 *
 * One thread at a time, which also drives the pool. */
#ifndef ZT_DAEMON_EXPORT_ROUNDS_H
#define ZT_DAEMON_EXPORT_ROUNDS_H

#include "base/index.h"
#include "control/fresh_store.h"
#include "daemon/export/log.h"
#include "daemon/export/pool.h"

/* Set the first five members, and zero the rest. */
struct zt_export_rounds {
    struct zt_export_pool *pool;
    struct zt_export_log log;
    struct zt_store *store;
    struct zt_fresh_store *fresh_store; /* where there is no `store` */
    struct zt_export_options options;

    size_t task_count; /* in the pool */
    bool is_reviewing, is_auditing;
    bool is_unreachable; /* the last review failed */
    bool wants_review;   /* something has turned up that should not wait for the next round */
    int64_t review_duration, audit_duration; /* of the last ones */

    struct zt_configuration *configuration;
    struct zt_publisher **publishers; /* of its selected mappings */
    size_t publisher_count;
    struct zt_index by_target; /* all that there have been */
    struct zt_arena arena;
    atomic_bool is_stopping;
};

/* Holds the configuration, which is another than the last, or NULL. Exports that have started end
 * under the one that they had. */
void zt_export_rounds_configure(struct zt_export_rounds *rounds,
                                struct zt_configuration *configuration, const bool *is_selected);

/* Makes the next review note an export for every mapping, changed or not. */
void zt_export_rounds_make_due(struct zt_export_rounds *rounds);
/* Each only while the last one is not running. */
void zt_export_rounds_review(struct zt_export_rounds *rounds);
void zt_export_rounds_audit(struct zt_export_rounds *rounds);

/* As zt_export_pool_next(), and acts on the task that is done. */
void zt_export_rounds_advance(struct zt_export_rounds *rounds, int64_t deadline);

/* Cuts all tasks short, and frees what the rounds own: not the pool, nor the stores. */
void zt_export_rounds_end(struct zt_export_rounds *rounds);

#endif
