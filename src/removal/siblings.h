/* What pruning one shard must leave for the others' sake.
 *
 * Without shard_column, a row that has moved began in another shard than the one that has it. So
 * until it changes, its chains are cut no later than the day on which it began. */
#ifndef ZT_REMOVAL_SIBLINGS_H
#define ZT_REMOVAL_SIBLINGS_H

#include "store/view.h"

struct zt_siblings;

/* Whether a mapping merges the table's rows with other tables' by key. */
bool zt_table_has_siblings(const struct zt_settings *settings, const struct zt_table *table);

/* Borrows everything. The view must have all tables. The caller frees the result. */
struct zt_siblings *zt_siblings_new(struct zt_view *view, const struct zt_settings *settings,
                                    const struct zt_table *table, struct zt_error *err);
void zt_siblings_free(struct zt_siblings **siblings); /* accepts NULL, and suits ZT_SCOPED */

/* Moves the horizon back, if need be, to one at which any shard may cut the key's chain. */
ZT_MUST_CHECK bool zt_siblings_limit(struct zt_siblings *siblings, struct zt_bytes key,
                                     int64_t *horizon, struct zt_error *err);

#endif
