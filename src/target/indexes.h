/* The indexes that users have added to our tables. */
#ifndef ZT_TARGET_INDEXES_H
#define ZT_TARGET_INDEXES_H

#include "target/job.h"

/* The number, from 1, that a table's comment keeps so that its columns can be followed through
 * later renames: each of its names is that of the first column to have it from this schema on. It
 * rises only when a name passes to another column, so that other changes leave the comments be. */
size_t zt_indexes_naming_schema(const struct zt_shape *shape);

/* Gives the table `successor` the indexes of `old`, on the same columns under their new names.
 * One that it cannot have is left out, with a warning. */
ZT_MUST_CHECK bool zt_indexes_copy(struct zt_job *job, const struct zt_item *old,
                                   const char *successor, struct zt_error *err);

#endif
