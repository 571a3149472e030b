#include "removal/erase.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "removal/erase_columns.h"
#include "removal/erase_keys.h"
#include "removal/siblings.h"

struct zt_order zt_erase_order(struct zt_arena *arena, const struct zt_table *table,
                               const struct zt_key_list *chains,
                               const struct zt_erasure_column *columns, size_t column_count)
{
    ZT_LOCAL_BUF(details);
    zt_write_varint(&details, table->id);
    zt_write_varint(&details, column_count);
    for (size_t i = 0; i < column_count; i++) {
        zt_write_varint(&details, columns[i].id);
        zt_write_sized(&details, zt_bytes_text(columns[i].name));
    }
    for (size_t i = 0; i < chains->count; i++) {
        zt_write_sized(&details, chains->keys[i]);
    }
    struct zt_table_name name = zt_table_name_copy(arena, zt_table_mapped_name(table));
    return (struct zt_order){
        ZT_ORDER_ERASE, name.database, name.table,
        zt_bytes_of(zt_arena_copy(arena, details.data, details.size), details.size)};
}

static struct zt_table_erasure *enter(struct zt_writer *writer, struct zt_table *table,
                                      const struct zt_erasure *erasure)
{
    return zt_table_add_erasure(zt_writer_save_table(writer, table), table, erasure);
}

void zt_erase_take_note(struct zt_writer *writer, const struct zt_erasures *list)
{
    const struct zt_store_state *state = zt_writer_state(writer);
    for (size_t t = 0; list->count > 0 && t < state->table_count; t++) {
        ZT_LOCAL_ARENA(arena);
        struct zt_table *table = state->tables[t];
        const char *history = zt_erasure_history(&arena, state->id, table);
        for (size_t i = 0; table->state != ZT_TABLE_UNLOADED && i < list->count; i++) {
            const struct zt_erasure *erasure = &list->lines[i].erasure;
            if (zt_erasure_concerns(erasure, history, table) &&
                !zt_table_find_erasure(table, erasure->id)) {
                enter(writer, table, erasure);
            }
        }
    }
}

/* They are applied in order: an erasure of columns may take what an earlier one's keys are known
 * by.
 */
static struct zt_table_erasure *next_due(const struct zt_removal *removal)
{
    for (size_t i = 0; i < removal->table->erasure_count; i++) {
        struct zt_table_erasure *entry = &removal->table->erasures[i];
        if (!entry->is_done) {
            return zt_erasure_is_ripe(removal, entry) ? entry : NULL;
        }
    }
    return NULL;
}

bool zt_erase_is_due(const struct zt_removal *removal)
{
    return next_due(removal) != NULL;
}

static uint64_t take_sequence(struct zt_writer *writer)
{
    uint64_t sequence = zt_writer_keep_sequence(writer);
    zt_writer_end(writer, (struct zt_bytes){0});
    return sequence;
}

/* `chains` are those that the hashes stand for, if that is known. */
static bool apply(const struct zt_removal *removal, struct zt_table_erasure *entry,
                  const char *hashes, const struct zt_key_list *chains, struct zt_error *err)
{
    struct zt_table *table = removal->table;
    uint64_t sequence = take_sequence(removal->writer);
    entry->sequence = chains ? sequence : entry->sequence;
    /* Their rows may be the erased ones. A rescan finds what they do, if they commit. */
    zt_writer_give_up_parked(removal->writer, table);
    ZT_SCOPED(zt_rewrite_close)
    struct zt_rewrite *rewrite = zt_rewrite_begin(removal->store, removal->writer, table, err);
    ZT_SCOPED(zt_erasure_reach_free)
    struct zt_erasure_reach *reach =
        rewrite ? zt_erasure_reach_new(removal, entry, zt_rewrite_view(rewrite), err) : NULL;
    ZT_SCOPED(zt_erased_keys_free)
    struct zt_erased_keys *keys = zt_erased_keys_new(entry->erasure.id, hashes);
    bool is_stored = false;
    if (!reach ||
        !(entry->erasure.is_of_columns
              ? zt_erase_columns(rewrite, table, &entry->erasure, reach, &is_stored, err)
              : zt_erase_keys(rewrite, table, entry, reach, keys, chains, sequence, err))) {
        return false;
    }
    if ((is_stored || entry->needs_rescan) && table->state == ZT_TABLE_FOLLOWED) {
        zt_table_detach(zt_writer_save_table(removal->writer, table), table, entry->erasure.time,
                        "an erasure, which may have taken live rows' values");
    }
    entry->is_done = true;
    entry->needs_rescan = false;
    table->revision++;
    return zt_rewrite_finish(rewrite, err);
}

static bool apply_due(const struct zt_removal *removal, struct zt_error *err)
{
    const char *folder = removal->settings->store_path;
    ZT_LOCAL_ERASURES(list);
    if (!zt_erasures_read(&list, folder, err)) {
        return false;
    }
    zt_erase_take_note(removal->writer, &list);
    for (struct zt_table_erasure *entry; (entry = next_due(removal));) {
        const struct zt_erasure_line *line = zt_erasures_find(&list, entry->erasure.id);
        if (!line) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "%s/" ZT_ERASURES_FILE " lacks the erasure %s: put a copy of that file "
                           "back, from the store or a backup",
                           folder, entry->erasure.id);
        }
        zt_log_info("applying the erasure of %s to %s.%s",
                    zt_instant_text(entry->erasure.time).text, removal->table->database,
                    removal->table->name);
        if (!apply(removal, entry, line->hashes, NULL, err)) {
            return false;
        }
    }
    return true;
}

static struct zt_erasure describe(const struct zt_removal *removal, struct zt_arena *arena)
{
    const struct zt_store_state *state = zt_writer_state(removal->writer);
    const struct zt_position *position = &state->progress.position;
    uint8_t random[16];
    if (getentropy(random, sizeof random) != 0) {
        abort();
    }
    ZT_LOCAL_BUF(id);
    ZT_LOCAL_BUF(gtids);
    zt_buf_add_hex(&id, zt_bytes_of(random, sizeof random));
    zt_gtid_set_add_text(&gtids, &position->gtids);
    return (struct zt_erasure){
        .id = zt_arena_text(arena, zt_buf_text(&id)),
        .history = zt_erasure_history(arena, state->id, removal->table),
        .source = zt_table_mapped_name(removal->table),
        .time = ZT_MAX(state->progress.position_time, state->progress.complete_until),
        .log_file = position->place.file,
        .log_offset = position->place.offset,
        .gtids = position->has_gtids ? zt_arena_text(arena, zt_buf_text(&gtids)) : NULL,
    };
}

static bool read_order(const struct zt_table *table, const struct zt_order *order,
                       struct zt_arena *arena, struct zt_erasure *erasure,
                       struct zt_key_list *chains, struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(order->details);
    bool fits = zt_read_varint(&in) == table->id && table->state != ZT_TABLE_UNLOADED;
    for (uint64_t left = zt_read_varint(&in); fits && left > 0 && !in.overrun; left--) {
        uint32_t id = (uint32_t)zt_read_varint(&in);
        struct zt_bytes name = zt_read_sized(&in);
        *ZT_APPEND(arena, erasure->columns, erasure->column_count) =
            (struct zt_erasure_column){id, zt_arena_copy(arena, name.data, name.size)};
        erasure->is_of_columns = true;
        fits = !zt_table_stores_column(table, id);
    }
    while (in.left > 0) {
        *ZT_APPEND(arena, chains->keys, chains->count) = zt_read_sized(&in);
    }
    if (!fits || in.overrun) {
        return ZT_FAIL(err, ZT_FAILED, "%s.%s has changed meanwhile: run this command again",
                       table->database, table->name);
    }
    const struct zt_schema *schema = zt_table_schema(table);
    for (size_t i = 0; !erasure->is_of_columns && i < schema->key_count; i++) {
        const struct zt_column *column = &schema->columns[schema->key[i].column];
        *ZT_APPEND(arena, erasure->columns, erasure->column_count) =
            (struct zt_erasure_column){column->id, column->name};
    }
    return true;
}

static bool hash_chains(const struct zt_removal *removal, const struct zt_key_list *chains,
                        struct zt_arena *arena, struct zt_erasure_line *line, struct zt_error *err)
{
    ZT_SCOPED(zt_erased_keys_free)
    struct zt_erased_keys *keys = zt_erased_keys_new(line->erasure.id, "");
    struct zt_view *view = zt_writer_commit(removal->writer, false, err)
                               ? zt_view_open_table(removal->store, removal->table->id, err)
                               : NULL;
    bool ok = view && zt_erase_hash_keys(view, removal->table, &line->erasure, chains, keys, err);
    zt_view_close(view);
    line->hashes = zt_erased_keys_text(keys, arena);
    return ok;
}

/* The times of the rows that shards keep say which is the latest write, also when it is replayed.
 */
static bool date_after_others(const struct zt_removal *removal, struct zt_erasure *erasure,
                              struct zt_error *err)
{
    ZT_LOCAL_ERASURES(list);
    bool ok = !zt_table_has_siblings(removal->settings, removal->table) ||
              zt_erasures_read(&list, removal->settings->store_path, err);
    for (size_t i = 0; i < list.count; i++) {
        erasure->time = ZT_MAX(erasure->time, list.lines[i].erasure.time + 1);
    }
    return ok;
}

static bool carry_out(const struct zt_removal *removal, const struct zt_order *order,
                      struct zt_error *err)
{
    struct zt_table *table = removal->table;
    ZT_LOCAL_ARENA(arena);
    struct zt_erasure_line line = {describe(removal, &arena), ""};
    struct zt_key_list chains = {0};
    if (!(zt_table_has_erased_all(table) || zt_fail_for_erasure(table, err)) ||
        !date_after_others(removal, &line.erasure, err) ||
        !read_order(table, order, &arena, &line.erasure, &chains, err) ||
        !hash_chains(removal, &chains, &arena, &line, err)) {
        return false;
    }
    return (!line.erasure.is_of_columns && !line.hashes[0]) ||
           (zt_erasures_save(removal->settings->store_path, &line, 1, err) &&
            apply(removal, enter(removal->writer, table, &line.erasure), line.hashes, &chains,
                  err));
}

bool zt_erase_run(const struct zt_removal *removal, const struct zt_order *order,
                  struct zt_error *err)
{
    return apply_due(removal, err) && (!order || carry_out(removal, order, err));
}
