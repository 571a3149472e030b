/* One column of a row group, as compressed pages. They are of version 1, and hold a dictionary's
 * indexes, the steps between integers, or else the values. */
#ifndef ZT_PARQUET_CHUNK_H
#define ZT_PARQUET_CHUNK_H

#include "base/error.h"
#include "parquet/column.h"

/* Where a file's bytes go, in order. */
struct zt_parquet_sink {
    bool (*write)(void *context, struct zt_bytes bytes, struct zt_error *err);
    void *context;
    int64_t offset; /* how many have gone there */
};

ZT_MUST_CHECK bool zt_parquet_sink_write(struct zt_parquet_sink *sink, struct zt_bytes bytes,
                                         struct zt_error *err);

struct zt_chunk_writer;

/* For chunks of up to `most_rows`. Borrows the sink. The caller frees the result. */
struct zt_chunk_writer *zt_chunk_writer_new(struct zt_parquet_sink *sink, size_t most_rows);
void zt_chunk_writer_free(struct zt_chunk_writer *writer); /* accepts NULL */

/* Writes the next value of each row, and steps over it. Adds the ColumnChunk to a list, and the
 * pages' size before compression to `plain_size`. */
ZT_MUST_CHECK bool zt_chunk_write(struct zt_chunk_writer *writer,
                                  const struct zt_parquet_column *column, const uint8_t **rows,
                                  size_t row_count, struct zt_thrift *thrift, int64_t *plain_size,
                                  struct zt_error *err);

#endif
