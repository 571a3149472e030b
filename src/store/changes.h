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

#endif
