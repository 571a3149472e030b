/* The daemon's thread for removals. It serves one command at a time, passing its orders on to the
 * workers, and purges the store's files when a command asks, or when none is there to. */
#ifndef ZT_DAEMON_SERVICE_PURGER_H
#define ZT_DAEMON_SERVICE_PURGER_H

#include "daemon/activity.h"

struct zt_purger;

/* Borrows both until it is stopped. */
struct zt_purger *zt_purger_start(struct zt_store *store, struct zt_activity *activity);
/* Takes over a connection that has sent ZT_REQUEST_REMOVE. From any thread. */
void zt_purger_serve(struct zt_purger *purger, int connection);
/* After the workers have ended. Cuts a purge short, and frees the purger. */
void zt_purger_stop(struct zt_purger *purger);

#endif
