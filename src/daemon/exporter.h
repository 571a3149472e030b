/* Publishing the mappings to the target: once, or every `export.every`. */
#ifndef ZT_DAEMON_EXPORTER_H
#define ZT_DAEMON_EXPORTER_H

#include "daemon/activity.h"
#include "target/target.h"

/* It borrows all of these. The settings must have a target. */
struct zt_exporter {
    const struct zt_settings *settings;
    zt_store_getter *get_store;
    void *context;
    bool tells_all;               /* log an export that wrote nothing, or only an increment, too */
    struct zt_sql *sql;           /* NULL at first; the owner closes it */
    struct zt_activity *activity; /* hears of each export; NULL outside the daemon */
};

ZT_MUST_CHECK bool zt_exporter_publish(struct zt_exporter *exporter,
                                       const struct zt_mapping *mapping,
                                       struct zt_export_options options, struct zt_error *err);

/* Every mapping, even if one fails. The error is the last one's; earlier ones are logged. */
ZT_MUST_CHECK bool zt_exporter_publish_all(struct zt_exporter *exporter, struct zt_error *err);

/* Until the activity is closing. Failures are logged, and tried again the next time. */
void zt_exporter_repeat(struct zt_exporter *exporter);

#endif
