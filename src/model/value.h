/* The one encoding of values, for scanned, streamed and stored rows alike.
 *
 * It does not depend on a column's width, so equal values are equal bytes, also across INT to
 * BIGINT or DECIMAL(5,2) to DECIMAL(9,4). A row is its values one after another, in the schema's
 * order, without the excluded columns. The bytes are part of the store's format. */
#ifndef ZT_MODEL_VALUE_H
#define ZT_MODEL_VALUE_H

#include "base/time.h"
#include "base/wire.h"
#include "model/schema.h"

enum zt_value_kind {
    ZT_VALUE_NULL,
    ZT_VALUE_UNSIGNED,     /* number: any integer from 0 up */
    ZT_VALUE_NEGATIVE,     /* integer */
    ZT_VALUE_DECIMAL,      /* bytes: "-12.5". Never with needless zeros, never a 64-bit integer */
    ZT_VALUE_REAL,         /* real */
    ZT_VALUE_DATETIME,     /* number: packed, in calendar order; 0 is the zero date */
    ZT_VALUE_TIMESTAMP,    /* integer: an instant; 0 is the zero date */
    ZT_VALUE_TIME,         /* integer: microseconds */
    ZT_VALUE_BYTES,        /* bytes */
    ZT_VALUE_JSON,         /* bytes: a document, as model/json/document.h encodes it */
    ZT_VALUE_INVALID_ENUM, /* index 0, which prints as '' but is not the label '' */
};

struct zt_value {
    enum zt_value_kind kind;
    union {
        uint64_t number;
        int64_t integer;
        double real;
        struct zt_bytes bytes; /* borrowed from the row */
    };
};

/* Each appends one value to a row. */
void zt_put_null(struct zt_buf *row);
void zt_put_unsigned(struct zt_buf *row, uint64_t number);
void zt_put_integer(struct zt_buf *row, int64_t integer);
void zt_put_real(struct zt_buf *row, double real);
void zt_put_datetime(struct zt_buf *row, const struct zt_civil *civil);
void zt_put_timestamp(struct zt_buf *row, int64_t instant);
void zt_put_time(struct zt_buf *row, int64_t micros);
void zt_put_bytes(struct zt_buf *row, struct zt_bytes bytes);
void zt_put_json(struct zt_buf *row, struct zt_bytes document);
/* From text like "-007.50" or "42". False if it is no such number. */
ZT_MUST_CHECK bool zt_put_decimal(struct zt_buf *row, struct zt_bytes text);
/* An ENUM by its index or a SET by its bits. False if the column lacks such a label. */
ZT_MUST_CHECK bool zt_put_choice(struct zt_buf *row, const struct zt_column *column,
                                 uint64_t number);

/* Reads the next value. On damaged input it is NULL, and `overrun` is set. */
struct zt_value zt_value_read(struct zt_reader *row);
/* Steps over the next value and returns its encoding. */
struct zt_bytes zt_value_skip(struct zt_reader *row);
/* The value in an encoding that zt_value_skip() returned. */
struct zt_value zt_value_of(struct zt_bytes encoded);
struct zt_bytes zt_null_encoding(void);

/* The encoding of one of the schema's columns in a row. NULL's for an excluded column. */
struct zt_bytes zt_row_cell(const struct zt_schema *schema, struct zt_bytes row, size_t column);

struct zt_civil zt_datetime_fields(uint64_t packed);
/* The reverse of zt_put_choice(). False if the column lacks one of the value's labels. */
ZT_MUST_CHECK bool zt_choice_number(const struct zt_column *column, const struct zt_value *value,
                                    uint64_t *number);

#endif
