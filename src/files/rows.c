#include "files/rows.h"

#include <stdlib.h>

#include "rows/columns.h"
#include "zipper/types.h"

struct source {
    struct zt_view *view;
    const struct zt_shape *shape;
    size_t *snapshot_columns;      /* for a snapshot: each heading's index in a walk's rows */
    struct zt_selection selection; /* otherwise */
};

struct lister {
    const struct zt_listing *listing;
    struct zt_typed_value *row; /* of a snapshot, which leaves some columns out */
    zt_listed_row_visitor *visit;
    void *context;
};

static bool list_row(void *context, const struct zt_typed_row *row, struct zt_error *err)
{
    const struct lister *lister = context;
    const struct source *source = lister->listing->source;
    if (!source->snapshot_columns) {
        return lister->visit(lister->context, row->values, row->day, err);
    }
    for (size_t i = 0; i < lister->listing->heading_count; i++) {
        lister->row[i] = row->values[source->snapshot_columns[i]];
    }
    return lister->visit(lister->context, lister->row, row->day, err);
}

static bool list_rows(const struct zt_listing *listing, zt_listed_row_visitor *visit, void *context,
                      struct zt_error *err)
{
    const struct source *source = listing->source;
    struct lister lister = {listing, zt_alloc(listing->heading_count, sizeof *lister.row), visit,
                            context};
    struct zt_walk walk = {source->view, source->shape, list_row, .context = &lister};
    bool ok = source->snapshot_columns ? zt_walk_live(&walk, err)
                                       : zt_walk_days(&walk, source->selection, err);
    free(lister.row);
    return ok;
}

static struct zt_listing make_listing(struct zt_arena *arena, struct source source,
                                      const char *name, struct zt_column *headings, size_t count)
{
    struct source *kept = zt_arena_alloc(arena, 1, sizeof *kept);
    bool *is_key = zt_arena_alloc(arena, count, sizeof *is_key);
    *kept = source;
    for (size_t i = 0; i < count; i++) {
        size_t column = source.snapshot_columns ? source.snapshot_columns[i] : i;
        for (size_t part = 0; part < source.shape->key_count; part++) {
            is_key[i] |= source.shape->key[part] == column;
        }
    }
    return (struct zt_listing){name, headings, count, is_key, list_rows, kept};
}

struct zt_listing zt_listing_of_rows(struct zt_arena *arena, struct zt_view *view,
                                     const struct zt_shape *shape, struct zt_selection selection)
{
    size_t count = 0;
    struct zt_column *headings = zt_row_columns(arena, shape, selection.is_changes, &count);
    return make_listing(arena, (struct source){view, shape, NULL, selection},
                        shape->mapping->target, headings, count);
}

struct zt_listing zt_snapshot_listing(struct zt_arena *arena, struct zt_view *view,
                                      const struct zt_shape *shape)
{
    size_t *columns = zt_arena_alloc(arena, shape->column_count, sizeof *columns);
    struct zt_column *headings = zt_arena_alloc(arena, shape->column_count, sizeof *headings);
    size_t count = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        const struct zt_column *then = shape->columns[i].versions[shape->schema_count - 1];
        if (then) {
            columns[count] = i;
            /* Shards may have had it in several types at once. */
            headings[count++] = shape->table->shards
                                    ? zt_type_merge(arena, &shape->columns[i], shape->schema_count)
                                    : *then;
        }
    }
    const char *name = zt_arena_printf(arena, "%s.%s", shape->table->database, shape->table->name);
    return make_listing(arena, (struct source){view, shape, .snapshot_columns = columns}, name,
                        headings, count);
}
