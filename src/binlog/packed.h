/* The protocol's length-encoded integers and strings, and its bitmaps. */
#ifndef ZT_BINLOG_PACKED_H
#define ZT_BINLOG_PACKED_H

#include "base/wire.h"

static inline uint64_t zt_read_packed(struct zt_reader *in)
{
    uint8_t first = zt_read_byte(in);
    switch (first) {
    case 0xFC:
        return zt_read_le(in, 2);
    case 0xFD:
        return zt_read_le(in, 3);
    case 0xFE:
        return zt_read_le(in, 8);
    case 0xFB:
    case 0xFF:
        in->overrun = true;
        return 0;
    default:
        return first;
    }
}

static inline struct zt_bytes zt_read_packed_bytes(struct zt_reader *in)
{
    return zt_read_bytes(in, zt_read_packed(in));
}

/* A size of `prefix` little-endian bytes, then that many bytes. */
static inline struct zt_bytes zt_read_prefixed(struct zt_reader *in, size_t prefix)
{
    return zt_read_bytes(in, zt_read_le(in, prefix));
}

static inline struct zt_bytes zt_read_bitmap(struct zt_reader *in, size_t bits)
{
    return zt_read_bytes(in, (bits + 7) / 8);
}

/* The lowest bit comes first. False past the end. */
static inline bool zt_bitmap_has(struct zt_bytes bitmap, size_t bit)
{
    return bit / 8 < bitmap.size && (bitmap.data[bit / 8] >> bit % 8 & 1);
}

#endif
