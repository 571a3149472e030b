/* The tables that a merged mapping reads as one.
 *
 * rows/merged_table.h makes a record for them, which is never stored. Its `shards` is this, and its
 * schemas are theirs with the columns matched by name. It is held if they cannot be merged. The
 * progress, the gaps and the change index of store/view.h answer for such a table; its chains come
 * from rows/merger.h. */
#ifndef ZT_STORE_SHARDS_H
#define ZT_STORE_SHARDS_H

#include "model/table_state.h"
#include "store/store.h"

/* What a row of one of a shard's schemas is in the merged table. */
struct zt_shard_schema {
    uint32_t merged;        /* its schema there, */
    struct zt_bytes suffix; /* once it has these values after its own */
};

struct zt_shard {
    const struct zt_table *table;
    const char *name;       /* DATABASE.TABLE */
    struct zt_bytes prefix; /* of its keys in the merged table; empty without shard_column */
    struct zt_shard_schema *schemas;
    bool is_new; /* the output lacks it, so all of its operations count as changes */
};

struct zt_shards {
    struct zt_shard *items; /* those that are loaded, by name */
    size_t count;
    const char *ids; /* theirs, like "1-64,70" */
    /* The position and the times are those of the shard furthest behind. */
    struct zt_progress progress;
    const struct zt_table *worst; /* the one that needs most attention, loaded or not, */
    enum zt_table_status status;  /* and its status */
    bool stand_apart;             /* in the log, so that a sequence may cut through a transaction */
    bool is_cut;                  /* operations after the progress's sequence are left out */
    const char *matching;   /* differs if a column that a shard had is matched in another way */
    const char **signature; /* for each schema, all that the fold takes from it */
};

static inline bool zt_table_is_cut(const struct zt_table *table)
{
    return table->shards && table->shards->is_cut;
}

/* The stored tables that make up a table: its shards, or just itself. */
static inline size_t zt_table_part_count(const struct zt_table *table)
{
    return table->shards ? table->shards->count : 1;
}

static inline const struct zt_table *zt_table_part(const struct zt_table *table, size_t index)
{
    return table->shards ? table->shards->items[index].table : table;
}

/* What stands before a part's keys in the table's. */
static inline struct zt_bytes zt_table_part_prefix(const struct zt_table *table, size_t index)
{
    return table->shards ? table->shards->items[index].prefix : (struct zt_bytes){0};
}

#endif
