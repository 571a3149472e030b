/* Borrowed byte ranges, and a growing buffer to build them in. */
#ifndef ZT_BASE_BUFFER_H
#define ZT_BASE_BUFFER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

/* Owns nothing. `data` may be NULL when `size` is 0. */
struct zt_bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct zt_bytes zt_bytes_of(const void *data, size_t size)
{
    return (struct zt_bytes){data, size};
}

static inline struct zt_bytes zt_bytes_text(const char *text)
{
    return zt_bytes_of(text, strlen(text));
}

static inline bool zt_bytes_equal(struct zt_bytes a, struct zt_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int zt_bytes_compare(struct zt_bytes a, struct zt_bytes b)
{
    size_t shared = ZT_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool zt_bytes_start_with(struct zt_bytes bytes, struct zt_bytes start)
{
    return bytes.size >= start.size && zt_bytes_equal(zt_bytes_of(bytes.data, start.size), start);
}

static inline bool zt_bytes_have(struct zt_bytes bytes, uint8_t byte)
{
    return bytes.size > 0 && memchr(bytes.data, byte, bytes.size);
}

/* Without the first `count`, of which it must have as many. */
static inline struct zt_bytes zt_bytes_after(struct zt_bytes bytes, size_t count)
{
    return zt_bytes_of(bytes.data + count, bytes.size - count);
}

/* {0} is an empty buffer; set `size` to 0 to reuse one. Growing moves `data`. */
struct zt_buf {
    uint8_t *data;
    size_t size;
    size_t capacity;
};
#define ZT_LOCAL_BUF(name) ZT_SCOPED(zt_buf_free) struct zt_buf name = {0}

/* Leaves the buffer empty and usable. */
void zt_buf_free(struct zt_buf *buf);
void zt_buf_grow(struct zt_buf *buf, size_t extra);

/* Room for `extra` bytes at the end. The caller adds what it wrote to `size`. */
static inline uint8_t *zt_buf_reserve(struct zt_buf *buf, size_t extra)
{
    if (!buf->data || buf->capacity - buf->size < extra) {
        zt_buf_grow(buf, extra);
    }
    return buf->data + buf->size;
}

static inline void zt_buf_add(struct zt_buf *buf, const void *data, size_t size)
{
    if (size > 0) {
        memcpy(zt_buf_reserve(buf, size), data, size);
        buf->size += size;
    }
}

static inline void zt_buf_add_byte(struct zt_buf *buf, uint8_t byte)
{
    *zt_buf_reserve(buf, 1) = byte;
    buf->size++;
}

static inline void zt_buf_add_bytes(struct zt_buf *buf, struct zt_bytes bytes)
{
    zt_buf_add(buf, bytes.data, bytes.size);
}

static inline void zt_buf_add_text(struct zt_buf *buf, const char *text)
{
    zt_buf_add(buf, text, strlen(text));
}

static inline void zt_buf_set(struct zt_buf *buf, struct zt_bytes bytes)
{
    buf->size = 0;
    zt_buf_add_bytes(buf, bytes);
}

static inline struct zt_bytes zt_buf_bytes(const struct zt_buf *buf)
{
    return zt_bytes_of(buf->data, buf->size);
}

static inline void zt_buf_swap(struct zt_buf *a, struct zt_buf *b)
{
    struct zt_buf held = *a;
    *a = *b;
    *b = held;
}

/* The contents with a NUL after them, until the buffer next changes. */
const char *zt_buf_text(struct zt_buf *buf);
void zt_buf_printf(struct zt_buf *buf, const char *format, ...) ZT_PRINTF(2, 3);
/* Decimal digits, padded with zeros to `width`. Several times faster than printf. */
void zt_buf_add_digits(struct zt_buf *buf, uint64_t number, unsigned width);
/* Lowercase. */
void zt_buf_add_hex(struct zt_buf *buf, struct zt_bytes bytes);
/* The reverse, in either case. False if `hex` is not pairs of hex digits. */
ZT_MUST_CHECK bool zt_buf_add_unhex(struct zt_buf *buf, struct zt_bytes hex);

#endif
