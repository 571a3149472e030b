/* Running the loads and rescans of tables that stand at one position, with one reading of the log
 * for all of them. */
#ifndef ZT_RECONCILE_RECONCILE_H
#define ZT_RECONCILE_RECONCILE_H

#include "reconcile/job.h"

/* Whether the table's load may move its cohort back in the log, so that it must be alone in it. */
bool zt_reconcile_goes_back(const struct zt_settings *settings, const struct zt_table *table);

/* The writer must be committed, and is again afterwards. Each job gets an outcome, and a held
 * table is released as soon as it is found usable. A failure is not one table's. */
ZT_MUST_CHECK bool zt_reconcile(struct zt_source *source, struct zt_store *store,
                                struct zt_writer *writer, struct zt_scan_job *jobs, size_t count,
                                struct zt_error *err);

#endif
