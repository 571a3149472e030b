/* The table that a mapping publishes: the store's record, or under `merge` one that stands for its
 * shards, as store/shards.h has it. */
#ifndef ZT_ROWS_MERGED_TABLE_H
#define ZT_ROWS_MERGED_TABLE_H

#include "store/shards.h"

/* NULL if the store has never heard of it. It lives in `arena` and the state. */
const struct zt_table *zt_published_table(struct zt_arena *arena,
                                          const struct zt_store_state *state,
                                          const struct zt_mapping *mapping);

/* How far an output of a merged mapping has come. */
struct zt_merge_mark {
    const char *ids; /* of its shards, as zt_shards has them */
    uint64_t sequence;
    int64_t complete_through;
};

/* The same for that output, which may be NULL if there is none: shards that it lacks are new. While
 * the shards stand apart, no later sequence is between transactions in all of them, so the table
 * is cut at the mark; or with none it is unloaded. */
const struct zt_table *zt_published_table_from(struct zt_arena *arena,
                                               const struct zt_store_state *state,
                                               const struct zt_mapping *mapping,
                                               const struct zt_merge_mark *mark);

/* The same for records that need not be stored, of which there must be one. */
const struct zt_table *zt_merge_tables(struct zt_arena *arena, const struct zt_store_state *state,
                                       const struct zt_mapping *mapping,
                                       const struct zt_table *const *tables, size_t count);

/* Whether the store lacks one of an output's shards, or whether all are still the table's. */
bool zt_merge_has_lost(const struct zt_store_state *state, const struct zt_table *table,
                       const char *ids, bool is_restored);
bool zt_merge_has_all(const struct zt_table *table, const char *ids);

/* What one of the table's parts calls that column: the same, unless a rename has yet to reach it.
 */
const char *zt_merge_own_name(const struct zt_table *table, size_t part, const char *name);

/* Appends what decides a merged table's rows, besides its columns, settings and operations. */
void zt_merge_describe(struct zt_buf *out, const struct zt_table *table);

/* For a reading up to that instant: an earlier one, with a warning, if it would otherwise show a
 * transaction in some shards and not in others. */
int64_t zt_merge_whole_until(const struct zt_table *table, int64_t until);

#endif
