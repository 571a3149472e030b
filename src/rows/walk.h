/* The store's chains as typed rows, in key order and each key's in order of time. Every output
 * takes its rows from here. */
#ifndef ZT_ROWS_WALK_H
#define ZT_ROWS_WALK_H

#include "model/value.h"
#include "store/view.h"
#include "zipper/zipper.h"

/* The day that open rows are filed under: 9999-12-31. */
#define ZT_OPEN_PARTITION 2932896

struct zt_typed_value {
    /* The type that the value had when it was stored; see rows/cast.h. May be NULL for NULL. */
    const struct zt_column *column;
    struct zt_value value;
};

static inline bool zt_kind_has_bytes(enum zt_value_kind kind)
{
    return kind == ZT_VALUE_BYTES || kind == ZT_VALUE_DECIMAL || kind == ZT_VALUE_JSON;
}

struct zt_typed_row {
    const struct zt_typed_value *values; /* as rows/columns.h has them */
    /* What it was made from: one of these, or neither for a live row. */
    const struct zt_period *period;
    const struct zt_change *change;
    int64_t day;         /* that it is filed under */
    struct zt_bytes key; /* its chain's, in the store */
    uint64_t sequence;   /* of the last operation that went into it */
    bool is_outdated;    /* see zt_walk_since() */
};

/* The row is borrowed for the call. False stops the walk. */
typedef bool zt_typed_row_visitor(void *context, const struct zt_typed_row *row,
                                  struct zt_error *err);

struct zt_walk {
    struct zt_view *view;
    const struct zt_shape *shape;
    zt_typed_row_visitor *visit;
    void *context;
    uint64_t operations_folded; /* each walk adds its own */
    bool is_reordered;          /* why zt_walk_since() failed; see rows/merger.h */
};

/* The rows that the operations up to `sequence` give: zipper rows, and changes if the mapping has
 * them. It folds every chain from its start. */
ZT_MUST_CHECK bool zt_walk_all(struct zt_walk *walk, uint64_t sequence, struct zt_error *err);

/* The same for these keys, or for all if the list is cut short. It leaves no bookmark. */
ZT_MUST_CHECK bool zt_walk_keys(struct zt_walk *walk, const struct zt_key_list *keys,
                                uint64_t sequence, struct zt_error *err);

/* For each key: first, as outdated, those of these rows that operations after `sequence` may have
 * altered, as they were before; then the rows that stand in their stead. A long chain is folded
 * from near where this walk or zt_walk_all() last left it. */
ZT_MUST_CHECK bool zt_walk_since(struct zt_walk *walk, const struct zt_key_list *keys,
                                 uint64_t sequence, struct zt_error *err);

struct zt_selection {
    bool is_changes;             /* rather than zipper rows */
    int64_t first_day, last_day; /* that the rows are filed under */
};

/* Unless the selection has the open rows or the load's day, it reads only the keys that changed on
 * its days. A long chain is folded from near the first day, if an earlier such walk came by. */
ZT_MUST_CHECK bool zt_walk_days(struct zt_walk *walk, struct zt_selection selection,
                                struct zt_error *err);

/* The source's rows just before the shape's `until`, with no added columns. A long chain is folded
 * from near where the last such walk left it, unless that was later. */
ZT_MUST_CHECK bool zt_walk_live(struct zt_walk *walk, struct zt_error *err);

/* Walks fail on a conflict between shards in the keys that they read. But one can also arise as a
 * day becomes complete. This looks for those after that day, or with ZT_NO_DAY for all, and visits
 * no row. */
bool zt_walk_may_conflict(const struct zt_mapping *mapping);
ZT_MUST_CHECK bool zt_walk_conflicts(struct zt_walk *walk, int64_t checked_through,
                                     struct zt_error *err);

#endif
