#include "store/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "base/wire.h"
#include "store/database.h"
#include "store/files.h"

/* Reads a line of `words` and a number. */
static bool read_line(struct zt_reader *in, const char *words, uint64_t *number)
{
    if (!zt_bytes_equal(zt_read_bytes(in, strlen(words)), zt_bytes_text(words))) {
        return false;
    }
    const uint8_t *end = memchr(in->at, '\n', in->left);
    return end && zt_text_to_number(zt_read_bytes(in, (size_t)(end - in->at)), number) &&
           zt_read_byte(in) == '\n';
}

bool zt_stamp_parse(struct zt_bytes text, const char *folder, struct zt_stamp *stamp,
                    struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(text);
    uint64_t format = 0;
    uint64_t is_backup = 0;
    if (read_line(&in, "format ", &format) && format > ZT_STORE_FORMAT) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the store in %s has format %" PRIu64 ", which is newer than this release's "
                       "format %d; upgrade ziptail",
                       folder, format, ZT_STORE_FORMAT);
    }
    if (format == 0 || !read_line(&in, "backup ", &is_backup) ||
        !read_line(&in, "commits ", &stamp->commits) || in.left > 0) {
        zt_error_set(err, ZT_NEEDS_FIX, "its file " ZT_STAMP_FILE " cannot be read");
        return zt_blame_damage(folder, err);
    }
    stamp->is_backup = is_backup != 0;
    stamp->is_outdated = format < ZT_STORE_FORMAT;
    return true;
}

bool zt_stamp_read(const char *path, const char *folder, struct zt_stamp *stamp,
                   struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *file = zt_arena_printf(&arena, "%s/" ZT_STAMP_FILE, path);
    ZT_SCOPED(zt_file_close) int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT) {
        zt_error_set(err, ZT_NEEDS_FIX, "%s is missing", file);
        return zt_blame_damage(folder, err);
    }
    uint8_t text[256];
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text);
    if (size < 0) {
        return zt_file_failure("read", file, err);
    }
    return zt_stamp_parse(zt_bytes_of(text, (size_t)size), folder, stamp, err);
}

bool zt_stamp_write(const char *path, struct zt_stamp stamp, struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    zt_buf_printf(&text, "format %d\nbackup %d\ncommits %" PRIu64 "\n", ZT_STORE_FORMAT,
                  stamp.is_backup, stamp.commits);
    return zt_file_replace(path, ZT_STAMP_FILE, zt_buf_bytes(&text), err);
}
