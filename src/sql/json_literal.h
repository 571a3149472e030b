/* JSON documents as SQL expressions. */
#ifndef ZT_SQL_JSON_LITERAL_H
#define ZT_SQL_JSON_LITERAL_H

#include "base/buffer.h"

/* For a MySQL JSON column. A plain string where the server would parse it back to the same
 * document; otherwise an expression that keeps typed scalars and every bit of a double.
 *
 * The result always prints the same. A scalar that no expression can make on the server becomes a
 * string: one that came from a BLOB, BINARY or BIT column, or before MySQL 9 a TIME of 32 hours or
 * more. So compare a written document by its text. */
void zt_sql_add_json(struct zt_buf *out, struct zt_bytes document);

#endif
