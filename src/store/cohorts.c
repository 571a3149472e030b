/* All writers take their sequences from one counter, so a table's keep rising as it moves. */
#include "store/cohorts.h"

#include <stdlib.h>

#include "store/discard.h"
#include "store/writer_handle.h"

static struct zt_writer *open_one(struct zt_store *store, const struct zt_store_state *state,
                                  struct zt_cohort_progress own, struct zt_error *err)
{
    struct zt_writer *writer = zt_writer_new(store, own.cohort, state, &own.progress);
    for (size_t i = 0; i < state->table_count; i++) {
        if (state->tables[i]->cohort == own.cohort) {
            zt_writer_list_table(writer, zt_table_record_new(state->tables[i]));
        }
    }
    if (!zt_parking_read(&writer->parking, store->db, own.cohort, err) ||
        (own.cohort == ZT_MAIN_COHORT &&
         !zt_stored_state_read_discovery(store->db, &writer->state, err))) {
        zt_writer_close(writer);
        return NULL;
    }
    return writer;
}

/* The main cohort, and then the others. It borrows from the state. */
static struct zt_cohort_progress cohort_at(const struct zt_store_state *state, size_t index)
{
    return index ? state->others[index - 1]
                 : (struct zt_cohort_progress){ZT_MAIN_COHORT, state->progress};
}

bool zt_writers_open(struct zt_store *store, struct zt_writers *writers, struct zt_error *err)
{
    ZT_SCOPED(zt_stored_state_free) struct zt_store_state state = {0};
    struct zt_counters counters;
    *writers = (struct zt_writers){0};
    if (!zt_stored_state_read(store->db, 0, &state, &counters, err)) {
        return false;
    }
    struct zt_numbering *numbering = &store->numbering;
    numbering->commit = counters.commits;
    numbering->table = counters.last_table;
    numbering->parking = counters.last_parking;
    numbering->sequence = 0;
    numbering->cohort = 0;
    writers->items = zt_alloc(state.other_count + 1, sizeof(struct zt_writer *));
    for (; writers->count <= state.other_count; writers->count++) {
        struct zt_cohort_progress own = cohort_at(&state, writers->count);
        numbering->sequence = ZT_MAX(numbering->sequence, own.progress.sequence);
        numbering->cohort = ZT_MAX(numbering->cohort, own.cohort);
        writers->items[writers->count] = open_one(store, &state, own, err);
        if (!writers->items[writers->count]) {
            return false;
        }
    }
    return zt_discard_uncommitted(store->db, &state, numbering, err);
}

void zt_writers_close(struct zt_writers *writers)
{
    for (size_t i = 0; i < writers->count; i++) {
        zt_writer_close(writers->items[i]);
    }
    free(writers->items);
    *writers = (struct zt_writers){0};
}

struct zt_writer *zt_writer_open(struct zt_store *store, struct zt_error *err)
{
    ZT_SCOPED(zt_writers_close) struct zt_writers writers = {0};
    if (!zt_writers_open(store, &writers, err)) {
        return NULL;
    }
    struct zt_writer *writer = writers.items[0];
    writers.items[0] = NULL;
    return writer;
}

struct zt_table *zt_writers_find_table(const struct zt_writers *writers, const char *database,
                                       const char *name, struct zt_writer **writer)
{
    for (size_t i = 0; i < writers->count; i++) {
        struct zt_table *table = zt_store_find_table(&writers->items[i]->state, database, name);
        if (table) {
            *writer = writers->items[i];
            return table;
        }
    }
    return NULL;
}

struct zt_writer *zt_writer_reopen(struct zt_writer *writer, struct zt_error *err)
{
    struct zt_store *store = writer->store;
    struct zt_commit_observer observer = writer->observer;
    uint32_t cohort = writer->cohort;
    zt_writer_close(writer);

    ZT_SCOPED(zt_stored_state_free) struct zt_store_state state = {0};
    struct zt_counters counters;
    struct zt_db *snapshot = zt_db_snapshot(store->db);
    bool ok = zt_stored_state_read(snapshot, 0, &state, &counters, err);
    zt_db_close(snapshot);
    const struct zt_progress *progress =
        zt_table_progress(&state, &(struct zt_table){.cohort = cohort});
    for (size_t i = 0; ok && i < state.table_count; i++) {
        ok = state.tables[i]->cohort != cohort ||
             zt_discard_operations(store->db, state.tables[i]->id, progress->sequence, err);
    }
    writer =
        ok ? open_one(store, &state, (struct zt_cohort_progress){cohort, *progress}, err) : NULL;
    if (writer) {
        zt_writer_observe(writer, observer);
    }
    return writer;
}

static void move_table(struct zt_writer *from, struct zt_writer *to, struct zt_table *table)
{
    zt_writer_unlist_table(from, table);
    zt_writer_list_table(to, table);
    zt_parking_move(&from->parking, &to->parking, table->id);
    table->cohort = to->cohort;
    zt_writer_save_table(to, table);
}

struct zt_writer *zt_writer_split(struct zt_writer *writer, struct zt_table *const *tables,
                                  size_t count, struct zt_error *err)
{
    if (!zt_writer_flush(writer, err)) {
        return NULL;
    }
    struct zt_writer *branch = zt_writer_new(writer->store, ++writer->store->numbering.cohort,
                                             &writer->state, &writer->state.progress);
    zt_parking_branch(&writer->parking, &branch->parking);
    for (size_t i = 0; i < count; i++) {
        /* Each rescan leaves some litter in the table's arena, and each starts here. */
        zt_table_record_set(tables[i], tables[i]);
        move_table(writer, branch, tables[i]);
    }
    zt_writer_stage(branch, writer->batch);
    if (!zt_writer_conclude(writer, false, err)) {
        zt_writer_close(branch);
        return NULL;
    }
    zt_writer_observe(branch, writer->observer);
    return branch;
}

bool zt_writer_absorb(struct zt_writer *writer, struct zt_writer *other, struct zt_error *err)
{
    struct zt_progress *progress = &writer->state.progress;
    bool ok = zt_writer_commit(other, false, err) && zt_writer_flush(writer, err);
    if (ok) {
        progress->sequence = ZT_MAX(progress->sequence, other->state.progress.sequence);
        writer->current = 0; /* one that a rollback has left over may be lower */
        while (other->state.table_count > 0) {
            move_table(other, writer, other->state.tables[0]);
        }
        zt_parking_release(&other->parking, NULL);
        zt_parking_save(&other->parking, other->cohort, writer->batch);
        zt_batch_delete(writer->batch, ZT_NAME(zt_parked_name(other->cohort)));
        zt_batch_delete(writer->batch, ZT_NAME(zt_head_name(other->cohort)));
    }
    zt_writer_close(other);
    return ok && zt_writer_conclude(writer, false, err);
}
