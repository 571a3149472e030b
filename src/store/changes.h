/* The changed keys of store/view.h, for a caller that needs them all in bounded memory. */
#ifndef ZT_STORE_CHANGES_H
#define ZT_STORE_CHANGES_H

#include "store/view.h"

/* As zt_view_changed_keys(), but it is never cut short: it lists the least keys past `after` (NULL
 * at first) that fit. Each page reads the index of all that changed. */
ZT_MUST_CHECK bool zt_changes_page(struct zt_view *view, const struct zt_table *table,
                                   uint64_t sequence, const struct zt_bytes *after,
                                   size_t max_bytes, struct zt_key_list *list, bool *has_more,
                                   struct zt_error *err);

/* Some transactions, or if there are none, the time [from, to). */
struct zt_change_filter {
    int64_t from, to;
    const uint64_t *sequences;
    size_t sequence_count;
};

/* The same for the keys that may have such an operation, other than the first load's, in one of
 * the store's own tables. */
ZT_MUST_CHECK bool zt_changes_page_of(struct zt_view *view, const struct zt_table *table,
                                      const struct zt_change_filter *filter,
                                      const struct zt_bytes *after, size_t max_bytes,
                                      struct zt_key_list *list, bool *has_more,
                                      struct zt_error *err);

#endif
