/* The daemon's end of the control socket. */
#ifndef ZT_DAEMON_SERVICE_CONTROL_H
#define ZT_DAEMON_SERVICE_CONTROL_H

#include "daemon/activity.h"
#include "store/store.h"

/* Answers requests until the activity is closing. On a stop it also cuts every connection to a
 * server, so that no thread stays blocked in one. */
void zt_control_serve(int listener, struct zt_store *store, struct zt_activity *activity);

#endif
