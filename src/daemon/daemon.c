#include "daemon/daemon.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/thread.h"
#include "base/watchdog.h"
#include "control/socket.h"
#include "control/waiting.h"
#include "daemon/export/exporter.h"
#include "daemon/export/once.h"
#include "daemon/follower.h"
#include "daemon/service/control.h"
#include "daemon/service/http.h"
#include "daemon/service/notifier.h"
#include "store/erasures.h"
#include "store/purge.h"

#define FULL_DISK_PAUSE (2 * ZT_SECOND)

struct daemon {
    const struct zt_settings *settings; /* at the start */
    struct zt_run_options options;
    struct zt_activity activity;
    struct zt_follower follower;
    struct zt_store *store;
    struct zt_exporter *exporter; /* NULL under --once */
    int listener;
    int hangups, waiting_sign; /* or -1 */
    struct zt_http *http;
};

static void *serve_control(void *context)
{
    struct daemon *daemon = context;
    zt_control_serve(daemon->listener, daemon->store, &daemon->activity);
    return NULL;
}

static void *serve_reloads(void *context)
{
    struct daemon *daemon = context;
    struct pollfd events[] = {{daemon->activity.closing, POLLIN, 0}, {daemon->hangups, POLLIN, 0}};
    while (poll(events, ZT_COUNT(events), -1) < 0 || !events[0].revents) {
        if (eventfd_read(daemon->hangups, &(eventfd_t){0}) == 0) {
            zt_reload(daemon->options.file, daemon->store, &daemon->activity, daemon->exporter);
        }
    }
    return NULL;
}

/* The last thing that --once does. A table that was left behind does not keep the others back. */
static bool conclude(struct daemon *daemon, struct zt_error *err)
{
    const struct zt_error *unfinished = &daemon->follower.unfinished;
    struct zt_export_request request = {.store = daemon->store,
                                        .listener = zt_activity_listener(&daemon->activity)};
    if (daemon->options.repair_table && atomic_load(&daemon->activity.is_repaired)) {
        return true;
    }
    struct zt_configuration *configuration = zt_activity_configuration(&daemon->activity);
    request.settings = &configuration->settings;
    bool ok = daemon->options.exports_nothing || !daemon->settings->target_database ||
              zt_export_once(&request, err);
    zt_configuration_release(configuration);
    if (!unfinished->kind) {
        return ok;
    }
    if (!ok) {
        zt_log_error("%s", err->message);
    }
    *err = *unfinished;
    return false;
}

static bool run_threads(struct daemon *daemon, struct zt_error *err)
{
    struct zt_activity *activity = &daemon->activity;
    struct zt_configuration *reading = zt_activity_configuration(activity);
    struct zt_configuration *configuration = zt_configuration_recall(reading, daemon->store, err);
    zt_configuration_release(reading);
    if (!configuration) {
        return false;
    }
    zt_activity_expand(activity, NULL, configuration);
    if (!daemon->options.once) {
        daemon->exporter =
            zt_exporter_start(configuration, daemon->store, zt_activity_listener(activity));
    }
    zt_configuration_release(configuration);
    pthread_t control = zt_thread_start("control", serve_control, daemon);
    pthread_t reloads = zt_thread_start("reload", serve_reloads, daemon);
    bool ok =
        zt_follow(&daemon->follower, daemon->store, daemon->exporter, err) && conclude(daemon, err);

    eventfd_write(activity->closing, 1);
    if (!ok) {
        zt_sql_interrupt_all();
    }
    pthread_join(reloads, NULL);
    zt_exporter_stop(daemon->exporter);
    pthread_join(control, NULL);
    eventfd_read(activity->closing, &(eventfd_t){0});
    struct zt_error later;
    bool is_done = ok || (daemon->options.once && err->kind != ZT_DISK_FULL);
    return (!is_done || zt_store_purge(daemon->store, NULL, NULL, ok ? err : &later)) && ok;
}

/* Only once the store is ours, so that a second daemon is refused for that and not for its port. */
static bool serve_metrics(struct daemon *daemon, struct zt_error *err)
{
    if (daemon->http || daemon->options.once || !daemon->settings->metrics_host) {
        return true;
    }
    daemon->http = zt_http_start(daemon->settings, &daemon->activity, err);
    return daemon->http;
}

static void stop_waiting(struct daemon *daemon)
{
    if (daemon->waiting_sign >= 0) {
        close(daemon->waiting_sign);
    }
    daemon->waiting_sign = -1;
}

static bool run_on_store(struct daemon *daemon, struct zt_error *err)
{
    const char *folder = daemon->settings->store_path;
    daemon->store = zt_store_open(folder, err);
    daemon->listener = daemon->store ? zt_socket_listen(folder, err) : -1;
    if (daemon->listener >= 0) {
        stop_waiting(daemon);
    }
    bool ok = daemon->listener >= 0 && serve_metrics(daemon, err) && run_threads(daemon, err);
    if (!ok && err->kind == ZT_DISK_FULL && daemon->waiting_sign < 0) {
        daemon->waiting_sign = zt_waiting_show(folder);
    }
    if (daemon->listener >= 0) {
        zt_socket_remove(folder);
        close(daemon->listener);
    }
    zt_store_close(daemon->store);
    return ok;
}

static bool run_while_there_is_room(struct daemon *daemon, struct zt_error *err)
{
    const char *folder = daemon->settings->store_path;
    if (zt_is_waiting_for_room(folder)) {
        return ZT_FAIL(err, ZT_FAILED,
                       "another ziptail is running on the store in %s, and waits for room on its "
                       "disk: make room, and it goes on",
                       folder);
    }
    for (int64_t warn_at = 0; !run_on_store(daemon, err);) {
        if (err->kind != ZT_DISK_FULL || daemon->options.once || !serve_metrics(daemon, err)) {
            return false;
        }
        atomic_store(&daemon->activity.phase, ZT_PHASE_DISK_FULL);
        if (zt_monotonic_now() >= warn_at) {
            zt_log_error("%s; nothing is lost, and capture goes on when there is room",
                         err->message);
            warn_at = zt_monotonic_now() + 60 * ZT_SECOND;
        }
        if (!zt_pause(FULL_DISK_PAUSE, err)) {
            return false;
        }
    }
    return true;
}

bool zt_daemon_run(const struct zt_settings *settings, struct zt_run_options options,
                   struct zt_error *err)
{
    struct daemon daemon = {
        .settings = settings,
        .options = options,
        .hangups = options.once ? -1 : zt_reload_on_signal(),
        .waiting_sign = -1,
        .follower = {.activity = &daemon.activity,
                     .is_once = options.once,
                     .may_resync = options.resync},
    };
    struct zt_configuration *configuration = zt_configuration_new();
    configuration->settings = *settings;
    bool is_open = zt_activity_open(&daemon.activity, configuration, err);
    zt_configuration_release(configuration);
    if (!is_open) {
        zt_activity_close(&daemon.activity);
        return false;
    }
    atomic_store(&daemon.activity.repair_table, options.repair_table);
    zt_stop_on_signals();
    zt_watchdog_guard_this_thread();
    struct zt_notifier *notifier = options.once ? NULL : zt_notifier_start(&daemon.activity);
    uint64_t erasures = zt_erasures_size(settings->store_path);
    bool ok = run_while_there_is_room(&daemon, err);
    /* The export has brought erasures from the target, which must be applied first. */
    if (!ok && options.once && !zt_stop_requested() &&
        zt_erasures_size(settings->store_path) != erasures) {
        ok = run_while_there_is_room(&daemon, err);
    }
    if (!ok && !zt_keep_going(err) && !options.once) {
        zt_log_info("stopped");
        ok = true;
    }
    zt_notifier_stop(notifier, ok ? "stopped" : err->message);
    stop_waiting(&daemon);
    zt_http_stop(daemon.http);
    zt_activity_close(&daemon.activity);
    return ok;
}
