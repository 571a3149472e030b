/* Reading and writing the JSON records. */
#ifndef ZT_STORE_STATE_H
#define ZT_STORE_STATE_H

#include "store/database.h"
#include "store/records.h"
#include "store/state_fields.h"

/* Fills a zeroed state, which the caller frees also after a failure. Unless `only` is 0, it gets
 * no table but the one with that id. */
ZT_MUST_CHECK bool zt_stored_state_read(struct zt_db *db, uint32_t only,
                                        struct zt_store_state *state, struct zt_counters *counters,
                                        struct zt_error *err);
void zt_stored_state_free(struct zt_store_state *state);
ZT_MUST_CHECK bool zt_stored_state_count_commits(struct zt_db *db, uint64_t *commits,
                                                 struct zt_error *err);
ZT_MUST_CHECK bool zt_stored_state_read_gap(struct zt_db *db, uint32_t table, uint64_t number,
                                            struct zt_gap *gap, struct zt_arena *arena,
                                            struct zt_error *err);
ZT_MUST_CHECK bool zt_stored_state_read_parked(struct zt_db *db, uint32_t cohort,
                                               struct zt_parked_list *list, struct zt_arena *arena,
                                               struct zt_error *err);

void zt_stored_state_put(struct zt_batch *batch, struct zt_name name, const struct zt_field *fields,
                         const void *object);

/* Writes the records of a new, empty store. */
ZT_MUST_CHECK bool zt_stored_state_create(struct zt_db *db, struct zt_error *err);
ZT_MUST_CHECK bool zt_stored_state_renew_epoch(struct zt_db *db, struct zt_error *err);

/* Just the state's `discovery`. */
ZT_MUST_CHECK bool zt_stored_state_read_discovery(struct zt_db *db, struct zt_store_state *state,
                                                  struct zt_error *err);

#endif
