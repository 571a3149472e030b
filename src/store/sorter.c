/* A stable radix sort: entries are ordered by the first eight bytes in which their keys can
 * differ, and those that tie are sorted again. */
#include "store/sorter.h"

#include <endian.h>
#include <stdlib.h>

#include "base/memory.h"

#define DIGITS 8
#define FEW 24 /* for which insertion is quicker */

void zt_sorter_free(struct zt_sorter *sorter)
{
    zt_buf_free(&sorter->bytes);
    free(sorter->entries);
    *sorter = (struct zt_sorter){0};
}

void zt_sorter_add(struct zt_sorter *sorter, struct zt_bytes key, struct zt_bytes head,
                   struct zt_bytes tail)
{
    if (sorter->count == sorter->capacity) {
        sorter->capacity = 2 * sorter->capacity + 64;
        sorter->entries = zt_realloc(sorter->entries, sorter->capacity, sizeof *sorter->entries);
    }
    sorter->entries[sorter->count++] =
        (struct zt_sorter_entry){0, (uint32_t)sorter->bytes.size, (uint32_t)key.size};
    uint32_t value_size = (uint32_t)(head.size + tail.size);
    zt_buf_add(&sorter->bytes, &value_size, sizeof value_size);
    zt_buf_add_bytes(&sorter->bytes, key);
    zt_buf_add_bytes(&sorter->bytes, head);
    zt_buf_add_bytes(&sorter->bytes, tail);
}

void zt_sorter_truncate(struct zt_sorter *sorter, size_t count)
{
    if (count < sorter->count) {
        sorter->bytes.size = count ? sorter->entries[count].offset : 0;
        sorter->count = count;
    }
}

static struct zt_bytes key_of(const uint8_t *bytes, const struct zt_sorter_entry *entry)
{
    return zt_bytes_of(bytes + entry->offset + sizeof(uint32_t), entry->key_size);
}

static void sort_by_insertion(const uint8_t *bytes, struct zt_sorter_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct zt_sorter_entry moved = entries[i];
        size_t at = i;
        while (at > 0 &&
               zt_bytes_compare(key_of(bytes, &entries[at - 1]), key_of(bytes, &moved)) > 0) {
            entries[at] = entries[at - 1];
            at--;
        }
        entries[at] = moved;
    }
}

static size_t shared_size(const uint8_t *bytes, const struct zt_sorter_entry *entries, size_t count)
{
    struct zt_bytes first = key_of(bytes, entries);
    size_t shared = first.size;
    for (size_t i = 1; i < count; i++) {
        struct zt_bytes key = key_of(bytes, &entries[i]);
        shared = ZT_MIN(shared, key.size);
        while (memcmp(key.data, first.data, shared) != 0) {
            shared--;
        }
    }
    return shared;
}

/* The last of the eight digits counts how many of the other seven the key has, so that keys tie
 * only if they are equal or all go on. */
static uint64_t digits_at(struct zt_bytes key, size_t depth)
{
    uint64_t word = 0;
    size_t left = key.size - depth;
    if (left >= DIGITS) {
        memcpy(&word, key.data + depth, DIGITS);
        return be64toh(word) | UINT8_MAX;
    }
    memcpy(&word, key.data + depth, left);
    return be64toh(word) | left;
}

static void sort_by_digits(struct zt_sorter_entry *entries, struct zt_sorter_entry *spare,
                           size_t count)
{
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= entries[i].digits ^ entries[0].digits;
        is_sorted &= entries[i - 1].digits <= entries[i].digits;
    }
    struct zt_sorter_entry *from = entries;
    struct zt_sorter_entry *to = spare;
    for (unsigned shift = 0; !is_sorted && shift < 8 * DIGITS; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0) {
            continue;
        }
        uint32_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++) {
            starts[(uint8_t)(from[i].digits >> shift) + 1]++;
        }
        for (size_t digit = 1; digit <= UINT8_MAX; digit++) {
            starts[digit] += starts[digit - 1];
        }
        for (size_t i = 0; i < count; i++) {
            to[starts[(uint8_t)(from[i].digits >> shift)]++] = from[i];
        }
        struct zt_sorter_entry *filled = to;
        to = from;
        from = filled;
    }
    if (from != entries) {
        memcpy(entries, from, count * sizeof *entries);
    }
}

/* Leaves `digits` set to whether the entry stays: no later one has its key. */
static void sort(const uint8_t *bytes, struct zt_sorter_entry *entries,
                 struct zt_sorter_entry *spare, size_t count)
{
    if (count <= FEW) {
        sort_by_insertion(bytes, entries, count);
        for (size_t i = 0; i < count; i++) {
            entries[i].digits = i + 1 == count || !zt_bytes_equal(key_of(bytes, &entries[i]),
                                                                  key_of(bytes, &entries[i + 1]));
        }
        return;
    }
    size_t depth = shared_size(bytes, entries, count);
    for (size_t i = 0; i < count; i++) {
        entries[i].digits = digits_at(key_of(bytes, &entries[i]), depth);
    }
    sort_by_digits(entries, spare, count);

    for (size_t start = 0, end = 0; start < count; start = end) {
        uint64_t digits = entries[start].digits;
        for (; end < count && entries[end].digits == digits; end++) {
            entries[end].digits = false;
        }
        if (end - start > 1 && (uint8_t)digits == UINT8_MAX) {
            sort(bytes, entries + start, spare, end - start);
        } else {
            entries[end - 1].digits = true;
        }
    }
}

struct zt_run zt_sorter_sort(struct zt_sorter *sorter, size_t from, size_t end)
{
    if (from == end) {
        return (struct zt_run){0};
    }
    struct zt_sorter_entry *entries = sorter->entries + from;
    struct zt_sorter_entry *spare = zt_realloc(NULL, end - from, sizeof *spare);
    sort(sorter->bytes.data, entries, spare, end - from);
    free(spare);

    size_t kept = 0;
    for (size_t i = 0; i < end - from; i++) {
        if (entries[i].digits) {
            entries[kept++] = entries[i];
        }
    }
    return (struct zt_run){sorter->bytes.data, entries, kept};
}
