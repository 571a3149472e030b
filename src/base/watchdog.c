#include "base/watchdog.h"

#include <stdatomic.h>

#include "base/time.h"

enum sign {
    SILENT,
    BEATEN,
    WAITING
};

static _Thread_local bool is_watched;
static atomic_int sign = BEATEN;
static atomic_int_least64_t seen_at;

static void show(enum sign latest)
{
    if (is_watched) {
        atomic_store_explicit(&sign, latest, memory_order_relaxed);
    }
}

void zt_watchdog_guard_this_thread(void)
{
    is_watched = true;
}

void zt_watchdog_beat(void)
{
    show(BEATEN);
}

void zt_watchdog_wait(void)
{
    show(WAITING);
}

int64_t zt_watchdog_silence(void)
{
    int64_t now = zt_monotonic_now();
    if (atomic_load(&sign) != SILENT) {
        atomic_store(&seen_at, now);
        int beaten = BEATEN;
        atomic_compare_exchange_strong(&sign, &beaten, SILENT);
    }
    return now - atomic_load(&seen_at);
}
