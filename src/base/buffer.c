#include "base/buffer.h"

#include <openssl/crypto.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

void zt_buf_free(struct zt_buf *buf)
{
    free(buf->data);
    *buf = (struct zt_buf){0};
}

void zt_buf_grow(struct zt_buf *buf, size_t extra)
{
    size_t needed = extra > SIZE_MAX - buf->size ? SIZE_MAX : buf->size + extra;
    size_t roomy = buf->capacity + buf->capacity / 2 + 64;
    buf->capacity = ZT_MAX(needed, roomy);
    buf->data = zt_realloc(buf->data, buf->capacity, 1);
}

const char *zt_buf_text(struct zt_buf *buf)
{
    *zt_buf_reserve(buf, 1) = 0;
    return (const char *)buf->data;
}

void zt_buf_printf(struct zt_buf *buf, const char *format, ...)
{
    for (size_t room = 64;;) {
        va_list args;
        va_start(args, format);
        size_t size = (size_t)vsnprintf((char *)zt_buf_reserve(buf, room), room, format, args);
        va_end(args);
        if (size < room) {
            buf->size += size;
            return;
        }
        room = size + 1;
    }
}

void zt_buf_add_digits(struct zt_buf *buf, uint64_t number, unsigned width)
{
    uint8_t digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (uint8_t)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    for (size_t have = sizeof digits - first; have < width; have++) {
        zt_buf_add_byte(buf, '0');
    }
    zt_buf_add(buf, digits + first, sizeof digits - first);
}

void zt_buf_add_hex(struct zt_buf *buf, struct zt_bytes bytes)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t *out = zt_buf_reserve(buf, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t pair[] = {digits[bytes.data[i] >> 4], digits[bytes.data[i] & 15]};
        memcpy(out + 2 * i, pair, sizeof pair);
    }
    buf->size += 2 * bytes.size;
}

bool zt_buf_add_unhex(struct zt_buf *buf, struct zt_bytes hex)
{
    for (size_t i = 0; i + 1 < hex.size; i += 2) {
        int high = OPENSSL_hexchar2int(hex.data[i]);
        int low = OPENSSL_hexchar2int(hex.data[i + 1]);
        if (high < 0 || low < 0) {
            return false;
        }
        zt_buf_add_byte(buf, (uint8_t)(high << 4 | low));
    }
    return hex.size % 2 == 0;
}
