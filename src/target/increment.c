/* All removals go before all writes. The row that a removal's key then finds, in whatever
 * collation, is the outdated one, since the primary key leaves room for no other. */
#include "target/increment.h"

#include <stdlib.h>
#include <zstd.h>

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

/* Nothing is sent until the last key is read. Meanwhile, text in full would take much memory, and
 * reading the keys again would double the time. */
struct held_batch {
    struct zt_batch batch; /* without its text */
    struct zt_bytes packed;
    size_t text_size;
};

struct increment {
    struct zt_job *job;
    struct zt_index ties;
    struct zt_batch row;

    struct outdated outdated[MOST_IN_A_TAIL]; /* of the present key */
    size_t outdated_count;
    struct zt_buf key;

    struct zt_outbox removals, writes;
    struct held_batch *held;
    size_t held_count, text_size;
    struct zt_arena arena;
    const char *obstacle;
};

/* Ends the export's steps, but as no failure. */
static bool give_up(struct increment *increment, const char *obstacle)
{
    increment->obstacle = obstacle;
    return false;
}

static bool check_zstd(size_t result, struct zt_error *err)
{
    return !ZSTD_isError(result) ||
           ZT_FAIL(err, ZT_FAILED, "cannot hold the changed rows in memory: %s",
                   ZSTD_getErrorName(result));
}

static bool hold_batch(void *context, struct zt_batch *batch, struct zt_error *err)
{
    struct increment *increment = context;
    struct zt_bytes text = zt_buf_bytes(&batch->text);
    increment->text_size += text.size;
    if (increment->text_size >= MOST_TEXT_BYTES) {
        return give_up(increment, too_much);
    }
    ZT_LOCAL_BUF(packed);
    size_t room = ZSTD_compressBound(text.size);
    size_t size = ZSTD_compress(zt_buf_reserve(&packed, room), room, text.data, text.size, 1);
    if (!check_zstd(size, err)) {
        return false;
    }
    struct held_batch *held = ZT_APPEND(&increment->arena, increment->held, increment->held_count);
    held->batch = *batch;
    held->batch.text = (struct zt_buf){0};
    held->packed = zt_bytes_of(zt_arena_copy(&increment->arena, packed.data, size), size);
    held->text_size = text.size;
    return true;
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

static bool gather(struct increment *increment, struct zt_error *err)
{
    struct zt_job *job = increment->job;
    uint64_t sequence = job->published.sequence;
    struct zt_rows rows = {job->view, &job->shape, &job->layout, take_row, increment};
    struct zt_key_list keys = {0};
    bool ok = zt_view_changed_keys(job->view, job->table, sequence, MOST_KEY_BYTES, &keys, err) &&
              (!keys.is_cut_short || give_up(increment, too_much));
    if (ok && keys.count > 0) {
        ok = zt_batch_choose_kind(job->target->sql, &job->layout.forms[ZT_PLACE_MAIN],
                                  &increment->row.kind, err) &&
             zt_rows_of_changes(&rows, &keys, sequence, err) && end_key(increment, err) &&
             zt_outbox_flush(&increment->removals, err) && zt_outbox_flush(&increment->writes, err);
    }
    zt_key_list_free(&keys);
    return ok;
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

static bool send_batch(struct increment *increment, const struct held_batch *held,
                       struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    uint8_t *room = zt_buf_reserve(&text, held->text_size);
    text.size = ZSTD_decompress(room, held->text_size, held->packed.data, held->packed.size);
    if (!check_zstd(text.size, err)) {
        return false;
    }
    struct zt_batch batch = held->batch;
    batch.text = text;

    const struct zt_target *target = increment->job->target;
    const char *table = zt_place_name(&increment->arena, target->mapping, batch.place);
    if (!zt_batch_send(target->sql, target->database, table, &batch, err)) {
        return err->sql_code == ZT_SQL_DUPLICATE_KEY &&
               give_up(increment, "its tables already have a row with a new row's key");
    }
    return batch.kind != ZT_BATCH_DELETE || zt_sql_affected_rows(target->sql) == batch.row_count ||
           give_up(increment, "its tables lack rows that were published");
}

static bool send_batches(struct increment *increment, bool are_removals, struct zt_error *err)
{
    for (size_t i = 0; i < increment->held_count; i++) {
        const struct held_batch *held = &increment->held[i];
        if ((held->batch.kind == ZT_BATCH_DELETE) == are_removals &&
            !send_batch(increment, held, err)) {
            return false;
        }
    }
    return true;
}

static bool commit(struct increment *increment, struct zt_error *err)
{
    const struct zt_target *target = increment->job->target;
    if (!zt_sql_runf(target->sql, err, "BEGIN")) {
        return false;
    }
    if (send_batches(increment, true, err) && send_batches(increment, false, err) &&
        zt_state_write(target, &increment->job->next, err)) {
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
    zt_arena_free(&increment->arena);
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
    increment.removals = increment.writes = (struct zt_outbox){
        .server = zt_sql_server(job->target->sql), .take = hold_batch, .context = &increment};
    zt_ties_index(&increment.ties, job->published.ties);
    bool ok = gather(&increment, err) && provide_tables(&increment, err) && commit(&increment, err);
    if (ok) {
        result->rows_written = increment.writes.row_count;
        result->rows_removed = increment.removals.row_count;
    }
    *obstacle = increment.obstacle;
    increment_free(&increment);
    return ok || *obstacle;
}
