/* The schemas of a table that stands for shards.
 *
 * They are in order of time, and of two kinds. Each form that a shard's rows have had is listed
 * once, however many shards go through it. After each, and whenever the last shard drops a column,
 * comes one that no row has: all the columns that the shards had then. So a migration that rolls
 * over the shards only adds schemas, and only at its beginning and its end. */
#ifndef ZT_ROWS_MERGED_SCHEMAS_H
#define ZT_ROWS_MERGED_SCHEMAS_H

#include "store/shards.h"

/* Gives the table its schemas, aliases and soft delete, and the shards, of which there must be one,
 * the rest of what concerns columns and keys. All of it lives in `arena` and the shards' records.
 */
void zt_merge_schemas(struct zt_arena *arena, const struct zt_mapping *mapping,
                      struct zt_shards *shards, struct zt_table *table);

#endif
