#include "daemon/configuration.h"

#include <stdlib.h>

struct zt_configuration *zt_configuration_new(void)
{
    return zt_configuration_hold(zt_alloc(1, sizeof(struct zt_configuration)));
}

struct zt_configuration *zt_configuration_hold(struct zt_configuration *configuration)
{
    atomic_fetch_add(&configuration->holders, 1);
    return configuration;
}

void zt_configuration_release(struct zt_configuration *configuration)
{
    if (configuration && atomic_fetch_sub(&configuration->holders, 1) == 1) {
        zt_arena_free(&configuration->arena);
        free(configuration);
    }
}
