#include "sql/connection.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/secret.h"
#include "base/stop.h"
#include "base/watchdog.h"
#include "sql/failure.h"
#include "sql/handle.h"
#include "sql/login.h"
#include "sql/upload.h"

#define CONNECT_TIMEOUT_SECONDS 10

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct zt_sql *open_connections;

/* Every default that could change what a statement reads or stores. */
static const char session_setup[] =
    "SET NAMES utf8mb4, character_set_results = NULL, time_zone = '+00:00', autocommit = 1, "
    "sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, "
    "sql_auto_is_null = 0, sql_quote_show_create = 1, completion_type = 0, "
    "max_sort_length = 16384, wait_timeout = 86400, net_write_timeout = 3600 "
    "/*!50708 , max_execution_time = 0 */ /*M! , max_statement_time = 0 */ "
    "/*!80030 , show_gipk_in_create_table_and_information_schema = 1 */";

void zt_sql_init(void)
{
    zt_library_init();
    zt_sql_load_login_plugins();
}

static void set_options(MYSQL *mysql, const struct zt_endpoint *endpoint, unsigned timeout_seconds)
{
    unsigned protocol = endpoint->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_TIMEOUT_SECONDS});
    mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &timeout_seconds);
    mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &timeout_seconds);
    mysql_options(mysql, MYSQL_OPT_MAX_ALLOWED_PACKET, &(unsigned long){1025 * ZT_MIB});
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8");
    mysql_options4(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "ziptail");
}

static void watch(struct zt_sql *sql)
{
    sql->socket = fcntl(zt_library_socket(sql->mysql), F_DUPFD_CLOEXEC, 0);
    /* Notice a dead peer within a minute. These fail, harmlessly, on a Unix socket. */
    setsockopt(sql->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(sql->socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    setsockopt(sql->socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){3}, sizeof(int));
    pthread_mutex_lock(&open_lock);
    sql->next = open_connections;
    open_connections = sql;
    pthread_mutex_unlock(&open_lock);
}

static bool start_session(struct zt_sql *sql, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result facts;
    if (!zt_sql_run(sql, zt_bytes_text(session_setup), err) ||
        !zt_sql_runf(sql, err, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ") ||
        !zt_sql_queryf(sql, &arena, &facts, err,
                       "SELECT VERSION(), @@max_allowed_packet, @@lower_case_table_names, "
                       "@@max_binlog_cache_size, CONNECTION_ID()")) {
        return false;
    }
    const char *version = zt_result_text(&facts, 0, 0);
    sql->server.is_mariadb = strstr(version, "MariaDB") != NULL;
    for (int part = 0; part < 3; part++) {
        char *end = NULL;
        sql->server.version = sql->server.version * 100 + (unsigned)strtoul(version, &end, 10);
        version = end + (*end == '.');
    }
    sql->server.max_packet = zt_result_number(&facts, 0, 1);
    sql->server.folds_names = zt_result_number(&facts, 0, 2) != 0;
    sql->server.max_transaction = zt_result_number(&facts, 0, 3);
    sql->server.connection_id = zt_result_number(&facts, 0, 4);
    return true;
}

static bool log_in(struct zt_sql *sql, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_endpoint fresh = *sql->endpoint;
    if (fresh.password_file &&
        !zt_password_read(&arena, fresh.password_file, &fresh.password, err)) {
        return ZT_FAIL_IN(err, "%s.password_file", fresh.section);
    }
    zt_watchdog_wait();
    enum zt_login login = zt_sql_log_in(sql->mysql, &fresh);
    if (login == ZT_LOGIN_DONE) {
        watch(sql);
    } else if (login == ZT_LOGIN_ABANDONED) {
        sql->mysql = NULL;
    }
    /* A stop that came before watch() has not interrupted this connection. */
    return zt_keep_going(err) && (login == ZT_LOGIN_DONE || zt_sql_fail_to_connect(sql, err));
}

struct zt_sql *zt_sql_connect(const struct zt_endpoint *endpoint, unsigned timeout_seconds,
                              struct zt_error *err)
{
    struct zt_sql *sql = zt_alloc(1, sizeof *sql);
    *sql = (struct zt_sql){.mysql = mysql_init(NULL), .socket = -1};
    sql->endpoint = zt_endpoint_copy(&sql->arena, endpoint);
    set_options(sql->mysql, endpoint, timeout_seconds);
    zt_sql_enable_uploads(sql);
    /* A server may let an expired password in, and refuse the first statement. */
    if (!log_in(sql, err) || !start_session(sql, err)) {
        err->is_refused_login = err->kind == ZT_NEEDS_FIX;
        zt_sql_close(sql);
        return NULL;
    }
    return sql;
}

void zt_sql_close(struct zt_sql *sql)
{
    if (!sql) {
        return;
    }
    pthread_mutex_lock(&open_lock);
    for (struct zt_sql **link = &open_connections; *link; link = &(*link)->next) {
        if (*link == sql) {
            *link = sql->next;
            break;
        }
    }
    pthread_mutex_unlock(&open_lock);
    mysql_close(sql->mysql);
    if (sql->socket >= 0) {
        close(sql->socket);
    }
    zt_index_free(&sql->answers);
    zt_arena_free(&sql->arena);
    free(sql);
}

const struct zt_server *zt_sql_server(const struct zt_sql *sql)
{
    return &sql->server;
}

const struct zt_endpoint *zt_sql_endpoint(const struct zt_sql *sql)
{
    return sql->endpoint;
}

void zt_sql_interrupt(struct zt_sql *sql)
{
    /* Closing then resets the link. A server that waits for room to send would not notice a plain
     * close for long, and would keep its statement's locks. */
    setsockopt(sql->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    shutdown(sql->socket, SHUT_RDWR);
}

void zt_sql_interrupt_all(void)
{
    pthread_mutex_lock(&open_lock);
    for (struct zt_sql *sql = open_connections; sql; sql = sql->next) {
        zt_sql_interrupt(sql);
    }
    pthread_mutex_unlock(&open_lock);
}
