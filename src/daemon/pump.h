/* The stream into the store: when to commit, and how far the store is complete. */
#ifndef ZT_DAEMON_PUMP_H
#define ZT_DAEMON_PUMP_H

#include "daemon/session.h"

/* Returns, with all committed, once the agenda has work; under --once also when caught up. */
ZT_MUST_CHECK bool zt_pump(struct zt_session *session, struct zt_error *err);

#endif
