/* Publishing the mappings to the target, every `export.every`. */
#ifndef ZT_DAEMON_EXPORT_EXPORTER_H
#define ZT_DAEMON_EXPORT_EXPORTER_H

#include "daemon/configuration.h"
#include "daemon/export/listener.h"
#include "store/store.h"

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

#endif
