/* The status, put together as JSON. What people read is made from that. */
#ifndef ZT_CLI_STATUS_REPORT_H
#define ZT_CLI_STATUS_REPORT_H

#include <jansson.h>

#include "base/error.h"
#include "model/settings.h"

/* Asks the store, any daemon and the target. Its text is printable. The caller frees it. */
json_t *zt_status_report(const struct zt_settings *settings, struct zt_error *err);

#endif
