#include "rows/walk.h"

#include <stdlib.h>

#include "base/stop.h"
#include "rows/columns.h"
#include "rows/merger.h"
#include "rows/resume.h"
#include "rows/row_id.h"
#include "store/cursor.h"
#include "store/read_ahead.h"

#define STEPS_BETWEEN_STOP_CHECKS 1024
/* Past this, reading every chain is about as quick. */
#define MOST_KEY_BYTES (48 * ZT_MIB)
#define REMEMBERED_DAYS 1024

static const struct zt_reach nothing = {0, INT64_MIN};
static const struct zt_reach everything = {UINT64_MAX, INT64_MAX};

/* What one walk is for. */
struct plan {
    const struct zt_key_list *keys; /* NULL: all */
    struct zt_zipper_sink sink;
    int64_t first_day, last_day;
    uint64_t last_sequence;
    bool is_increment; /* the visitor has the rows as of `resuming.passed.sequence` */
    struct zt_resuming resuming;
};

struct walker {
    struct zt_walk *walk;
    struct plan plan;
    struct zt_zipper *zipper;
    struct zt_resumer *resumer;

    struct zt_merger *merger;         /* for shards. It stands in for the next two */
    struct zt_read_ahead *read_ahead; /* if it takes all keys */
    struct zt_cursor *cursor;
    bool is_on_cursor; /* the rest of the chain comes from there */
    size_t key_count;
    struct zt_fold_place place;

    struct zt_typed_row row;
    struct zt_typed_value *values;
    struct zt_column period_columns[ZT_MOST_ADDED_COLUMNS], change_columns[ZT_MOST_ADDED_COLUMNS];
    struct zt_row_hasher *hasher; /* under id_column */
    struct midnight {
        int64_t day;
        uint64_t packed;
    } midnights[REMEMBERED_DAYS];

    uint64_t steps;
    bool ok; /* a sink cannot fail, so it says so here */
    struct zt_error *err;
};

/* A period's start or end, packed as a ZT_VALUE_DATETIME. The C library's calendar would be much of
 * a row's cost. */
static inline uint64_t pack(struct walker *walker, int64_t time, bool is_instant)
{
    int64_t day = is_instant ? zt_whole_days(time) : time;
    struct midnight *midnight = &walker->midnights[(uint64_t)day % REMEMBERED_DAYS];
    if (midnight->day != day || midnight->packed == 0) {
        ZT_LOCAL_BUF(encoded);
        struct zt_civil civil = zt_civil_from_micros(day * ZT_DAY);
        zt_put_datetime(&encoded, &civil);
        *midnight = (struct midnight){day, zt_value_of(zt_buf_bytes(&encoded)).number};
    }
    return midnight->packed + (is_instant ? (uint64_t)(time - day * ZT_DAY) : 0);
}

/* Returns where the added values go, or NULL if the row is not wanted. */
static struct zt_typed_value *begin_row(struct walker *walker, const struct zt_cell *cells,
                                        int64_t day)
{
    walker->place.reach.day = ZT_MAX(walker->place.reach.day, day);
    if (!walker->ok || day < walker->plan.first_day || day > walker->plan.last_day) {
        return NULL;
    }
    size_t count = walker->walk->shape->column_count;
    for (size_t i = 0; i < count; i++) {
        /* By members: one wide copy of what was just written in parts stalls the processor. */
        struct zt_value value = zt_value_of(cells[i].value);
        struct zt_typed_value *typed = &walker->values[i];
        typed->column = cells[i].column;
        typed->value.kind = value.kind;
        if (zt_kind_has_bytes(value.kind)) {
            typed->value.bytes = zt_bytes_of(value.bytes.data, value.bytes.size);
        } else {
            typed->value.bytes.size = 0;
            typed->value.number = value.number;
        }
    }
    walker->row.day = day;
    return &walker->values[count];
}

static void send_row(struct walker *walker, const struct zt_period *period,
                     const struct zt_change *change)
{
    walker->row.period = period;
    walker->row.change = change;
    walker->row.sequence = walker->place.reach.sequence;
    walker->ok = walker->walk->visit(walker->walk->context, &walker->row, walker->err);
}

static void take_period(void *context, const struct zt_period *period)
{
    struct walker *walker = context;
    struct zt_typed_value *added =
        begin_row(walker, period->cells, period->is_open ? ZT_OPEN_PARTITION : period->filed_under);
    if (!added) {
        return;
    }
    const struct zt_mapping *mapping = walker->walk->shape->mapping;
    const struct zt_column *column = walker->period_columns;
    uint64_t start = pack(walker, period->start, mapping->is_instant);
    *added++ = (struct zt_typed_value){column++, {ZT_VALUE_DATETIME, .number = start}};
    if (period->is_open && mapping->has_null_end) {
        *added++ = (struct zt_typed_value){column++, {.kind = ZT_VALUE_NULL}};
    } else {
        uint64_t end = pack(walker, period->end, mapping->is_instant);
        *added++ = (struct zt_typed_value){column++, {ZT_VALUE_DATETIME, .number = end}};
    }
    if (mapping->id_column) {
        struct zt_bytes id = zt_row_id(walker->hasher, walker->values);
        *added++ = (struct zt_typed_value){column++, {ZT_VALUE_BYTES, .bytes = id}};
    }
    if (mapping->current_column) {
        *added = (struct zt_typed_value){column, {ZT_VALUE_UNSIGNED, .number = period->is_open}};
    }
    send_row(walker, period, NULL);
}

static void take_change(void *context, const struct zt_change *change)
{
    struct walker *walker = context;
    struct zt_typed_value *added = begin_row(walker, change->cells, change->day);
    if (added) {
        struct zt_bytes name = zt_bytes_text(zt_change_type_name(change->type));
        *added = (struct zt_typed_value){walker->change_columns, {ZT_VALUE_BYTES, .bytes = name}};
        send_row(walker, NULL, change);
    }
}

static void take_live(void *context, const struct zt_cell *cells)
{
    if (begin_row(context, cells, ZT_OPEN_PARTITION)) {
        send_row(context, NULL, NULL);
    }
}

static bool take_step(struct walker *walker, enum zt_step step)
{
    walker->ok = walker->ok && step != ZT_STEP_ERROR &&
                 (walker->steps++ % STEPS_BETWEEN_STOP_CHECKS != 0 || zt_keep_going(walker->err));
    return walker->ok && step == ZT_STEP_ITEM;
}

static bool next_key(struct walker *walker)
{
    const struct zt_key_list *keys = walker->plan.keys;
    if (walker->merger) {
        return take_step(walker, zt_merger_next_key(walker->merger, &walker->row.key, walker->err));
    }
    walker->is_on_cursor = keys;
    if (!keys) {
        return take_step(walker,
                         zt_read_ahead_next_key(walker->read_ahead, &walker->row.key, walker->err));
    }
    if (walker->key_count == keys->count) {
        return false;
    }
    walker->row.key = keys->keys[walker->key_count++];
    zt_cursor_seek(walker->cursor, walker->row.key);
    return true;
}

static void go_on_by_cursor(struct walker *walker)
{
    zt_cursor_seek_from(walker->cursor, walker->row.key, walker->place.reach.sequence + 1);
    walker->is_on_cursor = true;
}

static bool next_operation(struct walker *walker, struct zt_operation *operation)
{
    if (zt_zipper_has_ended(walker->zipper)) {
        return false;
    }
    if (walker->merger) {
        return take_step(walker, zt_merger_next(walker->merger, operation, walker->err));
    }
    if (!walker->is_on_cursor && zt_read_ahead_is_cut_short(walker->read_ahead)) {
        go_on_by_cursor(walker);
    }
    return take_step(walker, walker->is_on_cursor
                                 ? zt_cursor_next(walker->cursor, operation, walker->err)
                                 : zt_read_ahead_next(walker->read_ahead, operation, walker->err));
}

static void pass_bookmark(struct walker *walker, const struct zt_operation *operation)
{
    struct zt_fold_place *place = &walker->place;
    if (!walker->plan.resuming.reader || !walker->ok || zt_zipper_has_ended(walker->zipper)) {
        return;
    }
    uint64_t count = place->count;
    walker->ok = zt_resumer_pass(walker->resumer, walker->row.key, operation, place, walker->err);
    if (place->count != count) {
        go_on_by_cursor(walker);
    }
}

static void send_outdated(struct walker *walker)
{
    struct zt_fold_place place = walker->place;
    walker->row.is_outdated = true;
    zt_zipper_tail(walker->zipper, &walker->plan.sink);
    walker->row.is_outdated = false;
    walker->place = place;
}

static void fold_chain(struct walker *walker)
{
    static const struct zt_zipper_sink nowhere = {0};
    const struct plan *plan = &walker->plan;
    const struct zt_zipper_sink *sink = plan->is_increment ? &nowhere : &plan->sink;
    zt_zipper_reset(walker->zipper);
    walker->place = (struct zt_fold_place){0, nothing};
    struct zt_operation operation;
    while (walker->ok && next_operation(walker, &operation) &&
           operation.sequence <= plan->last_sequence) {
        if (sink == &nowhere && operation.sequence > plan->resuming.passed.sequence) {
            send_outdated(walker);
            sink = &plan->sink;
        }
        zt_zipper_feed(walker->zipper, &operation, sink);
        walker->walk->operations_folded++;
        walker->place.reach.sequence = operation.sequence;
        if (++walker->place.count % ZT_BOOKMARK_SPACING == 0) {
            pass_bookmark(walker, &operation);
        }
    }
    if (walker->ok) {
        zt_zipper_tail(walker->zipper, sink);
        zt_resumer_end_chain(walker->resumer);
    }
}

/* A merged chain has no bookmarks. Up to a sequence, it may lack what ends a conflict. */
static void open_chains(struct walker *walker)
{
    const struct zt_walk *walk = walker->walk;
    struct plan *plan = &walker->plan;
    if (walk->shape->table->shards) {
        plan->resuming.reader = NULL;
        walker->merger = zt_merger_open(
            walk->view, walk->shape,
            (struct zt_merging){plan->keys, plan->last_sequence,
                                plan->is_increment ? plan->resuming.passed.sequence : UINT64_MAX,
                                INT64_MAX, plan->last_sequence == UINT64_MAX});
        return;
    }
    walker->cursor = zt_cursor_open(walk->view, walk->shape->table);
    if (!plan->keys) {
        /* At the first, a bookmark may take over. At the second, the fold all but always ends. */
        struct zt_chain_limit limit = {
            plan->resuming.passed.sequence > 0 ? ZT_BOOKMARK_SPACING : SIZE_MAX,
            ZT_MAX(walk->shape->until, walk->shape->table->retention.horizon)};
        walker->read_ahead = zt_read_ahead_open(walk->view, walk->shape->table, limit);
    }
}

static bool run(struct zt_walk *walk, struct plan plan, struct zt_error *err)
{
    const struct zt_shape *shape = walk->shape;
    struct walker *walker = zt_alloc(1, sizeof *walker);
    walker->walk = walk;
    walker->plan = plan;
    walker->plan.sink.context = walker;
    walker->zipper = zt_zipper_new(shape);
    walker->resumer = zt_resumer_new(walk->view, shape, walker->zipper, plan.resuming);
    open_chains(walker);
    walker->values = zt_alloc(shape->column_count + ZT_MOST_ADDED_COLUMNS, sizeof *walker->values);
    walker->row.values = walker->values;
    zt_added_columns(shape->mapping, false, walker->period_columns);
    zt_added_columns(shape->mapping, true, walker->change_columns);
    walker->hasher = shape->mapping->id_column ? zt_row_hasher_new(shape) : NULL;
    walker->ok = true;
    walker->err = err;

    while (walker->ok && next_key(walker)) {
        fold_chain(walker);
    }

    bool ok = walker->ok;
    walk->is_reordered = walker->merger && zt_merger_is_reordered(walker->merger);
    zt_merger_close(walker->merger);
    zt_read_ahead_close(walker->read_ahead);
    zt_cursor_close(walker->cursor);
    zt_resumer_free(walker->resumer);
    zt_zipper_free(walker->zipper);
    zt_row_hasher_free(walker->hasher);
    free(walker->values);
    free(walker);
    return ok;
}

static struct plan plan_of(struct zt_zipper_sink sink)
{
    return (struct plan){
        .sink = sink,
        .first_day = INT64_MIN,
        .last_day = INT64_MAX,
        .last_sequence = UINT64_MAX,
        .resuming = {NULL, nothing, nothing},
    };
}

static struct plan plan_by_sequence(const struct zt_mapping *mapping)
{
    struct plan plan = plan_of((struct zt_zipper_sink){
        .period = take_period, .change = mapping->changes ? take_change : NULL});
    plan.resuming = (struct zt_resuming){"sequences", nothing, everything};
    return plan;
}

bool zt_walk_all(struct zt_walk *walk, uint64_t sequence, struct zt_error *err)
{
    struct plan plan = plan_by_sequence(walk->shape->mapping);
    plan.last_sequence = sequence;
    return run(walk, plan, err);
}

bool zt_walk_keys(struct zt_walk *walk, const struct zt_key_list *keys, uint64_t sequence,
                  struct zt_error *err)
{
    struct plan plan = plan_by_sequence(walk->shape->mapping);
    plan.keys = keys->is_cut_short ? NULL : keys;
    plan.last_sequence = sequence;
    plan.resuming.reader = NULL;
    return run(walk, plan, err);
}

bool zt_walk_since(struct zt_walk *walk, const struct zt_key_list *keys, uint64_t sequence,
                   struct zt_error *err)
{
    struct plan plan = plan_by_sequence(walk->shape->mapping);
    plan.keys = keys;
    plan.is_increment = true;
    plan.resuming.passed = (struct zt_reach){sequence, INT64_MAX};
    return run(walk, plan, err);
}

/* A row is filed `lag` days before the day on which it is replaced. */
static struct plan plan_by_days(const struct zt_walk *walk, struct zt_selection selection,
                                int64_t lag)
{
    const struct zt_table *table = walk->shape->table;
    struct plan plan =
        plan_of(selection.is_changes ? (struct zt_zipper_sink){.change = take_change}
                                     : (struct zt_zipper_sink){.period = take_period});
    plan.first_day = selection.first_day;
    plan.last_day = selection.last_day;
    plan.resuming.reader = selection.is_changes ? "days of changes" : "days";
    if (selection.first_day != INT64_MIN) {
        plan.resuming.passed = (struct zt_reach){UINT64_MAX, selection.first_day - 1};
    }
    /* The next walk will begin with the first day that this one could not finish. */
    int64_t complete = zt_table_complete_through(
        table, zt_table_progress(zt_view_state(walk->view), table)->complete_until);
    plan.resuming.next = (struct zt_reach){
        UINT64_MAX, complete == ZT_NO_DAY ? complete : ZT_MIN(complete - lag, selection.last_day)};
    return plan;
}

bool zt_walk_days(struct zt_walk *walk, struct zt_selection selection, struct zt_error *err)
{
    const struct zt_table *table = walk->shape->table;
    int64_t lag = walk->shape->mapping->is_closed && !selection.is_changes;
    struct plan plan = plan_by_days(walk, selection, lag);
    if (selection.last_day >= ZT_OPEN_PARTITION ||
        selection.first_day <= zt_day_of(zt_moment_instant(table->load_time))) {
        return run(walk, plan, err);
    }
    /* A late operation counts at the time of an earlier one, so its key is among that day's too. */
    ZT_SCOPED(zt_key_list_free) struct zt_key_list keys = {0};
    if (!zt_view_keys_between(walk->view, table, zt_day_start(selection.first_day + lag),
                              zt_day_start(selection.last_day + lag + 1), MOST_KEY_BYTES, &keys,
                              err)) {
        return false;
    }
    plan.keys = keys.is_cut_short ? NULL : &keys;
    return run(walk, plan, err);
}

bool zt_walk_live(struct zt_walk *walk, struct zt_error *err)
{
    struct plan plan = plan_of((struct zt_zipper_sink){.live = take_live});
    plan.resuming = (struct zt_resuming){"live rows", everything, everything};
    return run(walk, plan, err);
}

bool zt_walk_may_conflict(const struct zt_mapping *mapping)
{
    return mapping->merge == ZT_MERGE_STRICT && !mapping->shard_column;
}

bool zt_walk_conflicts(struct zt_walk *walk, int64_t checked_through, struct zt_error *err)
{
    const struct zt_table *table = walk->shape->table;
    struct plan plan = plan_of((struct zt_zipper_sink){0});
    ZT_SCOPED(zt_key_list_free) struct zt_key_list keys = {.is_cut_short = true};
    if (!zt_walk_may_conflict(walk->shape->mapping)) {
        return true;
    }
    if (checked_through != ZT_NO_DAY &&
        !zt_view_keys_between(
            walk->view, table, zt_day_start(checked_through + 1),
            zt_end_of_complete_days(zt_table_progress(zt_view_state(walk->view), table)),
            MOST_KEY_BYTES, &keys, err)) {
        return false;
    }
    plan.keys = keys.is_cut_short ? NULL : &keys;
    return run(walk, plan, err);
}
