#include "daemon/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buffer.h"

#define SOCKET_NAME "control.sock"

/* An address holds only 107 bytes, so it names the folder by a descriptor. */
static int attach(const char *folder, bool is_listener)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return -1;
    }
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, directory);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool ok = fd >= 0 &&
              (is_listener ? bind(fd, generic, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                           : connect(fd, generic, sizeof address) == 0);
    int cause = errno;
    close(directory);
    if (!ok && fd >= 0) {
        close(fd);
    }
    errno = cause;
    return ok ? fd : -1;
}

int zt_socket_listen(const char *folder, struct zt_error *err)
{
    zt_socket_remove(folder);
    int fd = attach(folder, true);
    if (fd < 0) {
        zt_error_set(err, errno == ENOSPC ? ZT_DISK_FULL : ZT_FAILED,
                     "cannot create %s/" SOCKET_NAME ": %s", folder, strerror(errno));
    }
    return fd;
}

int zt_socket_connect(const char *folder)
{
    return attach(folder, false);
}

void zt_socket_remove(const char *folder)
{
    ZT_LOCAL_BUF(path);
    zt_buf_printf(&path, "%s/" SOCKET_NAME, folder);
    unlink(zt_buf_text(&path));
}
