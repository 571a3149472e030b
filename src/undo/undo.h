/* The SQL that takes a scope's transactions back.
 *
 * The script stages the rows in temporary tables, leaves out what has been edited since or would
 * break a constraint, and then writes to each table with a few statements. */
#ifndef ZT_UNDO_UNDO_H
#define ZT_UNDO_UNDO_H

#include "files/output.h"
#include "undo/plan.h"

/* A plan is written once. The caller finishes the output. */
ZT_MUST_CHECK bool zt_undo_write(struct zt_undo_plan *plan, struct zt_output *output,
                                 struct zt_error *err);

#endif
