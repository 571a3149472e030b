/* Dates and times in row images and in binary JSON. */
#ifndef ZT_BINLOG_TEMPORAL_H
#define ZT_BINLOG_TEMPORAL_H

#include "base/time.h"
#include "binlog/column_code.h"

/* In bytes, with `scale` digits of fraction. 0 if there is no such type. */
uint8_t zt_temporal_size(enum zt_column_code code, unsigned scale);

/* Appends a row image's value, which has that size, to a row. False if it is damaged. */
ZT_MUST_CHECK bool zt_temporal_put(struct zt_buf *row, enum zt_column_code code, unsigned scale,
                                   struct zt_bytes image);

/* Appends the text of a date, time or both in the 64-bit form that JSON holds. False if it is
 * damaged. JSON uses the old codes. */
ZT_MUST_CHECK bool zt_temporal_add_text(struct zt_buf *out, enum zt_column_code code,
                                        uint64_t packed);

#endif
