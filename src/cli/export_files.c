#include "cli/export_files.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/stop.h"
#include "cli/arguments.h"
#include "cli/reading.h"
#include "cli/when.h"
#include "daemon/mappings/matching.h"
#include "files/all_tables.h"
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

/* With --partitioned, no --table means all. The folder's layout goes by what is written in the
 * configuration, so that it stays when tables come. */
static bool takes_all(const struct zt_invocation *call)
{
    const struct zt_settings *settings = &call->settings;
    const struct zt_table_pattern *pattern = settings->pattern_count ? settings->patterns : NULL;
    return zt_flag(call, "partitioned") && !zt_flag(call, "table") &&
           (settings->written_count + settings->pattern_count > 1 ||
            (pattern && !pattern->is_literal && pattern->model.merge == ZT_MERGE_NONE));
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
           require(!zt_flag(call, "wait") || has_day || has_through || takes_all(call),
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
    return require(
               request->format == ZT_FORMAT_JSONL || request->format == ZT_FORMAT_PARQUET,
               "--partitioned needs --format parquet or jsonl, whose readers match columns by name",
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
        return ZT_FAIL(err, ZT_USAGE,
                       "--%s is for files: add --format csv, tsv, jsonl, parquet or table",
                       first_file_option(&call->arena, call));
    }
    if (!zt_table_option_check(call, err)) {
        return false;
    }
    unsigned part = 0;
    *request = (struct zt_file_request){
        .mapping = takes_all(call) ? call->settings.mappings : zt_one_mapping(call, err),
        .time_zone = call->settings.time_zone,
    };
    if (!request->mapping ||
        !(takes_all(call) || zt_mapping_check_publishable(request->mapping, err)) ||
        !zt_format_option(call, &request->format, err) ||
        !zt_choice_option(call, "part", parts, &part, err)) {
        return false;
    }
    request->part = (enum zt_part)part;
    return zt_output_option(call, &request->path, err) &&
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

/* The rows to write, from one reading of the store. */
struct job {
    struct zt_invocation *call;
    struct zt_file_request request; /* of the first mapping */
    bool is_alone;
    const struct zt_mapping **mappings; /* unless it is; they live as long as the reading */
    size_t mapping_count;
    int64_t patience;
    struct zt_reading reading;
};

/* A pattern may have got more tables since the command began. */
static void list_mappings(struct job *job)
{
    struct zt_arena *arena = &job->reading.arena;
    struct zt_settings settings = job->call->settings;
    zt_matching_recall(arena, &settings, zt_view_state(job->reading.view));
    const struct zt_mapping *all = settings.mappings;
    job->mappings = NULL;
    job->mapping_count = 0;
    for (size_t i = 0; i < settings.mapping_count; i++) {
        if (i == 0 || !zt_same_publication(&all[i], &all[i - 1])) {
            *ZT_APPEND(arena, job->mappings, job->mapping_count) = &all[i];
        }
    }
}

static struct zt_file_request turn_to(struct job *job, size_t index)
{
    struct zt_file_request request = job->request;
    request.mapping = job->mappings ? job->mappings[index] : request.mapping;
    zt_reading_turn_to(&job->reading, request.mapping);
    return request;
}

static bool check_ready(const struct job *job, const struct zt_file_request *request,
                        struct zt_error *err)
{
    const struct zt_reading *reading = &job->reading;
    return (job->is_alone || zt_files_check_in_step(reading->table, request->mapping, err)) &&
           zt_files_check_complete(reading->view, reading->table, request, err);
}

static bool check_all_ready(struct job *job, struct zt_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < job->mapping_count; i++) {
        struct zt_file_request request = turn_to(job, i);
        ok = check_ready(job, &request, err);
    }
    return ok;
}

/* Opens the reading once every mapping is ready, or else once the wait is over. */
static bool wait_until_ready(struct job *job, struct zt_error *err)
{
    int64_t deadline = zt_monotonic_now() + job->patience;
    for (int64_t pause = FIRST_PAUSE;; pause = ZT_MIN(pause + pause / 8, LONGEST_PAUSE)) {
        if (!zt_reading_open(&job->reading, job->call, job->request.mapping, err)) {
            return false;
        }
        if (!job->is_alone) {
            list_mappings(job);
        }
        int64_t left = deadline - zt_monotonic_now();
        if (left <= 0 || check_all_ready(job, err)) {
            return true;
        }
        if (pause == FIRST_PAUSE) {
            zt_log_info("waiting: %s", err->message);
        }
        zt_reading_close(&job->reading);
        if (!zt_pause(ZT_MIN(pause, left), err)) {
            return false;
        }
    }
}

static bool export_mapping(struct job *job, size_t index, struct zt_error *err)
{
    struct zt_file_request request = turn_to(job, index);
    const struct zt_reading *reading = &job->reading;
    bool is_alone = job->is_alone;
    if (!zt_mapping_check_publishable(request.mapping, err)) {
        return false;
    }
    if (!check_ready(job, &request, err)) {
        if (!zt_flag(job->call, "partial")) {
            return ZT_FAIL(err, ZT_INCOMPLETE,
                           "%s. With `ziptail run` going, add %s --wait; or take the rows as they "
                           "stand with --partial",
                           err->message, job->patience ? "a longer" : "a");
        }
        zt_log_warning("%s", err->message);
    }
    if (!zt_reading_need_rows(reading, request.mapping, err)) {
        bool is_loaded = reading->table && reading->table->state != ZT_TABLE_UNLOADED;
        err->kind = is_alone || is_loaded ? err->kind : ZT_INCOMPLETE;
        return false;
    }
    if (!is_alone) {
        request.path = zt_files_folder_of(&job->call->arena, request.path, request.mapping, err);
    }
    return (is_alone || request.path) &&
           zt_files_export(reading->view, reading->table, &request, err);
}

/* One mapping's trouble stops no other. The exit is 75 only if waiting would mend it all. */
static bool export_all(struct job *job, struct zt_error *err)
{
    ZT_LOCAL_BUF(missing);
    enum zt_failure kind = ZT_INCOMPLETE;
    for (size_t i = 0; i < job->mapping_count; i++) {
        if (export_mapping(job, i, err)) {
            continue;
        }
        if (err->kind == ZT_STOPPED) {
            return false;
        }
        zt_log_error("%s", err->message);
        kind = kind == ZT_INCOMPLETE ? err->kind : kind;
        zt_buf_printf(&missing, "%s%s", missing.size ? ", " : "", job->mappings[i]->target);
    }
    return missing.size == 0 || ZT_FAIL(err, kind, "not exported: %s", zt_buf_text(&missing));
}

static bool run_job(struct job *job, struct zt_error *err)
{
    bool is_alone = job->is_alone;
    if (!(is_alone || zt_files_check_parent(job->request.path, err)) ||
        !wait_until_ready(job, err)) {
        return false;
    }
    /* The store is open, so every file made from here on is the user's. */
    umask(job->call->user_umask);
    return is_alone ? export_mapping(job, 0, err) : export_all(job, err);
}

bool zt_export_files(struct zt_invocation *call, struct zt_error *err)
{
    struct job job = {.call = call, .is_alone = !takes_all(call), .mapping_count = 1};
    bool ok = read_request(call, &job.request, err) && read_wait(call, &job.patience, err) &&
              run_job(&job, err);
    zt_reading_close(&job.reading);
    return ok;
}
