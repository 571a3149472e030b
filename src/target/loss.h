/* Whether an export would drop published history.
 *
 * Each table's comment says whose history it holds, and the state says how much of it. A mapping
 * may replace a table only if its own chains have all of that. Neither call needs the job's lock or
 * plan, and its view may be NULL if there is no store. */
#ifndef ZT_TARGET_LOSS_H
#define ZT_TARGET_LOSS_H

#include "target/job.h"

/* Fails if a table holds the history of another store or source table, or one that was forgotten.
 * It runs no statement. */
ZT_MUST_CHECK bool zt_loss_check_origins(struct zt_job *job, struct zt_error *err);

/* The same, and also if the store is a copy from another time that lacks some of that history.
 * *is_behind says that replaying the log may mend that. Where no state vouches for a table, this
 * reads all rows of both sides. */
ZT_MUST_CHECK bool zt_loss_check(struct zt_job *job, bool continues, bool *is_behind,
                                 struct zt_error *err);

#endif
