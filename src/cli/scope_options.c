#include "cli/scope_options.h"

#include "base/index.h"
#include "base/log.h"
#include "cli/arguments.h"
#include "cli/when.h"

bool zt_scope_read_time(struct zt_scope *scope, const struct zt_invocation *call, const char *from,
                        const char *until, struct zt_error *err)
{
    const char *first = zt_option(call, from);
    const char *last = zt_option(call, until);
    scope->from = INT64_MIN;
    scope->until = INT64_MAX;
    return (!first || zt_when_bound(first, false, &scope->from, err)) &&
           (!last || zt_when_bound(last, true, &scope->until, err)) &&
           (scope->from < scope->until ||
            ZT_FAIL(err, ZT_USAGE, "--%s %s is after --%s %s", from, first, until, last));
}

bool zt_scope_open(struct zt_scope *scope, struct zt_reading *reading, struct zt_invocation *call,
                   struct zt_error *err)
{
    const struct zt_settings *settings = &call->settings;
    if (!zt_table_option_check(call, err) ||
        !zt_reading_open(reading, call, settings->mappings, err)) {
        return false;
    }
    scope->arena = &call->arena;
    scope->view = reading->view;
    ZT_LOCAL_INDEX(seen);
    ZT_LOCAL_BUF(name);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        const struct zt_capture_rules *source = &mapping->source;
        if (!zt_table_option_selects(call, mapping) ||
            zt_index_put(&seen, zt_table_index_name(&name, source->database, source->table),
                         scope)) {
            continue;
        }
        reading->table = zt_store_find_mapped(zt_view_state(reading->view), source);
        if (zt_reading_need_rows(reading, mapping, err)) {
            if (!zt_scope_add_table(scope, reading->table, mapping, err)) {
                return false;
            }
        } else if (zt_option(call, "table") ||
                   (reading->table && reading->table->state != ZT_TABLE_UNLOADED)) {
            return false;
        } else {
            zt_log_warning("a table is left out: %s", err->message);
        }
    }
    return scope->table_count > 0 || ZT_FAIL(err, ZT_FAILED, "no table has been loaded yet");
}
