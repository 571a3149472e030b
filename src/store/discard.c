#include "store/discard.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/stop.h"
#include "store/references.h"

static const enum zt_family table_families[] = {ZT_CHAINS, ZT_GAPS, ZT_CHANGES, ZT_REFERENCES,
                                                ZT_DAYS};

/* Deletes the rest of the chain that the range stands in. */
static bool discard_tail(struct zt_db *db, struct zt_range *chains, struct zt_bytes row_key,
                         struct zt_batch *batch, struct zt_error *err)
{
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(chains, &record, err)) == ZT_STEP_ITEM) {
        struct zt_chain_key key;
        if (!zt_chain_key_read(record.key, &key)) {
            return zt_db_bad_record(db, "an operation", err);
        }
        if (!zt_bytes_equal(key.row_key, row_key)) {
            return true;
        }
        zt_batch_delete(batch, record.key);
        zt_range_advance(chains);
    }
    return step == ZT_STEP_END;
}

/* Deletes a record of changes together with the operations after `sequence` that it lists. */
static bool discard_changes(struct zt_db *db, struct zt_record changes, uint64_t sequence,
                            struct zt_error *err)
{
    struct zt_change_id id;
    if (!zt_change_id_read(changes.key, &id)) {
        return zt_db_bad_record(db, "the change index", err);
    }
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    ZT_SCOPED(zt_range_close)
    struct zt_range *chains = zt_range_open(db, ZT_NAME(zt_table_start(ZT_CHAINS, id.table + 1)));
    struct zt_reader in = zt_reader_of(changes.value);
    struct zt_changes_head head = zt_changes_head_read(&in);
    zt_batch_delete(batch, changes.key);
    zt_batch_delete(batch, ZT_NAME(zt_day_name(id, head.day)));

    ZT_LOCAL_BUF(row_key);
    ZT_LOCAL_BUF(key);
    uint64_t first = head.is_one_transaction ? id.last_sequence : sequence + 1;
    enum zt_step step;
    while ((step = zt_list_read(&in, &row_key)) == ZT_STEP_ITEM) {
        zt_chain_key_write(&key, (struct zt_chain_key){id.table, zt_buf_bytes(&row_key), first});
        if (head.is_one_transaction) {
            zt_batch_delete(batch, zt_buf_bytes(&key));
            continue;
        }
        zt_range_seek(chains, zt_buf_bytes(&key));
        if (!discard_tail(db, chains, zt_buf_bytes(&row_key), batch, err)) {
            return false;
        }
    }
    return step == ZT_STEP_END ? zt_db_write(db, batch, err)
                               : zt_db_bad_record(db, "the change index", err);
}

bool zt_discard_operations(struct zt_db *db, uint32_t table, uint64_t sequence,
                           struct zt_error *err)
{
    ZT_SCOPED(zt_range_close)
    struct zt_range *index = zt_range_open(db, ZT_NAME(zt_table_start(ZT_CHANGES, table + 1)));
    zt_range_seek(index, ZT_NAME(zt_changes_name((struct zt_change_id){table, sequence + 1, 0})));
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(index, &record, err)) == ZT_STEP_ITEM) {
        if (!zt_keep_going(err) || !discard_changes(db, record, sequence, err)) {
            return false;
        }
        zt_range_advance(index);
    }
    return step == ZT_STEP_END && zt_references_discard_after(db, table, sequence, err);
}

static void mark_for_purge(struct zt_batch *batch, struct zt_name from, struct zt_name end)
{
    struct zt_name name = zt_family_name(ZT_PURGES);
    if (getentropy(name.data + name.size, sizeof(uint64_t)) != 0) {
        abort();
    }
    name.size += sizeof(uint64_t);
    ZT_LOCAL_BUF(span);
    zt_write_sized(&span, zt_name_bytes(&from));
    zt_buf_add_bytes(&span, zt_name_bytes(&end));
    zt_batch_put(batch, zt_name_bytes(&name), zt_buf_bytes(&span));
}

/* Looks first, since every range deletion slows all reads until it is compacted away. */
static bool discard_range(struct zt_db *db, struct zt_name from, struct zt_name end,
                          struct zt_error *err)
{
    ZT_SCOPED(zt_range_close) struct zt_range *range = zt_range_open(db, zt_name_bytes(&end));
    zt_range_seek(range, zt_name_bytes(&from));
    struct zt_record record;
    enum zt_step step = zt_range_peek(range, &record, err);
    if (step != ZT_STEP_ITEM) {
        return step == ZT_STEP_END;
    }
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_batch_delete_range(batch, zt_name_bytes(&from), zt_name_bytes(&end));
    mark_for_purge(batch, from, end);
    return zt_db_write(db, batch, err);
}

static bool discard_rest_of_family(struct zt_db *db, struct zt_name from, struct zt_error *err)
{
    struct zt_name end = {1, {(uint8_t)(from.data[0] + 1)}};
    return discard_range(db, from, end, err);
}

bool zt_discard_spare_labels(struct zt_db *db, const struct zt_store_state *state,
                             struct zt_error *err)
{
    uint64_t first = state->progress.sequence;
    for (size_t i = 0; i < state->table_count; i++) {
        first = ZT_MIN(first, state->tables[i]->retention.first_labelled);
    }
    return first == 0 || discard_range(db, zt_labels_name(0), zt_labels_name(first), err);
}

static int compare_numbers(const void *left, const void *right)
{
    const struct zt_parked *a = left;
    const struct zt_parked *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static bool discard_unlisted_parts(struct zt_db *db, const struct zt_store_state *state,
                                   struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(all);
    for (size_t i = 0; i <= state->other_count; i++) {
        struct zt_parked_list list = {0};
        if (!zt_stored_state_read_parked(db, i ? state->others[i - 1].cohort : ZT_MAIN_COHORT,
                                         &list, &arena, err)) {
            return false;
        }
        zt_buf_add(&all, list.transactions, list.count * sizeof *list.transactions);
    }
    struct zt_parked *shares = (void *)all.data;
    size_t count = all.size / sizeof *shares;
    if (count > 0) {
        qsort(shares, count, sizeof *shares, compare_numbers);
    }
    struct zt_name from = zt_family_name(ZT_PARTS);
    for (size_t i = 0; i < count; i++) {
        if (shares[i].parts > 0) {
            if (!discard_range(db, from, zt_part_name(shares[i].number, 0), err)) {
                return false;
            }
            from = zt_part_name(shares[i].number, shares[i].parts);
        }
    }
    return discard_rest_of_family(db, from, err);
}

bool zt_discard_uncommitted(struct zt_db *db, const struct zt_store_state *state,
                            const struct zt_numbering *numbering, struct zt_error *err)
{
    bool ok = discard_rest_of_family(db, zt_labels_name(numbering->sequence + 1), err) &&
              discard_unlisted_parts(db, state, err);
    for (size_t i = 0; ok && i < ZT_COUNT(table_families); i++) {
        ok = discard_rest_of_family(db, zt_table_start(table_families[i], numbering->table + 1),
                                    err);
    }
    for (size_t i = 0; ok && i < state->table_count; i++) {
        const struct zt_table *table = state->tables[i];
        ok = zt_discard_operations(db, table->id, zt_table_progress(state, table)->sequence, err) &&
             (!table->next_id || zt_discard_unowned(db, table->next_id, err));
    }
    return ok;
}

void zt_discard_table(struct zt_batch *batch, uint32_t table)
{
    zt_batch_delete(batch, ZT_NAME(zt_table_record_name(table)));
    zt_mark_table_for_purge(batch, table);
    for (size_t i = 0; i < ZT_COUNT(table_families); i++) {
        zt_batch_delete_range(batch, ZT_NAME(zt_table_start(table_families[i], table)),
                              ZT_NAME(zt_table_start(table_families[i], table + 1)));
    }
}

void zt_mark_table_for_purge(struct zt_batch *batch, uint32_t table)
{
    for (size_t i = 0; i < ZT_COUNT(table_families); i++) {
        mark_for_purge(batch, zt_table_start(table_families[i], table),
                       zt_table_start(table_families[i], table + 1));
    }
}

bool zt_discard_unowned(struct zt_db *db, uint32_t id, struct zt_error *err)
{
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_discard_table(batch, id);
    return zt_db_write(db, batch, err);
}
