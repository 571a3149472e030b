/* How the server itself can get each planned column's values from the published ones, exactly as a
 * rebuild would write them.
 *
 * A planned type holds every value that its column has had, so nothing needs to be asked about
 * sizes: only whether a value that goes by way of the published type arrives as the same. */
#ifndef ZT_TARGET_CARRY_H
#define ZT_TARGET_CARRY_H

#include "model/value.h"
#include "target/job.h"

struct zt_carried_column {
    const struct zt_column *from; /* the published column; NULL if this one is added */
    struct zt_value constant;     /* what the published rows show in an added one */
    const char *expression;       /* gives the value, from a published row */
    bool is_recoded;              /* exact only if the server maps that text as we do */
    bool is_redefined;            /* it is added, or its definition differs */
};

struct zt_carry {
    const struct zt_layout *from;
    struct zt_carried_column *columns; /* one for each of the shape's */
    bool keeps_names;                  /* each published name stays with its column */
    bool fits_in_place;                /* also its place and its stored bytes, and the key stays */
};

/* `last` has the plan of the last export. Returns why there is no exact way, or NULL. The result
 * lives in the two jobs' arenas. */
const char *zt_carry_plan(struct zt_job *job, const struct zt_job *last, struct zt_carry *carry);

#endif
