/* Tables that stand at one position, with their writer. A cohort belongs to one thread at a time:
 * the main one to the apply loop, and each of the others to a worker or to the queue. */
#ifndef ZT_DAEMON_COHORT_H
#define ZT_DAEMON_COHORT_H

#include "daemon/configuration.h"
#include "daemon/schedule.h"
#include "source/ancestors.h"

struct zt_member {
    struct zt_table *table; /* the writer's */
    bool is_mapped;         /* an unmapped table keeps its history, and is not watched */
    /* Its load has found it to be no table for its pattern, so it counts as unmapped. */
    bool is_passed_over;
    const char *skip_reason; /* then, if that is worth telling; in `arena` */
    bool was_away;           /* since the session last looked */
    struct zt_schedule schedule;
    int64_t next_removal_at; /* after one that failed; on the monotonic clock */
    bool has_estimate, has_ancestors;
    uint64_t expected_rows;
    struct zt_ancestors ancestors;
    struct zt_arena arena; /* of the ancestors */
};

struct zt_cohort {
    struct zt_writer *writer;
    struct zt_configuration *configuration; /* that its members were last held against */
    struct zt_member **members;
    size_t count;

    /* For the others than the main one: */
    bool may_resync;
    bool is_for_removal;     /* that is why it has left, and it is yet to be done */
    bool is_large;           /* its scan will take long */
    struct zt_progress goal; /* to catch up to, if it has a position */
    int64_t sent_at;  /* toward that goal, on the monotonic clock; 0 if a scan has come since */
    int64_t last_leg; /* how long the way to the goal before took */
    bool is_awaited;  /* the main stream stands still for it */
    struct zt_error failure; /* of the last try, unless its kind is 0 */
    int64_t retry_at;        /* on the monotonic clock */
    struct zt_cohort *next;
};

/* Takes over the writer. The caller frees the result, which does not commit. */
struct zt_cohort *zt_cohort_new(struct zt_writer *writer);
void zt_cohort_free(struct zt_cohort *cohort); /* accepts NULL */
void zt_cohort_free_list(struct zt_cohort *first);

struct zt_progress *zt_cohort_progress(const struct zt_cohort *cohort);
/* After work that has taken its time: it asks the apply loop where to go before it catches up. */
void zt_cohort_forget_goal(struct zt_cohort *cohort);
/* A held table is alone in its cohort. */
bool zt_cohort_is_held(const struct zt_cohort *cohort);

/* Holds the configuration, and brings the members in line with it: those that are no longer mapped
 * are detached, and the others are to be reviewed. Does not commit. */
void zt_cohort_configure(struct zt_cohort *cohort, struct zt_configuration *configuration);
/* A NULL reason is for a table that is gone, a view or the like. */
void zt_cohort_pass_over(struct zt_cohort *cohort, struct zt_member *member, const char *reason);
/* A new, mapped table. */
struct zt_table *zt_cohort_add(struct zt_cohort *cohort, const struct zt_capture_rules *rules);
/* An unmapped table that its writer has gained. */
void zt_cohort_enlist(struct zt_cohort *cohort, struct zt_table *table);
/* Removes a member from the store too. */
void zt_cohort_drop(struct zt_cohort *cohort, size_t index);
/* For a cohort that cannot go on from its position: each table needs no log afterwards. */
void zt_cohort_detach(struct zt_cohort *cohort, const char *cause);

/* Marks the mapped members that are due there, and says whether there are any. */
bool zt_cohort_mark_due(struct zt_cohort *cohort, struct zt_stream_mark mark);
/* The first place at which that is worth doing again; false if there is none. */
bool zt_cohort_awaited_place(const struct zt_cohort *cohort, struct zt_log_place *place);

/* Reads the foreign keys of the mapped members, where those are not known, and gives their records
 * the definitions of their ancestors. Does not commit. A member that is yet to be reviewed becomes
 * due if its own may not be read. */
ZT_MUST_CHECK bool zt_cohort_read_ancestors(struct zt_cohort *cohort, struct zt_source *source,
                                            struct zt_error *err);

typedef bool zt_member_test(const struct zt_member *member, const void *context);
size_t zt_cohort_count(const struct zt_cohort *cohort, zt_member_test *test, const void *context);
bool zt_member_is(const struct zt_member *member, const void *other);
bool zt_member_is_due(const struct zt_member *member, const void *context);
/* Whether it may join the main cohort wherever that stands. */
bool zt_member_needs_no_log(const struct zt_member *member, const void *context);

/* Commits, and moves the members that pass the test, at least one, to a new cohort. */
struct zt_cohort *zt_cohort_split(struct zt_cohort *cohort, zt_member_test *test,
                                  const void *context, struct zt_error *err);
/* Commits, and takes in all of `other`, which it frees. After a failure, this one can only be
 * freed too. */
ZT_MUST_CHECK bool zt_cohort_absorb(struct zt_cohort *cohort, struct zt_cohort *other,
                                    struct zt_error *err);
/* After a failure: goes back to its last commit. If this fails too, it can only be freed. */
ZT_MUST_CHECK bool zt_cohort_reset(struct zt_cohort *cohort, struct zt_error *err);

#endif
