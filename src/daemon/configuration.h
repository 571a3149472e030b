/* One reading of the configuration file, which lives for as long as some thread works under it. */
#ifndef ZT_DAEMON_CONFIGURATION_H
#define ZT_DAEMON_CONFIGURATION_H

#include <stdatomic.h>

#include "base/memory.h"
#include "model/settings.h"

struct zt_configuration {
    struct zt_settings settings; /* never changed once it is shared */
    struct zt_arena arena;       /* owns what the settings point to */
    atomic_uint holders;
};

/* Empty, and held by the caller. */
struct zt_configuration *zt_configuration_new(void);
/* Each hold needs a release; the last one frees it. Both work from any thread. */
struct zt_configuration *zt_configuration_hold(struct zt_configuration *configuration);
void zt_configuration_release(struct zt_configuration *configuration); /* accepts NULL */

#endif
