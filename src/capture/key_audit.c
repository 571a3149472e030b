#include "capture/key_audit.h"

#include <stdlib.h>

#include "base/index.h"
#include "store/view.h"

#define MOST_HELD_BYTES (64 * ZT_MIB)
#define BYTES_FOR_EACH_KEY 80

struct zt_key_audit {
    struct zt_view *view;
    struct zt_cursor *cursor;
    struct zt_index changed; /* a key in hex, to one of `kinds` */
    size_t size;
    enum zt_operation_kind kinds[ZT_OP_LOADED_DELETED];
};

struct zt_key_audit *zt_key_audit_open(struct zt_store *store, const struct zt_table *table,
                                       struct zt_error *err)
{
    struct zt_view *view = zt_view_open_table(store, table->id, err);
    if (!view) {
        return NULL;
    }
    struct zt_key_audit *audit = zt_alloc(1, sizeof *audit);
    *audit = (struct zt_key_audit){.view = view,
                                   .cursor = zt_cursor_open(view, table),
                                   .kinds = {ZT_OP_OPEN, ZT_OP_CLOSE, ZT_OP_SOFT_DELETE}};
    return audit;
}

void zt_key_audit_close(struct zt_key_audit *audit)
{
    if (audit) {
        zt_cursor_close(audit->cursor);
        zt_view_close(audit->view);
        zt_index_free(&audit->changed);
        free(audit);
    }
}

static bool read_stored(struct zt_key_audit *audit, struct zt_bytes key,
                        enum zt_operation_kind *kind, struct zt_error *err)
{
    struct zt_operation operation;
    enum zt_step step;
    *kind = ZT_OP_CLOSE;
    zt_cursor_seek(audit->cursor, key);
    while ((step = zt_cursor_next(audit->cursor, &operation, err)) == ZT_STEP_ITEM) {
        *kind = operation.kind == ZT_OP_LOADED_DELETED ? ZT_OP_SOFT_DELETE : operation.kind;
    }
    return step == ZT_STEP_END;
}

bool zt_key_audit_step(struct zt_key_audit *audit, struct zt_bytes key, enum zt_operation_kind from,
                       enum zt_operation_kind to, bool *is_sound, struct zt_error *err)
{
    ZT_LOCAL_BUF(name);
    zt_buf_add_hex(&name, key);
    const enum zt_operation_kind *known =
        zt_index_put(&audit->changed, zt_buf_text(&name), &audit->kinds[to]);
    enum zt_operation_kind found = known ? *known : ZT_OP_CLOSE;
    if (!known && !read_stored(audit, key, &found, err)) {
        return false;
    }
    audit->size += known ? 0 : name.size + BYTES_FOR_EACH_KEY;
    /* A first load may have left a soft-deleted row out. */
    *is_sound &= audit->size < MOST_HELD_BYTES &&
                 (found == from || (found == ZT_OP_CLOSE && from == ZT_OP_SOFT_DELETE));
    return true;
}
