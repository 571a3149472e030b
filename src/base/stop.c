#include "base/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/pulse.h"
#include "base/time.h"

static atomic_bool requested;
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
    return atomic_load(&requested);
}

int zt_stop_fd(void)
{
    return wake_fd;
}

bool zt_keep_going(struct zt_error *err)
{
    zt_pulse_beat();
    return !zt_stop_requested() || ZT_FAIL(err, ZT_STOPPED, "stopped by a signal");
}

bool zt_pause(int64_t micros, struct zt_error *err)
{
    struct pollfd wake = {.fd = wake_fd, .events = POLLIN};
    struct timespec timeout = {micros / ZT_SECOND, micros % ZT_SECOND * 1000};
    if (micros > 0) {
        zt_pulse_wait();
        ppoll(&wake, 1, &timeout, NULL);
    }
    return zt_keep_going(err);
}
