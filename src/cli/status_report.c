#include "cli/status_report.h"

#include "base/text.h"
#include "control/client.h"
#include "control/waiting.h"
#include "daemon/mappings/matching.h"
#include "model/retention.h"
#include "model/table_state.h"
#include "rows/merged_table.h"
#include "store/view.h"
#include "target/summary.h"

#define TARGET_TIMEOUT_SECONDS 5

struct reporter {
    const struct zt_settings *settings;
    struct zt_view *view; /* NULL if there is no store */
    const struct zt_store_state *state;
    bool is_running, is_disk_full, is_target_reachable;
    int64_t now;
    struct zt_index published;
    /* Of the mapped tables: */
    const struct zt_position *furthest_behind;
    int64_t lag_since;
    struct zt_arena arena;
};

static json_t *text_json(const char *text)
{
    if (!text) {
        return json_null();
    }
    ZT_LOCAL_BUF(printable);
    zt_text_add_printable(&printable, zt_bytes_text(text));
    return json_string(zt_buf_text(&printable));
}

static json_t *source_json(const char *database, const char *table)
{
    ZT_LOCAL_ARENA(arena);
    return text_json(zt_arena_printf(&arena, "%s.%s", database, table));
}

static json_t *day_json(int64_t day)
{
    return text_json(day != ZT_NO_DAY ? zt_day_text(day).text : NULL);
}

static json_t *lag_json(const struct reporter *reporter, int64_t since)
{
    int64_t millis = ZT_MAX(reporter->now - since, 0) / 1000;
    return since ? json_real((double)millis / 1000) : json_null();
}

static void note_progress(struct reporter *reporter, const struct zt_progress *progress)
{
    if (!progress->has_position) {
        return;
    }
    int64_t since = zt_progress_lag_since(progress);
    reporter->lag_since = reporter->lag_since ? ZT_MIN(reporter->lag_since, since) : since;
    if (!reporter->furthest_behind ||
        !zt_position_reached(&progress->position, reporter->furthest_behind)) {
        reporter->furthest_behind = &progress->position;
    }
}

static const char *find_hold(struct zt_arena *arena, const struct zt_table *table)
{
    const struct zt_table *shard = table->shards ? table->shards->worst : NULL;
    return shard && shard->hold.problem ? zt_arena_printf(arena, "%s.%s: %s", shard->database,
                                                          shard->name, shard->hold.problem)
                                        : table->hold.problem;
}

static enum zt_table_status status_of(const struct zt_table *table)
{
    return table && table->shards && !table->hold.problem ? table->shards->status
                                                          : zt_table_status(table);
}

static json_t *table_json(struct reporter *reporter, const struct zt_mapping *mapping)
{
    /* A table that catches up shows that by its lag. */
    static const char *const names[] = {
        [ZT_STATUS_WAITING] = "waiting",
        [ZT_STATUS_LOADING] = "loading",
        [ZT_STATUS_CATCHING_UP] = "following",
        [ZT_STATUS_FOLLOWING] = "following",
        [ZT_STATUS_DROPPED] = "dropped",
        [ZT_STATUS_RESCANNING] = "rescanning",
        [ZT_STATUS_HELD] = "held",
    };
    struct zt_table_name source = zt_mapping_source(mapping);
    const struct zt_table *table =
        mapping->merge != ZT_MERGE_NONE
            ? zt_published_table(&reporter->arena, reporter->state, mapping)
            : zt_store_find_table(reporter->state, source.database, source.table);
    const char *hold = table ? find_hold(&reporter->arena, table) : NULL;
    const struct zt_progress *progress = zt_table_progress(reporter->state, table);
    const struct zt_published *published =
        mapping->problem ? NULL : zt_index_get(&reporter->published, mapping->target);
    struct zt_daemon_answer answer = {0};
    if (reporter->is_running) {
        answer = zt_client_ask_about(reporter->settings->store_path, mapping, &reporter->arena);
    }
    note_progress(reporter, progress);
    int64_t complete = zt_table_complete_through(table, progress->complete_until);
    return json_pack(
        "{so so ss so so so sI sI so so so so*}", "source",
        source_json(source.database, source.table), "target", text_json(mapping->target), "state",
        names[mapping->problem ? ZT_STATUS_HELD : status_of(answer.is_unread ? NULL : table)],
        "problem",
        text_json(answer.is_unread   ? "the daemon has not read this mapping: reload it"
                  : hold             ? hold
                  : mapping->problem ? mapping->problem
                                     : answer.problem),
        "lag_seconds", lag_json(reporter, table ? zt_progress_lag_since(progress) : 0),
        "complete_through", day_json(complete), "revision",
        (json_int_t)(table ? zt_table_revision(table, mapping) : 0), "loaded_rows",
        (json_int_t)(table ? table->loaded_rows : 0), "exported_at",
        text_json(published && published->exported_at ? zt_instant_text(published->exported_at).text
                                                      : NULL),
        "pinned_to", text_json(published ? published->pinned_to : NULL), "retained_from",
        day_json(zt_retained_from(table)), "shards",
        table && table->shards ? json_integer((json_int_t)table->shards->count) : NULL);
}

static void ask_target(struct reporter *reporter)
{
    const struct zt_settings *settings = reporter->settings;
    struct zt_error err;
    struct zt_sql *sql = zt_sql_connect(&settings->target, TARGET_TIMEOUT_SECONDS, &err);
    /* Before the first export there is nothing to read. */
    reporter->is_target_reachable =
        sql && (zt_summary_read(sql, settings->target_database, &reporter->arena,
                                &reporter->published, &err) ||
                err.kind != ZT_UNREACHABLE);
    zt_sql_close(sql);
}

static json_t *gaps_json(struct reporter *reporter, struct zt_error *err)
{
    json_t *list = json_array();
    for (size_t t = 0; t < reporter->state->table_count; t++) {
        const struct zt_table *table = reporter->state->tables[t];
        struct zt_gap *gaps = NULL;
        size_t count = 0;
        if (!zt_view_read_gaps(reporter->view, table, &reporter->arena, &gaps, &count, err)) {
            json_decref(list);
            return NULL;
        }
        for (size_t i = 0; i < count; i++) {
            json_array_append_new(list, json_pack("{so ss ss so}", "source",
                                                  source_json(table->database, table->name), "from",
                                                  zt_instant_text(gaps[i].from).text, "to",
                                                  zt_instant_text(gaps[i].to).text, "cause",
                                                  text_json(gaps[i].cause)));
        }
    }
    return list;
}

static json_t *skipped_json(const struct reporter *reporter)
{
    const struct zt_discovery *discovery = &reporter->state->discovery;
    json_t *list = json_array();
    for (size_t i = 0; i < discovery->skipped_count; i++) {
        struct zt_table_name name = discovery->skipped[i].name;
        if (zt_settings_find_pattern(reporter->settings, name, discovery->folds_names)) {
            json_array_append_new(list, json_pack("{so so}", "source",
                                                  source_json(name.database, name.table), "reason",
                                                  text_json(discovery->skipped[i].reason)));
        }
    }
    return list;
}

/* Each connection takes another look at the skipped tables. */
static bool is_skipped(const struct reporter *reporter, const struct zt_mapping *mapping)
{
    return mapping->pattern &&
           zt_discovery_find_skipped(&reporter->state->discovery, zt_source_name(&mapping->source));
}

static json_t *status_json(struct reporter *reporter, struct zt_error *err)
{
    const struct zt_settings *settings = reporter->settings;
    json_t *gaps = gaps_json(reporter, err);
    if (!gaps) {
        return NULL;
    }
    if (settings->target_database) {
        ask_target(reporter);
    }
    json_t *tables = json_array();
    const struct zt_mapping *last = NULL;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        if (!is_skipped(reporter, &settings->mappings[i]) &&
            !zt_same_publication(&settings->mappings[i], last)) {
            last = &settings->mappings[i];
            json_array_append_new(tables, table_json(reporter, &settings->mappings[i]));
        }
    }
    ZT_LOCAL_BUF(position);
    if (reporter->furthest_behind) {
        zt_position_add_text(&position, reporter->furthest_behind);
    }
    uint64_t used = 0;
    uint64_t room = 0;
    zt_store_measure(settings->store_path, &used, &room);
    bool is_waiting = zt_is_waiting_for_room(settings->store_path);
    return json_pack(
        "{sb so so so so so so sI sI sb}", "running", reporter->is_running || is_waiting,
        "position", text_json(reporter->furthest_behind ? zt_buf_text(&position) : NULL),
        "lag_seconds", lag_json(reporter, reporter->lag_since), "gaps", gaps, "tables", tables,
        "skipped", skipped_json(reporter), "target_reachable",
        settings->target_database ? json_boolean(reporter->is_target_reachable) : json_null(),
        "store_bytes", (json_int_t)used, "store_free_bytes", (json_int_t)room, "disk_full",
        reporter->is_disk_full || is_waiting);
}

json_t *zt_status_report(const struct zt_settings *settings, struct zt_error *err)
{
    const struct zt_store_state nothing = {0};
    const char *folder = settings->store_path;
    struct zt_settings expanded = *settings;
    struct reporter reporter = {.settings = &expanded, .state = &nothing};
    struct zt_store *store = NULL;
    if (zt_store_exists(folder)) {
        store = zt_client_open_store(folder, &reporter.is_running, err);
        reporter.is_disk_full = !store && err->kind == ZT_DISK_FULL;
        store = reporter.is_disk_full ? zt_store_peek(folder, err) : store;
        reporter.view = store ? zt_view_open(store, err) : NULL;
        reporter.state = reporter.view ? zt_view_state(reporter.view) : NULL;
    }
    zt_matching_recall(&reporter.arena, &expanded, reporter.state);
    reporter.now = zt_clock_now();
    json_t *report = reporter.state ? status_json(&reporter, err) : NULL;
    zt_index_free(&reporter.published);
    zt_arena_free(&reporter.arena);
    zt_view_close(reporter.view);
    zt_store_close(store);
    return report;
}
