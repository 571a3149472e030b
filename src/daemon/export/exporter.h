/* Publishing the mappings to the target: every `export.every`, or once. */
#ifndef ZT_DAEMON_EXPORT_EXPORTER_H
#define ZT_DAEMON_EXPORT_EXPORTER_H

#include "daemon/configuration.h"
#include "target/target.h"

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

struct zt_exporter;

/* Exports on threads of its own, and logs what goes wrong. Under `export.every: never`, or with no
 * target, it only waits for another configuration. It holds the configuration, and borrows the
 * store until it is stopped. */
struct zt_exporter *zt_exporter_start(struct zt_configuration *configuration,
                                      struct zt_store *store, struct zt_export_listener listener);
/* Asks for a round now. From any thread, as often as is handy. */
void zt_exporter_wake(struct zt_exporter *exporter);
/* Holds the new configuration, and starts a round under it. Running exports end under the old. */
void zt_exporter_reconfigure(struct zt_exporter *exporter, struct zt_configuration *configuration);
/* Cuts running exports short, and frees the exporter. Accepts NULL. */
void zt_exporter_stop(struct zt_exporter *exporter);

/* It borrows all of these. */
struct zt_export_request {
    const struct zt_settings *settings; /* with a target */
    const bool *is_selected;            /* for each mapping; NULL: all */
    struct zt_store *store;             /* NULL: read it as a command does, beside any daemon */
    struct zt_export_options options;
    struct zt_export_listener listener;
};

/* Exports the mappings, even if some fail, and logs what each wrote. The error is one failure's;
 * the others are logged. */
ZT_MUST_CHECK bool zt_export_once(const struct zt_export_request *request, struct zt_error *err);
/* The same for one of the settings' mappings, from a command. */
ZT_MUST_CHECK bool zt_export_mapping(const struct zt_settings *settings,
                                     const struct zt_mapping *mapping,
                                     struct zt_export_options options, struct zt_error *err);

#endif
