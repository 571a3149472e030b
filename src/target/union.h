/* Whether a mapping's view can be read. It runs with the rights of its definer, the account that
 * made it, unless `target.view_security` says otherwise; and accounts come and go. */
#ifndef ZT_TARGET_UNION_H
#define ZT_TARGET_UNION_H

#include "target/job.h"

/* Only its definer, or an account with SHOW VIEW, sees the mark in a view's text. This takes a
 * view for ours without that, in the job's inventory, if the last export left one and it has become
 * unreadable. Otherwise it runs no statement. */
ZT_MUST_CHECK bool zt_union_recognize(struct zt_job *job, struct zt_error *err);

/* Makes the view again if it is ours and has other rights than a new one would. The tables must be
 * in the planned form. */
ZT_MUST_CHECK bool zt_union_renew(struct zt_job *job, struct zt_error *err);

/* Tries to read the view, if it is ours. Sets *fault to the cause and the fix, or to NULL. */
ZT_MUST_CHECK bool zt_union_probe(struct zt_job *job, const struct zt_target_state *last_export,
                                  const char **fault, struct zt_error *err);

#endif
