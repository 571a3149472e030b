#include "reconcile/key_change.h"

#include <unistr.h>

#include "base/charset.h"
#include "base/log.h"
#include "model/key.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "model/value.h"
#include "reconcile/refile.h"
#include "reconcile/survey.h"
#include "schema/identity.h"
#include "schema/publications.h"
#include "store/open_rows.h"

/* With its suffix, a retired table's name still fits a mapping. */
#define MOST_RETIRED_NAME_BYTES 48

/* The record as the change would leave it. */
struct outcome {
    struct zt_table draft;
    struct zt_redefined redefined;
};

static bool work_out(struct zt_key_job *job, struct zt_arena *arena, enum zt_key_rule rule,
                     struct outcome *outcome, struct zt_error *err)
{
    outcome->draft = *job->table;
    return zt_redefine_resume(arena, &outcome->draft, job->source->settings, rule,
                              &outcome->redefined, err);
}

static bool continues(const struct zt_key_job *job, const struct outcome *outcome)
{
    return zt_key_continues(zt_table_schema(job->table), zt_table_schema(&outcome->draft));
}

static bool fits_old_key(struct zt_key_job *job, struct zt_arena *arena, struct outcome *outcome)
{
    struct zt_error unsuited;
    return work_out(job, arena, ZT_KEY_STORED, outcome, &unsuited) && continues(job, outcome);
}

/* Does what capture does after any other statement. */
static void take_outcome(struct zt_key_job *job, const struct outcome *outcome, bool is_keyless)
{
    struct zt_table *table = job->table;
    struct zt_key_change change = table->key_change;
    const struct zt_redefined *redefined = &outcome->redefined;
    struct zt_suspension cause = {.since = change.since,
                                  .cause = change.transaction[0] ? ZT_CAUSE_DDL : ZT_CAUSE_REVIEW,
                                  .transaction = change.transaction,
                                  .rows_still_fit = true,
                                  .is_keyless = is_keyless,
                                  .impact = redefined->impact};
    /* A refile may split the periods of complete days. */
    bool revises = !continues(job, outcome) ||
                   change.since < zt_end_of_complete_days(&zt_writer_state(job->writer)->progress);
    *table = outcome->draft;
    table->revision += revises;
    struct zt_arena *arena = zt_writer_save_table(job->writer, table);
    /* The key's index was all that it waited for. */
    if (redefined->keeps_rows && table->suspension.changed_no_row) {
        zt_table_finish_rescan(table, true, table->cascaded_since);
    }
    if (!redefined->keeps_rows || (redefined->has_defaults && table->state != ZT_TABLE_FOLLOWED)) {
        zt_table_suspend(arena, table, cause);
        return;
    }
    if (redefined->has_defaults) {
        table->schemas[table->schema_count - 1].fill_sequence =
            zt_writer_keep_sequence(job->writer);
        zt_writer_end(job->writer, zt_bytes_text(change.transaction));
    }
    if (is_keyless) {
        cause.cause = ZT_CAUSE_KEY_INDEX;
        cause.changed_no_row = true;
        zt_table_suspend(arena, table, cause);
    }
}

static bool is_converted_plainly(const struct zt_column *column)
{
    return zt_column_is_utf8(column) || strcmp(column->charset, "latin1") == 0 ||
           strcmp(column->charset, "ascii") == 0;
}

/* Whether the server has left this text as it was, in any sql_mode. */
static bool has_stayed(const struct zt_column *from, struct zt_value value,
                       const struct zt_column *to)
{
    ZT_LOCAL_BUF(unicode);
    ZT_LOCAL_BUF(recoded);
    if (value.kind != ZT_VALUE_BYTES || !zt_column_is_text(from) ||
        (strcmp(from->charset, to->charset) != 0 &&
         !(is_converted_plainly(from) && is_converted_plainly(to))) ||
        !zt_charset_to_utf8(&unicode, from->charset, value.bytes) ||
        !zt_charset_from_utf8(&recoded, to->charset, zt_buf_bytes(&unicode))) {
        return false;
    }
    size_t length = u8_mbsnlen(unicode.data, unicode.size);
    return length <= to->length &&
           !(to->type == ZT_TYPE_CHAR && length > 0 && unicode.data[unicode.size - 1] == ' ');
}

static bool check_live_rows(struct zt_view *view, const struct zt_table *table,
                            const struct zt_column *column, bool *is_kept, struct zt_error *err)
{
    struct zt_open_rows rows = {.cursor = zt_cursor_open(view, table)};
    enum zt_step step = ZT_STEP_END;
    *is_kept = true;
    while (*is_kept && (step = zt_open_rows_next(&rows, err)) == ZT_STEP_ITEM) {
        const struct zt_schema *schema = &table->schemas[rows.schema];
        size_t index = zt_schema_find_id(schema, column->id);
        *is_kept =
            index != ZT_NOT_FOUND &&
            has_stayed(&schema->columns[index],
                       zt_value_of(zt_row_cell(schema, zt_buf_bytes(&rows.row), index)), column);
    }
    zt_open_rows_close(&rows);
    return step != ZT_STEP_ERROR;
}

/* The statement alone cannot say that narrower text keeps its values, but the stored rows can. */
static bool prove_key_kept(struct zt_key_job *job, struct zt_view *view,
                           const struct zt_schema *schema, struct zt_error *err)
{
    const struct zt_table *table = job->table;
    const struct zt_key_change *change = &table->key_change;
    if (change->lineage_count == 0 || !change->adds_no_row || !change->removes_no_row ||
        table->state != ZT_TABLE_FOLLOWED) {
        return true;
    }
    for (size_t i = 0; i < schema->key_count; i++) {
        size_t index = schema->key[i].column;
        const struct zt_column *column = &schema->columns[index];
        struct zt_lineage *lineage = &change->lineages[index];
        if (!lineage->is_kept && lineage->column_id == column->id &&
            (column->type == ZT_TYPE_CHAR || column->type == ZT_TYPE_VARCHAR) &&
            !table->definition.traits[index].is_generated &&
            !check_live_rows(view, table, column, &lineage->is_kept, err)) {
            return false;
        }
    }
    return true;
}

/* The old key as `key` would list it, if a unique index is left on it after the change; or NULL. */
static const char *find_old_key(struct zt_key_job *job, struct zt_arena *arena)
{
    struct outcome outcome;
    if (!fits_old_key(job, arena, &outcome)) {
        return NULL;
    }
    struct zt_schema indexed = *zt_table_schema(&outcome.draft);
    for (size_t i = 0; i < job->table->definition.index_count; i++) {
        indexed.key = job->table->definition.indexes[i].parts;
        indexed.key_count = job->table->definition.indexes[i].part_count;
        if (zt_key_has_same_columns(zt_table_schema(job->table), &indexed)) {
            return zt_key_text(arena, &indexed);
        }
    }
    return NULL;
}

static void explain(struct zt_key_job *job, const struct zt_schema *schema,
                    const struct zt_misfit *misfit)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(text);
    const char *old_key = find_old_key(job, &arena);
    zt_buf_printf(&text, "the key is now %s, but history is stored by %s, and cannot be refiled: ",
                  zt_key_text(&arena, schema), zt_key_text(&arena, zt_table_schema(job->table)));
    if (misfit->column) {
        zt_buf_printf(&text, "a version of %s has no %s value for %s. ",
                      zt_day_text(zt_day_of(misfit->time)).text, misfit->column->sql_type,
                      misfit->column->name);
    } else {
        zt_buf_printf(&text, "on %s two rows had the same new key. ",
                      zt_day_text(zt_day_of(misfit->time)).text);
    }
    if (old_key) {
        zt_buf_printf(&text, "To go on under the old key, set `key: %s`. ", old_key);
    }
    zt_error_set(&job->problem, ZT_NEEDS_FIX,
                 "%sTo start a new history at the change, give each mapping of the table a new "
                 "`target`, and new `changes` if it has those; the old history stays in its "
                 "tables and in the store",
                 zt_buf_text(&text));
}

/* Writes the chains under the schema's key. They are not the table's yet. */
static bool write_chains(struct zt_key_job *job, struct zt_view *view,
                         const struct zt_schema *schema, struct zt_refiling **out,
                         struct zt_misfit *misfit, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    zt_log_info("refiling %s.%s, whose key has changed to %s", job->table->database,
                job->table->name, zt_key_text(&arena, schema));
    *out = zt_refiling_begin(job->writer, job->table, err);
    struct zt_refile chains = {view, job->table, schema, job->source->settings->store_path, *out};
    return *out && zt_refile_chains(&chains, misfit, err);
}

static bool refile(struct zt_key_job *job, struct zt_view *view, const struct zt_schema *schema,
                   struct zt_error *err)
{
    struct zt_table *table = job->table;
    struct zt_misfit misfit;
    struct outcome outcome;
    ZT_SCOPED(zt_refiling_close) struct zt_refiling *out = NULL;
    if (!write_chains(job, view, schema, &out, &misfit, err)) {
        return false;
    }
    if (misfit.is_found) {
        explain(job, schema, &misfit);
        size_t *old = &table->key_change.old_publications;
        *old = *old ? *old : table->publication_count;
        return true;
    }
    if (!prove_key_kept(job, view, schema, err) ||
        !work_out(job, zt_writer_save_table(job->writer, table), ZT_KEY_CONFIGURED_SO_FAR, &outcome,
                  err)) {
        return false;
    }
    take_outcome(job, &outcome, false);
    return zt_refiling_finish(out, err);
}

/* The operations that are left were filed under that key before, so they fit it. */
static bool refile_back(struct zt_key_job *job, struct zt_view *view, struct zt_error *err)
{
    struct zt_misfit misfit;
    ZT_SCOPED(zt_refiling_close) struct zt_refiling *out = NULL;
    if (!write_chains(job, view, zt_table_schema(job->table), &out, &misfit, err)) {
        return false;
    }
    if (misfit.is_found) {
        return ZT_FAIL(err, ZT_FAILED, "internal error: history does not fit its earlier key");
    }
    job->table->is_misfiled = false;
    job->table->revision++;
    return zt_refiling_finish(out, err);
}

static bool is_left_by_all(const struct zt_key_job *job)
{
    const struct zt_settings *settings = job->source->settings;
    const struct zt_capture_rules *rules = zt_rules_of(settings, job->table);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        if (zt_same_source(&settings->mappings[i].source, rules) &&
            !zt_table_is_left_by(job->table, &settings->mappings[i])) {
            return false;
        }
    }
    return true;
}

static const char *name_retired(struct zt_arena *arena, const struct zt_table *table)
{
    size_t size = ZT_MIN(strlen(table->name), MOST_RETIRED_NAME_BYTES);
    while (size > 0 && (table->name[size] & 0xC0) == 0x80) {
        size--;
    }
    return zt_arena_printf(arena, "%.*s" ZT_RETIRED_MARK "%u", (int)size, table->name,
                           zt_table_history_id(table));
}

static bool retire(struct zt_key_job *job, struct zt_view *view, struct zt_error *err)
{
    struct zt_table *table = job->retired;
    struct zt_key_change change = table->key_change;
    struct zt_operation close = {.kind = ZT_OP_CLOSE, .time.micros = change.since};
    struct zt_open_rows rows = {.cursor = zt_cursor_open(view, table)};
    enum zt_step step;
    while ((step = zt_open_rows_next(&rows, err)) == ZT_STEP_ITEM &&
           zt_writer_put(job->writer, table, rows.key, &close, err)) {
    }
    zt_open_rows_close(&rows);
    zt_writer_end(job->writer, zt_bytes_text(change.transaction));
    int64_t exact_until = zt_table_complete_until(table, change.since);
    if (exact_until < change.since && !table->suspension.changed_no_row) {
        zt_table_add_gap(zt_writer_save_table(job->writer, table), table,
                         (struct zt_gap){exact_until, change.since, "a change of the key"});
    }
    table->revision++;
    zt_table_retire(table);
    struct zt_arena *arena = zt_writer_save_table(job->writer, table);
    zt_renaming_move(arena, table,
                     (struct zt_table_name){table->database, name_retired(arena, table)}, false);
    zt_log_warning("%s.%s starts a new history. The old one is kept: to read or publish it, map "
                   "`source: %s` with its old `target`",
                   job->table->database, job->table->name,
                   zt_table_name_text(arena, zt_table_own_name(table)));
    return step == ZT_STEP_END;
}

/* The new history is empty until a rescan at the change, so that it misses no later row event. */
static bool start_anew(struct zt_key_job *job, struct zt_view *view, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_settings *settings = job->source->settings;
    const struct zt_progress *progress = &zt_writer_state(job->writer)->progress;
    struct zt_table *table = job->table;
    struct zt_table trial = {
        .database = table->database, .name = table->name, .renaming = table->renaming};
    bool has_changed = false;
    job->problem = (struct zt_error){0};
    if (!zt_identity_adopt(&arena, &trial, settings, &table->definition, 0, &has_changed,
                           &job->problem)) {
        return true;
    }
    job->retired = zt_writer_set_table_aside(job->writer, table);
    struct zt_key_change change = job->retired->key_change;
    struct zt_arena *own = zt_writer_save_table(job->writer, table);
    if (!zt_identity_adopt(own, table, settings, &job->retired->definition, change.since,
                           &has_changed, err)) {
        return false;
    }
    ZT_LOCAL_BUF(position);
    zt_position_add_text(&position, &progress->position);
    table->load_position = zt_arena_text(own, zt_buf_text(&position));
    table->load_time = (struct zt_moment){change.since, false};
    table->first_run = progress->position_time;
    table->unconfirmed_since = change.since;
    zt_publications_note(own, table, settings);
    zt_table_add_other_history(own, table, zt_writer_state(job->writer)->id, job->retired);
    zt_table_finish_load(table);
    zt_table_suspend(own, table,
                     (struct zt_suspension){.since = change.since,
                                            .cause = "the start of a history under a new key",
                                            .transaction = change.transaction[0]
                                                               ? change.transaction
                                                               : table->load_position,
                                            .rows_still_fit = true});
    return retire(job, view, err);
}

/* If the source has the old key again by now, the table passes the time in between with no index to
 * keep that unique, which capture can audit. */
static bool bridge_if_undone(struct zt_key_job *job, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_table *table = job->table;
    struct outcome outcome;
    if (!fits_old_key(job, &arena, &outcome)) {
        return true;
    }
    struct zt_survey survey = {.source = job->source, .table = table};
    bool suits = zt_survey_define(&survey, err);
    bool is_undone = suits && survey.live.exists && !zt_survey_finds_new_key(&survey);
    zt_survey_end(&survey);
    if (!is_undone) {
        return suits || zt_is_table_problem(err);
    }
    job->problem = (struct zt_error){0};
    if (!work_out(job, zt_writer_save_table(job->writer, table), ZT_KEY_STORED, &outcome, err)) {
        return false;
    }
    take_outcome(job, &outcome, true);
    return true;
}

static bool try_settings(struct zt_key_job *job, struct zt_view *view, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct outcome outcome;
    if (!work_out(job, &arena, ZT_KEY_CONFIGURED_SO_FAR, &outcome, &job->problem)) {
        zt_error_prefix(&job->problem, "where its key changed, at %s",
                        zt_instant_text(job->table->key_change.since).text);
        return true;
    }
    if (!continues(job, &outcome)) {
        return refile(job, view, zt_table_schema(&outcome.draft), err) &&
               (!job->problem.kind || !is_left_by_all(job) || start_anew(job, view, err));
    }
    if (!work_out(job, zt_writer_save_table(job->writer, job->table), ZT_KEY_CONFIGURED_SO_FAR,
                  &outcome, err)) {
        return false;
    }
    take_outcome(job, &outcome, false);
    return true;
}

bool zt_key_change_settle(struct zt_key_job *job, struct zt_error *err)
{
    bool ok = true;
    if (job->is_retry) {
        zt_error_set(&job->problem, ZT_NEEDS_FIX, "%s", job->table->hold.problem);
    } else {
        struct zt_view *view = zt_view_open_table(job->store, job->table->id, err);
        ok = view && (job->table->is_misfiled ? refile_back : try_settings)(job, view, err);
        zt_view_close(view);
    }
    return ok && (!job->problem.kind || bridge_if_undone(job, err)) &&
           zt_writer_commit(job->writer, false, err);
}
