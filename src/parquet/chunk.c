#include "parquet/chunk.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

#include "parquet/dictionary.h"
#include "parquet/packing.h"
#include "parquet/row.h"
#include "parquet/statistics.h"

#define PAGE_BYTES ZT_MIB
#define ZSTD_LEVEL 1
#define LENGTH_SIZE 4
#define ROWS_AHEAD 16

#define CODEC_ZSTD 6

enum page_type {
    DATA_PAGE = 0,
    DICTIONARY_PAGE = 2,
};

enum encoding {
    PLAIN = 0,
    RLE = 3,
    DELTA_BINARY_PACKED = 5,
    RLE_DICTIONARY = 8,
};

struct zt_chunk_writer {
    struct zt_arena arena;
    struct zt_parquet_sink *sink;
    ZSTD_CCtx *zstd;
    struct zt_buf page, packed, header;

    /* Of the present chunk: */
    const struct zt_parquet_column *column;
    uint32_t *levels; /* for each row: 1 if it has a value */
    size_t row_count;
    struct zt_bytes *values;
    size_t value_count;
    struct zt_dictionary dictionary;
    enum encoding encoding;
    int64_t offset, data_offset, plain_size;
};

bool zt_parquet_sink_write(struct zt_parquet_sink *sink, struct zt_bytes bytes,
                           struct zt_error *err)
{
    sink->offset += (int64_t)bytes.size;
    return sink->write(sink->context, bytes, err);
}

struct zt_chunk_writer *zt_chunk_writer_new(struct zt_parquet_sink *sink, size_t most_rows)
{
    struct zt_chunk_writer *writer = zt_alloc(1, sizeof *writer);
    writer->sink = sink;
    writer->zstd = ZSTD_createCCtx();
    writer->levels = zt_arena_alloc(&writer->arena, most_rows, sizeof *writer->levels);
    writer->values = zt_arena_alloc(&writer->arena, most_rows, sizeof *writer->values);
    writer->dictionary = zt_dictionary_new(&writer->arena, most_rows);
    return writer;
}

void zt_chunk_writer_free(struct zt_chunk_writer *writer)
{
    if (writer) {
        ZSTD_freeCCtx(writer->zstd);
        zt_buf_free(&writer->page);
        zt_buf_free(&writer->packed);
        zt_buf_free(&writer->header);
        zt_arena_free(&writer->arena);
        free(writer);
    }
}

static void make_header(struct zt_chunk_writer *writer, enum page_type type, size_t count,
                        enum encoding encoding)
{
    const struct zt_buf *packed = &writer->packed;
    struct zt_thrift thrift = {.out = &writer->header};
    writer->header.size = 0;
    zt_thrift_begin(&thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_i32(&thrift, 1, type);
    zt_thrift_i32(&thrift, 2, (int32_t)writer->page.size);
    zt_thrift_i32(&thrift, 3, (int32_t)packed->size);
    zt_thrift_i32(&thrift, 4, (int32_t)libdeflate_crc32(0, packed->data, packed->size));
    zt_thrift_begin(&thrift, type == DATA_PAGE ? 5 : 7);
    zt_thrift_i32(&thrift, 1, (int32_t)count);
    zt_thrift_i32(&thrift, 2, encoding);
    if (type == DATA_PAGE) {
        zt_thrift_i32(&thrift, 3, RLE); /* for the two kinds of levels */
        zt_thrift_i32(&thrift, 4, RLE);
    }
    zt_thrift_end(&thrift);
    zt_thrift_end(&thrift);
}

static bool write_page(struct zt_chunk_writer *writer, enum page_type type, size_t count,
                       enum encoding encoding, struct zt_error *err)
{
    struct zt_buf *page = &writer->page;
    struct zt_buf *packed = &writer->packed;
    if (!writer->zstd) {
        return ZT_FAIL(err, ZT_FAILED, "cannot compress a Parquet page: out of memory");
    }
    size_t room = ZSTD_compressBound(page->size);
    packed->size = 0;
    size_t size = ZSTD_compressCCtx(writer->zstd, zt_buf_reserve(packed, room), room, page->data,
                                    page->size, ZSTD_LEVEL);
    if (ZSTD_isError(size)) {
        return ZT_FAIL(err, ZT_FAILED, "cannot compress a Parquet page: %s",
                       ZSTD_getErrorName(size));
    }
    packed->size = size;
    make_header(writer, type, count, encoding);
    writer->plain_size += (int64_t)(writer->header.size + page->size);
    page->size = 0;
    return zt_parquet_sink_write(writer->sink, zt_buf_bytes(&writer->header), err) &&
           zt_parquet_sink_write(writer->sink, zt_buf_bytes(packed), err);
}

static void put_length(uint8_t *at, size_t length)
{
    uint32_t bits = htole32((uint32_t)length);
    memcpy(at, &bits, sizeof bits);
}

static void add_levels(struct zt_chunk_writer *writer, size_t first, size_t count)
{
    struct zt_buf *page = &writer->page;
    zt_write_le(page, 0, LENGTH_SIZE);
    zt_runs_add(page, writer->levels + first, count, 1);
    put_length(page->data, page->size - LENGTH_SIZE);
}

static void add_plain(struct zt_chunk_writer *writer, const struct zt_bytes *values, size_t count)
{
    struct zt_buf *page = &writer->page;
    size_t prefix = zt_physical_type_of(writer->column) == ZT_PHYSICAL_BYTES ? LENGTH_SIZE : 0;
    size_t size = count * prefix;
    for (size_t i = 0; i < count; i++) {
        size += values[i].size;
    }
    uint8_t *at = zt_buf_reserve(page, size + LENGTH_SIZE);
    for (size_t i = 0; i < count; i++) {
        struct zt_bytes value = values[i];
        put_length(at, value.size);
        memcpy(at + prefix, value.data, value.size);
        at += prefix + value.size;
    }
    page->size += size;
}

static bool write_plain(struct zt_chunk_writer *writer, struct zt_error *err)
{
    size_t row = 0;
    size_t value = 0;
    while (row < writer->row_count) {
        size_t first_row = row;
        size_t first_value = value;
        for (size_t size = 0; row < writer->row_count && size < PAGE_BYTES; row++) {
            size += writer->levels[row] ? writer->values[value++].size : 0;
        }
        add_levels(writer, first_row, row - first_row);
        add_plain(writer, writer->values + first_value, value - first_value);
        if (!write_page(writer, DATA_PAGE, row - first_row, PLAIN, err)) {
            return false;
        }
    }
    return true;
}

static bool write_with_dictionary(struct zt_chunk_writer *writer, struct zt_error *err)
{
    const struct zt_dictionary *dictionary = &writer->dictionary;
    add_plain(writer, dictionary->entries, dictionary->count);
    if (!write_page(writer, DICTIONARY_PAGE, dictionary->count, PLAIN, err)) {
        return false;
    }
    writer->data_offset = writer->sink->offset;
    uint8_t width = 1;
    while ((dictionary->count - 1) >> width) {
        width++;
    }
    add_levels(writer, 0, writer->row_count);
    zt_buf_add_byte(&writer->page, width);
    zt_runs_add(&writer->page, dictionary->indexes, writer->value_count, width);
    return write_page(writer, DATA_PAGE, writer->row_count, RLE_DICTIONARY, err);
}

static bool write_pages(struct zt_chunk_writer *writer, struct zt_error *err)
{
    if (zt_dictionary_fill(&writer->dictionary, writer->values, writer->value_count)) {
        writer->encoding = RLE_DICTIONARY;
        return write_with_dictionary(writer, err);
    }
    enum zt_physical_type type = zt_physical_type_of(writer->column);
    if ((type == ZT_PHYSICAL_INT32 || type == ZT_PHYSICAL_INT64) && writer->value_count > 0) {
        add_levels(writer, 0, writer->row_count);
        if (zt_deltas_add(&writer->page, writer->values, writer->value_count)) {
            writer->encoding = DELTA_BINARY_PACKED;
            return write_page(writer, DATA_PAGE, writer->row_count, writer->encoding, err);
        }
        writer->page.size = 0;
    }
    writer->encoding = PLAIN;
    return write_plain(writer, err);
}

static void describe(const struct zt_chunk_writer *writer, struct zt_thrift *thrift)
{
    /* Of the levels, the values, and the dictionary. */
    const enum encoding encodings[] = {RLE, writer->encoding, PLAIN};
    bool has_dictionary = writer->encoding == RLE_DICTIONARY;
    const struct zt_parquet_column *column = writer->column;
    struct zt_statistics statistics =
        has_dictionary
            ? zt_statistics_of(column, writer->dictionary.entries, writer->dictionary.count)
            : zt_statistics_of(column, writer->values, writer->value_count);
    size_t encoding_count = ZT_COUNT(encodings) - !has_dictionary;
    zt_thrift_begin(thrift, ZT_THRIFT_ELEMENT);
    zt_thrift_i64(thrift, 2, 0); /* required, though no longer used */
    zt_thrift_begin(thrift, 3);
    zt_thrift_i32(thrift, 1, zt_physical_type_of(column));
    zt_thrift_list(thrift, 2, ZT_THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++) {
        zt_thrift_i32(thrift, ZT_THRIFT_ELEMENT, encodings[i]);
    }
    zt_thrift_list(thrift, 3, ZT_THRIFT_BINARY, 1);
    zt_thrift_binary(thrift, ZT_THRIFT_ELEMENT, zt_bytes_text(column->name));
    zt_thrift_i32(thrift, 4, CODEC_ZSTD);
    zt_thrift_i64(thrift, 5, (int64_t)writer->row_count);
    zt_thrift_i64(thrift, 6, writer->plain_size);
    zt_thrift_i64(thrift, 7, writer->sink->offset - writer->offset);
    zt_thrift_i64(thrift, 9, writer->data_offset);
    if (has_dictionary) {
        zt_thrift_i64(thrift, 11, writer->offset);
    }
    zt_statistics_describe(thrift, 12, &statistics, writer->row_count - writer->value_count);
    zt_thrift_end(thrift);
    zt_thrift_end(thrift);
}

bool zt_chunk_write(struct zt_chunk_writer *writer, const struct zt_parquet_column *column,
                    const uint8_t **rows, size_t row_count, struct zt_thrift *thrift,
                    int64_t *plain_size, struct zt_error *err)
{
    struct zt_bytes *values = writer->values;
    uint32_t *levels = writer->levels;
    size_t count = 0;
    for (size_t i = 0; i < row_count; i++) {
        __builtin_prefetch(rows[ZT_MIN(i + ROWS_AHEAD, row_count - 1)]);
        struct zt_bytes value;
        levels[i] = zt_parquet_take(&rows[i], &value);
        if (levels[i]) {
            values[count++] = value;
        }
    }
    writer->column = column;
    writer->row_count = row_count;
    writer->value_count = count;
    writer->offset = writer->data_offset = writer->sink->offset;
    writer->plain_size = 0;
    if (!write_pages(writer, err)) {
        return false;
    }
    describe(writer, thrift);
    *plain_size += writer->plain_size;
    return true;
}
