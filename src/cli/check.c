#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/check_cascades.h"
#include "cli/command.h"
#include "config/config.h"
#include "control/client.h"
#include "daemon/mappings/matching.h"
#include "daemon/mappings/renames.h"
#include "model/renaming.h"
#include "model/retention.h"
#include "reconcile/renamed.h"
#include "rows/merged_table.h"
#include "rows/walk.h"
#include "schema/identity.h"
#include "source/requirements.h"
#include "source/stream.h"
#include "target/target.h"

struct checker {
    struct zt_settings *settings;
    struct zt_arena *arena; /* of the settings */
    struct zt_findings findings;
    struct zt_source source;
    struct zt_sql *target;
    struct zt_store *store;
    struct zt_view *view;
    const struct zt_store_state *state; /* NULL if there is no store */
    struct zt_index
        drafts; /* of shards, by zt_table_index_name(): as the next run would have them */
};

static void show(const char *message, bool is_warning)
{
    ZT_LOCAL_BUF(line);
    zt_text_add_printable(&line, zt_bytes_text(message));
    printf("%s: %s\n", is_warning ? "warning" : "problem", zt_buf_text(&line));
}

static bool check_folder(const char *path, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *nearest = zt_path_nearest(&arena, path);
    return access(zt_arena_printf(&arena, "%s/.", nearest), W_OK | X_OK) == 0 ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "store.path: %s is no folder that this user can write in: create %s for the "
                   "user that runs ziptail",
                   nearest, path);
}

static bool open_store(struct checker *checker, struct zt_error *err)
{
    const char *folder = checker->settings->store_path;
    if (!check_folder(folder, err)) {
        return false;
    }
    if (!zt_store_exists(folder)) {
        return true;
    }
    checker->store = zt_client_open_store(folder, NULL, err);
    checker->view = checker->store ? zt_view_open(checker->store, err) : NULL;
    checker->state = checker->view ? zt_view_state(checker->view) : NULL;
    return checker->state;
}

static bool check_position(struct checker *checker, struct zt_error *err)
{
    if (!checker->state || !checker->state->progress.has_position) {
        return true;
    }
    struct zt_stream *stream =
        zt_stream_open(&checker->source, &checker->state->progress.position, 0, err);
    enum zt_read read = stream ? ZT_READ_IDLE : ZT_READ_ERROR;
    /* A server may refuse the log only when it comes to a transaction. */
    for (bool has_met_one = false; read != ZT_READ_ERROR && read != ZT_READ_END && !has_met_one;) {
        struct zt_event event;
        read = zt_stream_next(stream, &event, err);
        if (read == ZT_READ_ITEM) {
            has_met_one = event.kind == ZT_EVENT_GROUP;
            zt_stream_mark(stream, NULL);
        }
    }
    zt_stream_close(stream);
    return read != ZT_READ_ERROR;
}

static void warn_of_soft_delete(struct checker *checker, const struct zt_survey *survey)
{
    const struct zt_soft_delete *test = &survey->soft_delete;
    const struct zt_column *column = test->schema ? &test->schema->columns[test->column] : NULL;
    if (column && test->value.size == 0 && column->charset[0]) {
        zt_findings_warning(&checker->findings,
                            "%s.%s: %s holds text, so any value but NULL, '' and '0' counts as "
                            "deleted: set soft_delete.value unless that is right",
                            survey->table->database, survey->table->name, column->name);
    }
}

/* If it lives on under another name, its values are being lost. */
static void warn_of_lost_columns(struct checker *checker, const struct zt_survey *survey,
                                 const struct zt_capture_rules *rules)
{
    const struct zt_table *table = &survey->draft;
    for (size_t i = 0; survey->live.exists && i < rules->include.count; i++) {
        const char *name = rules->include.items[i];
        uint32_t id = zt_table_resolve(table, name);
        if (id && zt_schema_find_id(zt_table_schema(table), id) == ZT_NOT_FOUND) {
            zt_findings_warning(&checker->findings,
                                "%s.%s: the column %s, which `include` lists, is gone: if it goes "
                                "by another name now, list that too",
                                table->database, table->name, name);
        }
    }
}

static void warn_of_retain(struct checker *checker, const struct zt_table *table,
                           const struct zt_capture_rules *rules)
{
    ZT_LOCAL_ARENA(arena);
    const char *wait = zt_retention_explain_wait(&arena, table, rules);
    if (wait) {
        zt_findings_warning(&checker->findings, "%s", wait);
    }
}

/* Just what decides the merged columns. */
static void keep_draft(struct checker *checker, const struct zt_table *table)
{
    struct zt_arena *arena = checker->arena;
    struct zt_table *draft = zt_arena_alloc(arena, 1, sizeof *draft);
    struct zt_table_name name = zt_table_name_copy(arena, zt_table_mapped_name(table));
    *draft = (struct zt_table){.database = name.database,
                               .name = name.table,
                               .state = ZT_TABLE_FOLLOWED,
                               .soft_delete_column = table->soft_delete_column};
    for (size_t s = 0; s < table->schema_count; s++) {
        *ZT_APPEND(arena, draft->schemas, draft->schema_count) =
            zt_schema_copy(arena, &table->schemas[s]);
    }
    ZT_LOCAL_BUF(key);
    zt_index_put(&checker->drafts, zt_table_index_name(&key, name.database, name.table), draft);
}

static const struct zt_table *merge_drafts(struct checker *checker,
                                           const struct zt_table_pattern *pattern)
{
    static const struct zt_store_state no_store = {0};
    const struct zt_table **drafts = NULL;
    size_t count = 0;
    ZT_LOCAL_BUF(key);
    for (size_t i = 0; i < pattern->mapping_count; i++) {
        const struct zt_capture_rules *rules = &pattern->mappings[i].source;
        const struct zt_table *draft = zt_index_get(
            &checker->drafts, zt_table_index_name(&key, rules->database, rules->table));
        if (draft) {
            *ZT_APPEND(checker->arena, drafts, count) = draft;
        }
    }
    return count ? zt_merge_tables(checker->arena, &no_store, pattern->mappings, drafts, count)
                 : NULL;
}

static void check_shards(struct checker *checker, const struct zt_table_pattern *pattern)
{
    const struct zt_mapping *mapping = pattern->mappings;
    const struct zt_table *draft = merge_drafts(checker, pattern);
    const struct zt_table *stored =
        checker->state ? zt_published_table(checker->arena, checker->state, mapping) : NULL;
    stored = stored && stored->state != ZT_TABLE_UNLOADED ? stored : NULL;
    struct zt_shape shape;
    struct zt_walk walk = {checker->view, .shape = &shape};
    struct zt_error err;
    if (!zt_mapping_check_publishable(mapping, &err) ||
        (draft && !zt_shape_make(checker->arena, draft, mapping, INT64_MAX, &shape, &err)) ||
        (stored && !(zt_shape_make(checker->arena, stored, mapping, INT64_MAX, &shape, &err) &&
                     zt_walk_conflicts(&walk, ZT_NO_DAY, &err)))) {
        zt_error_prefix(&err, "%s", pattern->text);
        zt_findings_add(&checker->findings, &err);
    } else if (checker->target && (stored || draft)) {
        struct zt_target target = {checker->target, checker->settings->target_database, mapping,
                                   NULL};
        zt_target_check(&target, checker->view, stored ? stored : draft, &checker->findings);
    }
}

static void check_targets(struct checker *checker, const struct zt_table *table)
{
    const struct zt_settings *settings = checker->settings;
    for (const struct zt_mapping *mapping = NULL;
         (mapping = zt_next_mapping_of(settings, zt_table_mapped_name(table), mapping));) {
        struct zt_target target = {checker->target, settings->target_database, mapping, NULL};
        if (mapping->merge != ZT_MERGE_NONE) {
            keep_draft(checker, table);
        } else if (mapping->problem) {
            zt_findings_problem(&checker->findings, "%s.%s: %s", table->database, table->name,
                                mapping->problem);
        } else if (checker->target) {
            zt_target_check(&target, checker->view, table, &checker->findings);
        }
    }
}

/* A table that awaits its rename gets the name under which the catalog has it now. */
static void check_renaming(struct checker *checker, struct zt_arena *arena, struct zt_table *table,
                           const struct zt_capture_rules *rules)
{
    const char *warning = zt_renames_warn_of_target(arena, table, checker->settings, rules);
    if (warning) {
        zt_findings_warning(&checker->findings, "%s", warning);
    }
    const struct zt_departure *departure = zt_departures_unreplaced(table);
    if (departure && departure->successor.table) {
        zt_findings_warning(
            &checker->findings, "%s.%s was renamed to %s.%s: %s", table->database, table->name,
            departure->successor.database, departure->successor.table,
            zt_renaming_advice(arena, checker->settings, table, departure->successor));
    }
    if (!zt_table_awaits_rename(table)) {
        return;
    }
    struct zt_survey survey = {.source = &checker->source, .table = table};
    struct zt_error ignored;
    bool is_there = zt_survey_define(&survey, &ignored) && survey.live.exists;
    if (table->hold.problem && zt_renamed_is_doubted(&survey)) {
        zt_findings_problem(&checker->findings, "%s.%s: %s", table->database, table->name,
                            table->hold.problem);
    } else if (survey.finds_next_name && (!is_there || table->renaming.is_proven)) {
        zt_renaming_move(arena, table, table->renaming.to, false);
    } else {
        zt_findings_warning(&checker->findings,
                            "%s.%s: ziptail has yet to see %s.%s renamed to it, and follows that "
                            "table until then%s",
                            rules->database, rules->table, table->database, table->name,
                            zt_renamed_is_doubted(&survey) ? ". Both exist: check `renamed_from`"
                                                           : "");
    }
    zt_survey_end(&survey);
}

static void check_table(struct checker *checker, const struct zt_capture_rules *rules)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_table table = zt_renames_preview(&arena, checker->state, checker->settings, rules,
                                               checker->source.server.folds_names);
    bool is_loaded = table.state != ZT_TABLE_UNLOADED;
    check_renaming(checker, &arena, &table, rules);
    struct zt_survey survey = {.source = &checker->source, .table = &table};
    struct zt_error err;
    if (table.hold.is_log_lost || (table.hold.problem && table.key_change.since)) {
        zt_findings_problem(&checker->findings, "%s.%s: %s", table.database, table.name,
                            table.hold.problem);
    }
    if (zt_survey_preview(&survey, &err) &&
        zt_check_cascades(&checker->source, &survey.draft, &checker->findings, &err)) {
        if (!survey.live.exists && !rules->is_matched) {
            zt_findings_warning(&checker->findings, "%s.%s: the source has no such table now",
                                table.database, table.name);
        }
        if (!is_loaded && rules->has_load_day && rules->load_day > zt_day_of(zt_clock_now())) {
            zt_findings_warning(&checker->findings,
                                "%s.%s: first_load.day is in the future, so all changes until "
                                "then would fall on that one day: name today or an earlier day",
                                table.database, table.name);
        }
        warn_of_soft_delete(checker, &survey);
        warn_of_retain(checker, &table, rules);
        warn_of_lost_columns(checker, &survey, rules);
        check_targets(checker, &survey.draft);
    } else {
        zt_error_prefix(&err, "%s.%s", rules->database, rules->table);
        zt_findings_add(&checker->findings, &err);
    }
    zt_survey_end(&survey);
}

/* A table that is passed over must not take a target's name from another. */
static bool pass_over(struct checker *checker, struct zt_known_tables *known, struct zt_error *err)
{
    const struct zt_settings *settings = checker->settings;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &settings->mappings[i].source;
        struct zt_known_table *found = zt_known_tables_find(known, zt_source_name(rules));
        const struct zt_table *stored =
            checker->state ? zt_store_find_table(checker->state, rules->database, rules->table)
                           : NULL;
        if (!rules->is_matched || !found || (stored && stored->state != ZT_TABLE_UNLOADED)) {
            continue;
        }
        struct zt_table table = {.database = rules->database, .name = rules->table};
        struct zt_survey survey = {.source = &checker->source, .table = &table};
        bool ok = zt_survey_define(&survey, err) || zt_is_table_problem(err);
        zt_survey_end(&survey);
        if (!ok) {
            return false;
        }
        if (survey.is_skipped) {
            zt_findings_warning(&checker->findings, "%s.%s is skipped: %s", table.database,
                                table.name, err->message);
        }
        found->is_gone = survey.is_passed_over;
    }
    return true;
}

/* As the next run would. */
static bool expand_patterns(struct checker *checker, struct zt_error *err)
{
    struct zt_settings *settings = checker->settings;
    ZT_LOCAL_KNOWN_TABLES(known);
    ZT_SCOPED(zt_matches_free) struct zt_matches matches = {0};
    if (!zt_matching_search(&checker->source, settings, checker->state, &known, &matches, err)) {
        return false;
    }
    zt_settings_expand(checker->arena, settings, &known);
    if (!pass_over(checker, &known, err)) {
        return false;
    }
    for (size_t i = 0; i < settings->pattern_count; i++) {
        const struct zt_table_pattern *pattern = &settings->patterns[i];
        /* Said once, and not for each table. */
        const char *column = zt_index_put(&known.unknown_columns, pattern->text, NULL);
        if (column) {
            zt_findings_problem(&checker->findings,
                                "%s: none of its tables has the column %s, which it lists: check "
                                "the spelling, or remove it",
                                pattern->text, column);
        }
    }
    zt_settings_expand(checker->arena, settings, &known);
    for (size_t i = 0; i < settings->pattern_count; i++) {
        const char *warning = zt_pattern_warning(checker->arena, &settings->patterns[i]);
        if (warning) {
            zt_findings_warning(&checker->findings, "%s", warning);
        }
    }
    return true;
}

static bool check_source(struct checker *checker, struct zt_error *err)
{
    const struct zt_settings *settings = checker->settings;
    if (!zt_source_open(&checker->source, settings, err) ||
        (settings->pattern_count > 0 && !expand_patterns(checker, err))) {
        return false;
    }
    unsigned earlier_problems = checker->findings.problems;
    if (!zt_requirements_check(&checker->source, &checker->findings, err)) {
        return false;
    }
    if (checker->findings.problems == earlier_problems && !check_position(checker, err)) {
        zt_findings_add(&checker->findings, err);
    }
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &settings->mappings[i].source;
        struct zt_table name = {.database = rules->database, .name = rules->table};
        if (zt_rules_of(settings, &name) == rules) {
            check_table(checker, rules);
        }
    }
    for (size_t i = 0; i < settings->pattern_count; i++) {
        const struct zt_table_pattern *pattern = &settings->patterns[i];
        if (pattern->model.merge != ZT_MERGE_NONE && pattern->mapping_count > 0) {
            check_shards(checker, pattern);
        }
    }
    return true;
}

static void check_all(struct checker *checker)
{
    const struct zt_settings *settings = checker->settings;
    struct zt_error err = {0};
    struct zt_error target_err = {0};
    if (!open_store(checker, &err)) {
        zt_findings_add(&checker->findings, &err);
    }
    if (settings->target_database) {
        checker->target = zt_sql_connect(&settings->target, ZT_SOURCE_TIMEOUT_SECONDS, &target_err);
    }
    if (!check_source(checker, &err)) {
        zt_findings_add(&checker->findings, &err);
    }
    /* Under same_as_source, one wrong password is one problem. */
    if (target_err.message[0] && strcmp(target_err.message, err.message) != 0) {
        zt_findings_add(&checker->findings, &target_err);
    }
    zt_index_free(&checker->drafts);
    zt_source_close(&checker->source);
    zt_sql_close(checker->target);
    zt_view_close(checker->view);
    zt_store_close(checker->store);
}

static bool check(struct zt_invocation *call, struct zt_error *err)
{
    struct checker checker = {
        .settings = &call->settings, .arena = &call->arena, .findings.show = show};
    if (zt_config_load(&call->arena, call->config_path, true, &call->settings, &checker.findings)) {
        check_all(&checker);
    }
    if (checker.findings.problems > 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s", "");
    }
    puts("ok: no problems. Changes that bypass the binlog (sql_log_bin=0) cannot be seen from "
         "here; `ziptail verify` finds those.");
    return true;
}

const struct zt_command zt_check_command = {
    .name = "check",
    .summary = "test the configuration, the source, the tables and the target",
    .help = "usage: ziptail check [-c FILE]\n\n"
            "Prints every problem with its fix, and exits 78 if there is one. Writes nothing.\n\n"
            "example:\n"
            "  ziptail check -c ziptail.yaml\n",
    .config = ZT_CONFIG_NONE,
    .run = check,
};
