#include "reconcile/renamed.h"

#include "base/log.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "schema/identity.h"

bool zt_renamed_look_up(struct zt_survey *survey, struct zt_error *err)
{
    const struct zt_table *table = survey->table;
    const struct zt_capture_rules *rules = zt_rules_of(survey->source->settings, table);
    if (!zt_renaming_is_applied(table, rules) && table->state != ZT_TABLE_UNLOADED) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "it has a history of its own, so it cannot take over that of %s.%s, which "
                       "`renamed_from` names: remove the setting, or give up its own with "
                       "`ziptail forget --table '%s'`",
                       rules->renamed_from.database, rules->renamed_from.table,
                       zt_table_name_text(&survey->arena, zt_source_name(rules)));
    }
    if (!zt_renaming_is_applied(table, rules)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the store has no history of %s.%s, which `renamed_from` names: write the "
                       "`source` that the mapping had before, or remove the setting",
                       rules->renamed_from.database, rules->renamed_from.table);
    }
    struct zt_definition next = {0};
    bool ok = !zt_table_awaits_rename(table) ||
              zt_catalog_read(survey->source->sql, &survey->arena, rules->database, rules->table,
                              &next, err);
    survey->finds_next_name = ok && next.exists;
    return ok || zt_is_table_problem(err);
}

/* As when two tables swap names. */
static bool is_given_up(const struct zt_source *source, struct zt_table_name name)
{
    for (size_t i = 0; i < source->settings->mapping_count; i++) {
        if (zt_table_name_equal(source->settings->mappings[i].source.renamed_from, name,
                                source->server.folds_names)) {
            return true;
        }
    }
    return false;
}

bool zt_renamed_is_doubted(const struct zt_survey *survey)
{
    return survey->finds_next_name && !is_given_up(survey->source, survey->table->renaming.to);
}

void zt_renamed_judge(struct zt_survey *survey)
{
    const struct zt_table *table = survey->table;
    if (zt_renamed_is_doubted(survey) && !zt_survey_is_spoilt(survey)) {
        zt_error_set(&survey->problem, ZT_NEEDS_FIX,
                     "the source has a table %s.%s, but its log shows no rename of %s.%s to that "
                     "name: correct `source` or `renamed_from`, or remove the setting",
                     table->renaming.to.database, table->renaming.to.table, table->database,
                     table->name);
    }
}

bool zt_renamed_take_on_trust(struct zt_scan_job *job, int64_t time)
{
    struct zt_table *table = job->table;
    const struct zt_survey *survey = &job->survey;
    if (!survey->finds_next_name || !zt_table_is_detached(table) ||
        zt_survey_disruption(survey)->has_ddl) {
        return false;
    }
    struct zt_table old = {.database = table->database, .name = table->name};
    if (survey->live.exists && !table->renaming.is_proven &&
        !zt_rules_of(survey->source->settings, &old)) {
        return false;
    }
    zt_log_info("%s.%s is taken to be %s.%s now, though that part of the log is out of reach",
                table->database, table->name, table->renaming.to.database,
                table->renaming.to.table);
    struct zt_arena *arena = zt_writer_save_table(job->writer, table);
    zt_table_detach(arena, table, time, "a rename that the log does not show");
    zt_renaming_move(arena, table, table->renaming.to, false);
    return true;
}
