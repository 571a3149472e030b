/* Proving that the store's open chains are the source's rows, while writes go on. */
#ifndef ZT_RECONCILE_VERIFY_H
#define ZT_RECONCILE_VERIFY_H

#include "source/source.h"
#include "store/view.h"

struct zt_verdict {
    uint64_t rows, differences;
    struct zt_names lines; /* one for each of the first hundred keys that differ */
    char obstacle[600];    /* why there is no verdict at the table's position; else "" */
};

/* Compares a table of the view with the source as it stood at the table's position. The verdict's
 * lines live in `arena`. */
ZT_MUST_CHECK bool zt_verify_table(struct zt_source *source, struct zt_view *view,
                                   const struct zt_table *table, struct zt_arena *arena,
                                   struct zt_verdict *verdict, struct zt_error *err);

#endif
