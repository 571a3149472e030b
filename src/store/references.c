/* An entry says only that a key has had a value with that hash, so each is checked against the
 * key's newest operation. Nothing has to be taken back then, after a rollback or a crash.
 * Operations that are still in the writer's memory are indexed in memory. */
#include "store/references.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "base/multimap.h"
#include "base/stop.h"
#include "model/value.h"
#include "store/latest.h"
#include "store/writer_handle.h"

#define MOST_HELD_BYTES (16 * ZT_MIB)
#define SEQUENCE_BYTES 8

struct zt_references {
    struct zt_writer *writer;
    const struct zt_table *table;
    const struct zt_column_list *lists;
    size_t list_count;
    struct zt_sorter edits; /* of entries, yet to be written */
    struct zt_buf name, value;
    size_t keys_left; /* that may be entered; at 0 it fails with no error */

    /* As of the writer's generation, once `latest` is open: */
    uint64_t generation, committed;
    struct zt_latest *latest;
    struct zt_change_id next_change; /* the first that is not taken in */
    /* The writer's first records in memory, by their numbers there. */
    size_t held_count;
    struct zt_multimap held_keys, held_values;
};

bool zt_reference_of_row(struct zt_buf *value, const struct zt_schema *schema,
                         struct zt_column_list list, struct zt_bytes row)
{
    value->size = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct zt_bytes cell = zt_row_cell(schema, row, list.columns[i]);
        struct zt_value part = zt_value_of(cell);
        if (part.kind == ZT_VALUE_NULL) {
            return false;
        }
        if (part.kind != ZT_VALUE_BYTES || !zt_column_pads(&schema->columns[list.columns[i]])) {
            zt_buf_add_bytes(value, cell);
            continue;
        }
        while (part.bytes.size > 0 && part.bytes.data[part.bytes.size - 1] == ' ') {
            part.bytes.size--;
        }
        zt_put_bytes(value, part.bytes);
    }
    return true;
}

struct zt_references *zt_references_new(struct zt_writer *writer, const struct zt_table *table,
                                        const struct zt_column_list *lists, size_t count)
{
    struct zt_references *references = zt_alloc(1, sizeof *references);
    *references = (struct zt_references){writer, table, lists, count, .keys_left = SIZE_MAX};
    return references;
}

static void forget_generation(struct zt_references *references)
{
    zt_latest_close(references->latest);
    references->latest = NULL;
    references->held_count = 0;
    zt_multimap_free(&references->held_keys);
    zt_multimap_free(&references->held_values);
}

void zt_references_free(struct zt_references *references)
{
    if (references) {
        forget_generation(references);
        zt_sorter_free(&references->edits);
        zt_buf_free(&references->name);
        zt_buf_free(&references->value);
        free(references);
    }
}

static uint32_t hash_of(size_t seed, struct zt_bytes bytes)
{
    return libdeflate_crc32((uint32_t)seed, bytes.data, bytes.size);
}

/* False if the row refers to nothing there. Leaves the value in references->value. */
static bool hash_row(struct zt_references *references, size_t list, struct zt_bytes row,
                     uint32_t *hash)
{
    if (row.size == 0 ||
        !zt_reference_of_row(&references->value, zt_table_schema(references->table),
                             references->lists[list], row)) {
        return false;
    }
    *hash = hash_of(list, zt_buf_bytes(&references->value));
    return true;
}

static bool write_edits(struct zt_references *references, struct zt_error *err)
{
    struct zt_store *store = references->writer->store;
    struct zt_sorter *edits = &references->edits;
    if (edits->count == 0) {
        return true;
    }
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    struct zt_spiller spiller = {.store = store, .batch = batch};
    bool ok = zt_spill_sorter(&spiller, edits, 0, err);
    zt_sorter_free(edits);
    return ok;
}

static bool edit(struct zt_references *references, struct zt_bytes name, bool stays,
                 struct zt_error *err)
{
    zt_sorter_add(&references->edits, name, zt_bytes_of("", stays), (struct zt_bytes){0});
    return zt_sorter_memory(&references->edits) < MOST_HELD_BYTES || write_edits(references, err);
}

static bool enter(struct zt_references *references, const struct zt_latest_row *found,
                  struct zt_error *err)
{
    bool ok = zt_keep_going(err) && --references->keys_left > 0;
    for (size_t list = 0; ok && list < references->list_count; list++) {
        uint32_t hash = 0;
        if (hash_row(references, list, found->row, &hash)) {
            zt_buf_set(&references->name,
                       ZT_NAME(zt_referrers_start(references->table->id, list, hash)));
            zt_buf_add_bytes(&references->name, found->key);
            ok = edit(references, zt_buf_bytes(&references->name), true, err);
        }
    }
    return ok;
}

/* All that can change a row's entries without listing its key as changed. */
static void add_terms(struct zt_buf *out, const struct zt_table *table, size_t index)
{
    const struct zt_column *column = &zt_table_schema(table)->columns[index];
    size_t filled = table->schema_count;
    while (filled > 0 && !zt_schema_find_default(&table->schemas[filled - 1], column->id)) {
        filled--;
    }
    zt_buf_printf(out, "%u %zu %s,", column->id, filled, column->collation);
}

static void add_mark(struct zt_buf *mark, const struct zt_references *references)
{
    const struct zt_schema *schema = zt_table_schema(references->table);
    zt_write_be(mark, references->committed, SEQUENCE_BYTES);
    for (size_t i = 0; i < schema->key_count; i++) {
        add_terms(mark, references->table, schema->key[i].column);
    }
    for (size_t list = 0; list < references->list_count; list++) {
        zt_buf_add_byte(mark, ';');
        for (size_t i = 0; i < references->lists[list].count; i++) {
            add_terms(mark, references->table, references->lists[list].columns[i]);
        }
    }
}

/* `terms` is empty if there is no index. */
static bool read_mark(struct zt_db *db, uint32_t table, uint64_t *sequence, struct zt_buf *terms,
                      struct zt_error *err)
{
    ZT_LOCAL_BUF(mark);
    enum zt_step step = zt_db_get(db, ZT_NAME(zt_table_start(ZT_REFERENCES, table)), &mark, err);
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&mark));
    *sequence = mark.size ? zt_read_be(&in, SEQUENCE_BYTES) : 0;
    zt_buf_set(terms, zt_read_rest(&in));
    return step != ZT_STEP_ERROR;
}

void zt_references_discard(struct zt_batch *batch, uint32_t table)
{
    zt_batch_delete_range(batch, ZT_NAME(zt_table_start(ZT_REFERENCES, table)),
                          ZT_NAME(zt_table_start(ZT_REFERENCES, table + 1)));
}

static bool discard_now(struct zt_db *db, uint32_t table, struct zt_error *err)
{
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_references_discard(batch, table);
    return zt_db_write(db, batch, err);
}

bool zt_references_discard_after(struct zt_db *db, uint32_t table, uint64_t sequence,
                                 struct zt_error *err)
{
    ZT_LOCAL_BUF(terms);
    uint64_t marked = 0;
    return read_mark(db, table, &marked, &terms, err) &&
           (marked <= sequence || discard_now(db, table, err));
}

static bool enter_all(struct zt_references *references, struct zt_error *err)
{
    struct zt_latest *walk = zt_latest_open(references->writer->store->db, references->table);
    struct zt_latest_row found;
    enum zt_step step;
    while ((step = zt_latest_next(walk, references->committed, &found, err)) == ZT_STEP_ITEM &&
           enter(references, &found, err)) {
    }
    zt_latest_close(walk);
    return step == ZT_STEP_END;
}

/* Each key as of this record, since a rollback or a crash may take back the later ones. */
static bool enter_listed(struct zt_references *references, struct zt_record changes,
                         struct zt_error *err)
{
    struct zt_db *db = references->writer->store->db;
    struct zt_change_id *id = &references->next_change;
    if (!zt_change_id_read(changes.key, id)) {
        return zt_db_bad_record(db, "the change index", err);
    }
    id->serial++;
    ZT_LOCAL_BUF(key);
    struct zt_reader in = zt_reader_of(changes.value);
    zt_changes_head_read(&in);
    enum zt_step step;
    while ((step = zt_list_read(&in, &key)) == ZT_STEP_ITEM) {
        struct zt_latest_row found;
        if (!zt_latest_find(references->latest, zt_buf_bytes(&key), id->last_sequence, &found,
                            err) ||
            !enter(references, &found, err)) {
            return false;
        }
    }
    return step == ZT_STEP_END || zt_db_bad_record(db, "the change index", err);
}

static bool enter_changes(struct zt_references *references, struct zt_error *err)
{
    ZT_SCOPED(zt_range_close)
    struct zt_range *index =
        zt_range_open(references->writer->store->db,
                      ZT_NAME(zt_table_start(ZT_CHANGES, references->table->id + 1)));
    zt_range_seek(index, ZT_NAME(zt_changes_name(references->next_change)));
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(index, &record, err)) == ZT_STEP_ITEM &&
           enter_listed(references, record, err)) {
        zt_range_advance(index);
    }
    return step == ZT_STEP_END && write_edits(references, err);
}

/* The mark is written last, so it never says more than the entries do. */
static bool enter_commits(struct zt_references *references, struct zt_error *err)
{
    struct zt_db *db = references->writer->store->db;
    uint32_t table = references->table->id;
    uint64_t marked = 0;
    ZT_LOCAL_BUF(terms);
    ZT_LOCAL_BUF(mark);
    references->committed = references->writer->committed;
    add_mark(&mark, references);
    if (!read_mark(db, table, &marked, &terms, err)) {
        return false;
    }
    if (!zt_bytes_equal(zt_buf_bytes(&terms),
                        zt_bytes_of(mark.data + SEQUENCE_BYTES, mark.size - SEQUENCE_BYTES))) {
        marked = references->committed;
        if ((terms.size > 0 && !discard_now(db, table, err)) || !enter_all(references, err)) {
            return false;
        }
    }
    references->next_change = (struct zt_change_id){table, marked + 1, 0};
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_batch_put(batch, ZT_NAME(zt_table_start(ZT_REFERENCES, table)), zt_buf_bytes(&mark));
    return enter_changes(references, err) && zt_db_write(db, batch, err);
}

static struct zt_record held_record(const struct zt_references *references, size_t number)
{
    const struct zt_sorter *changes = &references->writer->lot.changes;
    return zt_run_record(&(struct zt_run){changes->bytes.data, changes->entries, changes->count},
                         number);
}

static struct zt_chain_key held_key(const struct zt_references *references, size_t number)
{
    struct zt_chain_key key;
    if (!zt_chain_key_read(held_record(references, number).key, &key)) {
        abort(); /* the writer has just encoded it */
    }
    return key;
}

static bool enter_held(struct zt_references *references, struct zt_error *err)
{
    while (references->held_count < references->writer->lot.changes.count) {
        uint32_t number = (uint32_t)references->held_count++;
        struct zt_latest_row found;
        if (held_key(references, number).table != references->table->id) {
            continue;
        }
        if (!zt_latest_read(references->latest, held_record(references, number), &found, err)) {
            return false;
        }
        zt_multimap_add(&references->held_keys, hash_of(0, found.key), number);
        for (size_t list = 0; list < references->list_count; list++) {
            uint32_t hash = 0;
            if (hash_row(references, list, found.row, &hash)) {
                zt_multimap_add(&references->held_values, hash, number);
            }
        }
    }
    return true;
}

static bool catch_up(struct zt_references *references, struct zt_error *err)
{
    struct zt_writer *writer = references->writer;
    if (references->latest && references->generation == writer->generation) {
        return enter_held(references, err);
    }
    if (!zt_write_behind_wait(&writer->behind, err)) {
        return false;
    }
    bool has_commits = !references->latest || references->committed != writer->committed;
    forget_generation(references);
    references->generation = writer->generation;
    references->latest = zt_latest_open(writer->store->db, references->table);
    return (references->list_count == 0 ||
            (has_commits ? enter_commits(references, err) : enter_changes(references, err))) &&
           enter_held(references, err);
}

bool zt_references_prepare(struct zt_references *references, size_t most_keys, bool *is_ready,
                           struct zt_error *err)
{
    references->keys_left = most_keys;
    *is_ready = catch_up(references, err);
    bool ok = *is_ready || references->keys_left == 0;
    references->keys_left = SIZE_MAX;
    return ok;
}

static bool find(struct zt_references *references, struct zt_bytes key, struct zt_latest_row *found,
                 struct zt_error *err)
{
    if (!catch_up(references, err)) {
        return false;
    }
    uint32_t hash = hash_of(0, key);
    for (uint32_t place = 0, number;
         zt_multimap_next(&references->held_keys, hash, &place, &number);) {
        if (zt_bytes_equal(held_key(references, number).row_key, key)) {
            return zt_latest_read(references->latest, held_record(references, number), found, err);
        }
    }
    return zt_latest_find(references->latest, key, UINT64_MAX, found, err);
}

bool zt_references_find_row(struct zt_references *references, struct zt_bytes key,
                            struct zt_bytes *row, struct zt_error *err)
{
    struct zt_latest_row found = {0};
    bool ok = find(references, key, &found, err);
    *row = found.row;
    return ok;
}

struct lookup {
    struct zt_references *references;
    size_t list;
    struct zt_bytes value;
    uint32_t hash;
    zt_referrer_visitor *visit;
    void *context;
};

/* Deletes the key's entry, if it is given, once a commit has made it needless. */
static bool try_key(const struct lookup *lookup, struct zt_bytes key, struct zt_bytes entry,
                    struct zt_error *err)
{
    struct zt_references *references = lookup->references;
    struct zt_latest_row found;
    uint32_t hash = 0;
    if (!zt_keep_going(err) || !find(references, key, &found, err)) {
        return false;
    }
    if (!hash_row(references, lookup->list, found.row, &hash) || hash != lookup->hash) {
        return entry.size == 0 || found.sequence > references->committed ||
               edit(references, entry, false, err);
    }
    if (!zt_bytes_equal(zt_buf_bytes(&references->value), lookup->value)) {
        return true;
    }
    ZT_LOCAL_BUF(row);
    zt_buf_set(&row, found.row);
    return lookup->visit(lookup->context, zt_buf_bytes(&row), err);
}

bool zt_references_visit(struct zt_references *references, size_t list, struct zt_bytes value,
                         zt_referrer_visitor *visit, void *context, struct zt_error *err)
{
    struct lookup lookup = {references, list, value, hash_of(list, value), visit, context};
    if (!catch_up(references, err)) {
        return false;
    }
    /* Both kinds of candidates are fixed before the visitor can make the writer spill. */
    ZT_LOCAL_BUF(held);
    for (uint32_t place = 0, number;
         zt_multimap_next(&references->held_values, lookup.hash, &place, &number);) {
        zt_write_sized(&held, held_key(references, number).row_key);
    }
    uint32_t table = references->table->id;
    struct zt_name start = zt_referrers_start(table, list, lookup.hash);
    ZT_SCOPED(zt_range_close)
    struct zt_range *entries =
        zt_range_open(references->writer->store->db,
                      ZT_NAME(zt_referrers_start(table, list, (uint64_t)lookup.hash + 1)));
    zt_range_seek(entries, zt_name_bytes(&start));

    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(entries, &record, err)) == ZT_STEP_ITEM &&
           try_key(&lookup, zt_bytes_of(record.key.data + start.size, record.key.size - start.size),
                   record.key, err)) {
        zt_range_advance(entries);
    }
    bool ok = step == ZT_STEP_END;
    for (struct zt_reader in = zt_reader_of(zt_buf_bytes(&held)); ok && in.left > 0;) {
        ok = try_key(&lookup, zt_read_sized(&in), (struct zt_bytes){0}, err);
    }
    return ok && write_edits(references, err);
}
