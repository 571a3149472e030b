/* Making and dropping a job's tables and views. Each statement commits. */
#ifndef ZT_TARGET_DDL_H
#define ZT_TARGET_DDL_H

#include "target/job.h"

/* A name that nothing has had, not even in a job that was killed and whose last statement still
 * runs. zt_ddl_drop_work clears away what is left under one. */
const char *zt_ddl_work_name(struct zt_job *job);

/* Making one takes the server about as long as loading this many bytes of rows. */
#define ZT_COST_OF_A_TABLE (128 * ZT_KIB)

/* The comment of the place's table. It lives in `arena`. */
const char *zt_ddl_comment(struct zt_job *job, struct zt_arena *arena, struct zt_place place);

/* Call it before a statement in which the server goes through all of the table's rows. */
ZT_MUST_CHECK bool zt_ddl_announce_copy(struct zt_job *job, const char *table,
                                        struct zt_error *err);

/* A table called `name`, that is or will become the place's. */
ZT_MUST_CHECK bool zt_ddl_create_table(struct zt_job *job, const char *name, struct zt_place place,
                                       struct zt_error *err);

/* The first and last day that must have a changes table; first > last if none must. */
void zt_ddl_changes_days(const struct zt_job *job, int64_t *first, int64_t *last);

/* The open and expired tables of ours in the job's inventory. */
struct zt_names zt_ddl_zipper_tables(struct zt_job *job);

/* Makes or replaces a view of the tables' rows. A NULL form takes the columns that they have. */
ZT_MUST_CHECK bool zt_ddl_create_union(struct zt_job *job, const char *name,
                                       const struct zt_schema *form, struct zt_names tables,
                                       struct zt_error *err);

/* Makes the mapping's view, if it has one, of the tables in the job's inventory. */
ZT_MUST_CHECK bool zt_ddl_renew_view(struct zt_job *job, const struct zt_schema *form,
                                     struct zt_error *err);

/* Lists the tables anew, points the mapping's view at them, and notes them in `next`. */
ZT_MUST_CHECK bool zt_ddl_settle(struct zt_job *job, bool renews_view, struct zt_error *err);

/* Drops the work tables in the job's inventory, but for one that the view reads: a swap that was
 * cut short leaves that ahead of the tables, and the view must not go back. */
ZT_MUST_CHECK bool zt_ddl_drop_work(struct zt_job *job, struct zt_error *err);
/* After a failure: lists and drops them, since they may be what has filled the target's disk. If
 * that fails too, the next export drops them. */
void zt_ddl_abandon_work(struct zt_job *job);

#endif
