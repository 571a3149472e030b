/* A row's key, as the store orders it.
 *
 * Keys compare as bytes: numbers and times in their own order, text and labels by their bytes.
 * No key is a prefix of another, and widening a column leaves its keys as they were. The bytes
 * are part of the store's format. */
#ifndef ZT_MODEL_KEY_H
#define ZT_MODEL_KEY_H

#include "model/schema.h"

/* Replaces the contents of `key`. */
void zt_key_of_row(struct zt_buf *key, const struct zt_schema *schema, struct zt_bytes row);

/* Whether a value keeps its key when its column changes from one type to the other. */
bool zt_key_survives(const struct zt_column *before, const struct zt_column *after);

#endif
