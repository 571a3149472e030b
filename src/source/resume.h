/* Whether and how a server can go on from a stored position. */
#ifndef ZT_SOURCE_RESUME_H
#define ZT_SOURCE_RESUME_H

#include "source/source.h"

struct zt_resume_plan {
    bool by_gtids;           /* else by the position's file, which must then pass its proof */
    struct zt_log_place end; /* of the log, at the time */
};

ZT_MUST_CHECK bool zt_resume_plan(struct zt_source *source, const struct zt_position *position,
                                  struct zt_resume_plan *plan, struct zt_error *err);

/* Makes `err`, which has the cause, say that the log cannot be followed and name the way out.
 * Returns false. */
bool zt_fail_as_lost_log(struct zt_error *err);
bool zt_is_lost_log(const struct zt_error *err);
/* How much of such an error's message comes before the way out. */
size_t zt_lost_log_cause_size(const struct zt_error *err);

#endif
