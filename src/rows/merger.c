#include "rows/merger.h"

#include <stdlib.h>

#include "rows/conflict.h"
#include "rows/shard_reader.h"
#include "zipper/calendar.h"

#define ALL_BLOCKS (16 * ZT_MIB)
#define SMALLEST_BLOCK ZT_KIB
#define LARGEST_BLOCK (128 * ZT_KIB)
#define NEW_SHARD_SEQUENCE (UINT64_MAX - 1)

/* A shard, and what it has of the present key. */
struct holder {
    struct zt_shard_reader reader;
    int64_t load_time, load_day;
    bool has_ended; /* it has no more keys */

    bool has_next;     /* the reader stands on an operation of the key that counts, */
    int64_t next_time; /* at this instant */
    int64_t time;      /* of the last one that did */
    bool is_live;
    bool is_as_loaded;
    struct zt_image image; /* of the last one, in the merged table's schema */
    uint64_t rank;         /* rises with each write to the key */
};

struct zt_merger {
    const struct zt_shape *shape;
    struct zt_merging merging;
    int64_t conflicts_until; /* the end of the last day that counts; INT64_MIN if none are sought */
    struct zt_conflict_test conflicts;
    const struct holder **models; /* room for those that others are compared with */
    bool has_started, is_reordered;

    struct holder *all;
    struct holder **heap; /* those that stand on later keys, least first */
    size_t heap_count;

    /* Of the present key. */
    struct zt_buf key;
    struct holder **holders;
    size_t holder_count, live_count;
    int64_t first_load_day, time;
    const struct holder *shown; /* NULL if the key is not live */
    uint64_t writes;
    bool has_passed; /* an operation after `passed_sequence` */

    struct zt_calendar calendar;
};

struct zt_merger *zt_merger_open(struct zt_view *view, const struct zt_shape *shape,
                                 struct zt_merging merging)
{
    const struct zt_shards *shards = shape->table->shards;
    struct zt_merger *merger = zt_alloc(1, sizeof *merger);
    merger->shape = merger->conflicts.shape = shape;
    merger->merging = merging;
    merger->merging.refuses_conflicts &= shape->mapping->merge == ZT_MERGE_STRICT;
    merger->conflicts_until = ZT_MIN(zt_end_of_complete_days(&shards->progress), shape->until);
    merger->all = zt_alloc(shards->count, sizeof *merger->all);
    merger->heap = zt_alloc(shards->count, sizeof(struct holder *));
    merger->holders = zt_alloc(shards->count, sizeof(struct holder *));
    merger->models = zt_alloc(shards->count, sizeof(struct holder *));
    uint64_t last =
        ZT_MIN(merging.last_sequence, shards->is_cut ? shards->progress.sequence : UINT64_MAX);
    size_t block_size = ZT_MAX(ZT_MIN(ALL_BLOCKS / shards->count, LARGEST_BLOCK), SMALLEST_BLOCK);
    for (size_t i = 0; i < shards->count; i++) {
        const struct zt_shard *shard = &shards->items[i];
        struct holder *holder = &merger->all[i];
        holder->reader = (struct zt_shard_reader){
            view, shape->mapping, shard, merging.keys, last, .block_size = block_size};
        holder->load_time = zt_calendar_instant(&merger->calendar, shard->table->load_time);
        holder->load_day = zt_whole_days(zt_calendar_wall(&merger->calendar, holder->load_time));
        holder->has_ended = shard->is_new && last < NEW_SHARD_SEQUENCE;
    }
    return merger;
}

void zt_merger_close(struct zt_merger *merger)
{
    if (!merger) {
        return;
    }
    for (size_t i = 0; i < merger->shape->table->shards->count; i++) {
        zt_shard_reader_free(&merger->all[i].reader);
        zt_buf_free(&merger->all[i].image.row);
    }
    zt_conflict_test_free(&merger->conflicts);
    zt_buf_free(&merger->key);
    free(merger->all);
    free(merger->heap);
    free(merger->holders);
    free(merger->models);
    free(merger);
}

static bool is_before(const struct holder *a, const struct holder *b)
{
    int order = zt_bytes_compare(a->reader.key, b->reader.key);
    return order ? order < 0 : a < b;
}

static void push(struct zt_merger *merger, struct holder *holder)
{
    size_t at = merger->heap_count++;
    for (; at > 0 && is_before(holder, merger->heap[(at - 1) / 2]); at = (at - 1) / 2) {
        merger->heap[at] = merger->heap[(at - 1) / 2];
    }
    merger->heap[at] = holder;
}

static struct holder *pop(struct zt_merger *merger)
{
    struct holder **heap = merger->heap;
    struct holder *least = heap[0];
    size_t count = --merger->heap_count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], heap[count])) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return least;
}

static bool step(struct zt_merger *merger, struct holder *holder, struct zt_error *err)
{
    enum zt_step step = zt_shard_reader_next(&holder->reader, err);
    holder->has_ended = step != ZT_STEP_ITEM;
    holder->has_next =
        !holder->has_ended && zt_bytes_equal(holder->reader.key, zt_buf_bytes(&merger->key));
    return step != ZT_STEP_ERROR;
}

static uint32_t next_schema(const struct holder *holder)
{
    const struct zt_shard_reader *reader = &holder->reader;
    return reader->operation.kind == ZT_OP_CLOSE
               ? 0
               : reader->shard->schemas[reader->operation.schema].merged;
}

static bool changes_anything(const struct holder *holder)
{
    const struct zt_operation *next = &holder->reader.operation;
    switch (next->kind) {
    case ZT_OP_OPEN:
        return !holder->is_live || next->carried.size > 0 ||
               holder->image.schema != next_schema(holder) ||
               !zt_bytes_equal(zt_buf_bytes(&holder->image.row), next->row);
    case ZT_OP_LOADED_DELETED:
        return true;
    default:
        return holder->is_live;
    }
}

/* A shard that was loaded later has a copy, so its `start_from` must not rewrite the key's past. */
static bool find_next(struct zt_merger *merger, struct holder *holder, struct zt_error *err)
{
    while (holder->has_next && !changes_anything(holder)) {
        if (!step(merger, holder, err)) {
            return false;
        }
    }
    if (holder->has_next) {
        const struct zt_operation *next = &holder->reader.operation;
        int64_t time = zt_calendar_instant(&merger->calendar, next->time);
        holder->next_time = !zt_operation_is_loaded(next) ? ZT_MAX(time, holder->time)
                            : holder->load_day > merger->first_load_day
                                ? holder->load_time
                                : ZT_MIN(time, holder->load_time);
    }
    return true;
}

static bool leave_key(struct zt_merger *merger, struct zt_error *err)
{
    for (size_t i = 0; !merger->has_started && i < merger->shape->table->shards->count; i++) {
        struct holder *holder = merger->holders[merger->holder_count++] = &merger->all[i];
        holder->has_next = !holder->has_ended;
    }
    merger->has_started = true;
    for (; merger->holder_count > 0; merger->holder_count--) {
        struct holder *holder = merger->holders[merger->holder_count - 1];
        while (holder->has_next) {
            if (!step(merger, holder, err)) {
                return false;
            }
        }
        if (!holder->has_ended) {
            push(merger, holder);
        }
    }
    return true;
}

enum zt_step zt_merger_next_key(struct zt_merger *merger, struct zt_bytes *key,
                                struct zt_error *err)
{
    if (!leave_key(merger, err)) {
        return ZT_STEP_ERROR;
    }
    if (merger->heap_count == 0) {
        return ZT_STEP_END;
    }
    zt_buf_set(&merger->key, merger->heap[0]->reader.key);
    *key = zt_buf_bytes(&merger->key);
    merger->first_load_day = INT64_MAX;
    merger->time = INT64_MIN;
    merger->shown = NULL;
    merger->live_count = 0;
    merger->has_passed = false;
    while (merger->heap_count > 0 && zt_bytes_equal(merger->heap[0]->reader.key, *key)) {
        struct holder *holder = merger->holders[merger->holder_count++] = pop(merger);
        holder->has_next = true;
        holder->is_live = false;
        holder->time = INT64_MIN;
        merger->first_load_day = ZT_MIN(merger->first_load_day, holder->load_day);
    }
    for (size_t i = 0; i < merger->holder_count; i++) {
        if (!find_next(merger, merger->holders[i], err)) {
            return ZT_STEP_ERROR;
        }
    }
    return ZT_STEP_ITEM;
}

/* Of those with the same time and sequence, the first by name. NULL at the chain's end. */
static struct holder *find_earliest(const struct zt_merger *merger)
{
    struct holder *earliest = NULL;
    for (size_t i = 0; i < merger->holder_count; i++) {
        struct holder *holder = merger->holders[i];
        if (holder->has_next &&
            (!earliest || holder->next_time < earliest->next_time ||
             (holder->next_time == earliest->next_time &&
              holder->reader.operation.sequence < earliest->reader.operation.sequence))) {
            earliest = holder;
        }
    }
    return earliest;
}

static const struct holder *find_latest_write(const struct zt_merger *merger)
{
    const struct holder *latest = NULL;
    for (size_t i = 0; i < merger->holder_count; i++) {
        const struct holder *holder = merger->holders[i];
        if (holder->is_live && (!latest || holder->rank > latest->rank)) {
            latest = holder;
        }
    }
    return latest;
}

static struct zt_holding holding_of(const struct holder *holder)
{
    return (struct zt_holding){holder->reader.shard->name, &holder->image};
}

/* In the present state, which lasts until that instant. */
static bool check_conflicts(struct zt_merger *merger, int64_t until, struct zt_error *err)
{
    int64_t horizon = merger->shape->table->retention.horizon;
    int64_t since = horizon ? ZT_MAX(merger->time, horizon) : merger->time;
    if (merger->live_count < 2 || !merger->merging.refuses_conflicts ||
        since >= merger->shape->until || since > until) {
        return true;
    }
    int64_t day = zt_whole_days(zt_calendar_wall(&merger->calendar, since));
    int64_t end =
        zt_calendar_instant(&merger->calendar, (struct zt_moment){(day + 1) * ZT_DAY, true});
    bool ends_day = end <= ZT_MIN(until, merger->conflicts_until);
    /* Shards may differ in their columns, so each is held against the first of every schema. */
    size_t model_count = 0;
    for (size_t i = 0; i < merger->holder_count; i++) {
        const struct holder *holder = merger->holders[i];
        if (!holder->is_live || !(ends_day || holder->is_as_loaded)) {
            continue;
        }
        bool has_model = false;
        for (size_t m = 0; m < model_count; m++) {
            const struct holder *model = merger->models[m];
            if (!zt_conflict_check(&merger->conflicts, holding_of(model), holding_of(holder),
                                   model->is_as_loaded && holder->is_as_loaded ? ZT_NO_DAY : day,
                                   err)) {
                return false;
            }
            has_model |= model->image.schema == holder->image.schema;
        }
        if (!has_model) {
            merger->models[model_count++] = holder;
        }
    }
    return true;
}

static uint64_t next_sequence(const struct holder *holder)
{
    return holder->reader.shard->is_new ? NEW_SHARD_SEQUENCE : holder->reader.operation.sequence;
}

/* Takes the holder's next operation, and gives it as the merged table has it. */
static bool take(struct zt_merger *merger, struct holder *holder, struct zt_operation *operation,
                 struct zt_error *err)
{
    const struct zt_table *table = holder->reader.shard->table;
    *operation = holder->reader.operation;
    operation->carried = (struct zt_bytes){0};
    /* A default that a migration adds is no write, or it would bring a stale copy forward. */
    bool is_fill = holder->is_live && zt_operation_is_fill(table, operation);
    holder->rank = is_fill ? holder->rank : ++merger->writes;
    holder->is_as_loaded =
        zt_operation_is_loaded(operation) && holder->load_day == merger->first_load_day;
    merger->live_count -= holder->is_live;
    holder->is_live = operation->kind == ZT_OP_OPEN;
    merger->live_count += holder->is_live;
    zt_image_set(&holder->image, next_schema(holder), operation->row);

    holder->time = holder->next_time;
    merger->time = ZT_MAX(merger->time, holder->time);
    operation->time = (struct zt_moment){merger->time, false};
    if (operation->kind == ZT_OP_LOADED_DELETED) {
        int64_t died = zt_calendar_instant(&merger->calendar, operation->until);
        holder->time = ZT_MAX(holder->time, ZT_MIN(died, holder->load_time));
        operation->until = (struct zt_moment){holder->time, false};
        merger->time = merger->shown ? merger->time : ZT_MAX(merger->time, holder->time);
    }
    operation->sequence = next_sequence(holder);
    bool is_passed = operation->sequence > merger->merging.passed_sequence;
    merger->is_reordered = merger->has_passed && !is_passed;
    merger->has_passed = is_passed;
    if (merger->is_reordered || holder->image.schema >= merger->shape->table->schema_count) {
        return ZT_FAIL(err, ZT_FAILED, "a change in %s is out of order with the other shards'",
                       holder->reader.shard->name);
    }
    return step(merger, holder, err) && find_next(merger, holder, err);
}

/* A row that one transaction moves is never gone. */
static bool goes_on(const struct zt_operation *operation, const struct holder *next, int64_t time)
{
    return next && next->next_time == time && next_sequence(next) == operation->sequence &&
           (operation->kind == ZT_OP_OPEN || operation->kind == ZT_OP_CLOSE) &&
           next->reader.operation.kind != ZT_OP_LOADED_DELETED;
}

enum zt_step zt_merger_next(struct zt_merger *merger, struct zt_operation *operation,
                            struct zt_error *err)
{
    bool is_shown_touched = false;
    for (struct holder *next = find_earliest(merger);;) {
        if (!check_conflicts(merger, next ? next->next_time : INT64_MAX, err)) {
            return ZT_STEP_ERROR;
        }
        if (!next || next->next_time >= merger->merging.until) {
            return ZT_STEP_END;
        }
        const struct holder *source = next;
        if (!take(merger, next, operation, err)) {
            return ZT_STEP_ERROR;
        }
        is_shown_touched |= source == merger->shown;
        next = find_earliest(merger);
        if (goes_on(operation, next, source->time)) {
            continue;
        }
        const struct holder *latest = find_latest_write(merger);
        if (is_shown_touched || latest != merger->shown ||
            (!latest && operation->kind == ZT_OP_LOADED_DELETED)) {
            merger->shown = latest;
            source = latest ? latest : source;
            operation->kind = latest ? ZT_OP_OPEN : operation->kind;
            operation->schema = source->image.schema;
            operation->row = zt_buf_bytes(&source->image.row);
            return ZT_STEP_ITEM;
        }
    }
}

bool zt_merger_is_reordered(const struct zt_merger *merger)
{
    return merger->is_reordered;
}

int64_t zt_merger_shared_until(const struct zt_merger *merger)
{
    int64_t until = INT64_MIN;
    for (size_t i = 0; i < merger->holder_count; i++) {
        const struct holder *holder = merger->holders[i];
        if (holder != merger->shown) {
            until = holder->is_live ? INT64_MAX : ZT_MAX(until, holder->time);
        }
    }
    return until;
}
