/* The exports of target/target.h: whether to publish, and which way. */
#include "base/log.h"
#include "target/claim.h"
#include "target/ddl.h"
#include "target/erasures.h"
#include "target/expiry.h"
#include "target/increment.h"
#include "target/lock.h"
#include "target/loss.h"
#include "target/migration.h"
#include "target/rebuild.h"
#include "target/union.h"

#define LONGEST_PAUSE (30 * ZT_SECOND)

/* An increment on the state's word, for tables that are audited. If it does not apply, *is_done is
 * false; *obstacle is set only if it was tried. */
static bool publish_unlisted(struct zt_job *job, struct zt_export_result *result, bool *is_done,
                             const char **obstacle, struct zt_error *err)
{
    bool continues = false;
    if (!zt_job_continues(job, &continues, err) ||
        !zt_job_plan(job, job->published.pinned_to, err)) {
        return false;
    }
    if (job->new_erasures || zt_job_find_obstacle(job, continues) ||
        job->published.retained_from != job->next.retained_from) {
        return true;
    }
    bool ok = zt_increment_export(job, result, obstacle, err);
    *is_done = !*obstacle;
    return ok;
}

static bool publish(struct zt_job *job, struct zt_export_options options,
                    struct zt_export_result *result, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    int64_t pinned_to = options.pin == ZT_PIN_SET    ? options.pin_day
                        : options.pin == ZT_PIN_KEEP ? job->published.pinned_to
                                                     : ZT_NO_DAY;
    result->is_pinned = pinned_to != ZT_NO_DAY;
    const char *obstacle = NULL;
    bool is_done = false;
    if (!job->is_listed && !publish_unlisted(job, result, &is_done, &obstacle, err)) {
        return false;
    }
    if (is_done) {
        return true;
    }
    bool continues = false;
    bool is_behind = false;
    job->is_forced = options.force;
    if (!zt_job_list(job, err) || !zt_union_recognize(job, err) ||
        !zt_claim_check_names(target, &job->inventory, err) ||
        !zt_job_continues(job, &continues, err) ||
        !(job->is_forced || zt_loss_check(job, continues, &is_behind, err)) ||
        !zt_job_plan(job, pinned_to, err) ||
        !(job->inventory.has_state_table || zt_state_create_table(target, err)) ||
        !zt_ddl_drop_work(job, err)) {
        return false;
    }
    /* The form has all erasures that the store knows of, so any other makes it differ. */
    if ((options.full || !continues ||
         strcmp(job->published.form_digest, job->next.form_digest) != 0) &&
        !zt_job_share_erasures(job, err)) {
        return false;
    }
    if (!options.full) {
        if (!obstacle && continues && !zt_migrate(job, &obstacle, err)) {
            return false;
        }
        obstacle = obstacle ? obstacle : zt_job_find_obstacle(job, continues);
        if (!obstacle && !(zt_union_renew(job, err) && zt_expiry_apply(job, &obstacle, err))) {
            return false;
        }
        if (!obstacle && !zt_increment_export(job, result, &obstacle, err)) {
            return false;
        }
        if (!obstacle) {
            return true;
        }
        if (job->published.exists) {
            zt_log_info("%s: rebuilding, since %s", target->mapping->target, obstacle);
        }
    }
    job->is_large = false;
    job->cost = 0;
    return zt_rebuild_export(job, result, err);
}

/* The tables are published all the same. */
static bool warn_of_new_view(struct zt_job *job, struct zt_error *err)
{
    const char *fault = NULL;
    bool ok = !job->has_made_view || zt_union_probe(job, &job->next, &fault, err);
    if (fault) {
        zt_log_warning("%s", fault);
    }
    return ok;
}

bool zt_target_export(const struct zt_target *target, zt_store_getter *get_store, void *context,
                      struct zt_export_options options, struct zt_export_result *result,
                      struct zt_error *err)
{
    bool ok = false;
    int64_t pause = 0;
    do {
        *result = (struct zt_export_result){0};
        struct zt_job job;
        ok = zt_job_begin(&job, target, get_store, context, err);
        int64_t started_at = zt_monotonic_now();
        ok = ok &&
             (!job.table || (publish(&job, options, result, err) && warn_of_new_view(&job, err)));
        result->is_unloaded = !job.table;
        result->stands_still = job.table && zt_table_is_cut(job.table);
        /* A blocked try is wasted, so a large one is not repeated at once. */
        pause = job.is_large ? ZT_MIN(zt_monotonic_now() - started_at, LONGEST_PAUSE) : 0;
        zt_job_end(&job);
    } while (!ok && zt_lock_is_the_cause(err) && zt_lock_wait(target, pause, err));
    if (!ok && err->kind == ZT_NEEDS_FIX && err->sql_code) {
        struct zt_error cause = *err;
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s; `ziptail check` prints the GRANT that is needed",
                       cause.message);
    }
    return ok;
}
