#include "daemon/exporter.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/stop.h"

#define REPEAT_ERROR_EVERY (600 * ZT_SECOND)

static bool try_to_publish(struct zt_exporter *exporter, const struct zt_mapping *mapping,
                           struct zt_export_options options, struct zt_export_result *result,
                           struct zt_error *err)
{
    const struct zt_settings *settings = exporter->settings;
    if (!exporter->sql) {
        exporter->sql = zt_sql_connect(&settings->target, 0, err);
    }
    struct zt_target target = {exporter->sql, settings->target_database, mapping};
    if (exporter->sql &&
        zt_target_export(&target, exporter->get_store, exporter->context, options, result, err)) {
        return true;
    }
    zt_sql_close(exporter->sql);
    exporter->sql = NULL;
    return false;
}

bool zt_exporter_publish(struct zt_exporter *exporter, const struct zt_mapping *mapping,
                         struct zt_export_options options, struct zt_error *err)
{
    struct zt_export_result result = {0};
    /* The server may have closed a connection that has been idle since the last export. */
    bool was_connected = exporter->sql;
    if (!try_to_publish(exporter, mapping, options, &result, err) &&
        !(was_connected && err->kind == ZT_UNREACHABLE && zt_keep_going(err) &&
          try_to_publish(exporter, mapping, options, &result, err))) {
        return ZT_FAIL_IN(err, "cannot export %s", mapping->target);
    }
    if (exporter->activity) {
        struct zt_mapping_activity *own =
            &exporter->activity->mappings[mapping - exporter->settings->mappings];
        atomic_store(&own->is_pinned, result.is_pinned);
        atomic_store(&own->exported_at, zt_clock_now());
    }
    if (result.was_rebuilt) {
        zt_log_info("rebuilt %s: %llu rows", mapping->target,
                    (unsigned long long)result.rows_written);
    } else if (exporter->tells_all && result.is_pinned) {
        zt_log_info("%s stays pinned; `ziptail rollback --undo` lifts that", mapping->target);
    } else if (exporter->tells_all) {
        zt_log_info("exported %s: %llu rows written, %llu removed", mapping->target,
                    (unsigned long long)result.rows_written,
                    (unsigned long long)result.rows_removed);
    }
    return true;
}

bool zt_exporter_publish_all(struct zt_exporter *exporter, struct zt_error *err)
{
    bool ok = true;
    for (size_t i = 0; i < exporter->settings->mapping_count; i++) {
        struct zt_error failure;
        if (zt_exporter_publish(exporter, &exporter->settings->mappings[i],
                                (struct zt_export_options){0}, &failure)) {
            continue;
        }
        if (!ok) {
            zt_log_error("%s", err->message);
        }
        *err = failure;
        ok = false;
        if (failure.kind == ZT_UNREACHABLE || zt_stop_requested()) {
            break;
        }
    }
    return ok;
}

/* False once the store is closing. */
static bool wait_for_turn(struct zt_activity *activity, int64_t due)
{
    struct pollfd events[] = {{activity->closing, POLLIN, 0}, {activity->export_now, POLLIN, 0}};
    int64_t left = ZT_MAX(due - zt_monotonic_now(), 0);
    ppoll(events, ZT_COUNT(events), &(struct timespec){left / ZT_SECOND, left % ZT_SECOND * 1000},
          NULL);
    eventfd_read(activity->export_now, &(eventfd_t){0});
    return !events[0].revents && !zt_stop_requested();
}

void zt_exporter_repeat(struct zt_exporter *exporter)
{
    struct zt_error last = {0};
    int64_t repeat_at = 0;
    for (int64_t due = zt_monotonic_now() + exporter->settings->export_every;
         wait_for_turn(exporter->activity, due);) {
        struct zt_error err = {0};
        due = zt_monotonic_now() + exporter->settings->export_every;
        bool ok = zt_exporter_publish_all(exporter, &err);
        atomic_fetch_add(&exporter->activity->export_failures, !ok);
        if (ok) {
            if (last.message[0]) {
                zt_log_info("exports work again");
            }
            last.message[0] = '\0';
        } else if (!zt_stop_requested() &&
                   (strcmp(err.message, last.message) != 0 || zt_monotonic_now() >= repeat_at)) {
            zt_log_error("%s; capture goes on", err.message);
            last = err;
            repeat_at = zt_monotonic_now() + REPEAT_ERROR_EVERY;
        }
    }
}
