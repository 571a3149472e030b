/* The daemon's activity in Prometheus's text format. */
#ifndef ZT_DAEMON_SERVICE_METRICS_H
#define ZT_DAEMON_SERVICE_METRICS_H

#include "daemon/activity.h"

/* Always every series. It waits for neither the store nor a server. */
void zt_metrics_add(struct zt_buf *out, struct zt_activity *activity);

#endif
