/* A table that is taken back gets a head with the savepoint's sequence. Its later operations are
 * then like any that were written ahead of a commit: unseen, and discarded after a crash. */
#include "store/savepoint.h"

#include "base/stop.h"
#include "model/table_state.h"
#include "store/discard.h"
#include "store/writer_handle.h"

#define COPY_BATCH_BYTES ZT_MIB

const char *zt_savepoint_take(struct zt_writer *writer, struct zt_table *table,
                              const struct zt_position *position, int64_t time)
{
    struct zt_savepoint savepoint = {
        .progress = {writer->state.progress.sequence, true, *position, time},
        .table = *table,
    };
    savepoint.table.departure_count = savepoint.table.publication_count = 0;
    savepoint.table.erasure_count = 0;
    ZT_LOCAL_BUF(text);
    zt_fields_write(&text, zt_savepoint_fields, &savepoint);
    return zt_arena_text(zt_writer_save_table(writer, table), zt_buf_text(&text));
}

static void free_savepoint(struct zt_savepoint *savepoint)
{
    zt_position_free(&savepoint->progress.position);
}

static bool read_savepoint(struct zt_arena *arena, const struct zt_table *table, const char *text,
                           struct zt_savepoint *savepoint)
{
    struct zt_error ignored;
    return zt_fields_read(zt_bytes_text(text), zt_savepoint_fields, savepoint, arena, &ignored) &&
           zt_table_history_id(&savepoint->table) == zt_table_history_id(table);
}

/* What people and exports have done since is no part of the log, and stays. */
static void restore(struct zt_table *table, const struct zt_table *earlier, const char *text)
{
    size_t count = 0;
    while (count < table->departure_count && table->departures[count].savepoint != text) {
        count++;
    }
    table->departure_count = count;
    table->database = earlier->database;
    table->name = earlier->name;
    table->state = earlier->state;
    table->suspension = earlier->suspension;
    table->cascaded_since = earlier->cascaded_since;
    table->has_covered_cascade = earlier->has_covered_cascade;
    table->scanned_ahead_until = earlier->scanned_ahead_until;
    table->key_change = earlier->key_change;
    table->is_misfiled |= earlier->id != table->id;
    table->hold = (struct zt_hold){0};
    table->schemas = earlier->schemas;
    table->schema_count = earlier->schema_count;
    table->definition = earlier->definition;
    table->unconfirmed_since = earlier->unconfirmed_since;
    table->relatives = earlier->relatives;
    table->relative_count = earlier->relative_count;
    table->column_names = earlier->column_names;
    table->column_name_count = earlier->column_name_count;
    table->aliases = earlier->aliases;
    table->alias_count = earlier->alias_count;
    table->soft_delete_column = earlier->soft_delete_column;
    table->soft_delete_value = earlier->soft_delete_value;
    table->gaps = earlier->gaps;
    table->gap_count = earlier->gap_count;
    table->archived_gaps = earlier->archived_gaps;
}

/* Where `retain` has cut the chains past the savepoint, only a rescan can join the table up. */
static bool detach_if_pruned(struct zt_arena *arena, struct zt_table *table,
                             const struct zt_savepoint *savepoint)
{
    bool is_pruned = savepoint->progress.sequence < table->retention.last_pruned;
    if (is_pruned) {
        zt_table_detach(arena, table, savepoint->progress.position_time,
                        "a rename that is older than the retained history");
    }
    return is_pruned;
}

bool zt_savepoint_restore_record(struct zt_arena *arena, struct zt_table *table,
                                 const char *savepoint)
{
    ZT_SCOPED(free_savepoint) struct zt_savepoint earlier = {0};
    bool is_ours = read_savepoint(arena, table, savepoint, &earlier);
    if (is_ours && !detach_if_pruned(arena, table, &earlier)) {
        restore(table, &earlier.table, savepoint);
    }
    return is_ours;
}

struct zt_writer *zt_writers_of(const struct zt_writers *writers, const struct zt_table *table)
{
    size_t i = 0;
    while (writers->items[i]->cohort != table->cohort) {
        i++;
    }
    return writers->items[i];
}

static bool copy_family(struct zt_db *db, enum zt_family family, uint32_t from, uint32_t to,
                        struct zt_error *err)
{
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(db, ZT_NAME(zt_table_start(family, from + 1)));
    struct zt_name start = zt_table_start(family, to);
    ZT_LOCAL_BUF(key);
    zt_range_seek(range, ZT_NAME(zt_table_start(family, from)));
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM) {
        zt_buf_set(&key, record.key);
        memcpy(key.data, start.data, start.size);
        zt_batch_put(batch, zt_buf_bytes(&key), record.value);
        if (zt_batch_size(batch) >= COPY_BATCH_BYTES &&
            !(zt_keep_going(err) && zt_db_write(db, batch, err))) {
            return false;
        }
        zt_range_advance(range);
    }
    return step == ZT_STEP_END && zt_db_write(db, batch, err);
}

/* After a crash, the records of an id that no commit has counted are discarded. */
struct zt_table *zt_writers_copy_table(struct zt_writers *writers, struct zt_table *table,
                                       struct zt_error *err)
{
    static const enum zt_family families[] = {ZT_CHAINS, ZT_GAPS, ZT_CHANGES, ZT_DAYS};
    struct zt_writer *writer = zt_writers_of(writers, table);
    struct zt_table *copy = zt_table_record_new(table);
    copy->id = ++writer->store->numbering.table;
    copy->first_id = copy->next_id = 0;
    copy->departures = NULL;
    copy->departure_count = 0;
    zt_writer_list_table(writer, copy);
    zt_writer_save_table(writer, copy);
    zt_writer_miss_parked(writer, copy);
    for (size_t i = 0; i < ZT_COUNT(families); i++) {
        if (!copy_family(writer->store->db, families[i], table->id, copy->id, err)) {
            return NULL;
        }
    }
    return copy;
}

void zt_writers_take_back(struct zt_writers *writers, struct zt_table *table, const char *savepoint)
{
    struct zt_writer *from = zt_writers_of(writers, table);
    struct zt_store *store = from->store;
    ZT_SCOPED(free_savepoint) struct zt_savepoint earlier = {0};
    struct zt_arena *arena = zt_table_record_arena(table);
    if (!read_savepoint(arena, table, savepoint, &earlier) ||
        detach_if_pruned(arena, table, &earlier)) {
        return;
    }
    table->revision++;
    table->withdrawals++;
    /* The log will bring back what they removed from there on. */
    for (size_t i = 0; i < table->erasure_count; i++) {
        struct zt_table_erasure *entry = &table->erasures[i];
        if (entry->sequence == 0 ? entry->erasure.time >= earlier.progress.position_time
                                 : entry->sequence > earlier.progress.sequence) {
            *entry = (struct zt_table_erasure){entry->erasure,
                                               .needs_rescan = !entry->erasure.is_of_columns};
        }
    }
    restore(table, &earlier.table, savepoint);

    struct zt_writer *to =
        zt_writer_new(store, ++store->numbering.cohort, &from->state, &earlier.progress);
    to->observer = from->observer;
    to->is_taken_back = to->parking.has_changed = true;
    writers->items = zt_realloc(writers->items, writers->count + 1, sizeof(struct zt_writer *));
    writers->items[writers->count++] = to;
    zt_parking_renumber(&from->parking, table->id, 0);
    zt_writer_unlist_table(from, table);
    zt_writer_list_table(to, table);
    table->cohort = to->cohort;
    zt_writer_save_table(to, table);
}

/* An export takes a store whose sequence has fallen for an earlier copy. */
static bool finish_taking_back(struct zt_writer *writer, struct zt_error *err)
{
    struct zt_store_state *state = &writer->state;
    for (size_t i = 0; i < state->table_count; i++) {
        if (!zt_discard_operations(writer->store->db, state->tables[i]->id,
                                   state->progress.sequence, err)) {
            return false;
        }
    }
    writer->is_taken_back = false;
    state->progress.sequence = writer->store->numbering.sequence;
    return zt_writer_commit(writer, true, err);
}

bool zt_writers_commit(struct zt_writers *writers, struct zt_error *err)
{
    struct zt_writer *main = writers->items[0];
    for (size_t i = 1; i < writers->count; i++) {
        zt_writer_stage(writers->items[i], main->batch);
    }
    bool ok = zt_writer_conclude(main, true, err);
    for (size_t i = 1; ok && i < writers->count; i++) {
        struct zt_writer *writer = writers->items[i];
        ok = writer->is_taken_back ? finish_taking_back(writer, err)
                                   : zt_writer_commit(writer, false, err);
    }
    return ok;
}
