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
