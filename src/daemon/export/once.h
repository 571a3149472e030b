/* One round of exports, for a command or for the end of `run --once`. */
#ifndef ZT_DAEMON_EXPORT_ONCE_H
#define ZT_DAEMON_EXPORT_ONCE_H

#include "daemon/export/listener.h"
#include "target/target.h"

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
