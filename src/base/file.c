#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

bool zt_fail_on_file(struct zt_error *err, const char *verb, const char *path)
{
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return ZT_FAIL(err, is_full ? ZT_DISK_FULL : ZT_FAILED, "cannot %s %s: %s", verb, path,
                   strerror(errno));
}

void zt_file_close(const int *fd)
{
    int code = errno;
    if (*fd >= 0) {
        close(*fd);
    }
    errno = code;
}

bool zt_file_read(const char *path, size_t limit, struct zt_buf *contents, struct zt_error *err)
{
    contents->size = 0;
    FILE *file = fopen(path, "rbe");
    int cause = file ? 0 : errno;
    if (file) {
        while (contents->size <= limit && !feof(file) && !ferror(file)) {
            contents->size += fread(zt_buf_reserve(contents, BUFSIZ), 1, BUFSIZ, file);
        }
        cause = ferror(file) ? errno : 0;
        fclose(file);
    }
    if (cause) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "cannot read %s: %s", path, strerror(cause));
    }
    return contents->size <= limit ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "%s is larger than the limit of %zu KiB", path,
                   limit / ZT_KIB);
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

bool zt_read_at(int fd, off_t offset, void *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        errno = EIO; /* for a file that ends too soon */
        ssize_t got = pread(fd, (char *)to + done, size - done, offset + (off_t)done);
        if (got <= 0) {
            return false;
        }
        done += (size_t)got;
    }
    return true;
}

bool zt_path_sync(const char *path)
{
    ZT_SCOPED(zt_file_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* A drop box can be written but not read. Read-only media have nothing to sync, and some say
     * so with an error. */
    return fd < 0 ? errno == EACCES : fsync(fd) == 0 || errno == EROFS || errno == EINVAL;
}

bool zt_path_move(const char *from, const char *to)
{
    ZT_LOCAL_ARENA(arena);
    return rename(from, to) == 0 && zt_path_sync(zt_path_parent(&arena, to));
}

bool zt_path_absolute(struct zt_arena *arena, const char *path, const char **absolute,
                      struct zt_error *err)
{
    char folder[PATH_MAX];
    if (*path != '/' && !getcwd(folder, sizeof folder)) {
        return zt_fail_on_file(err, "find", "the working folder");
    }
    *absolute = *path == '/' ? path : zt_arena_printf(arena, "%s/%s", folder, path);
    return true;
}

const char *zt_path_parent(struct zt_arena *arena, const char *path)
{
    return dirname(zt_arena_text(arena, path));
}

const char *zt_path_nearest(struct zt_arena *arena, const char *path)
{
    while (access(path, F_OK) != 0 && strcmp(path, ".") != 0 && strcmp(path, "/") != 0) {
        path = zt_path_parent(arena, path);
    }
    return path;
}
