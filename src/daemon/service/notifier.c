#include "daemon/service/notifier.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "base/stop.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/time.h"
#include "base/watchdog.h"

#define STARTING_TICK (ZT_SECOND / 20)
#define TICK ZT_SECOND
/* Up to this, the status stays the same from one second to the next. */
#define UNREMARKABLE_LAG (5 * ZT_SECOND)

struct zt_notifier {
    struct zt_activity *activity;
    pthread_t thread;
    struct zt_buf status; /* the last that was sent */
};

static void add_status(struct zt_buf *out, struct zt_activity *activity)
{
    const char *trouble = zt_activity_trouble(activity);
    ZT_LOCAL_ARENA(arena);
    struct zt_report report = zt_activity_report(activity, &arena);
    size_t scans = 0;
    size_t problems = 0;
    for (size_t i = 0; i < report.mapping_count; i++) {
        scans += report.mappings[i].awaits_scan && report.mappings[i].status != ZT_STATUS_HELD;
        problems += report.mappings[i].problem != NULL;
    }
    zt_buf_add_text(out, trouble ? trouble : scans ? "loading or rescanning" : "following");
    if (problems > 0) {
        zt_buf_printf(out, ", %zu of %zu mappings with a problem", problems, report.mapping_count);
    }
    int64_t lag = report.lag;
    if (lag > UNREMARKABLE_LAG) {
        zt_buf_printf(out, ", %lld s behind", (long long)(lag / ZT_SECOND));
    }
}

static void send_status(struct zt_notifier *notifier)
{
    ZT_LOCAL_BUF(status);
    add_status(&status, notifier->activity);
    if (!zt_bytes_equal(zt_buf_bytes(&status), zt_buf_bytes(&notifier->status))) {
        sd_notifyf(0, "STATUS=%s", zt_buf_text(&status));
        zt_buf_swap(&status, &notifier->status);
    }
}

/* Not sooner, so that `systemctl start` itself reports a wrong password, or no usable table. */
static bool has_started(struct zt_activity *activity)
{
    enum zt_phase phase = atomic_load(&activity->phase);
    if (phase != ZT_PHASE_CONNECTED) {
        return phase != ZT_PHASE_STARTING;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_report report = zt_activity_report(activity, &arena);
    bool has_any = report.mapping_count == 0;
    for (size_t i = 0; i < report.mapping_count; i++) {
        has_any |= report.mappings[i].has_started;
    }
    return has_any;
}

static void *notify(void *context)
{
    struct zt_notifier *notifier = context;
    struct zt_error stopped;
    uint64_t watchdog = 0;
    bool has_watchdog = sd_watchdog_enabled(0, &watchdog) > 0;
    int64_t tick = has_watchdog ? (int64_t)ZT_MIN(watchdog / 4, (uint64_t)TICK) : TICK;
    bool is_ready = false;
    do {
        bool is_starting = !is_ready && !has_started(notifier->activity);
        send_status(notifier);
        if (!is_starting && !is_ready) {
            sd_notify(0, "READY=1");
            is_ready = true;
        }
        if (has_watchdog && zt_watchdog_silence() < tick) {
            sd_notify(0, "WATCHDOG=1");
        }
    } while (zt_pause(is_ready ? tick : STARTING_TICK, &stopped));
    sd_notify(0, "STOPPING=1\nSTATUS=stopping");
    return NULL;
}

struct zt_notifier *zt_notifier_start(struct zt_activity *activity)
{
    if (!getenv("NOTIFY_SOCKET")) {
        return NULL;
    }
    struct zt_notifier *notifier = zt_alloc(1, sizeof *notifier);
    notifier->activity = activity;
    notifier->thread = zt_thread_start("notify", notify, notifier);
    return notifier;
}

void zt_notify_last_words(const char *words)
{
    ZT_LOCAL_BUF(status);
    zt_text_add_printable(&status, zt_bytes_text(words));
    sd_notifyf(0, "STATUS=%s", zt_buf_text(&status));
}

void zt_notifier_stop(struct zt_notifier *notifier, const char *last_words)
{
    if (!notifier) {
        return;
    }
    zt_stop_request();
    pthread_join(notifier->thread, NULL);
    zt_notify_last_words(last_words);
    zt_buf_free(&notifier->status);
    free(notifier);
}
