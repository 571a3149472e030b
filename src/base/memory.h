/* Allocation. Running out of memory ends the process: the store is safe at any instant, so no
 * caller needs a path for it. */
#ifndef ZT_BASE_MEMORY_H
#define ZT_BASE_MEMORY_H

#include <stddef.h>

#include "base/macros.h"

/* Zeroed. The caller frees the result with free(). */
void *zt_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *zt_realloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));

/* Memory that is freed in one step. {0} is an empty arena. */
struct zt_arena {
    struct zt_arena_block *blocks;
};
#define ZT_LOCAL_ARENA(name) ZT_SCOPED(zt_arena_free) struct zt_arena name = {0}

/* Zeroed. */
void *zt_arena_alloc(struct zt_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* A copy of `size` bytes, with a NUL after it. */
char *zt_arena_copy(struct zt_arena *arena, const void *data, size_t size);
char *zt_arena_text(struct zt_arena *arena, const char *text);
char *zt_arena_printf(struct zt_arena *arena, const char *format, ...) ZT_PRINTF(2, 3);
/* Leaves the arena empty and usable. */
void zt_arena_free(struct zt_arena *arena);

/* Appends a zeroed element to an array and yields a pointer to it. The array must have been
 * grown by this macro alone, from NULL; pointers to its earlier elements become stale. */
#define ZT_APPEND(arena, array, count)                                                             \
    ((array) = zt_arena_grow((arena), (array), (count), sizeof *(array)), &(array)[(count)++])
void *zt_arena_grow(struct zt_arena *arena, void *array, size_t count, size_t size)
    __attribute__((returns_nonnull));

#endif
