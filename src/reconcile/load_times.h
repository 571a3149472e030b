/* The times that `first_load` gives a loaded row. */
#ifndef ZT_RECONCILE_LOAD_TIMES_H
#define ZT_RECONCILE_LOAD_TIMES_H

#include "base/error.h"
#include "model/table.h"

/* Indexes into the schema's columns, or ZT_NOT_FOUND. */
struct zt_load_columns {
    size_t start_from, deleted_at;
};

/* Fails with ZT_NEEDS_FIX if one is missing or holds no time. */
ZT_MUST_CHECK bool zt_load_columns_find(const struct zt_capture_rules *rules,
                                        const struct zt_schema *schema,
                                        struct zt_load_columns *columns, struct zt_error *err);

/* The time in that column, or `otherwise` if there is no column or no real date in it. */
struct zt_moment zt_row_moment(const struct zt_schema *schema, struct zt_bytes row, size_t column,
                               struct zt_moment otherwise);

#endif
