/* LOAD DATA LOCAL from memory. No server is ever sent a file, whatever it asks for. */
#ifndef ZT_SQL_UPLOAD_H
#define ZT_SQL_UPLOAD_H

#include "sql/query.h"

/* For sql/connection.c, before it logs in. */
void zt_sql_enable_uploads(struct zt_sql *sql);

/* Runs a LOAD DATA LOCAL statement, with `data` as the file that it names. The server turns bad
 * values and duplicate keys into warnings. */
ZT_MUST_CHECK bool zt_sql_upload(struct zt_sql *sql, struct zt_bytes statement,
                                 struct zt_bytes data, struct zt_error *err);

#endif
