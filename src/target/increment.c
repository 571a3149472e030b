/* All removals go before all writes. The row that a removal's key then finds, in whatever
 * collation, is the outdated one, since the primary key leaves room for no other. */
#include "target/increment.h"

#include "base/index.h"
#include "base/log.h"
#include "rows/walk.h"
#include "sql/codes.h"
#include "sql/quote.h"
#include "target/ddl.h"
#include "target/difference.h"

#define MOST_LOOKED_UP 8

struct increment {
    struct zt_job *job;
    /* Nothing is sent until the last key is read, since new tables must be made first. */
    struct zt_difference difference;
    const char *obstacle;
};

/* Ends the export's steps, but as no failure. */
static bool give_up(struct increment *increment, const char *obstacle)
{
    increment->obstacle = obstacle;
    return false;
}

static bool check_new_days(struct zt_job *job, struct zt_error *err)
{
    struct zt_walk walk = {job->view, .shape = &job->shape};
    return job->next.complete_through <= job->published.complete_through ||
           zt_walk_conflicts(&walk, job->published.complete_through, err);
}

struct places {
    struct zt_place *items;
    size_t count;
    struct zt_index known; /* by name */
};

static void add_place(struct zt_job *job, struct places *places, struct zt_place place)
{
    const char *name = zt_place_name(&job->arena, job->target->mapping, place);
    if (!zt_index_put(&places->known, name, places)) {
        *ZT_APPEND(&job->arena, places->items, places->count) = place;
    }
}

/* The tables that must be there. */
static struct places find_places(struct increment *increment)
{
    struct zt_job *job = increment->job;
    struct places places = {0};
    for (size_t i = 0; i < increment->difference.removals.count; i++) {
        add_place(job, &places, increment->difference.removals.batches[i].place);
    }
    for (size_t i = 0; i < increment->difference.writes.count; i++) {
        add_place(job, &places, increment->difference.writes.batches[i].place);
    }
    int64_t day = 0;
    int64_t last = 0;
    zt_ddl_changes_days(job, &day, &last);
    for (day = ZT_MAX(day, job->published.complete_through + 1); day <= last; day++) {
        add_place(job, &places, (struct zt_place){ZT_PLACE_CHANGES, day});
    }
    zt_index_free(&places.known);
    return places;
}

/* The state takes note of them at once, or a transaction that fails would leave tables that call
 * for a rebuild. */
static bool make_missing_tables(struct zt_job *job, struct places places, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    ZT_LOCAL_BUF(made);
    bool ok = true;
    bool has_expired = false;
    for (size_t i = 0; ok && i < places.count; i++) {
        struct zt_place place = places.items[i];
        const struct zt_item *listed = zt_inventory_find(&job->inventory, place);
        const char *name = zt_place_name(&job->arena, target->mapping, place);
        if (!(listed && zt_item_is_published(listed)) &&
            (ok = zt_ddl_create_table(job, name, place, err))) {
            zt_sql_format(&made, "%s%N.%N", made.size ? ", " : "", target->database, name);
            has_expired |= place.kind == ZT_PLACE_EXPIRED;
        }
    }
    if (made.size == 0) {
        return ok;
    }
    if (ok && zt_ddl_settle(job, has_expired, err)) {
        return zt_state_write_inventory(target, job->next.inventory_digest, err);
    }
    /* It gave way before the view took them in. */
    struct zt_error later;
    if (err->kind == ZT_STOPPED &&
        !zt_sql_runf(target->sql, &later, "DROP TABLE %s", zt_buf_text(&made))) {
        zt_log_warning("%s will be rebuilt: %s", target->mapping->target, later.message);
    }
    return false;
}

/* DDL would commit the transaction, so this comes before it. Empty tables change no result. */
static bool provide_tables(struct increment *increment, struct zt_error *err)
{
    struct zt_job *job = increment->job;
    struct places places = find_places(increment);
    bool are_there = !job->is_listed && places.count <= MOST_LOOKED_UP;
    for (size_t i = 0; are_there && i < places.count; i++) {
        if (!zt_inventory_look_up(job->target, places.items[i], &are_there, err)) {
            return false;
        }
    }
    if (are_there) {
        return true;
    }
    if (!zt_job_list(job, err)) {
        return false;
    }
    const char *obstacle = zt_job_find_obstacle(job, true);
    return obstacle ? give_up(increment, obstacle) : make_missing_tables(job, places, err);
}

static bool send_batch(void *context, const struct zt_row_batch *batch, struct zt_error *err)
{
    struct increment *increment = context;
    const struct zt_target *target = increment->job->target;
    ZT_LOCAL_ARENA(arena);
    const char *table = zt_place_name(&arena, target->mapping, batch->place);
    if (!zt_row_batch_send(target->sql, target->database, table, batch, err)) {
        return err->sql_code == ZT_SQL_DUPLICATE_KEY &&
               give_up(increment, "its tables already have a row with a new row's key");
    }
    return batch->kind != ZT_ROW_BATCH_DELETE ||
           zt_sql_affected_rows(target->sql) == batch->row_count ||
           give_up(increment, "its tables lack rows that were published");
}

/* A rebuild gets past these limits, since it commits each batch, and may change types. */
static const char *find_limit(const struct zt_error *err)
{
    switch (err->sql_code) {
    case 1197: /* ER_TRANS_CACHE_FULL */
    case 1534: /* ER_BINLOG_ROW_LOGGING_FAILED */
        return "its changes pass the target's max_binlog_cache_size";
    case 1118: /* ER_TOO_BIG_ROWSIZE */
        return "a row is too large for its columns' types";
    case 1206: /* ER_LOCK_TABLE_FULL */
        return "its changes need more row locks than the target has room for";
    case 1180: /* ER_ERROR_DURING_COMMIT: Galera's wsrep_max_ws_size and wsrep_max_ws_rows */
    case 3100: /* ER_RUN_HOOK_ERROR: group_replication_transaction_size_limit */
        return "the target's cluster refuses its changes as one transaction";
    default:
        return NULL;
    }
}

/* The state goes first, so that a lock on its row wastes no work. */
static bool commit(struct increment *increment, struct zt_error *err)
{
    const struct zt_target *target = increment->job->target;
    ZT_LOCAL_BUF(state);
    zt_state_add_write(&state, target, &increment->job->next);
    if (zt_sql_runf(target->sql, err, "BEGIN") &&
        zt_sql_run(target->sql, zt_buf_bytes(&state), err) &&
        zt_staging_visit(&increment->difference.staged_removals, send_batch, increment, err) &&
        zt_staging_visit(&increment->difference.staged_writes, send_batch, increment, err) &&
        zt_sql_runf(target->sql, err, "COMMIT")) {
        return true;
    }
    if (!increment->obstacle) {
        increment->obstacle = find_limit(err);
    }
    struct zt_error later;
    if (!zt_sql_runf(target->sql, increment->obstacle ? err : &later, "ROLLBACK")) {
        increment->obstacle = NULL;
        zt_sql_interrupt(target->sql);
    }
    return false;
}

bool zt_increment_export(struct zt_job *job, struct zt_export_result *result, const char **obstacle,
                         struct zt_error *err)
{
    struct increment increment = {.job = job};
    bool ok = check_new_days(job, err) &&
              zt_difference_find(&increment.difference, job, &increment.obstacle, err) &&
              provide_tables(&increment, err) && commit(&increment, err);
    if (ok) {
        result->rows_written = increment.difference.writes.row_count;
        result->rows_removed = increment.difference.removals.row_count;
    }
    *obstacle = increment.obstacle;
    zt_difference_free(&increment.difference);
    return ok || *obstacle;
}
