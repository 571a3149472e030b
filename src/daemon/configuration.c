#include "daemon/configuration.h"

#include <stdlib.h>

#include "store/view.h"

struct zt_configuration *zt_configuration_new(void)
{
    return zt_configuration_hold(zt_alloc(1, sizeof(struct zt_configuration)));
}

struct zt_configuration *zt_configuration_expand(struct zt_configuration *configuration,
                                                 const struct zt_known_tables *known)
{
    if (configuration->settings.pattern_count == 0) {
        return zt_configuration_hold(configuration);
    }
    struct zt_configuration *expanded = zt_configuration_new();
    expanded->reading =
        zt_configuration_hold(configuration->reading ? configuration->reading : configuration);
    expanded->settings = expanded->reading->settings;
    zt_settings_expand(&expanded->arena, &expanded->settings, known);
    return expanded;
}

struct zt_configuration *zt_configuration_recall(struct zt_configuration *configuration,
                                                 struct zt_store *store, struct zt_error *err)
{
    ZT_LOCAL_KNOWN_TABLES(known);
    if (configuration->settings.pattern_count > 0) {
        struct zt_view *view = zt_view_open(store, err);
        if (!view) {
            return NULL;
        }
        const struct zt_store_state *state = zt_view_state(view);
        zt_known_tables_set(&known, &state->discovery, state->discovery.folds_names, state->tables,
                            state->table_count);
        zt_view_close(view);
    }
    return zt_configuration_expand(configuration, &known);
}

bool zt_configuration_same_reading(const struct zt_configuration *a,
                                   const struct zt_configuration *b)
{
    return a && b && (a->reading ? a->reading : a) == (b->reading ? b->reading : b);
}

struct zt_configuration *zt_configuration_hold(struct zt_configuration *configuration)
{
    atomic_fetch_add(&configuration->holders, 1);
    return configuration;
}

void zt_configuration_release(struct zt_configuration *configuration)
{
    if (configuration && atomic_fetch_sub(&configuration->holders, 1) == 1) {
        zt_configuration_release(configuration->reading);
        zt_arena_free(&configuration->arena);
        free(configuration);
    }
}
