#include "import/import.h"

#include <stdio.h>
#include <strings.h>

#include "base/time.h"
#include "cli/arguments.h"
#include "cli/needs.h"
#include "cli/when.h"
#include "config/names.h"

/* Sets *is_second if the option has its second value, and leaves it alone if it is not given. */
static bool read_choice(const struct zt_invocation *call, const char *name, const char *first,
                        const char *second, bool *is_second, struct zt_error *err)
{
    const char *value = zt_option(call, name);
    if (!value) {
        return true;
    }
    *is_second = strcasecmp(value, second) == 0;
    return *is_second || strcasecmp(value, first) == 0 ||
           ZT_FAIL(err, ZT_USAGE, "--%s is %s or %s, not '%s'", name, first, second, value);
}

static const char *option_or(const struct zt_invocation *call, const char *name,
                             const char *otherwise)
{
    const char *value = zt_option(call, name);
    return value ? value : otherwise;
}

static bool check_increment_options(const struct zt_invocation *call, struct zt_error *err)
{
    static const char *const of_periods[] = {"interval", "open-end", "start-column", "end-column",
                                             "on-overlap"};
    for (size_t i = 0; zt_flag(call, "day-column") && i < ZT_COUNT(of_periods); i++) {
        if (zt_flag(call, of_periods[i])) {
            return ZT_FAIL(err, ZT_USAGE, "daily increments have no periods: leave out --%s",
                           of_periods[i]);
        }
    }
    return true;
}

static bool read_request(struct zt_invocation *call, struct zt_import_request *request,
                         struct zt_error *err)
{
    const struct zt_mapping *mapping = request->mapping;
    const char *from = zt_option(call, "from");
    const char *open_end = zt_option(call, "open-end");
    request->day_column = zt_option(call, "day-column");
    request->start_column = option_or(call, "start-column", mapping->start_column);
    request->end_column = option_or(call, "end-column", mapping->end_column);
    request->is_closed = mapping->is_closed;
    request->open_end = mapping->is_instant ? zt_whole_days(mapping->open_end) : mapping->open_end;
    request->is_dry_run = zt_flag(call, "dry-run");
    if (!from || !zt_config_split_name(&call->arena, from, &request->database, &request->table)) {
        return ZT_FAIL(err, ZT_USAGE, "give --from DATABASE.TABLE: a table on the target server");
    }
    request->database = request->database ? request->database : call->settings.target_database;
    return check_increment_options(call, err) &&
           read_choice(call, "interval", "half_open", "closed", &request->is_closed, err) &&
           read_choice(call, "on-overlap", "refuse", "trim", &request->trims_overlaps, err) &&
           (!open_end || zt_day_argument(open_end, &request->open_end, err));
}

static bool import(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_import_request request = {.settings = &call->settings,
                                        .mapping = zt_one_mapping(call, err)};
    struct zt_import_summary summary;
    if (!request.mapping && call->settings.pattern_count > 0) {
        return ZT_FAIL(
            err, ZT_USAGE,
            "import needs --table, with a mapping that names the table: write one beside "
            "the pattern. It may go afterwards");
    }
    if (request.mapping && request.mapping->merge != ZT_MERGE_NONE) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "%s merges shards, and each keeps its own history: map them one by one, "
                       "import each from a view of its rows, and then merge them",
                       request.mapping->target);
    }
    if (!request.mapping || !zt_need_target(call, err) || !read_request(call, &request, err) ||
        !zt_import(&request, &summary, err)) {
        return false;
    }
    printf("%s %llu rows: %llu keys, %llu of them open, from %s to %s\n",
           request.is_dry_run ? "would import" : "imported", (unsigned long long)summary.rows,
           (unsigned long long)summary.keys, (unsigned long long)summary.open_keys,
           zt_day_text(zt_day_of(summary.first)).text, zt_day_text(zt_day_of(summary.last)).text);
    if (summary.trimmed > 0) {
        printf("%llu rows end early, where the next one starts\n",
               (unsigned long long)summary.trimmed);
    }
    if (summary.empty > 0) {
        printf("%llu rows are left out, being valid at no time; if they are not, give --interval "
               "closed\n",
               (unsigned long long)summary.empty);
    }
    return true;
}

const struct zt_command zt_import_command = {
    .name = "import",
    .summary = "take over the history in an existing zipper table",
    .help =
        "usage: ziptail import [-c FILE] [--table T] --from DB.TABLE [OPTION...]\n\n"
        "Reads a table or view on the target server into a mapping that has no history yet, all\n"
        "or nothing. The next `run` joins it to the live table. The daemon must be stopped.\n\n"
        "  --interval I         half_open or closed; by default the mapping's\n"
        "  --open-end DAY       the end that marks an open row; by default the mapping's\n"
        "  --start-column NAME, --end-column NAME    by default the mapping's\n"
        "  --on-overlap refuse  name the keys whose rows overlap, and import nothing (default)\n"
        "  --on-overlap trim    end each row where the next one starts\n"
        "  --day-column NAME    the rows are daily increments: a key's state on that day\n"
        "  --dry-run            check and count, but store nothing\n\n"
        "examples:\n"
        "  ziptail import --from warehouse.userhis_old --interval closed --dry-run\n"
        "  ziptail import --table userinfo --from ods.userinfo --day-column dt\n",
    .options = (const char *const[]){"table=", "from=", "interval=", "open-end=", "start-column=",
                                     "end-column=", "on-overlap=", "day-column=", "dry-run", NULL},
    .run = import,
};
