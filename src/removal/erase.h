/* Erasures, from the order to the chains.
 *
 * One is first written to the file of store/erasures.h, then entered in its table's record, and
 * then applied. Any of the file that a record lacks takes the last two steps by itself. That
 * finishes one after a kill, and repeats it after a restore. */
#ifndef ZT_REMOVAL_ERASE_H
#define ZT_REMOVAL_ERASE_H

#include "removal/removal.h"
#include "store/erasures.h"
#include "store/view.h"

/* For these chains, which are in order; or else for these columns. It lives in `arena`. */
struct zt_order zt_erase_order(struct zt_arena *arena, const struct zt_table *table,
                               const struct zt_key_list *chains,
                               const struct zt_erasure_column *columns, size_t column_count);

/* Enters in the records of the writer's tables what they lack, for its next commit. */
void zt_erase_take_note(struct zt_writer *writer, const struct zt_erasures *list);

/* As in removal/removal.h. */
bool zt_erase_is_due(const struct zt_removal *removal);
ZT_MUST_CHECK bool zt_erase_run(const struct zt_removal *removal, const struct zt_order *order,
                                struct zt_error *err);

#endif
