#include "target/rows.h"

#include <stdlib.h>

#include "base/charset.h"
#include "base/stop.h"
#include "model/value_text.h"
#include "zipper/types.h"
#include "zipper/zipper.h"

#define KEYS_BETWEEN_STOP_CHECKS 1024

/* How one column's values reach its published type. */
struct conversion {
    const struct zt_column *from; /* the type last seen */
    bool is_needed;
    struct zt_buf converted;
};

struct walker {
    const struct zt_rows *rows;
    struct zt_cursor *cursor;
    struct zt_zipper *zipper;
    struct zt_zipper_sink sink;
    struct zt_target_row row;
    struct zt_value *values;
    struct conversion *conversions;
    struct zt_buf text, recoded, times;
    bool ok; /* a sink cannot fail, so it says so here */
    struct zt_error *err;
};

static bool needs_conversion(const struct zt_column *from, const struct zt_column *to)
{
    if (zt_column_is_text(to)) {
        return !zt_column_is_text(from) || !zt_type_shares_charset(from, to);
    }
    /* These keep their bytes when the source turns them into a binary type or back. */
    bool is_address = from->type == ZT_TYPE_UUID || from->type == ZT_TYPE_INET;
    return from->type != to->type && !(is_address && zt_type_is_binary(to));
}

/* Through the text that the value prints as. */
static bool convert(struct walker *walker, const struct zt_column *from, struct zt_value value,
                    const struct zt_column *to, struct zt_buf *out)
{
    if (value.kind == ZT_VALUE_TIMESTAMP && value.integer != 0) {
        value.integer = zt_wall_of(value.integer);
    }
    walker->text.size = 0;
    zt_value_add_text(&walker->text, from, &value);
    if (zt_column_is_text(to)) {
        walker->recoded.size = 0;
        zt_charset_to_utf8(&walker->recoded, zt_column_is_text(from) ? from->charset : "utf8mb4",
                           zt_buf_bytes(&walker->text));
        walker->text.size = 0;
        if (!zt_charset_from_utf8(&walker->text, to->charset, zt_buf_bytes(&walker->recoded))) {
            return false;
        }
    }
    out->size = 0;
    return zt_put_from_text(out, to, zt_buf_bytes(&walker->text));
}

static void take_cells(struct walker *walker, struct zt_place place, const struct zt_cell *cells)
{
    walker->row.place = place;
    walker->row.form = &walker->rows->layout->forms[place.kind];
    for (size_t i = 0; i < walker->rows->shape->column_count; i++) {
        struct zt_value *value = &walker->values[i];
        *value = zt_value_of(cells[i].value);
        if (value->kind == ZT_VALUE_NULL) {
            continue;
        }
        const struct zt_column *column = &walker->row.form->columns[i];
        struct conversion *conversion = &walker->conversions[i];
        if (conversion->from != cells[i].column) {
            conversion->from = cells[i].column;
            conversion->is_needed = needs_conversion(conversion->from, column);
        }
        if (!conversion->is_needed) {
            continue;
        }
        if (convert(walker, conversion->from, *value, column, &conversion->converted)) {
            *value = zt_value_of(zt_buf_bytes(&conversion->converted));
        } else if (walker->ok) {
            walker->ok = ZT_FAIL(walker->err, ZT_FAILED,
                                 "a %s value of '%s' does not fit the published column; list it "
                                 "under `exclude`, or export to files",
                                 conversion->from->sql_type, column->name);
        }
    }
}

static struct zt_value time_value(struct walker *walker, int64_t time)
{
    bool is_instant = walker->rows->shape->mapping->is_instant;
    struct zt_civil civil = zt_civil_from_micros(is_instant ? time : time * ZT_DAY);
    walker->times.size = 0;
    zt_put_datetime(&walker->times, &civil);
    return zt_value_of(zt_buf_bytes(&walker->times));
}

static void visit(struct walker *walker)
{
    walker->ok =
        walker->ok && walker->rows->visit(walker->rows->context, &walker->row, walker->err);
}

static void take_period(void *context, const struct zt_period *period)
{
    struct walker *walker = context;
    const struct zt_shape *shape = walker->rows->shape;
    bool is_single = shape->mapping->is_single;
    struct zt_place place = {ZT_PLACE_MAIN, 0};
    if (!is_single && !period->is_open) {
        place = (struct zt_place){ZT_PLACE_EXPIRED, period->filed_under};
    }
    take_cells(walker, place, period->cells);
    walker->values[shape->column_count] = time_value(walker, period->start);
    walker->values[shape->column_count + 1] = time_value(walker, period->end);
    walker->row.slot = is_single || !period->is_open ? period->start : 0;
    walker->row.end = period->is_open ? INT64_MAX : period->end;
    visit(walker);
}

static void take_change(void *context, const struct zt_change *change)
{
    struct walker *walker = context;
    take_cells(walker, (struct zt_place){ZT_PLACE_CHANGES, change->day}, change->cells);
    walker->values[walker->rows->shape->column_count] = (struct zt_value){
        ZT_VALUE_BYTES, .bytes = zt_bytes_text(zt_change_type_name(change->type))};
    walker->row.slot = change->type;
    walker->row.end = 0;
    visit(walker);
}

static void walker_open(struct walker *walker, const struct zt_rows *rows, struct zt_error *err)
{
    const struct zt_shape *shape = rows->shape;
    *walker = (struct walker){
        .rows = rows,
        .cursor = zt_cursor_open(rows->view, shape->table),
        .zipper = zt_zipper_new(shape),
        .sink = {take_period, shape->mapping->changes ? take_change : NULL, walker},
        .values = zt_alloc(shape->column_count + 2, sizeof *walker->values),
        .conversions = zt_alloc(shape->column_count, sizeof *walker->conversions),
        .ok = true,
        .err = err,
    };
    walker->row.values = walker->values;
}

static void walker_close(struct walker *walker)
{
    for (size_t i = 0; i < walker->rows->shape->column_count; i++) {
        zt_buf_free(&walker->conversions[i].converted);
    }
    free(walker->conversions);
    free(walker->values);
    zt_buf_free(&walker->text);
    zt_buf_free(&walker->recoded);
    zt_buf_free(&walker->times);
    zt_zipper_free(walker->zipper);
    zt_cursor_close(walker->cursor);
}

/* Feeds the chain up to `sequence`. On ZT_STEP_ITEM, `operation` is the first one after it. */
static enum zt_step feed_until(struct walker *walker, uint64_t sequence,
                               const struct zt_zipper_sink *sink, struct zt_operation *operation)
{
    enum zt_step step = ZT_STEP_END;
    while (walker->ok &&
           (step = zt_cursor_next(walker->cursor, operation, walker->err)) == ZT_STEP_ITEM &&
           operation->sequence <= sequence) {
        zt_zipper_feed(walker->zipper, operation, sink);
        walker->row.sequence = operation->sequence;
    }
    walker->ok &= step != ZT_STEP_ERROR;
    return walker->ok ? step : ZT_STEP_ERROR;
}

static void finish_chain(struct walker *walker, uint64_t sequence)
{
    struct zt_operation operation;
    if (feed_until(walker, sequence, &walker->sink, &operation) != ZT_STEP_ERROR) {
        zt_zipper_tail(walker->zipper, &walker->sink);
    }
}

static void begin_chain(struct walker *walker, size_t chains_seen)
{
    zt_zipper_reset(walker->zipper);
    walker->ok = chains_seen % KEYS_BETWEEN_STOP_CHECKS != 0 || zt_keep_going(walker->err);
}

bool zt_rows_of_all(const struct zt_rows *rows, uint64_t sequence, struct zt_error *err)
{
    struct walker walker;
    walker_open(&walker, rows, err);
    enum zt_step step = ZT_STEP_END;
    for (size_t seen = 0; walker.ok && (step = zt_cursor_next_key(walker.cursor, &walker.row.key,
                                                                  err)) == ZT_STEP_ITEM;
         seen++) {
        begin_chain(&walker, seen);
        finish_chain(&walker, sequence);
    }
    walker_close(&walker);
    return walker.ok && step == ZT_STEP_END;
}

bool zt_rows_of_changes(const struct zt_rows *rows, const struct zt_key_list *keys,
                        uint64_t sequence, struct zt_error *err)
{
    static const struct zt_zipper_sink nowhere = {0};
    struct walker walker;
    walker_open(&walker, rows, err);
    for (size_t i = 0; walker.ok && i < keys->count; i++) {
        walker.row.key = keys->keys[i];
        zt_cursor_seek(walker.cursor, walker.row.key);
        begin_chain(&walker, i);
        struct zt_operation first_new;
        if (feed_until(&walker, sequence, &nowhere, &first_new) == ZT_STEP_ITEM) {
            walker.row.is_outdated = true;
            zt_zipper_tail(walker.zipper, &walker.sink);
            walker.row.is_outdated = false;
            zt_zipper_feed(walker.zipper, &first_new, &walker.sink);
            finish_chain(&walker, UINT64_MAX);
        }
    }
    walker_close(&walker);
    return walker.ok;
}
