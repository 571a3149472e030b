/* What the daemon's threads tell each other. All of it is safe from any thread. */
#ifndef ZT_DAEMON_ACTIVITY_H
#define ZT_DAEMON_ACTIVITY_H

#include "daemon/export/exporter.h"
#include "daemon/orders.h"
#include "model/table_state.h"
#include "store/writer.h"

enum zt_phase {
    ZT_PHASE_STARTING, /* the first try to connect has not ended */
    ZT_PHASE_CONNECTED,
    ZT_PHASE_DISCONNECTED,
    ZT_PHASE_DISK_FULL,
};

#define ZT_RETENTION_UNKNOWN (-1)

struct zt_activity {
    /* From the follower: */
    _Atomic(enum zt_phase) phase;
    atomic_uint_least64_t operations, late_commits;
    atomic_int_least64_t retention; /* as zt_source_retention() gives it */
    atomic_bool source_folds_names;

    atomic_uint_least64_t export_failures;
    atomic_uint reloads;   /* that have changed the configuration */
    atomic_bool has_stray; /* a record is to be claimed again, which takes a new session */

    /* The id of a table to repair. zt_activity_answer_repair() clears it. */
    atomic_uint_least32_t repair_table;
    atomic_bool is_repaired;
    struct zt_orders orders;
    atomic_uint removals; /* tables that have left the main cohort for one, and wait for it */

    int closing; /* an eventfd, readable once the store is about to be closed */

    struct zt_board *board; /* the rest, behind a lock */
};

/* Holds the configuration. Close the activity even if this fails. */
ZT_MUST_CHECK bool zt_activity_open(struct zt_activity *activity,
                                    struct zt_configuration *configuration, struct zt_error *err);
void zt_activity_close(struct zt_activity *activity);

/* The one in force. The caller releases it. */
struct zt_configuration *zt_activity_configuration(struct zt_activity *activity);
/* Puts a new reading in force, for the exporter too, which may be NULL. */
void zt_activity_reload(struct zt_activity *activity, struct zt_exporter *exporter,
                        struct zt_configuration *configuration);
/* The same for another expansion, unless a reload has overtaken it. */
void zt_activity_expand(struct zt_activity *activity, struct zt_exporter *exporter,
                        struct zt_configuration *configuration);

/* Through these, it hears of commits and exports. */
struct zt_commit_observer zt_activity_observer(struct zt_activity *activity);
struct zt_export_listener zt_activity_listener(struct zt_activity *activity);

/* Why work on a table that is not held keeps failing; under a NULL table, on all. NULL: it works.
 */
void zt_activity_note_setback(struct zt_activity *activity, const struct zt_table *table,
                              const char *problem);
/* Does nothing unless that table is the one asked for. */
void zt_activity_answer_repair(struct zt_activity *activity, uint32_t table, bool is_repaired);

/* One mapping, as it stands now. */
struct zt_mapping_report {
    const char *target; /* or the source's name, while the target is not its own */
    uint32_t table_id;  /* 0 until the store has it */
    enum zt_table_status status;
    bool awaits_scan, is_dropped, is_pinned;
    bool has_been_read; /* the store; until then the gaps are not known */
    bool has_started;   /* it has got as far as a scan, or has met a passing setback */
    bool is_failing;    /* it is held, or its scan keeps failing */
    uint64_t gaps;
    int64_t complete_until, exported_at; /* instants, or 0 */
    const char *problem;                 /* NULL if there is none */
};

struct zt_report {
    struct zt_mapping_report *mappings;
    size_t mapping_count;
    struct zt_mapping_report *sources; /* the same, but with one for each shard */
    size_t source_count;
    /* Of the table furthest behind: */
    int64_t lag;             /* since it was last known to be caught up */
    int64_t needs_log_since; /* older files of the source's log may go; 0: all may */
};

/* The reports live in `arena`. The second is false for a mapping that the daemon does not have. */
struct zt_report zt_activity_report(struct zt_activity *activity, struct zt_arena *arena);
bool zt_activity_report_mapping(struct zt_activity *activity, const struct zt_mapping *mapping,
                                struct zt_arena *arena, struct zt_mapping_report *report);

/* Whether any table, mapped or not, has had a first load. */
bool zt_activity_has_loaded_table(struct zt_activity *activity);

/* Why nothing is being captured, in a few words; NULL if all is well. */
const char *zt_activity_trouble(struct zt_activity *activity);

#endif
