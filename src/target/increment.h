/* An export of what changed: one transaction of any size, with the mapping's state. */
#ifndef ZT_TARGET_INCREMENT_H
#define ZT_TARGET_INCREMENT_H

#include "target/job.h"

/* The tables must be as `job->published` says, in the planned form. If only a rebuild can bring
 * them up to date, no row is altered and *obstacle says why; otherwise it is NULL. */
ZT_MUST_CHECK bool zt_increment_export(struct zt_job *job, struct zt_export_result *result,
                                       const char **obstacle, struct zt_error *err);

#endif
