/* A listing's rows in Parquet's types. */
#ifndef ZT_FILES_PARQUET_ROWS_H
#define ZT_FILES_PARQUET_ROWS_H

#include "files/listing.h"
#include "parquet/column.h"

struct zt_parquet_rows;

/* Borrows the listing. The caller frees the result. */
struct zt_parquet_rows *zt_parquet_rows_new(const struct zt_listing *listing);
void zt_parquet_rows_free(struct zt_parquet_rows *rows); /* accepts NULL */

/* One for each heading, borrowed. */
const struct zt_parquet_column *zt_parquet_rows_columns(const struct zt_parquet_rows *rows);

/* Appends a row of parquet/row.h. A date that is not on the calendar becomes NULL, or in a key
 * fails. */
ZT_MUST_CHECK bool zt_parquet_rows_add(struct zt_parquet_rows *rows, struct zt_buf *out,
                                       const struct zt_typed_value *row, struct zt_error *err);
/* Logs how many such dates each column had. */
void zt_parquet_rows_warn(const struct zt_parquet_rows *rows);

#endif
