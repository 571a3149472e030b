/* A mapping's zipper rows or daily changes as a listing, in key and start order. */
#ifndef ZT_FILES_ROWS_H
#define ZT_FILES_ROWS_H

#include "files/listing.h"
#include "store/view.h"

struct zt_selection {
    bool is_changes; /* rather than zipper rows */
    /* The days that the rows are filed under. Open rows are under ZT_OPEN_PARTITION. */
    int64_t first_day, last_day;
};

/* The listing lives in `arena`, and borrows the view and the shape. Unless the selection has the
 * open rows or the load's day, a walk costs what changed on its days. */
struct zt_listing zt_rows_listing(struct zt_arena *arena, struct zt_view *view,
                                  const struct zt_shape *shape, struct zt_selection selection);

#endif
