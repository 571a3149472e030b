/* Rows whose keys differ in the store but are one to a table's primary key, as `abc` and `ABC`
 * with one start are. The later row is published and the others are hidden. Only the server knows
 * its collations, so a rebuild asks it, and the state keeps the answer. */
#ifndef ZT_TARGET_TIES_H
#define ZT_TARGET_TIES_H

#include "base/index.h"
#include "target/job.h"
#include "target/rows.h"

enum zt_tie {
    ZT_TIE_NONE,
    ZT_TIE_SHOWN,
    ZT_TIE_HIDDEN,
};

/* Sets `job->next.ties`, at the cost of writing every row's key to a work table. */
ZT_MUST_CHECK bool zt_ties_find(struct zt_job *job, struct zt_error *err);

/* Fills an empty index from a state's `ties`. */
void zt_ties_index(struct zt_index *index, const char *ties);
enum zt_tie zt_tie_of(const struct zt_index *index, const struct zt_target_row *row);

#endif
