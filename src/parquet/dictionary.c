#include "parquet/dictionary.h"

#include <libdeflate.h>

#include "parquet/row.h"

/* With fewer uses of each entry, zstd does about as well on the values themselves. */
#define LEAST_USES 4
/* If so many values begin a chunk and none comes twice, they are taken for ids or times. */
#define UNIQUE_START 4096
/* A reader holds the whole dictionary while it reads the chunk. */
#define MOST_BYTES (2 * ZT_MIB)

static size_t slot_count(size_t values)
{
    size_t count = 1;
    while (count < 4 * (values / LEAST_USES)) {
        count *= 2;
    }
    return count;
}

struct zt_dictionary zt_dictionary_new(struct zt_arena *arena, size_t most_values)
{
    return (struct zt_dictionary){
        .entries = zt_arena_alloc(arena, most_values / LEAST_USES, sizeof(struct zt_bytes)),
        .indexes = zt_arena_alloc(arena, most_values, sizeof(uint32_t)),
        .slots = zt_arena_alloc(arena, slot_count(most_values), sizeof(uint32_t)),
    };
}

/* Most values are numbers, for which a call of memcmp() would be most of the cost. */
static inline bool are_equal(struct zt_bytes a, struct zt_bytes b)
{
    bool is_number = a.size == sizeof(int32_t) || a.size == sizeof(int64_t);
    return a.size == b.size && (is_number ? zt_parquet_integer_of(a) == zt_parquet_integer_of(b)
                                          : zt_bytes_equal(a, b));
}

/* A slot holds an index plus one, or 0 while it is free. */
static uint32_t *find_slot(const struct zt_dictionary *dictionary, size_t mask,
                           struct zt_bytes value)
{
    for (size_t place = libdeflate_crc32(0, value.data, value.size);; place++) {
        uint32_t *slot = &dictionary->slots[place & mask];
        if (*slot == 0 || are_equal(dictionary->entries[*slot - 1], value)) {
            return slot;
        }
    }
}

bool zt_dictionary_fill(struct zt_dictionary *dictionary, const struct zt_bytes *values,
                        size_t count)
{
    size_t slots = slot_count(count);
    size_t size = 0;
    memset(dictionary->slots, 0, slots * sizeof *dictionary->slots);
    dictionary->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && are_equal(values[i], values[i - 1])) {
            dictionary->indexes[i] = dictionary->indexes[i - 1];
            continue;
        }
        uint32_t *slot = find_slot(dictionary, slots - 1, values[i]);
        if (*slot == 0) {
            size += values[i].size;
            if (dictionary->count == count / LEAST_USES || size > MOST_BYTES ||
                (i == UNIQUE_START && dictionary->count == i)) {
                return false;
            }
            dictionary->entries[dictionary->count++] = values[i];
            *slot = (uint32_t)dictionary->count;
        }
        dictionary->indexes[i] = *slot - 1;
    }
    return count > 0;
}
