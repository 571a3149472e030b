/* The store for a command that works on the target, opened anew whenever the target asks. */
#ifndef ZT_CLI_FRESH_STORE_H
#define ZT_CLI_FRESH_STORE_H

#include "store/store.h"

/* Start with just the folder set. The owner closes `store`. */
struct zt_fresh_store {
    const char *folder;
    struct zt_store *store;
};

/* A zt_store_getter, whose context is the struct. */
struct zt_store *zt_fresh_store_get(void *context, struct zt_error *err);

#endif
