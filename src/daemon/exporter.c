#include "daemon/exporter.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/thread.h"
#include "base/time.h"
#include "daemon/client.h"

#define REPEAT_ERROR_EVERY (600 * ZT_SECOND)

struct round {
    const struct zt_export_request *request;
    bool tells_all;
    struct zt_sql *sql;
    struct zt_store *opened;
};

static struct zt_store *get_store(void *context, struct zt_error *err)
{
    struct round *round = context;
    if (round->request->store) {
        return round->request->store;
    }
    zt_store_close(round->opened);
    round->opened = zt_client_open_store(round->request->settings->store_path, NULL, err);
    return round->opened;
}

static bool publish(struct round *round, const struct zt_mapping *mapping, struct zt_error *err)
{
    const struct zt_export_request *request = round->request;
    struct zt_export_result result = {0};
    if (!round->sql) {
        round->sql = zt_sql_connect(&request->settings->target, 0, err);
    }
    struct zt_target target = {round->sql, request->settings->target_database, mapping};
    bool ok =
        round->sql && zt_target_export(&target, get_store, round, request->options, &result, err);
    if (!ok) {
        zt_error_prefix(err, "cannot export %s", mapping->target);
        zt_sql_close(round->sql);
        round->sql = NULL;
    } else if (result.was_rebuilt) {
        zt_log_info("rebuilt %s: %llu rows", mapping->target,
                    (unsigned long long)result.rows_written);
    } else if (round->tells_all && result.is_pinned) {
        zt_log_info("%s stays pinned; `ziptail rollback --undo` lifts that", mapping->target);
    } else if (round->tells_all && result.is_unloaded) {
        zt_log_warning("%s is not published: the first load of %s.%s is not done; `ziptail run` "
                       "does it, and `ziptail status` shows how far it is",
                       mapping->target, mapping->source.database, mapping->source.table);
    } else if (round->tells_all) {
        zt_log_info("exported %s: %llu rows written, %llu removed", mapping->target,
                    (unsigned long long)result.rows_written,
                    (unsigned long long)result.rows_removed);
    }
    if (request->listener.on_report) {
        request->listener.on_report(request->listener.context,
                                    &(struct zt_export_report){mapping->target,
                                                               ok ? NULL : err->message,
                                                               result.is_pinned, zt_clock_now()});
    }
    return ok;
}

static bool run_round(const struct zt_export_request *request, bool tells_all, struct zt_error *err)
{
    struct round round = {request, tells_all, NULL, NULL};
    bool ok = true;
    for (size_t i = 0; i < request->settings->mapping_count; i++) {
        struct zt_error failure;
        if ((request->is_selected && !request->is_selected[i]) ||
            publish(&round, &request->settings->mappings[i], &failure)) {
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
    zt_sql_close(round.sql);
    zt_store_close(round.opened);
    if (!ok && request->listener.on_failed_round) {
        request->listener.on_failed_round(request->listener.context);
    }
    return ok;
}

bool zt_export_once(const struct zt_export_request *request, struct zt_error *err)
{
    return run_round(request, true, err);
}

struct zt_exporter {
    _Atomic(struct zt_configuration *) next;
    struct zt_store *store;
    struct zt_export_listener listener;
    atomic_bool is_stopping;
    int wake;
    pthread_t thread;
};

static void *repeat(void *context)
{
    struct zt_exporter *exporter = context;
    struct zt_configuration *configuration = atomic_exchange(&exporter->next, NULL);
    struct zt_error last = {0};
    int64_t repeat_at = 0;
    for (int64_t due = zt_monotonic_now() + configuration->settings.export_every;;) {
        int64_t left = ZT_MAX(due - zt_monotonic_now(), 0);
        struct timespec timeout = {left / ZT_SECOND, left % ZT_SECOND * 1000};
        ppoll(&(struct pollfd){exporter->wake, POLLIN, 0}, 1,
              configuration->settings.export_every ? &timeout : NULL, NULL);
        eventfd_read(exporter->wake, &(eventfd_t){0});
        if (atomic_load(&exporter->is_stopping) || zt_stop_requested()) {
            break;
        }
        struct zt_configuration *next = atomic_exchange(&exporter->next, NULL);
        if (next) {
            zt_configuration_release(configuration);
            configuration = next;
        }
        const struct zt_settings *settings = &configuration->settings;
        due = zt_monotonic_now() + settings->export_every;
        if (!settings->target_database || !settings->export_every) {
            continue;
        }
        struct zt_error err = {0};
        struct zt_export_request request = {
            .settings = settings, .store = exporter->store, .listener = exporter->listener};
        if (run_round(&request, false, &err)) {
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
    zt_configuration_release(configuration);
    return NULL;
}

struct zt_exporter *zt_exporter_start(struct zt_configuration *configuration,
                                      struct zt_store *store, struct zt_export_listener listener)
{
    struct zt_exporter *exporter = zt_alloc(1, sizeof *exporter);
    exporter->next = zt_configuration_hold(configuration);
    exporter->store = store;
    exporter->listener = listener;
    exporter->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    exporter->thread = zt_thread_start("export", repeat, exporter);
    return exporter;
}

void zt_exporter_wake(struct zt_exporter *exporter)
{
    eventfd_write(exporter->wake, 1);
}

void zt_exporter_reconfigure(struct zt_exporter *exporter, struct zt_configuration *configuration)
{
    zt_configuration_release(
        atomic_exchange(&exporter->next, zt_configuration_hold(configuration)));
    zt_exporter_wake(exporter);
}

void zt_exporter_stop(struct zt_exporter *exporter)
{
    if (exporter) {
        atomic_store(&exporter->is_stopping, true);
        zt_exporter_wake(exporter);
        pthread_join(exporter->thread, NULL);
        zt_configuration_release(atomic_load(&exporter->next));
        close(exporter->wake);
        free(exporter);
    }
}
