#include "daemon/notifier.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "base/pulse.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/time.h"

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
    size_t scans = 0;
    for (size_t i = 0; i < activity->settings->mapping_count; i++) {
        scans += atomic_load(&activity->mappings[i].is_scan_pending);
    }
    zt_buf_add_text(out, trouble ? trouble : scans ? "loading or rescanning" : "following");
    int64_t lag = zt_activity_lag(activity);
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

static void *notify(void *context)
{
    struct zt_notifier *notifier = context;
    struct zt_error stopped;
    uint64_t watchdog = 0;
    bool has_watchdog = sd_watchdog_enabled(0, &watchdog) > 0;
    int64_t tick = has_watchdog ? (int64_t)ZT_MIN(watchdog / 4, (uint64_t)TICK) : TICK;
    bool is_ready = false;
    do {
        /* Not before, so that `systemctl start` itself reports a wrong password. */
        bool has_started = atomic_load(&notifier->activity->phase) != ZT_PHASE_STARTING;
        send_status(notifier);
        if (has_started && !is_ready) {
            sd_notify(0, "READY=1");
            is_ready = true;
        }
        if (has_watchdog && zt_pulse_silence() < tick) {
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
