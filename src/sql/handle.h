/* The client library's handle, for the files of sql/ alone. */
#ifndef ZT_SQL_HANDLE_H
#define ZT_SQL_HANDLE_H

#include "sql/connection.h"
#include "sql/library/library.h"

MYSQL *zt_sql_handle(struct zt_sql *sql);

/* Fills `err` from the handle's last failure, and returns false. */
bool zt_sql_fail(struct zt_sql *sql, struct zt_error *err);

/* Before connecting: prepares for zt_sql_upload(). */
void zt_sql_enable_uploads(MYSQL *mysql);

#endif
