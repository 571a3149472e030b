#include "store/scratch.h"

#include "base/stop.h"
#include "store/cohorts.h"

bool zt_scratch_open(struct zt_scratch *scratch, const char *folder, struct zt_error *err)
{
    if (scratch->table) {
        return true;
    }
    scratch->store = zt_store_open_scratch(folder, err);
    scratch->writer = scratch->store ? zt_writer_open(scratch->store, err) : NULL;
    if (!scratch->writer) {
        return false;
    }
    scratch->table = zt_writer_add_table(scratch->writer, "scratch", "rows");
    return true;
}

void zt_scratch_close(struct zt_scratch *scratch)
{
    zt_cursor_close(scratch->cursor);
    zt_view_close(scratch->view);
    zt_writer_close(scratch->writer);
    zt_store_close(scratch->store);
    *scratch = (struct zt_scratch){0};
}

static bool open_cursor(struct zt_scratch *scratch, struct zt_error *err)
{
    scratch->view =
        zt_writer_commit(scratch->writer, false, err) ? zt_view_open(scratch->store, err) : NULL;
    scratch->cursor = scratch->view ? zt_cursor_open(scratch->view, scratch->table) : NULL;
    return scratch->cursor;
}

enum zt_step zt_scratch_next_key(struct zt_scratch *scratch, struct zt_bytes *key,
                                 struct zt_error *err)
{
    if (!scratch->table) {
        return ZT_STEP_END;
    }
    return (scratch->cursor || open_cursor(scratch, err)) && zt_keep_going(err)
               ? zt_cursor_next_key(scratch->cursor, key, err)
               : ZT_STEP_ERROR;
}

void zt_scratch_rewind(struct zt_scratch *scratch)
{
    if (scratch->cursor) {
        zt_cursor_close(scratch->cursor);
        scratch->cursor = zt_cursor_open(scratch->view, scratch->table);
    }
}
