/* The records of one writer's tables, and which of them have been edited. */
#ifndef ZT_STORE_TABLE_RECORDS_H
#define ZT_STORE_TABLE_RECORDS_H

#include "store/state.h"

/* {0} has none. The tables themselves are listed in the writer's state. */
struct zt_table_records {
    bool has_edits;
    struct zt_buf dropped; /* ids, as uint32_t */
};

/* A copy with an arena of its own, so that it can go from one writer to another. */
struct zt_table *zt_table_record_new(const struct zt_table *original);
void zt_table_record_free(struct zt_table *table);
/* Replaces the contents, and frees all that it pointed to. `contents` may be the table itself. */
void zt_table_record_set(struct zt_table *table, const struct zt_table *contents);
struct zt_arena *zt_table_record_arena(struct zt_table *table);

void zt_table_records_edit(struct zt_table_records *records, struct zt_table *table);
void zt_table_records_drop(struct zt_table_records *records, uint32_t id);

/* Adds the edits to the commit's batch. */
void zt_table_records_save(struct zt_table_records *records, const struct zt_store_state *state,
                           struct zt_batch *batch);

#endif
