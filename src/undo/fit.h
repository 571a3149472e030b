/* A stored value, for its column as it is today. */
#ifndef ZT_UNDO_FIT_H
#define ZT_UNDO_FIT_H

#include "zipper/shape.h"

/* False if the column is known not to hold it. The server is the judge of the rest. */
bool zt_undo_fits(const struct zt_column *today, struct zt_cell cell);
/* Whether even a strict server may store it as another value, rounded or padded or of another
 * type, rather than refuse it. */
bool zt_undo_is_converted(const struct zt_column *today, struct zt_cell cell);
/* Whether an ALTER has converted it by a time zone, which is not known. */
bool zt_undo_is_shifted(const struct zt_column *today, struct zt_cell cell);

/* A literal that the server converts as an ALTER would have. */
void zt_undo_add_literal(struct zt_buf *out, const struct zt_column *today, struct zt_cell cell);

#endif
