#include "config/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/charset.h"

#define MAX_SECRET_SIZE (64 * ZT_KIB)

bool zt_config_read_file(const char *path, size_t limit, struct zt_buf *contents,
                         struct zt_error *err)
{
    contents->size = 0;
    FILE *file = fopen(path, "rbe");
    int cause = file ? 0 : errno;
    if (file) {
        contents->size = fread(zt_buf_reserve(contents, limit + 1), 1, limit + 1, file);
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

bool zt_config_read_secret(const char *path, struct zt_buf *secret, struct zt_error *err)
{
    static const struct {
        const char *mark, *charset;
    } encodings[] = {{"\xEF\xBB\xBF", "utf8mb4"}, {"\xFF\xFE", "utf16le"}, {"\xFE\xFF", "utf16"}};

    if (!zt_config_read_file(path, MAX_SECRET_SIZE, secret, err)) {
        return false;
    }
    for (size_t i = 0; i < ZT_COUNT(encodings); i++) {
        size_t skip = strlen(encodings[i].mark);
        ZT_LOCAL_BUF(text);
        if (secret->size >= skip && memcmp(secret->data, encodings[i].mark, skip) == 0 &&
            zt_charset_to_utf8(&text, encodings[i].charset,
                               zt_bytes_of(secret->data + skip, secret->size - skip))) {
            zt_buf_swap(secret, &text);
            break;
        }
    }
    while (secret->size > 0 &&
           (secret->data[secret->size - 1] == '\n' || secret->data[secret->size - 1] == '\r')) {
        secret->size--;
    }
    return true;
}

bool zt_config_absolute_path(struct zt_arena *arena, const char *path, const char **absolute,
                             struct zt_error *err)
{
    char folder[PATH_MAX];
    if (*path != '/' && !getcwd(folder, sizeof folder)) {
        return ZT_FAIL(err, ZT_FAILED, "cannot find the working folder: %s", strerror(errno));
    }
    *absolute = *path == '/' ? path : zt_arena_printf(arena, "%s/%s", folder, path);
    return true;
}
