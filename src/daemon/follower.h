/* Keeps the store up with the source, through lost links and restarts. */
#ifndef ZT_DAEMON_FOLLOWER_H
#define ZT_DAEMON_FOLLOWER_H

#include "daemon/activity.h"
#include "store/store.h"

struct zt_follower {
    const struct zt_settings *settings;
    struct zt_activity *activity;
    bool is_once;    /* end when caught up, and do not reconnect */
    bool may_resync; /* cleared once it has been used, or has proved needless */
};

/* Succeeds only under `is_once`. Otherwise it runs until a stop, or a failure that reconnecting
 * cannot mend. */
ZT_MUST_CHECK bool zt_follow(struct zt_follower *follower, struct zt_store *store,
                             struct zt_error *err);

#endif
