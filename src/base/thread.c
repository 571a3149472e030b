#include "base/thread.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"

pthread_t zt_thread_start(const char *name, void *(*run)(void *context), void *context)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, context);
    if (failure != 0) {
        zt_log_error("cannot start a thread: %s", strerror(failure));
        _exit(1);
    }
    pthread_setname_np(thread, name);
    return thread;
}
