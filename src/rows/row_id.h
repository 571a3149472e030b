/* The `id_column` setting. Users keep these ids in their own tables, so docs/zipper-rules.md
 * defines them for good. One thread per hasher. */
#ifndef ZT_ROWS_ROW_ID_H
#define ZT_ROWS_ROW_ID_H

#include "rows/walk.h"

#define ZT_ROW_ID_LENGTH 32

struct zt_row_hasher;

/* Borrows the shape. The caller frees the result. */
struct zt_row_hasher *zt_row_hasher_new(const struct zt_shape *shape);
void zt_row_hasher_free(struct zt_row_hasher *hasher); /* accepts NULL */

/* Of a zipper row's values, up to its start. The text is borrowed until the next call. */
struct zt_bytes zt_row_id(struct zt_row_hasher *hasher, const struct zt_typed_value *values);

#endif
