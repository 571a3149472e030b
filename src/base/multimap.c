#include "base/multimap.h"

#include <stdlib.h>

#include "base/memory.h"

/* A place is an item's index plus one. */
struct zt_multimap_item {
    uint32_t hash, number, next;
};

void zt_multimap_free(struct zt_multimap *map)
{
    free(map->items);
    free(map->buckets);
    *map = (struct zt_multimap){0};
}

static uint32_t *bucket_of(const struct zt_multimap *map, uint32_t hash)
{
    return &map->buckets[hash & (map->capacity - 1)];
}

static void link_item(struct zt_multimap *map, uint32_t index)
{
    uint32_t *bucket = bucket_of(map, map->items[index].hash);
    map->items[index].next = *bucket;
    *bucket = index + 1;
}

void zt_multimap_add(struct zt_multimap *map, uint32_t hash, uint32_t number)
{
    if (map->count == map->capacity) {
        map->capacity = map->capacity ? 2 * map->capacity : 64;
        map->items = zt_realloc(map->items, map->capacity, sizeof *map->items);
        free(map->buckets);
        map->buckets = zt_alloc(map->capacity, sizeof *map->buckets);
        for (uint32_t i = 0; i < map->count; i++) {
            link_item(map, i);
        }
    }
    map->items[map->count] = (struct zt_multimap_item){hash, number, 0};
    link_item(map, map->count++);
}

bool zt_multimap_next(const struct zt_multimap *map, uint32_t hash, uint32_t *place,
                      uint32_t *number)
{
    while (map->count > 0 &&
           (*place = *place ? map->items[*place - 1].next : *bucket_of(map, hash)) != 0) {
        if (map->items[*place - 1].hash == hash) {
            *number = map->items[*place - 1].number;
            return true;
        }
    }
    return false;
}
