/* The SQL of a scan: chunks in the order of the key's index, with every value exact. */
#ifndef ZT_SOURCE_SCAN_QUERY_H
#define ZT_SOURCE_SCAN_QUERY_H

#include "model/schema.h"

/* A bookmark is a row's key columns, in the key's order, as model/value.h encodes them. */
void zt_bookmark_of_row(struct zt_buf *bookmark, const struct zt_schema *schema,
                        struct zt_bytes row);

/* Appends a SELECT of the stored columns of up to `limit` rows after the bookmark, if there is
 * one. ENUM, SET and BIT come as numbers. `table` is quoted. */
void zt_scan_add_select(struct zt_buf *out, struct zt_bytes table, const struct zt_schema *schema,
                        struct zt_bytes bookmark, uint64_t limit);

/* Appends a condition that finds the bookmark's row. */
void zt_scan_add_match(struct zt_buf *out, const struct zt_schema *schema,
                       struct zt_bytes bookmark);

#endif
