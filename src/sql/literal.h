/* Values as SQL expressions that give exactly that value, in a session of sql/connection.h. */
#ifndef ZT_SQL_LITERAL_H
#define ZT_SQL_LITERAL_H

#include "model/value.h"

/* For storing in, or comparing with, a column of the value's own type. Text names its character
 * set, and ENUM and SET are their numbers in `column`. */
void zt_sql_add_literal(struct zt_buf *out, const struct zt_column *column,
                        const struct zt_value *value);

#endif
