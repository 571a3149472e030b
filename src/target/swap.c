/* RENAME cannot share a transaction with the state, so the steps are:
 *
 *   1. commit the state with `is_rebuilding`: whoever finds that rebuilds again
 *   2. one RENAME: the old tables to work names, the new ones to theirs
 *   3. point the view at the new tables
 *   4. commit the state
 *
 * A view names its tables, so between 2 and 3 the old one would read a mix, or fail. Step 2
 * therefore also brings in a bridge: a view of the old tables under their work names. */
#include "target/swap.h"

#include "sql/quote.h"
#include "target/claim.h"
#include "target/ddl.h"
#include "target/indexes.h"

static bool has_own_view(const struct zt_job *job)
{
    return job->inventory.view && job->inventory.view->owner == ZT_OWNER_MAPPING;
}

static void add_rename(struct zt_buf *statement, const struct zt_job *job, const char *from,
                       const char *to)
{
    const char *database = job->target->database;
    zt_sql_format(statement, "%s %N.%N TO %N.%N", statement->size ? "," : "RENAME TABLE", database,
                  from, database, to);
}

/* A view can only be made over names that exist, so stand-ins hold them meanwhile. *bridge is
 * NULL if someone has altered the old tables so that they make no union. */
static bool make_bridge(struct zt_job *job, struct zt_names old, struct zt_names retired,
                        const char **bridge, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    ZT_LOCAL_BUF(stand_ins);
    for (size_t i = 0; i < old.count; i++) {
        zt_sql_format(&stand_ins, "%s%N.%N", i ? ", " : "", target->database, retired.items[i]);
        if (!zt_sql_runf(target->sql, err, "CREATE VIEW %N.%N AS SELECT * FROM %N.%N",
                         target->database, retired.items[i], target->database, old.items[i])) {
            return false;
        }
    }
    *bridge = zt_ddl_work_name(job);
    if (!zt_ddl_create_union(job, *bridge, NULL, retired, err)) {
        *bridge = NULL;
        if (err->kind != ZT_FAILED) {
            return false;
        }
    }
    return zt_sql_runf(target->sql, err, "DROP VIEW %s", zt_buf_text(&stand_ins));
}

static bool add_retirements(struct zt_job *job, struct zt_buf *statement, struct zt_error *err)
{
    struct zt_names old = {0};
    struct zt_names retired = {0};
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (entry->owner != ZT_OWNER_MAPPING || entry->is_view) {
            continue;
        }
        const char *name = zt_ddl_work_name(job);
        add_rename(statement, job, entry->name, name);
        if (entry->has_place && entry->place.kind != ZT_PLACE_CHANGES) {
            *ZT_APPEND(&job->arena, old.items, old.count) = entry->name;
            *ZT_APPEND(&job->arena, retired.items, retired.count) = name;
        }
    }
    if (!has_own_view(job)) {
        return true;
    }
    const char *bridge = NULL;
    if (!job->target->mapping->is_single && old.count > 0 &&
        !make_bridge(job, old, retired, &bridge, err)) {
        return false;
    }
    add_rename(statement, job, job->inventory.view->name, zt_ddl_work_name(job));
    if (bridge) {
        add_rename(statement, job, bridge, job->inventory.view->name);
    }
    return true;
}

bool zt_swap_in(struct zt_job *job, const struct zt_successor *successors, size_t count,
                struct zt_error *err)
{
    const struct zt_target *target = job->target;
    ZT_LOCAL_BUF(statement);
    if (!zt_inventory_read(target, &job->arena, true, &job->inventory, err) ||
        !zt_claim_check_names(target, &job->inventory, err) ||
        !add_retirements(job, &statement, err)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const struct zt_successor *successor = &successors[i];
        const struct zt_item *old = zt_inventory_find(&job->inventory, successor->place);
        if (!zt_item_check_owner(target, old, err) ||
            (old && !zt_indexes_copy(job, old, successor->work_name, err))) {
            return false;
        }
        add_rename(&statement, job, successor->work_name,
                   zt_place_name(&job->arena, target->mapping, successor->place));
    }
    struct zt_target_state undecided = job->next;
    undecided.is_rebuilding = true;
    return zt_state_write(target, &undecided, err) && zt_ddl_run_gently(job, &statement, err) &&
           zt_ddl_settle(job, !target->mapping->is_single, err) &&
           zt_state_write(target, &job->next, err) && zt_ddl_drop_work(job, err);
}

bool zt_swap_clean_up(struct zt_job *job, struct zt_error *err)
{
    /* The view may be the bridge, which needs the work tables. */
    if (job->published.is_rebuilding && has_own_view(job) &&
        !zt_ddl_create_union(job, job->inventory.view->name, NULL, zt_ddl_zipper_tables(job),
                             err) &&
        err->kind != ZT_FAILED) {
        return false;
    }
    return zt_ddl_drop_work(job, err);
}
