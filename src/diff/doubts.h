/* What may be missing from a scope: gaps, erased or pruned history, and tables that lag. */
#ifndef ZT_DIFF_DOUBTS_H
#define ZT_DIFF_DOUBTS_H

#include "diff/scope.h"

/* Warns of each. It fails for a time that `retain` has removed, and if `needs_all`, for any doubt
 * about a table that a transaction wrote to or may have cascaded into. */
ZT_MUST_CHECK bool zt_scope_check(const struct zt_scope *scope, bool needs_all,
                                  struct zt_error *err);

#endif
