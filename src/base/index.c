#include "base/index.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct item {
    const char *name;
    void *value;
    char copy[];
};

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static struct item *find(const struct zt_index *index, const char *name)
{
    struct item wanted = {.name = name};
    struct item **found = tfind(&wanted, &index->root, compare);
    return found ? *found : NULL;
}

void *zt_index_get(const struct zt_index *index, const char *name)
{
    struct item *item = find(index, name);
    return item ? item->value : NULL;
}

void *zt_index_put(struct zt_index *index, const char *name, void *value)
{
    struct item *item = find(index, name);
    if (!item) {
        size_t size = strlen(name) + 1;
        item = zt_alloc(1, sizeof *item + size);
        item->name = memcpy(item->copy, name, size);
        if (!tsearch(item, &index->root, compare)) {
            abort(); /* out of memory */
        }
    }
    void *replaced = item->value;
    item->value = value;
    return replaced;
}

void zt_index_free(struct zt_index *index)
{
    tdestroy(index->root, free);
    index->root = NULL;
}
