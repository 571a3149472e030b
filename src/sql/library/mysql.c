/* sql/library/library.h on libmysqlclient. */
#include "sql/library/library.h"

void zt_library_init(void)
{
    mysql_library_init(0, NULL, NULL);
}

bool zt_library_connect(MYSQL *mysql, const struct zt_endpoint *endpoint, const char *password)
{
    static const unsigned tls_modes[] = {
        [ZT_TLS_PREFERRED] = SSL_MODE_PREFERRED,
        [ZT_TLS_DISABLED] = SSL_MODE_DISABLED,
        [ZT_TLS_REQUIRED] = SSL_MODE_REQUIRED,
        [ZT_TLS_VERIFY_CA] = SSL_MODE_VERIFY_CA,
        [ZT_TLS_VERIFY_IDENTITY] = SSL_MODE_VERIFY_IDENTITY,
    };
    mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){true});
    mysql_options(mysql, MYSQL_OPT_SSL_CA, endpoint->tls_ca);
    mysql_options(mysql, MYSQL_OPT_SSL_CERT, endpoint->tls_cert);
    mysql_options(mysql, MYSQL_OPT_SSL_KEY, endpoint->tls_key);
    mysql_options(mysql, MYSQL_OPT_SSL_MODE, &tls_modes[endpoint->tls_mode]);
    bool ok = mysql_real_connect(mysql, endpoint->host, endpoint->user, password, NULL,
                                 endpoint->port, endpoint->socket, 0);
    /* When a write times out, the library connects again whatever MYSQL_OPT_RECONNECT says, and
     * sends the statement to a session that has none of our settings and locks. It cannot do so
     * over a protocol that only Windows has. */
    mysql_options(mysql, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_PIPE});
    return ok;
}

int zt_library_socket(MYSQL *mysql)
{
    return mysql->net.fd;
}

bool zt_library_lost_link(unsigned code)
{
    return code == CR_SERVER_LOST_EXTENDED || code == CR_CONN_UNKNOW_PROTOCOL;
}

bool zt_library_start_dump(MYSQL *mysql, const struct zt_library_dump *dump)
{
    MYSQL_RPL request = {
        .file_name = dump->file,
        .start_position = dump->offset,
        .server_id = dump->server_id,
        .flags = dump->gtids.size > 0 ? MYSQL_RPL_GTID : 0,
        .gtid_set_arg = (void *)dump->gtids.data,
        .gtid_set_encoded_size = dump->gtids.size,
    };
    return mysql_binlog_open(mysql, &request) == 0;
}

bool zt_library_read_dump(MYSQL *mysql, struct zt_bytes *packet)
{
    MYSQL_RPL reply = {0};
    bool ok = mysql_binlog_fetch(mysql, &reply) == 0;
    *packet = zt_bytes_of(reply.buffer, reply.size);
    return ok;
}
