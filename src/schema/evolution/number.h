/* A number as a numeric column stores it. */
#ifndef ZT_SCHEMA_EVOLUTION_NUMBER_H
#define ZT_SCHEMA_EVOLUTION_NUMBER_H

#include "model/schema.h"

/* Appends to `row` what an integer, DECIMAL, FLOAT or BIT column makes of text like "-1.5e3".
 * False if it is no number, is out of range, or may be rounded either way. */
ZT_MUST_CHECK bool zt_put_number(struct zt_buf *row, const struct zt_column *column,
                                 struct zt_bytes text);

/* The same for YEAR, where a string's 0 may mean 2000. */
ZT_MUST_CHECK bool zt_put_year(struct zt_buf *row, struct zt_bytes text, bool is_string);

/* Appends a number literal as the server prints it. False if it has an exponent. */
ZT_MUST_CHECK bool zt_number_add_text(struct zt_buf *out, struct zt_bytes text);

/* Whether it is a FLOAT(M,D) or a DOUBLE(M,D), which rounds what it is given. */
static inline bool zt_float_is_rounded(const struct zt_column *column)
{
    return strchr(column->sql_type, '(') != NULL;
}

#endif
