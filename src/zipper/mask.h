/* The `mask` setting: values to keyed hashes. One thread per mask. */
#ifndef ZT_ZIPPER_MASK_H
#define ZT_ZIPPER_MASK_H

#include "model/value.h"

struct zt_mask;

/* The caller frees the result. */
struct zt_mask *zt_mask_new(struct zt_bytes key);
void zt_mask_free(struct zt_mask *mask); /* accepts NULL */

/* Appends to `row` the HMAC-SHA-256 of the value's UTF-8 text, in hex; or NULL for NULL. */
void zt_mask_put(struct zt_mask *mask, struct zt_buf *row, const struct zt_column *column,
                 const struct zt_value *value);

#endif
