/* Takes the published tables through the source's schema changes without sending a row: in place,
 * or by a copy inside the server. Afterwards they hold the last export's rows as a rebuild would
 * write them now, and the state says so, so an increment can go on from there. */
#ifndef ZT_TARGET_MIGRATION_H
#define ZT_TARGET_MIGRATION_H

#include "target/job.h"

/* For a listed and planned job whose store continues what is published. It does nothing unless new
 * schemas are all that stands in an increment's way. If they call for a rebuild, *obstacle says
 * why. */
ZT_MUST_CHECK bool zt_migrate(struct zt_job *job, const char **obstacle, struct zt_error *err);

#endif
