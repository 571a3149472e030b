/* Prints a row for each transaction and table of a scope in time, oldest first, with the number of
 * keys that it inserted, updated and deleted. */
#ifndef ZT_DIFF_TRANSACTIONS_H
#define ZT_DIFF_TRANSACTIONS_H

#include "diff/scope.h"
#include "files/listing.h"

/* Leaves out rows with fewer than `min_keys`. It may make a scratch store in `folder`. */
ZT_MUST_CHECK bool zt_print_transactions(const struct zt_scope *scope, uint64_t min_keys,
                                         const char *folder, enum zt_format format,
                                         struct zt_error *err);

#endif
