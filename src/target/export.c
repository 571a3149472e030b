/* The exports of target/target.h: whether to publish, and which way. */
#include "base/log.h"
#include "target/claim.h"
#include "target/ddl.h"
#include "target/increment.h"
#include "target/rebuild.h"

static bool check_claim(struct zt_job *job, bool continues, struct zt_error *err)
{
    const struct zt_store_state *store = zt_view_state(job->view);
    return zt_claim_check_store(job->target, &job->inventory, &job->published, store, job->table,
                                err) &&
           (continues || !job->published.exists || !job->inventory.has_own_tables ||
            zt_claim_check_copy(job->target, &job->published, store, job->table, err));
}

/* Why the published rows cannot be built upon, or NULL. */
static const char *find_obstacle(const struct zt_job *job, bool continues)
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
    if (strcmp(published->form_digest, job->next.form_digest) != 0) {
        return "its settings, columns or pin have changed";
    }
    if (strcmp(published->inventory_digest, job->next.inventory_digest) != 0) {
        return "its tables are not those of its last export";
    }
    return NULL;
}

static bool publish(struct zt_job *job, struct zt_export_options options,
                    struct zt_export_result *result, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    int64_t pinned_to = options.pin == ZT_PIN_SET    ? options.pin_day
                        : options.pin == ZT_PIN_KEEP ? job->published.pinned_to
                                                     : ZT_NO_DAY;
    result->is_pinned = pinned_to != ZT_NO_DAY;
    bool continues = false;
    if (!zt_claim_check_names(target, &job->inventory, err) ||
        !zt_job_continues(job, &continues, err) ||
        !(options.force || check_claim(job, continues, err)) || !zt_job_plan(job, pinned_to, err) ||
        !(job->inventory.has_state_table || zt_state_create_table(target, err)) ||
        !zt_ddl_drop_work(job, err)) {
        return false;
    }
    if (!options.full) {
        const char *obstacle = find_obstacle(job, continues);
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
    return zt_rebuild_export(job, result, err);
}

bool zt_target_export(const struct zt_target *target, zt_store_getter *get_store, void *context,
                      struct zt_export_options options, struct zt_export_result *result,
                      struct zt_error *err)
{
    *result = (struct zt_export_result){0};
    struct zt_job job;
    bool ok = zt_job_begin(&job, target, get_store, context, err) &&
              (!job.table || publish(&job, options, result, err));
    result->is_unloaded = !job.table;
    zt_job_end(&job);
    if (!ok && err->kind == ZT_NEEDS_FIX && err->sql_code) {
        struct zt_error cause = *err;
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s; `ziptail check` prints the GRANT that is needed",
                       cause.message);
    }
    return ok;
}

bool zt_target_read_pin(const struct zt_target *target, bool *is_pinned, int64_t *day,
                        struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_inventory inventory;
    struct zt_target_state state;
    if (!zt_inventory_read(target, &arena, false, &inventory, err) ||
        !zt_state_read(target, &inventory, &arena, &state, err)) {
        return false;
    }
    *is_pinned = state.pinned_to != ZT_NO_DAY;
    *day = state.pinned_to;
    return true;
}
