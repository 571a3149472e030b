#include "target/union.h"

#include "target/ddl.h"
#include "target/dialect.h"

static bool has_own_view(const struct zt_job *job)
{
    return job->inventory.view && job->inventory.view->owner == ZT_OWNER_MAPPING &&
           !job->target->mapping->is_single;
}

/* If it is not readable, `err` says why. */
static bool try_to_read(const struct zt_job *job, bool *is_readable, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    /* With no current database, MySQL 5.7 denies access to the parts of a nested view. */
    *is_readable = (!zt_dialect_is_mysql_57(zt_sql_server(target->sql)) ||
                    zt_sql_runf(target->sql, err, "USE %N", target->database)) &&
                   zt_sql_runf(target->sql, err, "SELECT 1 FROM %N.%N LIMIT 0", target->database,
                               job->inventory.view->name);
    return *is_readable || err->kind == ZT_FAILED || err->kind == ZT_NEEDS_FIX;
}

bool zt_union_recognize(struct zt_job *job, struct zt_error *err)
{
    struct zt_item *view = job->inventory.view;
    if (!view || !view->is_hidden) {
        return true;
    }
    view->owner = ZT_OWNER_MAPPING;
    bool was_left = strcmp(zt_inventory_digest(&job->arena, &job->inventory),
                           job->published.inventory_digest) == 0;
    bool is_readable = true;
    bool ok = !was_left || try_to_read(job, &is_readable, err);
    view->owner = is_readable ? ZT_OWNER_OTHER : ZT_OWNER_MAPPING;
    return ok;
}

static bool is_outdated(const struct zt_item *view)
{
    return view->is_hidden || view->is_outdated;
}

bool zt_union_renew(struct zt_job *job, struct zt_error *err)
{
    struct zt_item *view = job->inventory.view;
    if (!has_own_view(job) || !is_outdated(view)) {
        return true;
    }
    view->is_hidden = view->is_outdated = false;
    return zt_ddl_create_union(job, view->name, &job->layout.forms[ZT_PLACE_MAIN],
                               zt_ddl_zipper_tables(job), err) ||
           ZT_FAIL_IN(err, "cannot make the view %s again, so drop it", view->name);
}

bool zt_union_probe(struct zt_job *job, const struct zt_target_state *last_export,
                    const char **fault, struct zt_error *err)
{
    bool is_readable = true;
    *fault = NULL;
    if (has_own_view(job) && !try_to_read(job, &is_readable, err)) {
        return false;
    }
    if (is_readable) {
        return true;
    }
    bool has_other_tables = strcmp(zt_inventory_digest(&job->arena, &job->inventory),
                                   last_export->inventory_digest) != 0;
    const char *fix = is_outdated(job->inventory.view) || has_other_tables
                          ? "`ziptail export` makes it again"
                      : job->target->mapping->has_invoker_view
                          ? "if its tables were altered, run `ziptail export --full`"
                          : "if the account's grants come through a role, set "
                            "`target.view_security: invoker`; if its tables were altered, run "
                            "`ziptail export --full`";
    *fault = zt_arena_printf(&job->arena, "the view %s.%s cannot be read, since %s; %s",
                             job->target->database, job->inventory.view->name, err->message, fix);
    return true;
}
