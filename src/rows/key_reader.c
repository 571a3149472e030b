#include "rows/key_reader.h"

#include <stdlib.h>

#include "rows/merger.h"

struct zt_key_reader {
    struct zt_cursor *cursor; /* or else the rest */
    struct zt_merger *merger;
    struct zt_bytes key;
    struct zt_key_list list;
    bool has_started;
};

struct zt_key_reader *zt_key_reader_open(struct zt_view *view, const struct zt_shape *shape,
                                         struct zt_bytes key)
{
    struct zt_key_reader *reader = zt_alloc(1, sizeof *reader);
    reader->key = key;
    reader->list = (struct zt_key_list){&reader->key, .count = 1};
    if (shape->table->shards) {
        reader->merger = zt_merger_open(
            view, shape,
            (struct zt_merging){&reader->list, UINT64_MAX, UINT64_MAX, INT64_MAX, false});
    } else {
        reader->cursor = zt_cursor_open(view, shape->table);
        zt_cursor_seek(reader->cursor, key);
    }
    return reader;
}

void zt_key_reader_close(struct zt_key_reader *reader)
{
    zt_cursor_close(reader->cursor);
    zt_merger_close(reader->merger);
    free(reader);
}

enum zt_step zt_key_reader_next(struct zt_key_reader *reader, struct zt_operation *operation,
                                struct zt_error *err)
{
    if (reader->cursor) {
        return zt_cursor_next(reader->cursor, operation, err);
    }
    struct zt_bytes key;
    enum zt_step step =
        reader->has_started ? ZT_STEP_ITEM : zt_merger_next_key(reader->merger, &key, err);
    reader->has_started = true;
    return step == ZT_STEP_ITEM ? zt_merger_next(reader->merger, operation, err) : step;
}
