/* Prints the SQL that takes a scope's transactions back. It prints nothing if it cannot be exact.
 *
 * The script stages the rows in temporary tables, leaves out what has been edited since or would
 * break a constraint, and then writes to each table with a few statements. */
#ifndef ZT_UNDO_UNDO_H
#define ZT_UNDO_UNDO_H

#include "diff/scope.h"

ZT_MUST_CHECK bool zt_print_undo(const struct zt_scope *scope, struct zt_error *err);

#endif
