/* The distinct values of a column chunk, if they are few enough for that to pay. */
#ifndef ZT_PARQUET_DICTIONARY_H
#define ZT_PARQUET_DICTIONARY_H

#include "base/buffer.h"
#include "base/memory.h"

/* The members are to be read only. */
struct zt_dictionary {
    struct zt_bytes *entries; /* in the order in which they first came */
    size_t count;
    uint32_t *indexes; /* for each value */
    uint32_t *slots;
};

/* With room for chunks of up to `most_values`. It lives in `arena`. */
struct zt_dictionary zt_dictionary_new(struct zt_arena *arena, size_t most_values);

/* Starts afresh, and borrows the values' bytes. False if they are better written as they are. */
bool zt_dictionary_fill(struct zt_dictionary *dictionary, const struct zt_bytes *values,
                        size_t count);

#endif
