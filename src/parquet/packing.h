/* Parquet's two ways to write numbers in few bits. */
#ifndef ZT_PARQUET_PACKING_H
#define ZT_PARQUET_PACKING_H

#include "base/buffer.h"

/* Appends definition levels or dictionary indexes of `width` bits each, from 1 to 32, in the hybrid
 * of run lengths and bit packing. */
void zt_runs_add(struct zt_buf *out, const uint32_t *numbers, size_t count, unsigned width);

/* Appends one or more integers of parquet/row.h as DELTA_BINARY_PACKED, which suits ids and times.
 * False, with some of them appended, if that would not halve their size. */
ZT_MUST_CHECK bool zt_deltas_add(struct zt_buf *out, const struct zt_bytes *values, size_t count);

#endif
