/* A scan's cells to rows. A row whose JSON needs the server's types is held until a connection
 * is free to ask for them. */
#ifndef ZT_SOURCE_SCAN_ROWS_H
#define ZT_SOURCE_SCAN_ROWS_H

#include "source/scan.h"
#include "source/scan_plan.h"

struct zt_scan_rows {
    /* The caller sets these, which are borrowed, and zeroes the rest: */
    struct zt_sql *sql;
    const struct zt_scan *scan;
    const struct zt_scan_plan *plan;

    struct zt_buf last; /* the last row taken; exact, but for its JSON */
    /* Private: */
    struct zt_buf scratch;
    struct zt_arena arena;
    struct zt_bytes *held;
    size_t held_count, held_bytes;
    struct zt_scan_doubt *doubts;
    size_t doubt_count;
};

/* Gives the row to the scan's visitor, or holds it. Does not use the connection. */
ZT_MUST_CHECK bool zt_scan_rows_take(struct zt_scan_rows *rows, const struct zt_bytes *cells,
                                     struct zt_error *err);
/* Whether it is time to release the held rows. */
bool zt_scan_rows_are_full(const struct zt_scan_rows *rows);
/* Completes the held rows and gives them to the visitor. */
ZT_MUST_CHECK bool zt_scan_rows_release(struct zt_scan_rows *rows, struct zt_error *err);
/* Forgets the held rows. */
void zt_scan_rows_drop(struct zt_scan_rows *rows);
void zt_scan_rows_free(struct zt_scan_rows *rows);

#endif
