/* When and why a table is to be scanned. None of this outlives a connection to the source. */
#ifndef ZT_DAEMON_SCHEDULE_H
#define ZT_DAEMON_SCHEDULE_H

#include "reconcile/job.h"

/* {0} has no plans beyond those that the table's record calls for. */
struct zt_schedule {
    bool needs_review; /* its definition and settings are yet to be held against its record */
    bool is_suspect;   /* a review has found them different */
    bool wants_repair;
    bool is_key_refused; /* under the present settings, so a refile need not be tried again */
    bool is_due;         /* where its cohort stands */

    /* After a scan was put off: */
    unsigned setbacks;
    struct zt_log_place not_before;
    uint32_t cause_digest; /* of the suspension's transaction at the time */

    unsigned failures; /* in a row */
    /* On the monotonic clock: */
    int64_t next_cascade_at;
    int64_t text_paid_at; /* when its rescans for statements logged as text have had their rest */
};

/* Where a stream stands. */
struct zt_stream_mark {
    const struct zt_log_place *place;
    bool is_caught_up;   /* it has just passed a probe of the log's end */
    bool is_last_chance; /* the run is about to end, so nothing rests */
};

bool zt_schedule_is_pending(const struct zt_schedule *schedule, const struct zt_table *table);
bool zt_schedule_is_due(const struct zt_schedule *schedule, const struct zt_table *table,
                        struct zt_stream_mark mark);
/* For how long yet a rescan for a statement logged as text is to wait; or 0. */
int64_t zt_schedule_rest_left(const struct zt_schedule *schedule, const struct zt_table *table);
/* The place at which it becomes due whether or not that is the log's end; or NULL. */
const struct zt_log_place *zt_schedule_awaited_place(const struct zt_schedule *schedule,
                                                     const struct zt_table *table);

/* A job for a table that is due. */
struct zt_scan_job zt_schedule_job(const struct zt_schedule *schedule, struct zt_table *table);
/* Takes in a job's outcome, and how long it took. */
void zt_schedule_note(struct zt_schedule *schedule, const struct zt_scan_job *job, int64_t took);

#endif
