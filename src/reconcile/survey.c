#include "reconcile/survey.h"

#include "base/log.h"
#include "schema/identity.h"

bool zt_survey_define(struct zt_survey *survey, struct zt_error *err)
{
    const struct zt_table *table = survey->table;
    survey->draft = *table;
    return zt_catalog_read(survey->source->sql, &survey->arena, table->database, table->name,
                           &survey->live, err) &&
           (!survey->live.exists ||
            (zt_identity_adopt(&survey->arena, &survey->draft, survey->source->settings,
                               &survey->live, 0, &survey->has_changed, err) &&
             zt_soft_delete_prepare(&survey->soft_delete, &survey->draft, err)));
}

bool zt_survey_begin(struct zt_survey *survey, struct zt_error *err)
{
    struct zt_error unsuited = {0};
    bool suits = zt_survey_define(survey, &unsuited);
    if (!suits && unsuited.kind != ZT_NEEDS_FIX) {
        *err = unsuited;
        return false;
    }
    survey->rewind = zt_rewind_new((struct zt_rewind_setup){
        .source = survey->source,
        .database = survey->table->database,
        .table = survey->table->name,
        .schema = suits && survey->live.exists ? zt_table_schema(&survey->draft) : NULL,
        .position = survey->position,
        .view = survey->view,
        .minds_cascades = survey->minds_cascades,
    });
    if (!zt_rewind_settle(survey->rewind, err)) {
        return false;
    }
    *err = unsuited;
    return suits || zt_survey_is_spoilt(survey);
}

bool zt_survey_is_spoilt(const struct zt_survey *survey)
{
    const struct zt_disruption *disruption = zt_rewind_disruption(survey->rewind);
    return disruption->has_ddl || disruption->has_misfit ||
           (disruption->has_unlogged_rows && !survey->tolerates_unlogged_rows);
}

struct relay {
    struct zt_survey *survey;
    const struct zt_scan *scan;
};

static bool take_row(void *context, struct zt_bytes row, struct zt_error *err)
{
    const struct relay *relay = context;
    relay->survey->rows++;
    return relay->scan ? relay->scan->row(relay->scan->context, row, err)
                       : zt_rewind_add_scanned(relay->survey->rewind, row, err);
}

static bool take_chunk(void *context, struct zt_bytes bookmark, struct zt_error *err)
{
    const struct relay *relay = context;
    const struct zt_survey *survey = relay->survey;
    zt_log_progress("%s %s.%s: %llu of about %llu rows", survey->activity, survey->table->database,
                    survey->table->name, (unsigned long long)survey->rows,
                    (unsigned long long)ZT_MAX(survey->rows, survey->expected_rows));
    return !relay->scan || relay->scan->chunk(relay->scan->context, bookmark, err);
}

bool zt_survey_scan(struct zt_survey *survey, const struct zt_scan *scan, struct zt_error *err)
{
    const struct zt_table *table = survey->table;
    if (zt_survey_is_spoilt(survey) || !survey->live.exists) {
        return true;
    }
    struct relay relay = {survey, scan};
    struct zt_scan relayed = {
        .database = table->database,
        .table = table->name,
        .schema = zt_table_schema(&survey->draft),
        .bookmark = scan ? scan->bookmark : (struct zt_bytes){0},
        .row = take_row,
        .chunk = take_chunk,
        .context = &relay,
    };
    survey->expected_rows = zt_scan_estimate(survey->source, table->database, table->name);
    if (zt_scan_run(survey->source, &relayed, err)) {
        return zt_rewind_advance(survey->rewind, err);
    }
    struct zt_error later;
    return err->kind == ZT_FAILED && zt_rewind_advance(survey->rewind, &later) &&
           zt_rewind_disruption(survey->rewind)->has_ddl;
}

void zt_survey_end(struct zt_survey *survey)
{
    zt_rewind_free(survey->rewind);
    zt_buf_free(&survey->soft_delete.value);
    zt_arena_free(&survey->arena);
}
