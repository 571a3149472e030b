/* The keys of a table that are live in the store, in key order, with their rows. */
#ifndef ZT_STORE_OPEN_ROWS_H
#define ZT_STORE_OPEN_ROWS_H

#include "store/view.h"

/* Start with just the cursor set. Closing closes that too. */
struct zt_open_rows {
    struct zt_cursor *cursor;
    struct zt_bytes key;
    uint32_t schema;
    struct zt_buf row;
};

ZT_MUST_CHECK enum zt_step zt_open_rows_next(struct zt_open_rows *rows, struct zt_error *err);
void zt_open_rows_close(struct zt_open_rows *rows);

#endif
