/* The process-wide request to stop, and waits that it cuts short. */
#ifndef ZT_BASE_STOP_H
#define ZT_BASE_STOP_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

/* Makes SIGTERM and SIGINT request a stop. Call before starting threads. */
void zt_stop_on_signals(void);
void zt_stop_request(void);
bool zt_stop_requested(void);
/* For the calling thread alone, a stop counts as requested while the flag is set. */
void zt_stop_also_on(const atomic_bool *flag);

/* Readable from the request on, for poll(). -1 before zt_stop_on_signals(). */
int zt_stop_fd(void);

/* Fails with ZT_STOPPED once a stop is requested. Long loops call it, which also shows the
 * watchdog that they are alive. */
ZT_MUST_CHECK bool zt_keep_going(struct zt_error *err);
/* The same, after waiting. */
ZT_MUST_CHECK bool zt_pause(int64_t micros, struct zt_error *err);

#endif
