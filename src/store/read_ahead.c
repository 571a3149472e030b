/* The thread passes on blocks of items: a tag, then a key or an operation with its row. */
#include "store/read_ahead.h"

#include <stdlib.h>

#include "base/queue.h"
#include "base/thread.h"

#define BLOCK_SIZE (128 * ZT_KIB)
/* Enough for the other side to go on while one waits for a core. */
#define BLOCKS_AHEAD 16

enum tag {
    KEY,
    OPERATION,
    OPERATION_AT_LIMIT,
};

struct zt_read_ahead {
    struct zt_view *view;
    const struct zt_table *table;
    struct zt_chain_limit limit;
    pthread_t thread;
    struct zt_queue *blocks;

    /* The caller's own: */
    struct zt_inbox inbox;
    struct zt_reader unread; /* of the present block */
    struct zt_buf key;
    bool is_cut_short;
};

/* `left` is how many more operations the present chain may give. */
static enum zt_step fill(struct zt_cursor *cursor, struct zt_chain_limit limit, size_t *left,
                         struct zt_buf *block, struct zt_error *err)
{
    enum zt_step step = ZT_STEP_ITEM;
    for (block->size = 0; step == ZT_STEP_ITEM && block->size < BLOCK_SIZE;) {
        struct zt_operation operation;
        struct zt_bytes key;
        step = *left > 0 ? zt_cursor_next(cursor, &operation, err) : ZT_STEP_END;
        if (step == ZT_STEP_ITEM) {
            *left = !operation.time.is_wall && operation.time.micros >= limit.time ? 0 : *left - 1;
            zt_buf_add_byte(block, *left > 0 ? OPERATION : OPERATION_AT_LIMIT);
            zt_buf_add(block, &operation, sizeof operation);
            zt_buf_add_bytes(block, operation.row);
            zt_buf_add_bytes(block, operation.carried);
        } else if (step == ZT_STEP_END &&
                   (step = zt_cursor_next_key(cursor, &key, err)) == ZT_STEP_ITEM) {
            zt_buf_add_byte(block, KEY);
            zt_write_sized(block, key);
            *left = limit.count;
        }
    }
    return step;
}

static void *read_all(void *context)
{
    struct zt_read_ahead *reader = context;
    /* Opened here, so that it shares no cache line with the caller's memory. */
    struct zt_cursor *cursor = zt_cursor_open(reader->view, reader->table);
    struct zt_chain_limit limit = reader->limit;
    ZT_LOCAL_BUF(block);
    struct zt_error err;
    size_t left = 0;
    enum zt_step step;
    do {
        step = fill(cursor, limit, &left, &block, &err);
    } while (zt_queue_put(reader->blocks, zt_buf_bytes(&block), &err) && step == ZT_STEP_ITEM);
    zt_queue_close(reader->blocks, step == ZT_STEP_ERROR ? &err : NULL);
    zt_cursor_close(cursor);
    return NULL;
}

struct zt_read_ahead *zt_read_ahead_open(struct zt_view *view, const struct zt_table *table,
                                         struct zt_chain_limit limit)
{
    struct zt_read_ahead *reader = zt_alloc(1, sizeof *reader);
    reader->view = view;
    reader->table = table;
    reader->limit = limit;
    reader->blocks = zt_queue_new(BLOCKS_AHEAD * BLOCK_SIZE);
    reader->thread = zt_thread_start("read-ahead", read_all, reader);
    return reader;
}

void zt_read_ahead_close(struct zt_read_ahead *reader)
{
    if (!reader) {
        return;
    }
    zt_queue_close(reader->blocks, NULL);
    pthread_join(reader->thread, NULL);
    zt_queue_free(reader->blocks);
    zt_inbox_free(&reader->inbox);
    zt_buf_free(&reader->key);
    free(reader);
}

enum zt_step zt_read_ahead_next(struct zt_read_ahead *reader, struct zt_operation *operation,
                                struct zt_error *err)
{
    struct zt_reader *in = &reader->unread;
    while (in->left == 0) {
        struct zt_bytes block;
        enum zt_step step = zt_queue_take(reader->blocks, &reader->inbox, &block, err);
        if (step != ZT_STEP_ITEM) {
            return step;
        }
        *in = zt_reader_of(block);
    }
    if (*in->at == KEY) {
        return ZT_STEP_END;
    }
    reader->is_cut_short = zt_read_byte(in) == OPERATION_AT_LIMIT;
    memcpy(operation, zt_read_bytes(in, sizeof *operation).data, sizeof *operation);
    operation->row = zt_read_bytes(in, operation->row.size);
    operation->carried = zt_read_bytes(in, operation->carried.size);
    return ZT_STEP_ITEM;
}

enum zt_step zt_read_ahead_next_key(struct zt_read_ahead *reader, struct zt_bytes *key,
                                    struct zt_error *err)
{
    struct zt_operation passed;
    enum zt_step step;
    do {
        step = zt_read_ahead_next(reader, &passed, err);
    } while (step == ZT_STEP_ITEM);
    if (reader->unread.left == 0) {
        return step;
    }
    reader->is_cut_short = false;
    zt_read_byte(&reader->unread);
    zt_buf_set(&reader->key, zt_read_sized(&reader->unread));
    *key = zt_buf_bytes(&reader->key);
    return ZT_STEP_ITEM;
}

bool zt_read_ahead_is_cut_short(const struct zt_read_ahead *reader)
{
    return reader->is_cut_short;
}
