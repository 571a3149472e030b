#include "cli/export_files.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/stop.h"
#include "cli/arguments.h"
#include "cli/reading.h"
#include "files/export.h"

/* Each look at a running daemon's store costs it a checkpoint. */
#define FIRST_PAUSE (ZT_SECOND / 4)
#define LONGEST_PAUSE (5 * ZT_SECOND)

static const char *first_file_option(struct zt_arena *arena, const struct zt_invocation *call)
{
    static const char *const options[] = {ZT_EXPORT_FILES_OPTIONS};
    for (size_t i = 0; i < ZT_COUNT(options); i++) {
        const char *name = zt_arena_copy(arena, options[i], strcspn(options[i], "="));
        if (zt_flag(call, name)) {
            return name;
        }
    }
    return NULL;
}

bool zt_export_files_is_wanted(const struct zt_invocation *call)
{
    ZT_LOCAL_ARENA(arena);
    return first_file_option(&arena, call) != NULL;
}

static bool read_day(const struct zt_invocation *call, const char *name, int64_t *day,
                     struct zt_error *err)
{
    const char *text = zt_option(call, name);
    *day = ZT_NO_DAY;
    return !text || zt_day_argument(text, day, err) || ZT_FAIL_IN(err, "--%s", name);
}

static bool require(bool holds, const char *complaint, struct zt_error *err)
{
    return holds || ZT_FAIL(err, ZT_USAGE, "%s; see `ziptail export --help`", complaint);
}

static bool check_days(const struct zt_invocation *call, const struct zt_file_request *request,
                       struct zt_error *err)
{
    bool has_day = request->day != ZT_NO_DAY;
    bool has_through = request->through != ZT_NO_DAY;
    bool is_changes = request->part == ZT_PART_CHANGES;
    return require(!is_changes || has_day, "--part changes needs --day", err) &&
           require(!has_day || is_changes || request->part == ZT_PART_EXPIRED,
                   "--day needs --part expired or --part changes; for all rows as they stood on "
                   "a day, use --through",
                   err) &&
           require(!has_through || request->day <= request->through, "--day is after --through",
                   err) &&
           require(!has_through || request->since <= request->through, "--since is after --through",
                   err) &&
           require(!zt_flag(call, "wait") || has_day || has_through,
                   "--wait needs --day or --through, to know which day to wait for", err);
}

/* Spark and Hive pass over a folder whose name starts with _, and escape other characters. */
static bool is_plain_name(const char *name)
{
    bool is_plain = isalpha((unsigned char)name[0]) && strlen(name) <= 64;
    for (; *name && is_plain; name++) {
        is_plain = isalnum((unsigned char)*name) || *name == '_';
    }
    return is_plain;
}

static bool read_partitioning(const struct zt_invocation *call, struct zt_file_request *request,
                              struct zt_error *err)
{
    const char *column = zt_option(call, "partition-column");
    if (!zt_flag(call, "partitioned")) {
        return require(!column, "--partition-column needs --partitioned", err) &&
               require(request->since == ZT_NO_DAY, "--since needs --partitioned", err);
    }
    request->partition_column = column ? column : "dt";
    return require(request->format == ZT_FORMAT_JSONL,
                   "--partitioned needs --format jsonl, whose readers match columns by name",
                   err) &&
           require(request->path && strcmp(request->path, "-") != 0,
                   "--partitioned needs --output, with a folder", err) &&
           require(request->since == ZT_NO_DAY || request->part == ZT_PART_ALL,
                   "--since keeps a folder of all rows, so leave out --part", err) &&
           require(is_plain_name(request->partition_column),
                   "--partition-column takes a letter, then up to 63 letters, digits or _", err);
}

static bool read_request(struct zt_invocation *call, struct zt_file_request *request,
                         struct zt_error *err)
{
    static const char *const parts[] = {"all", "open", "expired", "changes", NULL};
    if (!zt_flag(call, "format")) {
        return ZT_FAIL(err, ZT_USAGE, "--%s is for files: add --format csv, tsv, jsonl or table",
                       first_file_option(&call->arena, call));
    }
    unsigned part = 0;
    *request = (struct zt_file_request){
        .mapping = zt_one_mapping(call, err),
        .time_zone = call->settings.time_zone,
        .path = zt_option(call, "output"),
    };
    if (!request->mapping || !zt_format_option(call, &request->format, err) ||
        !zt_choice_option(call, "part", parts, &part, err)) {
        return false;
    }
    request->part = (enum zt_part)part;
    return require(!request->path || request->path[0], "--output is empty", err) &&
           read_day(call, "day", &request->day, err) &&
           read_day(call, "through", &request->through, err) &&
           read_day(call, "since", &request->since, err) && check_days(call, request, err) &&
           read_partitioning(call, request, err);
}

static bool read_wait(const struct zt_invocation *call, int64_t *micros, struct zt_error *err)
{
    const char *text = zt_option(call, "wait");
    return !text || zt_duration_parse(text, micros) ||
           ZT_FAIL(err, ZT_USAGE,
                   "--wait takes a whole number with the unit s, m or h, like 10m, up to a year; "
                   "not '%s'",
                   text);
}

/* Leaves the reading open, also if the day is still not complete. */
static bool wait_for_day(struct zt_reading *reading, const struct zt_invocation *call,
                         const struct zt_file_request *request, int64_t patience,
                         struct zt_error *err)
{
    int64_t deadline = zt_monotonic_now() + patience;
    for (int64_t pause = FIRST_PAUSE;; pause = ZT_MIN(pause + pause / 8, LONGEST_PAUSE)) {
        if (!zt_reading_open(reading, call, request->mapping, err)) {
            return false;
        }
        if (zt_files_check_complete(reading->view, reading->table, request, err)) {
            return true;
        }
        int64_t left = deadline - zt_monotonic_now();
        if (left <= 0) {
            return false;
        }
        if (pause == FIRST_PAUSE) {
            zt_log_info("waiting: %s", err->message);
        }
        zt_reading_close(reading);
        if (!zt_pause(ZT_MIN(pause, left), err)) {
            return false;
        }
    }
}

bool zt_export_files(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_file_request request;
    int64_t patience = 0;
    ZT_LOCAL_READING(reading);
    if (!read_request(call, &request, err) || !read_wait(call, &patience, err)) {
        return false;
    }
    if (!wait_for_day(&reading, call, &request, patience, err)) {
        if (err->kind != ZT_INCOMPLETE) {
            return false;
        }
        if (!zt_flag(call, "partial")) {
            return ZT_FAIL(err, ZT_INCOMPLETE,
                           "%s. With `ziptail run` going, add %s --wait; or take the rows as they "
                           "stand with --partial",
                           err->message, patience ? "a longer" : "a");
        }
        zt_log_warning("%s", err->message);
    }
    /* The store is open, so every file made from here on is the user's. */
    umask(call->user_umask);
    return zt_reading_need_rows(&reading, request.mapping, err) &&
           zt_files_export(reading.view, reading.table, &request, err);
}
