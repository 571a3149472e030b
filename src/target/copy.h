/* Successors of the published tables, filled from those by the server. */
#ifndef ZT_TARGET_COPY_H
#define ZT_TARGET_COPY_H

#include "target/carry.h"
#include "target/swap.h"

/* Leaves `swap`, which is empty, ready for zt_swap_in(). Fails with ZT_FAILED if a value would not
 * arrive exactly. */
ZT_MUST_CHECK bool zt_copy_tables(struct zt_job *job, const struct zt_carry *carry,
                                  struct zt_swap *swap, struct zt_error *err);

#endif
