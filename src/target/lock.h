/* The named lock on a mapping's tables, and waiting for other sessions' locks.
 *
 * A server that has not noticed a cut link keeps that session's locks. So our sessions have it hang
 * up after ZT_TARGET_SILENCE_SECONDS, and whoever holds the lock must not be silent for so long. */
#ifndef ZT_TARGET_LOCK_H
#define ZT_TARGET_LOCK_H

#include "target/target.h"

/* Waits for as long as the target's control allows. Sets *connection_id only on success. */
ZT_MUST_CHECK bool zt_lock_take(const struct zt_target *target, const char *name,
                                uint64_t *connection_id, struct zt_error *err);
void zt_lock_release(const struct zt_target *target, const char *name);

/* Whether a statement failed for another session's lock. */
bool zt_lock_is_the_cause(const struct zt_error *err);

/* Whether the session has outlived a failure. */
bool zt_lock_is_link_up(const struct zt_error *err);

/* After a failure for a lock: tells the control who is in the way, and lets others through for
 * `pause` microseconds. True if it is time to try again. */
ZT_MUST_CHECK bool zt_lock_wait(const struct zt_target *target, int64_t pause,
                                struct zt_error *err);

/* Runs a statement outside any transaction, again and again while it is blocked. Each try waits a
 * second, so that DDL makes no reader queue for longer. */
ZT_MUST_CHECK bool zt_lock_run(const struct zt_target *target, struct zt_bytes statement,
                               struct zt_error *err);
/* The same, with a format of sql/quote.h. */
ZT_MUST_CHECK bool zt_lock_runf(const struct zt_target *target, struct zt_error *err,
                                const char *format, ...);

#endif
