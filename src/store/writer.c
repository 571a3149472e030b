/* Operations gather in a lot until a commit, or until it is full. Either way they are
 * sorted and spilled, and readers pass over them until the head record, which a commit writes
 * last, carries their sequence. So `batch` may be written at any time: outside a commit it holds
 * nothing that a reader would see. */
#include "store/writer.h"

#include <stdlib.h>

#include "store/discard.h"
#include "store/writer_handle.h"

#define LABELS_RECORD_BYTES (2 * ZT_KIB)
#define SYNC_INTERVAL ZT_SECOND

struct zt_writer *zt_writer_new(struct zt_store *store, uint32_t cohort,
                                const struct zt_store_state *identity,
                                const struct zt_progress *progress)
{
    struct zt_writer *writer = zt_alloc(1, sizeof *writer);
    struct zt_store_state *state = &writer->state;
    writer->store = store;
    writer->cohort = cohort;
    writer->batch = zt_batch_open();
    writer->spiller = (struct zt_spiller){.store = store, .batch = writer->batch};
    writer->behind = zt_write_behind_new();
    writer->synced_at = zt_monotonic_now();
    writer->committed = progress->sequence;
    state->id = zt_arena_text(&state->arena, identity->id);
    state->server_id = identity->server_id;
    state->epoch = identity->epoch;
    state->progress = *progress;
    state->progress.position = (struct zt_position){0};
    zt_position_copy(&state->progress.position, &progress->position);
    return writer;
}

void zt_writer_trim(struct zt_writer *writer)
{
    zt_write_behind_free(&writer->behind);
    zt_lot_free(&writer->lot);
}

void zt_writer_close(struct zt_writer *writer)
{
    if (!writer) {
        return;
    }
    zt_writer_trim(writer);
    for (size_t i = 0; i < writer->state.table_count; i++) {
        zt_table_record_free(writer->state.tables[i]);
    }
    free(writer->state.tables);
    zt_stored_state_free(&writer->state);
    zt_parking_free(&writer->parking);
    zt_buf_free(&writer->records.dropped);
    zt_batch_close(&writer->batch);
    zt_buf_free(&writer->labels);
    zt_buf_free(&writer->last_label);
    zt_buf_free(&writer->key);
    zt_buf_free(&writer->head);
    free(writer);
}

struct zt_store_state *zt_writer_state(struct zt_writer *writer)
{
    return &writer->state;
}

void zt_writer_observe(struct zt_writer *writer, struct zt_commit_observer observer)
{
    writer->observer = observer;
    if (observer.on_commit) {
        observer.on_commit(observer.context, writer->cohort, &writer->state, true);
    }
}

void zt_writer_list_table(struct zt_writer *writer, struct zt_table *table)
{
    struct zt_store_state *state = &writer->state;
    state->tables = zt_realloc(state->tables, state->table_count + 1, sizeof(struct zt_table *));
    state->tables[state->table_count++] = table;
}

void zt_writer_unlist_table(struct zt_writer *writer, const struct zt_table *table)
{
    struct zt_store_state *state = &writer->state;
    size_t kept = 0;
    for (size_t i = 0; i < state->table_count; i++) {
        if (state->tables[i] != table) {
            state->tables[kept++] = state->tables[i];
        }
    }
    state->table_count = kept;
}

static struct zt_table blank_table(struct zt_writer *writer, const char *database, const char *name)
{
    return (struct zt_table){.id = ++writer->store->numbering.table,
                             .database = database,
                             .name = name,
                             .cohort = writer->cohort};
}

struct zt_table *zt_writer_add_table(struct zt_writer *writer, const char *database,
                                     const char *name)
{
    struct zt_table blank = blank_table(writer, database, name);
    struct zt_table *table = zt_table_record_new(&blank);
    zt_writer_list_table(writer, table);
    zt_writer_save_table(writer, table);
    zt_writer_miss_parked(writer, table);
    return table;
}

struct zt_arena *zt_writer_save_table(struct zt_writer *writer, struct zt_table *table)
{
    zt_table_records_edit(&writer->records, table);
    return zt_table_record_arena(table);
}

struct zt_arena *zt_writer_save_discovery(struct zt_writer *writer)
{
    writer->has_edited_discovery = true;
    return &writer->state.arena;
}

void zt_writer_renew_table(struct zt_writer *writer, struct zt_table *table)
{
    struct zt_table blank = blank_table(writer, table->database, table->name);
    blank.hold = table->hold;
    blank.renaming = table->renaming;
    blank.arrival = table->arrival;
    blank.retention.configured_days = table->retention.configured_days;
    blank.retention.confirmed_days = table->retention.confirmed_days;
    zt_table_records_drop(&writer->records, table->id);
    zt_parking_renumber(&writer->parking, table->id, blank.id);
    zt_table_record_set(table, &blank);
    zt_writer_save_table(writer, table);
}

struct zt_table *zt_writer_set_table_aside(struct zt_writer *writer, struct zt_table *table)
{
    struct zt_table blank = blank_table(writer, table->database, table->name);
    struct zt_table *old = zt_table_record_new(table);
    blank.renaming = table->renaming;
    zt_writer_save_table(writer, old);
    zt_writer_list_table(writer, old);
    zt_parking_renumber(&writer->parking, table->id, blank.id);
    zt_table_record_set(table, &blank);
    zt_writer_save_table(writer, table);
    return old;
}

void zt_writer_drop_table(struct zt_writer *writer, struct zt_table *table)
{
    zt_table_records_drop(&writer->records, table->id);
    zt_parking_renumber(&writer->parking, table->id, 0);
    zt_writer_unlist_table(writer, table);
    zt_table_record_free(table);
}

static const struct zt_write_limits *limits_of(const struct zt_writer *writer)
{
    return writer->cohort == ZT_MAIN_COHORT ? &writer->store->limits : &writer->store->side_limits;
}

static struct zt_lot *seal_lot(struct zt_writer *writer)
{
    struct zt_lot *lot = &writer->lot;
    lot->ended_sequence = writer->state.progress.sequence;
    lot->current_sequence = writer->current;
    writer->is_current_spilled |= lot->changes.count > lot->ended_count;
    writer->generation++;
    return lot;
}

/* A lot is cheaper to write if it ends with a transaction, so the last one may take longer. The
 * first after a commit is smaller, since the other cores have nothing to do until it is full. */
static bool keep_memory_bounded(struct zt_writer *writer, struct zt_error *err)
{
    size_t share = limits_of(writer)->memory / writer->behind.width;
    size_t full = writer->behind.count > 0 ? share - share / 8 : share / 2;
    bool is_between = writer->lot.changes.count == writer->lot.ended_count;
    return zt_lot_memory(&writer->lot) <= (is_between ? full : share) ||
           (zt_db_write(writer->store->db, writer->batch, err) &&
            zt_write_behind_start(&writer->behind, &writer->spiller, seal_lot(writer), err));
}

static bool add(struct zt_writer *writer, struct zt_sorter *sorter, const struct zt_table *table,
                struct zt_chain_key key, const struct zt_operation *operation, struct zt_error *err)
{
    struct zt_bytes row = {0};
    writer->head.size = 0;
    if (operation) {
        zt_operation_write_head(&writer->head, operation);
        row = operation->row;
    }
    if (row.size > ZT_SORTER_LIMIT) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "a row of %s.%s has %zu bytes, and the store takes up to %zu; exclude its "
                       "largest columns",
                       table->database, table->name, row.size, ZT_SORTER_LIMIT);
    }
    if (!keep_memory_bounded(writer, err)) {
        return false;
    }
    zt_chain_key_write(&writer->key, key);
    zt_sorter_add(sorter, zt_buf_bytes(&writer->key), zt_buf_bytes(&writer->head), row);
    return true;
}

static uint64_t current_sequence(struct zt_writer *writer)
{
    writer->current = writer->current ? writer->current : ++writer->store->numbering.sequence;
    return writer->current;
}

uint64_t zt_writer_keep_sequence(struct zt_writer *writer)
{
    writer->is_current_kept = true;
    return current_sequence(writer);
}

bool zt_writer_put(struct zt_writer *writer, const struct zt_table *table, struct zt_bytes key,
                   const struct zt_operation *operation, struct zt_error *err)
{
    struct zt_chain_key at = {table->id, key, current_sequence(writer)};
    return add(writer, &writer->lot.changes, table, at, operation, err);
}

bool zt_writer_put_loaded(struct zt_writer *writer, const struct zt_table *table,
                          struct zt_bytes key, const struct zt_operation *operation,
                          struct zt_error *err)
{
    struct zt_chain_key at = {table->id, key, 0};
    return add(writer, &writer->lot.loaded, table, at, operation, err);
}

static bool has_current_operations(const struct zt_writer *writer)
{
    return writer->is_current_spilled || writer->is_current_kept ||
           writer->lot.changes.count > writer->lot.ended_count;
}

static void finish_labels(struct zt_writer *writer)
{
    if (writer->labels.size > 0) {
        zt_batch_put(writer->batch, ZT_NAME(zt_labels_name(writer->state.progress.sequence)),
                     zt_buf_bytes(&writer->labels));
        writer->labels.size = 0;
        writer->last_label.size = 0;
    }
}

void zt_writer_end(struct zt_writer *writer, struct zt_bytes label)
{
    if (!has_current_operations(writer)) {
        return;
    }
    writer->lot.ended_count = writer->lot.changes.count;
    writer->is_current_spilled = writer->is_current_kept = false;
    uint64_t sequence = writer->current;
    if (sequence != writer->state.progress.sequence + 1) {
        finish_labels(writer); /* another writer has taken the numbers in between */
    }
    writer->state.progress.sequence = sequence;
    writer->current = 0;
    if (writer->labels.size == 0) {
        zt_write_varint(&writer->labels, sequence);
    }
    zt_list_write(&writer->labels, zt_buf_bytes(&writer->last_label), label);
    zt_buf_set(&writer->last_label, label);
    if (writer->labels.size >= LABELS_RECORD_BYTES) {
        finish_labels(writer);
    }
}

bool zt_writer_rollback(struct zt_writer *writer, struct zt_error *err)
{
    const struct zt_store_state *state = &writer->state;
    writer->generation +=
        writer->is_current_spilled || writer->lot.changes.count > writer->lot.ended_count;
    zt_sorter_truncate(&writer->lot.changes, writer->lot.ended_count);
    if (writer->is_current_spilled && !zt_write_behind_wait(&writer->behind, err)) {
        return false;
    }
    for (size_t i = 0; writer->is_current_spilled && i < state->table_count; i++) {
        if (!zt_discard_operations(writer->store->db, state->tables[i]->id,
                                   state->progress.sequence, err)) {
            return false;
        }
    }
    writer->is_current_spilled = false;
    return true;
}

bool zt_writer_park(struct zt_writer *writer, const char *xid, uint32_t table, struct zt_bytes part,
                    struct zt_error *err)
{
    zt_parking_add(&writer->parking, &writer->store->numbering, xid, table, part, writer->batch);
    return zt_batch_size(writer->batch) < limits_of(writer)->ingest ||
           zt_db_write(writer->store->db, writer->batch, err);
}

bool zt_writer_read_parked(struct zt_writer *writer, const char *xid, zt_part_visitor *visit,
                           void *context, bool *is_parked, struct zt_error *err)
{
    struct zt_db *db = writer->store->db;
    return zt_db_write(db, writer->batch, err) &&
           zt_parked_visit(db, &writer->parking.list, xid, visit, context, is_parked, err);
}

void zt_writer_unpark(struct zt_writer *writer, const char *xid)
{
    zt_parking_release(&writer->parking, xid);
}

void zt_writer_miss_parked(struct zt_writer *writer, const struct zt_table *table)
{
    zt_parking_miss(&writer->parking, table->id);
}

void zt_writer_give_up_parked(struct zt_writer *writer, const struct zt_table *table)
{
    zt_parking_give_up(&writer->parking, table->id);
}

bool zt_writer_flush(struct zt_writer *writer, struct zt_error *err)
{
    if (has_current_operations(writer)) {
        return ZT_FAIL(err, ZT_FAILED, "internal error: a commit in the middle of a transaction");
    }
    finish_labels(writer);
    return zt_write_behind_finish(&writer->behind, &writer->spiller, seal_lot(writer), err);
}

void zt_writer_stage(struct zt_writer *writer, struct zt_batch *batch)
{
    struct zt_numbering *numbering = &writer->store->numbering;
    struct zt_head head = {writer->cohort,
                           {++numbering->commit, numbering->table, numbering->parking},
                           writer->state.progress};
    zt_table_records_save(&writer->records, &writer->state, batch);
    zt_parking_save(&writer->parking, writer->cohort, batch);
    if (writer->has_edited_discovery) {
        zt_stored_state_put(batch, zt_state_name(ZT_RECORD_DISCOVERY), zt_discovery_fields,
                            &writer->state.discovery);
        writer->has_edited_discovery = false;
    }
    zt_stored_state_put(batch, zt_head_name(writer->cohort), zt_head_fields, &head);
}

bool zt_writer_conclude(struct zt_writer *writer, bool sync, struct zt_error *err)
{
    struct zt_db *db = writer->store->db;
    bool has_edits = writer->records.has_edits;
    zt_writer_stage(writer, writer->batch);
    if (!zt_db_write(db, writer->batch, err)) {
        return false;
    }
    writer->committed = writer->state.progress.sequence;
    if (writer->observer.on_commit) {
        writer->observer.on_commit(writer->observer.context, writer->cohort, &writer->state,
                                   has_edits);
    }
    int64_t now = zt_monotonic_now();
    if (!sync && now - writer->synced_at < SYNC_INTERVAL) {
        return true;
    }
    writer->synced_at = now;
    return zt_db_sync(db, err);
}

bool zt_writer_commit(struct zt_writer *writer, bool sync, struct zt_error *err)
{
    return zt_writer_flush(writer, err) && zt_writer_conclude(writer, sync, err);
}
