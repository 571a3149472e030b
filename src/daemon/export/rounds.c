#include "daemon/export/rounds.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/time.h"
#include "target/round.h"

#define LONGEST_BACKOFF (60 * ZT_SECOND)

/* What is kept of a mapping from round to round, and from one configuration to the next. */
struct zt_publisher {
    const struct zt_mapping *mapping; /* NULL while the configuration lacks it */
    bool is_busy;                     /* its export is in the pool */
    bool was_passed_over;             /* by a review, meanwhile */
    bool is_due;
    bool is_suspect; /* its tables may not be as its state says */
    bool has_failed;
    uint64_t lost_connection;
    atomic_bool is_unwanted; /* its running export is for a target that is no longer configured */
    struct zt_complaint complaint;
};

struct task {
    struct zt_pool_task turn;
    struct zt_export_rounds *rounds;
    struct zt_store_loan loan;
    void (*finish)(struct task *task);

    /* A review or an audit has many; an export has one. */
    struct zt_publisher **publishers;
    struct zt_round_item *items;
    size_t count;

    /* Of an export: */
    uint64_t lost_connection;
    struct zt_export_result result;
    bool has_given_way;
    enum zt_lane next_lane;
    int64_t time_lost; /* in earlier tries, whose work was thrown away */
};

static struct task *task_of(struct zt_pool_task *turn)
{
    return (struct task *)turn;
}

static struct task *new_task(struct zt_export_rounds *rounds, enum zt_lane lane, size_t capacity)
{
    struct task *task = zt_alloc(1, sizeof *task);
    *task = (struct task){
        .turn = {.lane = lane, .configuration = zt_configuration_hold(rounds->configuration)},
        .rounds = rounds,
        .loan.lender = rounds->fresh_store,
        .publishers = zt_alloc(capacity, sizeof(struct zt_publisher *)),
        .items = zt_alloc(capacity, sizeof *task->items),
    };
    return task;
}

static void submit(struct task *task)
{
    task->rounds->task_count++;
    zt_export_pool_add(task->rounds->pool, &task->turn);
}

static bool is_current(const struct task *task)
{
    return task->turn.configuration == task->rounds->configuration;
}

static struct zt_store *get_store(void *context, int64_t since, struct zt_error *err)
{
    struct task *task = context;
    return task->rounds->store ? task->rounds->store : zt_store_loan_get(&task->loan, since, err);
}

static bool give_way(struct task *task, enum zt_lane next_lane)
{
    task->has_given_way = true;
    task->next_lane = next_lane;
    return false;
}

static bool may_grow(void *context, bool is_rebuild)
{
    struct task *task = context;
    /* One that has waited for a rebuild's place may begin as an increment that then fails. */
    bool keeps_place = is_rebuild || task->turn.lane == ZT_LANE_LARGE_REBUILD;
    enum zt_lane lane = keeps_place ? ZT_LANE_LARGE_REBUILD : ZT_LANE_LARGE_INCREMENT;
    return zt_export_pool_move(task->rounds->pool, &task->turn, lane) || give_way(task, lane);
}

static bool may_wait(void *context, const char *cause)
{
    struct task *task = context;
    struct zt_publisher *publisher = task->publishers[0];
    if (atomic_load(&publisher->is_unwanted)) {
        return give_way(task, ZT_LANE_RETRY);
    }
    zt_export_log_wait(&task->rounds->log, task->items->mapping, &publisher->complaint, cause);
    /* A large rebuild has too much to lose, so at worst it waits in its own place. */
    return zt_export_pool_move(task->rounds->pool, &task->turn, ZT_LANE_WAITING) ||
           task->turn.lane == ZT_LANE_LARGE_REBUILD || give_way(task, ZT_LANE_RETRY);
}

static bool run_export(struct zt_pool_task *turn, struct zt_sql *sql, struct zt_error *err)
{
    struct task *task = task_of(turn);
    const struct zt_settings *settings = &turn->configuration->settings;
    struct zt_export_control control = {
        .table = task->items->table,
        .folder = settings->store_path,
        .lost_connection = task->lost_connection,
        .is_audited = task->items->need == ZT_NEED_INCREMENT && !task->items->must_export,
        .is_stopping = &task->rounds->is_stopping,
        .may_grow = may_grow,
        .may_wait = may_wait,
        .context = task,
    };
    struct zt_target target = {sql, settings->target_database, task->items->mapping, &control};
    return zt_target_export(&target, get_store, task, task->rounds->options, &task->result, err);
}

/* A stop fails everything, and that is no problem of a mapping's. */
static void note_failure(struct task *task, bool is_shared)
{
    struct zt_export_rounds *rounds = task->rounds;
    for (size_t i = 0;
         i < task->count && !zt_stop_requested() && !atomic_load(&rounds->is_stopping); i++) {
        struct zt_publisher *publisher = task->publishers[i];
        publisher->is_due = true;
        zt_export_log_failure(&rounds->log, task->items[i].mapping,
                              is_shared ? NULL : &publisher->complaint, task->turn.error);
    }
}

static struct task *new_export(struct zt_export_rounds *rounds, struct zt_publisher *publisher,
                               const struct zt_round_item *item, enum zt_lane lane);

/* A blocked rebuild fills its tables anew at each try, so those get ever rarer. */
static void try_again(const struct task *last)
{
    struct task *task = new_export(last->rounds, last->publishers[0], last->items, last->next_lane);
    task->time_lost = last->time_lost;
    if (last->next_lane == ZT_LANE_RETRY &&
        (last->result.was_rebuilt || last->turn.lane == ZT_LANE_LARGE_INCREMENT)) {
        task->time_lost += last->turn.duration;
        task->turn.not_before = zt_monotonic_now() + ZT_MIN(task->time_lost, LONGEST_BACKOFF);
    }
    submit(task);
}

static void finish_export(struct task *task)
{
    struct zt_export_rounds *rounds = task->rounds;
    struct zt_publisher *publisher = task->publishers[0];
    const struct zt_pool_task *turn = &task->turn;
    publisher->is_busy = false;
    publisher->is_suspect |= !turn->ok;
    if (task->has_given_way && is_current(task)) {
        try_again(task);
        return;
    }
    if (turn->ok) {
        publisher->has_failed = publisher->is_due = false;
        publisher->lost_connection = 0;
        zt_export_log_success(&rounds->log, task->items->mapping, &publisher->complaint,
                              &task->result);
    } else if (!task->has_given_way && is_current(task)) {
        note_failure(task, !turn->was_run);
        if (turn->was_run && turn->error->kind == ZT_UNREACHABLE) {
            publisher->lost_connection = turn->connection_id;
            rounds->wants_review |= !publisher->has_failed;
        }
        publisher->has_failed |= turn->was_run;
    }
    rounds->wants_review |= publisher->was_passed_over && (turn->ok || !is_current(task));
    publisher->was_passed_over = false;
}

static struct task *new_export(struct zt_export_rounds *rounds, struct zt_publisher *publisher,
                               const struct zt_round_item *item, enum zt_lane lane)
{
    struct task *task = new_task(rounds, lane, 1);
    task->turn.run = run_export;
    task->finish = finish_export;
    task->publishers[0] = publisher;
    task->items[task->count++] = *item;
    task->items->must_export |= publisher->is_suspect;
    publisher->is_suspect = false;
    task->lost_connection = publisher->lost_connection;
    publisher->is_busy = true;
    atomic_store(&publisher->is_unwanted, false);
    return task;
}

/* A review passes over the mappings that are busy. An audit does not, since some always are. */
static struct task *new_round_task(struct zt_export_rounds *rounds, enum zt_lane lane)
{
    struct task *task = new_task(rounds, lane, rounds->publisher_count);
    for (size_t i = 0; i < rounds->publisher_count; i++) {
        struct zt_publisher *publisher = rounds->publishers[i];
        if (!publisher->is_busy || lane == ZT_LANE_AUDIT) {
            task->publishers[task->count] = publisher;
            task->items[task->count++].mapping = publisher->mapping;
        }
    }
    return task;
}

static struct zt_round round_of(struct task *task, struct zt_sql *sql)
{
    return (struct zt_round){sql, task->turn.configuration->settings.target_database, task->items,
                             task->count};
}

static bool run_review(struct zt_pool_task *turn, struct zt_sql *sql, struct zt_error *err)
{
    struct zt_round round = round_of(task_of(turn), sql);
    return round.count == 0 || zt_round_review(&round, get_store, turn, err);
}

static void act_on(struct zt_export_rounds *rounds, struct zt_publisher *publisher,
                   const struct zt_round_item *item)
{
    if (item->need == ZT_NEED_INCREMENT || item->need == ZT_NEED_REBUILD) {
        bool is_rebuild = item->need == ZT_NEED_REBUILD || rounds->options.full;
        enum zt_lane lane = publisher->has_failed ? ZT_LANE_RETRY
                            : is_rebuild          ? ZT_LANE_REBUILD
                                                  : ZT_LANE_INCREMENT;
        submit(new_export(rounds, publisher, item, lane));
    } else if (item->is_due) {
        publisher->is_due = false;
        zt_export_log_success(
            &rounds->log, item->mapping, &publisher->complaint,
            &(struct zt_export_result){.is_unloaded = item->need == ZT_NEED_FIRST_LOAD,
                                       .is_pinned = item->is_pinned,
                                       .stands_still = item->stands_still});
    }
}

static void finish_review(struct task *task)
{
    struct zt_export_rounds *rounds = task->rounds;
    rounds->is_reviewing = false;
    rounds->is_unreachable = !task->turn.ok;
    rounds->review_duration = task->turn.duration;
    if (!is_current(task)) {
        return;
    }
    if (!task->turn.ok) {
        note_failure(task, true);
        return;
    }
    for (size_t i = 0; i < task->count; i++) {
        act_on(rounds, task->publishers[i], &task->items[i]);
    }
}

void zt_export_rounds_review(struct zt_export_rounds *rounds)
{
    struct task *task = new_round_task(rounds, ZT_LANE_REVIEW);
    task->turn.run = run_review;
    task->finish = finish_review;
    for (size_t i = 0; i < task->count; i++) {
        const struct zt_publisher *publisher = task->publishers[i];
        task->items[i].must_export =
            publisher->is_suspect || rounds->options.full || rounds->options.pin != ZT_PIN_KEEP;
        task->items[i].is_due = publisher->is_due;
    }
    for (size_t i = 0; i < rounds->publisher_count; i++) {
        rounds->publishers[i]->was_passed_over = rounds->publishers[i]->is_busy;
    }
    rounds->is_reviewing = true;
    rounds->wants_review = false;
    zt_export_log_begin_round(&rounds->log);
    submit(task);
}

static bool run_audit(struct zt_pool_task *turn, struct zt_sql *sql, struct zt_error *err)
{
    struct zt_round round = round_of(task_of(turn), sql);
    return round.count == 0 || zt_round_audit(&round, err);
}

static void finish_audit(struct task *task)
{
    struct zt_export_rounds *rounds = task->rounds;
    rounds->is_auditing = false;
    rounds->audit_duration = task->turn.ok ? task->turn.duration : 0;
    if (is_current(task) && !task->turn.ok) {
        note_failure(task, true);
    }
    for (size_t i = 0; is_current(task) && task->turn.ok && i < task->count; i++) {
        struct zt_publisher *publisher = task->publishers[i];
        if (task->items[i].must_export && !publisher->is_suspect) {
            publisher->is_suspect = true;
            rounds->wants_review |= !publisher->is_busy;
        }
    }
}

void zt_export_rounds_audit(struct zt_export_rounds *rounds)
{
    struct task *task = new_round_task(rounds, ZT_LANE_AUDIT);
    task->turn.run = run_audit;
    task->finish = finish_audit;
    rounds->is_auditing = true;
    submit(task);
}

void zt_export_rounds_make_due(struct zt_export_rounds *rounds)
{
    for (size_t i = 0; i < rounds->publisher_count; i++) {
        rounds->publishers[i]->is_due = true;
    }
}

static void finish(struct zt_pool_task *turn)
{
    struct task *task = task_of(turn);
    task->rounds->task_count--;
    task->finish(task);
    zt_store_loan_end(&task->loan);
    zt_configuration_release(turn->configuration);
    free(task->publishers);
    free(task->items);
    free(task);
}

void zt_export_rounds_advance(struct zt_export_rounds *rounds, int64_t deadline)
{
    struct zt_pool_task *turn = zt_export_pool_next(rounds->pool, deadline);
    if (turn) {
        finish(turn);
    }
}

static bool is_same_target(const struct zt_settings *a, const struct zt_settings *b)
{
    return zt_same_text(a->target_database, b->target_database) &&
           zt_same_text(a->target.host, b->target.host) && a->target.port == b->target.port &&
           zt_same_text(a->target.socket, b->target.socket);
}

static struct zt_publisher *find_publisher(struct zt_export_rounds *rounds, const char *target)
{
    struct zt_publisher *publisher = zt_index_get(&rounds->by_target, target);
    if (!publisher) {
        publisher = zt_arena_alloc(&rounds->arena, 1, sizeof *publisher);
        zt_index_put(&rounds->by_target, target, publisher);
    }
    return publisher;
}

void zt_export_rounds_configure(struct zt_export_rounds *rounds,
                                struct zt_configuration *configuration, const bool *is_selected)
{
    struct zt_configuration *old = rounds->configuration;
    struct zt_publisher **former = rounds->publishers;
    size_t former_count = rounds->publisher_count;
    for (size_t i = 0; i < former_count; i++) {
        former[i]->mapping = NULL;
    }
    size_t count = configuration ? configuration->settings.mapping_count : 0;
    rounds->configuration = configuration ? zt_configuration_hold(configuration) : NULL;
    rounds->publishers = zt_alloc(count, sizeof(struct zt_publisher *));
    rounds->publisher_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct zt_mapping *mapping = &configuration->settings.mappings[i];
        struct zt_publisher *publisher = (!is_selected || is_selected[i]) && !mapping->problem
                                             ? find_publisher(rounds, mapping->target)
                                             : NULL;
        if (publisher && !publisher->mapping) { /* shards share one */
            publisher->mapping = mapping;
            publisher->is_due = true;
            rounds->publishers[rounds->publisher_count++] = publisher;
        }
    }
    bool has_moved =
        old && configuration && !is_same_target(&old->settings, &configuration->settings);
    for (size_t i = 0; i < former_count; i++) {
        if (has_moved || !former[i]->mapping) {
            atomic_store(&former[i]->is_unwanted, true);
            former[i]->lost_connection = 0;
        }
    }
    for (struct zt_pool_task *turn; (turn = zt_export_pool_withdraw(rounds->pool));) {
        turn->ok = false;
        finish(turn);
    }
    free(former);
    zt_configuration_release(old);
}

void zt_export_rounds_end(struct zt_export_rounds *rounds)
{
    atomic_store(&rounds->is_stopping, true);
    zt_export_rounds_configure(rounds, NULL, NULL);
    if (rounds->task_count > 0) {
        zt_export_pool_interrupt(rounds->pool);
    }
    while (rounds->task_count > 0) {
        zt_export_rounds_advance(rounds, INT64_MAX);
    }
    free(rounds->publishers);
    zt_index_free(&rounds->by_target);
    zt_arena_free(&rounds->arena);
}
