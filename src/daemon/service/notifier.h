/* Tells systemd, from a thread of its own, that the daemon is ready, what it is doing, that its
 * capture thread is alive, and that it is stopping. */
#ifndef ZT_DAEMON_SERVICE_NOTIFIER_H
#define ZT_DAEMON_SERVICE_NOTIFIER_H

#include "daemon/activity.h"

struct zt_notifier;

/* NULL if no service manager listens. The caller stops it before closing the activity. */
struct zt_notifier *zt_notifier_start(struct zt_activity *activity);
/* Requests the process's stop, and leaves `last_words` as the status. Accepts NULL. */
void zt_notifier_stop(struct zt_notifier *notifier, const char *last_words);

/* The same status, for a daemon that ends before it has a notifier. */
void zt_notify_last_words(const char *words);

#endif
