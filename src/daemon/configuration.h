/* One reading of the configuration file, which lives for as long as some thread works under it. */
#ifndef ZT_DAEMON_CONFIGURATION_H
#define ZT_DAEMON_CONFIGURATION_H

#include <stdatomic.h>

#include "base/memory.h"
#include "model/expansion.h"
#include "model/settings.h"
#include "store/store.h"

struct zt_configuration {
    struct zt_settings settings;      /* never changed once it is shared */
    struct zt_arena arena;            /* owns what the settings point to */
    struct zt_configuration *reading; /* that it is an expansion of; or NULL */
    atomic_uint holders;
};

/* Empty, and held by the caller. */
struct zt_configuration *zt_configuration_new(void);
/* One of the same reading, whose patterns stand for the known tables. The caller holds it. */
struct zt_configuration *zt_configuration_expand(struct zt_configuration *configuration,
                                                 const struct zt_known_tables *known);
/* The same for the store's tables. NULL on failure. */
struct zt_configuration *zt_configuration_recall(struct zt_configuration *configuration,
                                                 struct zt_store *store, struct zt_error *err);
/* Whether they differ at most in which tables their patterns have. Either may be NULL. */
bool zt_configuration_same_reading(const struct zt_configuration *a,
                                   const struct zt_configuration *b);
/* Each hold needs a release; the last one frees it. Both work from any thread. */
struct zt_configuration *zt_configuration_hold(struct zt_configuration *configuration);
void zt_configuration_release(struct zt_configuration *configuration); /* accepts NULL */

#endif
