/* Gathers records in memory and puts them in key order. */
#ifndef ZT_STORE_SORTER_H
#define ZT_STORE_SORTER_H

#include "store/database.h"

/* The most that a sorter may hold before one more record, and the most in that record. */
#define ZT_SORTER_LIMIT (2000 * ZT_MIB)

struct zt_sorter_entry {
    uint64_t digits; /* eight bytes of the key, while sorting */
    uint32_t offset, key_size;
};

/* {0} is an empty one. */
struct zt_sorter {
    struct zt_buf bytes; /* for each record: its value's size, its key and its value */
    struct zt_sorter_entry *entries;
    size_t count, capacity;
};

/* Records in key order, borrowed until the sorter changes. */
struct zt_run {
    const uint8_t *bytes;
    const struct zt_sorter_entry *entries;
    size_t count;
};

/* Leaves it empty and usable. */
void zt_sorter_free(struct zt_sorter *sorter);
/* The value is `head` and then `tail`. */
void zt_sorter_add(struct zt_sorter *sorter, struct zt_bytes key, struct zt_bytes head,
                   struct zt_bytes tail);
/* Keeps the first `count` records, of which none may have been sorted. */
void zt_sorter_truncate(struct zt_sorter *sorter, size_t count);

/* What it takes to hold the records and to sort them. */
static inline size_t zt_sorter_memory(const struct zt_sorter *sorter)
{
    return sorter->bytes.size + 2 * sorter->count * sizeof *sorter->entries;
}

/* Sorts the records added as numbers `from` to before `end`, once. Of those with one key, the
 * last stays. */
struct zt_run zt_sorter_sort(struct zt_sorter *sorter, size_t from, size_t end);

static inline struct zt_record zt_run_record(const struct zt_run *run, size_t index)
{
    /* In key order the records lie all over memory. */
    const uint8_t *soon = run->bytes + run->entries[ZT_MIN(index + 12, run->count - 1)].offset;
    __builtin_prefetch(soon);
    __builtin_prefetch(soon + 64);

    const struct zt_sorter_entry *entry = &run->entries[index];
    uint32_t value_size;
    memcpy(&value_size, run->bytes + entry->offset, sizeof value_size);
    const uint8_t *key = run->bytes + entry->offset + sizeof value_size;
    return (struct zt_record){{key, entry->key_size}, {key + entry->key_size, value_size}};
}

#endif
