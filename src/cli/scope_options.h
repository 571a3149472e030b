/* What `transactions` and `diff` share: the tables and the time that they are asked about. */
#ifndef ZT_CLI_SCOPE_OPTIONS_H
#define ZT_CLI_SCOPE_OPTIONS_H

#include "cli/reading.h"
#include "diff/scope.h"

/* Reads the two options that bound the time, of which either may be missing. Both ends count. */
ZT_MUST_CHECK bool zt_scope_read_time(struct zt_scope *scope, const struct zt_invocation *call,
                                      const char *from, const char *until, struct zt_error *err);

/* Opens the reading, and gives the scope each source table that --table selects, under its first
 * such mapping. Without --table it warns of those that are not loaded. */
ZT_MUST_CHECK bool zt_scope_open(struct zt_scope *scope, struct zt_reading *reading,
                                 struct zt_invocation *call, struct zt_error *err);

#endif
