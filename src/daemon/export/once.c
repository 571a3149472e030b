#include "daemon/export/once.h"

#include "base/stop.h"
#include "daemon/export/rounds.h"

static bool wait_for_tasks(struct zt_export_rounds *rounds, struct zt_error *err)
{
    while (rounds->task_count > 0 && !zt_stop_requested()) {
        zt_export_rounds_advance(rounds, INT64_MAX);
    }
    if (rounds->log.has_failed) {
        *err = rounds->log.failure;
    }
    return zt_keep_going(err) && !rounds->log.has_failed;
}

bool zt_export_once(const struct zt_export_request *request, struct zt_error *err)
{
    struct zt_configuration *configuration = zt_configuration_new();
    configuration->settings = *request->settings;
    struct zt_export_rounds rounds = {
        .pool = zt_export_pool_new(),
        .log = {.listener = request->listener, .is_once = true, .lock = PTHREAD_MUTEX_INITIALIZER},
        .store = request->store,
        .fresh_store = zt_fresh_store_new(request->settings->store_path),
        .options = request->options,
    };
    zt_export_rounds_configure(&rounds, configuration, request->is_selected);
    zt_export_rounds_audit(&rounds);
    bool ok = wait_for_tasks(&rounds, err);
    if (ok) {
        zt_export_rounds_review(&rounds);
        ok = wait_for_tasks(&rounds, err);
    }
    zt_export_rounds_end(&rounds);
    zt_export_pool_free(rounds.pool);
    zt_fresh_store_free(rounds.fresh_store);
    zt_configuration_release(configuration);
    for (size_t i = 0; ok && i < request->settings->mapping_count; i++) {
        ok = (request->is_selected && !request->is_selected[i]) ||
             zt_mapping_check_publishable(&request->settings->mappings[i], err);
    }
    return ok;
}

bool zt_export_mapping(const struct zt_settings *settings, const struct zt_mapping *mapping,
                       struct zt_export_options options, struct zt_error *err)
{
    struct zt_settings alone = *settings;
    alone.mappings += mapping - settings->mappings;
    alone.mapping_count = 1;
    alone.pattern_count = 0;
    return zt_export_once(&(struct zt_export_request){.settings = &alone, .options = options}, err);
}
