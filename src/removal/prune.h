/* `retain`, applied to one table's chains. Readers go by the horizon in the table's record, which
 * is committed first, so they see the same rows however far the rest has come. */
#ifndef ZT_REMOVAL_PRUNE_H
#define ZT_REMOVAL_PRUNE_H

#include "removal/removal.h"
#include "store/view.h"

struct zt_prune_measure {
    uint64_t operations;
    uint64_t keys;           /* that lose their whole chain */
    uint64_t last_sequence;  /* of any operation that goes or is replaced */
    uint64_t first_sequence; /* that is left from the horizon on, or else the table's newest */
};

/* What that horizon would remove. The table must be loaded and mapped. */
ZT_MUST_CHECK bool zt_prune_measure(struct zt_view *view, const struct zt_table *table,
                                    const struct zt_settings *settings, int64_t horizon,
                                    struct zt_prune_measure *measure, struct zt_error *err);

struct zt_pruned_rows {
    uint64_t rows, changes;
};

/* What a mapping of the table publishes now, and would not if it were retained from that day. */
ZT_MUST_CHECK bool zt_prune_count_rows(struct zt_view *view, const struct zt_table *table,
                                       const struct zt_mapping *mapping, int64_t day,
                                       struct zt_pruned_rows *count, struct zt_error *err);

/* The order that confirms the table's `retain` and sets that horizon. It lives in `arena`, and
 * borrows the settings. */
struct zt_order zt_prune_order(struct zt_arena *arena, const struct zt_table *table,
                               const struct zt_settings *settings, int64_t horizon);

/* The parts of removal/removal.h. The order is NULL or such a one. */
bool zt_prune_is_due(const struct zt_removal *removal);
ZT_MUST_CHECK bool zt_prune_run(const struct zt_removal *removal, const struct zt_order *order,
                                struct zt_error *err);

#endif
