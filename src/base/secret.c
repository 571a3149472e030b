#include "base/secret.h"

#include "base/charset.h"
#include "base/file.h"

#define MAX_SECRET_SIZE (64 * ZT_KIB)

bool zt_secret_read(const char *path, struct zt_buf *secret, struct zt_error *err)
{
    if (!zt_file_read(path, MAX_SECRET_SIZE, secret, err)) {
        return false;
    }
    ZT_LOCAL_BUF(text);
    struct zt_bytes rest = zt_buf_bytes(secret);
    const char *charset = zt_charset_take_mark(&rest);
    /* A key of random bytes may begin like a mark. */
    if (charset && zt_charset_to_utf8(&text, charset, rest)) {
        zt_buf_swap(secret, &text);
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
