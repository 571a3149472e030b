/* Operations gather in memory until a commit, or until there are too many. Either way they are
 * sorted and spilled, and readers pass over them until the head record, which a commit writes
 * last, carries their sequence. So `batch` may be written at any time: outside a commit it holds
 * nothing that a reader would see. */
#include "store/writer.h"

#include <stdlib.h>

#include "store/discard.h"
#include "store/parking.h"
#include "store/spill.h"
#include "store/write_behind.h"

#define LABELS_RECORD_BYTES (2 * ZT_KIB)
#define SYNC_INTERVAL ZT_SECOND

enum table_edit {
    UNCHANGED,
    SAVED,
    DROPPED,
};

struct zt_writer {
    struct zt_store *store;
    struct zt_store_state state;
    struct zt_counters counters;
    struct zt_parking parking;
    struct zt_buf table_edits; /* by id */

    struct zt_spiller spiller;
    struct zt_batch *batch;
    struct zt_sorter loaded;
    struct zt_write_behind behind;
    struct zt_sorter changes;
    size_t ended_count;      /* of the changes: the rest are the current transaction's */
    bool is_current_spilled; /* part of that transaction is in the database */
    bool has_spilled;        /* since the last commit */

    struct zt_buf labels; /* the record being filled */
    struct zt_buf last_label;
    struct zt_buf key, head;
    int64_t synced_at;
};

struct zt_writer *zt_writer_open(struct zt_store *store, struct zt_error *err)
{
    struct zt_writer *writer = zt_alloc(1, sizeof *writer);
    writer->store = store;
    writer->batch = zt_batch_open();
    writer->spiller = (struct zt_spiller){store, writer->batch, 0};
    writer->synced_at = zt_monotonic_now();
    if (!zt_stored_state_read(store->db, 0, &writer->state, &writer->counters, err) ||
        !zt_parking_read(&writer->parking, store->db, err) ||
        !zt_discard_uncommitted(store->db, &writer->state, &writer->counters, &writer->parking.list,
                                err)) {
        zt_writer_close(writer);
        return NULL;
    }
    return writer;
}

void zt_writer_close(struct zt_writer *writer)
{
    if (!writer) {
        return;
    }
    zt_write_behind_free(&writer->behind);
    zt_stored_state_free(&writer->state);
    zt_parking_free(&writer->parking);
    zt_buf_free(&writer->table_edits);
    zt_batch_close(&writer->batch);
    zt_sorter_free(&writer->loaded);
    zt_sorter_free(&writer->changes);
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

static void note_edit(struct zt_writer *writer, uint32_t table, enum table_edit edit)
{
    struct zt_buf *edits = &writer->table_edits;
    while (edits->size <= table) {
        zt_buf_add_byte(edits, UNCHANGED);
    }
    edits->data[table] = ZT_MAX(edits->data[table], (uint8_t)edit);
}

struct zt_table *zt_writer_add_table(struct zt_writer *writer, const char *database,
                                     const char *name)
{
    struct zt_store_state *state = &writer->state;
    struct zt_table *table = zt_arena_alloc(&state->arena, 1, sizeof *table);
    table->id = ++writer->counters.last_table;
    table->database = zt_arena_text(&state->arena, database);
    table->name = zt_arena_text(&state->arena, name);
    *ZT_APPEND(&state->arena, state->tables, state->table_count) = table;
    note_edit(writer, table->id, SAVED);
    return table;
}

void zt_writer_save_table(struct zt_writer *writer, const struct zt_table *table)
{
    note_edit(writer, table->id, SAVED);
}

void zt_writer_drop_table(struct zt_writer *writer, const struct zt_table *table)
{
    struct zt_store_state *state = &writer->state;
    size_t kept = 0;
    for (size_t i = 0; i < state->table_count; i++) {
        if (state->tables[i]->id != table->id) {
            state->tables[kept++] = state->tables[i];
        }
    }
    state->table_count = kept;
    note_edit(writer, table->id, DROPPED);
}

static size_t memory_used(const struct zt_writer *writer)
{
    return zt_sorter_memory(&writer->loaded) + zt_sorter_memory(&writer->changes) +
           writer->parking.released.size;
}

static void empty(struct zt_sorter *sorter, const struct zt_write_limits *limits)
{
    zt_sorter_truncate(sorter, 0);
    if (sorter->bytes.capacity > 2 * limits->spill) {
        zt_sorter_free(sorter); /* a huge row stretched it */
    }
}

/* The current transaction gets records of changes to itself, so that it can be taken back. */
static bool spill(struct zt_writer *writer, struct zt_error *err)
{
    struct zt_sorter *changes = &writer->changes;
    struct zt_sorter *loaded = &writer->loaded;
    size_t ended = writer->ended_count;
    uint64_t sequence = writer->state.progress.sequence;
    writer->is_current_spilled |= changes->count > ended;
    bool ok = zt_write_behind_wait(&writer->behind, err) &&
              zt_spill(&writer->spiller, zt_sorter_sort(loaded, 0, loaded->count), 0, err) &&
              zt_spill(&writer->spiller, zt_sorter_sort(changes, 0, ended), sequence, err) &&
              zt_spill(&writer->spiller, zt_sorter_sort(changes, ended, changes->count),
                       sequence + 1, err);
    empty(loaded, &writer->store->limits);
    empty(changes, &writer->store->limits);
    writer->ended_count = 0;
    return ok;
}

static bool keep_memory_bounded(struct zt_writer *writer, struct zt_error *err)
{
    const struct zt_write_limits *limits = &writer->store->limits;
    if (zt_sorter_memory(&writer->loaded) + zt_sorter_memory(&writer->changes) < limits->spill) {
        return true;
    }
    writer->has_spilled = true;
    return spill(writer, err) && zt_db_write(writer->store->db, writer->batch, err);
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
    zt_chain_key_write(&writer->key, key);
    zt_sorter_add(sorter, zt_buf_bytes(&writer->key), zt_buf_bytes(&writer->head), row);
    return keep_memory_bounded(writer, err);
}

bool zt_writer_put(struct zt_writer *writer, const struct zt_table *table, struct zt_bytes key,
                   const struct zt_operation *operation, struct zt_error *err)
{
    struct zt_chain_key at = {table->id, key, writer->state.progress.sequence + 1};
    return add(writer, &writer->changes, table, at, operation, err);
}

bool zt_writer_put_loaded(struct zt_writer *writer, const struct zt_table *table,
                          struct zt_bytes key, const struct zt_operation *operation,
                          struct zt_error *err)
{
    struct zt_chain_key at = {table->id, key, 0};
    return add(writer, &writer->loaded, table, at, operation, err) &&
           (zt_sorter_memory(&writer->loaded) < writer->store->limits.full / 2 ||
            zt_write_behind_start(&writer->behind, writer->store, &writer->loaded, err));
}

static bool has_current_operations(const struct zt_writer *writer)
{
    return writer->is_current_spilled || writer->changes.count > writer->ended_count;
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
    writer->ended_count = writer->changes.count;
    writer->is_current_spilled = false;
    uint64_t sequence = ++writer->state.progress.sequence;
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
    zt_sorter_truncate(&writer->changes, writer->ended_count);
    for (size_t i = 0; writer->is_current_spilled && i < state->table_count; i++) {
        if (!zt_discard_operations(writer->store->db, state->tables[i]->id,
                                   state->progress.sequence, err)) {
            return false;
        }
    }
    writer->is_current_spilled = false;
    return true;
}

bool zt_writer_park(struct zt_writer *writer, const char *xid, struct zt_bytes part,
                    struct zt_error *err)
{
    zt_parking_add(&writer->parking, &writer->counters, xid, part, writer->batch);
    return zt_batch_size(writer->batch) < writer->store->limits.ingest ||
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

bool zt_writer_is_full(const struct zt_writer *writer)
{
    return writer->has_spilled || memory_used(writer) >= writer->store->limits.full;
}

static void save_tables(struct zt_writer *writer)
{
    const struct zt_buf *edits = &writer->table_edits;
    for (size_t i = 0; i < writer->state.table_count; i++) {
        const struct zt_table *table = writer->state.tables[i];
        if (table->id < edits->size && edits->data[table->id] == SAVED) {
            zt_stored_state_put(writer->batch, zt_table_record_name(table->id), zt_table_fields,
                                table);
        }
    }
    for (uint32_t id = 0; id < edits->size; id++) {
        if (edits->data[id] == DROPPED) {
            zt_discard_table(writer->batch, id);
        }
    }
}

bool zt_writer_commit(struct zt_writer *writer, bool sync, struct zt_error *err)
{
    struct zt_db *db = writer->store->db;
    if (has_current_operations(writer)) {
        return ZT_FAIL(err, ZT_FAILED, "internal error: a commit in the middle of a transaction");
    }
    if (!spill(writer, err)) {
        return false;
    }
    finish_labels(writer);
    save_tables(writer);
    zt_parking_save(&writer->parking, writer->batch);
    writer->counters.commits++;
    zt_stored_state_put(writer->batch, zt_state_name(ZT_RECORD_HEAD), zt_head_fields,
                        &(struct zt_head){writer->counters, writer->state.progress});
    if (!zt_db_write(db, writer->batch, err)) {
        return false;
    }
    writer->has_spilled = false;
    for (uint32_t id = 0; id < writer->table_edits.size; id++) {
        if (writer->table_edits.data[id] == DROPPED) {
            zt_erase_table(db, id);
        }
    }
    writer->table_edits.size = 0;

    int64_t now = zt_monotonic_now();
    if (!sync && now - writer->synced_at < SYNC_INTERVAL) {
        return true;
    }
    writer->synced_at = now;
    return zt_db_sync(db, err);
}
