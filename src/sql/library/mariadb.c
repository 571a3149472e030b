/* sql/library/library.h on MariaDB Connector/C. */
#include "sql/library/library.h"

#include <errmsg.h>
#include <mysql/plugin_auth.h>

#include "base/wire.h"

/* MySQL's command, which this library has no name for. */
#define COM_BINLOG_DUMP_GTID ((enum enum_server_command)30)
#define END_MARK 0xfe
#define MAX_END_PACKET 8

static char endpoint_key[] = "endpoint";

static bool needs_tls(const struct zt_endpoint *endpoint)
{
    return endpoint->tls_mode != ZT_TLS_PREFERRED && endpoint->tls_mode != ZT_TLS_DISABLED;
}

static void set_tls(MYSQL *mysql, const struct zt_endpoint *endpoint, bool is_on)
{
    /* Given a CA, the library checks the chain. Its option to verify adds the name. */
    bool checks_chain = endpoint->tls_mode >= ZT_TLS_VERIFY_CA;
    mysql_options(mysql, MYSQL_OPT_SSL_CA, checks_chain ? endpoint->tls_ca : NULL);
    mysql_options(mysql, MYSQL_OPT_SSL_CERT, is_on ? endpoint->tls_cert : NULL);
    mysql_options(mysql, MYSQL_OPT_SSL_KEY, is_on ? endpoint->tls_key : NULL);
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)is_on});
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                  &(my_bool){(my_bool)(endpoint->tls_mode == ZT_TLS_VERIFY_IDENTITY)});
}

static void refuse_plain_text(MYSQL *mysql)
{
    mysql->methods->set_error(mysql, CR_SSL_CONNECTION_ERROR, "HY000",
                              "TLS is required, but the server does not offer it");
}

/* Asked for TLS by a server that has none, the library goes on without, takes the link for safe,
 * and sends caching_sha2_password's password in the clear. So a login starts here, after the
 * server's greeting, with no secret; the server then names the account's real method. */
static int settle_tls(MYSQL_PLUGIN_VIO *link, MYSQL *mysql)
{
    const struct zt_endpoint *endpoint = NULL;
    mysql_get_optionv(mysql, MARIADB_OPT_USERDATA, endpoint_key, &endpoint);
    if (!(mysql->server_capabilities & CLIENT_SSL)) {
        if (needs_tls(endpoint)) {
            refuse_plain_text(mysql);
            return CR_ERROR;
        }
        set_tls(mysql, endpoint, false);
    }
    return link->write_packet(link, NULL, 0) == 0 ? CR_OK : CR_ERROR;
}

/* Debian's mysql/client_plugin.h, which has this type, includes a header that it does not ship. */
static struct {
    struct st_mysql_client_plugin header;
    int (*authenticate)(MYSQL_PLUGIN_VIO *link, MYSQL *mysql);
    void *hash_password; /* optional, from version 3.4 on */
} login_plugin = {
    .header = {.type = 2, .interface_version = 0x0100, .name = "ziptail_settle_tls"},
    .authenticate = settle_tls,
};

void zt_library_init(void)
{
    MYSQL *mysql = mysql_init(NULL);
    mysql_client_register_plugin(mysql, &login_plugin.header);
    mysql_close(mysql);
}

bool zt_library_connect(MYSQL *mysql, const struct zt_endpoint *endpoint, const char *password)
{
    bool wants_tls =
        needs_tls(endpoint) || (endpoint->tls_mode == ZT_TLS_PREFERRED && !endpoint->socket);
    set_tls(mysql, endpoint, wants_tls);
    if (wants_tls) {
        mysql_optionsv(mysql, MARIADB_OPT_USERDATA, endpoint_key, endpoint);
        mysql_options(mysql, MYSQL_DEFAULT_AUTH, login_plugin.header.name);
    }
    if (!mysql_real_connect(mysql, endpoint->host, endpoint->user, password, NULL, endpoint->port,
                            endpoint->socket, 0)) {
        return false;
    }
    /* A server that knows no login plugins never reaches ours. */
    if (needs_tls(endpoint) && !mysql_get_ssl_cipher(mysql)) {
        refuse_plain_text(mysql);
        return false;
    }
    return true;
}

int zt_library_socket(MYSQL *mysql)
{
    return mysql_get_socket(mysql);
}

bool zt_library_lost_link(unsigned code)
{
    return code == CR_ERR_NET_READ || code == CR_ERR_NET_WRITE;
}

/* The library's own mariadb_rpl_open() knows no MySQL GTIDs, so this sends the command itself. */
bool zt_library_start_dump(MYSQL *mysql, const struct zt_library_dump *dump)
{
    const unsigned flags = 0;
    bool by_gtids = dump->gtids.size > 0;
    ZT_LOCAL_BUF(request);
    if (by_gtids) {
        zt_write_le(&request, flags, 2);
        zt_write_le(&request, dump->server_id, 4);
        zt_write_le(&request, strlen(dump->file), 4);
        zt_buf_add_text(&request, dump->file);
        zt_write_le(&request, dump->offset, 8);
        zt_write_le(&request, dump->gtids.size, 4);
        zt_buf_add_bytes(&request, dump->gtids);
    } else {
        zt_write_le(&request, dump->offset, 4);
        zt_write_le(&request, flags, 2);
        zt_write_le(&request, dump->server_id, 4);
        zt_buf_add_text(&request, dump->file);
    }
    return mysql->methods->db_command(mysql, by_gtids ? COM_BINLOG_DUMP_GTID : COM_BINLOG_DUMP,
                                      (const char *)request.data, request.size, true, NULL) == 0;
}

bool zt_library_read_dump(MYSQL *mysql, struct zt_bytes *packet)
{
    unsigned long size = mysql_net_read_packet(mysql);
    if (size == packet_error) {
        return false;
    }
    bool is_end = size <= MAX_END_PACKET && mysql->net.read_pos[0] == END_MARK;
    *packet = zt_bytes_of(mysql->net.read_pos, is_end ? 0 : size);
    return true;
}
