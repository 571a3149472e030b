#include "cli/needs.h"

#include "config/config.h"
#include "control/client.h"
#include "daemon/mappings/matching.h"
#include "store/view.h"

bool zt_need_target(const struct zt_invocation *call, struct zt_error *err)
{
    return call->settings.target_database ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "%s needs a target: add a `target` section to %s",
                   call->command->name, call->config_path);
}

bool zt_need_passwords(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_findings findings = {0};
    struct zt_settings whole;
    bool ok = zt_config_load(&call->arena, call->config_path, true, &whole, &findings);
    call->settings.source = whole.source;
    call->settings.target = whole.target;
    *err = findings.first;
    return ok;
}

bool zt_expand_patterns(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_settings *settings = &call->settings;
    if (settings->pattern_count == 0 || !zt_store_exists(settings->store_path)) {
        return true;
    }
    struct zt_store *store = zt_client_open_store(settings->store_path, NULL, err);
    struct zt_view *view = store ? zt_view_open(store, err) : NULL;
    bool ok = view;
    if (ok) {
        zt_matching_recall(&call->arena, settings, zt_view_state(view));
    }
    zt_view_close(view);
    zt_store_close(store);
    return ok;
}
