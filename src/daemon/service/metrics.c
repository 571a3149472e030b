#include "daemon/service/metrics.h"

#include <math.h>

#include "base/time.h"

static void add_heading(struct zt_buf *out, const char *name, const char *help)
{
    zt_buf_printf(out, "# HELP ziptail_%s %s\n# TYPE ziptail_%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

static void add_value(struct zt_buf *out, double value)
{
    if (isfinite(value)) {
        zt_buf_printf(out, " %.16g\n", value);
    } else {
        zt_buf_add_text(out, isnan(value) ? " NaN\n" : " +Inf\n");
    }
}

static void add_series(struct zt_buf *out, const char *name, double value, const char *help)
{
    add_heading(out, name, help);
    zt_buf_printf(out, "ziptail_%s", name);
    add_value(out, value);
}

static void add_label_text(struct zt_buf *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\\"\n", *text)) {
            zt_buf_add_byte(out, '\\');
        }
        zt_buf_add_byte(out, *text == '\n' ? 'n' : (uint8_t)*text);
    }
}

static void add_for_each_mapping(struct zt_buf *out, const struct zt_report *report,
                                 const char *name,
                                 double (*value)(const struct zt_mapping_report *),
                                 const char *help)
{
    add_heading(out, name, help);
    for (size_t i = 0; i < report->mapping_count; i++) {
        zt_buf_printf(out, "ziptail_%s{table=\"", name);
        add_label_text(out, report->mappings[i].target);
        zt_buf_add_text(out, "\"}");
        add_value(out, value(&report->mappings[i]));
    }
}

static double seconds(int64_t micros)
{
    return (double)micros / (double)ZT_SECOND;
}

/* A server purges a file by the time of its last write, and the file that we need was still being
 * written at `since`. */
static double headroom(struct zt_activity *activity, int64_t since)
{
    int64_t retention = atomic_load(&activity->retention);
    if (retention == ZT_RETENTION_UNKNOWN) {
        return NAN;
    }
    return retention && since ? seconds(since + retention - zt_clock_now()) : INFINITY;
}

static double exported_at(const struct zt_mapping_report *mapping)
{
    return seconds(mapping->exported_at);
}

static double complete_through(const struct zt_mapping_report *mapping)
{
    int64_t until = mapping->complete_until;
    return until ? seconds(zt_day_start(zt_day_of(until))) : 0;
}

static double is_pinned(const struct zt_mapping_report *mapping)
{
    return mapping->is_pinned;
}

static double is_scan_pending(const struct zt_mapping_report *mapping)
{
    return mapping->awaits_scan;
}

static double is_dropped(const struct zt_mapping_report *mapping)
{
    return mapping->is_dropped;
}

static double gaps(const struct zt_mapping_report *mapping)
{
    return mapping->has_been_read ? (double)mapping->gaps : NAN;
}

static double has_problem(const struct zt_mapping_report *mapping)
{
    return mapping->problem != NULL;
}

void zt_metrics_add(struct zt_buf *out, struct zt_activity *activity)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_report report = zt_activity_report(activity, &arena);
    struct zt_configuration *configuration = zt_activity_configuration(activity);
    const struct zt_settings *settings = &configuration->settings;
    uint64_t used = 0;
    uint64_t room = 0;
    zt_store_measure(settings->store_path, &used, &room);

    add_series(out, "source_connected", atomic_load(&activity->phase) == ZT_PHASE_CONNECTED,
               "1 while connected to the source.");
    add_series(out, "lag_seconds", seconds(report.lag),
               "Time since the table furthest behind was last known to be caught up.");
    add_series(out, "binlog_headroom_seconds", headroom(activity, report.needs_log_since),
               "Time until the source may purge a binlog that ziptail still needs.");
    add_series(out, "operations_total", (double)atomic_load(&activity->operations),
               "Operations stored from the binlog.");
    add_series(out, "late_commits_total", (double)atomic_load(&activity->late_commits),
               "Commits stamped in a day that was already complete.");
    add_series(out, "store_bytes", (double)used, "Size of the store's files.");
    add_series(out, "store_free_bytes", (double)room, "Room left on the store's disk.");
    add_series(out, "export_interval_seconds",
               settings->target_database ? seconds(settings->export_every) : 0,
               "How often the daemon exports, or 0 if it does not.");
    add_series(out, "export_failures_total", (double)atomic_load(&activity->export_failures),
               "Rounds of exports in which one failed.");
    add_for_each_mapping(out, &report, "last_export_timestamp_seconds", exported_at,
                         "When the daemon last exported the table, or 0.");
    add_for_each_mapping(out, &report, "pinned", is_pinned,
                         "1 if the last export found the table pinned by a rollback.");
    add_for_each_mapping(out, &report, "complete_through_timestamp_seconds", complete_through,
                         "The end of the last complete day, or 0.");
    add_for_each_mapping(out, &report, "scan_pending", is_scan_pending,
                         "1 while a first load or a rescan is due or running.");
    add_for_each_mapping(out, &report, "dropped", is_dropped,
                         "1 while the source has no table of that name.");
    add_for_each_mapping(out, &report, "gaps", gaps,
                         "Periods whose changes are known only by their result.");
    add_for_each_mapping(out, &report, "table_problem", has_problem,
                         "1 while the table is held, or its scan or export fails or is blocked.");
    zt_configuration_release(configuration);
}
