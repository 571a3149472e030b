/* Which columns of several shards are one column.
 *
 * They are matched by their last names, in any letter case. While a rename rolls over the shards,
 * the old name stands for the new one, unless it has passed to another column. Of the columns that
 * end with one name in one shard, the last is matched with the other shards' last, and so on. */
#ifndef ZT_ROWS_MATCHING_H
#define ZT_ROWS_MATCHING_H

#include "store/shards.h"

struct zt_matching {
    const char **names; /* of the merged columns */
    size_t count;
    size_t **by_id;     /* for each shard and column id, an index into those */
    const char *digest; /* see zt_shards.matching. A column that is merely added leaves it be */
};

/* The result lives in `arena` and the shards' records. */
struct zt_matching zt_match_columns(struct zt_arena *arena, const struct zt_shards *shards);

#endif
