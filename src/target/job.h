/* One turn at a mapping's tables: the lock on them, and a view of the store. */
#ifndef ZT_TARGET_JOB_H
#define ZT_TARGET_JOB_H

#include "store/shards.h"
#include "store/view.h"
#include "target/state.h"

struct zt_job {
    const struct zt_target *target;
    struct zt_arena arena;
    const char *work_prefix; /* also the lock's name */
    struct zt_view *view;
    const struct zt_table *table;  /* NULL if it is not loaded yet */
    struct zt_inventory inventory; /* empty unless `is_listed` */
    bool is_listed;
    struct zt_target_state published;
    bool has_made_view;
    bool is_forced; /* it may drop history that the store lacks */

    /* Set by zt_job_plan(). */
    struct zt_shape shape;
    struct zt_layout layout;
    struct zt_target_state next; /* its `ties` are the published ones */
    /* The table's last so many, if they are all that its form has changed by. */
    size_t new_erasures;
    size_t naming_schema; /* as target/indexes.h has it; 0 until it is needed */

    uint64_t connection_id; /* once it has the lock */
    bool is_large;
    uint64_t cost;     /* see zt_job_advance() */
    int64_t speaks_at; /* on the monotonic clock */
};

/* Waits for the lock, then opens the view and reads what the target has. Call zt_job_end()
 * whatever the result. */
ZT_MUST_CHECK bool zt_job_begin(struct zt_job *job, const struct zt_target *target,
                                zt_store_getter *get_store, void *context, struct zt_error *err);
void zt_job_end(struct zt_job *job);

/* Reads the inventory, which zt_job_begin() puts off if the tables are audited. */
ZT_MUST_CHECK bool zt_job_list(struct zt_job *job, struct zt_error *err);

/* Call it for each piece of a long task, with its cost in bytes of rows. It keeps the session from
 * falling silent, and fails if the control does not let the job go on. */
ZT_MUST_CHECK bool zt_job_advance(struct zt_job *job, bool is_rebuild, size_t cost,
                                  struct zt_error *err);

/* The mapping's table, with no earlier horizon than the published one; or NULL if it is not loaded
 * yet. */
const struct zt_table *zt_job_find_table(struct zt_job *job);

/* Works out the tables for the history up to a day's end, or with ZT_NO_DAY for all of it. */
ZT_MUST_CHECK bool zt_job_plan(struct zt_job *job, int64_t pinned_to, struct zt_error *err);

/* Makes the planned layout's rows fit InnoDB's page, as far as target/layout.h can. */
ZT_MUST_CHECK bool zt_job_fit_page(struct zt_job *job, bool *has_changed, struct zt_error *err);

/* Leaves the job's table only the schemas that it had at the last export, for a plan of that
 * export's tables. False if the state names none of them. */
bool zt_job_look_back(struct zt_job *job);

/* Whether the published operations are this store's up to that sequence, and not a copy's. */
ZT_MUST_CHECK bool zt_job_continues(struct zt_job *job, bool *continues, struct zt_error *err);

/* After the plan: why the published rows cannot be built upon, or NULL. */
const char *zt_job_find_obstacle(const struct zt_job *job, bool continues);

#endif
