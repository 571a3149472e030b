/* A row's key, as the store orders it.
 *
 * Keys compare as bytes: numbers and times in their own order, text and labels by their bytes.
 * No key is a prefix of another, and widening a column leaves its keys as they were. The bytes
 * are part of the store's format. */
#ifndef ZT_MODEL_KEY_H
#define ZT_MODEL_KEY_H

#include "base/wire.h"
#include "model/schema.h"

/* Replaces the contents of `key`. */
void zt_key_of_row(struct zt_buf *key, const struct zt_schema *schema, struct zt_bytes row);
/* Reads a key's next part, which is of that column. Replaces the contents of `part` with its text,
 * or with bytes that tell values of another type apart. */
void zt_key_read_part(struct zt_reader *key, const struct zt_column *column, struct zt_buf *part);

/* Whether a value keeps its key when its column changes from one type to the other. */
bool zt_key_survives(const struct zt_column *before, const struct zt_column *after);
/* Whether two schemas of a table have the same key columns, in the same order. */
bool zt_key_has_same_columns(const struct zt_schema *before, const struct zt_schema *after);
/* That, and each survives: chains filed under the one schema go on under the other. */
bool zt_key_continues(const struct zt_schema *before, const struct zt_schema *after);

/* The key that a row of `schema` has under `later`. Returns NULL, or the column of `later` for
 * which the row has no value, or none of that type. */
const struct zt_column *zt_key_of_earlier_row(struct zt_buf *key, const struct zt_schema *later,
                                              const struct zt_schema *schema, struct zt_bytes row);

#endif
