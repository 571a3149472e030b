#include "control/waiting.h"

#include <fcntl.h>
#include <unistd.h>

static int open_folder(const char *folder)
{
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int zt_waiting_show(const char *folder)
{
    int fd = open_folder(folder);
    if (fd >= 0) {
        fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    }
    return fd;
}

bool zt_is_waiting_for_room(const char *folder)
{
    int fd = open_folder(folder);
    if (fd < 0) {
        return false;
    }
    struct flock lock = {.l_type = F_WRLCK};
    bool is_held = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_held;
}
