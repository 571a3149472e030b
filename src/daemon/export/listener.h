/* What hears how exports went. */
#ifndef ZT_DAEMON_EXPORT_LISTENER_H
#define ZT_DAEMON_EXPORT_LISTENER_H

#include <stdbool.h>
#include <stdint.h>

/* How a mapping's export went. The text is borrowed for the call. */
struct zt_export_report {
    const char *target;
    const char *problem; /* the cause and the fix, if it failed or is blocked now; else NULL */
    /* Only without a problem: */
    bool is_pinned;
    int64_t exported_at; /* an instant; whether or not anything had changed */
};

/* Called from any thread. Either may be NULL, and neither may call the exporter. A report may
 * still come for a mapping that a new configuration has dropped. */
struct zt_export_listener {
    void (*on_report)(void *context, const struct zt_export_report *report);
    void (*on_failed_round)(void *context); /* at most once for each round */
    void *context;
};

#endif
