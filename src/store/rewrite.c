#include "store/rewrite.h"

#include <stdlib.h>

#include "base/stop.h"
#include "store/discard.h"
#include "store/references.h"
#include "store/writer_handle.h"

#define BATCH_BYTES ZT_MIB

struct zt_rewrite {
    struct zt_writer *writer;
    struct zt_table *table;
    struct zt_view *view;
    struct zt_batch *batch;
    struct zt_buf name, value;
};

struct zt_rewrite *zt_rewrite_begin(struct zt_store *store, struct zt_writer *writer,
                                    struct zt_table *table, struct zt_error *err)
{
    table->is_being_rewritten = true;
    zt_references_discard(writer->batch, table->id);
    zt_writer_save_table(writer, table);
    struct zt_view *view =
        zt_writer_commit(writer, true, err) ? zt_view_open_table(store, table->id, err) : NULL;
    if (!view) {
        return NULL;
    }
    struct zt_rewrite *rewrite = zt_alloc(1, sizeof *rewrite);
    *rewrite = (struct zt_rewrite){writer, table, view, .batch = zt_batch_open()};
    return rewrite;
}

void zt_rewrite_close(struct zt_rewrite **rewrite)
{
    struct zt_rewrite *own = *rewrite;
    if (own) {
        zt_view_close(own->view);
        zt_batch_close(&own->batch);
        zt_buf_free(&own->name);
        zt_buf_free(&own->value);
        free(own);
    }
}

struct zt_view *zt_rewrite_view(const struct zt_rewrite *rewrite)
{
    return rewrite->view;
}

void zt_rewrite_put(struct zt_rewrite *rewrite, struct zt_bytes key,
                    const struct zt_operation *operation)
{
    zt_chain_key_write(&rewrite->name,
                       (struct zt_chain_key){rewrite->table->id, key, operation->sequence});
    zt_operation_write_head(&rewrite->value, operation);
    zt_buf_add_bytes(&rewrite->value, operation->row);
    zt_batch_put(rewrite->batch, zt_buf_bytes(&rewrite->name), zt_buf_bytes(&rewrite->value));
}

bool zt_rewrite_insert(struct zt_rewrite *rewrite, struct zt_bytes key,
                       const struct zt_operation *operation, struct zt_error *err)
{
    struct zt_writer *writer = rewrite->writer;
    struct zt_spiller spiller = {writer->store, rewrite->batch, writer->spiller.serial, NULL};
    ZT_SCOPED(zt_sorter_free) struct zt_sorter sorter = {0};
    /* After any deletion of it in the batch, which a large row's ingestion would overtake. */
    zt_rewrite_put(rewrite, key, operation);
    zt_sorter_add(&sorter, zt_buf_bytes(&rewrite->name), zt_buf_bytes(&rewrite->value),
                  (struct zt_bytes){0});
    bool ok =
        zt_spill(&spiller, zt_sorter_sort(&sorter, 0, 1), writer->state.progress.sequence, err);
    writer->spiller.serial = spiller.serial;
    return ok;
}

void zt_rewrite_delete(struct zt_rewrite *rewrite, struct zt_bytes key, uint64_t sequence)
{
    zt_chain_key_write(&rewrite->name, (struct zt_chain_key){rewrite->table->id, key, sequence});
    zt_batch_delete(rewrite->batch, zt_buf_bytes(&rewrite->name));
}

bool zt_rewrite_advance(struct zt_rewrite *rewrite, struct zt_error *err)
{
    return zt_batch_size(rewrite->batch) < BATCH_BYTES
               ? zt_keep_going(err)
               : zt_db_write(rewrite->writer->store->db, rewrite->batch, err);
}

static bool filter_record(struct zt_rewrite *rewrite, struct zt_record record,
                          zt_change_test *keeps, void *context, struct zt_error *err)
{
    struct zt_change_id id;
    if (!zt_change_id_read(record.key, &id)) {
        return zt_db_bad_record(rewrite->view->db, "the change index", err);
    }
    struct zt_reader in = zt_reader_of(record.value);
    struct zt_changes_head head = zt_changes_head_read(&in);
    rewrite->value.size = 0;
    zt_changes_head_write(&rewrite->value, head);
    size_t head_size = rewrite->value.size;
    bool has_changed = false;
    ZT_LOCAL_BUF(key);
    ZT_LOCAL_BUF(previous);
    enum zt_step step;
    while ((step = zt_list_read(&in, &key)) == ZT_STEP_ITEM) {
        struct zt_listed_change change = {zt_buf_bytes(&key), head.day, id.last_sequence};
        if (keeps(context, &change)) {
            zt_list_write(&rewrite->value, zt_buf_bytes(&previous), change.key);
            zt_buf_set(&previous, change.key);
        } else {
            has_changed = true;
        }
    }
    if (step == ZT_STEP_ERROR) {
        return zt_db_bad_record(rewrite->view->db, "the change index", err);
    }
    if (rewrite->value.size == head_size) {
        zt_batch_delete(rewrite->batch, record.key);
        zt_batch_delete(rewrite->batch, ZT_NAME(zt_day_name(id, head.day)));
    } else if (has_changed) {
        zt_batch_put(rewrite->batch, record.key, zt_buf_bytes(&rewrite->value));
    }
    return zt_rewrite_advance(rewrite, err);
}

bool zt_rewrite_filter_changes(struct zt_rewrite *rewrite, zt_change_test *keeps, void *context,
                               struct zt_error *err)
{
    uint32_t table = rewrite->table->id;
    ZT_SCOPED(zt_range_close)
    struct zt_range *index =
        zt_range_open(rewrite->view->db, ZT_NAME(zt_table_start(ZT_CHANGES, table + 1)));
    zt_range_seek(index, ZT_NAME(zt_table_start(ZT_CHANGES, table)));
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(index, &record, err)) == ZT_STEP_ITEM) {
        if (!filter_record(rewrite, record, keeps, context, err)) {
            return false;
        }
        zt_range_advance(index);
    }
    return step == ZT_STEP_END;
}

bool zt_rewrite_finish(struct zt_rewrite *rewrite, struct zt_error *err)
{
    struct zt_writer *writer = rewrite->writer;
    if (!zt_db_write(writer->store->db, rewrite->batch, err)) {
        return false;
    }
    rewrite->table->is_being_rewritten = false;
    rewrite->table->rewrites++;
    zt_writer_save_table(writer, rewrite->table);
    zt_mark_table_for_purge(writer->batch, rewrite->table->id);
    return zt_writer_commit(writer, true, err);
}
