/* Logging in such that a stop need not wait for a server that does not answer. */
#ifndef ZT_SQL_LOGIN_H
#define ZT_SQL_LOGIN_H

#include "sql/library/library.h"

enum zt_login {
    ZT_LOGIN_DONE,
    ZT_LOGIN_FAILED,    /* the handle has the error */
    ZT_LOGIN_ABANDONED, /* for a stop; the handle is still in use, and must not be touched again */
};

/* Call once, before starting threads. */
void zt_sql_load_login_plugins(void);

enum zt_login zt_sql_log_in(MYSQL *mysql, const struct zt_endpoint *endpoint);

#endif
