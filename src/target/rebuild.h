/* An export of everything: written to work tables in batches, then swapped in. */
#ifndef ZT_TARGET_REBUILD_H
#define ZT_TARGET_REBUILD_H

#include "target/job.h"

ZT_MUST_CHECK bool zt_rebuild_export(struct zt_job *job, struct zt_export_result *result,
                                     struct zt_error *err);

#endif
