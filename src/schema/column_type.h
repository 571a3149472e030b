/* A column's type, from the text in which the catalog prints it, and what that can hold. */
#ifndef ZT_SCHEMA_COLUMN_TYPE_H
#define ZT_SCHEMA_COLUMN_TYPE_H

#include "model/schema.h"
#include "model/value.h"

/* Sets the type, sql_type, length, scale, sign and labels from a COLUMN_TYPE, in `arena`. False
 * for a type that we do not know. */
ZT_MUST_CHECK bool zt_column_type_parse(struct zt_arena *arena, struct zt_bytes text,
                                        struct zt_column *column);

/* The same from a type's bare name, for as much as that tells. */
ZT_MUST_CHECK bool zt_column_type_find(const char *name, struct zt_column *column);

/* TEXT and BLOB, of any size. */
bool zt_column_is_large(const struct zt_column *column);
/* The most bytes in a value of a text or binary type. */
uint64_t zt_column_capacity(const struct zt_column *column);
/* Whether the value is in the range of an integer type or a BIT. */
bool zt_column_holds_integer(const struct zt_column *column, struct zt_value value);

#endif
