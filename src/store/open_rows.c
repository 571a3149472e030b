#include "store/open_rows.h"

#include "base/stop.h"

enum zt_step zt_open_rows_next(struct zt_open_rows *rows, struct zt_error *err)
{
    enum zt_step step;
    while ((step = zt_cursor_next_key(rows->cursor, &rows->key, err)) == ZT_STEP_ITEM) {
        struct zt_operation operation;
        bool is_open = false;
        while ((step = zt_cursor_next(rows->cursor, &operation, err)) == ZT_STEP_ITEM) {
            is_open = operation.kind == ZT_OP_OPEN;
            if (is_open) {
                rows->schema = operation.schema;
                zt_buf_set(&rows->row, operation.row);
            }
        }
        if (step == ZT_STEP_ERROR || !zt_keep_going(err)) {
            return ZT_STEP_ERROR;
        }
        if (is_open) {
            return ZT_STEP_ITEM;
        }
    }
    return step;
}

void zt_open_rows_close(struct zt_open_rows *rows)
{
    zt_cursor_close(rows->cursor);
    zt_buf_free(&rows->row);
}
