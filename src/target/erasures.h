/* Erasures in the target: the table that records them, and the published rows that they take. */
#ifndef ZT_TARGET_ERASURES_H
#define ZT_TARGET_ERASURES_H

#include "base/index.h"
#include "store/erasures.h"
#include "target/job.h"
#include "target/rows.h"

/* Adds to the list those that were recorded for the mapping, and for any table of that store
 * unless it is NULL. */
ZT_MUST_CHECK bool zt_target_read_erasures(const struct zt_target *target, const char *store_id,
                                           struct zt_erasures *list, struct zt_error *err);

/* Gives the target and the store's file what each lacks of the other's, and fails unless the job's
 * table has had all of it applied. The target's database must exist. */
ZT_MUST_CHECK bool zt_job_share_erasures(struct zt_job *job, struct zt_error *err);

/* Reads the keys of all published rows, and visits those that the job's unpublished erasures take,
 * as outdated and with the values of their primary key alone. The job must be listed. If they
 * cannot be told by their hashes, it sets *obstacle. */
ZT_MUST_CHECK bool zt_job_find_erased_rows(struct zt_job *job, zt_target_row_visitor *visit,
                                           void *context, const char **obstacle,
                                           struct zt_error *err);

/* Fails, and names them, if the target has tables of these histories that no mapping keeps up. */
ZT_MUST_CHECK bool zt_target_check_left_behind(struct zt_sql *sql,
                                               const struct zt_settings *settings,
                                               const struct zt_index *histories,
                                               struct zt_error *err);

#endif
