/* Whether a table's chains could have given the published rows, where no state says how far those
 * go. A row starts, ends or is a change only by an operation, so no day can have more such rows
 * than it has operations. That holds for an export from any earlier commit. */
#ifndef ZT_TARGET_TALLY_H
#define ZT_TARGET_TALLY_H

#include "target/job.h"

/* Reads all chains, and the mapping's tables or just the adopted ones. Sets *unexplained to a
 * table that has too many rows of some day, or lacks the mapping's start or end; else to NULL. */
ZT_MUST_CHECK bool zt_tally_rows(struct zt_job *job, bool only_adopted,
                                 const struct zt_item **unexplained, struct zt_error *err);

#endif
