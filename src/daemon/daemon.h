/* `run`: the store, and the threads around it. */
#ifndef ZT_DAEMON_DAEMON_H
#define ZT_DAEMON_DAEMON_H

#include "daemon/service/reload.h"

struct zt_run_options {
    bool once, resync;
    struct zt_configuration_file file; /* unless `once`: what SIGHUP reads */
    /* With `once`: */
    bool exports_nothing;
    uint32_t repair_table; /* the id of one to repair */
};

/* Takes over SIGTERM and SIGINT, which are a success unless `once` is set. Borrows the settings. */
ZT_MUST_CHECK bool zt_daemon_run(const struct zt_settings *settings, struct zt_run_options options,
                                 struct zt_error *err);

#endif
