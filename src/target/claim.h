/* Whether a store may publish over what the target holds. */
#ifndef ZT_TARGET_CLAIM_H
#define ZT_TARGET_CLAIM_H

#include "target/state.h"

/* The state that an export of the table, as the store stands, would leave; all but the members
 * about form and days, and `transaction`. Its text lives in `arena`. */
struct zt_target_state zt_claim_describe(struct zt_arena *arena, const struct zt_store_state *store,
                                         const struct zt_table *table);
/* The same in one line, for tables' comments. */
const char *zt_claim_origin(struct zt_arena *arena, const struct zt_target_state *state);

/* Fails if someone else's table has the name of the main table or the view. */
ZT_MUST_CHECK bool zt_claim_check_names(const struct zt_target *target,
                                        const struct zt_inventory *inventory, struct zt_error *err);

/* Fails if the tables are another store's or another table's. `store` may be NULL. */
ZT_MUST_CHECK bool zt_claim_check_store(const struct zt_target *target,
                                        const struct zt_inventory *inventory,
                                        const struct zt_target_state *published,
                                        const struct zt_store_state *store,
                                        const struct zt_table *table, struct zt_error *err);

/* For a store that is not the one which wrote `published`, but a copy of it from another time.
 * Fails if the tables hold history that it lacks. */
ZT_MUST_CHECK bool zt_claim_check_copy(const struct zt_target *target,
                                       const struct zt_target_state *published,
                                       const struct zt_store_state *store,
                                       const struct zt_table *table, struct zt_error *err);

#endif
