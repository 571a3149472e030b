/* Threads. Running out of them ends the process, as running out of memory does. */
#ifndef ZT_BASE_THREAD_H
#define ZT_BASE_THREAD_H

#include <pthread.h>

/* `name` shows in top and in debuggers. The caller joins the thread. */
pthread_t zt_thread_start(const char *name, void *(*run)(void *context), void *context);

#endif
