/* /metrics and /healthz at `metrics.listen`, served from a thread of their own. */
#ifndef ZT_DAEMON_SERVICE_HTTP_H
#define ZT_DAEMON_SERVICE_HTTP_H

#include "daemon/activity.h"

struct zt_http;

/* The settings must have an address. The caller stops it before closing the activity. */
struct zt_http *zt_http_start(const struct zt_settings *settings, struct zt_activity *activity,
                              struct zt_error *err);
void zt_http_stop(struct zt_http *http); /* accepts NULL */

#endif
