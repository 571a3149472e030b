#include "rows/shard_reader.h"

#include "base/stop.h"
#include "store/cursor.h"
#include "zipper/carried.h"

/* The first of the keys that is not below the shard's. */
static size_t find_first_key(const struct zt_shard_reader *reader)
{
    size_t low = 0;
    for (size_t high = reader->keys->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (zt_bytes_compare(reader->keys->keys[middle], reader->shard->prefix) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool has_next_key(const struct zt_shard_reader *reader)
{
    return reader->next_key < reader->keys->count &&
           zt_bytes_start_with(reader->keys->keys[reader->next_key], reader->shard->prefix);
}

static enum zt_step next_chain(struct zt_shard_reader *reader, struct zt_cursor *cursor,
                               struct zt_error *err)
{
    struct zt_bytes key = {0};
    enum zt_step step = ZT_STEP_END;
    if (!reader->keys) {
        step = zt_cursor_next_key(cursor, &key, err);
    } else if (has_next_key(reader)) {
        key = zt_bytes_after(reader->keys->keys[reader->next_key++], reader->shard->prefix.size);
        zt_cursor_seek(cursor, key);
        step = ZT_STEP_ITEM;
    }
    zt_buf_set(&reader->last_key, key);
    return step;
}

static void add_item(struct zt_shard_reader *reader, struct zt_operation operation)
{
    const struct zt_shard *shard = reader->shard;
    struct zt_buf *block = &reader->block;
    struct zt_bytes row = operation.row;
    struct zt_bytes suffix = operation.kind == ZT_OP_CLOSE
                                 ? (struct zt_bytes){0}
                                 : shard->schemas[operation.schema].suffix;
    operation.row.size += suffix.size;
    zt_write_varint(block, shard->prefix.size + reader->last_key.size);
    zt_buf_add_bytes(block, shard->prefix);
    zt_buf_add_bytes(block, zt_buf_bytes(&reader->last_key));
    zt_buf_add(block, &operation, sizeof operation);
    zt_buf_add_bytes(block, row);
    zt_buf_add_bytes(block, suffix);
}

/* What it takes to read an operation that `retain` has left in place of earlier ones. */
struct unpacker {
    struct zt_arena arena;
    struct zt_shape shape;
    struct zt_carrier *carrier;
    struct zt_tick_run run;
};

static void unpacker_free(struct unpacker *unpacker)
{
    for (size_t i = 0; unpacker->carrier && i < unpacker->shape.table->schema_count; i++) {
        zt_buf_free(&unpacker->run.later[i].image.row);
    }
    zt_buf_free(&unpacker->run.first.image.row);
    zt_carrier_free(unpacker->carrier);
    zt_arena_free(&unpacker->arena);
}

/* Its columns are the shard's own, so it is read as operations that fold to the same run. */
static bool add_carried(struct zt_shard_reader *reader, struct unpacker *unpacker,
                        struct zt_operation last, struct zt_error *err)
{
    const struct zt_table *table = reader->shard->table;
    struct zt_tick_run *run = &unpacker->run;
    if (!unpacker->carrier) {
        if (!zt_shape_make(&unpacker->arena, table, reader->mapping, INT64_MAX, &unpacker->shape,
                           err)) {
            return false;
        }
        unpacker->carrier = zt_carrier_new(&unpacker->shape);
        run->later = zt_arena_alloc(&unpacker->arena, table->schema_count, sizeof *run->later);
    }
    struct zt_link link = {.schema = last.schema, .row = last.row};
    zt_carrier_read(unpacker->carrier, &last, run, &link);
    bool is_instant = reader->mapping->is_instant;
    for (size_t i = 0; run->first.image.is_present && i <= run->later_count; i++) {
        const struct zt_image *image = i ? &run->later[i - 1].image : &run->first.image;
        struct zt_operation earlier = last;
        struct zt_moment time = {(run->start + (int64_t)i) * (is_instant ? 1 : ZT_DAY),
                                 !is_instant};
        earlier.time = zt_moment_instant(time) < zt_moment_instant(last.time) ? time : last.time;
        earlier.carried.size = 0;
        earlier.schema = image->schema;
        earlier.row = zt_buf_bytes(&image->row);
        add_item(reader, earlier);
    }
    last.schema = link.schema;
    last.row = link.row;
    add_item(reader, last);
    return true;
}

static bool fill(struct zt_shard_reader *reader, struct zt_error *err)
{
    struct zt_cursor *cursor = zt_cursor_open(reader->view, reader->shard->table);
    if (reader->next_sequence > 0) {
        zt_cursor_seek_from(cursor, zt_buf_bytes(&reader->last_key), reader->next_sequence);
    }
    ZT_SCOPED(unpacker_free) struct unpacker unpacker = {0};
    enum zt_step step = ZT_STEP_ITEM;
    for (reader->block.size = 0; step == ZT_STEP_ITEM && reader->block.size < reader->block_size;) {
        struct zt_operation operation;
        step = zt_cursor_next(cursor, &operation, err);
        if (step == ZT_STEP_ITEM && operation.sequence <= reader->last_sequence) {
            reader->next_sequence = operation.sequence + 1;
            if (operation.carried.size == 0) {
                add_item(reader, operation);
            } else if (!add_carried(reader, &unpacker, operation, err)) {
                step = ZT_STEP_ERROR;
            }
        } else if (step != ZT_STEP_ERROR) {
            step = next_chain(reader, cursor, err);
        }
    }
    zt_cursor_close(cursor);
    reader->has_ended = step != ZT_STEP_ITEM;
    reader->unread = zt_reader_of(zt_buf_bytes(&reader->block));
    return step != ZT_STEP_ERROR && zt_keep_going(err);
}

enum zt_step zt_shard_reader_next(struct zt_shard_reader *reader, struct zt_error *err)
{
    struct zt_reader *in = &reader->unread;
    if (reader->keys && reader->next_sequence == 0 && !reader->has_ended) {
        reader->next_key = find_first_key(reader);
        reader->has_ended = !has_next_key(reader);
    }
    if (in->left == 0 && !reader->has_ended && !fill(reader, err)) {
        return ZT_STEP_ERROR;
    }
    if (in->left == 0) {
        return ZT_STEP_END;
    }
    struct zt_operation *operation = &reader->operation;
    reader->key = zt_read_sized(in);
    memcpy(operation, zt_read_bytes(in, sizeof *operation).data, sizeof *operation);
    operation->row = zt_read_bytes(in, operation->row.size);
    return ZT_STEP_ITEM;
}

void zt_shard_reader_free(struct zt_shard_reader *reader)
{
    zt_buf_free(&reader->block);
    zt_buf_free(&reader->last_key);
}
