/* Takes an undo's rows into temporary tables, and holds them against the source's present rows. */
#ifndef ZT_UNDO_STAGING_H
#define ZT_UNDO_STAGING_H

#include "undo/plan.h"
#include "undo/script.h"

/* Creates `restored` and `written`. The constrained columns must be marked. */
void zt_staging_create(struct zt_script *script, struct zt_undo_table *table);

/* In statements of about a megabyte at the most. Rows are numbered on from *number. */
ZT_MUST_CHECK bool zt_staging_fill(struct zt_script *script, const struct zt_scope *scope,
                                   const struct zt_undo_table *table, uint64_t *number,
                                   struct zt_error *err);

/* Leaves in `restored` the rows of which anything is still as it was written, each update with the
 * values that it is to end with, and with the count of later edits in ziptail_missed. */
void zt_staging_resolve(struct zt_script *script, const struct zt_undo_table *table);

#endif
