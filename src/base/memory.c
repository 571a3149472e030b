#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One allocation each, so that the sanitizers see every bound. */
struct zt_arena_block {
    struct zt_arena_block *next;
    max_align_t data[];
};

static void *checked(void *memory)
{
    if (!memory) {
        fputs("ziptail: out of memory\n", stderr);
        _Exit(1);
    }
    return memory;
}

void *zt_alloc(size_t count, size_t size)
{
    return checked(calloc(ZT_MAX(count, 1), size));
}

void *zt_realloc(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, ZT_MAX(count, 1), size));
}

void *zt_arena_alloc(struct zt_arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
        checked(NULL);
    }
    struct zt_arena_block *block = zt_alloc(1, sizeof *block + bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

char *zt_arena_copy(struct zt_arena *arena, const void *data, size_t size)
{
    char *copy = zt_arena_alloc(arena, size + 1, 1);
    if (size > 0) {
        memcpy(copy, data, size);
    }
    return copy;
}

char *zt_arena_text(struct zt_arena *arena, const char *text)
{
    return zt_arena_copy(arena, text, strlen(text));
}

char *zt_arena_printf(struct zt_arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    char *copy = zt_arena_text(arena, checked(size < 0 ? NULL : text));
    free(text);
    return copy;
}

void zt_arena_free(struct zt_arena *arena)
{
    while (arena->blocks) {
        struct zt_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

void *zt_arena_grow(struct zt_arena *arena, void *array, size_t count, size_t size)
{
    /* The capacity is implied: the next power of two. */
    if (count & (count - 1)) {
        memset((char *)array + count * size, 0, size);
        return array;
    }
    void *grown = zt_arena_alloc(arena, count ? 2 * count : 1, size);
    if (count > 0) {
        memcpy(grown, array, count * size);
    }
    return grown;
}
