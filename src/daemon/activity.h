/* What the daemon's threads tell each other. */
#ifndef ZT_DAEMON_ACTIVITY_H
#define ZT_DAEMON_ACTIVITY_H

#include <stdatomic.h>

#include "store/store.h"

enum zt_phase {
    ZT_PHASE_STARTING, /* the first try to connect has not ended */
    ZT_PHASE_CONNECTED,
    ZT_PHASE_DISCONNECTED,
    ZT_PHASE_DISK_FULL,
};

#define ZT_RETENTION_UNKNOWN (-1)
#define ZT_GAPS_UNKNOWN (-1)

struct zt_mapping_activity {
    /* From the follower: */
    atomic_bool is_scan_pending, is_dropped;
    atomic_int_least64_t complete_until; /* an instant, or 0 */
    atomic_int_least64_t gaps;           /* or ZT_GAPS_UNKNOWN, until the store has been read */
    /* From the exporter: */
    atomic_bool is_pinned;
    atomic_int_least64_t exported_at; /* an instant, or 0 */
};

struct zt_activity {
    const struct zt_settings *settings;
    struct zt_mapping_activity *mappings; /* in the order of the settings */

    /* From the follower: */
    _Atomic(enum zt_phase) phase;
    atomic_uint_least64_t operations, late_commits;
    atomic_int_least64_t lag_since;
    atomic_int_least64_t needs_log_since; /* older files of the source's log may go; 0: all may */
    atomic_int_least64_t retention;       /* as zt_source_retention() gives it */
    int export_now; /* an eventfd, written when there is something new that should not wait */

    atomic_uint_least64_t export_failures;

    /* The id of a table to repair. The follower sets `is_repaired`, and then clears this. */
    atomic_uint_least32_t repair_table;
    atomic_bool is_repaired;

    int closing; /* an eventfd, readable once the store is about to be closed */
};

/* Borrows the settings. Close the activity even if this fails. */
ZT_MUST_CHECK bool zt_activity_open(struct zt_activity *activity,
                                    const struct zt_settings *settings, struct zt_error *err);
void zt_activity_close(struct zt_activity *activity);

/* Tells the other threads of a state that is committed. */
void zt_activity_note(struct zt_activity *activity, const struct zt_store_state *state);

/* The time since the follower last knew itself caught up. */
int64_t zt_activity_lag(struct zt_activity *activity);

/* Why nothing is being captured, in a few words; NULL if all is well. */
const char *zt_activity_trouble(struct zt_activity *activity);

#endif
