/* Whether the source takes its writes from another server. A replica's clock says nothing of what
 * that server has committed. A paused replica looks just like a promoted one whose channel was only
 * stopped, so a server counts as a replica for as long as it has a channel. */
#ifndef ZT_SOURCE_ROLE_H
#define ZT_SOURCE_ROLE_H

#include "source/source.h"

enum zt_role {
    ZT_ROLE_PRIMARY,
    ZT_ROLE_LIKELY_PRIMARY, /* a MariaDB that hides its channels, and looks promoted */
    ZT_ROLE_REPLICA,
    ZT_ROLE_STOPPED_REPLICA, /* no channel both receives and applies */
};

ZT_MUST_CHECK bool zt_source_role(struct zt_source *source, enum zt_role *role,
                                  struct zt_error *err);

static inline bool zt_role_is_replica(enum zt_role role)
{
    return role == ZT_ROLE_REPLICA || role == ZT_ROLE_STOPPED_REPLICA;
}

ZT_MUST_CHECK bool zt_source_is_replica(struct zt_source *source, bool *is_replica,
                                        struct zt_error *err);

/* For a message: what makes a promoted server count as a primary. Never freed. */
const char *zt_promotion_advice(const struct zt_source *source);

#endif
