/* What a cursor of store/view.h can do for a reader that knows a chain already. */
#ifndef ZT_STORE_CURSOR_H
#define ZT_STORE_CURSOR_H

#include "store/view.h"

/* As zt_cursor_seek(), but passes over the operations before `sequence`, in one step. */
void zt_cursor_seek_from(struct zt_cursor *cursor, struct zt_bytes key, uint64_t sequence);

#endif
