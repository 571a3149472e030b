#include "files/rows.h"

#include <stdlib.h>

#include "rows/columns.h"

struct source {
    struct zt_view *view;
    const struct zt_shape *shape;
    bool is_snapshot;
    struct zt_selection selection; /* otherwise */
    size_t *columns;               /* each heading's index in a walk's rows */
};

struct lister {
    const struct zt_listing *listing;
    struct zt_cell_printer *fields;
    struct zt_printed_cell *row;
    zt_listed_row_visitor *visit;
    void *context;
};

static bool list_row(void *context, const struct zt_typed_row *row, struct zt_error *err)
{
    const struct lister *lister = context;
    const struct source *source = lister->listing->source;
    for (size_t i = 0; i < lister->listing->heading_count; i++) {
        zt_printed_cell_of_value(lister->fields, i, &row->values[source->columns[i]],
                                 &lister->row[i]);
    }
    return lister->visit(lister->context, lister->row, row->day, err);
}

static bool list_rows(const struct zt_listing *listing, zt_listed_row_visitor *visit, void *context,
                      struct zt_error *err)
{
    const struct source *source = listing->source;
    struct lister lister = {listing, zt_cell_printer_new(listing->headings, listing->heading_count),
                            zt_alloc(listing->heading_count, sizeof *lister.row), visit, context};
    struct zt_walk walk = {source->view, source->shape, list_row, .context = &lister};
    bool ok = source->is_snapshot ? zt_walk_live(&walk, err)
                                  : zt_walk_days(&walk, source->selection, err);
    free(lister.row);
    zt_cell_printer_free(lister.fields);
    return ok;
}

static struct source *new_source(struct zt_arena *arena, struct zt_view *view,
                                 const struct zt_shape *shape)
{
    struct source *source = zt_arena_alloc(arena, 1, sizeof *source);
    source->view = view;
    source->shape = shape;
    source->columns =
        zt_arena_alloc(arena, shape->column_count + ZT_MOST_ADDED_COLUMNS, sizeof *source->columns);
    return source;
}

struct zt_listing zt_listing_of_rows(struct zt_arena *arena, struct zt_view *view,
                                     const struct zt_shape *shape, struct zt_selection selection)
{
    struct source *source = new_source(arena, view, shape);
    source->selection = selection;
    size_t count = 0;
    struct zt_column *headings = zt_row_columns(arena, shape, selection.is_changes, &count);
    for (size_t i = 0; i < count; i++) {
        source->columns[i] = i;
    }
    return (struct zt_listing){headings, count, list_rows, source};
}

struct zt_listing zt_snapshot_listing(struct zt_arena *arena, struct zt_view *view,
                                      const struct zt_shape *shape)
{
    struct source *source = new_source(arena, view, shape);
    source->is_snapshot = true;
    struct zt_column *headings = zt_arena_alloc(arena, shape->column_count, sizeof *headings);
    size_t count = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        const struct zt_column *then = shape->columns[i].versions[shape->schema_count - 1];
        if (then) {
            source->columns[count] = i;
            headings[count++] = *then;
        }
    }
    return (struct zt_listing){headings, count, list_rows, source};
}
