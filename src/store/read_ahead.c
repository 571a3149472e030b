/* The two threads pass a ring of blocks to each other. A block is operations, each followed by its
 * row and a byte that says whether it begins a chain. */
#include "store/read_ahead.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/thread.h"
#include "base/wire.h"

#define BLOCK_SIZE (256 * ZT_KIB)
#define BLOCK_COUNT 4

struct block {
    struct zt_buf bytes;
    enum zt_step after; /* what follows its last operation */
};

struct zt_read_ahead {
    /* The caller's. */
    struct zt_reader unread;
    size_t taken;

    struct zt_error err; /* also keeps the two threads' members on different cache lines */
    struct zt_cursor *cursor;
    pthread_t thread;
    sem_t empty, full;
    atomic_bool is_closing;
    struct block blocks[BLOCK_COUNT];
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR) {
    }
}

static enum zt_step fill(struct zt_read_ahead *reader, struct zt_buf *bytes)
{
    bool begins_chain = false;
    for (bytes->size = 0; bytes->size < BLOCK_SIZE;) {
        struct zt_operation operation;
        struct zt_bytes key;
        enum zt_step step = zt_cursor_next(reader->cursor, &operation, &reader->err);
        if (step == ZT_STEP_ITEM) {
            zt_buf_add(bytes, &operation, sizeof operation);
            zt_buf_add_bytes(bytes, operation.row);
            zt_buf_add_byte(bytes, begins_chain);
            begins_chain = false;
        } else if (step == ZT_STEP_END) {
            step = zt_cursor_next_key(reader->cursor, &key, &reader->err);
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
    enum zt_step step = ZT_STEP_ITEM;
    for (size_t filled = 0; step == ZT_STEP_ITEM; filled++) {
        wait_for(&reader->empty);
        if (atomic_load(&reader->is_closing)) {
            break;
        }
        struct block *block = &reader->blocks[filled % BLOCK_COUNT];
        step = block->after = fill(reader, &block->bytes);
        sem_post(&reader->full);
    }
    return NULL;
}

struct zt_read_ahead *zt_read_ahead_open(struct zt_view *view, const struct zt_table *table)
{
    struct zt_read_ahead *reader = zt_alloc(1, sizeof *reader);
    reader->cursor = zt_cursor_open(view, table);
    sem_init(&reader->empty, 0, BLOCK_COUNT);
    sem_init(&reader->full, 0, 0);
    reader->thread = zt_thread_start("read-ahead", read_all, reader);
    return reader;
}

void zt_read_ahead_close(struct zt_read_ahead *reader)
{
    atomic_store(&reader->is_closing, true);
    sem_post(&reader->empty);
    pthread_join(reader->thread, NULL);
    for (size_t i = 0; i < BLOCK_COUNT; i++) {
        zt_buf_free(&reader->blocks[i].bytes);
    }
    sem_destroy(&reader->empty);
    sem_destroy(&reader->full);
    zt_cursor_close(reader->cursor);
    free(reader);
}

static enum zt_step take_block(struct zt_read_ahead *reader, struct zt_error *err)
{
    if (reader->taken > 0) {
        enum zt_step after = reader->blocks[(reader->taken - 1) % BLOCK_COUNT].after;
        if (after == ZT_STEP_ERROR) {
            *err = reader->err;
        }
        if (after != ZT_STEP_ITEM) {
            return after;
        }
        sem_post(&reader->empty);
    }
    wait_for(&reader->full);
    reader->unread =
        zt_reader_of(zt_buf_bytes(&reader->blocks[reader->taken++ % BLOCK_COUNT].bytes));
    return ZT_STEP_ITEM;
}

enum zt_step zt_read_ahead_next(struct zt_read_ahead *reader, struct zt_operation *operation,
                                bool *begins_chain, struct zt_error *err)
{
    while (reader->unread.left == 0) {
        enum zt_step step = take_block(reader, err);
        if (step != ZT_STEP_ITEM) {
            return step;
        }
    }
    memcpy(operation, zt_read_bytes(&reader->unread, sizeof *operation).data, sizeof *operation);
    operation->row = zt_read_bytes(&reader->unread, operation->row.size);
    *begins_chain = zt_read_byte(&reader->unread);
    return ZT_STEP_ITEM;
}
