/* Finds pointers by name, in logarithmic time. */
#ifndef ZT_BASE_INDEX_H
#define ZT_BASE_INDEX_H

#include "base/macros.h"

/* {0} is an empty index. It copies the names, and never looks at the values. */
struct zt_index {
    void *root;
};
#define ZT_LOCAL_INDEX(name) ZT_SCOPED(zt_index_free) struct zt_index name = {0}

/* NULL if the name has no value. */
void *zt_index_get(const struct zt_index *index, const char *name);
/* Returns the value that it replaces, or NULL. */
void *zt_index_put(struct zt_index *index, const char *name, void *value);
/* Leaves the index empty and usable. */
void zt_index_free(struct zt_index *index);

#endif
