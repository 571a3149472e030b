/* The keys that differ in a scope, as a listing: table, key, change type, before and after. */
#ifndef ZT_DIFF_DIFFERENCES_H
#define ZT_DIFF_DIFFERENCES_H

#include "diff/scope.h"
#include "files/listing.h"

/* Keys and rows are JSON objects. For people they are text, and an update shows only the columns
 * that changed. The listing lives in the scope's arena, and borrows the scope. */
struct zt_listing zt_differences_listing(const struct zt_scope *scope, bool is_for_people);

#endif
