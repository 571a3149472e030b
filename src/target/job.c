#include "target/job.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/stop.h"
#include "target/claim.h"
#include "target/dialect.h"
#include "target/digest.h"
#include "target/sizes.h"

static bool lock(struct zt_job *job, struct zt_error *err)
{
    for (bool is_first = true; zt_keep_going(err); is_first = false) {
        struct zt_result result;
        if (!zt_sql_queryf(job->target->sql, &job->arena, &result, err,
                           "SELECT GET_LOCK(%Q, 1), CONNECTION_ID()", job->work_prefix)) {
            return false;
        }
        if (zt_result_number(&result, 0, 0)) {
            job->connection_id = zt_result_number(&result, 0, 1);
            return true;
        }
        if (is_first) {
            zt_log_info("%s: waiting for another export to finish", job->target->mapping->target);
        }
    }
    return false;
}

bool zt_job_begin(struct zt_job *job, const struct zt_target *target, zt_store_getter *get_store,
                  void *context, struct zt_error *err)
{
    *job = (struct zt_job){.target = target};
    job->work_prefix = zt_inventory_work_prefix(&job->arena, target);
    if (!zt_dialect_prepare(target->sql, err) || !lock(job, err)) {
        return false;
    }
    struct zt_store *store = get_store(context, err);
    job->view = store ? zt_view_open(store, err) : NULL;
    if (!job->view) {
        return false;
    }
    const struct zt_capture_rules *source = &target->mapping->source;
    const struct zt_table *table =
        zt_store_find_table(zt_view_state(job->view), source->database, source->table);
    job->table = table && table->state != ZT_TABLE_UNLOADED && table->schema_count ? table : NULL;
    return zt_inventory_read(target, &job->arena, false, &job->inventory, err) &&
           zt_state_read(target, &job->inventory, &job->arena, &job->published, err);
}

void zt_job_end(struct zt_job *job)
{
    /* If this fails the link is gone, and the lock goes with it. */
    struct zt_error ignored;
    if (job->connection_id &&
        !zt_sql_runf(job->target->sql, &ignored, "DO RELEASE_LOCK(%Q)", job->work_prefix)) {
        zt_sql_interrupt(job->target->sql);
    }
    zt_view_close(job->view);
    zt_arena_free(&job->arena);
}

static const char *digest_columns(struct zt_job *job)
{
    ZT_LOCAL_BUF(subject);
    for (size_t i = 0; i < ZT_COUNT(job->layout.forms); i++) {
        zt_form_add_definition(&subject, zt_sql_server(job->target->sql), &job->layout.forms[i]);
    }
    return zt_digest_text(&job->arena, &subject);
}

/* Of all that decides, beside the operations, what the rows are. */
static const char *digest_form(struct zt_job *job)
{
    ZT_LOCAL_BUF(subject);
    zt_buf_printf(&subject, "%s %s %s %zu %" PRId64 " %" PRId64, job->target->mapping->fingerprint,
                  job->next.columns_digest, job->next.history, job->table->schema_count,
                  job->shape.until, job->table->load_time.micros);
    return zt_digest_text(&job->arena, &subject);
}

/* The store counts only the settings that `run` has seen, and a restore takes its count back. So
 * the published revision also rises by itself, and never falls. */
static void plan_revision(struct zt_job *job)
{
    const struct zt_target_state *published = &job->published;
    const struct zt_mapping *mapping = job->target->mapping;
    ZT_LOCAL_BUF(subject);
    zt_buf_printf(&subject, "%s %s %" PRIu64, mapping->fingerprint, job->next.history,
                  (uint64_t)job->table->revision);
    job->next.revision_digest = zt_digest_text(&job->arena, &subject);
    bool has_changed = published->revision_digest[0] &&
                       strcmp(published->revision_digest, job->next.revision_digest) != 0;
    job->next.revision =
        ZT_MAX(zt_table_revision(job->table, mapping), published->revision + has_changed);
}

static bool read_label(struct zt_job *job, uint64_t sequence, const char **label,
                       struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    bool ok = sequence == 0 || zt_view_add_label(job->view, sequence, &text, err);
    *label = zt_arena_text(&job->arena, zt_buf_text(&text));
    return ok;
}

bool zt_job_plan(struct zt_job *job, int64_t pinned_to, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    int64_t until = pinned_to == ZT_NO_DAY ? INT64_MAX : zt_day_start(pinned_to + 1);
    if (!zt_shape_make(&job->arena, job->table, target->mapping, until, &job->shape, err) ||
        !zt_layout_make(target->sql, &job->arena, &job->shape, &job->layout, err)) {
        return false;
    }
    struct zt_findings findings = {0};
    zt_sizes_check(zt_sql_server(target->sql), &job->shape, &job->layout, &findings);
    if (findings.problems > 0) {
        *err = findings.first;
        return false;
    }
    const struct zt_store_state *store = zt_view_state(job->view);
    int64_t complete =
        zt_table_complete_through(job->table, zt_table_progress(store, job->table)->complete_until);
    job->next = zt_claim_describe(&job->arena, store, job->table);
    job->next.complete_through = pinned_to == ZT_NO_DAY ? complete : ZT_MIN(complete, pinned_to);
    job->next.pinned_to = pinned_to;
    plan_revision(job);
    job->next.schema_count = job->table->schema_count;
    job->next.columns_digest = digest_columns(job);
    job->next.form_digest = digest_form(job);
    job->next.inventory_digest = zt_inventory_digest(&job->arena, &job->inventory);
    job->next.ties = job->published.ties;
    return read_label(job, job->next.sequence, &job->next.transaction, err);
}

bool zt_job_continues(struct zt_job *job, bool *continues, struct zt_error *err)
{
    const struct zt_target_state *published = &job->published;
    const struct zt_store_state *store = zt_view_state(job->view);
    *continues = strcmp(published->store_id, store->id) == 0 &&
                 published->store_epoch == store->epoch &&
                 published->sequence <= zt_table_progress(store, job->table)->sequence;
    /* A store whose folder was copied back has kept its epoch. */
    const char *label = "";
    if (*continues && !read_label(job, published->sequence, &label, err)) {
        return false;
    }
    *continues &= strcmp(label, published->transaction) == 0;
    return true;
}
