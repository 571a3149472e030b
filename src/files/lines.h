/* A listing's rows as lines, in any format but Parquet. */
#ifndef ZT_FILES_LINES_H
#define ZT_FILES_LINES_H

#include "files/listing.h"

struct zt_lines;

/* Borrows the listing. The caller frees the result. */
struct zt_lines *zt_lines_new(const struct zt_listing *listing, enum zt_format format);
void zt_lines_free(struct zt_lines *lines); /* accepts NULL */

/* All that goes before the first row. For `table` it walks the listing, to align the columns. */
ZT_MUST_CHECK bool zt_lines_add_header(struct zt_lines *lines, struct zt_buf *out,
                                       struct zt_error *err);
void zt_lines_add_row(struct zt_lines *lines, struct zt_buf *out, const struct zt_typed_value *row);

#endif
