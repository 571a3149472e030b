/* Collects what a statement does to each name, while its tokens are read. */
#ifndef ZT_SCHEMA_STATEMENT_TOUCHES_H
#define ZT_SCHEMA_STATEMENT_TOUCHES_H

#include "schema/statement/tokens.h"

struct zt_touches {
    struct zt_arena *arena;
    struct zt_touch *items;
    size_t count;
};

/* Reads `t` or `db.t`, and any lock timeout after it, into a touch that has no details yet. */
ZT_MUST_CHECK bool zt_touch_take_table(struct zt_touch *touch, struct zt_tokens *tokens,
                                       struct zt_arena *arena);
/* Reads an index's name and notes that it is gone. */
ZT_MUST_CHECK bool zt_touch_take_dropped_index(struct zt_touch *touch, struct zt_tokens *tokens,
                                               struct zt_arena *arena);

void zt_touches_add(struct zt_touches *touches, struct zt_touch touch);
/* Reads a table's name and adds it with that effect. */
ZT_MUST_CHECK bool zt_touches_take(struct zt_touches *touches, struct zt_tokens *tokens,
                                   enum zt_effect effect);
/* Leaves only the last touch of each name. Nothing may be added afterwards. */
void zt_touches_keep_last(struct zt_touches *touches);

#endif
