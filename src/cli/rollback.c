/* `rollback`: pins one mapping's MySQL tables to a day's end, or lifts the pin. */
#include "base/log.h"
#include "cli/arguments.h"
#include "cli/needs.h"
#include "cli/reading.h"
#include "cli/when.h"
#include "daemon/export/once.h"
#include "model/retention.h"

static bool check_history(const struct zt_invocation *call, const struct zt_mapping *mapping,
                          struct zt_export_options options, struct zt_error *err)
{
    ZT_LOCAL_READING(reading);
    if (!zt_reading_open(&reading, call, mapping, err) ||
        !zt_reading_need_rows(&reading, mapping, err)) {
        return false;
    }
    if (options.pin != ZT_PIN_SET) {
        return true;
    }
    if (!zt_retention_check_day(reading.table, options.pin_day, err)) {
        return false;
    }
    int64_t complete = zt_table_complete_through(
        reading.table,
        zt_table_progress(zt_view_state(reading.view), reading.table)->complete_until);
    if (options.pin_day > complete) {
        return ZT_FAIL(err, ZT_INCOMPLETE,
                       "%s is not complete yet, so its end is not known; name an earlier day, or "
                       "let `ziptail run` store the rest of it",
                       zt_day_text(options.pin_day).text);
    }
    int64_t load_day = zt_day_of(zt_moment_instant(reading.table->load_time));
    if (options.pin_day < load_day) {
        zt_log_warning("capture began on %s, so the tables may lack rows that existed on %s",
                       zt_day_text(load_day).text, zt_day_text(options.pin_day).text);
    }
    return true;
}

static bool roll_back(struct zt_invocation *call, struct zt_error *err)
{
    const char *day = zt_option(call, "to");
    if ((day != NULL) == zt_flag(call, "undo")) {
        return ZT_FAIL(err, ZT_USAGE, "give either --to DAY or --undo");
    }
    struct zt_export_options options = {.pin = day ? ZT_PIN_SET : ZT_PIN_LIFT};
    const struct zt_mapping *mapping = zt_one_mapping(call, err);
    if (!mapping || (day && !zt_day_argument(day, &options.pin_day, err)) ||
        !zt_need_target(call, err) || !check_history(call, mapping, options, err) ||
        !zt_export_mapping(&call->settings, mapping, options, err)) {
        return false;
    }
    if (day) {
        zt_log_info("%s is pinned to the end of %s; `ziptail rollback --undo` lifts the pin",
                    mapping->target, zt_day_text(options.pin_day).text);
    } else {
        zt_log_info("%s is up to date, with no pin", mapping->target);
    }
    return true;
}

const struct zt_command zt_rollback_command = {
    .name = "rollback",
    .summary = "pin the MySQL tables to a past day, or lift the pin",
    .help = "usage: ziptail rollback [-c FILE] [--table T] --to DAY\n"
            "       ziptail rollback [-c FILE] [--table T] --undo\n\n"
            "Republishes one mapping's MySQL tables as they stood at the end of a complete day,\n"
            "and keeps them there. Capture goes on. The source, the store and file exports are\n"
            "untouched.\n\n"
            "  --table T   a source or target name; needed if there are several mappings\n"
            "  --to DAY    such as 2020-06-22 or yesterday\n"
            "  --undo      lift the pin and export\n\n"
            "examples:\n"
            "  ziptail rollback --table userhis --to yesterday\n"
            "  ziptail rollback --table userhis --undo\n",
    .options = (const char *const[]){"table=", "to=", "undo", NULL},
    .run = roll_back,
};
