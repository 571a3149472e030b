/* Scanned rows go straight to the store, and the rewind then overwrites those that had changed. */
#include "reconcile/load.h"

#include "base/log.h"
#include "base/wire.h"
#include "model/key.h"
#include "reconcile/load_times.h"
#include "reconcile/replay.h"
#include "schema/identity.h"
#include "source/visibility.h"

#define BOOKMARK_EVERY (2 * ZT_SECOND)

struct loader {
    struct zt_reconcile_job *job;
    const struct zt_capture_rules *rules;
    struct zt_table blank;
    struct zt_survey survey;
    struct zt_load_columns columns;

    struct zt_position position; /* where the load stands */
    int64_t time;
    bool stands_earlier; /* than the store */

    struct zt_buf terms; /* all that the stored rows depend on, but the schema */
    struct zt_buf key, bookmark;
    int64_t committed_at;
};

bool zt_load_check(const struct zt_survey *survey, struct zt_error *err)
{
    struct zt_load_columns columns;
    if (!survey->live.exists) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the source has no such table: create it, or check the spelling and letter "
                       "case under `tables`");
    }
    return zt_load_columns_find(zt_rules_of(survey->source->settings, survey->table),
                                zt_table_schema(&survey->draft), &columns, err);
}

static bool begin_survey(struct loader *loader, struct zt_error *err)
{
    struct zt_survey *survey = &loader->survey;
    zt_job_end_survey(survey);
    if (!zt_job_prepare_survey(loader->job, "loading", survey, err)) {
        return false;
    }
    survey->table = &loader->blank;
    survey->position = &loader->position;
    if (loader->stands_earlier) {
        zt_view_close(survey->view);
        survey->view = NULL;
        survey->minds_cascades = true;
        survey->tolerates_unlogged_rows = false;
    }
    return zt_survey_begin(survey, err);
}

/* Goes back to the oldest file, and from there past whatever cannot be taken back. */
static bool find_oldest_position(struct loader *loader, struct zt_error *err)
{
    const struct zt_progress *progress = &zt_writer_state(loader->job->writer)->progress;
    char limit[sizeof((struct zt_disruption *)0)->cause] = "";
    int64_t limit_time = INT64_MAX;
    loader->stands_earlier = true;
    if (!zt_oldest_position(loader->job->source, &loader->position, err)) {
        return false;
    }
    for (;;) {
        if (!begin_survey(loader, err)) {
            return false;
        }
        const struct zt_disruption *disruption = zt_rewind_disruption(loader->survey.rewind);
        if (!zt_survey_is_spoilt(&loader->survey)) {
            break;
        }
        if (zt_log_place_compare(&disruption->after.place, &progress->position.place) >= 0) {
            zt_log_info("%s.%s: the load cannot start earlier than now, for the log has %s",
                        loader->blank.database, loader->blank.name, disruption->cause);
            loader->stands_earlier = false;
            return true;
        }
        zt_position_copy(&loader->position, &disruption->after);
        memcpy(limit, disruption->cause, sizeof limit);
        limit_time = disruption->time;
    }
    loader->time = ZT_MIN(ZT_MIN(limit_time, zt_rewind_earliest_time(loader->survey.rewind)),
                          progress->position_time);
    zt_log_info("%s.%s: the load goes back to %s (%s:%llu), %s%s", loader->blank.database,
                loader->blank.name, zt_instant_text(loader->time).text, loader->position.place.file,
                (unsigned long long)loader->position.place.offset,
                limit[0] ? "just after " : "the start of the oldest binlog", limit);
    return true;
}

static bool choose_position(struct loader *loader, struct zt_error *err)
{
    const struct zt_progress *progress = &zt_writer_state(loader->job->writer)->progress;
    if (loader->rules->from_oldest_binlog && !find_oldest_position(loader, err)) {
        return false;
    }
    if (loader->stands_earlier) {
        return true;
    }
    zt_position_copy(&loader->position, &progress->position);
    loader->time = progress->position_time;
    return begin_survey(loader, err);
}

static void write_terms(struct loader *loader)
{
    const struct zt_table *draft = &loader->survey.draft;
    const struct zt_log_place *place = &loader->position.place;
    zt_buf_printf(
        &loader->terms, "%s %s:%llu %zu %zu %d %lld %u %d%s", loader->position.server, place->file,
        (unsigned long long)place->offset, loader->columns.start_from, loader->columns.deleted_at,
        loader->rules->has_load_day, (long long)loader->rules->load_day, draft->soft_delete_column,
        draft->soft_delete_value != NULL, draft->soft_delete_value ? draft->soft_delete_value : "");
}

/* The table's bookmark is the terms, and then the scan's. Empty if the load cannot go on there. */
static struct zt_bytes find_bookmark(const struct loader *loader)
{
    const struct zt_table *table = loader->job->table;
    struct zt_reader in = zt_reader_of(table->load_bookmark);
    bool fits = zt_bytes_equal(zt_read_sized(&in), zt_buf_bytes(&loader->terms)) &&
                zt_schema_equal(zt_table_schema(table), zt_table_schema(&loader->survey.draft));
    return fits ? zt_read_rest(&in) : (struct zt_bytes){0};
}

/* Rows may be in the store without a bookmark, so even the record is made anew. */
static void discard(struct loader *loader)
{
    struct zt_reconcile_job *job = loader->job;
    zt_writer_drop_table(job->writer, job->table);
    job->table = zt_writer_add_table(job->writer, job->table->database, job->table->name);
}

static bool start_afresh(struct loader *loader, struct zt_error *err)
{
    struct zt_reconcile_job *job = loader->job;
    struct zt_store_state *state = zt_writer_state(job->writer);
    ZT_LOCAL_BUF(position);
    if (job->table->schema_count > 0) {
        discard(loader);
    }
    struct zt_table *table = job->table;
    table->load_time = loader->rules->has_load_day
                           ? (struct zt_moment){loader->rules->load_day * ZT_DAY, true}
                           : (struct zt_moment){loader->time, false};
    table->first_run = state->progress.position_time;
    zt_position_add_text(&position, &loader->position);
    table->load_position = zt_arena_text(&state->arena, zt_buf_text(&position));
    if (zt_moment_instant(table->load_time) > table->first_run) {
        zt_log_warning("%s.%s: first_load.day is in the future, so changes to the loaded rows will "
                       "be dated no earlier than that",
                       table->database, table->name);
    }
    return zt_job_adopt(job, &loader->survey, zt_moment_instant(table->load_time), err) &&
           zt_writer_commit(job->writer, false, err);
}

/* False for a row that the load leaves out. */
static bool describe(const struct loader *loader, struct zt_bytes row,
                     struct zt_operation *operation)
{
    const struct zt_table *table = loader->job->table;
    const struct zt_schema *schema = zt_table_schema(table);
    *operation = (struct zt_operation){
        .kind = ZT_OP_OPEN,
        .origin = ZT_ORIGIN_LOAD,
        .time = zt_row_moment(schema, row, loader->columns.start_from, table->load_time),
        .row = row,
    };
    if (!zt_is_soft_deleted(&loader->survey.soft_delete, row)) {
        return true;
    }
    operation->kind = ZT_OP_LOADED_DELETED;
    operation->until = zt_row_moment(schema, row, loader->columns.deleted_at, table->load_time);
    return loader->columns.deleted_at != ZT_NOT_FOUND;
}

static bool take_row(void *context, struct zt_bytes row, struct zt_error *err)
{
    struct loader *loader = context;
    const struct zt_reconcile_job *job = loader->job;
    struct zt_operation operation;
    if (!describe(loader, row, &operation)) {
        return true;
    }
    zt_key_of_row(&loader->key, zt_table_schema(job->table), row);
    return zt_writer_put_loaded(job->writer, job->table, zt_buf_bytes(&loader->key), &operation,
                                err);
}

static bool take_chunk(void *context, struct zt_bytes bookmark, struct zt_error *err)
{
    struct loader *loader = context;
    const struct zt_reconcile_job *job = loader->job;
    if (!zt_writer_is_full(job->writer) &&
        zt_monotonic_now() - loader->committed_at < BOOKMARK_EVERY) {
        return true;
    }
    loader->bookmark.size = 0;
    zt_write_sized(&loader->bookmark, zt_buf_bytes(&loader->terms));
    zt_buf_add_bytes(&loader->bookmark, bookmark);
    job->table->load_bookmark = zt_buf_bytes(&loader->bookmark);
    job->table->loaded_rows = loader->survey.rows;
    zt_writer_save_table(job->writer, job->table);
    loader->committed_at = zt_monotonic_now();
    return zt_writer_commit(job->writer, false, err);
}

static bool take_back_changes(struct loader *loader, struct zt_error *err)
{
    const struct zt_reconcile_job *job = loader->job;
    struct zt_bytes key;
    struct zt_bytes row;
    enum zt_step step;
    while ((step = zt_rewind_next(loader->survey.rewind, &key, &row, err)) == ZT_STEP_ITEM) {
        struct zt_operation operation;
        bool is_kept = row.size > 0 && describe(loader, row, &operation);
        if (!zt_writer_put_loaded(job->writer, job->table, key, is_kept ? &operation : NULL, err)) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

static bool finish(struct loader *loader, struct zt_error *err)
{
    struct zt_reconcile_job *job = loader->job;
    struct zt_table *table = job->table;
    if (!take_back_changes(loader, err)) {
        return false;
    }
    table->state = ZT_TABLE_FOLLOWED;
    table->load_bookmark = (struct zt_bytes){0};
    table->loaded_rows = loader->survey.rows;
    zt_writer_save_table(job->writer, table);
    zt_job_admit_unlogged_rows(job, &loader->survey, loader->time);
    if ((loader->stands_earlier && !zt_replay(job, &loader->position, err)) ||
        !zt_writer_commit(job->writer, true, err)) {
        return false;
    }
    zt_log_info("loaded %s.%s: %llu rows", table->database, table->name,
                (unsigned long long)table->loaded_rows);
    return true;
}

static bool load(struct loader *loader, struct zt_error *err)
{
    struct zt_reconcile_job *job = loader->job;
    struct zt_survey *survey = &loader->survey;
    if (!choose_position(loader, err)) {
        return false;
    }
    if (!zt_survey_is_spoilt(survey)) {
        if (!zt_load_check(survey, err) ||
            !zt_load_columns_find(loader->rules, zt_table_schema(&survey->draft), &loader->columns,
                                  err)) {
            return false;
        }
        write_terms(loader);
        struct zt_scan scan = {.bookmark = find_bookmark(loader),
                               .row = take_row,
                               .chunk = take_chunk,
                               .context = loader};
        if (scan.bookmark.size > 0) {
            survey->rows = job->table->loaded_rows;
            zt_log_info("resuming the load of %s.%s after %llu rows", job->table->database,
                        job->table->name, (unsigned long long)survey->rows);
        } else if (!start_afresh(loader, err)) {
            return false;
        }
        loader->committed_at = zt_monotonic_now();
        if (!zt_survey_scan(survey, &scan, err)) {
            return false;
        }
    }
    if (!zt_survey_is_spoilt(survey)) {
        return finish(loader, err);
    }
    discard(loader);
    return zt_writer_commit(job->writer, false, err) && zt_job_put_off(job, survey, err);
}

bool zt_load(struct zt_reconcile_job *job, struct zt_error *err)
{
    struct loader loader = {
        .job = job,
        .rules = zt_rules_of(job->source->settings, job->table),
        .blank = {.database = job->table->database, .name = job->table->name},
    };
    bool ok = load(&loader, err);
    job->table->load_bookmark = (struct zt_bytes){0}; /* ours; the committed one stays */
    zt_job_end_survey(&loader.survey);
    zt_position_free(&loader.position);
    zt_buf_free(&loader.terms);
    zt_buf_free(&loader.key);
    zt_buf_free(&loader.bookmark);
    return ok;
}
