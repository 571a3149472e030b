/* The status is put together as JSON, and the text for people is made from that. */
#include <jansson.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "daemon/client.h"
#include "daemon/waiting.h"
#include "store/view.h"
#include "target/target.h"

#define TARGET_TIMEOUT_SECONDS 5

static json_t *text_json(const char *text)
{
    ZT_LOCAL_BUF(printable);
    zt_text_add_printable(&printable, zt_bytes_text(text));
    return json_string(zt_buf_text(&printable));
}

static json_t *source_json(const char *database, const char *table)
{
    ZT_LOCAL_ARENA(arena);
    return text_json(zt_arena_printf(&arena, "%s.%s", database, table));
}

static const char *state_name(const struct zt_table *table)
{
    if (!table || table->state == ZT_TABLE_UNLOADED) {
        return "loading";
    }
    if (zt_table_awaits_scan(table)) {
        return "rescanning";
    }
    return table->state == ZT_TABLE_DROPPED ? "dropped" : "following";
}

static json_t *pin_json(const struct zt_target *target)
{
    bool is_pinned = false;
    int64_t day = 0;
    struct zt_error err;
    return target->sql && zt_target_read_pin(target, &is_pinned, &day, &err) && is_pinned
               ? json_string(zt_day_text(day).text)
               : json_null();
}

static json_t *table_json(const struct zt_store_state *state, const struct zt_target *target)
{
    const struct zt_mapping *mapping = target->mapping;
    const struct zt_table *table =
        zt_store_find_table(state, mapping->source.database, mapping->source.table);
    int64_t complete = zt_table_complete_through(table, state->progress.complete_until);
    return json_pack("{so so ss so sI sI so}", "source",
                     source_json(mapping->source.database, mapping->source.table), "target",
                     text_json(mapping->target), "state", state_name(table), "complete_through",
                     complete != ZT_NO_DAY ? json_string(zt_day_text(complete).text) : json_null(),
                     "revision", (json_int_t)(table ? zt_table_revision(table, mapping) : 0),
                     "loaded_rows", (json_int_t)(table ? table->loaded_rows : 0), "pinned_to",
                     pin_json(target));
}

static json_t *tables_json(const struct zt_settings *settings, const struct zt_store_state *state,
                           bool *is_target_reachable)
{
    struct zt_error err;
    struct zt_sql *sql = settings->target_database
                             ? zt_sql_connect(&settings->target, TARGET_TIMEOUT_SECONDS, &err)
                             : NULL;
    json_t *tables = json_array();
    for (size_t i = 0; i < settings->mapping_count; i++) {
        struct zt_target target = {sql, settings->target_database, &settings->mappings[i], NULL};
        json_array_append_new(tables, table_json(state, &target));
    }
    *is_target_reachable = sql;
    zt_sql_close(sql);
    return tables;
}

static json_t *gaps_json(const struct zt_store_state *state)
{
    json_t *gaps = json_array();
    for (size_t t = 0; t < state->table_count; t++) {
        const struct zt_table *table = state->tables[t];
        for (size_t i = 0; i < table->gap_count; i++) {
            const struct zt_gap *gap = &table->gaps[i];
            json_array_append_new(gaps, json_pack("{so ss ss so}", "source",
                                                  source_json(table->database, table->name), "from",
                                                  zt_instant_text(gap->from).text, "to",
                                                  zt_instant_text(gap->to).text, "cause",
                                                  text_json(gap->cause)));
        }
    }
    return gaps;
}

static json_t *status_json(const struct zt_settings *settings, const struct zt_store_state *state,
                           bool is_running, bool is_disk_full)
{
    const struct zt_progress *progress = &state->progress;
    ZT_LOCAL_BUF(position);
    uint64_t used = 0;
    uint64_t room = 0;
    bool is_target_reachable = false;
    json_t *tables = tables_json(settings, state, &is_target_reachable);
    zt_position_add_text(&position, &progress->position);
    zt_store_measure(settings->store_path, &used, &room);
    int64_t since = zt_progress_lag_since(progress);
    int64_t lag_millis = ZT_MAX(zt_clock_now() - since, 0) / 1000;
    return json_pack("{sb so so so so so sI sI sb}", "running", is_running, "position",
                     progress->has_position ? text_json(zt_buf_text(&position)) : json_null(),
                     "lag_seconds", since ? json_real((double)lag_millis / 1000) : json_null(),
                     "gaps", gaps_json(state), "tables", tables, "target_reachable",
                     settings->target_database ? json_boolean(is_target_reachable) : json_null(),
                     "store_bytes", (json_int_t)used, "store_free_bytes", (json_int_t)room,
                     "disk_full", is_disk_full);
}

static const char *text_in(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static long long number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void print_table(const json_t *table)
{
    const char *state = text_in(table, "state", "");
    const char *pin = text_in(table, "pinned_to", NULL);
    printf("table     %s -> %s: %s", text_in(table, "source", ""), text_in(table, "target", ""),
           state);
    if (strcmp(state, "loading") == 0) {
        printf(", %lld rows so far", number_in(table, "loaded_rows"));
    } else {
        printf(", complete through %s, revision %lld",
               text_in(table, "complete_through", "no day yet"), number_in(table, "revision"));
    }
    printf("%s%s\n", pin ? ", pinned to " : "", pin ? pin : "");
}

static void print_for_people(const json_t *status)
{
    const json_t *lag = json_object_get(status, "lag_seconds");
    const json_t *tables = json_object_get(status, "tables");
    const json_t *gaps = json_object_get(status, "gaps");
    printf("daemon    %s\nposition  %s\n",
           json_is_true(json_object_get(status, "running")) ? "running" : "not running",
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
        print_table(json_array_get(tables, i));
    }
    for (size_t i = 0; i < json_array_size(gaps); i++) {
        const json_t *gap = json_array_get(gaps, i);
        printf("gap       %s from %s to %s: %s\n", text_in(gap, "source", ""),
               text_in(gap, "from", ""), text_in(gap, "to", ""), text_in(gap, "cause", ""));
    }
}

static bool status(struct zt_invocation *call, struct zt_error *err)
{
    const struct zt_store_state nothing = {0};
    const char *folder = call->settings.store_path;
    bool is_running = false;
    bool is_disk_full = false;
    struct zt_store *store = NULL;
    struct zt_view *view = NULL;
    if (zt_store_exists(folder)) {
        store = zt_client_open_store(folder, &is_running, err);
        is_disk_full = !store && err->kind == ZT_DISK_FULL;
        store = is_disk_full ? zt_store_peek(folder, err) : store;
        view = store ? zt_view_open(store, err) : NULL;
        if (!view) {
            zt_store_close(store);
            return false;
        }
    }
    bool is_waiting = zt_is_waiting_for_room(folder);
    json_t *report = status_json(&call->settings, view ? zt_view_state(view) : &nothing,
                                 is_running || is_waiting, is_disk_full || is_waiting);
    if (zt_flag(call, "json")) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else {
        print_for_people(report);
    }
    json_decref(report);
    zt_view_close(view);
    zt_store_close(store);
    return true;
}

const struct zt_command zt_status_command = {
    .name = "status",
    .summary = "show position, lag, load progress, gaps and pins",
    .help = "usage: ziptail status [-c FILE] [--json]\n\n"
            "The lag is the time since ziptail last knew itself caught up.\n\n"
            "examples:\n"
            "  ziptail status\n"
            "  ziptail status --json | jq -r '.tables[0].complete_through'\n",
    .options = (const char *const[]){"json", NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = status,
};
