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

#include "base/stop.h"
#include "sql/quote.h"
#include "target/claim.h"
#include "target/ddl.h"
#include "target/indexes.h"

#define FIRST_MYSQL_WITH_INVISIBLE_COLUMNS 80023
#define MOST_RENAMED_UNDER_A_VIEW 32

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

static bool copy_expired(struct zt_job *job, const char *copy, struct zt_error *err)
{
    const char *database = job->target->database;
    struct zt_sql *sql = job->target->sql;
    bool ok = zt_sql_runf(sql, err,
                          "CREATE TABLE %N.%N (ziptail_row bigint AUTO_INCREMENT INVISIBLE PRIMARY "
                          "KEY) ENGINE = InnoDB SELECT * FROM %N.%N WHERE FALSE",
                          database, copy, database, job->target->mapping->target);
    for (size_t i = 0; ok && i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (zt_item_is_published(entry) && entry->place.kind == ZT_PLACE_EXPIRED) {
            ok = zt_keep_going(err) && zt_sql_runf(sql, err, "INSERT INTO %N.%N SELECT * FROM %N.%N",
                                                   database, copy, database, entry->name);
        }
    }
    return ok;
}

/* For each table that it renames, MySQL 8 opens anew every view of it: minutes for 600 tables,
 * with all readers waiting. So a view of many first moves to one copy of the expired ones. *copy
 * is NULL if it stays as it is. */
static bool narrow_view(struct zt_job *job, const char **copy, struct zt_error *err)
{
    const struct zt_server *server = zt_sql_server(job->target->sql);
    *copy = NULL;
    if (server->is_mariadb || server->version < FIRST_MYSQL_WITH_INVISIBLE_COLUMNS ||
        zt_ddl_zipper_tables(job).count <= MOST_RENAMED_UNDER_A_VIEW) {
        return true;
    }
    const char *tables[] = {job->target->mapping->target, zt_ddl_work_name(job)};
    if (!copy_expired(job, tables[1], err) ||
        !zt_ddl_create_union(job, job->inventory.view->name, NULL, (struct zt_names){tables, 2},
                             err)) {
        return err->kind == ZT_FAILED;
    }
    *copy = tables[1];
    return true;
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
    const char *copy = NULL;
    bool has_view = has_own_view(job);
    if (has_view && job->target->mapping->is_single) {
        has_view = false;
        ZT_LOCAL_BUF(drop);
        zt_sql_format(&drop, "DROP VIEW %N.%N", job->target->database, job->inventory.view->name);
        if (!zt_ddl_run_gently(job, &drop, err)) {
            return false;
        }
    }
    if (has_view && !narrow_view(job, &copy, err)) {
        return false;
    }
    struct zt_names old = {0};
    struct zt_names retired = {0};
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (entry->owner != ZT_OWNER_MAPPING || entry->is_view) {
            continue;
        }
        const char *name = zt_ddl_work_name(job);
        add_rename(statement, job, entry->name, name);
        if (entry->has_place && (entry->place.kind == ZT_PLACE_MAIN ||
 (entry->place.kind == ZT_PLACE_EXPIRED && !copy))) {
            *ZT_APPEND(&job->arena, old.items, old.count) = entry->name;
            *ZT_APPEND(&job->arena, retired.items, retired.count) = name;
        }
    }
    if (!has_view) {
        return true;
    }
    if (copy) {
        *ZT_APPEND(&job->arena, retired.items, retired.count) = copy;
    }
    const char *bridge = NULL;
    if (old.count > 0 && !make_bridge(job, old, retired, &bridge, err)) {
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
    bool has_work = false;
    for (size_t i = 0; i < job->inventory.count; i++) {
        has_work |= job->inventory.entries[i].owner == ZT_OWNER_WORK;
    }
    /* The view may be reading work tables. */
    if (has_work && has_own_view(job) &&
        !zt_ddl_create_union(job, job->inventory.view->name, NULL, zt_ddl_zipper_tables(job),
                             err) &&
        err->kind != ZT_FAILED) {
        return false;
    }
    return zt_ddl_drop_work(job, err);
}
