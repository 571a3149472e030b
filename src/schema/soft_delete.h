/* The test that tells a soft-deleted row from a live one. */
#ifndef ZT_SCHEMA_SOFT_DELETE_H
#define ZT_SCHEMA_SOFT_DELETE_H

#include "base/error.h"
#include "model/table.h"

/* {0} finds every row live. The owner frees `value`. */
struct zt_soft_delete {
    const struct zt_schema *schema;
    size_t column;
    struct zt_buf value; /* encoded; empty for the default test */
};

/* For rows of the table's newest schema, which it borrows. Fails with ZT_NEEDS_FIX if the column
 * cannot hold the configured value. */
ZT_MUST_CHECK bool zt_soft_delete_prepare(struct zt_soft_delete *test, const struct zt_table *table,
                                          struct zt_error *err);

bool zt_is_soft_deleted(const struct zt_soft_delete *test, struct zt_bytes row);

#endif
