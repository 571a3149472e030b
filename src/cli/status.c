#include <stdio.h>

#include "base/time.h"
#include "cli/command.h"
#include "cli/status_report.h"

#define DEFAULT_MAX_LAG "5m"
/* Up to this, a table's own lag says nothing. */
#define UNREMARKABLE_LAG_SECONDS 5

static const char *text_in(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static long long number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static double lag_in(const json_t *object)
{
    return json_real_value(json_object_get(object, "lag_seconds"));
}

static void print_table(const json_t *table, bool is_running)
{
    const char *state = text_in(table, "state", "");
    const char *pin = text_in(table, "pinned_to", NULL);
    printf("table     %s -> %s: %s", text_in(table, "source", ""), text_in(table, "target", ""),
           state);
    if (strcmp(state, "loading") == 0) {
        printf(", %lld rows so far", number_in(table, "loaded_rows"));
    } else if (strcmp(state, "waiting") != 0) {
        printf(", complete through %s, revision %lld",
               text_in(table, "complete_through", "no day yet"), number_in(table, "revision"));
    }
    if (text_in(table, "retained_from", NULL)) {
        printf(", retained from %s", text_in(table, "retained_from", ""));
    }
    if (is_running && lag_in(table) > UNREMARKABLE_LAG_SECONDS) {
        printf(", %.0f s behind", lag_in(table));
    }
    printf("%s%s\n", pin ? ", pinned to " : "", pin ? pin : "");
    if (text_in(table, "problem", NULL)) {
        printf("          problem: %s\n", text_in(table, "problem", ""));
    }
}

static void print_for_people(const json_t *status)
{
    const json_t *lag = json_object_get(status, "lag_seconds");
    const json_t *tables = json_object_get(status, "tables");
    const json_t *skipped = json_object_get(status, "skipped");
    const json_t *gaps = json_object_get(status, "gaps");
    bool is_running = json_is_true(json_object_get(status, "running"));
    printf("daemon    %s\nposition  %s\n", is_running ? "running" : "not running",
           text_in(status, "position", "none yet"));
    if (json_is_real(lag)) {
        printf("lag       %.1f s\n", json_real_value(lag));
    }
    printf("store     %lld MiB, with %lld MiB free\n", number_in(status, "store_bytes") >> 20,
           number_in(status, "store_free_bytes") >> 20);
    if (json_is_true(json_object_get(status, "disk_full"))) {
        puts("          its disk is full; nothing is lost, and capture goes on when there is room");
    }
    if (json_is_false(json_object_get(status, "target_reachable"))) {
        puts("target    unreachable, so pins are not shown; `ziptail check` says why");
    }
    for (size_t i = 0; i < json_array_size(tables); i++) {
        print_table(json_array_get(tables, i), is_running);
    }
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        const json_t *table = json_array_get(skipped, i);
        printf("skipped   %s: %s\n", text_in(table, "source", ""), text_in(table, "reason", ""));
    }
    for (size_t i = 0; i < json_array_size(gaps); i++) {
        const json_t *gap = json_array_get(gaps, i);
        printf("gap       %s from %s to %s: %s\n", text_in(gap, "source", ""),
               text_in(gap, "from", ""), text_in(gap, "to", ""), text_in(gap, "cause", ""));
    }
}

/* Prints a line for each thing that is wrong, and says whether there was none. */
static bool print_faults(const json_t *status, int64_t max_lag)
{
    const json_t *tables = json_object_get(status, "tables");
    bool is_running = json_is_true(json_object_get(status, "running"));
    bool is_disk_full = json_is_true(json_object_get(status, "disk_full"));
    bool is_well = is_running && !is_disk_full;
    if (!is_well) {
        puts(is_running ? "the store's disk is full" : "the daemon is not running");
    }
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        const char *problem = text_in(table, "problem", NULL);
        if (problem) {
            printf("%s: %s\n", text_in(table, "target", ""), problem);
            is_well = false;
        }
        if (is_running && lag_in(table) * (double)ZT_SECOND > (double)max_lag) {
            printf("%s: %.0f s behind\n", text_in(table, "target", ""), lag_in(table));
            is_well = false;
        }
    }
    return is_well;
}

static bool status(struct zt_invocation *call, struct zt_error *err)
{
    const char *limit = zt_option(call, "max-lag");
    bool checks = zt_flag(call, "check");
    int64_t max_lag = 0;
    if (checks ? zt_flag(call, "json") : limit != NULL) {
        return ZT_FAIL(err, ZT_USAGE, "%s",
                       checks ? "give --check or --json, not both" : "--max-lag goes with --check");
    }
    if (!zt_duration_parse(limit ? limit : DEFAULT_MAX_LAG, &max_lag)) {
        return ZT_FAIL(err, ZT_USAGE,
                       "--max-lag is a whole number with the unit s, m or h, like 5m");
    }
    json_t *report = zt_status_report(&call->settings, err);
    if (!report) {
        return false;
    }
    bool ok = true;
    if (checks) {
        ok = print_faults(report, max_lag) || ZT_FAIL(err, ZT_FAILED, "%s", "");
    } else if (zt_flag(call, "json")) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else {
        print_for_people(report);
    }
    json_decref(report);
    return ok;
}

const struct zt_command zt_status_command = {
    .name = "status",
    .summary = "show position, lag, load progress, problems, gaps and pins",
    .help = "usage: ziptail status [-c FILE] [--json | --check [--max-lag TIME]]\n\n"
            "The position and the lag are those of the table furthest behind. A lag is the time\n"
            "since the table was last known to be caught up.\n\n"
            "  --json           for programs\n"
            "  --check          exit 1, with a line for each, if the daemon is not running, or a\n"
            "                   mapping has a problem or too much lag\n"
            "  --max-lag TIME   that limit, in s, m or h; by default " DEFAULT_MAX_LAG "\n\n"
            "examples:\n"
            "  ziptail status --check --max-lag 10m\n"
            "  ziptail status --json | jq -r '.tables[0].complete_through'\n",
    .options = (const char *const[]){"json", "check", "max-lag=", NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .leaves_patterns = true,
    .run = status,
};
