/* Comparing a loaded table with its chains, and storing the differences as one transaction. */
#ifndef ZT_RECONCILE_RESCAN_H
#define ZT_RECONCILE_RESCAN_H

#include "reconcile/job.h"

/* For a sound survey that has been scanned, once the rewind has passed the scan's end. Settles the
 * table's suspension and cascades, unless the survey turns out to be blurred. Does not commit. */
ZT_MUST_CHECK bool zt_rescan_finish(struct zt_scan_job *job, struct zt_error *err);

#endif
