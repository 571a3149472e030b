/* A connection to MySQL or MariaDB. No type of the client library leaves sql/.
 *
 * Whatever the server's defaults, a session is in UTC and autocommit, sends statements as
 * utf8mb4, gets results in each column's own character set, and has a lenient sql_mode: zero and
 * invalid dates pass, so a writer must look at zt_sql_warnings(). One thread at a time.
 *
 * Statements, and what their failures mean, are in sql/query.h. */
#ifndef ZT_SQL_CONNECTION_H
#define ZT_SQL_CONNECTION_H

#include "model/settings.h"
#include "sql/query.h"
#include "sql/server.h"

/* Call once, before starting threads. */
void zt_sql_init(void);

/* The caller closes the result. It copies the endpoint. A server that is silent for
 * `timeout_seconds` counts as lost; 0 waits for as long as TCP keepalives are answered. */
struct zt_sql *zt_sql_connect(const struct zt_endpoint *endpoint, unsigned timeout_seconds,
                              struct zt_error *err);
/* Whether zt_sql_connect() failed on the credentials, not on the link: a wrong password, a locked,
 * blocked or expired account, a certificate that either side refuses, or a password or TLS file
 * that cannot be used. It is ZT_NEEDS_FIX, yet a later try may work, since each one reads those
 * files afresh. Holds after zt_error_prefix(). */
static inline bool zt_sql_is_refused_login(const struct zt_error *err)
{
    return err->is_refused_login;
}
void zt_sql_close(struct zt_sql *sql); /* accepts NULL */
const struct zt_server *zt_sql_server(const struct zt_sql *sql);
const struct zt_endpoint *zt_sql_endpoint(const struct zt_sql *sql);

/* From any thread: makes the call that `sql` is blocked in, and all later ones, fail. */
void zt_sql_interrupt(struct zt_sql *sql);
/* The same for every open connection of the process. */
void zt_sql_interrupt_all(void);

#endif
