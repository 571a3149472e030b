/* A row for each transaction and table of a scope in time, oldest first, with the number of
 * keys that it inserted, updated and deleted. */
#ifndef ZT_DIFF_TRANSACTIONS_H
#define ZT_DIFF_TRANSACTIONS_H

#include "diff/scope.h"
#include "diff/tallies.h"
#include "files/listing.h"

/* It may make a scratch store in `folder`. The caller frees the tallies, also after a failure. */
ZT_MUST_CHECK bool zt_transactions_count(const struct zt_scope *scope, const char *folder,
                                         struct zt_tallies *tallies, struct zt_error *err);

/* Leaves out rows with fewer than `min_keys`. The listing lives in the scope's arena, and borrows
 * the scope and the tallies. */
struct zt_listing zt_transactions_listing(const struct zt_scope *scope, struct zt_tallies *tallies,
                                          uint64_t min_keys);

#endif
