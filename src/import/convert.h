/* A value of somebody else's table, as a value of one of the source's columns. */
#ifndef ZT_IMPORT_CONVERT_H
#define ZT_IMPORT_CONVERT_H

#include "model/operation.h"
#include "model/schema.h"

/* Appends the expression that selects the column `from` for zt_convert(). */
void zt_convert_add_selection(struct zt_buf *out, const struct zt_column *from);

/* Appends the selected text to `row`. False if `to` could not hold exactly that value. */
ZT_MUST_CHECK bool zt_convert(struct zt_buf *row, const struct zt_column *from,
                              const struct zt_column *to, struct zt_bytes text);

/* Reads the selected text as a real date or time: a TIMESTAMP's instant, or else a wall time. */
ZT_MUST_CHECK bool zt_convert_moment(const struct zt_column *from, struct zt_bytes text,
                                     struct zt_moment *moment);

#endif
