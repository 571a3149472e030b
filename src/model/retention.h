/* How far back a table's history goes under `retain`. Its horizon is the start of a day: rows that
 * were replaced before it, and the changes of earlier days, are gone. */
#ifndef ZT_MODEL_RETENTION_H
#define ZT_MODEL_RETENTION_H

#include "base/error.h"
#include "model/table.h"

/* The first day whose history is whole, or ZT_NO_DAY. The table may be NULL. */
int64_t zt_retained_from(const struct zt_table *table);
/* Fails with ZT_FAILED, and names that day, if this one is earlier. */
ZT_MUST_CHECK bool zt_retention_check_day(const struct zt_table *table, int64_t day,
                                          struct zt_error *err);

/* The least end, as zipper/zipper.h publishes it, of a row that is replaced on that day or later.
 */
int64_t zt_retention_first_end(const struct zt_mapping *mapping, int64_t day);

/* Takes note of the setting. Once it is longer or gone, going back needs confirming again. */
void zt_retention_follow(struct zt_table *table, const struct zt_capture_rules *rules);
/* What to tell a person while the setting waits for `prune --yes`, in `arena`; or else NULL. */
const char *zt_retention_explain_wait(struct zt_arena *arena, const struct zt_table *table,
                                      const struct zt_capture_rules *rules);

/* The horizon that `prune` sets now, given the cohort's `complete_until`. Neither this nor the next
 * is earlier than the table's, or cuts into a day that is not complete. 0 stands for none. */
int64_t zt_retention_ordered(const struct zt_table *table, uint32_t days, int64_t complete_until);
/* The horizon by what is confirmed. */
int64_t zt_retention_daily(const struct zt_table *table, const struct zt_capture_rules *rules,
                           int64_t complete_until);

/* The table as an output that is pruned up to `day` must see it. An earlier copy of the store
 * brings back only what `retain` would keep today. The result may be a copy in `arena`. */
const struct zt_table *zt_retention_for_output(struct zt_arena *arena, const struct zt_table *table,
                                               const struct zt_capture_rules *rules, int64_t day);

#endif
