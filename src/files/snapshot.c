#include "files/snapshot.h"

#include <stdlib.h>

#include "zipper/cells.h"
#include "zipper/chain.h"

struct source {
    struct zt_view *view;
    const struct zt_shape *shape;
    size_t *columns; /* each heading's index in the shape */
};

/* Leaves the chain in its last state before `until`. */
static bool read_chain(struct zt_cursor *cursor, struct zt_chain *chain, struct zt_error *err)
{
    struct zt_operation operation;
    struct zt_link link;
    enum zt_step step = ZT_STEP_END;
    zt_chain_reset(chain);
    while (!chain->has_ended && (step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM) {
        if (zt_chain_judge(chain, &operation, &link)) {
            zt_chain_add(chain, &link);
        }
    }
    return step != ZT_STEP_ERROR;
}

static bool walk_snapshot(const struct zt_listing *listing, zt_row_visitor *visit, void *context,
                          struct zt_error *err)
{
    const struct source *source = listing->source;
    const struct zt_shape *shape = source->shape;
    struct zt_cursor *cursor = zt_cursor_open(source->view, shape->table);
    struct zt_cells *cells = zt_cells_new(shape);
    struct zt_fields *fields = zt_fields_new(listing->headings, listing->heading_count);
    struct zt_field *row = zt_alloc(listing->heading_count, sizeof *row);
    struct zt_chain chain;
    zt_chain_init(&chain, shape->table, shape->until);

    struct zt_bytes key;
    enum zt_step step;
    while ((step = zt_cursor_next_key(cursor, &key, err)) == ZT_STEP_ITEM &&
           read_chain(cursor, &chain, err)) {
        if (!chain.live.is_present) {
            continue;
        }
        const struct zt_cell *live = zt_cells_of(cells, &chain.live);
        for (size_t i = 0; i < listing->heading_count; i++) {
            row[i] = zt_field_of_cell(fields, i, &live[source->columns[i]]);
        }
        if (!visit(context, row, ZT_OPEN_PARTITION, err)) {
            break;
        }
    }
    zt_chain_free(&chain);
    free(row);
    zt_fields_free(fields);
    zt_cells_free(cells);
    zt_cursor_close(cursor);
    return step == ZT_STEP_END;
}

struct zt_listing zt_snapshot_listing(struct zt_arena *arena, struct zt_view *view,
                                      const struct zt_shape *shape)
{
    struct source *source = zt_arena_alloc(arena, 1, sizeof *source);
    *source =
        (struct source){view, shape, zt_arena_alloc(arena, shape->column_count, sizeof(size_t))};
    struct zt_column *headings = zt_arena_alloc(arena, shape->column_count, sizeof *headings);
    size_t count = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        const struct zt_column *then = shape->columns[i].versions[shape->schema_count - 1];
        if (then) {
            source->columns[count] = i;
            headings[count++] = *then;
        }
    }
    return (struct zt_listing){headings, count, walk_snapshot, source};
}
