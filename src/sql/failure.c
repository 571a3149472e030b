#include "sql/failure.h"

#include <errmsg.h>
#include <mysqld_error.h>

#include "sql/handle.h"
#include "sql/tls_files.h"

/* Errors of one server alone, which the other's header lacks or numbers differently. */
enum {
    MARIADB_CONNECTION_KILLED = 1927,
    MYSQL_ACCOUNT_LOCKED = 3118,
    MYSQL_TLS_REQUIRED = 3159,
    MYSQL_TOO_MANY_WRONG_PASSWORDS = 3955,
    MYSQL_IDLE_TOO_LONG = 4031,
    MARIADB_TOO_MANY_WRONG_PASSWORDS = 4150,
    MARIADB_ACCOUNT_LOCKED = 4151,
};

static enum zt_failure classify(unsigned code)
{
    switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_SERVER_LOST:
    case CR_SSL_CONNECTION_ERROR:
    case CR_MALFORMED_PACKET:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_SERVER_OFFLINE_MODE:
    case ER_QUERY_INTERRUPTED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_TABLESPACE_DISCARDED: /* until its import */
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_NET_PACKETS_OUT_OF_ORDER:
    case MYSQL_IDLE_TOO_LONG:
    case MARIADB_CONNECTION_KILLED:
        return ZT_UNREACHABLE;
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_MUST_CHANGE_PASSWORD:
        return ZT_NEEDS_FIX;
    default:
        return zt_library_lost_link(code) ? ZT_UNREACHABLE : ZT_FAILED;
    }
}

bool zt_sql_fail(struct zt_sql *sql, struct zt_error *err)
{
    unsigned code = mysql_errno(sql->mysql);
    zt_error_set(err, classify(code), "the %s says: %s (error %u)", sql->endpoint->section,
                 zt_library_lost_link(code) ? "Lost connection" : mysql_error(sql->mysql), code);
    err->sql_code = code;
    return false;
}

/* In answer to a statement, some of these numbers mean something else on the other server. */
static enum zt_failure classify_login(unsigned code, const char *message)
{
    switch (code) {
    case ER_HOST_NOT_PRIVILEGED:
    case ER_HOST_IS_BLOCKED:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
    case ER_NOT_SUPPORTED_AUTH_MODE:
    case ER_PLUGIN_IS_NOT_LOADED:
    case MYSQL_ACCOUNT_LOCKED:
    case MARIADB_ACCOUNT_LOCKED:
    case MYSQL_TOO_MANY_WRONG_PASSWORDS:
    case MARIADB_TOO_MANY_WRONG_PASSWORDS:
    case MYSQL_TLS_REQUIRED:
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
    case CR_AUTH_PLUGIN_ERR:
        return ZT_NEEDS_FIX;
    case CR_SSL_CONNECTION_ERROR:
        /* A link cut in the handshake has the same number as a certificate that is refused. */
        return strcasestr(message, "certificate") || strcasestr(message, "verif") ||
                       strstr(message, "required") || strstr(message, "unknown ca") ||
                       strstr(message, "SSL_CTX") || strstr(message, "private key")
                   ? ZT_NEEDS_FIX
                   : ZT_UNREACHABLE;
    default:
        return classify(code);
    }
}

bool zt_sql_fail_to_connect(struct zt_sql *sql, struct zt_error *err)
{
    const struct zt_endpoint *endpoint = sql->endpoint;
    unsigned code = mysql_errno(sql->mysql);
    const char *message = mysql_error(sql->mysql);
    if (code == CR_SSL_CONNECTION_ERROR && !zt_tls_files_check(endpoint, err)) {
        return false;
    }
    enum zt_failure kind = classify_login(code, message);
    const char *keys = kind == ZT_NEEDS_FIX ? "user and password"
                       : endpoint->socket   ? "socket, and that the server is up"
                                            : "host and port, and that the server is up";
    if (code == CR_SSL_CONNECTION_ERROR || code == MYSQL_TLS_REQUIRED) {
        keys = "tls";
    }
    if (code == ER_TOO_MANY_USER_CONNECTIONS || code == ER_USER_LIMIT_REACHED) {
        keys = "user's limits on the server, such as MAX_USER_CONNECTIONS";
    }
    zt_error_set(err, kind, "cannot connect to the %s: %s (error %u); check %s.%s",
                 endpoint->section, message, code, endpoint->section, keys);
    err->sql_code = code;
    return false;
}
