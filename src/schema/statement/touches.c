#include "schema/statement/touches.h"

#include <strings.h>

#include "base/index.h"

bool zt_touch_take_table(struct zt_touch *touch, struct zt_tokens *tokens, struct zt_arena *arena)
{
    /* ".t" is an old spelling of "t". */
    zt_tokens_take(tokens, ".");
    touch->table = zt_tokens_take_name(tokens, arena);
    if (touch->table && zt_tokens_take(tokens, ".")) {
        touch->database = touch->table;
        touch->table = zt_tokens_take_name(tokens, arena);
    } else {
        struct zt_bytes database = tokens->input->database;
        touch->database = zt_arena_copy(arena, database.data, database.size);
    }
    if (zt_tokens_take(tokens, "WAIT")) {
        zt_tokens_take(tokens, "+|.");
        do {
            zt_tokens_next(tokens);
        } while (zt_tokens_take(tokens, "."));
    }
    zt_tokens_take(tokens, "NOWAIT");
    return touch->table != NULL;
}

bool zt_touch_take_dropped_index(struct zt_touch *touch, struct zt_tokens *tokens,
                                 struct zt_arena *arena)
{
    const char *name = zt_tokens_take_name(tokens, arena);
    if (!name) {
        return false;
    }
    name = strcasecmp(name, "PRIMARY") == 0 ? "PRIMARY" : name;
    *ZT_APPEND(arena, touch->dropped_indexes, touch->dropped_index_count) = name;
    return true;
}

void zt_touches_add(struct zt_touches *touches, struct zt_touch touch)
{
    *ZT_APPEND(touches->arena, touches->items, touches->count) = touch;
}

bool zt_touches_take(struct zt_touches *touches, struct zt_tokens *tokens, enum zt_effect effect)
{
    struct zt_touch touch = {.effect = effect};
    if (!zt_touch_take_table(&touch, tokens, touches->arena)) {
        return false;
    }
    zt_touches_add(touches, touch);
    return true;
}

void zt_touches_keep_last(struct zt_touches *touches)
{
    ZT_LOCAL_INDEX(seen);
    ZT_LOCAL_BUF(name);
    size_t first_kept = touches->count;
    for (size_t i = touches->count; i-- > 0;) {
        struct zt_touch touch = touches->items[i];
        name.size = 0;
        zt_buf_printf(&name, "%zu %s%s", strlen(touch.database), touch.database,
                      touch.table ? touch.table : "");
        if (!zt_index_put(&seen, zt_buf_text(&name), touches)) {
            touches->items[--first_kept] = touch;
        }
    }
    if (first_kept > 0) {
        touches->items += first_kept;
        touches->count -= first_kept;
    }
}
