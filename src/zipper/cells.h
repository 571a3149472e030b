/* Stored rows, laid out in a shape's columns and masked. */
#ifndef ZT_ZIPPER_CELLS_H
#define ZT_ZIPPER_CELLS_H

#include "zipper/image.h"
#include "zipper/zipper.h"

struct zt_cells;

/* Borrows the shape. The caller frees the result. */
struct zt_cells *zt_cells_new(const struct zt_shape *shape);
void zt_cells_free(struct zt_cells *cells);

/* Begins a row. Rows are borrowed for as long as the cells are read. */
void zt_cells_begin(struct zt_cells *cells, uint32_t schema, struct zt_bytes row);
/* Takes the ignored columns that a later row has. */
void zt_cells_update(struct zt_cells *cells, const struct zt_image *later);
/* One cell for each of the shape's columns, until the next row begins. Once for each row. */
const struct zt_cell *zt_cells_finish(struct zt_cells *cells);

/* Begins and finishes. */
const struct zt_cell *zt_cells_of(struct zt_cells *cells, const struct zt_image *image);

#endif
