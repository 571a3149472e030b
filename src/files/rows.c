#include "files/rows.h"

#include <stdlib.h>

#include "files/heading.h"
#include "store/read_ahead.h"
#include "zipper/types.h"

/* Past this, reading every chain is about as quick. */
#define MAX_KEY_BYTES (48 * ZT_MIB)

struct source {
    struct zt_view *view;
    const struct zt_shape *shape;
    struct zt_selection selection;
};

struct walk {
    const struct source *source;
    struct zt_zipper *zipper;
    struct zt_zipper_sink sink;
    struct zt_fields *fields;
    struct zt_field *row;
    zt_listed_row_visitor *visit;
    void *context;
    bool is_going;
    struct zt_error *err;
};

/* False if the row is not wanted. */
static bool begin_row(struct walk *walk, const struct zt_cell *cells, int64_t day)
{
    const struct source *source = walk->source;
    if (!walk->is_going || day < source->selection.first_day || day > source->selection.last_day) {
        return false;
    }
    for (size_t i = 0; i < source->shape->column_count; i++) {
        zt_field_of_cell(walk->fields, i, &cells[i], &walk->row[i]);
    }
    return true;
}

static void send_period(void *context, const struct zt_period *period)
{
    struct walk *walk = context;
    int64_t day = period->is_open ? ZT_OPEN_PARTITION : period->filed_under;
    if (begin_row(walk, period->cells, day)) {
        const struct zt_shape *shape = walk->source->shape;
        size_t at = shape->column_count;
        int64_t unit = shape->mapping->is_instant ? 1 : ZT_DAY;
        zt_field_of_wall(walk->fields, at, period->start * unit, &walk->row[at]);
        zt_field_of_wall(walk->fields, at + 1, period->end * unit, &walk->row[at + 1]);
        walk->is_going = walk->visit(walk->context, walk->row, day, walk->err);
    }
}

static void send_change(void *context, const struct zt_change *change)
{
    struct walk *walk = context;
    if (begin_row(walk, change->cells, change->day)) {
        walk->row[walk->source->shape->column_count] =
            zt_text_field(zt_change_type_name(change->type));
        walk->is_going = walk->visit(walk->context, walk->row, change->day, walk->err);
    }
}

static bool end_chain(struct walk *walk)
{
    zt_zipper_tail(walk->zipper, &walk->sink);
    zt_zipper_reset(walk->zipper);
    return walk->is_going;
}

static bool walk_every_chain(struct walk *walk)
{
    const struct source *source = walk->source;
    struct zt_read_ahead *reader = zt_read_ahead_open(source->view, source->shape->table);
    struct zt_operation operation;
    bool begins_chain = false;
    enum zt_step step = ZT_STEP_ERROR;
    while (walk->is_going &&
           (step = zt_read_ahead_next(reader, &operation, &begins_chain, walk->err)) ==
               ZT_STEP_ITEM &&
           (!begins_chain || end_chain(walk))) {
        zt_zipper_feed(walk->zipper, &operation, &walk->sink);
    }
    zt_read_ahead_close(reader);
    return step == ZT_STEP_END && end_chain(walk);
}

static bool walk_listed_chains(struct walk *walk, const struct zt_key_list *list)
{
    struct zt_cursor *cursor = zt_cursor_open(walk->source->view, walk->source->shape->table);
    bool ok = true;
    for (size_t i = 0; ok && i < list->count; i++) {
        struct zt_operation operation;
        enum zt_step step = ZT_STEP_ERROR;
        zt_cursor_seek(cursor, list->keys[i]);
        while (walk->is_going &&
               (step = zt_cursor_next(cursor, &operation, walk->err)) == ZT_STEP_ITEM) {
            zt_zipper_feed(walk->zipper, &operation, &walk->sink);
        }
        ok = step == ZT_STEP_END && end_chain(walk);
    }
    zt_cursor_close(cursor);
    return ok;
}

/* A late operation counts at the time of an earlier one, so its key is among that day's too. */
static bool walk_selected_chains(struct walk *walk)
{
    const struct source *source = walk->source;
    const struct zt_table *table = source->shape->table;
    struct zt_selection selection = source->selection;
    if (selection.last_day >= ZT_OPEN_PARTITION ||
        selection.first_day <= zt_day_of(zt_moment_instant(table->load_time))) {
        return walk_every_chain(walk);
    }
    int64_t lag = source->shape->mapping->is_closed && !selection.is_changes;
    struct zt_key_list list = {0};
    bool ok = zt_view_keys_between(source->view, table, zt_day_start(selection.first_day + lag),
                                   zt_day_start(selection.last_day + lag + 1), MAX_KEY_BYTES, &list,
                                   walk->err) &&
              (list.is_cut_short ? walk_every_chain(walk) : walk_listed_chains(walk, &list));
    zt_key_list_free(&list);
    return ok;
}

static bool walk_rows(const struct zt_listing *listing, zt_listed_row_visitor *visit, void *context,
                      struct zt_error *err)
{
    const struct source *source = listing->source;
    bool is_changes = source->selection.is_changes;
    struct walk walk = {
        .source = source,
        .zipper = zt_zipper_new(source->shape),
        .sink = {is_changes ? NULL : send_period, is_changes ? send_change : NULL, &walk},
        .fields = zt_fields_new(listing->headings, listing->heading_count),
        .row = zt_alloc(listing->heading_count, sizeof *walk.row),
        .visit = visit,
        .context = context,
        .is_going = true,
        .err = err,
    };
    bool ok = walk_selected_chains(&walk);
    free(walk.row);
    zt_fields_free(walk.fields);
    zt_zipper_free(walk.zipper);
    return ok;
}

struct zt_listing zt_rows_listing(struct zt_arena *arena, struct zt_view *view,
                                  const struct zt_shape *shape, struct zt_selection selection)
{
    struct source *source = zt_arena_alloc(arena, 1, sizeof *source);
    *source = (struct source){view, shape, selection};
    struct zt_column *headings = zt_arena_alloc(arena, shape->column_count + 2, sizeof *headings);
    size_t count = 0;
    for (; count < shape->column_count; count++) {
        headings[count] = zt_type_merge(arena, &shape->columns[count], shape->schema_count);
    }
    if (selection.is_changes) {
        headings[count++] = zt_heading_added(ZT_CHANGE_TYPE_COLUMN, ZT_TYPE_TEXT);
    } else {
        enum zt_type type = shape->mapping->is_instant ? ZT_TYPE_DATETIME : ZT_TYPE_DATE;
        headings[count++] = zt_heading_added(shape->mapping->start_column, type);
        headings[count++] = zt_heading_added(shape->mapping->end_column, type);
    }
    return (struct zt_listing){headings, count, walk_rows, source};
}
