#include "daemon/export/pool.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/time.h"
#include "target/target.h"

/* A lane starts a task only while fewer than this many of its own are young. */
#define MOST_YOUNG 2
#define YOUNG_FOR (ZT_SECOND / 2)
/* We hang up before the server does. */
#define IDLE_FOR (ZT_TARGET_SILENCE_SECONDS * ZT_SECOND * 3 / 4)
#define SCARCE_FOR (60 * ZT_SECOND)
#define WATCH_EVERY (5 * ZT_SECOND)
#define WATCH_TIMEOUT_SECONDS 10

/* These bound the memory: a small export takes up to 5 MB, and a large one about 20 MB. */
static const unsigned places[ZT_LANE_COUNT] = {
    [ZT_LANE_REVIEW] = 1,          [ZT_LANE_INCREMENT] = 4, [ZT_LANE_REBUILD] = 2,
    [ZT_LANE_LARGE_INCREMENT] = 2, [ZT_LANE_AUDIT] = 1,     [ZT_LANE_LARGE_REBUILD] = 2,
    [ZT_LANE_RETRY] = 1,           [ZT_LANE_WAITING] = 3,
};
#define RUNNERS 16 /* the sum of those */

enum {
    TOO_MANY_CONNECTIONS = 1040,
    TOO_MANY_USER_CONNECTIONS = 1203,
    USER_LIMIT_REACHED = 1226,
};

/* Its own thread changes it, under the pool's lock; others only look, or interrupt it. */
struct link {
    struct zt_sql *sql;
    struct zt_configuration *configuration; /* that it was opened under */
    uint64_t id;
};

struct runner {
    struct zt_export_pool *pool;
    struct link link;          /* it outlasts the task */
    struct zt_pool_task *task; /* NULL if it is idle, and has no thread */
    pthread_t thread;
    int64_t since; /* it has been busy or idle */
    bool is_done;
    struct zt_error error;
};

struct queue {
    struct zt_pool_task *first, *last;
};

struct zt_export_pool {
    pthread_t watcher;
    struct link watch_link;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed, closing;
    struct runner runners[RUNNERS];
    struct queue queues[ZT_LANE_COUNT];
    struct queue unreached; /* done, with `unreachable` for their error */
    struct zt_error unreachable;
    size_t most_links; /* all that the target allows, until `scarce_until` */
    int64_t scarce_until;
    bool is_nudged, is_interrupted, is_closing;
};

static void push(struct queue *queue, struct zt_pool_task *task)
{
    task->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
}

static struct zt_pool_task *pop(struct queue *queue)
{
    struct zt_pool_task *task = queue->first;
    queue->first = task ? task->next : NULL;
    return task;
}

static void wait_until(struct zt_export_pool *pool, pthread_cond_t *condition, int64_t deadline)
{
    struct timespec time = {deadline / ZT_SECOND, deadline % ZT_SECOND * 1000};
    pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &time);
}

static void close_link(struct link *link)
{
    zt_sql_close(link->sql);
    zt_configuration_release(link->configuration);
    *link = (struct link){0};
}

static void set_link(struct zt_export_pool *pool, struct link *link, struct link next)
{
    pthread_mutex_lock(&pool->lock);
    close_link(link);
    *link = next;
    if (pool->is_interrupted && link->sql) {
        zt_sql_interrupt(link->sql);
    }
    pthread_mutex_unlock(&pool->lock);
}

/* The server may have closed a connection that has been idle, so this tries it first. */
static bool open_link(struct zt_export_pool *pool, struct link *link,
                      struct zt_configuration *configuration, unsigned timeout_seconds,
                      struct zt_error *err)
{
    if (zt_configuration_same_reading(link->configuration, configuration) &&
        zt_sql_runf(link->sql, err, "DO 0")) {
        return true;
    }
    set_link(pool, link, (struct link){0});
    struct zt_sql *sql = zt_sql_connect(&configuration->settings.target, timeout_seconds, err);
    if (!sql) {
        return false;
    }
    set_link(pool, link,
             (struct link){sql, zt_configuration_hold(configuration),
                           zt_sql_server(sql)->connection_id});
    if (!zt_target_prepare(sql, true, err)) {
        set_link(pool, link, (struct link){0});
    }
    return link->sql;
}

static void *work(void *context)
{
    struct runner *runner = context;
    struct zt_export_pool *pool = runner->pool;
    struct zt_pool_task *task = runner->task;
    task->was_run = open_link(pool, &runner->link, task->configuration, 0, &runner->error);
    task->connection_id = runner->link.id;
    int64_t started_at = zt_monotonic_now();
    task->ok = task->was_run && task->run(task, runner->link.sql, &runner->error);
    task->duration = zt_monotonic_now() - started_at;
    if (!task->ok && runner->error.kind == ZT_UNREACHABLE) {
        set_link(pool, &runner->link, (struct link){0});
    }
    if (task->lane == ZT_LANE_LARGE_INCREMENT || task->lane == ZT_LANE_LARGE_REBUILD) {
        malloc_trim(0); /* or each thread's heap would keep its own peak */
    }
    pthread_mutex_lock(&pool->lock);
    runner->is_done = true;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A statement may rightly take hours, so no timeout can tell that its link is cut. The server can:
 * it ends a silent session. Called with the lock, which it gives up meanwhile. */
static void watch_runner(struct zt_export_pool *pool, struct runner *runner)
{
    struct link seen = runner->link;
    zt_configuration_hold(seen.configuration);
    pthread_mutex_unlock(&pool->lock);
    ZT_LOCAL_BUF(client);
    struct zt_error ignored;
    bool is_gone =
        open_link(pool, &pool->watch_link, seen.configuration, WATCH_TIMEOUT_SECONDS, &ignored) &&
        zt_target_find_session(pool->watch_link.sql, seen.id, &client, &ignored) &&
        client.size == 0;
    pthread_mutex_lock(&pool->lock);
    if (is_gone && runner->link.configuration == seen.configuration && runner->link.id == seen.id) {
        zt_log_warning(
            "the target has ended our connection %llu, but no word of that came: its link is cut",
            (unsigned long long)seen.id);
        zt_sql_interrupt(runner->link.sql);
    }
    zt_configuration_release(seen.configuration);
}

static void *watch(void *context)
{
    struct zt_export_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        wait_until(pool, &pool->closing, zt_monotonic_now() + WATCH_EVERY);
        bool is_needed = false;
        for (struct runner *runner = pool->runners; runner < pool->runners + RUNNERS; runner++) {
            if (runner->task && runner->link.sql && !pool->is_interrupted &&
                zt_monotonic_now() - runner->since >= WATCH_EVERY) {
                is_needed = true;
                watch_runner(pool, runner);
            }
        }
        if (!is_needed) {
            close_link(&pool->watch_link);
        }
    }
    close_link(&pool->watch_link);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct zt_export_pool *zt_export_pool_new(void)
{
    struct zt_export_pool *pool = zt_alloc(1, sizeof *pool);
    pthread_cond_init(&pool->changed, NULL);
    pthread_cond_init(&pool->closing, NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pool->watcher = zt_thread_start("export-watch", watch, pool);
    return pool;
}

void zt_export_pool_free(struct zt_export_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < RUNNERS; i++) {
        close_link(&pool->runners[i].link);
    }
    pool->is_closing = true;
    pthread_cond_signal(&pool->closing);
    pthread_mutex_unlock(&pool->lock);
    zt_export_pool_interrupt(pool);
    pthread_join(pool->watcher, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_cond_destroy(&pool->closing);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void zt_export_pool_add(struct zt_export_pool *pool, struct zt_pool_task *task)
{
    pthread_mutex_lock(&pool->lock);
    push(&pool->queues[task->lane], task);
    pthread_mutex_unlock(&pool->lock);
}

struct zt_pool_task *zt_export_pool_withdraw(struct zt_export_pool *pool)
{
    struct zt_pool_task *task = NULL;
    pthread_mutex_lock(&pool->lock);
    for (size_t lane = 0; !task && lane < ZT_LANE_COUNT; lane++) {
        task = pop(&pool->queues[lane]);
    }
    pthread_mutex_unlock(&pool->lock);
    return task;
}

/* Of the tasks in a lane that started after an instant. */
static unsigned count_tasks(const struct zt_export_pool *pool, enum zt_lane lane, int64_t after)
{
    unsigned count = 0;
    for (const struct runner *runner = pool->runners; runner < pool->runners + RUNNERS; runner++) {
        count += runner->task && runner->task->lane == lane && runner->since > after;
    }
    return count;
}

static size_t count_links(const struct zt_export_pool *pool)
{
    size_t count = 0;
    for (const struct runner *runner = pool->runners; runner < pool->runners + RUNNERS; runner++) {
        count += runner->task || runner->link.sql;
    }
    return count;
}

/* The connection that was used last, so that the spare ones get closed. */
static struct runner *find_idle_runner(struct zt_export_pool *pool, int64_t now)
{
    struct runner *best = NULL;
    for (struct runner *runner = pool->runners; runner < pool->runners + RUNNERS; runner++) {
        if (!runner->task &&
            (!best || (runner->link.sql && (!best->link.sql || runner->since > best->since)))) {
            best = runner;
        }
    }
    bool is_scarce = now < pool->scarce_until && count_links(pool) >= pool->most_links;
    return best && (best->link.sql || !is_scarce) ? best : NULL;
}

/* Brings a task that may start to the front, if there is one. */
static bool find_ready(struct queue *queue, int64_t now)
{
    for (const struct zt_pool_task *last = queue->last;
         queue->first && queue->first->not_before > now;) {
        push(queue, pop(queue));
        if (queue->last == last) {
            return false;
        }
    }
    return queue->first;
}

/* Returns when it is worth looking again, if nothing happens before. */
static int64_t start_tasks(struct zt_export_pool *pool, int64_t now)
{
    int64_t again_at = INT64_MAX;
    for (enum zt_lane lane = 0; lane < ZT_LANE_COUNT; lane++) {
        struct queue *queue = &pool->queues[lane];
        struct runner *runner = NULL;
        while (find_ready(queue, now) && count_tasks(pool, lane, INT64_MIN) < places[lane] &&
               count_tasks(pool, lane, now - YOUNG_FOR) < MOST_YOUNG &&
               (runner = find_idle_runner(pool, now))) {
            runner->pool = pool;
            runner->task = pop(queue);
            runner->since = now;
            runner->thread = zt_thread_start("export", work, runner);
        }
        again_at = queue->first ? now + YOUNG_FOR / 4 : again_at;
    }
    for (struct runner *runner = pool->runners; runner < pool->runners + RUNNERS; runner++) {
        if (!runner->task && now >= runner->since + IDLE_FOR) {
            close_link(&runner->link);
        } else if (!runner->task && runner->link.sql) {
            again_at = ZT_MIN(again_at, runner->since + IDLE_FOR);
        }
    }
    return again_at;
}

/* If the target only limits our connections, the task waits for one that is open. Otherwise all
 * that wait for that target fail with it, rather than each after a timeout of its own. */
static void note_unreached(struct zt_export_pool *pool, struct zt_pool_task *task,
                           const struct zt_error *error)
{
    unsigned code = error->sql_code;
    if (count_links(pool) > 0 &&
        (code == TOO_MANY_CONNECTIONS || code == TOO_MANY_USER_CONNECTIONS ||
         code == USER_LIMIT_REACHED)) {
        pool->most_links = count_links(pool);
        pool->scarce_until = zt_monotonic_now() + SCARCE_FOR;
        push(&pool->queues[task->lane], task);
        return;
    }
    pool->unreachable = *error;
    push(&pool->unreached, task);
    for (size_t lane = 0; lane < ZT_LANE_COUNT; lane++) {
        struct queue queue = pool->queues[lane];
        pool->queues[lane] = (struct queue){0};
        for (struct zt_pool_task *other; (other = pop(&queue));) {
            push(zt_configuration_same_reading(other->configuration, task->configuration)
                     ? &pool->unreached
                     : &pool->queues[lane],
                 other);
        }
    }
}

static struct zt_pool_task *take_done(struct zt_export_pool *pool)
{
    for (struct runner *runner = pool->runners;
         runner < pool->runners + RUNNERS && !pool->unreached.first; runner++) {
        if (!runner->is_done) {
            continue;
        }
        struct zt_pool_task *task = runner->task;
        pthread_join(runner->thread, NULL);
        runner->task = NULL;
        runner->is_done = false;
        runner->since = zt_monotonic_now();
        if (task->was_run) {
            task->error = &runner->error;
            return task;
        }
        note_unreached(pool, task, &runner->error);
    }
    struct zt_pool_task *task = pop(&pool->unreached);
    if (task) {
        task->ok = task->was_run = false;
        task->error = &pool->unreachable;
    }
    return task;
}

struct zt_pool_task *zt_export_pool_next(struct zt_export_pool *pool, int64_t deadline)
{
    struct zt_pool_task *task = NULL;
    pthread_mutex_lock(&pool->lock);
    while (!(task = take_done(pool))) {
        int64_t now = zt_monotonic_now();
        int64_t again_at = start_tasks(pool, now);
        if (pool->is_nudged || now >= deadline) {
            break;
        }
        wait_until(pool, &pool->changed, ZT_MIN(deadline, again_at));
    }
    pool->is_nudged = false;
    pthread_mutex_unlock(&pool->lock);
    return task;
}

void zt_export_pool_nudge(struct zt_export_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_nudged = true;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

bool zt_export_pool_move(struct zt_export_pool *pool, struct zt_pool_task *task, enum zt_lane lane)
{
    pthread_mutex_lock(&pool->lock);
    if (count_tasks(pool, lane, INT64_MIN) < places[lane]) {
        task->lane = lane;
        pthread_cond_signal(&pool->changed);
    }
    bool has_moved = task->lane == lane;
    pthread_mutex_unlock(&pool->lock);
    return has_moved;
}

void zt_export_pool_interrupt(struct zt_export_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_interrupted = true;
    for (size_t i = 0; i <= RUNNERS; i++) {
        struct zt_sql *sql = i < RUNNERS ? pool->runners[i].link.sql : pool->watch_link.sql;
        if (sql) {
            zt_sql_interrupt(sql);
        }
    }
    pthread_mutex_unlock(&pool->lock);
}
