/* The value that a new column has in the rows that were there before it. */
#ifndef ZT_SCHEMA_EVOLUTION_CONSTANT_H
#define ZT_SCHEMA_EVOLUTION_CONSTANT_H

#include "schema/evolution/work.h"

/* Appends it to `row`, from the column's default or the lack of one. False if only the server
 * knows it, and then `row` may hold anything. */
ZT_MUST_CHECK bool zt_put_default(const struct zt_work *work, struct zt_buf *row,
                                  const struct zt_column *column, const struct zt_literal *said,
                                  const char *table_collation);

#endif
