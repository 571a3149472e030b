/* The store's chains as rows of the target's tables, with values in those tables' types. */
#ifndef ZT_TARGET_ROWS_H
#define ZT_TARGET_ROWS_H

#include "model/value.h"
#include "store/view.h"
#include "target/layout.h"

struct zt_target_row {
    struct zt_place place;
    const struct zt_schema *form;
    const struct zt_value *values; /* one for each of the form's columns */
    struct zt_bytes key;           /* its chain's, in the store */
    int64_t slot;                  /* what its primary key has after the source's key, or 0 */
    int64_t end;                   /* INT64_MAX if it is open; 0 for a change */
    uint64_t sequence;             /* of the last operation that went into it */
    bool is_outdated;              /* see zt_target_rows_of_changes() */
};

/* The row is borrowed for the call. */
typedef bool zt_target_row_visitor(void *context, const struct zt_target_row *row,
                                   struct zt_error *err);

struct zt_target_rows {
    struct zt_view *view;
    const struct zt_shape *shape;
    const struct zt_layout *layout;
    zt_target_row_visitor *visit;
    void *context;
};

/* Visits every row that the operations up to `sequence` give, key by key. */
ZT_MUST_CHECK bool zt_target_rows_of_all(const struct zt_target_rows *rows, uint64_t sequence,
                                         struct zt_error *err);

/* For each key: first, as outdated, the rows that operations after `sequence` may have altered,
 * as they were before; then the rows that stand in their stead. If it fails with *is_reordered,
 * only a rebuild will do. */
ZT_MUST_CHECK bool zt_target_rows_of_changes(const struct zt_target_rows *rows,
                                             const struct zt_key_list *keys, uint64_t sequence,
                                             bool *is_reordered, struct zt_error *err);

#endif
