/* The follower's state for as long as one connection to the source lasts. */
#ifndef ZT_DAEMON_SESSION_H
#define ZT_DAEMON_SESSION_H

#include "capture/watch.h"
#include "daemon/activity.h"
#include "store/writer.h"

/* When a table's pending load or rescan may be tried. */
struct zt_turn {
    struct zt_log_place not_before;
    unsigned setbacks;
    int64_t next_cascade_at; /* on the monotonic clock */
};

struct zt_session {
    const struct zt_settings *settings;
    struct zt_activity *activity;
    bool is_once;
    struct zt_store *store;
    struct zt_writer *writer;
    struct zt_store_state *state; /* the writer's */
    struct zt_source source;

    /* The mapped source tables, by their index in the watch. */
    struct zt_table **tables;
    struct zt_turn *turns;
    size_t table_count;
    struct zt_watch watch;

    struct zt_probe probe;
    int64_t next_retention_at; /* on the monotonic clock */
    bool is_probe_pending, is_replica;
    bool is_caught_up;       /* the position has just passed a probe */
    bool has_been_caught_up; /* in this session */
    bool is_reviewed;        /* the tables were held against the catalog and the configuration */
    struct zt_arena arena;
};

/* zt_writer_commit(), after which the other threads see the new state. */
ZT_MUST_CHECK bool zt_session_commit(struct zt_session *session, bool sync, struct zt_error *err);

/* Asks the source how long it keeps its log, if the metrics need that and it has been a while. */
ZT_MUST_CHECK bool zt_session_note_retention(struct zt_session *session, struct zt_error *err);

#endif
