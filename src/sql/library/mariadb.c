/* sql/library/library.h on MariaDB Connector/C. */
#include "sql/library/library.h"

#include <errmsg.h>
#include <ma_pvio.h>
#include <mysql/plugin_auth.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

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

static bool needs_verifying(const struct zt_endpoint *endpoint)
{
    return endpoint->tls_mode >= ZT_TLS_VERIFY_CA;
}

/* The library has one switch for the chain and the name. With it off, 3.3 still checks the chain
 * against a CA, and 3.4 checks nothing. */
static void let_library_verify(MYSQL *mysql, bool is_on)
{
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){(my_bool)is_on});
}

static void set_tls(MYSQL *mysql, const struct zt_endpoint *endpoint, bool is_on)
{
    mysql_options(mysql, MYSQL_OPT_SSL_CA, needs_verifying(endpoint) ? endpoint->tls_ca : NULL);
    mysql_options(mysql, MYSQL_OPT_SSL_CERT, is_on ? endpoint->tls_cert : NULL);
    mysql_options(mysql, MYSQL_OPT_SSL_KEY, is_on ? endpoint->tls_key : NULL);
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)is_on});
    let_library_verify(mysql, needs_verifying(endpoint));
}

/* Always false. */
static bool refuse(MYSQL *mysql, const char *format, const char *detail)
{
    mysql->methods->set_error(mysql, CR_SSL_CONNECTION_ERROR, "HY000", format, detail);
    return false;
}

static bool refuse_plain_text(MYSQL *mysql)
{
    return refuse(mysql, "%s", "TLS is required, but the server does not offer it");
}

static bool is_encrypted_enough(MYSQL *mysql, const struct zt_endpoint *endpoint)
{
    return !needs_tls(endpoint) || mysql_get_ssl_cipher(mysql) || refuse_plain_text(mysql);
}

static bool uses_openssl(MYSQL *mysql)
{
    const char *name = "";
    mariadb_get_infov(mysql, MARIADB_TLS_LIBRARY, &name);
    return strncmp(name, "OpenSSL", strlen("OpenSSL")) == 0;
}

/* The start of ma_tls.h's MARIADB_TLS. In 3.4 that header includes one that is not installed. */
struct library_tls {
    void *data;
    MARIADB_PVIO *pvio;
    SSL *ssl;
};

/* No setting of 3.4 checks the chain alone, and none checks the name of a loopback address. So
 * this asks OpenSSL what it found in the handshake. */
static bool verify_server(MYSQL *mysql, const struct zt_endpoint *endpoint)
{
    const struct library_tls *tls = mysql->net.pvio->ctls;
    X509 *certificate = SSL_get0_peer_certificate(tls->ssl);
    long verdict = certificate ? SSL_get_verify_result(tls->ssl) : X509_V_ERR_UNSPECIFIED;
    if (verdict == X509_V_OK && endpoint->tls_mode == ZT_TLS_VERIFY_IDENTITY &&
        X509_check_host(certificate, mysql->host, 0, 0, NULL) != 1 &&
        X509_check_ip_asc(certificate, mysql->host, 0) != 1) {
        verdict = X509_V_ERR_HOSTNAME_MISMATCH;
    }
    return verdict == X509_V_OK || refuse(mysql, "the server's certificate is refused: %s",
                                          X509_verify_cert_error_string(verdict));
}

/* A login starts here, after the server's greeting. It sets up TLS and sends the user's name with
 * no secret; the server then names the account's real method. So a server is judged before it
 * learns anything of the password. The library alone, asked for TLS by a server that has none, goes
 * on without, takes the link for safe, and sends caching_sha2_password's password in the clear. */
static bool settle_tls(MYSQL_PLUGIN_VIO *link, MYSQL *mysql, const struct zt_endpoint *endpoint)
{
    if (!(mysql->server_capabilities & CLIENT_SSL)) {
        if (needs_tls(endpoint)) {
            return refuse_plain_text(mysql);
        }
        set_tls(mysql, endpoint, false);
    }
    /* Wherever we cannot take over, the library's check stays on, stricter though it is. */
    bool verifies_here = needs_verifying(endpoint) && uses_openssl(mysql);
    if (verifies_here) {
        let_library_verify(mysql, false);
    }
    return link->write_packet(link, NULL, 0) == 0 && is_encrypted_enough(mysql, endpoint) &&
           (!verifies_here || verify_server(mysql, endpoint));
}

static int start_login(MYSQL_PLUGIN_VIO *link, MYSQL *mysql)
{
    const struct zt_endpoint *endpoint = NULL;
    mysql_get_optionv(mysql, MARIADB_OPT_USERDATA, endpoint_key, &endpoint);
    return settle_tls(link, mysql, endpoint) ? CR_OK : CR_ERROR;
}

/* Debian's mysql/client_plugin.h, which has this type, includes a header that it does not ship. */
static struct {
    struct st_mysql_client_plugin header;
    int (*authenticate)(MYSQL_PLUGIN_VIO *link, MYSQL *mysql);
    void *hash_password; /* optional, from version 3.4 on */
} login_plugin = {
    .header = {.type = ZT_LIBRARY_LOGIN_PLUGIN,
               .interface_version = 0x0100,
               .name = "ziptail_settle_tls"},
    .authenticate = start_login,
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
    return is_encrypted_enough(mysql, endpoint);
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
