#include "store/refiling.h"

#include <stdlib.h>

#include "store/discard.h"
#include "store/writer_handle.h"

struct zt_refiling {
    struct zt_writer *writer;
    struct zt_table *table;
    uint32_t id; /* of the new chains; 0 once they may be the table's */
    struct zt_batch *batch;
    struct zt_spiller spiller;
    struct zt_sorter loaded, changes; /* only the second are indexed */
    uint64_t last_sequence;           /* among the changes */
    struct zt_buf key, head;
};

struct zt_refiling *zt_refiling_begin(struct zt_writer *writer, struct zt_table *table,
                                      struct zt_error *err)
{
    struct zt_store *store = writer->store;
    if (table->next_id && !zt_discard_unowned(store->db, table->next_id, err)) {
        return NULL;
    }
    table->next_id = ++store->numbering.table;
    zt_writer_save_table(writer, table);
    if (!zt_writer_commit(writer, true, err)) {
        return NULL;
    }
    struct zt_refiling *refiling = zt_alloc(1, sizeof *refiling);
    *refiling = (struct zt_refiling){writer, table, table->next_id, .batch = zt_batch_open()};
    refiling->spiller = (struct zt_spiller){.store = store, .batch = refiling->batch};
    return refiling;
}

void zt_refiling_close(struct zt_refiling **refiling)
{
    struct zt_refiling *own = *refiling;
    struct zt_error ignored; /* the record still names the id, so the next writer tries again */
    if (!own) {
        return;
    }
    if (own->id && zt_discard_unowned(own->writer->store->db, own->id, &ignored)) {
        own->table->next_id = 0;
        zt_writer_save_table(own->writer, own->table);
    }
    zt_batch_close(&own->batch);
    zt_sorter_free(&own->loaded);
    zt_sorter_free(&own->changes);
    zt_buf_free(&own->key);
    zt_buf_free(&own->head);
    free(own);
}

static bool spill_all(struct zt_refiling *refiling, struct zt_error *err)
{
    uint64_t last_sequence = refiling->last_sequence;
    refiling->last_sequence = 0;
    return zt_spill_sorter(&refiling->spiller, &refiling->loaded, 0, err) &&
           zt_spill_sorter(&refiling->spiller, &refiling->changes, last_sequence, err);
}

bool zt_refiling_put(struct zt_refiling *refiling, struct zt_bytes key,
                     const struct zt_operation *operation, struct zt_error *err)
{
    zt_chain_key_write(&refiling->key,
                       (struct zt_chain_key){refiling->id, key, operation->sequence});
    zt_operation_write_head(&refiling->head, operation);
    zt_sorter_add(operation->sequence ? &refiling->changes : &refiling->loaded,
                  zt_buf_bytes(&refiling->key), zt_buf_bytes(&refiling->head), operation->row);
    refiling->last_sequence = ZT_MAX(refiling->last_sequence, operation->sequence);
    return zt_sorter_memory(&refiling->loaded) + zt_sorter_memory(&refiling->changes) <
               refiling->writer->store->side_limits.memory ||
           spill_all(refiling, err);
}

static bool copy_gaps(struct zt_refiling *refiling, struct zt_error *err)
{
    struct zt_db *db = refiling->writer->store->db;
    ZT_LOCAL_BUF(gap);
    for (uint64_t i = 0; i < refiling->table->archived_gaps; i++) {
        enum zt_step step = zt_db_get(db, ZT_NAME(zt_gap_name(refiling->table->id, i)), &gap, err);
        if (step != ZT_STEP_ITEM) {
            return step == ZT_STEP_END && zt_db_bad_record(db, "a gap", err);
        }
        zt_batch_put(refiling->batch, ZT_NAME(zt_gap_name(refiling->id, i)), zt_buf_bytes(&gap));
    }
    return zt_db_write(db, refiling->batch, err);
}

bool zt_refiling_finish(struct zt_refiling *refiling, struct zt_error *err)
{
    struct zt_writer *writer = refiling->writer;
    struct zt_table *table = refiling->table;
    if (!spill_all(refiling, err) || !copy_gaps(refiling, err)) {
        return false;
    }
    zt_table_records_drop(&writer->records, table->id);
    zt_parking_renumber(&writer->parking, table->id, refiling->id);
    table->first_id = zt_table_history_id(table);
    table->id = refiling->id;
    table->next_id = refiling->id = 0;
    zt_writer_save_table(writer, table);
    return zt_writer_commit(writer, true, err);
}
