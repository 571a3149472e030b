#include "binlog/payload.h"

#include <zstd.h>

#include "binlog/event.h"
#include "binlog/packed.h"

enum {
    FIELD_END = 0,
    FIELD_SIZE = 1,
    FIELD_METHOD = 2,
};

enum {
    METHOD_ZSTD = 0,
    METHOD_NONE = 255,
};

#define SIZE_AT 9 /* in an event's header */
#define STEP (64 * ZT_KIB)

void zt_payload_free(struct zt_payload *payload)
{
    ZSTD_freeDCtx(payload->zstd);
    zt_buf_free(&payload->window);
    *payload = (struct zt_payload){0};
}

bool zt_payload_open(struct zt_payload *payload, struct zt_reader *body)
{
    uint64_t size = 0;
    uint64_t method = METHOD_NONE;
    for (uint64_t field; (field = zt_read_packed(body)) != FIELD_END;) {
        struct zt_reader value = zt_reader_of(zt_read_packed_bytes(body));
        if (field == FIELD_SIZE) {
            size = zt_read_packed(&value);
        } else if (field == FIELD_METHOD) {
            method = zt_read_packed(&value);
        }
    }
    payload->input = zt_reader_of(zt_read_rest(body));
    payload->is_compressed = method == METHOD_ZSTD;
    payload->is_inside_frame = false;
    payload->window.size = payload->handed_out = 0;
    if (!payload->zstd) {
        payload->zstd = ZSTD_createDCtx();
    }
    return payload->zstd &&
           !ZSTD_isError(ZSTD_DCtx_reset(payload->zstd, ZSTD_reset_session_only)) &&
           size == payload->input.left && (method == METHOD_ZSTD || method == METHOD_NONE);
}

/* Adds some more to the window. */
static enum zt_step inflate_step(struct zt_payload *payload)
{
    struct zt_reader *input = &payload->input;
    if (input->left == 0 && !payload->is_inside_frame) {
        return ZT_STEP_END;
    }
    if (!payload->is_compressed) {
        zt_buf_add_bytes(&payload->window, zt_read_bytes(input, ZT_MIN(input->left, STEP)));
        return ZT_STEP_ITEM;
    }
    ZSTD_inBuffer from = {input->at, input->left, 0};
    ZSTD_outBuffer to = {zt_buf_reserve(&payload->window, STEP), STEP, 0};
    size_t result = ZSTD_decompressStream(payload->zstd, &to, &from);
    zt_read_bytes(input, from.pos);
    payload->window.size += to.pos;
    payload->is_inside_frame = result != 0;
    return ZSTD_isError(result) || from.pos + to.pos == 0 ? ZT_STEP_ERROR : ZT_STEP_ITEM;
}

/* Until `size` bytes wait in the window. The end counts as such only between events. */
static enum zt_step fill(struct zt_payload *payload, size_t size)
{
    struct zt_buf *window = &payload->window;
    while (window->size - payload->handed_out < size) {
        if (payload->handed_out > 0) {
            window->size -= payload->handed_out;
            memmove(window->data, window->data + payload->handed_out, window->size);
            payload->handed_out = 0;
        }
        enum zt_step step = inflate_step(payload);
        if (step != ZT_STEP_ITEM) {
            return window->size == 0 ? step : ZT_STEP_ERROR;
        }
    }
    return ZT_STEP_ITEM;
}

enum zt_step zt_payload_next(struct zt_payload *payload, struct zt_bytes *raw)
{
    enum zt_step step = fill(payload, ZT_EVENT_HEADER_SIZE);
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    struct zt_reader header =
        zt_reader_of(zt_bytes_of(payload->window.data + payload->handed_out + SIZE_AT, 4));
    size_t size = zt_read_le(&header, 4);
    if (size < ZT_EVENT_HEADER_SIZE || size > ZT_EVENT_MAX_SIZE ||
        fill(payload, size) != ZT_STEP_ITEM) {
        return ZT_STEP_ERROR;
    }
    *raw = zt_bytes_of(payload->window.data + payload->handed_out, size);
    payload->handed_out += size;
    return ZT_STEP_ITEM;
}
