/* The SQL of a scan, and the values that it gives. Here a key is a row's key columns, in the
 * index's order, as model/value.h encodes them. */
#ifndef ZT_SOURCE_SCAN_QUERY_H
#define ZT_SOURCE_SCAN_QUERY_H

#include "model/schema.h"

void zt_scan_key_of_row(struct zt_buf *key, const struct zt_schema *schema, struct zt_bytes row);

/* Appends a SELECT of the stored columns, with every value exact. `table` is quoted. */
void zt_scan_add_select(struct zt_buf *out, struct zt_bytes table, const struct zt_schema *schema);
/* Narrows that to `limit` rows in the key's order: after `key`, unless it is empty. */
void zt_scan_add_range(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key,
                       uint64_t limit);
/* Appends to `row` a cell of that SELECT, neither NULL nor JSON. False if it does not fit. */
ZT_MUST_CHECK bool zt_put_selected(struct zt_buf *row, const struct zt_column *column,
                                   struct zt_bytes text);

/* The same rows through an open HANDLER, which prints values as SELECT * does. */
void zt_scan_add_handler_read(struct zt_buf *out, const char *handler,
                              const struct zt_schema *schema, struct zt_bytes key, uint64_t limit);
/* Whether that tells all of a column's values apart. */
bool zt_is_printed_exactly(const struct zt_column *column);
/* As zt_put_selected(), for such a column. */
ZT_MUST_CHECK bool zt_put_printed(struct zt_buf *row, const struct zt_column *column,
                                  struct zt_bytes text);

/* Appends a condition that finds the key's row. */
void zt_scan_add_match(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key);

#endif
