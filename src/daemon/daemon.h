/* `run`: the store, and the threads around it. */
#ifndef ZT_DAEMON_DAEMON_H
#define ZT_DAEMON_DAEMON_H

#include "base/error.h"
#include "model/settings.h"

struct zt_run_options {
    bool once, resync;
    uint32_t repair_table; /* with `once`: repair the table with this id, and do not export */
};

/* Takes over SIGTERM and SIGINT, which are a success unless `once` is set. */
ZT_MUST_CHECK bool zt_daemon_run(const struct zt_settings *settings, struct zt_run_options options,
                                 struct zt_error *err);

#endif
