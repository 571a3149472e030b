/* Writes one Parquet file from front to back, in bounded memory. Its bytes depend on nothing but
 * the columns, the rows, and our version and zstd's. */
#ifndef ZT_PARQUET_WRITER_H
#define ZT_PARQUET_WRITER_H

#include "parquet/chunk.h"

/* A row group ends with the row that reaches either. */
#define ZT_ROW_GROUP_ROWS (128 * ZT_KIB)
#define ZT_ROW_GROUP_BYTES (16 * ZT_MIB)

struct zt_parquet_writer;

/* A very long footer waits in a nameless file in `folder`. Borrows that and the columns. The caller
 * frees the result. Until the writer is finished or freed, another thread may be using the sink. */
struct zt_parquet_writer *zt_parquet_writer_new(const struct zt_parquet_column *columns,
                                                size_t count, struct zt_parquet_sink sink,
                                                const char *folder);
void zt_parquet_writer_free(struct zt_parquet_writer *writer); /* accepts NULL */

/* Append one row of parquet/row.h to the buffer, and then end it. */
struct zt_buf *zt_parquet_writer_buffer(struct zt_parquet_writer *writer);
ZT_MUST_CHECK bool zt_parquet_writer_end_row(struct zt_parquet_writer *writer,
                                             struct zt_error *err);
ZT_MUST_CHECK bool zt_parquet_writer_finish(struct zt_parquet_writer *writer, struct zt_error *err);

#endif
