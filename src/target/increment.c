/* All removals go before all writes. The row that a removal's key then finds, in whatever
 * collation, is the outdated one, since the primary key leaves room for no other.
 *
 * The changes are walked twice, so that their rows need not be held: first for the removals and
 * for the tables that the writes need, and then to send the writes. */
#include "target/increment.h"

#include <stdlib.h>

#include "target/ddl.h"
#include "target/outbox.h"
#include "target/ties.h"

#define MOST_KEY_BYTES (24 * ZT_MIB)
#define MOST_TEXT_BYTES (48 * ZT_MIB)
/* A tail has at most three expired rows, an open one and a change. */
#define MOST_IN_A_TAIL 5

static const char too_much[] = "very many rows have changed";
static const char tied[] = "it has keys that are equal in their collation";

struct outdated {
    struct zt_batch written, removal;
    bool is_kept;
};

struct increment {
    struct zt_job *job;
    struct zt_key_list keys;
    struct zt_index ties;
    struct zt_batch row;
    bool is_second_walk;

    struct outdated outdated[MOST_IN_A_TAIL]; /* of the present key */
    size_t outdated_count;
    struct zt_buf key;

    struct zt_outbox removals, writes;
    struct zt_batch *kept_removals;
    size_t kept_count, text_size;
    const char *obstacle;
};

/* Ends the export's steps, but as no failure. */
static bool give_up(struct increment *increment, const char *obstacle)
{
    increment->obstacle = obstacle;
    return false;
}

static bool plan_batch(void *context, struct zt_batch *batch, struct zt_error *err)
{
    (void)err;
    struct increment *increment = context;
    increment->text_size += batch->text.size;
    if (batch->kind == ZT_BATCH_DELETE) {
        *ZT_APPEND(&increment->job->arena, increment->kept_removals, increment->kept_count) =
            *batch;
        batch->text = (struct zt_buf){0};
    }
    return increment->text_size < MOST_TEXT_BYTES || give_up(increment, too_much);
}

static bool send_batch(void *context, struct zt_batch *batch, struct zt_error *err)
{
    struct increment *increment = context;
    const struct zt_target *target = increment->job->target;
    const char *table = zt_place_name(&increment->job->arena, target->mapping, batch->place);
    if (!zt_batch_send(target->sql, target->database, table, batch, err)) {
        return err->sql_code == ZT_SQL_DUPLICATE_KEY &&
               give_up(increment, "its tables already have a row with a new row's key");
    }
    return batch->kind != ZT_BATCH_DELETE ||
           zt_sql_affected_rows(target->sql) == batch->row_count ||
           give_up(increment, "its tables lack rows that were published");
}

static bool end_key(struct increment *increment, struct zt_error *err)
{
    for (; increment->outdated_count > 0; increment->outdated_count--) {
        const struct outdated *old = &increment->outdated[increment->outdated_count - 1];
        if (!old->is_kept && !increment->is_second_walk &&
            !zt_outbox_add(&increment->removals, &old->removal, err)) {
            return false;
        }
    }
    return true;
}

static void set_row(struct zt_batch *batch, enum zt_batch_kind kind,
                    const struct zt_target_row *row)
{
    batch->kind = kind;
    batch->place = row->place;
    batch->form = row->form;
    zt_batch_set_row(batch, row->values);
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
        set_row(&old->removal, ZT_BATCH_DELETE, row);
        return true;
    }
    set_row(&increment->row, increment->row.kind, row);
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

static bool walk(struct increment *increment, struct zt_error *err)
{
    struct zt_job *job = increment->job;
    struct zt_rows rows = {job->view, &job->shape, &job->layout, take_row, increment};
    return zt_rows_of_changes(&rows, &increment->keys, job->published.sequence, err) &&
           end_key(increment, err) && zt_outbox_flush(&increment->removals, err) &&
           zt_outbox_flush(&increment->writes, err);
}

static bool plan(struct increment *increment, struct zt_error *err)
{
    struct zt_job *job = increment->job;
    struct zt_key_list *keys = &increment->keys;
    if (!zt_view_changed_keys(job->view, job->table, job->published.sequence, MOST_KEY_BYTES, keys,
                              err)) {
        return false;
    }
    if (keys->is_cut_short) {
        return give_up(increment, too_much);
    }
    return keys->count == 0 ||
           (zt_batch_choose_kind(job->target->sql, &job->layout.forms[ZT_PLACE_MAIN],
                                 &increment->row.kind, err) &&
            walk(increment, err));
}

struct new_tables {
    struct zt_index known; /* by name, whether it was there before or not */
    bool has_any, has_expired;
};

static bool provide_table(struct zt_job *job, struct new_tables *tables, struct zt_place place,
                          struct zt_error *err)
{
    const char *name = zt_place_name(&job->arena, job->target->mapping, place);
    const struct zt_item *listed = zt_inventory_find(&job->inventory, place);
    if (zt_index_put(&tables->known, name, tables) || (listed && zt_item_is_published(listed))) {
        return true;
    }
    tables->has_any = true;
    tables->has_expired |= place.kind == ZT_PLACE_EXPIRED;
    return zt_ddl_create_table(job, name, place, err);
}

/* DDL would commit the transaction, so this comes before it. Empty tables change no result. */
static bool provide_tables(struct increment *increment, struct zt_error *err)
{
    struct zt_job *job = increment->job;
    struct new_tables tables = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < increment->writes.count; i++) {
        ok = provide_table(job, &tables, increment->writes.batches[i].place, err);
    }
    int64_t day = 0;
    int64_t last = 0;
    zt_ddl_changes_days(job, &day, &last);
    for (day = ZT_MAX(day, job->published.complete_through + 1); ok && day <= last; day++) {
        ok = provide_table(job, &tables, (struct zt_place){ZT_PLACE_CHANGES, day}, err);
    }
    zt_index_free(&tables.known);
    return ok && (!tables.has_any || zt_ddl_settle(job, tables.has_expired, err));
}

static bool send_changes(struct increment *increment, struct zt_error *err)
{
    for (size_t i = 0; i < increment->kept_count; i++) {
        if (!send_batch(increment, &increment->kept_removals[i], err)) {
            return false;
        }
    }
    if (increment->writes.row_count == 0) {
        return true;
    }
    increment->is_second_walk = true;
    increment->writes.take = send_batch;
    increment->writes.row_count = 0;
    return walk(increment, err);
}

static bool commit(struct increment *increment, struct zt_error *err)
{
    const struct zt_target *target = increment->job->target;
    if (!zt_sql_runf(target->sql, err, "BEGIN")) {
        return false;
    }
    if (send_changes(increment, err) && zt_state_write(target, &increment->job->next, err)) {
        return zt_sql_runf(target->sql, err, "COMMIT");
    }
    struct zt_error later;
    if (!zt_sql_runf(target->sql, increment->obstacle ? err : &later, "ROLLBACK")) {
        increment->obstacle = NULL;
    }
    return false;
}

static void increment_free(struct increment *increment)
{
    for (size_t i = 0; i < increment->kept_count; i++) {
        zt_buf_free(&increment->kept_removals[i].text);
    }
    for (size_t i = 0; i < MOST_IN_A_TAIL; i++) {
        zt_buf_free(&increment->outdated[i].written.text);
        zt_buf_free(&increment->outdated[i].removal.text);
    }
    zt_outbox_free(&increment->removals);
    zt_outbox_free(&increment->writes);
    zt_buf_free(&increment->key);
    zt_buf_free(&increment->row.text);
    zt_index_free(&increment->ties);
    zt_key_list_free(&increment->keys);
}

bool zt_increment_export(struct zt_job *job, struct zt_export_result *result, const char **obstacle,
                         struct zt_error *err)
{
    struct increment increment = {.job = job};
    increment.removals = increment.writes = (struct zt_outbox){
        .server = zt_sql_server(job->target->sql), .take = plan_batch, .context = &increment};
    zt_ties_index(&increment.ties, job->published.ties);
    bool ok = plan(&increment, err) && provide_tables(&increment, err) && commit(&increment, err);
    if (ok) {
        result->rows_written = increment.writes.row_count;
        result->rows_removed = increment.removals.row_count;
    }
    *obstacle = increment.obstacle;
    increment_free(&increment);
    return ok || *obstacle;
}
