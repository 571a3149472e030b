/* An erasure of columns, in the chains: their values become NULL, so no schema changes. */
#ifndef ZT_REMOVAL_ERASE_COLUMNS_H
#define ZT_REMOVAL_ERASE_COLUMNS_H

#include "removal/reach.h"
#include "store/rewrite.h"

/* Lists in `erasure` those that have had the name, and are no longer stored. Fails if there is
 * none. A preview may come before any `run` has seen the mapping exclude it. */
ZT_MUST_CHECK bool zt_erase_find_columns(struct zt_arena *arena, const struct zt_table *table,
                                         const struct zt_mapping *mapping, const char *name,
                                         bool is_preview, struct zt_erasure *erasure,
                                         struct zt_error *err);

struct zt_erased_values {
    uint64_t values, keys;
};

/* What erasing these columns now would remove. */
ZT_MUST_CHECK bool zt_erase_count_values(struct zt_view *view, const struct zt_table *table,
                                         const struct zt_erasure *erasure,
                                         struct zt_erased_values *count, struct zt_error *err);
/* Whether there is a value of any column that has had the name, stored still or not. */
ZT_MUST_CHECK bool zt_erase_finds_values(struct zt_view *view, const struct zt_table *table,
                                         const char *name, bool *has_any, struct zt_error *err);

/* Also edits the defaults in the table's record. *is_stored says that one of the columns has been
 * taken in again, so that live rows may have lost a value. */
ZT_MUST_CHECK bool zt_erase_columns(struct zt_rewrite *rewrite, struct zt_table *table,
                                    const struct zt_erasure *erasure,
                                    struct zt_erasure_reach *reach, bool *is_stored,
                                    struct zt_error *err);

#endif
