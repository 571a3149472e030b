/* One key's operations as a listing: time, kind, origin, transaction and what changed. */
#ifndef ZT_FILES_HISTORY_H
#define ZT_FILES_HISTORY_H

#include "files/listing.h"
#include "store/view.h"

/* Fails if the key has no operation. What changed is JSON, unless `is_for_people`. The listing
 * lives in `arena`, and borrows the view, the shape and the key. */
ZT_MUST_CHECK bool zt_history_listing(struct zt_arena *arena, struct zt_view *view,
                                      const struct zt_shape *shape, struct zt_bytes key,
                                      bool is_for_people, struct zt_listing *listing,
                                      struct zt_error *err);

#endif
