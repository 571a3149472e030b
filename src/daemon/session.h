/* The follower's state for as long as one connection to the source lasts. */
#ifndef ZT_DAEMON_SESSION_H
#define ZT_DAEMON_SESSION_H

#include "base/index.h"
#include "daemon/workers/pool.h"
#include "source/ddl_settings.h"

/* Set the first four members, which are borrowed, and zero the rest. */
struct zt_session {
    struct zt_activity *activity;
    struct zt_store *store;
    struct zt_exporter *exporter; /* or NULL */
    bool is_once;

    struct zt_configuration *connected_under;
    unsigned reloads; /* that the main cohort's configuration has seen */
    struct zt_source source;
    struct zt_cohort *main;
    struct zt_task_queue *queue;
    struct zt_worker_pool *workers; /* NULL until the log is known to go on from the store */
    struct zt_index known;          /* the store's tables, in any cohort */
    size_t mapped_count;            /* of source tables */
    struct zt_known_tables matched; /* what the patterns are expanded for */
    struct zt_settings_cache server;
    struct zt_index logged; /* the mappings' problems */

    bool is_at_new_position; /* it has just jumped to the end of the log */
    bool has_been_caught_up;
    struct zt_error unfinished; /* why a run that is to end leaves a table behind; or kind 0 */
};

struct zt_session_start {
    bool starts_over; /* jump to the end of the log, and detach every table */
    bool may_resync;  /* do that for a table whose own log turns out to be lost */
};

/* Reads the store, connects, and commits the tables as configured. Close it even if this fails. */
ZT_MUST_CHECK bool zt_session_open(struct zt_session *session, struct zt_session_start start,
                                   struct zt_error *err);
void zt_session_close(struct zt_session *session);

/* Does nothing the second time. */
void zt_session_start_workers(struct zt_session *session);

/* Expands the configuration for `matched`, and brings the main cohort and all else in line with
 * that. Does not commit. */
void zt_session_configure(struct zt_session *session, struct zt_configuration *configuration);

/* Cheap enough for every transaction. */
bool zt_session_is_outdated(const struct zt_session *session);
/* Takes up a reloaded configuration, and does not commit. Fails as for a lost link if that needs
 * another connection. */
ZT_MUST_CHECK bool zt_session_reconfigure(struct zt_session *session, struct zt_error *err);
/* Takes a cohort into the main one, as zt_cohort_absorb() does. */
ZT_MUST_CHECK bool zt_session_absorb(struct zt_session *session, struct zt_cohort *cohort,
                                     struct zt_error *err);

#endif
