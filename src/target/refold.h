/* Whether the operations that are published fold into the same periods and changes under new
 * schemas. They may not: a day's states are compared in the columns that the table has at its end,
 * so a column that is dropped takes that day's versions with it. */
#ifndef ZT_TARGET_REFOLD_H
#define ZT_TARGET_REFOLD_H

#include "target/job.h"

/* `last` has the plan of the last export. Sets *obstacle if they may fold otherwise. */
ZT_MUST_CHECK bool zt_refold_check(struct zt_job *job, const struct zt_job *last,
                                   const char **obstacle, struct zt_error *err);

#endif
