#include "store/table_records.h"

#include <stdlib.h>

#include "store/discard.h"

/* A record is rewritten whole and read by every view, so its list of gaps must stay short. */
#define MOST_LISTED_GAPS 32

struct owned_table {
    struct zt_table table;
    struct zt_arena arena;
    bool is_edited;
};

static struct owned_table *owner_of(struct zt_table *table)
{
    return (struct owned_table *)table;
}

struct zt_table *zt_table_record_new(const struct zt_table *original)
{
    struct owned_table *owned = zt_alloc(1, sizeof *owned);
    zt_table_record_set(&owned->table, original);
    return &owned->table;
}

void zt_table_record_free(struct zt_table *table)
{
    zt_arena_free(&owner_of(table)->arena);
    free(table);
}

void zt_table_record_set(struct zt_table *table, const struct zt_table *contents)
{
    ZT_LOCAL_BUF(text);
    struct zt_error err;
    zt_fields_write(&text, zt_table_fields, contents);
    zt_arena_free(&owner_of(table)->arena);
    *table = (struct zt_table){0};
    if (!zt_fields_read(zt_buf_bytes(&text), zt_table_fields, table, &owner_of(table)->arena,
                        &err)) {
        abort();
    }
}

struct zt_arena *zt_table_record_arena(struct zt_table *table)
{
    return &owner_of(table)->arena;
}

void zt_table_records_edit(struct zt_table_records *records, struct zt_table *table)
{
    records->has_edits = owner_of(table)->is_edited = true;
}

void zt_table_records_drop(struct zt_table_records *records, uint32_t id)
{
    zt_buf_add(&records->dropped, &id, sizeof id);
}

static void save(struct zt_table *table, struct zt_batch *batch)
{
    for (; table->gap_count > MOST_LISTED_GAPS; table->gaps++, table->gap_count--) {
        zt_stored_state_put(batch, zt_gap_name(table->id, table->archived_gaps++), zt_gap_fields,
                            table->gaps);
    }
    zt_stored_state_put(batch, zt_table_record_name(table->id), zt_table_fields, table);
    owner_of(table)->is_edited = false;
}

void zt_table_records_save(struct zt_table_records *records, const struct zt_store_state *state,
                           struct zt_batch *batch)
{
    for (size_t i = 0; records->has_edits && i < state->table_count; i++) {
        if (owner_of(state->tables[i])->is_edited) {
            save(state->tables[i], batch);
        }
    }
    records->has_edits = false;
    const uint32_t *dropped = (const void *)records->dropped.data;
    for (size_t i = 0; i < records->dropped.size / sizeof *dropped; i++) {
        zt_discard_table(batch, dropped[i]);
    }
    zt_buf_free(&records->dropped);
}
