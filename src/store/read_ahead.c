/* The thread passes on blocks. A block is operations, each followed by its row and a byte that says
 * whether it begins a chain. */
#include "store/read_ahead.h"

#include <stdlib.h>

#include "base/queue.h"
#include "base/thread.h"

#define BLOCK_SIZE (128 * ZT_KIB)
#define BLOCKS_AHEAD 4

struct zt_read_ahead {
    struct zt_view *view;
    const struct zt_table *table;
    pthread_t thread;
    struct zt_queue *blocks;

    /* The caller's own: */
    struct zt_inbox inbox;
    struct zt_reader unread; /* of the present block */
};

static enum zt_step fill(struct zt_cursor *cursor, struct zt_buf *block, struct zt_error *err)
{
    bool begins_chain = false;
    for (block->size = 0; block->size < BLOCK_SIZE;) {
        struct zt_operation operation;
        struct zt_bytes key;
        enum zt_step step = zt_cursor_next(cursor, &operation, err);
        if (step == ZT_STEP_ITEM) {
            zt_buf_add(block, &operation, sizeof operation);
            zt_buf_add_bytes(block, operation.row);
            zt_buf_add_byte(block, begins_chain);
            begins_chain = false;
        } else if (step == ZT_STEP_END) {
            step = zt_cursor_next_key(cursor, &key, err);
            begins_chain = true;
        }
        if (step != ZT_STEP_ITEM) {
            return step;
        }
    }
    return ZT_STEP_ITEM;
}

static void *read_all(void *context)
{
    struct zt_read_ahead *reader = context;
    /* Opened here, so that it shares no cache line with the caller's memory. */
    struct zt_cursor *cursor = zt_cursor_open(reader->view, reader->table);
    ZT_LOCAL_BUF(block);
    struct zt_error err;
    enum zt_step step;
    do {
        step = fill(cursor, &block, &err);
    } while (zt_queue_put(reader->blocks, zt_buf_bytes(&block), &err) && step == ZT_STEP_ITEM);
    zt_queue_close(reader->blocks, step == ZT_STEP_ERROR ? &err : NULL);
    zt_cursor_close(cursor);
    return NULL;
}

struct zt_read_ahead *zt_read_ahead_open(struct zt_view *view, const struct zt_table *table)
{
    struct zt_read_ahead *reader = zt_alloc(1, sizeof *reader);
    reader->view = view;
    reader->table = table;
    reader->blocks = zt_queue_new(BLOCKS_AHEAD * BLOCK_SIZE);
    reader->thread = zt_thread_start("read-ahead", read_all, reader);
    return reader;
}

void zt_read_ahead_close(struct zt_read_ahead *reader)
{
    zt_queue_close(reader->blocks, NULL);
    pthread_join(reader->thread, NULL);
    zt_queue_free(reader->blocks);
    zt_inbox_free(&reader->inbox);
    free(reader);
}

enum zt_step zt_read_ahead_next(struct zt_read_ahead *reader, struct zt_operation *operation,
                                bool *begins_chain, struct zt_error *err)
{
    while (reader->unread.left == 0) {
        struct zt_bytes block;
        enum zt_step step = zt_queue_take(reader->blocks, &reader->inbox, &block, err);
        if (step != ZT_STEP_ITEM) {
            return step;
        }
        reader->unread = zt_reader_of(block);
    }
    memcpy(operation, zt_read_bytes(&reader->unread, sizeof *operation).data, sizeof *operation);
    operation->row = zt_read_bytes(&reader->unread, operation->row.size);
    *begins_chain = zt_read_byte(&reader->unread);
    return ZT_STEP_ITEM;
}
