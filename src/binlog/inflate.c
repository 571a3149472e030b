#include "binlog/inflate.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/wire.h"
#include "binlog/event.h"

/* The header's first byte. The inflated size follows it. */
enum {
    HEADER_METHOD = 0xF0,
    METHOD_ZLIB = 0x80,
    HEADER_NO_WRAPPER = 0x08,
    HEADER_SIZE_BYTES = 0x07,
};

/* Deflate can do no better, so a larger claim is refused before any memory is taken for it. */
#define BEST_RATIO 1032

void zt_inflater_free(struct zt_inflater *inflater)
{
    if (inflater->stream) {
        inflateEnd(inflater->stream);
        free(inflater->stream);
        inflater->stream = NULL;
    }
    zt_buf_free(&inflater->out);
}

static bool restart(struct zt_inflater *inflater, int window_bits)
{
    if (inflater->stream) {
        return inflateReset2(inflater->stream, window_bits) == Z_OK;
    }
    inflater->stream = zt_alloc(1, sizeof *inflater->stream);
    return inflateInit2(inflater->stream, window_bits) == Z_OK;
}

bool zt_inflate(struct zt_inflater *inflater, struct zt_bytes *bytes)
{
    struct zt_reader in = zt_reader_of(*bytes);
    uint8_t header = zt_read_byte(&in);
    uint64_t size = zt_read_be(&in, header & HEADER_SIZE_BYTES);
    if (in.overrun || (header & HEADER_METHOD) != METHOD_ZLIB || size > ZT_EVENT_MAX_SIZE ||
        size / BEST_RATIO > in.left ||
        !restart(inflater, header & HEADER_NO_WRAPPER ? -MAX_WBITS : MAX_WBITS)) {
        return false;
    }
    z_stream *stream = inflater->stream;
    stream->next_in = in.at;
    stream->avail_in = (uInt)in.left;
    stream->next_out = zt_buf_reserve(&inflater->out, size);
    stream->avail_out = (uInt)size;
    *bytes = zt_bytes_of(stream->next_out, size);
    return inflate(stream, Z_FINISH) == Z_STREAM_END && stream->avail_out == 0;
}
