/* Which of a table's operations came before an erasure.
 *
 * In the store where it was ordered, the sequence says so. A replay numbers its transactions anew,
 * so there their places in the log do, and their times only where those cannot. */
#ifndef ZT_REMOVAL_REACH_H
#define ZT_REMOVAL_REACH_H

#include "removal/removal.h"
#include "store/view.h"

struct zt_erasure_reach;

/* Whether the table has come so far that nothing more from before the erasure can be stored. */
bool zt_erasure_is_ripe(const struct zt_removal *removal, const struct zt_table_erasure *entry);

/* Borrows all. The caller frees the result, which is NULL on failure. */
struct zt_erasure_reach *zt_erasure_reach_new(const struct zt_removal *removal,
                                              const struct zt_table_erasure *entry,
                                              struct zt_view *view, struct zt_error *err);
void zt_erasure_reach_free(struct zt_erasure_reach **reach); /* accepts NULL; suits ZT_SCOPED */

/* Whether the erasure was ordered for this history, so that its column ids hold. */
bool zt_erasure_reach_is_same_history(const struct zt_erasure_reach *reach);

/* Reads the key's chain. *end is one past the sequence of the last operation that it reaches. */
ZT_MUST_CHECK bool zt_erasure_reach_in(struct zt_erasure_reach *reach, struct zt_cursor *cursor,
                                       struct zt_bytes key, uint64_t *end, struct zt_error *err);

#endif
