/* Errors which say that the log after a position cannot be had. */
#ifndef ZT_SOURCE_LOG_LOSS_H
#define ZT_SOURCE_LOG_LOSS_H

#include <stddef.h>

#include "base/error.h"

/* Why a server will never send the log after a position. */
enum zt_log_loss {
    ZT_LOG_NOT_LOST,   /* any other error, such as a refusal that a setting or a wait ends */
    ZT_LOG_PURGED,     /* that part is deleted; so is any sign of a reset before */
    ZT_LOG_DIVERGED,   /* its log does not continue ours: it was reset, or is another server's */
    ZT_LOG_UNREADABLE, /* a file is damaged or missing, or has an event that we do not know */
};

/* Makes `err`, which has the cause, say that the log is lost and name the way out. It becomes
 * ZT_NEEDS_FIX. Returns false. */
bool zt_fail_as_lost_log(struct zt_error *err, enum zt_log_loss loss);
/* Of any error. zt_error_prefix() keeps it. */
enum zt_log_loss zt_log_loss_of(const struct zt_error *err);
bool zt_is_lost_log(const struct zt_error *err);
/* How much of such an error's message comes before the way out. */
size_t zt_lost_log_cause_size(const struct zt_error *err);

#endif
