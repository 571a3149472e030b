/* Values to and from the text in which MySQL prints them. TIMESTAMP is in UTC. */
#ifndef ZT_MODEL_VALUE_TEXT_H
#define ZT_MODEL_VALUE_TEXT_H

#include "model/value.h"

/* Appends the value as a SELECT on its column shows it, except that BIT is a number and a FLOAT
 * has every digit that it needs. Text stays in its character set; NULL adds nothing. */
void zt_value_add_text(struct zt_buf *out, const struct zt_column *column,
                       const struct zt_value *value);

/* "name=value" for a person: printable UTF-8, with a long value cut short. */
void zt_value_add_labelled(struct zt_buf *out, const struct zt_column *column,
                           const struct zt_value *value);
/* The same for each column of a row's key. */
void zt_row_add_key_text(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes row);

/* The shortest text that reads back as the same double. */
void zt_real_add_text(struct zt_buf *out, double real);

/* The reverse of zt_value_add_text(), for any type but JSON: appends the value to `row`. False
 * if the text is no value of the column's type; its width is not checked. */
ZT_MUST_CHECK bool zt_put_from_text(struct zt_buf *row, const struct zt_column *column,
                                    struct zt_bytes text);

#endif
