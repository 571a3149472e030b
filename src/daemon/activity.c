#include "daemon/activity.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/pulse.h"
#include "base/time.h"

#define STUCK_AFTER (120 * ZT_SECOND)

bool zt_activity_open(struct zt_activity *activity, const struct zt_settings *settings,
                      struct zt_error *err)
{
    *activity = (struct zt_activity){
        .settings = settings,
        .mappings = zt_alloc(settings->mapping_count, sizeof *activity->mappings),
        .lag_since = zt_clock_now(),
        .retention = ZT_RETENTION_UNKNOWN,
        .export_now = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .closing = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    for (size_t i = 0; i < settings->mapping_count; i++) {
        atomic_store(&activity->mappings[i].gaps, ZT_GAPS_UNKNOWN);
    }
    return (activity->export_now >= 0 && activity->closing >= 0) ||
           ZT_FAIL(err, ZT_FAILED, "cannot create an eventfd: %s", strerror(errno));
}

void zt_activity_close(struct zt_activity *activity)
{
    close(activity->export_now);
    close(activity->closing);
    free(activity->mappings);
}

void zt_activity_note(struct zt_activity *activity, const struct zt_store_state *state)
{
    const struct zt_progress *progress = &state->progress;
    if (progress->has_position) {
        atomic_store(&activity->lag_since, zt_progress_lag_since(progress));
        atomic_store(&activity->needs_log_since,
                     ZT_MAX(progress->position_time, progress->caught_up_at));
    }
    for (size_t i = 0; i < activity->settings->mapping_count; i++) {
        const struct zt_capture_rules *source = &activity->settings->mappings[i].source;
        const struct zt_table *table = zt_store_find_table(state, source->database, source->table);
        struct zt_mapping_activity *mapping = &activity->mappings[i];
        atomic_store(&mapping->is_scan_pending, !table || zt_table_awaits_scan(table));
        atomic_store(&mapping->is_dropped, table && table->state == ZT_TABLE_DROPPED);
        atomic_store(&mapping->gaps, table ? (int64_t)table->gap_count : 0);
        if (table) {
            atomic_store(&mapping->complete_until,
                         zt_table_complete_until(table, progress->complete_until));
        }
    }
}

int64_t zt_activity_lag(struct zt_activity *activity)
{
    int64_t lag = zt_clock_now() - atomic_load(&activity->lag_since);
    return ZT_MAX(lag, 0);
}

const char *zt_activity_trouble(struct zt_activity *activity)
{
    static const char *const troubles[] = {
        [ZT_PHASE_STARTING] = "starting",
        [ZT_PHASE_CONNECTED] = NULL,
        [ZT_PHASE_DISCONNECTED] = "reconnecting to the source",
        [ZT_PHASE_DISK_FULL] = "waiting for room on the store's disk",
    };
    return zt_pulse_silence() > STUCK_AFTER ? "capture is stuck"
                                            : troubles[atomic_load(&activity->phase)];
}
