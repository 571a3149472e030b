/* RENAME cannot share a transaction with the state, so the steps are:
 *
 *   1. commit the state with `is_rebuilding`: whoever finds that rebuilds again
 *   2. one RENAME: the old tables to work names, the new ones to theirs
 *   3. point the view at the new tables
 *   4. commit the state
 *
 * The view must be right on both sides of step 2. Renaming another view into its place would not
 * do: a reader that gives way to the RENAME keeps the old view's list, and opens the new tables by
 * it. So the view either lists the same names before and after, or reads only a bridge and the
 * tables that stay. */
#include "target/swap.h"

#include "sql/codes.h"
#include "sql/quote.h"
#include "target/batch.h"
#include "target/claim.h"
#include "target/ddl.h"
#include "target/dialect.h"
#include "target/indexes.h"
#include "target/lock.h"

/* For each table that it renames, MySQL 8 opens anew every view of it, with all readers waiting:
 * 0.3 ms for each pair of a replaced table and a table of the view, or 100 s for 600 of both. */
#define MOST_REPLACED_UNDER_A_VIEW 64
/* Past this many, it pays to find the tables that can stay. */
#define MOST_REPLACED_UNSEEN 16

static bool has_own_view(const struct zt_job *job)
{
    return job->inventory.view && job->inventory.view->owner == ZT_OWNER_MAPPING;
}

static bool renames_slowly(const struct zt_job *job)
{
    const struct zt_server *server = zt_sql_server(job->target->sql);
    return !server->is_mariadb && !zt_dialect_is_mysql_57(server);
}

static bool has_same_columns(const struct zt_job *job)
{
    return strcmp(job->published.columns_digest, job->next.columns_digest) == 0;
}

bool zt_swap_is_dear(struct zt_job *job)
{
    return renames_slowly(job) && zt_ddl_zipper_tables(job).count > MOST_REPLACED_UNSEEN &&
           has_same_columns(job);
}

static bool drop_view(struct zt_job *job, struct zt_error *err)
{
    return zt_lock_runf(job->target, err, "DROP VIEW %N.%N", job->target->database,
                        job->inventory.view->name);
}

static bool check_foreign_keys(struct zt_job *job, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    ZT_LOCAL_BUF(names);
    for (size_t i = 0; i < job->inventory.count; i++) {
        if (job->inventory.entries[i].owner == ZT_OWNER_MAPPING) {
            zt_sql_format(&names, "%s%Q", names.size ? ", " : "", job->inventory.entries[i].name);
        }
    }
    struct zt_result keys = {0};
    if (names.size > 0 &&
        !zt_sql_queryf(
            target->sql, &job->arena, &keys, err,
            "SELECT table_schema, table_name, constraint_name, referenced_table_name "
            "FROM information_schema.key_column_usage WHERE referenced_table_schema = %Q "
            "AND referenced_table_name IN (%s) LIMIT 1",
            target->database, zt_buf_text(&names))) {
        return false;
    }
    if (keys.row_count == 0) {
        return true;
    }
    ZT_LOCAL_BUF(fix);
    zt_sql_format(&fix, "ALTER TABLE %N.%N DROP FOREIGN KEY %N", zt_result_text(&keys, 0, 0),
                  zt_result_text(&keys, 0, 1), zt_result_text(&keys, 0, 2));
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "a rebuild replaces %s, which would break a foreign key that refers to it; run "
                   "on the target: %s",
                   zt_result_text(&keys, 0, 3), zt_buf_text(&fix));
}

bool zt_swap_begin(struct zt_job *job, struct zt_error *err)
{
    /* Nobody can read a hidden view of ours, and a later inventory would not know it. */
    return check_foreign_keys(job, err) &&
           (!has_own_view(job) || !job->inventory.view->is_hidden || drop_view(job, err));
}

/* Whether the view, with empty tables added for the new names, will suit the successors too. */
static bool view_can_stay(struct zt_job *job, const struct zt_swap *swap)
{
    const struct zt_target_state *published = &job->published;
    size_t count = 0;
    size_t inherited = 0;
    for (size_t i = 0; i < swap->count; i++) {
        struct zt_place place = swap->successors[i].place;
        if (place.kind != ZT_PLACE_CHANGES) {
            count++;
            inherited += zt_inventory_find(&job->inventory, place) != NULL;
        }
    }
    return !published->is_rebuilding && strcmp(published->history, job->next.history) == 0 &&
           (swap->suits_view || has_same_columns(job)) &&
           strcmp(published->inventory_digest, job->next.inventory_digest) == 0 &&
           inherited + swap->kept.count == zt_ddl_zipper_tables(job).count &&
           !(renames_slowly(job) && count > MOST_REPLACED_UNDER_A_VIEW);
}

static bool widen_view(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err)
{
    /* A migration that was cut short may have given the view a column that is not wanted now. */
    bool is_outdated =
        has_same_columns(job) && job->published.schema_count != job->next.schema_count;
    for (size_t i = 0; i < swap->count; i++) {
        struct zt_place place = swap->successors[i].place;
        if (place.kind == ZT_PLACE_EXPIRED && !zt_inventory_find(&job->inventory, place)) {
            is_outdated = true;
            const char *name = zt_place_name(&job->arena, job->target->mapping, place);
            if (!zt_ddl_create_table(job, name, place, err)) {
                return false;
            }
        }
    }
    return !is_outdated || zt_ddl_settle(job, true, err);
}

static bool try_bridge(struct zt_job *job, struct zt_swap *swap, bool has_key,
                       zt_bridge_filler *fill, void *context, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    swap->bridge = zt_ddl_work_name(job);
    return zt_ddl_create_table(job, swap->bridge, ZT_BRIDGE_PLACE, err) &&
           (has_key || zt_sql_runf(target->sql, err, "ALTER TABLE %N.%N DROP PRIMARY KEY",
                                   target->database, swap->bridge)) &&
           fill(context, swap, err);
}

/* Rows of different tables can tie in it. Then it goes without a key, if the server allows. */
static bool make_bridge(struct zt_job *job, struct zt_swap *swap, zt_bridge_filler *fill,
                        void *context, struct zt_error *err)
{
    if (try_bridge(job, swap, true, fill, context, err)) {
        return true;
    }
    if (err->sql_code != ZT_SQL_DUPLICATE_KEY) {
        return false;
    }
    if (try_bridge(job, swap, false, fill, context, err)) {
        return true;
    }
    swap->bridge = NULL;
    return err->kind == ZT_FAILED && err->sql_code;
}

bool zt_swap_prepare(struct zt_job *job, struct zt_swap *swap, zt_bridge_filler *fill,
                     void *context, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    if (!job->inventory.has_own_tables && !job->inventory.view) {
        return true;
    }
    if (!zt_inventory_read(target, &job->arena, false, &job->inventory, err) ||
        !zt_claim_check_names(target, &job->inventory, err)) {
        return false;
    }
    for (size_t i = 0; i < swap->count; i++) {
        const struct zt_item *old = zt_inventory_find(&job->inventory, swap->successors[i].place);
        if (!zt_item_check_owner(target, old, err) ||
            (old && !zt_indexes_copy(job, old, swap->successors[i].work_name, err))) {
            return false;
        }
    }
    if (!has_own_view(job) || target->mapping->is_single) {
        return true;
    }
    /* Widening fails if someone has altered the old tables. */
    swap->needs_bridge = !view_can_stay(job, swap);
    if (!swap->needs_bridge && !widen_view(job, swap, err)) {
        swap->needs_bridge = true;
        if (err->kind != ZT_FAILED) {
            return false;
        }
    }
    return !swap->needs_bridge || make_bridge(job, swap, fill, context, err);
}

static bool divert_view(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err)
{
    if (!has_own_view(job) || !(swap->needs_bridge || job->target->mapping->is_single)) {
        return true;
    }
    if (!swap->bridge) {
        return drop_view(job, err);
    }
    struct zt_names tables = {0};
    *ZT_APPEND(&job->arena, tables.items, tables.count) = swap->bridge;
    for (size_t i = 0; i < swap->kept.count; i++) {
        *ZT_APPEND(&job->arena, tables.items, tables.count) =
            zt_place_name(&job->arena, job->target->mapping,
                          (struct zt_place){ZT_PLACE_EXPIRED, swap->kept.days[i]});
    }
    return zt_ddl_create_union(job, job->inventory.view->name, NULL, tables, err);
}

static void add_rename(struct zt_buf *statement, const struct zt_job *job, const char *from,
                       const char *to)
{
    const char *database = job->target->database;
    zt_sql_format(statement, "%s %N.%N TO %N.%N", statement->size ? "," : "RENAME TABLE", database,
                  from, database, to);
}

/* One under an earlier `changes` name shows only now, and may hold another history. */
static bool is_to_go(const struct zt_job *job, const struct zt_swap *swap, const char *origin,
                     const struct zt_item *entry)
{
    return entry->origin &&
           (entry->has_place ? !zt_unchanged_has(&swap->kept, entry->place)
                             : job->is_forced || zt_claim_is_same_history(origin, entry->origin));
}

static bool rename_tables(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err)
{
    ZT_LOCAL_BUF(statement);
    const char *origin = zt_claim_origin(&job->arena, &job->next);
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (is_to_go(job, swap, origin, entry)) {
            add_rename(&statement, job, entry->name, zt_ddl_work_name(job));
        }
    }
    for (size_t i = 0; i < swap->count; i++) {
        add_rename(&statement, job, swap->successors[i].work_name,
                   zt_place_name(&job->arena, job->target->mapping, swap->successors[i].place));
    }
    return zt_lock_run(job->target, zt_buf_bytes(&statement), err);
}

bool zt_swap_in(struct zt_job *job, const struct zt_swap *swap, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    struct zt_target_state undecided = job->next;
    undecided.is_rebuilding = true;
    bool may_have_strays = job->published.exists || job->inventory.has_own_tables;
    return zt_inventory_read(target, &job->arena, may_have_strays, &job->inventory, err) &&
           zt_claim_check_names(target, &job->inventory, err) &&
           zt_state_write(target, &undecided, err) && divert_view(job, swap, err) &&
           rename_tables(job, swap, err) && zt_ddl_settle(job, true, err) &&
           zt_state_write(target, &job->next, err) && zt_ddl_drop_work(job, err);
}
