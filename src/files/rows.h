/* A mapping's rows as listings. Each lives in `arena`, and borrows the view and the shape. */
#ifndef ZT_FILES_ROWS_H
#define ZT_FILES_ROWS_H

#include "files/listing.h"

/* Zipper rows or daily changes, as zt_walk_days() gives them. */
struct zt_listing zt_listing_of_rows(struct zt_arena *arena, struct zt_view *view,
                                     const struct zt_shape *shape, struct zt_selection selection);

/* The source's live rows just before the shape's `until`, in the columns of then. */
struct zt_listing zt_snapshot_listing(struct zt_arena *arena, struct zt_view *view,
                                      const struct zt_shape *shape);

#endif
