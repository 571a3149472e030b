/* Reading the configuration again, on SIGHUP. */
#ifndef ZT_DAEMON_SERVICE_RELOAD_H
#define ZT_DAEMON_SERVICE_RELOAD_H

#include "daemon/activity.h"

struct zt_configuration_file {
    const char *path;
    /* As zt_config_reload(). */
    bool (*read)(struct zt_arena *arena, const char *path, struct zt_settings *settings,
                 struct zt_findings *findings);
};

/* Makes SIGHUP write to the eventfd that this returns, for the rest of the process. */
int zt_reload_on_signal(void);

/* Puts the new one in force, or logs why not. */
void zt_reload(struct zt_configuration_file file, struct zt_store *store,
               struct zt_activity *activity, struct zt_exporter *exporter);

#endif
