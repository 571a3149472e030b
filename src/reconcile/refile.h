/* A table's chains as they would be if it had always had another key. An operation that changes
 * that key closes one chain and goes on in another, and chains that come to share a key are joined.
 * It reads the store alone, and sorts on disk. */
#ifndef ZT_RECONCILE_REFILE_H
#define ZT_RECONCILE_REFILE_H

#include "store/refiling.h"
#include "store/view.h"

/* Why history cannot be filed under a key. It names no value, since it ends up in logs. */
struct zt_misfit {
    bool is_found;
    const struct zt_column *column; /* that a version has no value for; NULL if two collide */
    int64_t time;                   /* at which that version begins */
};

/* It borrows all of these. */
struct zt_refile {
    struct zt_view *view;
    const struct zt_table *table;   /* as its chains are stored */
    const struct zt_schema *schema; /* has the new key */
    const char *folder;             /* the store's */
    struct zt_refiling *out;
};

/* A misfit ends it early, and is no failure. */
ZT_MUST_CHECK bool zt_refile_chains(const struct zt_refile *refile, struct zt_misfit *misfit,
                                    struct zt_error *err);

#endif
