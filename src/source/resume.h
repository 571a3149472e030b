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

#endif
