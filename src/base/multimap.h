/* Numbers filed under hashes, for a caller that checks what it finds. */
#ifndef ZT_BASE_MULTIMAP_H
#define ZT_BASE_MULTIMAP_H

#include <stdbool.h>
#include <stdint.h>

/* {0} is an empty one. */
struct zt_multimap {
    struct zt_multimap_item *items;
    uint32_t *buckets;
    uint32_t count, capacity;
};

/* Leaves it empty and usable. */
void zt_multimap_free(struct zt_multimap *map);
void zt_multimap_add(struct zt_multimap *map, uint32_t hash, uint32_t number);
/* The numbers under a hash, newest first. Start with *place at 0, and add nothing meanwhile. */
bool zt_multimap_next(const struct zt_multimap *map, uint32_t hash, uint32_t *place,
                      uint32_t *number);

#endif
