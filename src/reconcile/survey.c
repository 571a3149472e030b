#include "reconcile/survey.h"

#include "base/log.h"
#include "model/key.h"
#include "model/renaming.h"
#include "reconcile/load_times.h"
#include "reconcile/renamed.h"
#include "schema/identity.h"
#include "schema/key_choice.h"
#include "source/listing.h"
#include "zipper/shape.h"

enum {
    LOCK_WAIT_TIMEOUT = 1205,
    TABLESPACE_DISCARDED = 1814
};

static bool check_shapes(struct zt_survey *survey, struct zt_error *err)
{
    const struct zt_settings *settings = survey->source->settings;
    for (const struct zt_mapping *mapping = NULL;
         (mapping = zt_next_mapping_of(settings, zt_table_mapped_name(survey->table), mapping));) {
        struct zt_shape shape;
        if (!zt_shape_make(&survey->arena, &survey->draft, mapping, INT64_MAX, &shape, err)) {
            return false;
        }
    }
    return true;
}

static bool check_loadable(struct zt_survey *survey, const struct zt_capture_rules *rules,
                           struct zt_error *err)
{
    struct zt_load_columns columns;
    if (!survey->live.exists) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the source has no such table: create it, or check the spelling and letter "
                       "case under `tables`");
    }
    return zt_load_columns_find(rules, zt_table_schema(&survey->draft), &columns, err) &&
           check_shapes(survey, err);
}

/* Reads the definition of a table that a pattern has yet to load, and fails if it is passed over.
 */
static bool read_newcomer(struct zt_survey *survey, const struct zt_capture_rules *rules,
                          struct zt_error *err)
{
    struct zt_sql *sql = survey->source->sql;
    struct zt_listed_tables found = {0};
    if (!zt_list_tables(sql, &survey->arena, zt_source_name(rules), &found, err)) {
        return false;
    }
    enum zt_table_kind kind = found.count > 0 ? found.items->kind : ZT_KIND_VIEW;
    if (kind == ZT_KIND_VERSIONED) {
        survey->is_passed_over = survey->is_skipped = true;
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the table is WITH SYSTEM VERSIONING, whose log mixes old rows with current "
                       "ones");
    }
    if (kind == ZT_KIND_TABLE &&
        !zt_catalog_read(sql, &survey->arena, rules->database, rules->table, &survey->live, err)) {
        return false;
    }
    survey->is_skipped = survey->live.exists && !zt_key_is_usable(rules, &survey->live, err);
    survey->is_passed_over = survey->is_skipped || !survey->live.exists;
    return survey->live.exists ? !survey->is_skipped
                               : ZT_FAIL(err, ZT_NEEDS_FIX, "it is gone, or no table to follow");
}

bool zt_survey_define(struct zt_survey *survey, struct zt_error *err)
{
    const struct zt_settings *settings = survey->source->settings;
    const struct zt_table *table = survey->table;
    const struct zt_capture_rules *rules = zt_rules_of(settings, table);
    bool is_loaded = table->state != ZT_TABLE_UNLOADED;
    /* An unfinished load may have had other columns, which leave no trace. */
    survey->draft = is_loaded ? *table
                              : (struct zt_table){.database = table->database,
                                                  .name = table->name,
                                                  .renaming = table->renaming};
    zt_identity_bind(&survey->arena, &survey->draft, settings);
    return zt_renamed_look_up(survey, err) &&
           (rules->is_matched && !is_loaded
                ? read_newcomer(survey, rules, err)
                : zt_catalog_read(survey->source->sql, &survey->arena, table->database, table->name,
                                  &survey->live, err)) &&
           (!survey->live.exists ||
            (zt_identity_adopt(&survey->arena, &survey->draft, settings, &survey->live, 0,
                               &survey->has_changed, err) &&
             zt_soft_delete_prepare(&survey->soft_delete, &survey->draft, err))) &&
           (is_loaded || check_loadable(survey, rules, err));
}

bool zt_survey_preview(struct zt_survey *survey, struct zt_error *err)
{
    return zt_survey_define(survey, err) &&
           (survey->table->state == ZT_TABLE_UNLOADED || check_shapes(survey, err));
}

bool zt_survey_differs(const struct zt_survey *survey)
{
    return survey->has_changed || zt_renamed_is_doubted(survey) ||
           survey->live.exists != (survey->table->state == ZT_TABLE_FOLLOWED);
}

bool zt_survey_finds_new_key(const struct zt_survey *survey)
{
    return survey->table->state != ZT_TABLE_UNLOADED &&
           !zt_key_continues(zt_table_schema(survey->table), zt_table_schema(&survey->draft));
}

bool zt_survey_has_other_keys(const struct zt_survey *survey)
{
    const struct zt_definition *known = &survey->table->definition;
    return !survey->source->logs_cascades && known->exists && survey->live.exists &&
           !zt_definitions_share_foreign_keys(known, &survey->live);
}

bool zt_is_table_problem(const struct zt_error *err)
{
    return err->kind == ZT_NEEDS_FIX || err->kind == ZT_FAILED ||
           (err->kind == ZT_UNREACHABLE &&
            (err->sql_code == LOCK_WAIT_TIMEOUT || err->sql_code == TABLESPACE_DISCARDED));
}

static bool note_problem(struct zt_survey *survey, const struct zt_error *err)
{
    survey->problem = *err;
    return zt_is_table_problem(err);
}

bool zt_survey_begin(struct zt_survey *survey, struct zt_rewind *rewind, size_t index,
                     struct zt_error *err)
{
    bool suits = zt_survey_define(survey, err);
    survey->rewind = rewind;
    survey->index = index;
    const struct zt_schema *schema =
        suits && survey->live.exists ? zt_table_schema(&survey->draft) : NULL;
    if (survey->follows_ddl) {
        survey->drift = zt_drift_new(survey->table);
        schema = zt_table_schema(survey->table);
    }
    return (suits || note_problem(survey, err)) &&
           zt_rewind_add_table(rewind, survey->table, schema, survey->drift, err);
}

bool zt_survey_look_ahead(struct zt_survey *survey)
{
    if (!survey->drift || zt_survey_disruption(survey)->has_ddl) {
        return true;
    }
    survey->scan_stage = zt_drift_stage(survey->drift);
    if (survey->scan_stage == 0 || (survey->problem.kind && !survey->live.exists)) {
        return survey->problem.kind || (survey->live.exists && !survey->has_changed);
    }
    const struct zt_definition *ahead = &zt_drift_table(survey->drift)->definition;
    survey->is_refuted = !ahead->exists || !survey->live.exists ||
                         zt_definition_difference(&survey->arena, ahead, &survey->live);
    survey->live = survey->table->definition;
    survey->draft = *survey->table;
    survey->has_changed = false;
    survey->problem = (struct zt_error){0};
    zt_buf_free(&survey->soft_delete.value);
    survey->soft_delete = (struct zt_soft_delete){0};
    return zt_soft_delete_prepare(&survey->soft_delete, &survey->draft, &survey->problem);
}

const struct zt_disruption *zt_survey_disruption(const struct zt_survey *survey)
{
    return zt_rewind_disruption(survey->rewind, survey->index);
}

static bool is_disrupted(const struct zt_survey *survey)
{
    const struct zt_disruption *disruption = zt_survey_disruption(survey);
    return disruption->has_ddl || disruption->has_misfit ||
           (disruption->has_unlogged_rows && !survey->tolerates_unlogged_rows);
}

bool zt_survey_is_overtaken(const struct zt_survey *survey)
{
    return survey->drift && !is_disrupted(survey) &&
           (survey->is_refuted || zt_drift_stage(survey->drift) != survey->scan_stage);
}

bool zt_survey_is_spoilt(const struct zt_survey *survey)
{
    return is_disrupted(survey) || zt_survey_is_overtaken(survey);
}

bool zt_survey_is_sound(const struct zt_survey *survey)
{
    return !survey->problem.kind && !zt_survey_is_spoilt(survey);
}

struct relay {
    struct zt_survey *survey;
    const struct zt_scan *scan;
    bool has_failed; /* so the failure is not the source's */
};

static bool take_row(void *context, struct zt_bytes row, struct zt_error *err)
{
    struct relay *relay = context;
    struct zt_survey *survey = relay->survey;
    survey->rows++;
    relay->has_failed = relay->scan
                            ? !relay->scan->row(relay->scan->context, row, err)
                            : !zt_rewind_add_scanned(survey->rewind, survey->index, row, err);
    return !relay->has_failed;
}

static bool take_chunk(void *context, struct zt_bytes bookmark, struct zt_error *err)
{
    struct relay *relay = context;
    const struct zt_survey *survey = relay->survey;
    zt_log_progress("%s %s.%s: %llu of about %llu rows", survey->activity, survey->table->database,
                    survey->table->name, (unsigned long long)survey->rows,
                    (unsigned long long)ZT_MAX(survey->rows, survey->expected_rows));
    relay->has_failed = relay->scan && !relay->scan->chunk(relay->scan->context, bookmark, err);
    return !relay->has_failed;
}

bool zt_survey_scan(struct zt_survey *survey, const struct zt_scan *scan, struct zt_error *err)
{
    const struct zt_table *table = survey->table;
    if (!zt_survey_is_sound(survey) || !survey->live.exists) {
        return true;
    }
    struct relay relay = {survey, scan, false};
    struct zt_scan relayed = {
        .database = table->database,
        .table = table->name,
        .schema =
            zt_table_schema(survey->scan_stage ? zt_drift_table(survey->drift) : &survey->draft),
        .bookmark = scan ? scan->bookmark : (struct zt_bytes){0},
        .row = take_row,
        .chunk = take_chunk,
        .context = &relay,
    };
    return zt_scan_run(survey->source, &relayed, err) ||
           (!relay.has_failed && note_problem(survey, err));
}

void zt_survey_end(struct zt_survey *survey)
{
    zt_drift_free(survey->drift);
    survey->drift = NULL;
    zt_buf_free(&survey->soft_delete.value);
    zt_arena_free(&survey->arena);
}
