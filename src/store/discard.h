/* Deletes what was written ahead of a commit that never came. It may be cut short and run again. */
#ifndef ZT_STORE_DISCARD_H
#define ZT_STORE_DISCARD_H

#include "store/handle.h"
#include "store/state.h"

/* A table's operations after `sequence`. No record of changes may span that sequence. */
ZT_MUST_CHECK bool zt_discard_operations(struct zt_db *db, uint32_t table, uint64_t sequence,
                                         struct zt_error *err);

/* All that the committed state does not account for. */
ZT_MUST_CHECK bool zt_discard_uncommitted(struct zt_db *db, const struct zt_store_state *state,
                                          const struct zt_numbering *numbering,
                                          struct zt_error *err);

/* The labels that `retain` has left no table any use for. Marks them for store/purge.h. */
ZT_MUST_CHECK bool zt_discard_spare_labels(struct zt_db *db, const struct zt_store_state *state,
                                           struct zt_error *err);

/* Adds the deletion of a table's every record to a batch, and the mark for store/purge.h. */
void zt_discard_table(struct zt_batch *batch, uint32_t table);
/* The mark alone. */
void zt_mark_table_for_purge(struct zt_batch *batch, uint32_t table);
/* Writes that, for what a refile has left under an id that no table bears. */
ZT_MUST_CHECK bool zt_discard_unowned(struct zt_db *db, uint32_t id, struct zt_error *err);

#endif
