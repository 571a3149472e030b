/* A column's type in SQL. */
#ifndef ZT_TARGET_TYPE_SQL_H
#define ZT_TARGET_TYPE_SQL_H

#include "model/schema.h"

/* As CREATE TABLE takes it, with any character set and collation. */
void zt_type_add_sql(struct zt_buf *out, const struct zt_column *column);

#endif
