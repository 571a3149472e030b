/* One key's chain, in any table that a mapping publishes. */
#ifndef ZT_ROWS_KEY_READER_H
#define ZT_ROWS_KEY_READER_H

#include "store/view.h"
#include "zipper/shape.h"

struct zt_key_reader;

/* Borrows everything. The caller closes it before the view. */
struct zt_key_reader *zt_key_reader_open(struct zt_view *view, const struct zt_shape *shape,
                                         struct zt_bytes key);
void zt_key_reader_close(struct zt_key_reader *reader);

/* As zt_cursor_next(). */
ZT_MUST_CHECK enum zt_step zt_key_reader_next(struct zt_key_reader *reader,
                                              struct zt_operation *operation, struct zt_error *err);

#endif
