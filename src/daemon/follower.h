/* Keeps the store up with the source, through lost links and restarts. */
#ifndef ZT_DAEMON_FOLLOWER_H
#define ZT_DAEMON_FOLLOWER_H

#include "daemon/activity.h"

struct zt_follower {
    struct zt_activity *activity;
    bool is_once;    /* end when caught up, and do not reconnect */
    bool may_resync; /* cleared once it has been used, or has proved needless */
    bool has_logged_in;
    struct zt_error unfinished; /* after a success: why a table was left behind; or kind 0 */
};

/* Succeeds only under `is_once`. Otherwise it runs until a stop, or a failure that reconnecting
 * cannot mend. It wakes the exporter, unless that is NULL, when there is something new. */
ZT_MUST_CHECK bool zt_follow(struct zt_follower *follower, struct zt_store *store,
                             struct zt_exporter *exporter, struct zt_error *err);

#endif
