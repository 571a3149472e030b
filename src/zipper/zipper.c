/* Time passes in ticks: days, or at grain instant the commits' instants. Only a tick's last state
 * matters, so each is settled when a link of a later one arrives, against the tick before it. */
#include "zipper/zipper.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/wire.h"
#include "model/retention.h"
#include "zipper/carried.h"
#include "zipper/cells.h"

#define NO_TICK INT64_MIN

/* The tick that is not settled yet. Its state so far is the chain's. */
struct tick {
    int64_t number;
    struct zt_link_row soft_deleted; /* its last soft delete */
};

struct zt_zipper {
    const struct zt_shape *shape;
    struct zt_chain chain;
    struct zt_cells *cells;
    struct zt_comparer *tracked, *published;
    int64_t load_day;
    bool has_changes;              /* the load's day begins before `until` */
    int64_t first_day, first_tick; /* that are retained */
    int64_t last_start;            /* of an open row that began before `until` */
    struct zt_carrier *carrier;

    /* With the chain, the rest is the fold's state. list_state() must name all of it. */
    struct tick tick;
    struct zt_tick_run run;
    struct zt_link_row loaded_deleted; /* it ends in the present tick */
    int64_t loaded_start;

    struct tick day; /* changes go by days at either grain */
    struct zt_link_row day_before;
};

const char *zt_change_type_name(enum zt_change_type type)
{
    static const char *const names[] = {"insert", "update", "delete"};
    return names[type];
}

static struct zt_comparer *new_comparer(const struct zt_shape *shape, bool with_ignored)
{
    struct zt_comparer *comparer = zt_comparer_new(shape->table);
    size_t id_limit = zt_column_id_limit(shape->table);
    bool *counts = zt_alloc(id_limit, sizeof *counts);
    for (size_t i = 0; i < shape->column_count; i++) {
        counts[shape->columns[i].id] = with_ignored || !shape->columns[i].is_ignored;
    }
    for (size_t s = 0; s < shape->table->schema_count; s++) {
        const struct zt_placement *placement = &shape->placements[s];
        for (size_t i = 0; i < placement->count; i++) {
            if (!counts[placement->sources[i]->id]) {
                zt_comparer_leave_out(comparer, placement->sources[i]->id);
            }
        }
    }
    free(counts);
    if (shape->mapping->backfills) {
        zt_comparer_backfill(comparer);
    }
    return comparer;
}

struct zt_zipper *zt_zipper_new(const struct zt_shape *shape)
{
    struct zt_zipper *zipper = zt_alloc(1, sizeof *zipper);
    zipper->shape = shape;
    bool is_instant = shape->mapping->is_instant;
    zipper->first_day = zt_retained_from(shape->table);
    int64_t horizon = zipper->first_day == ZT_NO_DAY ? INT64_MIN : zt_day_start(zipper->first_day);
    zipper->first_tick = is_instant ? horizon : zipper->first_day;
    zipper->last_start = INT64_MAX;
    if (shape->until < horizon) {
        zipper->last_start = is_instant ? shape->until - 1 : zt_day_of(shape->until - 1);
    }
    zipper->carrier = zt_carrier_new(shape);
    zt_chain_init(&zipper->chain, shape->table, shape->mapping, ZT_MAX(shape->until, horizon));
    zipper->cells = zt_cells_new(shape);
    zipper->tracked = new_comparer(shape, false);
    zipper->published = new_comparer(shape, true);
    zipper->load_day = zt_day_of(zipper->chain.load_time);
    zipper->has_changes = zt_day_start(zipper->load_day) < shape->until;
    zipper->run.later = zt_alloc(shape->table->schema_count, sizeof *zipper->run.later);
    zt_zipper_reset(zipper);
    return zipper;
}

void zt_zipper_free(struct zt_zipper *zipper)
{
    if (!zipper) {
        return;
    }
    for (size_t i = 0; i < zipper->shape->table->schema_count; i++) {
        zt_buf_free(&zipper->run.later[i].image.row);
    }
    free(zipper->run.later);
    zt_buf_free(&zipper->run.first.image.row);
    zt_buf_free(&zipper->tick.soft_deleted.image.row);
    zt_buf_free(&zipper->loaded_deleted.image.row);
    zt_buf_free(&zipper->day.soft_deleted.image.row);
    zt_buf_free(&zipper->day_before.image.row);
    zt_comparer_free(zipper->tracked);
    zt_comparer_free(zipper->published);
    zt_carrier_free(zipper->carrier);
    zt_cells_free(zipper->cells);
    zt_chain_free(&zipper->chain);
    free(zipper);
}

static void begin_tick(struct tick *tick, int64_t number)
{
    tick->number = number;
    tick->soft_deleted.image.is_present = false;
}

void zt_zipper_reset(struct zt_zipper *zipper)
{
    zt_chain_reset(&zipper->chain);
    begin_tick(&zipper->tick, NO_TICK);
    begin_tick(&zipper->day, NO_TICK);
    zipper->run.first.image.is_present = false;
    zipper->run.later_count = 0;
    zipper->run.start = zipper->loaded_start = 0;
    zipper->loaded_deleted.image.is_present = false;
    zipper->day_before.image.is_present = false;
}

static int64_t day_of(struct zt_zipper *zipper, int64_t instant)
{
    return zt_whole_days(zt_calendar_wall(zipper->chain.calendar, instant));
}

static int64_t end_of_day(struct zt_zipper *zipper, int64_t day)
{
    return zt_calendar_instant(zipper->chain.calendar,
                               (struct zt_moment){(day + 1) * ZT_DAY, .is_wall = true});
}

/* Compares an earlier state with the live one, in the columns that the table had at `end`. */
static bool has_changed(struct zt_zipper *zipper, struct zt_comparer *comparer,
                        const struct zt_image *before, int64_t end)
{
    const struct zt_image *live = &zipper->chain.live.image;
    return zt_comparer_differ(comparer, before, live->schema, zt_buf_bytes(&live->row),
                              zt_schema_in_force(zipper->shape->table, live->schema, end));
}

static bool run_goes_on(struct zt_zipper *zipper)
{
    if (!zipper->run.first.image.is_present || !zipper->chain.live.image.is_present) {
        return false;
    }
    int64_t tick = zipper->tick.number;
    int64_t end = zipper->shape->mapping->is_instant ? tick + 1 : end_of_day(zipper, tick);
    return !has_changed(zipper, zipper->tracked, &zipper->run.first.image, end);
}

static void begin_run_cells(struct zt_zipper *zipper)
{
    const struct zt_tick_run *run = &zipper->run;
    zt_cells_begin(zipper->cells, run->first.image.schema, zt_buf_bytes(&run->first.image.row));
    for (size_t i = 0; i < run->later_count; i++) {
        zt_cells_update(zipper->cells, &run->later[i].image);
    }
}

static int64_t published_time(const struct zt_mapping *mapping, int64_t tick)
{
    return mapping->is_instant ? tick + mapping->instant_offset : tick;
}

/* A row that is replaced in the present tick. */
static struct zt_period expired(struct zt_zipper *zipper, const struct zt_cell *cells,
                                int64_t start)
{
    const struct zt_mapping *mapping = zipper->shape->mapping;
    int64_t tick = zipper->tick.number;
    int64_t end = published_time(mapping, tick) - mapping->is_closed;
    return (struct zt_period){
        .cells = cells,
        .start = published_time(mapping, start),
        .end = end,
        .filed_under = mapping->is_instant ? day_of(zipper, tick) : end,
    };
}

static void send_expired(struct zt_zipper *zipper, bool goes_on, const struct zt_zipper_sink *sink)
{
    const struct tick *tick = &zipper->tick;
    if (tick->number < zipper->first_tick) {
        return;
    }
    bool is_live = zipper->chain.live.image.is_present;
    enum zt_keep keep = !is_live && tick->soft_deleted.image.is_present
                            ? zipper->shape->mapping->keep
                            : ZT_KEEP_LAST_LIVE;
    struct zt_period period;
    if (zipper->loaded_deleted.image.is_present &&
        (zipper->loaded_start != tick->number || (!is_live && keep != ZT_KEEP_BOTH))) {
        period = expired(zipper, zt_cells_of(zipper->cells, &zipper->loaded_deleted.image),
                         zipper->loaded_start);
        /* Only a shard that was loaded later has one that ended after that day. */
        period.filed_under = ZT_MAX(period.filed_under, zipper->load_day);
        sink->period(sink->context, &period);
    }
    if (zipper->run.first.image.is_present && !goes_on) {
        if (keep == ZT_KEEP_DELETED) {
            zt_cells_begin(zipper->cells, tick->soft_deleted.image.schema,
                           zt_buf_bytes(&tick->soft_deleted.image.row));
        } else {
            begin_run_cells(zipper);
        }
        period = expired(zipper, zt_cells_finish(zipper->cells), zipper->run.start);
        sink->period(sink->context, &period);
    }
    if (keep == ZT_KEEP_BOTH) {
        period =
            expired(zipper, zt_cells_of(zipper->cells, &tick->soft_deleted.image), tick->number);
        sink->period(sink->context, &period);
    }
}

static void send_open(struct zt_zipper *zipper, bool goes_on, const struct zt_zipper_sink *sink)
{
    const struct zt_mapping *mapping = zipper->shape->mapping;
    const struct zt_image *live = &zipper->chain.live.image;
    int64_t start = goes_on ? zipper->run.start : zipper->tick.number;
    if (start > zipper->last_start) {
        return;
    }
    if (goes_on) {
        begin_run_cells(zipper);
        zt_cells_update(zipper->cells, live);
    } else {
        zt_cells_begin(zipper->cells, live->schema, zt_buf_bytes(&live->row));
    }
    struct zt_period period = {
        .cells = zt_cells_finish(zipper->cells),
        .start = published_time(mapping, start),
        .end = mapping->open_end,
        .is_open = true,
    };
    sink->period(sink->context, &period);
}

static void settle_tick(struct zt_zipper *zipper, const struct zt_zipper_sink *sink)
{
    bool goes_on = run_goes_on(zipper);
    if (sink->period) {
        send_expired(zipper, goes_on, sink);
    }
    zipper->loaded_deleted.image.is_present = false;

    struct zt_tick_run *run = &zipper->run;
    const struct zt_link_row *live = &zipper->chain.live;
    if (!goes_on) {
        zt_link_row_copy(&run->first, live);
        run->start = zipper->tick.number;
        run->later_count = 0;
        return;
    }
    if (run->later_count == 0 ||
        run->later[run->later_count - 1].image.schema < live->image.schema) {
        run->later_count = ZT_MIN(run->later_count + 1, zipper->shape->table->schema_count);
    }
    zt_link_row_copy(&run->later[run->later_count - 1], live);
}

static void send_change(struct zt_zipper *zipper, const struct zt_zipper_sink *sink)
{
    if (!sink->change || !zipper->has_changes || zipper->day.number < zipper->first_day) {
        return;
    }
    const struct zt_image *before = &zipper->day_before.image;
    const struct zt_image *shown = &zipper->chain.live.image;
    struct zt_change change = {.day = zipper->day.number, .type = ZT_CHANGE_INSERT};
    if (before->is_present && shown->is_present) {
        if (!has_changed(zipper, zipper->published, before, end_of_day(zipper, change.day))) {
            return;
        }
        change.type = ZT_CHANGE_UPDATE;
    } else if (before->is_present) {
        shown =
            zipper->day.soft_deleted.image.is_present ? &zipper->day.soft_deleted.image : before;
        change.type = ZT_CHANGE_DELETE;
    }
    if (shown->is_present) {
        change.cells = zt_cells_of(zipper->cells, shown);
        sink->change(sink->context, &change);
    }
}

void zt_zipper_feed(struct zt_zipper *zipper, const struct zt_operation *operation,
                    const struct zt_zipper_sink *sink)
{
    struct zt_link link;
    if (!zt_chain_judge(&zipper->chain, operation, &link)) {
        return;
    }
    bool is_instant = zipper->shape->mapping->is_instant;
    int64_t day = day_of(zipper, link.time);
    int64_t tick = is_instant ? link.time : day;
    if (tick > zipper->tick.number) {
        if (zipper->tick.number != NO_TICK) {
            settle_tick(zipper, sink);
        }
        begin_tick(&zipper->tick, tick);
    }
    /* Changes begin on the load's day, which therefore takes in all before it. */
    day = ZT_MAX(day, zipper->load_day);
    if (day > zipper->day.number) {
        send_change(zipper, sink);
        zt_link_row_copy(&zipper->day_before, &zipper->chain.live);
        begin_tick(&zipper->day, day);
    }

    if (link.kind == ZT_OP_SOFT_DELETE) {
        zt_link_row_set(&zipper->tick.soft_deleted, &link);
        zt_link_row_set(&zipper->day.soft_deleted, &link);
    } else if (link.kind == ZT_OP_LOADED_DELETED) {
        zt_link_row_set(&zipper->loaded_deleted, &link);
        zipper->loaded_start = is_instant ? link.born : day_of(zipper, link.born);
    } else if (operation->carried.size > 0) {
        zt_carrier_read(zipper->carrier, operation, &zipper->run, &link);
        zipper->run.start = ZT_MIN(zipper->run.start, tick); /* time_zone may have changed */
    }
    zt_chain_add(&zipper->chain, &link);
}

int64_t zt_zipper_time_of(struct zt_zipper *zipper, const struct zt_operation *operation)
{
    struct zt_link link;
    return zt_chain_judge(&zipper->chain, operation, &link) ? link.time : INT64_MIN;
}

void zt_zipper_carry(struct zt_zipper *zipper, const struct zt_operation *last, struct zt_buf *out)
{
    settle_tick(zipper, &(struct zt_zipper_sink){0});
    zt_carrier_write(zipper->carrier, last, &zipper->run, &zipper->chain.live.image, out);
}

void zt_zipper_tail(struct zt_zipper *zipper, const struct zt_zipper_sink *sink)
{
    if (sink->period) {
        bool goes_on = run_goes_on(zipper);
        send_expired(zipper, goes_on, sink);
        if (zipper->chain.live.image.is_present) {
            send_open(zipper, goes_on, sink);
        }
    }
    send_change(zipper, sink);
    if (sink->live && zipper->chain.live.image.is_present) {
        sink->live(sink->context, zt_cells_of(zipper->cells, &zipper->chain.live.image));
    }
}

bool zt_zipper_has_ended(const struct zt_zipper *zipper)
{
    return zipper->chain.has_ended;
}

/* All but the run's later rows. */
struct state {
    int64_t *numbers[5]; /* the chain's time first */
    struct zt_link_row *rows[6];
};

static struct state list_state(struct zt_zipper *zipper)
{
    return (struct state){
        {&zipper->chain.time, &zipper->tick.number, &zipper->run.start, &zipper->loaded_start,
         &zipper->day.number},
        {&zipper->chain.live, &zipper->tick.soft_deleted, &zipper->run.first,
         &zipper->loaded_deleted, &zipper->day.soft_deleted, &zipper->day_before},
    };
}

static uint64_t check_of(uint32_t schema, struct zt_bytes row)
{
    return crc32_z(schema, row.data, row.size);
}

static void save_row(struct zt_buf *out, const struct zt_link_row *row)
{
    const struct zt_image *image = &row->image;
    zt_buf_add_byte(out, image->is_present);
    if (image->is_present) {
        zt_write_varint(out, row->sequence);
        zt_write_le(out, check_of(image->schema, zt_buf_bytes(&image->row)), sizeof(uint32_t));
    }
}

void zt_zipper_save(struct zt_zipper *zipper, struct zt_buf *out)
{
    struct state state = list_state(zipper);
    for (size_t i = 0; i < ZT_COUNT(state.numbers); i++) {
        zt_write_signed(out, *state.numbers[i]);
    }
    zt_write_varint(out, zipper->run.later_count);
    for (size_t i = 0; i < ZT_COUNT(state.rows); i++) {
        save_row(out, state.rows[i]);
    }
    for (size_t i = 0; i < zipper->run.later_count; i++) {
        save_row(out, &zipper->run.later[i]);
    }
}

static enum zt_step read_row(struct zt_reader *in, zt_operation_finder *find, void *context,
                             struct zt_link_row *row, struct zt_error *err)
{
    if (!zt_read_byte(in)) {
        return ZT_STEP_ITEM;
    }
    struct zt_operation operation;
    row->sequence = zt_read_varint(in);
    enum zt_step step = find(context, row->sequence, &operation, err);
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    zt_image_set(&row->image, operation.schema, operation.row);
    return check_of(operation.schema, operation.row) == zt_read_le(in, sizeof(uint32_t))
               ? ZT_STEP_ITEM
               : ZT_STEP_END;
}

enum zt_step zt_zipper_restore(struct zt_zipper *zipper, struct zt_bytes saved,
                               zt_operation_finder *find, void *context, struct zt_error *err)
{
    struct state state = list_state(zipper);
    struct zt_reader in = zt_reader_of(saved);
    int64_t numbers[ZT_COUNT(state.numbers)];
    for (size_t i = 0; i < ZT_COUNT(numbers); i++) {
        numbers[i] = zt_read_signed(&in);
    }
    uint64_t later_count = zt_read_varint(&in);
    if (numbers[0] >= zipper->shape->until || later_count > zipper->shape->table->schema_count) {
        return ZT_STEP_END;
    }
    const size_t listed = ZT_COUNT(state.rows);
    struct zt_link_row *rows = zt_alloc(listed + later_count, sizeof *rows);
    enum zt_step step = ZT_STEP_ITEM;
    for (size_t i = 0; step == ZT_STEP_ITEM && i < listed + later_count; i++) {
        step = read_row(&in, find, context, &rows[i], err);
    }
    step = step == ZT_STEP_ITEM && (in.overrun || in.left > 0) ? ZT_STEP_END : step;
    if (step == ZT_STEP_ITEM) {
        for (size_t i = 0; i < ZT_COUNT(numbers); i++) {
            *state.numbers[i] = numbers[i];
        }
        zipper->run.later_count = later_count;
        zipper->chain.has_ended = false;
    }
    for (size_t i = 0; i < listed + later_count; i++) {
        if (step == ZT_STEP_ITEM) {
            zt_link_row_copy(i < listed ? state.rows[i] : &zipper->run.later[i - listed], &rows[i]);
        }
        zt_buf_free(&rows[i].image.row);
    }
    free(rows);
    return step;
}
