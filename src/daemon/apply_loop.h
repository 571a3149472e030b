/* The main stream into the store: when to commit, and how far the store is complete. It never waits
 * for a scan. */
#ifndef ZT_DAEMON_APPLY_LOOP_H
#define ZT_DAEMON_APPLY_LOOP_H

#include "daemon/session.h"

/* Succeeds only under --once, when every table that can be has caught up, and all is committed. */
ZT_MUST_CHECK bool zt_apply_loop(struct zt_session *session, struct zt_error *err);

#endif
