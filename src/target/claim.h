/* Whose history the target's tables hold, as their state and their comments say it. */
#ifndef ZT_TARGET_CLAIM_H
#define ZT_TARGET_CLAIM_H

#include "target/state.h"

/* The state that an export of the table, as the store stands, would leave; all but the members
 * about form and days, and `transaction`. Its text lives in `arena`. */
struct zt_target_state zt_claim_describe(struct zt_arena *arena, const struct zt_store_state *store,
                                         const struct zt_table *table);
/* The same in one line, for tables' comments. */
const char *zt_claim_origin(struct zt_arena *arena, const struct zt_target_state *state);
/* Whether that and any table's origin differ by no more than a restore. */
bool zt_claim_is_same_history(const char *origin, const char *other);
bool zt_claim_is_of_store(const char *origin, const struct zt_store_state *store);

/* Fails if someone else's table has the name of the main table or the view. */
ZT_MUST_CHECK bool zt_claim_check_names(const struct zt_target *target,
                                        const struct zt_inventory *inventory, struct zt_error *err);

#endif
