/* A column's type, from the text in which the catalog prints it. */
#ifndef ZT_SCHEMA_COLUMN_TYPE_H
#define ZT_SCHEMA_COLUMN_TYPE_H

#include "model/schema.h"

/* Sets the type, sql_type, length, scale, sign and labels from a COLUMN_TYPE, in `arena`. False
 * for a type that we do not know. */
ZT_MUST_CHECK bool zt_column_type_parse(struct zt_arena *arena, struct zt_bytes text,
                                        struct zt_column *column);

/* The same from a type's bare name, for as much as that tells. */
ZT_MUST_CHECK bool zt_column_type_find(const char *name, struct zt_column *column);

#endif
