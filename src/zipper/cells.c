#include "zipper/cells.h"

#include <stdlib.h>

#include "zipper/mask.h"

struct zt_cells {
    const struct zt_shape *shape;
    bool ignores_any;
    struct zt_mask *mask;   /* NULL if no column is masked */
    struct zt_buf *digests; /* for each column */
    bool *lacks_any;        /* for each schema: of the columns */
    struct zt_cell items[];
};

struct zt_cells *zt_cells_new(const struct zt_shape *shape)
{
    struct zt_cells *cells =
        zt_alloc(1, sizeof *cells + shape->column_count * sizeof(struct zt_cell));
    cells->shape = shape;
    cells->ignores_any = shape->mapping->ignore.count > 0;
    cells->mask = shape->mapping->mask.count > 0 ? zt_mask_new(shape->mapping->mask_key) : NULL;
    cells->digests = zt_alloc(shape->column_count, sizeof *cells->digests);
    cells->lacks_any = zt_alloc(shape->table->schema_count, sizeof *cells->lacks_any);
    for (size_t s = 0; s < shape->table->schema_count; s++) {
        for (size_t i = 0; i < shape->column_count; i++) {
            cells->lacks_any[s] |= !shape->columns[i].versions[s];
        }
    }
    return cells;
}

void zt_cells_free(struct zt_cells *cells)
{
    for (size_t i = 0; i < cells->shape->column_count; i++) {
        zt_buf_free(&cells->digests[i]);
    }
    free(cells->digests);
    free(cells->lacks_any);
    zt_mask_free(cells->mask);
    free(cells);
}

static inline void place(struct zt_cells *cells, uint32_t schema, struct zt_bytes row,
                         bool ignored_only)
{
    const struct zt_placement placement = cells->shape->placements[schema];
    struct zt_reader in = zt_reader_of(row);
    for (size_t i = 0; i < placement.count; i++) {
        struct zt_bytes value = zt_value_skip(&in);
        size_t slot = placement.slots[i];
        if (slot != ZT_NOT_FOUND && (!ignored_only || cells->shape->columns[slot].is_ignored)) {
            cells->items[slot] = (struct zt_cell){placement.sources[i], value};
        }
    }
}

void zt_cells_begin(struct zt_cells *cells, uint32_t schema, struct zt_bytes row)
{
    for (size_t i = 0; cells->lacks_any[schema] && i < cells->shape->column_count; i++) {
        if (!cells->shape->columns[i].versions[schema]) {
            cells->items[i] = cells->shape->columns[i].absent[schema];
        }
    }
    place(cells, schema, row, false);
}

void zt_cells_update(struct zt_cells *cells, const struct zt_image *later)
{
    if (cells->ignores_any) {
        place(cells, later->schema, zt_buf_bytes(&later->row), true);
    }
}

const struct zt_cell *zt_cells_finish(struct zt_cells *cells)
{
    for (size_t i = 0; cells->mask && i < cells->shape->column_count; i++) {
        const struct zt_shape_column *column = &cells->shape->columns[i];
        struct zt_cell *cell = &cells->items[i];
        if (column->is_masked && cell->column) {
            struct zt_buf *digest = &cells->digests[i];
            struct zt_value value = zt_value_of(cell->value);
            digest->size = 0;
            zt_mask_put(cells->mask, digest, cell->column, &value);
            *cell = (struct zt_cell){column->newest, zt_buf_bytes(digest)};
        }
    }
    return cells->items;
}

const struct zt_cell *zt_cells_of(struct zt_cells *cells, const struct zt_image *image)
{
    zt_cells_begin(cells, image->schema, zt_buf_bytes(&image->row));
    return zt_cells_finish(cells);
}
