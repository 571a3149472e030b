#include "base/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/time.h"
#include "base/watchdog.h"

/* Nothing wakes a wait when a thread's own flag is set. */
#define FLAG_POLL (ZT_SECOND / 20)

static atomic_bool requested;
static _Thread_local const atomic_bool *own_flag;
static int wake_fd = -1;

void zt_stop_request(void)
{
    atomic_store(&requested, true);
    eventfd_write(wake_fd, 1);
}

static void on_signal(int number)
{
    (void)number;
    int saved_errno = errno;
    zt_stop_request();
    errno = saved_errno;
}

void zt_stop_on_signals(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

bool zt_stop_requested(void)
{
    return atomic_load(&requested) || (own_flag && atomic_load(own_flag));
}

void zt_stop_also_on(const atomic_bool *flag)
{
    own_flag = flag;
}

int zt_stop_fd(void)
{
    return wake_fd;
}

bool zt_keep_going(struct zt_error *err)
{
    zt_watchdog_beat();
    return !zt_stop_requested() || ZT_FAIL(err, ZT_STOPPED, "stopped by a signal");
}

bool zt_pause(int64_t micros, struct zt_error *err)
{
    struct pollfd wake = {.fd = wake_fd, .events = POLLIN};
    for (int64_t end = zt_monotonic_now() + micros; micros > 0 && !zt_stop_requested();
         micros = end - zt_monotonic_now()) {
        int64_t slice = own_flag ? ZT_MIN(micros, FLAG_POLL) : micros;
        zt_watchdog_wait();
        ppoll(&wake, 1, &(struct timespec){slice / ZT_SECOND, slice % ZT_SECOND * 1000}, NULL);
    }
    return zt_keep_going(err);
}
