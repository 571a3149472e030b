#include "target/migration.h"

#include "base/log.h"
#include "sql/codes.h"
#include "target/alter.h"
#include "target/copy.h"
#include "target/ddl.h"
#include "target/refold.h"
#include "target/sizes.h"

/* Whether another way may get past the failure. */
static bool is_refusal(const struct zt_error *err)
{
    return err->kind == ZT_FAILED;
}

static bool is_too_wide(const struct zt_error *err)
{
    return err->sql_code == ZT_SQL_ROW_TOO_LARGE;
}

/* A failure in the swap itself is final, and sets `is_rebuilding`. */
static bool move_tables(struct zt_job *job, const struct zt_carry *carry, struct zt_error *err)
{
    const char *name = job->target->mapping->target;
    if (carry->fits_in_place) {
        if (zt_alter_tables(job, carry, err)) {
            return zt_state_write(job->target, &job->next, err);
        }
        if (!is_refusal(err) || is_too_wide(err)) {
            return false;
        }
    }
    zt_log_info("%s: copying its tables inside the target, for their new columns", name);
    struct zt_swap swap = {0};
    if (!zt_copy_tables(job, carry, &swap, err)) {
        if (err->kind != ZT_UNREACHABLE) {
            zt_ddl_abandon_work(job);
        }
        return false;
    }
    job->published.is_rebuilding = true;
    return zt_swap_in(job, &swap, err);
}

/* Meanwhile the job's next state is the published one, in the planned form. */
static bool try_layout(struct zt_job *job, const struct zt_job *last, const char **obstacle,
                       struct zt_error *err)
{
    struct zt_carry carry;
    if ((*obstacle = zt_carry_plan(job, last, &carry))) {
        return true;
    }
    struct zt_target_state planned = job->next;
    job->next = job->published;
    job->next.schema_count = planned.schema_count;
    job->next.columns_digest = planned.columns_digest;
    job->next.form_digest = planned.form_digest;
    bool ok = move_tables(job, &carry, err);
    if (ok) {
        job->published = job->next;
        planned.inventory_digest = job->next.inventory_digest;
    }
    job->next = planned;
    return ok;
}

/* As in a rebuild, long columns become TEXT and BLOB only once the server has refused them. */
static bool migrate(struct zt_job *job, const struct zt_job *last, const char **obstacle,
                    struct zt_error *err)
{
    bool is_narrower = false;
    if (!zt_refold_check(job, last, obstacle, err)) {
        return false;
    }
    if (*obstacle) {
        return true;
    }
    if (last->layout.is_fitted && !zt_job_fit_page(job, &is_narrower, err)) {
        return false;
    }
    return try_layout(job, last, obstacle, err) ||
           (is_too_wide(err) && !job->published.is_rebuilding &&
            zt_job_fit_page(job, &is_narrower, err) && is_narrower &&
            try_layout(job, last, obstacle, err));
}

bool zt_migrate(struct zt_job *job, const char **obstacle, struct zt_error *err)
{
    const struct zt_target_state *published = &job->published;
    if (published->schema_count >= job->table->schema_count ||
        published->pinned_to != job->next.pinned_to) {
        return true;
    }
    struct zt_job last = {
        .target = job->target, .view = job->view, .table = job->table, .published = *published};
    bool ok = true;
    if (!zt_job_look_back(&last)) {
        return true;
    }
    if (!zt_job_plan(&last, published->pinned_to, err)) {
        ok = is_refusal(err) || err->kind == ZT_NEEDS_FIX;
    } else {
        last.next.inventory_digest = job->next.inventory_digest;
        ok = zt_job_find_obstacle(&last, true) || last.new_erasures ||
             migrate(job, &last, obstacle, err);
    }
    if (!ok && is_refusal(err) && !published->is_rebuilding) {
        *obstacle = zt_arena_printf(&job->arena, "its rows could not be copied: %s", err->message);
        ok = true;
    }
    zt_arena_free(&last.arena);
    return ok;
}
