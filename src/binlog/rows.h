/* Row events to rows in the encoding of model/value.h. */
#ifndef ZT_BINLOG_ROWS_H
#define ZT_BINLOG_ROWS_H

#include "binlog/event.h"
#include "model/schema.h"

/* How one table map's rows are read. */
struct zt_row_format;

/* Checks all that the map says (types, widths, and signs, names and labels where it has them)
 * against the schema. NULL, naming the column, if they disagree. The format copies what it needs
 * of the map and borrows the schema. The caller frees it. */
struct zt_row_format *zt_row_format_new(const struct zt_table_map_event *map,
                                        const struct zt_schema *schema, struct zt_error *err);
void zt_row_format_free(struct zt_row_format *format); /* accepts NULL */

/* Starts on an event's rows; its bytes must outlive them. Fails, too, if the images lack a
 * column that is stored (binlog_row_image MINIMAL or NOBLOB). */
ZT_MUST_CHECK bool zt_row_format_open(struct zt_row_format *format,
                                      const struct zt_rows_event *event, struct zt_error *err);

/* The next row change. Replaces the contents of both buffers; an insert leaves `before` empty,
 * and a delete `after`. JSON diffs are applied, so `after` is always the whole row. */
ZT_MUST_CHECK enum zt_step zt_row_format_next(struct zt_row_format *format, struct zt_buf *before,
                                              struct zt_buf *after, struct zt_error *err);

#endif
