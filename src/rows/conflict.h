/* Two shards that hold one key with different values. */
#ifndef ZT_ROWS_CONFLICT_H
#define ZT_ROWS_CONFLICT_H

#include "zipper/cells.h"

/* A shard's row, in a schema of the merged table. */
struct zt_holding {
    const char *shard;
    const struct zt_image *image;
};

struct zt_conflict_test {
    const struct zt_shape *shape;
    struct zt_cells *cells[2]; /* made on first use */
};

/* Fails, with the key, both shards and the ways on, if the rows differ in a published column that
 * both have. `day` is the one at whose end they were held, or ZT_NO_DAY for the first load. */
ZT_MUST_CHECK bool zt_conflict_check(struct zt_conflict_test *test, struct zt_holding a,
                                     struct zt_holding b, int64_t day, struct zt_error *err);
void zt_conflict_test_free(struct zt_conflict_test *test);

#endif
