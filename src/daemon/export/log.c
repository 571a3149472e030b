#include "daemon/export/log.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/time.h"

#define REPEAT_EVERY (600 * ZT_SECOND)
#define MOST_LINES 10
#define LINES_PERIOD (60 * ZT_SECOND)

static void report(const struct zt_export_log *log, struct zt_export_report report)
{
    if (log->listener.on_report) {
        log->listener.on_report(log->listener.context, &report);
    }
}

/* A thousand mappings can have one cause that each puts in its own words. */
static bool take_line(struct zt_export_log *log, int64_t now)
{
    if (now >= log->lines_until) {
        log->lines = 0;
        log->lines_until = now + LINES_PERIOD;
    }
    if (log->lines++ == MOST_LINES) {
        zt_log_warning("more exports have problems; the log names %d a minute", MOST_LINES);
    }
    return log->lines <= MOST_LINES;
}

/* Whether to log a problem. What a wait is for may change by the second, so that is no news. */
static bool is_news(struct zt_export_log *log, struct zt_complaint *last, bool is_a_wait,
                    const char *text)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(subject);
    zt_buf_add_text(&subject, is_a_wait ? "a wait" : text);
    const char *digest = zt_digest_text(&arena, &subject);
    int64_t now = zt_monotonic_now();
    if (last->is_made && strcmp(last->digest, digest) == 0 && now < last->repeat_at) {
        return false;
    }
    if (last != &log->about_all && !take_line(log, now)) {
        return false;
    }
    *last = (struct zt_complaint){.is_made = true, .repeat_at = now + REPEAT_EVERY};
    memcpy(last->digest, digest, sizeof last->digest);
    return true;
}

void zt_export_log_begin_round(struct zt_export_log *log)
{
    pthread_mutex_lock(&log->lock);
    log->has_failed = false;
    pthread_mutex_unlock(&log->lock);
}

static void log_result(const struct zt_mapping *mapping, const struct zt_export_result *result)
{
    if (result->is_unloaded) {
        zt_log_warning("%s is not published: the first load of %s.%s is not done; `ziptail run` "
                       "does it, and `ziptail status` shows how far it is",
                       mapping->target, zt_mapping_source(mapping).database,
                       zt_mapping_source(mapping).table);
    } else if (result->was_rebuilt) {
        zt_log_info("rebuilt %s: %" PRIu64 " rows", mapping->target, result->rows_written);
    } else if (result->stands_still) {
        zt_log_warning("%s stays as it was until all its shards have caught up; `ziptail status` "
                       "shows what they wait for",
                       mapping->target);
    } else if (result->is_pinned) {
        zt_log_info("%s stays pinned; `ziptail rollback --undo` lifts that", mapping->target);
    } else {
        zt_log_info("exported %s: %" PRIu64 " rows written, %" PRIu64 " removed", mapping->target,
                    result->rows_written, result->rows_removed);
    }
}

void zt_export_log_success(struct zt_export_log *log, const struct zt_mapping *mapping,
                           struct zt_complaint *complaint, const struct zt_export_result *result)
{
    if (log->is_once || result->was_rebuilt) {
        log_result(mapping, result);
    }
    pthread_mutex_lock(&log->lock);
    if (!log->is_once && log->about_all.is_made && !log->has_failed) {
        zt_log_info("exports work again");
        log->about_all.is_made = false;
    }
    if (!log->is_once && complaint->is_made) {
        zt_log_info("%s: exports work again", mapping->target);
    }
    complaint->is_made = false;
    pthread_mutex_unlock(&log->lock);
    report(log,
           (struct zt_export_report){mapping->target, NULL, result->is_pinned, zt_clock_now()});
}

void zt_export_log_wait(struct zt_export_log *log, const struct zt_mapping *mapping,
                        struct zt_complaint *complaint, const char *cause)
{
    ZT_LOCAL_BUF(problem);
    zt_buf_printf(&problem, "the export of %s is blocked: %s", mapping->target, cause);
    pthread_mutex_lock(&log->lock);
    if (is_news(log, complaint, true, cause)) {
        zt_log_warning("%s", zt_buf_text(&problem));
    }
    pthread_mutex_unlock(&log->lock);
    report(log, (struct zt_export_report){mapping->target, .problem = zt_buf_text(&problem)});
}

/* One that needs a person stays the command's error, since its exit status says more. */
static void keep_failure(struct zt_export_log *log, const struct zt_error *failure)
{
    bool replaces =
        !log->has_failed || log->failure.kind != ZT_NEEDS_FIX || failure->kind == ZT_NEEDS_FIX;
    if (log->has_failed && strcmp(log->failure.message, failure->message) != 0) {
        zt_log_error("%s", replaces ? log->failure.message : failure->message);
    }
    if (replaces) {
        log->failure = *failure;
    }
}

void zt_export_log_failure(struct zt_export_log *log, const struct zt_mapping *mapping,
                           struct zt_complaint *complaint, const struct zt_error *error)
{
    struct zt_error failure = *error;
    zt_error_prefix(&failure, "cannot export%s%s", complaint ? " " : "",
                    complaint ? mapping->target : "");
    pthread_mutex_lock(&log->lock);
    if (log->is_once && (complaint || is_news(log, &log->about_all, false, failure.message))) {
        keep_failure(log, &failure);
    } else if (!log->is_once &&
               is_news(log, complaint ? complaint : &log->about_all, false, failure.message)) {
        zt_log_error("%s; capture goes on", failure.message);
    }
    bool is_first = !log->has_failed;
    log->has_failed = true;
    pthread_mutex_unlock(&log->lock);
    report(log, (struct zt_export_report){mapping->target, .problem = failure.message});
    if (is_first && log->listener.on_failed_round) {
        log->listener.on_failed_round(log->listener.context);
    }
}
