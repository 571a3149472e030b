/* Taking one table back to an earlier position, from which the log is then read again. */
#ifndef ZT_STORE_SAVEPOINT_H
#define ZT_STORE_SAVEPOINT_H

#include "store/cohorts.h"

/* The table as it is now, at this position, as a text in its record's arena. All of the writer's
 * operations must be committed. */
const char *zt_savepoint_take(struct zt_writer *writer, struct zt_table *table,
                              const struct zt_position *position, int64_t time);

/* Puts back into a record, in `arena`, all that it has from the log. False, with no change, if the
 * savepoint is of other chains. */
bool zt_savepoint_restore_record(struct zt_arena *arena, struct zt_table *table,
                                 const char *savepoint);

/* The rest is for when no other thread writes, and takes effect at zt_writers_commit(). */

/* A second table with the same record and chains, in the same cohort. */
struct zt_table *zt_writers_copy_table(struct zt_writers *writers, struct zt_table *table,
                                       struct zt_error *err);

/* Moves the table to a cohort of its own at the savepoint, and raises its revision. Does nothing if
 * the savepoint is of other chains, and only detaches the table if they are pruned past it. */
void zt_writers_take_back(struct zt_writers *writers, struct zt_table *table,
                          const char *savepoint);

/* That of the table's cohort. */
struct zt_writer *zt_writers_of(const struct zt_writers *writers, const struct zt_table *table);

/* Commits all of them in one step, and deletes the operations that were withdrawn. */
ZT_MUST_CHECK bool zt_writers_commit(struct zt_writers *writers, struct zt_error *err);

#endif
