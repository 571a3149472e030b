#include "target/job.h"

#include <inttypes.h>

#include "model/retention.h"
#include "rows/merged_table.h"
#include "target/claim.h"
#include "target/dialect.h"
#include "target/digest.h"
#include "target/lock.h"
#include "target/sizes.h"

#define MOST_SMALL_COST (4 * ZT_MIB)
/* The server's work on a row, beside that on its bytes. */
#define COST_OF_A_PIECE 64
#define SPEAK_EVERY (ZT_TARGET_SILENCE_SECONDS * ZT_SECOND / 10)

const struct zt_table *zt_job_find_table(struct zt_job *job)
{
    const struct zt_capture_rules *source = &job->target->mapping->source;
    const struct zt_store_state *store = zt_view_state(job->view);
    const struct zt_target_state *published = &job->published;
    struct zt_merge_mark mark = {published->shards, published->sequence,
                                 published->complete_through};
    bool is_ours = published->exists && strcmp(published->store_id, store->id) == 0 &&
                   published->store_epoch == store->epoch;
    const struct zt_table *table =
        zt_published_table_from(&job->arena, store, job->target->mapping, is_ours ? &mark : NULL);
    if (!table || table->state == ZT_TABLE_UNLOADED || table->schema_count == 0 ||
        table->is_misfiled || zt_table_is_left_by(table, job->target->mapping)) {
        return NULL;
    }
    bool is_further =
        published->exists && published->retained_from > zt_retained_from(table) &&
        strcmp(published->history, zt_claim_describe(&job->arena, store, table).history) == 0;
    return is_further
               ? zt_retention_for_output(&job->arena, table, source, published->retained_from)
               : table;
}

bool zt_job_list(struct zt_job *job, struct zt_error *err)
{
    if (!job->is_listed) {
        job->is_listed = zt_inventory_read(job->target, &job->arena, false, &job->inventory, err);
        job->next.inventory_digest = zt_inventory_digest(&job->arena, &job->inventory);
    }
    return job->is_listed;
}

bool zt_job_begin(struct zt_job *job, const struct zt_target *target, zt_store_getter *get_store,
                  void *context, struct zt_error *err)
{
    const struct zt_export_control *control = target->control;
    bool is_audited = control && control->is_audited;
    *job = (struct zt_job){.target = target, .inventory.has_state_table = is_audited};
    job->work_prefix = zt_inventory_work_prefix(&job->arena, target);
    if (!zt_mapping_check_publishable(target->mapping, err) ||
        !(control || zt_target_prepare(target->sql, false, err)) ||
        !zt_lock_take(target, job->work_prefix, &job->connection_id, err) ||
        !(is_audited || zt_job_list(job, err)) ||
        !zt_state_read(target, &job->inventory, &job->arena, &job->published, err)) {
        return false;
    }
    job->speaks_at = zt_monotonic_now() + SPEAK_EVERY;
    int64_t since = job->published.exists ? zt_monotonic_now() - job->published.age : INT64_MIN;
    struct zt_store *store = get_store(context, since, err);
    job->view = store ? zt_view_open_table(store, control ? control->table : 0, err) : NULL;
    job->table = job->view ? zt_job_find_table(job) : NULL;
    return job->view;
}

void zt_job_end(struct zt_job *job)
{
    if (job->connection_id) {
        zt_lock_release(job->target, job->work_prefix);
    }
    zt_view_close(job->view);
    zt_arena_free(&job->arena);
}

bool zt_job_advance(struct zt_job *job, bool is_rebuild, size_t cost, struct zt_error *err)
{
    const struct zt_export_control *control = job->target->control;
    job->cost += cost + COST_OF_A_PIECE;
    if (control && atomic_load(control->is_stopping)) {
        return ZT_FAIL(err, ZT_STOPPED, "exports are stopping");
    }
    if (control && !job->is_large && job->cost > MOST_SMALL_COST) {
        job->is_large = control->may_grow(control->context, is_rebuild);
        if (!job->is_large) {
            return ZT_FAIL(err, ZT_STOPPED, "it is large, and has to wait for its turn");
        }
    }
    int64_t now = zt_monotonic_now();
    if (now < job->speaks_at) {
        return true;
    }
    job->speaks_at = now + SPEAK_EVERY;
    return zt_sql_runf(job->target->sql, err, "DO 0");
}

/* Of all that decides, beside the operations, what the rows are. */
static const char *digest_form(struct zt_job *job, size_t erasures)
{
    ZT_LOCAL_BUF(subject);
    zt_buf_printf(&subject, "%s %s %s %zu %" PRId64 " %" PRId64,
                  zt_table_fingerprint(job->table, job->target->mapping).text,
                  job->next.columns_digest, job->next.history, job->table->schema_count,
                  job->shape.until, job->table->load_time.micros);
    if (job->table->withdrawals) {
        zt_buf_printf(&subject, " withdrawn %" PRIu64, job->table->withdrawals);
    }
    if (job->table->first_id) { /* it has been refiled */
        zt_buf_printf(&subject, " %" PRIu32, job->table->id);
    }
    for (size_t i = 0; i < erasures; i++) {
        zt_buf_printf(&subject, " erased %s", job->table->erasures[i].erasure.id);
    }
    zt_merge_describe(&subject, job->table);
    return zt_digest_text(&job->arena, &subject);
}

/* Those that took whole chains since the last export, which an increment can follow. */
static size_t count_new_erasures(struct zt_job *job)
{
    const struct zt_table *table = job->table;
    for (size_t count = table->erasure_count; count-- > 0;) {
        const struct zt_table_erasure *entry = &table->erasures[count];
        if (entry->erasure.is_of_columns || entry->sequence <= job->published.sequence) {
            break;
        }
        if (strcmp(job->published.form_digest, digest_form(job, count)) == 0) {
            return table->erasure_count - count;
        }
    }
    return 0;
}

static void note_layout(struct zt_job *job)
{
    job->next.columns_digest =
        zt_layout_digest(&job->arena, zt_sql_server(job->target->sql), &job->layout);
    job->next.form_digest = digest_form(job, job->table->erasure_count);
    job->new_erasures = count_new_erasures(job);
}

/* The store counts only the settings that `run` has seen, and a restore takes its count back. So
 * the published revision also rises by itself, and never falls. */
static void plan_revision(struct zt_job *job)
{
    const struct zt_target_state *published = &job->published;
    const struct zt_mapping *mapping = job->target->mapping;
    ZT_LOCAL_BUF(subject);
    zt_buf_printf(&subject, "%s %s %" PRIu64, zt_table_fingerprint(job->table, mapping).text,
                  job->next.history, (uint64_t)job->table->revision);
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

/* While its shards stand apart, a merged table holds no more than was published. */
static void stand_still(struct zt_job *job)
{
    const struct zt_target_state *published = &job->published;
    struct zt_target_state *next = &job->next;
    next->log_file = published->log_file;
    next->log_offset = published->log_offset;
    next->gtids = published->gtids;
    next->last_gap_end = published->last_gap_end;
    next->last_repair = published->last_repair;
    if (strcmp(next->form_digest, published->form_digest) == 0) {
        next->revision = published->revision;
        next->revision_digest = published->revision_digest;
    }
}

bool zt_job_plan(struct zt_job *job, int64_t pinned_to, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    int64_t until = pinned_to == ZT_NO_DAY ? INT64_MAX : zt_day_start(pinned_to + 1);
    if (!(zt_table_has_erased_all(job->table) || zt_fail_for_erasure(job->table, err)) ||
        !zt_shape_make(&job->arena, job->table, target->mapping, until, &job->shape, err) ||
        !zt_layout_make(target->sql, &job->arena, &job->shape, &job->layout, err) ||
        !zt_layout_follow(target->sql, &job->arena, &job->layout, job->published.columns_digest,
                          err)) {
        return false;
    }
    struct zt_findings findings = {0};
    zt_sizes_check(target, &job->layout, &findings);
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
    job->naming_schema = 0;
    note_layout(job);
    job->next.inventory_digest = job->is_listed ? zt_inventory_digest(&job->arena, &job->inventory)
                                                : job->published.inventory_digest;
    job->next.ties = job->published.ties;
    if (zt_table_is_cut(job->table)) {
        stand_still(job);
    }
    return read_label(job, job->next.sequence, &job->next.transaction, err);
}

bool zt_job_fit_page(struct zt_job *job, bool *has_changed, struct zt_error *err)
{
    struct zt_innodb innodb;
    if (!zt_dialect_read_innodb(job->target->sql, &innodb, err)) {
        return false;
    }
    *has_changed = zt_layout_fit_page(&job->layout, innodb.page_size);
    note_layout(job);
    return true;
}

bool zt_job_look_back(struct zt_job *job)
{
    size_t count = job->published.schema_count;
    if (count == 0 || count > job->table->schema_count) {
        return false;
    }
    struct zt_table *as_published = zt_arena_alloc(&job->arena, 1, sizeof *as_published);
    *as_published = *job->table;
    as_published->schema_count = count;
    job->table = as_published;
    return true;
}

bool zt_job_continues(struct zt_job *job, bool *continues, struct zt_error *err)
{
    const struct zt_target_state *published = &job->published;
    const struct zt_store_state *store = zt_view_state(job->view);
    *continues = strcmp(published->store_id, store->id) == 0 &&
                 published->store_epoch == store->epoch &&
                 published->sequence <= zt_table_progress(store, job->table)->sequence &&
                 zt_table_has_repair(job->table, published->last_repair);
    /* A store whose folder was copied back has kept its epoch. */
    const char *label = "";
    if (*continues && !read_label(job, published->sequence, &label, err)) {
        return false;
    }
    *continues &= strcmp(label, published->transaction) == 0 ||
                  (!label[0] && published->sequence < job->table->retention.first_labelled);
    return true;
}

const char *zt_job_find_obstacle(const struct zt_job *job, bool continues)
{
    const struct zt_target_state *published = &job->published;
    if (!published->exists) {
        return "it has not been published";
    }
    if (published->is_rebuilding) {
        return "its last rebuild was cut short";
    }
    if (!continues) {
        return "the store is not the one that published it";
    }
    if (!zt_merge_has_all(job->table, published->shards)) {
        return "a shard is no longer one of its shards";
    }
    if (strcmp(published->form_digest, job->next.form_digest) != 0 && !job->new_erasures) {
        return "its settings, columns or pin have changed, or history was erased";
    }
    if (published->sequence < job->table->retention.last_pruned) {
        return "`retain` has removed changes that it had not got yet";
    }
    if (published->retained_from > job->next.retained_from) {
        return "the store has history again that `retain` had removed";
    }
    if (published->retained_from != job->next.retained_from && published->pinned_to != ZT_NO_DAY &&
        published->pinned_to < job->next.retained_from) {
        return "it is pinned to a day that is no longer retained, and loses the rows that have "
               "ended since";
    }
    if (strcmp(published->inventory_digest, job->next.inventory_digest) != 0) {
        return "its tables are not those of its last export";
    }
    return NULL;
}
