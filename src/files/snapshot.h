/* The source's live rows at one instant, as a listing. */
#ifndef ZT_FILES_SNAPSHOT_H
#define ZT_FILES_SNAPSHOT_H

#include "files/listing.h"
#include "store/view.h"

/* The rows just before the shape's `until`, in key order and in the columns of then. The listing
 * lives in `arena`, and borrows the view and the shape. */
struct zt_listing zt_snapshot_listing(struct zt_arena *arena, struct zt_view *view,
                                      const struct zt_shape *shape);

#endif
