/* All removals go before all writes. The row that a removal's key then finds, in whatever
 * collation, is the outdated one, since the primary key leaves room for no other. */
#include "target/increment.h"

#include <stdlib.h>

#include "base/log.h"
#include "rows/walk.h"
#include "sql/quote.h"
#include "store/changes.h"
#include "target/ddl.h"
#include "target/erasures.h"
#include "target/staging.h"
#include "target/ties.h"

#define FIRST_PAGE_BYTES ZT_MIB
#define PAGE_BYTES (6 * ZT_MIB)
#define MOST_LOOKED_UP 8
/* A tail has at most three expired rows, an open one and a change. */
#define MOST_IN_A_TAIL 5

static const char tied[] = "it has keys that are equal in their collation";

struct outdated {
    struct zt_row_batch written, removal;
    bool is_kept;
};

struct increment {
    struct zt_job *job;
    struct zt_index ties;
    struct zt_row_batch row;

    struct outdated outdated[MOST_IN_A_TAIL]; /* of the present key */
    size_t outdated_count;
    struct zt_buf key;

    struct zt_outbox removals, writes;
    /* Nothing is sent until the last key is read, since new tables must be made first. */
    struct zt_staging staged_removals, staged_writes;
    const char *obstacle;
};

/* Ends the export's steps, but as no failure. */
static bool give_up(struct increment *increment, const char *obstacle)
{
    increment->obstacle = obstacle;
    return false;
}

static bool end_key(struct increment *increment, struct zt_error *err)
{
    for (; increment->outdated_count > 0; increment->outdated_count--) {
        const struct outdated *old = &increment->outdated[increment->outdated_count - 1];
        if (!old->is_kept && !zt_outbox_add(&increment->removals, &old->removal, err)) {
            return false;
        }
    }
    return true;
}

static void set_row(struct zt_row_batch *batch, enum zt_row_batch_kind kind,
                    const struct zt_target_row *row)
{
    batch->kind = kind;
    batch->place = row->place;
    batch->form = row->form;
    zt_row_batch_set_row(batch, row->values);
}

static bool take_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct increment *increment = context;
    if (zt_tie_of(&increment->ties, row) != ZT_TIE_NONE) {
        return give_up(increment, tied);
    }
    if (!zt_bytes_equal(row->key, zt_buf_bytes(&increment->key))) {
        zt_buf_set(&increment->key, row->key);
        if (!end_key(increment, err)) {
            return false;
        }
    }
    if (row->is_outdated) {
        if (increment->outdated_count == MOST_IN_A_TAIL) {
            abort();
        }
        struct outdated *old = &increment->outdated[increment->outdated_count++];
        old->is_kept = false;
        set_row(&old->written, increment->row.kind, row);
        set_row(&old->removal, ZT_ROW_BATCH_DELETE, row);
        return zt_job_advance(increment->job, false, old->removal.text.size, err);
    }
    set_row(&increment->row, increment->row.kind, row);
    if (!zt_job_advance(increment->job, false, increment->row.text.size, err)) {
        return false;
    }
    for (size_t i = 0; i < increment->outdated_count; i++) {
        struct outdated *old = &increment->outdated[i];
        if (zt_place_compare(old->written.place, row->place) == 0 &&
            zt_bytes_equal(zt_buf_bytes(&old->written.text), zt_buf_bytes(&increment->row.text))) {
            old->is_kept = true;
            return true;
        }
    }
    return zt_outbox_add(&increment->writes, &increment->row, err);
}

static bool take_erased_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct increment *increment = context;
    struct zt_row_batch *removal = &increment->outdated[0].removal;
    set_row(removal, ZT_ROW_BATCH_DELETE, row);
    return zt_outbox_add(&increment->removals, removal, err);
}

/* The store no longer has their chains, so only the tables can say which rows those had. */
static bool gather_erased(struct increment *increment, struct zt_error *err)
{
    return !increment->job->new_erasures ||
           (zt_job_find_erased_rows(increment->job, take_erased_row, increment,
                                    &increment->obstacle, err) &&
            !increment->obstacle);
}

static bool gather(struct increment *increment, struct zt_error *err)
{
    struct zt_job *job = increment->job;
    uint64_t sequence = job->published.sequence;
    struct zt_target_rows rows = {job->view, &job->shape, &job->layout, take_row, increment};
    ZT_LOCAL_BUF(last_key);
    bool is_reordered = false;
    bool ok = zt_row_batch_choose_kind(job->target->sql, &job->layout.forms[ZT_PLACE_MAIN],
                                       &increment->row.kind, err);
    for (bool has_more = true, is_first = true; ok && has_more; is_first = false) {
        struct zt_bytes after = zt_buf_bytes(&last_key);
        struct zt_key_list keys;
        ok =
            zt_changes_page(job->view, job->table, sequence, is_first ? NULL : &after,
                            job->is_large ? PAGE_BYTES : FIRST_PAGE_BYTES, &keys, &has_more, err) &&
            zt_target_rows_of_changes(&rows, &keys, sequence, &is_reordered, err);
        if (keys.count > 0) {
            zt_buf_set(&last_key, keys.keys[keys.count - 1]);
        }
        zt_key_list_free(&keys);
    }
    if (is_reordered) {
        return give_up(increment, "a shard has a change that is dated before another's");
    }
    return ok && end_key(increment, err) && zt_outbox_flush(&increment->removals, err) &&
           zt_outbox_flush(&increment->writes, err);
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
    for (size_t i = 0; i < increment->removals.count; i++) {
        add_place(job, &places, increment->removals.batches[i].place);
    }
    for (size_t i = 0; i < increment->writes.count; i++) {
        add_place(job, &places, increment->writes.batches[i].place);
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
        zt_staging_visit(&increment->staged_removals, send_batch, increment, err) &&
        zt_staging_visit(&increment->staged_writes, send_batch, increment, err) &&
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

static void increment_free(struct increment *increment)
{
    zt_staging_free(&increment->staged_removals);
    zt_staging_free(&increment->staged_writes);
    for (size_t i = 0; i < MOST_IN_A_TAIL; i++) {
        zt_buf_free(&increment->outdated[i].written.text);
        zt_buf_free(&increment->outdated[i].removal.text);
    }
    zt_outbox_free(&increment->removals);
    zt_outbox_free(&increment->writes);
    zt_buf_free(&increment->key);
    zt_buf_free(&increment->row.text);
    zt_index_free(&increment->ties);
}

bool zt_increment_export(struct zt_job *job, struct zt_export_result *result, const char **obstacle,
                         struct zt_error *err)
{
    struct increment increment = {.job = job};
    const struct zt_server *server = zt_sql_server(job->target->sql);
    increment.staged_removals.folder = increment.staged_writes.folder =
        job->target->control->folder;
    increment.removals = (struct zt_outbox){
        .server = server, .take = zt_staging_add, .context = &increment.staged_removals};
    increment.writes = (struct zt_outbox){
        .server = server, .take = zt_staging_add, .context = &increment.staged_writes};
    zt_ties_index(&increment.ties, job->published.ties);
    bool ok = check_new_days(job, err) && gather_erased(&increment, err) &&
              gather(&increment, err) && provide_tables(&increment, err) && commit(&increment, err);
    if (ok) {
        result->rows_written = increment.writes.row_count;
        result->rows_removed = increment.removals.row_count;
    }
    *obstacle = increment.obstacle;
    increment_free(&increment);
    return ok || *obstacle;
}
