/* Scanned rows go straight to the store, and the rewind then overwrites those that had changed. */
#include "reconcile/load.h"

#include "base/log.h"
#include "base/wire.h"
#include "model/key.h"
#include "model/table_state.h"
#include "reconcile/load_times.h"
#include "schema/identity.h"
#include "schema/publications.h"

#define BOOKMARK_EVERY (2 * ZT_SECOND)

struct loader {
    struct zt_scan_job *job;
    const struct zt_capture_rules *rules;
    struct zt_load_columns columns;
    struct zt_buf terms; /* all that the stored rows depend on, but the schema */
    struct zt_buf key;
    int64_t committed_at;
};

static bool open_loader(struct loader *loader, struct zt_scan_job *job, struct zt_error *err)
{
    *loader =
        (struct loader){.job = job, .rules = zt_rules_of(job->survey.source->settings, job->table)};
    return zt_load_columns_find(loader->rules, zt_table_schema(&job->survey.draft),
                                &loader->columns, err);
}

static void close_loader(struct loader *loader)
{
    zt_buf_free(&loader->terms);
    zt_buf_free(&loader->key);
}

static void write_terms(struct loader *loader, const struct zt_position *position)
{
    const struct zt_table *draft = &loader->job->survey.draft;
    zt_buf_printf(&loader->terms, "%s %s:%llu %zu %zu %d %lld %u %d%s", position->server,
                  position->place.file, (unsigned long long)position->place.offset,
                  loader->columns.start_from, loader->columns.deleted_at,
                  loader->rules->has_load_day, (long long)loader->rules->load_day,
                  draft->soft_delete_column, draft->soft_delete_value != NULL,
                  draft->soft_delete_value ? draft->soft_delete_value : "");
}

/* The table's bookmark is the terms, and then the scan's. Empty if the load cannot go on there. */
static struct zt_bytes find_bookmark(const struct loader *loader)
{
    const struct zt_table *table = loader->job->table;
    struct zt_reader in = zt_reader_of(table->load_bookmark);
    bool fits =
        zt_bytes_equal(zt_read_sized(&in), zt_buf_bytes(&loader->terms)) &&
        zt_schema_equal(zt_table_schema(table), zt_table_schema(&loader->job->survey.draft));
    return fits ? zt_read_rest(&in) : (struct zt_bytes){0};
}

/* Rows may be in the store without a bookmark, so even the record is made anew. */
static void discard(struct zt_scan_job *job)
{
    struct zt_table *table = job->table;
    if (table->load_position) {
        zt_writer_renew_table(job->writer, table);
        job->survey.draft.database = table->database;
        job->survey.draft.name = table->name;
    }
    table->schema_count = table->column_name_count = table->alias_count = 0;
}

static bool start_afresh(struct loader *loader, const struct zt_position *position, int64_t time,
                         struct zt_error *err)
{
    struct zt_scan_job *job = loader->job;
    struct zt_table *table = job->table;
    ZT_LOCAL_BUF(text);
    discard(job);
    table->load_time = loader->rules->has_load_day
                           ? (struct zt_moment){loader->rules->load_day * ZT_DAY, true}
                           : (struct zt_moment){time, false};
    table->first_run = zt_writer_state(job->writer)->progress.position_time;
    zt_position_add_text(&text, position);
    table->load_position =
        zt_arena_text(zt_writer_save_table(job->writer, table), zt_buf_text(&text));
    if (zt_moment_instant(table->load_time) > table->first_run) {
        zt_log_warning("%s.%s: first_load.day is in the future, so changes to the loaded rows will "
                       "be dated no earlier than that",
                       table->database, table->name);
    }
    return zt_scan_job_adopt(job, zt_moment_instant(table->load_time), err) &&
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
    if (!zt_is_soft_deleted(&loader->job->survey.soft_delete, row)) {
        return true;
    }
    operation->kind = ZT_OP_LOADED_DELETED;
    operation->until = zt_row_moment(schema, row, loader->columns.deleted_at, table->load_time);
    return loader->columns.deleted_at != ZT_NOT_FOUND;
}

static bool take_row(void *context, struct zt_bytes row, struct zt_error *err)
{
    struct loader *loader = context;
    const struct zt_scan_job *job = loader->job;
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
    const struct zt_scan_job *job = loader->job;
    if (zt_monotonic_now() - loader->committed_at < BOOKMARK_EVERY) {
        return true;
    }
    ZT_LOCAL_BUF(whole);
    zt_write_sized(&whole, zt_buf_bytes(&loader->terms));
    zt_buf_add_bytes(&whole, bookmark);
    struct zt_arena *arena = zt_writer_save_table(job->writer, job->table);
    job->table->load_bookmark =
        zt_bytes_of(zt_arena_copy(arena, whole.data, whole.size), whole.size);
    job->table->loaded_rows = job->survey.rows;
    loader->committed_at = zt_monotonic_now();
    return zt_writer_commit(job->writer, false, err);
}

bool zt_load_scan(struct zt_scan_job *job, const struct zt_position *position, int64_t time,
                  struct zt_error *err)
{
    ZT_SCOPED(close_loader) struct loader loader;
    if (!open_loader(&loader, job, err)) {
        return false;
    }
    write_terms(&loader, position);
    struct zt_scan scan = {.bookmark = find_bookmark(&loader),
                           .row = take_row,
                           .chunk = take_chunk,
                           .context = &loader};
    if (scan.bookmark.size > 0) {
        job->survey.rows = job->table->loaded_rows;
        zt_log_info("resuming the load of %s.%s after %llu rows", job->table->database,
                    job->table->name, (unsigned long long)job->survey.rows);
    } else if (!start_afresh(&loader, position, time, err)) {
        return false;
    }
    loader.committed_at = zt_monotonic_now();
    return zt_survey_scan(&job->survey, &scan, err);
}

static bool take_back_changes(struct loader *loader, struct zt_error *err)
{
    const struct zt_scan_job *job = loader->job;
    struct zt_rewound_row found;
    enum zt_step step;
    while ((step = zt_rewind_next(job->survey.rewind, job->survey.index, &found, err)) ==
           ZT_STEP_ITEM) {
        struct zt_operation operation;
        bool is_kept = found.row.size > 0 && describe(loader, found.row, &operation);
        if (!zt_writer_put_loaded(job->writer, job->table, found.key, is_kept ? &operation : NULL,
                                  err)) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

bool zt_load_finish(struct zt_scan_job *job, int64_t time, struct zt_error *err)
{
    ZT_SCOPED(close_loader) struct loader loader;
    if (!open_loader(&loader, job, err) || !take_back_changes(&loader, err)) {
        return false;
    }
    zt_table_finish_load(job->table);
    job->table->loaded_rows = job->survey.rows;
    zt_publications_note(zt_writer_save_table(job->writer, job->table), job->table,
                         job->survey.source->settings);
    if (job->table->arrival.time && job->table->arrival.time < time) {
        zt_scan_job_add_gap(job, (struct zt_gap){job->table->arrival.time, time,
                                                 "its load could not stand where it arrived"});
    }
    zt_scan_job_admit_unlogged_rows(job, time);
    zt_scan_job_admit_cascades(job);
    zt_scan_job_doubt_keys(job, time);
    return true;
}

bool zt_load_abandon(struct zt_scan_job *job, struct zt_error *err)
{
    discard(job);
    /* With a schema, it gets the rows of the XA transactions that are prepared until the next try.
     */
    return job->survey.problem.kind || zt_scan_job_adopt(job, 0, err);
}
