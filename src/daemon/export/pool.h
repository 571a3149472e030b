/* The threads and connections on which work for the target takes turns.
 *
 * Each kind of work has a lane with places of its own, so that no kind can crowd out another. A
 * task starts in the lane that it seems to belong to, and moves when it proves large or blocked.
 * Two connections serve a lane of short tasks; more are opened only beside slow ones. */
#ifndef ZT_DAEMON_EXPORT_POOL_H
#define ZT_DAEMON_EXPORT_POOL_H

#include "daemon/configuration.h"
#include "sql/connection.h"

/* Where connections are scarce, the earlier lanes go first. */
enum zt_lane {
    ZT_LANE_REVIEW,
    ZT_LANE_INCREMENT,
    ZT_LANE_REBUILD,
    ZT_LANE_LARGE_INCREMENT,
    ZT_LANE_AUDIT,
    ZT_LANE_LARGE_REBUILD,
    ZT_LANE_RETRY,   /* it failed, or was blocked and found no place to wait */
    ZT_LANE_WAITING, /* it is blocked, and keeps what it has done */
    ZT_LANE_COUNT,
};

struct zt_pool_task {
    enum zt_lane lane;
    int64_t not_before;                     /* on the monotonic clock */
    struct zt_configuration *configuration; /* whose target to connect to */
    /* On a thread of the pool. The session is prepared to give way. */
    bool (*run)(struct zt_pool_task *task, struct zt_sql *sql, struct zt_error *err);

    /* Once it is done: */
    bool ok;
    bool was_run;           /* if not, the target could not be reached */
    struct zt_error *error; /* unless `ok`; borrowed until the next call on the pool */
    uint64_t connection_id;
    int64_t duration;

    struct zt_pool_task *next;
};

/* One thread drives it; others may call only what says so. */
struct zt_export_pool;

struct zt_export_pool *zt_export_pool_new(void);
/* It must be empty. */
void zt_export_pool_free(struct zt_export_pool *pool);

/* The task is borrowed until zt_export_pool_next() returns it. */
void zt_export_pool_add(struct zt_export_pool *pool, struct zt_pool_task *task);
/* Takes back one that has not started; NULL if there is none. */
struct zt_pool_task *zt_export_pool_withdraw(struct zt_export_pool *pool);

/* Starts what can be started, and waits for a task to be done. NULL after a nudge, or at the
 * deadline, which is on the monotonic clock. */
struct zt_pool_task *zt_export_pool_next(struct zt_export_pool *pool, int64_t deadline);
/* From any thread. */
void zt_export_pool_nudge(struct zt_export_pool *pool);

/* From the task's thread. False if that lane is full. */
bool zt_export_pool_move(struct zt_export_pool *pool, struct zt_pool_task *task, enum zt_lane lane);

/* Cuts every connection, and all later ones. */
void zt_export_pool_interrupt(struct zt_export_pool *pool);

#endif
