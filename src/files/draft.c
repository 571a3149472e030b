#include "files/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/time.h"

bool zt_draft_open(struct zt_draft *draft, const char *folder)
{
    *draft = (struct zt_draft){.fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)};
    bool needs_name = draft->fd < 0 && errno == EOPNOTSUPP;
    int open_errno = errno;
    zt_buf_printf(&draft->hidden_path, "%s/.ziptail-draft-%d-%lld", folder, (int)getpid(),
                  (long long)zt_clock_now());
    errno = open_errno;
    if (needs_name) {
        draft->fd =
            open(zt_buf_text(&draft->hidden_path), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        draft->has_hidden_path = draft->fd >= 0;
    }
    return draft->fd >= 0;
}

bool zt_draft_publish(struct zt_draft *draft, const char *path)
{
    const char *hidden_path = zt_buf_text(&draft->hidden_path);
    if (fsync(draft->fd) != 0) {
        return false;
    }
    /* A link cannot replace a file, so it goes by way of the hidden name. */
    if (!draft->has_hidden_path) {
        char handle[40];
        snprintf(handle, sizeof handle, "/proc/self/fd/%d", draft->fd);
        if (linkat(AT_FDCWD, handle, AT_FDCWD, hidden_path, AT_SYMLINK_FOLLOW) != 0) {
            return false;
        }
    }
    draft->has_hidden_path = rename(hidden_path, path) != 0;
    ZT_LOCAL_BUF(copy);
    zt_buf_add_text(&copy, path);
    zt_buf_text(&copy);
    return !draft->has_hidden_path && zt_sync_folder(dirname((char *)copy.data));
}

void zt_draft_close(struct zt_draft *draft)
{
    if (draft->fd >= 0) {
        close(draft->fd);
    }
    if (draft->has_hidden_path) {
        unlink(zt_buf_text(&draft->hidden_path));
    }
    zt_buf_free(&draft->hidden_path);
}

bool zt_sync_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        /* A drop box can be written but not read. */
        return errno == EACCES;
    }
    bool ok = fsync(fd) == 0 || errno == EINVAL;
    close(fd);
    return ok;
}

bool zt_write_all(int fd, struct zt_bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = write(fd, bytes.data + done, bytes.size - done);
        if (size < 0 && errno != EINTR) {
            return false;
        }
        done += (size_t)ZT_MAX(size, 0);
    }
    return true;
}

bool zt_fail_on_file(struct zt_error *err, const char *verb, const char *path)
{
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return ZT_FAIL(err, is_full ? ZT_DISK_FULL : ZT_FAILED, "cannot %s %s: %s", verb, path,
                   strerror(errno));
}
