#include "base/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/time.h"

bool zt_temp_file_open(struct zt_temp_file *file, const char *folder)
{
    *file = (struct zt_temp_file){.fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)};
    bool needs_name = file->fd < 0 && errno == EOPNOTSUPP;
    int open_errno = errno;
    zt_buf_printf(&file->hidden_path, "%s/.ziptail-draft-%d-%lld", folder, (int)getpid(),
                  (long long)zt_clock_now());
    errno = open_errno;
    if (needs_name) {
        file->fd =
            open(zt_buf_text(&file->hidden_path), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        file->has_hidden_path = file->fd >= 0;
    }
    return file->fd >= 0;
}

bool zt_temp_file_publish(struct zt_temp_file *file, const char *path)
{
    const char *hidden_path = zt_buf_text(&file->hidden_path);
    if (fsync(file->fd) != 0) {
        return false;
    }
    /* A link cannot replace a file, so it goes by way of the hidden name. */
    if (!file->has_hidden_path) {
        char handle[40];
        snprintf(handle, sizeof handle, "/proc/self/fd/%d", file->fd);
        if (linkat(AT_FDCWD, handle, AT_FDCWD, hidden_path, AT_SYMLINK_FOLLOW) != 0) {
            return false;
        }
    }
    file->has_hidden_path = !zt_path_move(hidden_path, path);
    return !file->has_hidden_path;
}

void zt_temp_file_close(struct zt_temp_file *file)
{
    zt_file_close(&file->fd);
    if (file->has_hidden_path) {
        unlink(zt_buf_text(&file->hidden_path));
    }
    zt_buf_free(&file->hidden_path);
}
