/* Signs of life from one thread, so that another can tell when it is stuck. */
#ifndef ZT_BASE_PULSE_H
#define ZT_BASE_PULSE_H

#include <stdint.h>

/* Chooses the calling thread. On every other, the next two do nothing. */
void zt_pulse_watch_this_thread(void);

/* It has made progress. Cheap enough for every row. */
void zt_pulse_beat(void);
/* It counts as alive until its next beat. Only for a wait that is sure to end. */
void zt_pulse_wait(void);

/* From any thread: the time since a call of this last found a sign of life. */
int64_t zt_pulse_silence(void);

#endif
