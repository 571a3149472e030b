#include "files/snapshot.h"

#include <stdlib.h>

#include "store/read_ahead.h"
#include "zipper/cells.h"
#include "zipper/chain.h"

struct source {
    struct zt_view *view;
    const struct zt_shape *shape;
    size_t *columns; /* each heading's index in the shape */
};

struct walk {
    const struct zt_listing *listing;
    struct zt_chain chain;
    struct zt_cells *cells;
    struct zt_fields *fields;
    struct zt_field *row;
    zt_listed_row_visitor *visit;
    void *context;
};

static bool end_chain(struct walk *walk, struct zt_error *err)
{
    const struct source *source = walk->listing->source;
    bool ok = true;
    if (walk->chain.live.is_present) {
        const struct zt_cell *live = zt_cells_of(walk->cells, &walk->chain.live);
        for (size_t i = 0; i < walk->listing->heading_count; i++) {
            zt_field_of_cell(walk->fields, i, &live[source->columns[i]], &walk->row[i]);
        }
        ok = walk->visit(walk->context, walk->row, ZT_OPEN_PARTITION, err);
    }
    zt_chain_reset(&walk->chain);
    return ok;
}

static bool read_chains(struct walk *walk, struct zt_read_ahead *reader, struct zt_error *err)
{
    struct zt_operation operation;
    struct zt_link link;
    bool begins_chain = false;
    enum zt_step step;
    while ((step = zt_read_ahead_next(reader, &operation, &begins_chain, err)) == ZT_STEP_ITEM &&
           (!begins_chain || end_chain(walk, err))) {
        if (zt_chain_judge(&walk->chain, &operation, &link)) {
            zt_chain_add(&walk->chain, &link);
        }
    }
    return step == ZT_STEP_END && end_chain(walk, err);
}

static bool walk_snapshot(const struct zt_listing *listing, zt_listed_row_visitor *visit,
                          void *context, struct zt_error *err)
{
    const struct source *source = listing->source;
    const struct zt_shape *shape = source->shape;
    struct walk walk = {
        .listing = listing,
        .cells = zt_cells_new(shape),
        .fields = zt_fields_new(listing->headings, listing->heading_count),
        .row = zt_alloc(listing->heading_count, sizeof *walk.row),
        .visit = visit,
        .context = context,
    };
    zt_chain_init(&walk.chain, shape->table, shape->until);
    struct zt_read_ahead *reader = zt_read_ahead_open(source->view, shape->table);
    bool ok = read_chains(&walk, reader, err);
    zt_read_ahead_close(reader);
    zt_chain_free(&walk.chain);
    free(walk.row);
    zt_fields_free(walk.fields);
    zt_cells_free(walk.cells);
    return ok;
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
