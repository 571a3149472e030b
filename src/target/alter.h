/* Gives the published tables their planned columns where they stand, and the view last.
 *
 * Each step leaves all that the last export published where it was, so the state goes on
 * describing the tables, and a later call does only what is left. */
#ifndef ZT_TARGET_ALTER_H
#define ZT_TARGET_ALTER_H

#include "target/carry.h"

/* For a carry that fits in place. After a failure of the kind ZT_FAILED, the tables can still be
 * copied. */
ZT_MUST_CHECK bool zt_alter_tables(struct zt_job *job, const struct zt_carry *carry,
                                   struct zt_error *err);

#endif
