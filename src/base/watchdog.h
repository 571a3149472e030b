/* Signs of life from one thread, so that another can tell when it is stuck. */
#ifndef ZT_BASE_WATCHDOG_H
#define ZT_BASE_WATCHDOG_H

#include <stdint.h>

/* Chooses the calling thread. On every other, the next two do nothing. */
void zt_watchdog_guard_this_thread(void);

/* It has made progress. Cheap enough for every row. */
void zt_watchdog_beat(void);
/* It counts as alive until its next beat. Only for a wait that is sure to end. */
void zt_watchdog_wait(void);

/* From any thread: the time since a call of this last found a sign of life. */
int64_t zt_watchdog_silence(void);

#endif
