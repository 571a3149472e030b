/* The client library's errors, as ours. For the files of sql/ alone. */
#ifndef ZT_SQL_FAILURE_H
#define ZT_SQL_FAILURE_H

#include "base/error.h"

struct zt_sql;

/* Each fills `err` from the last failure, of a statement or of the login, and returns false. */
bool zt_sql_fail(struct zt_sql *sql, struct zt_error *err);
bool zt_sql_fail_to_connect(struct zt_sql *sql, struct zt_error *err);

#endif
