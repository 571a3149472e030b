/* Comparing a loaded table with its chains, and storing the differences as one transaction. */
#ifndef ZT_RECONCILE_RESCAN_H
#define ZT_RECONCILE_RESCAN_H

#include "reconcile/job.h"

/* Settles the table's suspension and cascades, and commits. `origin` is ZT_ORIGIN_RESCAN or
 * ZT_ORIGIN_REPAIR. */
ZT_MUST_CHECK bool zt_rescan(struct zt_reconcile_job *job, enum zt_origin origin,
                             struct zt_error *err);

#endif
