#include "base/secret.h"

#include "base/charset.h"
#include "base/file.h"

#define MAX_SECRET_SIZE (64 * ZT_KIB)

bool zt_secret_read(const char *path, struct zt_buf *secret, struct zt_error *err)
{
    static const struct {
        const char *mark, *charset;
    } encodings[] = {{"\xEF\xBB\xBF", "utf8mb4"}, {"\xFF\xFE", "utf16le"}, {"\xFE\xFF", "utf16"}};

    if (!zt_file_read(path, MAX_SECRET_SIZE, secret, err)) {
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

bool zt_password_read(struct zt_arena *arena, const char *path, const char **password,
                      struct zt_error *err)
{
    ZT_LOCAL_BUF(secret);
    if (zt_secret_read(path, &secret, err)) {
        if (strcspn(zt_buf_text(&secret), "\r\n") == secret.size) {
            *password = zt_arena_copy(arena, secret.data, secret.size);
            return true;
        }
        zt_error_set(err, ZT_NEEDS_FIX, "%s is not one line of text", path);
    }
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s; it must hold the password alone, and be readable by this user",
                   err->message);
}
