#include "daemon/activity.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/index.h"
#include "base/watchdog.h"
#include "model/renaming.h"

#define STUCK_AFTER (120 * ZT_SECOND)

/* Of a cohort. */
struct pace {
    int64_t complete_until, lag_since, needs_log_since;
};

struct table_entry {
    struct zt_mapping_report facts; /* `complete_until` is what the table's state allows */
    bool is_apart, needs_log;
    struct pace pace; /* if it is apart from the main cohort */
    char *hold, *setback;
};

struct export_entry {
    bool is_pinned;
    int64_t exported_at;
    char *problem;
};

struct zt_board {
    pthread_mutex_t lock;
    struct zt_configuration *configuration;
    bool has_been_read, has_loaded_table;
    struct pace pace; /* the main cohort's */
    char *setback;
    struct zt_index tables, exports; /* by source and by target */
    char ***texts;                   /* each that the entries own */
    size_t text_count;
    struct zt_arena arena;
};

static void set_text(char **own, const char *text)
{
    free(*own);
    *own = text ? memcpy(zt_alloc(strlen(text) + 1, 1), text, strlen(text)) : NULL;
}

static struct table_entry *table_entry(struct zt_board *board, struct zt_table_name source)
{
    ZT_LOCAL_BUF(name);
    struct table_entry *entry =
        zt_index_get(&board->tables, zt_table_index_name(&name, source.database, source.table));
    if (!entry) {
        entry = zt_arena_alloc(&board->arena, 1, sizeof *entry);
        entry->facts.awaits_scan = true;
        zt_index_put(&board->tables, zt_buf_text(&name), entry);
        *ZT_APPEND(&board->arena, board->texts, board->text_count) = &entry->hold;
        *ZT_APPEND(&board->arena, board->texts, board->text_count) = &entry->setback;
    }
    return entry;
}

static struct export_entry *export_entry(struct zt_board *board, const char *target)
{
    struct export_entry *entry = zt_index_get(&board->exports, target);
    if (!entry) {
        entry = zt_arena_alloc(&board->arena, 1, sizeof *entry);
        zt_index_put(&board->exports, target, entry);
        *ZT_APPEND(&board->arena, board->texts, board->text_count) = &entry->problem;
    }
    return entry;
}

bool zt_activity_open(struct zt_activity *activity, struct zt_configuration *configuration,
                      struct zt_error *err)
{
    *activity = (struct zt_activity){
        .retention = ZT_RETENTION_UNKNOWN,
        .orders.lock = PTHREAD_MUTEX_INITIALIZER,
        .closing = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .board = zt_alloc(1, sizeof *activity->board),
    };
    pthread_mutex_init(&activity->board->lock, NULL);
    activity->board->configuration = zt_configuration_hold(configuration);
    activity->board->pace.lag_since = zt_clock_now();
    return activity->closing >= 0 ||
           ZT_FAIL(err, ZT_FAILED, "cannot create an eventfd: %s", strerror(errno));
}

void zt_activity_close(struct zt_activity *activity)
{
    struct zt_board *board = activity->board;
    close(activity->closing);
    for (size_t i = 0; i < board->text_count; i++) {
        free(*board->texts[i]);
    }
    free(board->setback);
    zt_index_free(&board->tables);
    zt_index_free(&board->exports);
    zt_arena_free(&board->arena);
    zt_configuration_release(board->configuration);
    pthread_mutex_destroy(&board->lock);
    free(board);
}

struct zt_configuration *zt_activity_configuration(struct zt_activity *activity)
{
    pthread_mutex_lock(&activity->board->lock);
    struct zt_configuration *configuration = zt_configuration_hold(activity->board->configuration);
    pthread_mutex_unlock(&activity->board->lock);
    return configuration;
}

static void put_in_force(struct zt_board *board, struct zt_exporter *exporter,
                         struct zt_configuration *configuration, bool is_reload)
{
    pthread_mutex_lock(&board->lock);
    if (configuration != board->configuration &&
        (is_reload || zt_configuration_same_reading(board->configuration, configuration))) {
        zt_configuration_release(board->configuration);
        board->configuration = zt_configuration_hold(configuration);
        if (exporter) {
            zt_exporter_reconfigure(exporter, configuration);
        }
    }
    pthread_mutex_unlock(&board->lock);
}

void zt_activity_reload(struct zt_activity *activity, struct zt_exporter *exporter,
                        struct zt_configuration *configuration)
{
    put_in_force(activity->board, exporter, configuration, true);
    atomic_fetch_add(&activity->reloads, 1);
}

void zt_activity_expand(struct zt_activity *activity, struct zt_exporter *exporter,
                        struct zt_configuration *configuration)
{
    put_in_force(activity->board, exporter, configuration, false);
}

static void note_table(struct table_entry *entry, const struct zt_table *table)
{
    entry->facts = (struct zt_mapping_report){
        .table_id = table->id,
        .status = zt_table_status(table),
        .awaits_scan = zt_table_awaits_scan(table),
        .is_dropped = table->state == ZT_TABLE_DROPPED,
        .has_started = table->schema_count > 0 && !table->hold.problem,
        .gaps = table->archived_gaps + table->gap_count,
        .complete_until = zt_table_complete_until(table, INT64_MAX),
    };
    entry->is_apart = table->cohort != ZT_MAIN_COHORT;
    entry->needs_log = !zt_table_needs_no_log(table);
    set_text(&entry->hold, table->hold.problem);
}

static void note_commit(void *context, uint32_t cohort, const struct zt_store_state *state,
                        bool has_edited_tables)
{
    struct zt_board *board = context;
    const struct zt_progress *progress = &state->progress;
    struct pace pace = {progress->complete_until, zt_progress_lag_since(progress),
                        ZT_MAX(progress->position_time, progress->caught_up_at)};
    pthread_mutex_lock(&board->lock);
    board->has_been_read = true;
    if (cohort == ZT_MAIN_COHORT && progress->has_position) {
        board->pace = pace;
    }
    for (size_t i = 0; (has_edited_tables || cohort != ZT_MAIN_COHORT) && i < state->table_count;
         i++) {
        const struct zt_table *table = state->tables[i];
        struct table_entry *entry = table_entry(board, zt_table_mapped_name(table));
        note_table(entry, table);
        entry->pace = pace;
        board->has_loaded_table |= table->state != ZT_TABLE_UNLOADED;
    }
    pthread_mutex_unlock(&board->lock);
}

struct zt_commit_observer zt_activity_observer(struct zt_activity *activity)
{
    return (struct zt_commit_observer){note_commit, activity->board};
}

static void note_export(void *context, const struct zt_export_report *report)
{
    struct zt_board *board = ((struct zt_activity *)context)->board;
    pthread_mutex_lock(&board->lock);
    struct export_entry *entry = export_entry(board, report->target);
    set_text(&entry->problem, report->problem);
    if (!report->problem) {
        entry->is_pinned = report->is_pinned;
        entry->exported_at = report->exported_at;
    }
    pthread_mutex_unlock(&board->lock);
}

static void note_failed_round(void *context)
{
    struct zt_activity *activity = context;
    atomic_fetch_add(&activity->export_failures, 1);
}

struct zt_export_listener zt_activity_listener(struct zt_activity *activity)
{
    return (struct zt_export_listener){
        .on_report = note_export, .on_failed_round = note_failed_round, .context = activity};
}

void zt_activity_note_setback(struct zt_activity *activity, const struct zt_table *table,
                              const char *problem)
{
    struct zt_board *board = activity->board;
    pthread_mutex_lock(&board->lock);
    set_text(table ? &table_entry(board, zt_table_mapped_name(table))->setback : &board->setback,
             problem);
    pthread_mutex_unlock(&board->lock);
}

void zt_activity_answer_repair(struct zt_activity *activity, uint32_t table, bool is_repaired)
{
    pthread_mutex_lock(&activity->board->lock);
    if (atomic_load(&activity->repair_table) == table) {
        atomic_store(&activity->is_repaired, is_repaired);
        atomic_store(&activity->repair_table, 0);
    }
    pthread_mutex_unlock(&activity->board->lock);
}

static const struct table_entry *report_mapping(struct zt_board *board,
                                                const struct zt_mapping *mapping,
                                                struct zt_arena *arena,
                                                struct zt_mapping_report *report)
{
    const struct zt_settings *settings = &board->configuration->settings;
    const struct table_entry *table = table_entry(board, zt_source_name(&mapping->source));
    const char *name = mapping->problem
                           ? zt_table_name_text(arena, zt_source_name(&mapping->source))
                           : mapping->target;
    const struct export_entry *export = export_entry(board, name);
    const char *problems[] = {table->hold, mapping->problem, board->setback, table->setback,
                              settings->target_database && settings->export_every ? export->problem
                                                                                  : NULL};
    *report = table->facts;
    report->target = zt_arena_text(arena, name);
    report->status = mapping->problem ? ZT_STATUS_HELD : report->status;
    report->has_been_read = board->has_been_read;
    report->is_failing = table->hold || table->setback;
    report->has_started |= table->setback != NULL;
    report->complete_until = ZT_MIN(report->complete_until,
                                    (table->is_apart ? table->pace : board->pace).complete_until);
    report->is_pinned = export->is_pinned;
    report->exported_at = export->exported_at;
    for (size_t i = 0; i < ZT_COUNT(problems) && !report->problem; i++) {
        report->problem = problems[i] ? zt_arena_text(arena, problems[i]) : NULL;
    }
    return table;
}

/* A merged mapping is as far as the shard furthest behind. */
static void add_shard(struct zt_mapping_report *merged, const struct zt_mapping_report *shard)
{
    merged->status = zt_table_status_of_both(merged->status, shard->status);
    merged->awaits_scan |= shard->awaits_scan;
    merged->is_dropped &= shard->is_dropped;
    merged->has_started |= shard->has_started;
    merged->is_failing |= shard->is_failing;
    merged->gaps += shard->gaps;
    merged->complete_until = ZT_MIN(merged->complete_until, shard->complete_until);
    merged->problem = merged->problem ? merged->problem : shard->problem;
}

struct zt_report zt_activity_report(struct zt_activity *activity, struct zt_arena *arena)
{
    struct zt_board *board = activity->board;
    pthread_mutex_lock(&board->lock);
    const struct zt_settings *settings = &board->configuration->settings;
    struct zt_report report = {
        .mappings = zt_arena_alloc(arena, settings->mapping_count, sizeof *report.mappings),
        .sources = zt_arena_alloc(arena, settings->mapping_count, sizeof *report.sources),
        .source_count = settings->mapping_count,
        .needs_log_since = board->pace.needs_log_since,
    };
    int64_t lag_since = board->pace.lag_since;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct table_entry *table =
            report_mapping(board, &settings->mappings[i], arena, &report.sources[i]);
        if (i > 0 && zt_same_publication(&settings->mappings[i], &settings->mappings[i - 1])) {
            add_shard(&report.mappings[report.mapping_count - 1], &report.sources[i]);
        } else {
            report.mappings[report.mapping_count++] = report.sources[i];
        }
        if (table->is_apart) {
            lag_since = ZT_MIN(lag_since, table->pace.lag_since);
        }
        if (table->is_apart && table->needs_log) {
            report.needs_log_since = ZT_MIN(report.needs_log_since, table->pace.needs_log_since);
        }
    }
    pthread_mutex_unlock(&board->lock);
    int64_t lag = zt_clock_now() - lag_since;
    report.lag = ZT_MAX(lag, 0);
    return report;
}

bool zt_activity_report_mapping(struct zt_activity *activity, const struct zt_mapping *mapping,
                                struct zt_arena *arena, struct zt_mapping_report *report)
{
    struct zt_board *board = activity->board;
    const struct zt_mapping *own = NULL;
    pthread_mutex_lock(&board->lock);
    do {
        own = zt_next_mapping_of(&board->configuration->settings, zt_source_name(&mapping->source),
                                 own);
    } while (own && strcmp(own->target, mapping->target) != 0);
    if (own) {
        report_mapping(board, own, arena, report);
    }
    for (size_t i = 0; own && own->merge != ZT_MERGE_NONE && i < own->pattern->mapping_count; i++) {
        struct zt_mapping_report shard;
        report_mapping(board, &own->pattern->mappings[i], arena, &shard);
        report->problem = report->problem ? report->problem : shard.problem;
    }
    pthread_mutex_unlock(&board->lock);
    return own;
}

bool zt_activity_has_loaded_table(struct zt_activity *activity)
{
    pthread_mutex_lock(&activity->board->lock);
    bool has_any = activity->board->has_loaded_table;
    pthread_mutex_unlock(&activity->board->lock);
    return has_any;
}

const char *zt_activity_trouble(struct zt_activity *activity)
{
    static const char *const troubles[] = {
        [ZT_PHASE_STARTING] = "starting",
        [ZT_PHASE_CONNECTED] = NULL,
        [ZT_PHASE_DISCONNECTED] = "reconnecting to the source",
        [ZT_PHASE_DISK_FULL] = "waiting for room on the store's disk",
    };
    return zt_watchdog_silence() > STUCK_AFTER ? "capture is stuck"
                                               : troubles[atomic_load(&activity->phase)];
}
