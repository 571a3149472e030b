/* A row as the writer takes it: for each column a 0 for NULL, or else the value's size plus one as
 * a varint, and its bytes as a page has them. Such rows can wait anywhere, and go to any file of
 * those columns. Each zt_parquet_put function appends one value. */
#ifndef ZT_PARQUET_ROW_H
#define ZT_PARQUET_ROW_H

#include <endian.h>

#include "base/wire.h"
#include "parquet/column.h"

/* A page's size has 31 bits, also where compression makes it larger. */
#define ZT_PARQUET_MOST_BYTES (2000 * ZT_MIB)

static inline void zt_parquet_put_null(struct zt_buf *row)
{
    zt_buf_add_byte(row, 0);
}

/* An integer, a date, a time or the bits of a real, in 4 or 8 bytes. */
static inline void zt_parquet_put_number(struct zt_buf *row, uint64_t bits, size_t size)
{
    uint8_t *at = zt_buf_reserve(row, 1 + sizeof bits);
    bits = htole64(bits);
    at[0] = (uint8_t)(size + 1);
    memcpy(at + 1, &bits, sizeof bits);
    row->size += 1 + size;
}

static inline void zt_parquet_put_bytes(struct zt_buf *row, struct zt_bytes bytes)
{
    zt_write_varint(row, bytes.size + 1);
    zt_buf_add_bytes(row, bytes);
}

/* A decimal, from a whole number or from text like "-12.5". False if it does not fit. */
ZT_MUST_CHECK bool zt_parquet_put_whole(struct zt_buf *row, const struct zt_parquet_column *column,
                                        uint64_t magnitude, bool is_negative);
ZT_MUST_CHECK bool zt_parquet_put_decimal(struct zt_buf *row,
                                          const struct zt_parquet_column *column,
                                          struct zt_bytes text);

/* Steps over the next value. False if it is NULL. */
static inline bool zt_parquet_take(const uint8_t **row, struct zt_bytes *value)
{
    const uint8_t *at = *row;
    size_t size = *at & 0x7F;
    for (unsigned shift = 7; *at++ >= 0x80; shift += 7) {
        size |= (size_t)(*at & 0x7F) << shift;
    }
    *value = zt_bytes_of(at, size - (size > 0));
    *row = at + value->size;
    return size > 0;
}

/* The reverse of zt_parquet_put_number(). */
static inline int64_t zt_parquet_integer_of(struct zt_bytes value)
{
    if (value.size == sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, value.data, sizeof bits);
        return (int32_t)le32toh(bits);
    }
    uint64_t bits;
    memcpy(&bits, value.data, sizeof bits);
    return (int64_t)le64toh(bits);
}

#endif
