/* The log runs ahead of what a SELECT sees, for seconds under semi-synchronous replication. A
 * scan may stand for a position only once all before it is visible. */
#ifndef ZT_SOURCE_VISIBILITY_H
#define ZT_SOURCE_VISIBILITY_H

#include "source/source.h"

/* Replaces `position` with about the latest one before which all is visible. */
ZT_MUST_CHECK bool zt_visible_position(struct zt_source *source, struct zt_position *position,
                                       struct zt_error *err);

/* `later` is a number of transactions already known to lie after the position. */
ZT_MUST_CHECK bool zt_position_is_visible(struct zt_source *source,
                                          const struct zt_position *position, uint64_t later,
                                          bool *is_visible, struct zt_error *err);

/* Replaces `position` with the start of the oldest file, without GTIDs. */
ZT_MUST_CHECK bool zt_oldest_position(struct zt_source *source, struct zt_position *position,
                                      struct zt_error *err);

#endif
