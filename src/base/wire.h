/* Integers and byte strings in binary formats.
 *
 * A read past the end yields zeros and sets `overrun`, so a parser reads a whole structure and
 * checks once. */
#ifndef ZT_BASE_WIRE_H
#define ZT_BASE_WIRE_H

#include <endian.h>

#include "base/buffer.h"

struct zt_reader {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static inline struct zt_reader zt_reader_of(struct zt_bytes bytes)
{
    return (struct zt_reader){bytes.data, bytes.size, false};
}

/* Empty on overrun. */
static inline struct zt_bytes zt_read_bytes(struct zt_reader *in, uint64_t size)
{
    if (size > in->left) {
        in->overrun = true;
        in->left = 0;
        size = 0;
    }
    struct zt_bytes bytes = {in->at, (size_t)size};
    if (size > 0) {
        in->at += size;
        in->left -= size;
    }
    return bytes;
}

static inline struct zt_bytes zt_read_rest(struct zt_reader *in)
{
    return zt_read_bytes(in, in->left);
}

static inline uint8_t zt_read_byte(struct zt_reader *in)
{
    struct zt_bytes bytes = zt_read_bytes(in, 1);
    return bytes.size ? bytes.data[0] : 0;
}

/* Little-endian, 0 to 8 bytes. */
static inline uint64_t zt_read_le(struct zt_reader *in, size_t size)
{
    uint64_t number = 0;
    if (in->left >= sizeof number && size > 0 && size <= sizeof number) { /* one load */
        memcpy(&number, in->at, sizeof number);
        in->at += size;
        in->left -= size;
        return le64toh(number) & UINT64_MAX >> 8 * (sizeof number - size);
    }
    struct zt_bytes bytes = zt_read_bytes(in, size);
    for (size_t i = bytes.size; i > 0; i--) {
        number = number << 8 | bytes.data[i - 1];
    }
    return number;
}

/* Big-endian, 0 to 8 bytes. */
static inline uint64_t zt_read_be(struct zt_reader *in, size_t size)
{
    struct zt_bytes bytes = zt_read_bytes(in, size);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        number = number << 8 | bytes.data[i];
    }
    return number;
}

union zt_float_bits {
    float real;
    uint32_t bits;
};

union zt_double_bits {
    double real;
    uint64_t bits;
};

/* Little-endian, as is the next. */
static inline float zt_read_float(struct zt_reader *in)
{
    return (union zt_float_bits){.bits = (uint32_t)zt_read_le(in, 4)}.real;
}

static inline double zt_read_double(struct zt_reader *in)
{
    return (union zt_double_bits){.bits = zt_read_le(in, 8)}.real;
}

/* Steps over `text` if it comes next. */
static inline bool zt_read_if(struct zt_reader *in, const char *text)
{
    size_t size = strlen(text);
    return size <= in->left && memcmp(in->at, text, size) == 0 && zt_read_bytes(in, size).size > 0;
}

/* As many decimal digits as come next. */
static inline struct zt_bytes zt_read_digits(struct zt_reader *in)
{
    size_t count = 0;
    while (count < in->left && in->at[count] >= '0' && in->at[count] <= '9') {
        count++;
    }
    return zt_read_bytes(in, count);
}

/* LEB128. */
static inline uint64_t zt_read_varint(struct zt_reader *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = zt_read_byte(in);
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
    in->overrun = true;
    return 0;
}

/* Zigzag LEB128. */
static inline int64_t zt_read_signed(struct zt_reader *in)
{
    uint64_t folded = zt_read_varint(in);
    return (int64_t)(folded >> 1 ^ (0 - (folded & 1)));
}

/* A varint size, then that many bytes. */
static inline struct zt_bytes zt_read_sized(struct zt_reader *in)
{
    return zt_read_bytes(in, zt_read_varint(in));
}

static inline void zt_write_le(struct zt_buf *out, uint64_t number, size_t size)
{
    uint8_t *at = zt_buf_reserve(out, size);
    for (size_t i = 0; i < size; i++) {
        at[i] = (uint8_t)(number >> 8 * i);
    }
    out->size += size;
}

static inline void zt_write_be(struct zt_buf *out, uint64_t number, size_t size)
{
    uint8_t *at = zt_buf_reserve(out, size);
    for (size_t i = 0; i < size; i++) {
        at[size - 1 - i] = (uint8_t)(number >> 8 * i);
    }
    out->size += size;
}

static inline void zt_write_double(struct zt_buf *out, double real)
{
    zt_write_le(out, (union zt_double_bits){real}.bits, 8);
}

static inline void zt_write_varint(struct zt_buf *out, uint64_t number)
{
    uint8_t *at = zt_buf_reserve(out, 10);
    for (; number >= 0x80; number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at++ = (uint8_t)number;
    out->size = (size_t)(at - out->data);
}

static inline void zt_write_signed(struct zt_buf *out, int64_t number)
{
    zt_write_varint(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static inline void zt_write_sized(struct zt_buf *out, struct zt_bytes bytes)
{
    zt_write_varint(out, bytes.size);
    zt_buf_add_bytes(out, bytes);
}

#endif
